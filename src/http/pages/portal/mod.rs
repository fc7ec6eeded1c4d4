//! A customer's own page: subscriptions, cards, receipts and refunds.

mod card;
mod receipt;
mod subscriptions;
mod visitor;

use axum::extract::RawQuery;
use axum::routing::{get, post};
use maud::html;
use sea_orm::{ColumnTrait, EntityTrait, ExprTrait, QueryFilter, QueryOrder, QuerySelect};

use self::visitor::Customer;
use super::{Page, PageRoutes, layout};
use crate::domain::language::Lang;
use crate::domain::order::OrderStatus;
use crate::flows::{cards, links};
use crate::http::State;
use crate::store::entities::{order, refund};
use crate::store::queries;

const MAX_RECEIPTS: u64 = 200;

pub(super) fn routes() -> PageRoutes {
    PageRoutes::new()
        .route("/portal", get(home))
        .route("/portal/{token}", get(visitor::enter))
        .route(
            "/portal/subscriptions/{id}/card",
            get(card::open).post(card::open_window),
        )
        .route(
            "/portal/cards/{token}/{id}",
            get(card::returned).post(card::save),
        )
        .route(
            "/portal/subscriptions/{id}/{change}",
            post(subscriptions::change),
        )
        .route(
            "/portal/orders/{id}",
            get(receipt::show).post(receipt::refund),
        )
}

async fn home(
    app: State,
    lang: Lang,
    Customer(customer_id): Customer,
    RawQuery(query): RawQuery,
) -> Page {
    let db = app.store.reader();
    let customer = cards::customer(&app, &customer_id).await?;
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
    let title = lang.t("결제 관리", "Billing");
    let subscriptions = subscriptions::list(&app, lang, &customer.id).await?;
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
                a.row href=(order.paid_at.map_or_else(|| links::checkout_url(&app, order), |_| format!("/portal/orders/{}", order.id))) {
                    span { (order.name(&items)) small { (lang.day(order.paid_at.unwrap_or(order.created_at))) } }
                    span.end { (lang.money(order.total())) small { (lang.label(if is_refunding(order) { OrderStatus::Refunding } else { order.status })) } }
                }
            }
            @if orders.is_empty() { p.hint { (lang.t("아직 결제 내역이 없습니다.", "Nothing has been paid yet.")) } }
        }
    };
    Ok(layout::sheet(&app.config, lang, title, &body))
}
