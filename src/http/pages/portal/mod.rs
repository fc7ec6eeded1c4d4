//! A customer's own page: subscriptions, cards, receipts and refunds.

mod card;
mod receipt;
mod subscriptions;

use axum::extract::{Path, RawQuery};
use axum::routing::{get, post};
use maud::html;
use sea_orm::{ColumnTrait, EntityTrait, ExprTrait, QueryFilter, QueryOrder, QuerySelect};

use super::{Page, PageRoutes, layout, link_expired};
use crate::domain::language::Lang;
use crate::domain::messages::NoteKind;
use crate::domain::order::OrderStatus;
use crate::flows::links::{LONGEST_PORTAL_LINK, TokenKind};
use crate::flows::{App, cards, links};
use crate::http::State;
use crate::store::entities::{order, refund, timeline};
use crate::store::queries;

const MAX_RECEIPTS: u64 = 200;

pub(super) fn routes() -> PageRoutes {
    PageRoutes::new()
        .route("/portal/{token}", get(home))
        .route(
            "/portal/{token}/subscriptions/{id}/card",
            get(card::open).post(card::open_window),
        )
        .route(
            "/portal/{token}/subscriptions/{id}/card/return",
            get(card::returned).post(card::save),
        )
        .route(
            "/portal/{token}/subscriptions/{id}/{change}",
            post(subscriptions::change),
        )
        .route(
            "/portal/{token}/orders/{id}",
            get(receipt::show).post(receipt::refund),
        )
}

/// A link from before an erasure must not bring a card or a subscription back.
async fn customer_id(app: &App, token: &str) -> Page<String> {
    let id: String = TokenKind::Portal
        .open(app, token)
        .ok_or_else(link_expired)?;
    let erasure = timeline::Entity::find()
        .filter(timeline::Column::CustomerId.eq(&id))
        .filter(timeline::Column::Kind.eq(NoteKind::CustomerErased.as_str()))
        .filter(timeline::Column::At.gt(app.store.now() - LONGEST_PORTAL_LINK));
    erasure
        .one(app.store.reader())
        .await?
        .map_or(Ok(id), |_| Err(link_expired()))
}

async fn home(
    app: State,
    lang: Lang,
    Path(token): Path<String>,
    RawQuery(query): RawQuery,
) -> Page {
    let db = app.store.reader();
    let customer = cards::customer(&app, &customer_id(&app, &token).await?).await?;
    let paid = order::Entity::find()
        .filter(order::Column::CustomerId.eq(&customer.id))
        .filter(
            order::Column::PaidAt
                .is_not_null()
                .or(order::Column::Status.eq(OrderStatus::AwaitingDeposit)),
        );
    let orders = paid
        .order_by_desc(order::Column::CreatedAt)
        .limit(MAX_RECEIPTS)
        .all(db)
        .await?;
    let items =
        queries::items(db, orders.iter().map(|order| &order.id).collect::<Vec<_>>()).await?;
    let refunds = refund::Entity::find()
        .filter(refund::Column::OrderId.is_in(orders.iter().map(|order| &order.id)))
        .all(db)
        .await?;
    let is_refunding = |order: &order::Model| {
        refunds
            .iter()
            .any(|refund| refund.order_id == order.id && refund.is_pending())
    };
    let (base, title) = (format!("/portal/{token}"), lang.t("결제 관리", "Billing"));
    let subscriptions = subscriptions::list(&app, lang, &base, &customer.id).await?;
    let body = html! {
        h1 { (title) }
        @if let Some(name) = &customer.name { p.hint { (name) } }
        @if query.as_deref() == Some("done") {
            p.alert.good role="status" { (lang.t("변경되었습니다.", "Your change is saved.")) }
        }
        (subscriptions)
        section.card {
            h2 { (lang.t("결제 내역", "Receipts")) }
            @for order in &orders {
                a.row href=(order.paid_at.map_or_else(|| links::checkout_url(&app, order), |_| format!("{base}/orders/{}", order.id))) {
                    span { (order.name(&items)) small { (lang.day(order.paid_at.unwrap_or(order.created_at))) } }
                    span.end { (lang.money(order.total())) small { (lang.label(if is_refunding(order) { OrderStatus::Refunding } else { order.status })) } }
                }
            }
            @if orders.is_empty() { p.hint { (lang.t("아직 결제 내역이 없습니다.", "Nothing has been paid yet.")) } }
        }
    };
    Ok(layout::sheet(&app.config, lang, title, &body))
}
