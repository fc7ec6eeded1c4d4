//! A list's pages and its tabs.

use maud::{Markup, html};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, Select};
use serde::Deserialize;

use super::visit::Visit;

use crate::domain::language::{Lang, Phrase};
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

    /// Those of `rows` whose `time` is on its days.
    pub(super) fn on_days<E: EntityTrait>(
        &self,
        rows: Select<E>,
        time: E::Column,
    ) -> Result<Select<E>, Error> {
        Ok(rows.filter(fields::on_days(
            time.into_expr(),
            self.from.as_deref(),
            self.to.as_deref(),
        )?))
    }

    /// A page, newest first, and the link to the next.
    pub(super) async fn read<E: EntityTrait>(
        &self,
        visit: &Visit,
        rows: Select<E>,
        by: [E::Column; 2],
        id: impl Fn(&E::Model) -> String,
    ) -> Page<(Vec<E::Model>, Markup)> {
        let [time, _] = by;
        let rows = queries::newest_first(
            &visit.app.store,
            self.on_days(rows, time)?,
            by,
            self.after.as_deref(),
            ROWS.into(),
        )
        .await?;
        let rows = rows.ok_or(Error::NotFound("page"))?;
        let more = more(visit, &rows, id);
        Ok((rows, more))
    }

    /// With the button that downloads what it finds.
    pub(super) fn days_form(&self, visit: &Visit) -> Markup {
        html! { form.card.filters {
            @if let Some(status) = &self.status { input type="hidden" name="status" value=(status); }
            (day_fields(visit.lang, self.from.as_deref(), self.to.as_deref()))
            button { (visit.lang.t("조회", "Show")) }
            (download_button(visit))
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

pub(super) fn day_fields(lang: Lang, from: Option<&str>, to: Option<&str>) -> Markup {
    html! {
        label { (lang.t("시작일", "From")) input type="date" name="from" value=[from]; }
        label { (lang.t("마지막 날", "To")) input type="date" name="to" value=[to]; }
    }
}

/// Submits a list's filters to its file.
pub(super) fn download_button(visit: &Visit) -> Markup {
    html! { @if visit.keeps_books() { button formaction={ (visit.uri.path()) "/file" } { (visit.lang.t("엑셀용 파일 내려받기", "Download the list")) } } }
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
