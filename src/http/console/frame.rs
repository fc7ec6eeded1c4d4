//! The console's frame, and the pieces that its pages share.

use maud::{Markup, html};
use sea_orm::{ColumnTrait, EntityTrait, PaginatorTrait, QueryFilter};

use super::actions::Action;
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
        let sections = SECTIONS.iter().copied().chain(
            [Word::Operators, Word::Audit]
                .into_iter()
                .filter(|_| self.operator.role == Role::Admin),
        );
        let placeholder = lang.t(
            "이름, 전화번호(뒤 4자리), 이메일, 주문번호, 상품, 쿠폰",
            "Name, phone, e-mail, order, product or coupon",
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
                    a href=(self.in_other_language()) { (lang.t("English", "한국어")) }
                    a href="/console/account" { (self.operator.name) }
                    (self.action_button(Action::LogOut, &self.operator.name))
                }
                main {
                    (self.outcome)
                    h1 { (title) }
                    (body)
                }
            }
            (layout::script("page"))
        };
        Ok(layout::document(
            lang,
            &format!("{title} · hanbeon"),
            "console",
            &body,
        ))
    }

    /// This page, with the rest of its query.
    fn in_other_language(&self) -> String {
        let kept = self
            .uri
            .query()
            .unwrap_or_default()
            .split('&')
            .filter(|pair| !pair.is_empty() && !pair.starts_with("lang="));
        format!(
            "?{}",
            kept.chain([self.lang.t("lang=en", "lang=ko")])
                .collect::<Vec<_>>()
                .join("&")
        )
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
