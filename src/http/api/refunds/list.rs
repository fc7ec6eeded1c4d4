use std::sync::Arc;

use axum::response::{IntoResponse, Response};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect, QueryTrait, Select};
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::IntoParams;

use crate::domain::calendar::day_of;
use crate::domain::refund::RefundStatus;
use crate::flows::{App, Error};
use crate::http::api::list::{Format, Limit, List};
use crate::http::api::sales_filter::{self, Cursor, Items};
use crate::http::auth::{Key, Read};
use crate::http::extract::Params;
use crate::http::problem::Problem;
use crate::http::{State, downloads, fields};
use crate::store::entities::order;
use crate::store::entities::refund::{Column, Entity};
use crate::store::resources::Refund;
use crate::store::{deadline, queries};
use sea_orm::sea_query::Expr;

const BY: [Column; 2] = [Column::CreatedAt, Column::Id];
const COLUMNS: &[&str] = &[
    "day",
    "refund_id",
    "order_id",
    "status",
    "cause",
    "customer_id",
    "learner_id",
    "product_id",
    "product",
    "seller_id",
    "tax_free",
    "currency",
    "amount",
    "reason",
    "created_by",
    "created_at",
    "finished_at",
];

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct RefundQuery {
    customer_id: Option<String>,
    learner_id: Option<String>,
    /// Refunds of which some is for this product, or this bundle.
    product_id: Option<String>,
    seller_id: Option<String>,
    status: Option<RefundStatus>,
    /// The first day, in Seoul. A refund goes by when it ended, or else began.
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

/// List refunds
///
/// The CSV has them all, oldest first, with a row for each item's part that was asked for.
#[utoipa::path(get, path = "/v1/refunds", tag = "refunds", security(("api_key" = ["read"])), params(RefundQuery),
    responses((status = 200, description = "A page, newest first", content((List<Refund> = "application/json"), (String = "text/csv")))))]
pub(super) async fn list_refunds(
    app: State,
    _: Key<Read>,
    Params(query): Params<RefundQuery>,
) -> Result<Response, Problem> {
    let limit = Limit::new(query.limit.as_deref())?;
    let items = Items {
        product_id: query.product_id,
        seller_id: query.seller_id,
    };
    let of = |person: order::Column, id: String| {
        let theirs = order::Entity::find()
            .select_only()
            .column(order::Column::Id)
            .filter(person.eq(id));
        Column::OrderId.in_subquery(theirs.into_query())
    };
    let wanted = Entity::find()
        .apply_if(query.customer_id, |all, id| all.filter(of(order::Column::CustomerId, id)))
        .apply_if(query.learner_id, |all, id| all.filter(of(order::Column::LearnerId, id)))
        .apply_if(query.status, |all, status| all.filter(Column::Status.eq(status)))
        .filter(fields::on_days(Expr::cust("COALESCE(refunds.finished_at, refunds.created_at)"), query.from.as_deref(), query.to.as_deref())?)
        .filter(items.exist("order_items.order_id = refunds.order_id AND COALESCE(CAST(refunds.shares ->> order_items.position AS BIGINT), 1) > 0"));
    if query.format == Format::Csv {
        let page = move |after| file_rows(Arc::clone(&app), wanted.clone(), items.clone(), after);
        return Ok(downloads::long_table(
            "refunds",
            COLUMNS,
            sales_filter::START,
            page,
        ));
    }
    let page = limit.newest_first(&app, wanted, BY, query.after.as_deref(), |refund| {
        refund.id.clone()
    });
    Ok(deadline::allow(deadline::SEARCH, page)
        .await?
        .render(|refund| Refund::from(&refund))
        .into_response())
}

async fn file_rows(
    app: Arc<App>,
    wanted: Select<Entity>,
    asked: Items,
    after: Cursor,
) -> Result<Option<(Vec<Value>, Cursor)>, Error> {
    let (db, refunds) = (
        app.store.reader(),
        sales_filter::following(&app, wanted, BY, after).await?,
    );
    let Some(last) = refunds.last() else {
        return Ok(None);
    };
    let ids: Vec<_> = refunds.iter().map(|refund| &refund.order_id).collect();
    let orders = order::Entity::find()
        .filter(order::Column::Id.is_in(ids.clone()))
        .all(db)
        .await?;
    let (items, mut rows) = (queries::items(db, ids).await?, Vec::new());
    for refund in &refunds {
        let order = orders.iter().find(|order| order.id == refund.order_id);
        let shares = items
            .iter()
            .filter(|item| item.order_id == refund.order_id)
            .zip(&refund.shares.0);
        let parts = shares
            .filter(|&(item, &share)| share > 0 && asked.has(item))
            .map(|(item, &share)| (Some(&item.product), share));
        // Money that was never granted has no items' parts.
        for (product, amount) in
            parts.chain(refund.shares.0.is_empty().then_some((None, refund.amount)))
        {
            rows.push(json!({
                "day": day_of(refund.finished_at.unwrap_or(refund.created_at)), "refund_id": refund.id, "order_id": refund.order_id,
                "status": refund.status, "cause": refund.cause,
                "customer_id": order.map(|order| &order.customer_id), "learner_id": order.map(|order| &order.learner_id),
                "product_id": product.map(|product| &product.id), "product": product.map(|product| &product.name),
                "seller_id": product.map(|product| &product.seller_id), "tax_free": product.map(|product| product.tax_free),
                "currency": refund.currency, "amount": amount, "reason": refund.reason, "created_by": refund.created_by,
                "created_at": refund.created_at, "finished_at": refund.finished_at,
            }));
        }
    }
    Ok(Some((rows, (last.created_at, last.id.clone()))))
}
