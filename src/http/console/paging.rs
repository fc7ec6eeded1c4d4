//! A list's pages and its tabs.

use maud::{Markup, html};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryTrait, Select};
use serde::Deserialize;

use super::visit::Visit;
use crate::domain::calendar::whole_day;
use crate::domain::language::Phrase;
use crate::flows::Error;
use crate::http::fields;
use crate::http::pages::{Page, Word};
use crate::store::queries;

pub(super) const ROWS: u16 = 50;

#[derive(Deserialize)]
pub(super) struct Listing {
    pub status: Option<String>,
    pub after: Option<String>,
    /// The first and the last day, in Seoul.
    pub from: Option<String>,
    pub to: Option<String>,
}

impl Listing {
    pub(super) fn status<T: std::str::FromStr>(&self) -> Option<T> {
        self.status.as_ref()?.parse().ok()
    }

    /// A page, newest first, and the link to the next.
    pub(super) async fn read<E: EntityTrait>(
        &self,
        visit: &Visit,
        rows: Select<E>,
        by: [E::Column; 2],
        id: impl Fn(&E::Model) -> String,
    ) -> Page<(Vec<E::Model>, Markup)> {
        let ([time, _], from, to) = (
            by,
            fields::optional_day("day", self.from.as_deref())?,
            fields::optional_day("day", self.to.as_deref())?,
        );
        let rows = rows
            .apply_if(from, |all, day| all.filter(time.gte(whole_day(day).start)))
            .apply_if(to, |all, day| all.filter(time.lt(whole_day(day).end)));
        let rows = queries::newest_first(
            &visit.app.store,
            rows,
            by,
            self.after.as_deref(),
            ROWS.into(),
        )
        .await?;
        let rows = rows.ok_or(Error::NotFound("page"))?;
        let more = more(visit, &rows, id);
        Ok((rows, more))
    }

    pub(super) fn days_form(&self, visit: &Visit) -> Markup {
        html! { form.card.filters {
            @if let Some(status) = &self.status { input type="hidden" name="status" value=(status); }
            label { (visit.lang.t("시작일", "From")) input type="date" name="from" value=[&self.from]; }
            label { (visit.lang.t("마지막 날", "To")) input type="date" name="to" value=[&self.to]; }
            button { (visit.lang.t("조회", "Show")) }
        } }
    }

    /// The first stands for no status at all.
    pub(super) fn tabs<S: Phrase + ToString>(
        &self,
        visit: &Visit,
        first: Word,
        others: impl IntoIterator<Item = S>,
    ) -> Markup {
        let current = self.status.as_deref().unwrap_or(first.as_str());
        let tab = |status: String, label: String| html! { a href={ "?status=" (status) } aria-current=[(status == current).then_some("page")] { (label) } };
        html! {
            div.tabs {
                (tab(first.to_string(), visit.lang.label(first)))
                @for status in others { (tab(status.to_string(), visit.lang.label(status))) }
            }
        }
    }
}

/// The link to the page after `rows`, under the same filters.
pub(super) fn more<R>(visit: &Visit, rows: &[R], id: impl Fn(&R) -> String) -> Markup {
    let query = rows.get(usize::from(ROWS) - 1).map(|last| {
        let asked = url::form_urlencoded::parse(visit.uri.query().unwrap_or_default().as_bytes());
        let filters = asked.filter(|(name, _)| name != "after" && name != "done");
        url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs(filters)
            .append_pair("after", &id(last))
            .finish()
    });
    html! { @if let Some(query) = query { a.button href={ "?" (query) } { (visit.lang.t("이전 기록", "Older")) } } }
}
