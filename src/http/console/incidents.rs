//! The incident queue, each with the buttons that resolve it.

use maud::{Markup, html};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, Select};

use super::actions::Action;
use super::names::{Names, OrderNames};
use super::paging::Listing;
use super::visit::Visit;
use crate::domain::access::SubscriptionStatus;
use crate::domain::actor::Role;
use crate::domain::incident::{IncidentAction, IncidentCause};
use crate::domain::messages::ActorName;
use crate::http::extract::Params;
use crate::http::pages::{Page, Word};
use crate::store::entities::incident::{Column, Entity, Model};
use crate::store::entities::{order_item, statement, subscription};
use crate::store::queries;

/// Closing a discrepancy lets a seller's money go.
pub(super) fn may_resolve(role: Role, cause: IncidentCause) -> bool {
    role != Role::Support
        || ![
            IncidentCause::Discrepancy,
            IncidentCause::PayoutFailed,
            IncidentCause::SnapshotDiffers,
            IncidentCause::WithholdingDue,
        ]
        .contains(&cause)
}

pub(super) const BY: [Column; 2] = [Column::OpenedAt, Column::Id];

pub(super) fn wanted(listing: &Listing) -> Select<Entity> {
    Entity::find().filter(match listing.status.as_deref() {
        Some("resolved") => Column::ResolvedAt.is_not_null(),
        _ => Column::ResolvedAt.is_null(),
    })
}

/// The names in what they say, and those of their orders.
pub(super) async fn names(
    visit: &Visit,
    incidents: &[Model],
) -> Result<(Names, OrderNames), crate::flows::Error> {
    let said: Vec<_> = incidents
        .iter()
        .flat_map(|incident| [&incident.summary_data, &incident.resolution_data])
        .flatten()
        .collect();
    let orders: Vec<_> = incidents
        .iter()
        .filter_map(|incident| incident.order_id.as_ref())
        .collect();
    Ok((
        Names::within(visit, said).await?,
        OrderNames::read(visit, orders).await?,
    ))
}

pub(super) async fn list(visit: Visit, Params(listing): Params<Listing>) -> Page {
    let (rows, more) = listing
        .read(&visit, wanted(&listing), BY, |row| row.id.clone())
        .await?;
    let cards = cards(&visit, &rows).await?;
    let body = html! {
        (listing.tabs(&visit, Word::Unresolved, [Word::Resolved]))
        (listing.days_form(&visit))
        (cards)
        @if rows.is_empty() { section.card.hint { (visit.lang.t("인시던트가 없습니다.", "There are no incidents here.")) } }
        (more)
    };
    visit.page(&visit.lang.label(Word::Incidents), &body).await
}

pub(super) async fn cards(visit: &Visit, incidents: &[Model]) -> Page {
    let payouts = incidents
        .iter()
        .filter(|incident| incident.cause == IncidentCause::PayoutFailed)
        .map(|incident| &incident.subject);
    let statements = statement::Entity::find()
        .filter(statement::Column::Id.is_in(payouts))
        .all(visit.app.store.reader())
        .await?;
    let cancels = incidents
        .iter()
        .filter(|incident| incident.cause == IncidentCause::PartialCancel);
    let items = queries::items(
        visit.app.store.reader(),
        cancels.filter_map(|incident| incident.order_id.as_ref()),
    )
    .await?;
    let running = subscription::Entity::find()
        .filter(subscription::Column::Id.is_in(incidents.iter().map(|incident| &incident.subject)))
        .filter(subscription::Column::Status.is_in(SubscriptionStatus::running()))
        .all(visit.app.store.reader())
        .await?;
    let names = names(visit, incidents).await?;
    Ok(html! {
        @for incident in incidents {
            @let statement = statements.iter().find(|statement| statement.id == incident.subject);
            (card(visit, &names, incident, statement, &items, running.iter().any(|running| running.id == incident.subject)))
        }
    })
}

fn card(
    visit: &Visit,
    (names, orders): &(Names, OrderNames),
    incident: &Model,
    statement: Option<&statement::Model>,
    items: &[order_item::Model],
    can_pay: bool,
) -> Markup {
    let status = if incident.resolved_at.is_some() {
        Word::Resolved
    } else {
        Word::Unresolved
    };
    html! {
        article.card {
            h2 { (visit.lang.label(incident.cause)) " " (visit.badge(status)) }
            p.hint {
                (visit.time(incident.opened_at))
                @if let Some(id) = &incident.order_id { " · " (orders.link(id)) " · " (orders.people(visit, id)) }
                @if let Some(statement) = statement { " · " a href={ "/console/settlements/" (statement.id) } { (statement.period(visit.lang)) } }
                // These are about a route or an endpoint, by the name that the configuration gives it.
                @if [IncidentCause::RouteDown, IncidentCause::EventsUndelivered, IncidentCause::EndpointDown].contains(&incident.cause) { " · " (incident.subject) }
            }
            p { (names.summary(incident)) }
            @if let Some((by, resolution)) = incident.resolved_by.as_ref().zip(names.resolution(incident)) {
                span.hint { (visit.lang.label(ActorName(by))) ": " (resolution) }
            } @else {
                div.actions {
                    @if let Some(statement) = statement { (super::statements::buttons(visit, statement)) }
                    (assign_buttons(visit, incident, items))
                    @if can_pay && [IncidentCause::RenewalFailed, IncidentCause::BillingStopped].contains(&incident.cause) { (visit.action_button(Action::PayNow, &incident.subject)) }
                    (buttons(visit, incident))
                }
            }
        }
    }
}

/// For a partial cancel of an order with several items.
fn assign_buttons(visit: &Visit, incident: &Model, items: &[order_item::Model]) -> Markup {
    let is_its = |item: &&order_item::Model| {
        incident.cause == IncidentCause::PartialCancel
            && incident.order_id.as_ref() == Some(&item.order_id)
    };
    let items: Vec<_> = items.iter().filter(is_its).collect();
    html! {
        @if items.len() > 1 { (visit.action_button(Action::AssignCancel, &incident.id)) }
    }
}

fn buttons(visit: &Visit, incident: &Model) -> Markup {
    let Model {
        id, subject, cause, ..
    } = incident;
    html! {
        @match cause.action() {
            IncidentAction::Sync => (visit.action_button(Action::RetrySync, id)),
            IncidentAction::RetryGrant => { (visit.action_button(Action::RetryGrant, id)) (visit.action_button(Action::RefundHeld, id)) }
            IncidentAction::RetryJob => (visit.action_button(Action::RetryJob, id)),
            IncidentAction::RetryRefund => {
                (visit.action_button(Action::RetryRefund, subject))
                (visit.action_button(Action::RecordTransfer, subject))
                (visit.action_button(Action::WithdrawRefund, subject))
            }
            IncidentAction::Review => {
                @if [IncidentCause::EventsUndelivered, IncidentCause::EndpointDown, IncidentCause::NoticesRefused].contains(cause) { (visit.action_button(Action::Resend, id)) }
                @if may_resolve(visit.operator.role, *cause) { (visit.action_button(Action::Resolve, id)) }
            }
        }
    }
}
