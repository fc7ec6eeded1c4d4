//! Reconciliation's runs, and each one's findings.

use maud::html;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect, QueryTrait};

use super::actions::{Action, NEW};
use super::paging::Listing;
use super::visit::Visit;
use crate::domain::incident::IncidentCause;
use crate::domain::language::Lang;
use crate::domain::messages::{self, ErrorCause};
use crate::flows::{Error, reconcile};
use crate::http::extract::{Ids, Params};
use crate::http::pages::{Page, Word};
use crate::store::entities::{incident, reconciliation, reconciliation_finding};

pub(super) const BY: [reconciliation::Column; 2] = [
    reconciliation::Column::CreatedAt,
    reconciliation::Column::Id,
];

pub(super) fn source(lang: Lang, run: &reconciliation::Model) -> &str {
    if run.source == reconcile::GATEWAYS {
        lang.t("결제사 내역", "The gateways")
    } else {
        &run.source
    }
}

/// Why it is incomplete.
pub(super) fn error(lang: Lang, run: &reconciliation::Model) -> Option<String> {
    Some(messages::read_back::<ErrorCause>(
        run.error.as_ref()?,
        run.error_data.as_ref(),
        lang,
    ))
}

pub(super) async fn list(visit: Visit, Params(listing): Params<Listing>) -> Page {
    let (rows, more) = listing
        .read(&visit, reconciliation::Entity::find(), BY, |row| {
            row.id.clone()
        })
        .await?;
    let body = html! {
        div.actions { (visit.action_button(Action::Reconcile, "gateways")) (visit.action_button(Action::ReconcileFile, NEW)) }
        (listing.days_form(&visit))
        (visit.table(None, &[Word::Day, Word::Source, Word::Compared, Word::Mended, Word::Findings, Word::Status, Word::Time], &rows, |run| html! {
            td { time { (run.day.as_deref().unwrap_or_default()) } } td { (source(visit.lang, run)) } td { (run.compared) } td { (run.mended) }
            td { @if run.findings > 0 { a href={ "/console/reconciliation/" (run.id) } { (run.findings) } } @else { "0" } }
            td { @if let Some(error) = error(visit.lang, run) { (visit.badge(Word::Incomplete)) small { (error) } } @else { (visit.badge(Word::Complete)) } }
            td { (visit.time(run.created_at)) }
        }))
        (more)
    };
    visit
        .page(&visit.lang.label(Word::Reconciliation), &body)
        .await
}

/// Open and closed alike.
pub(super) async fn show(
    visit: Visit,
    Ids(id): Ids<String>,
    Params(listing): Params<Listing>,
) -> Page {
    use reconciliation_finding::{Column, Entity};
    let (lang, run) = (
        visit.lang,
        reconciliation::Entity::find_by_id(&id)
            .one(visit.app.store.reader())
            .await?,
    );
    let run = run.ok_or(Error::NotFound("reconciliation"))?;
    let subjects = Entity::find()
        .filter(Column::ReconciliationId.eq(&id))
        .select_only()
        .column(Column::Subject);
    let found = incident::Entity::find()
        .filter(incident::Column::Cause.eq(IncidentCause::Discrepancy))
        .filter(incident::Column::Subject.in_subquery(subjects.into_query()));
    let (rows, more) = listing
        .read(
            &visit,
            found,
            [incident::Column::OpenedAt, incident::Column::Id],
            |row| row.id.clone(),
        )
        .await?;
    let cards = super::incidents::cards(&visit, &rows).await?;
    let body = html! {
        (cards) (more)
        @if rows.is_empty() { a.button href="/console/incidents" { (lang.label(Word::Incidents)) } }
    };
    visit
        .page(
            &format!(
                "{} · {}",
                lang.label(Word::Findings),
                lang.time(run.created_at)
            ),
            &body,
        )
        .await
}
