//! Lists and their cursors.

use axum::Json;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait, Select};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::flows::{App, Error};
use crate::http::fields;
use crate::store::queries;

const DEFAULT_LIMIT: u16 = 100;
const MAX_LIMIT: u16 = 500;

#[derive(Serialize, ToSchema)]
pub(super) struct List<T> {
    data: Vec<T>,
    /// Pass it as `after` for the next page. Null on the last one.
    next_cursor: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Format {
    #[default]
    Json,
    /// For Excel.
    Csv,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct PageQuery {
    /// The last page's `next_cursor`.
    pub after: Option<String>,
    /// 1 to 500; 100 by default.
    #[param(value_type = Option<u16>)]
    pub limit: Option<String>,
}

/// A page's size.
#[derive(Clone, Copy)]
pub(super) struct Limit(u16);

impl Limit {
    pub(super) fn new(asked: Option<&str>) -> Result<Self, Error> {
        let limit = asked.map_or(DEFAULT_LIMIT, |text| text.parse().unwrap_or(0));
        fields::within("limit", limit, 1..=MAX_LIMIT).map(Self)
    }

    /// One row more than a page, which shows whether another follows.
    pub(super) fn rows(self) -> u64 {
        u64::from(self.0) + 1
    }

    /// The page of `wanted` that follows the row `after`, by a time and then an id.
    pub(super) async fn newest_first<E: EntityTrait>(
        self,
        app: &App,
        wanted: Select<E>,
        by: [E::Column; 2],
        after: Option<&str>,
        id: impl Fn(&E::Model) -> String,
    ) -> Result<List<E::Model>, Error> {
        let rows = queries::newest_first(&app.store, wanted, by, after, self.rows()).await?;
        self.page(rows, id)
    }

    /// The same for rows that are edited, and so are listed by their ids.
    pub(super) async fn by_id<E: EntityTrait>(
        self,
        app: &App,
        wanted: Select<E>,
        column: E::Column,
        after: Option<&str>,
        id: impl Fn(&E::Model) -> String,
    ) -> Result<List<E::Model>, Error> {
        let page = wanted
            .apply_if(after, |all, after| all.filter(column.gt(after)))
            .order_by_asc(column)
            .limit(self.rows());
        self.page(Some(app.store.readable(page, column).await?), id)
    }

    /// `rows` is `None` if the cursor named nothing.
    pub(super) fn page<R>(
        self,
        rows: Option<Vec<R>>,
        id: impl Fn(&R) -> String,
    ) -> Result<List<R>, Error> {
        let mut data =
            rows.ok_or_else(|| Error::invalid("after", "is not the id of anything in this list"))?;
        let more = data.len() > self.0.into();
        data.truncate(self.0.into());
        Ok(List {
            next_cursor: data.last().filter(|_| more).map(id),
            data,
        })
    }
}

impl<R> List<R> {
    /// A list that is never long enough to need pages.
    pub(super) const fn whole(data: Vec<R>) -> Self {
        Self {
            data,
            next_cursor: None,
        }
    }

    pub(super) fn rows(&self) -> &[R] {
        &self.data
    }

    /// The cursor stays, so a page can come out short or empty and still have another after it.
    pub(super) fn retain(&mut self, keep: impl FnMut(&R) -> bool) {
        self.data.retain(keep);
    }

    /// With `data` in place of its rows.
    pub(super) fn showing<T>(self, data: Vec<T>) -> Json<List<T>> {
        Json(List {
            data,
            next_cursor: self.next_cursor,
        })
    }

    pub(super) fn render<T>(self, show: impl FnMut(R) -> T) -> Json<List<T>> {
        Json(List {
            data: self.data.into_iter().map(show).collect(),
            next_cursor: self.next_cursor,
        })
    }
}
