use chrono::{DateTime, Utc};
use sea_orm::{ColumnTrait, QueryFilter, QueryTrait};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::domain::ids::OrderId;
use crate::domain::payment::{Method, Provider};
use crate::flows::cash_receipts::{missing, requests};
use crate::http::api::list::{Limit, List};
use crate::http::api::orders::cash_receipt::of_order;
use crate::http::auth::{Key, Support};
use crate::http::extract::{Body, OrderPath, Params};
use crate::http::fields::{self, Time};
use crate::http::{Answer, State};
use crate::store::entities::payment::Column;
use crate::store::resources::CashReceipt;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct ReceiptQuery {
    /// Only payments from this time on.
    #[param(value_type = Option<String>, format = DateTime)]
    since: Option<Time>,
    /// The last page's `next_cursor`.
    after: Option<String>,
    /// How many payments to ask the gateways about: 1 to 500; 100 by default.
    #[param(value_type = Option<u16>)]
    limit: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct MissingCashReceipt {
    order_id: OrderId,
    gateway: Provider,
    method: Method,
    /// Less its refunds.
    amount: i64,
    currency: String,
    paid_at: DateTime<Utc>,
}

/// List payments that have no cash receipt
///
/// Transfers, virtual accounts and cash, of any amount, as their gateways show them now. A page can be short or empty:
/// go on until `next_cursor` is null.
#[utoipa::path(get, path = "/v1/missing-cash-receipts", tag = "support", security(("api_key" = ["support"])), params(ReceiptQuery),
    responses((status = 200, description = "A page, newest first", body = List<MissingCashReceipt>)))]
pub(super) async fn list_missing_cash_receipts(
    app: State,
    _: Key<Support>,
    Params(query): Params<ReceiptQuery>,
) -> Answer<List<MissingCashReceipt>> {
    let limit = Limit::new(query.limit.as_deref())?;
    let wanted = missing::candidates().apply_if(query.since, |all, since| {
        all.filter(Column::PaidAt.gte(since.0))
    });
    let by = [Column::PaidAt, Column::Id];
    let mut page = limit
        .newest_first(&app, wanted, by, query.after.as_deref(), |row| {
            row.id.clone()
        })
        .await?;
    let lacking = missing::lacking(&app, page.rows()).await?;
    page.retain(|row| lacking.contains(&row.id));
    Ok(page.render(|row| MissingCashReceipt {
        amount: row.left(),
        order_id: row.order_id,
        gateway: row.provider,
        method: row.method,
        currency: row.currency.into(),
        paid_at: row.paid_at,
    }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ReceiptElsewhere {
    /// The receipt's or the tax invoice's own number.
    reference: String,
    reason: String,
}

/// Record a cash receipt or a tax invoice that was issued elsewhere
///
/// hanbeon then issues none. Safe to repeat. 409 `no_cash_payment` or `cash_receipt_issued`.
#[utoipa::path(post, path = "/v1/orders/{id}/cash-receipt/elsewhere", tag = "support", security(("api_key" = ["support"])),
    params(("id" = String, Path)), request_body = ReceiptElsewhere,
    responses((status = 200, description = "The order's cash receipts", body = List<CashReceipt>)))]
pub(super) async fn record_cash_receipt(
    app: State,
    key: Key<Support>,
    OrderPath(id): OrderPath,
    Body(body): Body<ReceiptElsewhere>,
) -> Answer<List<CashReceipt>> {
    fields::line("reference", &body.reference, 255)?;
    requests::record_elsewhere(
        &app,
        &super::case(&key, &body.reason)?,
        &id,
        &body.reference,
    )
    .await?;
    of_order(&app, &id).await
}
