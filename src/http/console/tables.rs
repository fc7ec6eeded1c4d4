//! The tables that more than one page shows.

use maud::{Markup, html};
use sea_orm::sea_query::Expr;
use sea_orm::{EntityTrait, QueryFilter, QueryOrder};

use super::actions::Action;
use super::names::People;
use super::visit::Visit;
use crate::domain::access::GrantKind;
use crate::domain::messages::ActorName;
use crate::domain::order::OrderStatus;
use crate::http::pages::{Page, Word};
use crate::store::entities::grant::Standing;
use crate::store::entities::{grant, notice, order, timeline};
use crate::store::queries;

pub(super) async fn orders(visit: &Visit, title: Option<Word>, orders: &[order::Model]) -> Page {
    let items = queries::items(
        visit.app.store.reader(),
        orders.iter().map(|order| &order.id).collect::<Vec<_>>(),
    )
    .await?;
    let people: Vec<_> = orders
        .iter()
        .flat_map(|order| [&order.customer_id, &order.learner_id])
        .collect();
    let people = People::read(visit, people).await?;
    let columns = [
        Word::Order,
        Word::Customer,
        Word::Time,
        Word::Amount,
        Word::Status,
    ];
    Ok(visit.table(title, &columns, orders, |order| {
        html! {
            td { a href={ "/console/orders/" (order.id) } { (order.name(&items)) } small { code { (order.id) } } }
            td { (people.both(visit, &order.customer_id, &order.learner_id)) }
            td { (visit.time(order.due_at.unwrap_or(order.created_at))) }
            td { (visit.money(order.amount, order.currency)) }
            td { (order_status(visit, order)) }
        }
    }))
}

/// A renewal that was withdrawn was never tried, so it has not failed.
pub(super) fn order_status(visit: &Visit, order: &order::Model) -> Markup {
    match order.status {
        OrderStatus::Failed | OrderStatus::Scheduled if order.withdrawn => {
            visit.badge(Word::Withdrawn)
        }
        status => visit.badge(status),
    }
}

pub(super) async fn timeline(visit: &Visit, filter: Expr) -> Page {
    let lines = timeline::Entity::find()
        .filter(filter)
        .order_by_asc(timeline::Column::Id)
        .all(visit.app.store.reader())
        .await?;
    Ok(html! {
        section.card {
            h2 { (visit.lang.label(Word::Timeline)) }
            ol.timeline {
                @for line in &lines {
                    li { strong { (line.kind_in(visit.lang)) } " " (line.detail_in(visit.lang)) small { (visit.time(line.at)) " · " (visit.lang.label(ActorName(&line.actor))) } }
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
                @if grant.kind == GrantKind::Ticket { (visit.form(Action::Adjust, &grant.id)) }
                @if grant.kind == GrantKind::Booking {
                    (visit.form(Action::MoveBooking, &grant.id))
                }
                @if grant.valid_until.is_some() && grant.kind != GrantKind::Extension {
                    (visit.form(Action::Extend, &grant.id))
                }
                @if status == Word::Active && grant.valid_until.is_some() && matches!(grant.kind, GrantKind::Ticket | GrantKind::Enrollment) {
                    (visit.form(Action::Hold, &grant.id))
                }
                (visit.form(Action::Revoke, &grant.id))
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
