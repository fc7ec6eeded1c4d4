use std::sync::Arc;

use axum::response::{IntoResponse, Response};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryTrait, Select};
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::IntoParams;

use crate::domain::calendar::day_of;
use crate::domain::order::OrderStatus;
use crate::domain::refund::RefundStatus;
use crate::flows::{App, Error};
use crate::http::api::list::{Format, Limit, List};
use crate::http::api::sales_filter::{self, Cursor, Items};
use crate::http::auth::{Key, Read};
use crate::http::extract::Params;
use crate::http::problem::Problem;
use crate::http::{State, downloads, fields};
use crate::store::entities::order::{Column, Entity};
use crate::store::entities::refund;
use crate::store::resources::Order;
use crate::store::{deadline, queries};
use sea_orm::sea_query::Expr;

const BY: [Column; 2] = [Column::CreatedAt, Column::Id];
const COLUMNS: &[&str] = &[
    "day",
    "order_id",
    "type",
    "status",
    "customer_id",
    "learner_id",
    "product_id",
    "product",
    "seller_id",
    "tax_free",
    "currency",
    "amount",
    "refunded_amount",
    "coupon",
    "reference",
    "created_at",
    "paid_at",
];

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct OrderQuery {
    customer_id: Option<String>,
    learner_id: Option<String>,
    /// Or a bundle's.
    product_id: Option<String>,
    seller_id: Option<String>,
    status: Option<OrderStatus>,
    reference: Option<String>,
    /// The first day, in Seoul. An order goes by when it was paid, or else made.
    from: Option<String>,
    /// The last day.
    to: Option<String>,
    /// The last page's `next_cursor`.
    after: Option<String>,
    /// 1 to 500; 100 by default.
    #[param(value_type = Option<u16>)]
    limit: Option<String>,
    #[serde(default)]
    #[param(inline)]
    format: Format,
}

/// List orders
///
/// The CSV has them all, oldest first, with a row for each item that was asked for.
#[utoipa::path(get, path = "/v1/orders", tag = "orders", security(("api_key" = ["read"])), params(OrderQuery),
    responses((status = 200, description = "A page, newest first", content((List<Order> = "application/json"), (String = "text/csv")))))]
pub(super) async fn list_orders(
    app: State,
    _: Key<Read>,
    Params(query): Params<OrderQuery>,
) -> Result<Response, Problem> {
    let limit = Limit::new(query.limit.as_deref())?;
    let items = Items {
        product_id: query.product_id,
        seller_id: query.seller_id,
    };
    let wanted = Entity::find()
        .apply_if(query.customer_id, |all, id| {
            all.filter(Column::CustomerId.eq(id))
        })
        .apply_if(query.learner_id, |all, id| {
            all.filter(Column::LearnerId.eq(id))
        })
        .apply_if(query.status, |all, status| {
            all.filter(Column::Status.eq(status))
        })
        .apply_if(query.reference, |all, reference| {
            all.filter(Column::Reference.eq(reference))
        })
        .filter(fields::on_days(
            Expr::cust("COALESCE(orders.paid_at, orders.created_at)"),
            query.from.as_deref(),
            query.to.as_deref(),
        )?)
        .filter(items.exist("order_items.order_id = orders.id"));
    if query.format == Format::Csv {
        let page = move |after| file_rows(Arc::clone(&app), wanted.clone(), items.clone(), after);
        return Ok(downloads::long_table(
            "orders",
            COLUMNS,
            sales_filter::START,
            page,
        ));
    }
    let page = limit.newest_first(&app, wanted, BY, query.after.as_deref(), |order| {
        order.id.to_string()
    });
    let page = deadline::allow(deadline::SEARCH, page).await?;
    let ids: Vec<_> = page.rows().iter().map(|order| &order.id).collect();
    let items = queries::items(app.store.reader(), ids).await?;
    Ok(page
        .render(|order| Order::new(&order, &items, app.store.now()))
        .into_response())
}

async fn file_rows(
    app: Arc<App>,
    wanted: Select<Entity>,
    asked: Items,
    after: Cursor,
) -> Result<Option<(Vec<Value>, Cursor)>, Error> {
    let (db, orders) = (
        app.store.reader(),
        sales_filter::following(&app, wanted, BY, after).await?,
    );
    let Some(last) = orders.last() else {
        return Ok(None);
    };
    let ids: Vec<_> = orders.iter().map(|order| &order.id).collect();
    let refunds = refund::Entity::find()
        .filter(refund::Column::OrderId.is_in(ids.clone()))
        .filter(refund::Column::Status.eq(RefundStatus::Succeeded));
    let (refunds, items) = (refunds.all(db).await?, queries::items(db, ids).await?);
    let mut rows = Vec::new();
    for order in &orders {
        let own = items.iter().filter(|item| item.order_id == order.id);
        for (at, item) in own.enumerate().filter(|(_, item)| asked.has(item)) {
            let refunded = refunds
                .iter()
                .filter(|refund| refund.order_id == order.id)
                .filter_map(|refund| refund.shares.0.get(at));
            rows.push(json!({
                "day": day_of(order.paid_at.unwrap_or(order.created_at)), "order_id": order.id, "type": order.order_type,
                "status": order.status, "customer_id": order.customer_id, "learner_id": order.learner_id,
                "product_id": item.product.id, "product": item.product.name, "seller_id": item.product.seller_id,
                "tax_free": item.product.tax_free, "currency": order.currency, "amount": item.amount,
                "refunded_amount": refunded.sum::<i64>(), "coupon": order.coupon, "reference": order.reference,
                "created_at": order.created_at, "paid_at": order.paid_at,
            }));
        }
    }
    Ok(Some((rows, (last.created_at, last.id.to_string()))))
}
