//! The tables that more than one page shows.

use maud::{Markup, html};
use sea_orm::sea_query::Expr;
use sea_orm::{EntityTrait, QueryFilter, QueryOrder};

use super::actions::Action;
use super::names::{Names, OrderNames};
use super::visit::Visit;
use crate::domain::access::GrantKind;
use crate::domain::messages::ActorName;
use crate::domain::order::OrderStatus;
use crate::http::pages::{Page, Word};
use crate::store::entities::grant::Standing;
use crate::store::entities::{grant, notice, order, timeline};
use crate::store::queries;

pub(super) async fn orders(visit: &Visit, title: Option<Word>, orders: &[order::Model]) -> Page {
    let names = OrderNames::of(visit, orders).await?;
    let columns = [
        Word::Order,
        Word::Customer,
        Word::Time,
        Word::Amount,
        Word::Status,
    ];
    Ok(visit.table(title, &columns, orders, |order| {
        html! {
            td { (names.link(&order.id)) small { code { (order.id) } } }
            td { (names.people(visit, &order.id)) }
            td { (visit.time(order.due_at.unwrap_or(order.created_at))) }
            td { (visit.money(order.amount, order.currency)) }
            td { (order_status(visit, order)) }
        }
    }))
}

/// A renewal that was withdrawn was never tried, so it has not failed.
pub(super) fn is_withdrawn(order: &order::Model) -> bool {
    order.withdrawn && matches!(order.status, OrderStatus::Failed | OrderStatus::Scheduled)
}

pub(super) fn order_status(visit: &Visit, order: &order::Model) -> Markup {
    if is_withdrawn(order) {
        visit.badge(Word::Withdrawn)
    } else {
        visit.badge(order.status)
    }
}

pub(super) async fn timeline(visit: &Visit, filter: Expr) -> Page {
    let rows = timeline::Entity::find()
        .filter(filter)
        .order_by_asc(timeline::Column::Id)
        .all(visit.app.store.reader())
        .await?;
    let lines: Vec<_> = rows.into_iter().flat_map(timeline::Model::lines).collect();
    let names = Names::within(
        visit,
        lines
            .iter()
            .filter_map(|line| line.note.as_ref())
            .collect::<Vec<_>>(),
    )
    .await?;
    Ok(html! {
        section.card {
            h2 { (visit.lang.label(Word::Timeline)) }
            ol.timeline {
                @for line in &lines {
                    li { strong { (line.kind_in(visit.lang)) } " " (names.line(line)) small { (visit.time(line.at)) " · " (visit.lang.label(ActorName(&line.actor))) } }
                }
            }
            @if lines.is_empty() { span.hint { (visit.lang.t("없음", "None")) } }
        }
    })
}

pub(super) async fn grants(visit: &Visit, grants: &[grant::Model]) -> Page {
    let ids: Vec<_> = grants.iter().map(|grant| &grant.product_id).collect();
    let products = queries::products(visit.app.store.reader(), ids).await?;
    let now = visit.app.store.now();
    let columns = [Word::Product, Word::Period, Word::Status, Word::Actions];
    Ok(visit.table(Some(Word::Access), &columns, grants, |grant| {
        let status = match grant.standing(now) {
            Standing::Revoked => Word::Revoked,
            _ if grant.frozen_by.is_some() => Word::Frozen,
            Standing::Upcoming => Word::Upcoming,
            Standing::Expired => Word::Expired,
            Standing::Active => Word::Active,
        };
        let is_changeable = grant.revoked_at.is_none() && grant.frozen_by.is_none();
        html! {
            td {
                (products.iter().find(|product| product.id == grant.product_id).map_or(&grant.product_id, |product| &product.name))
                small {
                    (visit.lang.label(grant.kind))
                    @if grant.lessons > 0 { " · " (grant.lessons_left) "/" (grant.lessons) }
                    @if grant.kind == GrantKind::Enrollment { " · " (grant.progress) "%" }
                }
            }
            td {
                (visit.time(grant.lesson_at.unwrap_or(grant.valid_from)))
                @if let Some(end) = grant.valid_until { small { "– " (visit.time(end)) } }
            }
            td { (visit.badge(status)) }
            td { @if is_changeable { div.actions {
                @if grant.kind == GrantKind::Ticket { (visit.action_button(Action::Adjust, &grant.id)) }
                @if grant.kind == GrantKind::Booking {
                    (visit.action_button(Action::MoveBooking, &grant.id))
                }
                @if grant.valid_until.is_some() && grant.kind != GrantKind::Extension {
                    (visit.action_button(Action::Extend, &grant.id))
                }
                @if status == Word::Active && grant.valid_until.is_some() && matches!(grant.kind, GrantKind::Ticket | GrantKind::Enrollment) {
                    (visit.action_button(Action::Hold, &grant.id))
                }
                (visit.action_button(Action::Revoke, &grant.id))
            } } }
        }
    }))
}

pub(super) fn notices(visit: &Visit, notices: &[notice::Model]) -> Markup {
    let columns = [Word::Time, Word::Kind, Word::Product, Word::Status];
    visit.table(Some(Word::Notices), &columns, notices, |notice| {
        html! {
            td { (visit.time(notice.sent_at.unwrap_or(notice.due_at))) }
            td { (visit.lang.label(notice.kind)) }
            td { (notice.product) }
            td { (visit.badge(notice.status)) }
        }
    })
}
