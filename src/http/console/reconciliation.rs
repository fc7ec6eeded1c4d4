//! Reconciliation's runs.

use maud::html;
use sea_orm::EntityTrait;

use super::actions::Action;
use super::paging::Listing;
use super::visit::Visit;
use crate::flows::reconcile;
use crate::http::extract::Params;
use crate::http::pages::{Page, Word};
use crate::store::entities::reconciliation;

pub(super) async fn list(visit: Visit, Params(listing): Params<Listing>) -> Page {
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
