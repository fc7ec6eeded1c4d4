//! The console's frame, and the pieces that its pages share.

use maud::{Markup, html};
use sea_orm::{ColumnTrait, EntityTrait, PaginatorTrait, QueryFilter};

use super::action::Action;
use super::visit::Visit;
use crate::domain::actor::Role;
use crate::domain::calendar::Timestamp;
use crate::domain::language::Phrase;
use crate::domain::money::{Currency, Money};
use crate::http::pages::{Page, Word, layout};
use crate::store::entities::incident;

const SECTIONS: &[Word] = &[
    Word::Incidents,
    Word::Orders,
    Word::Subscriptions,
    Word::Products,
    Word::Coupons,
    Word::Reconciliation,
    Word::Settlements,
    Word::Books,
];

pub(super) fn link(section: &str, id: impl std::fmt::Display) -> Markup {
    html! { a href={ "/console/" (section) "/" (id) } { code { (id) } } }
}

impl Visit {
    pub(super) async fn open_incidents(&self) -> Page<u64> {
        Ok(incident::Entity::find()
            .filter(incident::Column::ResolvedAt.is_null())
            .count(self.app.store.reader())
            .await?)
    }

    pub(super) async fn page(&self, title: &str, body: &Markup) -> Page {
        let lang = self.lang;
        let open = self.open_incidents().await?;
        let here = self.uri.path().split('/').nth(2);
        let sections = SECTIONS
            .iter()
            .copied()
            .chain((self.operator.role == Role::Admin).then_some(Word::Audit));
        let placeholder = lang.t(
            "주문번호, 고객 ID, 거래 번호, 전화번호",
            "Order, customer, gateway id or phone",
        );
        let body = html! {
            nav {
                a.brand href="/console" { img src="/assets/icon.svg" width="24" alt=""; "hanbeon" }
                a href="/console" aria-current=[here.is_none().then_some("page")] { (lang.label(Word::Overview)) }
                @for section in sections {
                    a href={ "/console/" (section) } aria-current=[(here == Some(section.as_str())).then_some("page")] {
                        (lang.label(section))
                        @if section == Word::Incidents && open > 0 { span.badge.bad { (open) } }
                    }
                }
            }
            div {
                header {
                    form role="search" action="/console/search" {
                        input type="search" name="q" placeholder=(placeholder) aria-label=(lang.label(Word::Search)) required;
                    }
                    @if !self.app.config.is_live() { span.badge.warn { (lang.t("테스트 모드", "Test mode")) } }
                    (layout::other_language(lang))
                    a href="/console/account" { (self.operator.name) }
                    (self.form(Action::LogOut, &self.operator.name))
                }
                main {
                    @if self.uri.query().is_some_and(|query| query.split('&').any(|pair| pair == "done")) {
                        p.alert.good role="status" { (lang.t("처리했습니다.", "Done.")) }
                    }
                    h1 { (title) }
                    (body)
                }
            }
        };
        Ok(layout::document(
            lang,
            &format!("{title} · hanbeon"),
            "console",
            &body,
        ))
    }

    /// A card with a table.
    pub(super) fn table<R>(
        &self,
        title: Option<Word>,
        columns: &[Word],
        rows: &[R],
        cells: impl Fn(&R) -> Markup,
    ) -> Markup {
        html! {
            section.card.scroll {
                @if let Some(title) = title { h2 { (self.lang.label(title)) } }
                @if rows.is_empty() {
                    span.hint { (self.lang.t("없음", "None")) }
                } @else {
                    table {
                        thead { tr { @for column in columns { th { (self.lang.label(column)) } } } }
                        tbody { @for row in rows { tr { (cells(row)) } } }
                    }
                }
            }
        }
    }

    pub(super) fn badge(&self, status: impl Phrase + ToString) -> Markup {
        layout::badge(self.lang, status)
    }

    pub(super) fn time(&self, time: Timestamp) -> Markup {
        html! { time datetime=(time.to_rfc3339()) { (self.lang.time(time)) } }
    }

    pub(super) fn money(&self, minor: i64, currency: Currency) -> Markup {
        html! { span.end { (self.lang.money(Money::new(minor, currency))) } }
    }
}
