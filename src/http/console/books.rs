//! Reconciliation's runs, and sellers' statements.

use maud::{Markup, html};
use sea_orm::EntityTrait;

use super::action::Action;
use super::frame::link;
use super::paging::Listing;
use super::visit::Visit;
use crate::domain::money::Currency;
use crate::domain::statement::StatementStatus;
use crate::flows::reconcile;
use crate::flows::settlement::{self, payout, statements};
use crate::http::extract::{Ids, Params};
use crate::http::pages::{Page, Word};
use crate::store::entities::{reconciliation, statement};
use serde_json::json;

pub(super) async fn reconciliation(visit: Visit, Params(listing): Params<Listing>) -> Page {
    let by = [
        reconciliation::Column::CreatedAt,
        reconciliation::Column::Id,
    ];
    let (rows, more) = listing
        .read(&visit, reconciliation::Entity::find(), by, |row| {
            row.id.clone()
        })
        .await?;
    let body = html! {
        div.actions { (visit.form(Action::Reconcile, "gateways")) }
        (visit.table(None, &[Word::Day, Word::Source, Word::Compared, Word::Mended, Word::Findings, Word::Status, Word::Time], &rows, |run| html! {
            td { time { (run.day.as_deref().unwrap_or_default()) } } td { (if run.source == reconcile::GATEWAYS { visit.lang.t("결제사 내역", "The gateways") } else { &run.source }) } td { (run.compared) } td { (run.mended) }
            td { @if run.findings > 0 { a href="/console/incidents" { (run.findings) } } @else { "0" } }
            td { @if let Some(error) = &run.error { (visit.badge(Word::Incomplete)) small { (error) } } @else { (visit.badge(Word::Complete)) } }
            td { (visit.time(run.created_at)) }
        }))
        (more)
    };
    visit
        .page(&visit.lang.label(Word::Reconciliation), &body)
        .await
}

pub(super) async fn settlements(visit: Visit, Params(listing): Params<Listing>) -> Page {
    let by = [statement::Column::CreatedAt, statement::Column::Id];
    let (rows, more) = listing
        .read(&visit, statement::Entity::find(), by, |row| row.id.clone())
        .await?;
    let body = html! {
        div.actions { (visit.form(Action::Settle, "sellers")) (visit.form(Action::ExportSheet, "sellers")) }
        (visit.table(None, &[Word::Id, Word::Day, Word::SellerId, Word::Sales, Word::Amount, Word::Status], &rows, |statement| html! {
            td { (link("settlements", &statement.id)) } td { time { (statement.day) } } td { (statement.seller_id) }
            td { (visit.money(statement.sales, Currency::KRW)) } td { (visit.money(statement.amount, Currency::KRW)) }
            td { (visit.badge(statement.status)) }
        }))
        (more)
    };
    visit
        .page(&visit.lang.label(Word::Settlements), &body)
        .await
}

pub(super) fn statement_buttons(visit: &Visit, statement: &statement::Model) -> Markup {
    let actions: &[Action] = match statement.status {
        StatementStatus::Due => &[Action::PayStatement],
        StatementStatus::Carried if statement.set_off > 0 => &[Action::PayStatement],
        StatementStatus::Failed if payout::was_paid_otherwise(statement) => &[Action::PayStatement],
        StatementStatus::Exported | StatementStatus::Failed => {
            &[Action::PayStatement, Action::RetryStatement]
        }
        _ => &[],
    };
    let hint = visit.lang.t(
        "이 정산서의 금액과 다르게 이미 이체했을 때만 금액을 입력하세요.",
        "Give an amount only if you have already transferred another than this statement's.",
    );
    html! {
        @for &action in actions {
            (visit.filled_form(action, &visit.lang.label(action), Some(&statement.id), &json!({ "hints": (action == Action::PayStatement).then_some([hint]) })))
        }
    }
}

pub(super) async fn statement(visit: Visit, Ids(id): Ids<String>) -> Page {
    let statement = settlement::find(&visit.app, &id).await?;
    let lines = statements::lines(&visit.app, &id).await?;
    let figures = [
        (Word::Sales, statement.sales),
        (Word::Refunds, -statement.refunds),
        (Word::GatewayFee, -statement.gateway_fee),
        (Word::PlatformFee, -statement.platform_fee),
        (Word::CarriedIn, statement.carried_in),
        (Word::SetOff, -statement.set_off),
    ];
    let body = html! {
        div.actions { (statement_buttons(&visit, &statement)) }
        div.story {
            (visit.table(Some(Word::Orders), &[Word::Time, Word::Order, Word::Kind, Word::Amount], &lines, |line| html! {
                td { (visit.time(line.at)) } td { (link("orders", &line.order_id)) } td { (visit.lang.label(line.kind)) }
                td { (visit.money(line.amount, Currency::KRW)) }
            }))
            section.card {
                (visit.badge(statement.status))
                dl.bill {
                    @for (name, won) in figures { dt { (visit.lang.label(name)) } dd { (visit.money(won, Currency::KRW)) } }
                    dt.total { (visit.lang.label(Word::Amount)) } dd.total { (visit.money(statement.amount, Currency::KRW)) }
                }
                @if let Some(why) = &statement.failure { p.alert { (visit.lang.label(why)) } }
            }
        }
    };
    visit
        .page(
            &format!("{} · {}", statement.seller_id, statement.day),
            &body,
        )
        .await
}
