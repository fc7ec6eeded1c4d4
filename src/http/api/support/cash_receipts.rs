use chrono::{DateTime, Utc};
use sea_orm::{ColumnTrait, QueryFilter, QueryTrait};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::domain::ids::OrderId;
use crate::domain::payment::{Method, Provider};
use crate::flows::support::cash_receipts;
use crate::http::api::list::{Limit, List};
use crate::http::auth::{Key, Support};
use crate::http::extract::Params;
use crate::http::fields::Time;
use crate::http::{Answer, State};
use crate::store::entities::payment::Column;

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
/// Transfers and virtual accounts, as their gateways show them now. A page can be short or empty:
/// go on until `next_cursor` is null.
#[utoipa::path(get, path = "/v1/missing-cash-receipts", tag = "support", security(("api_key" = ["support"])), params(ReceiptQuery),
    responses((status = 200, description = "A page, newest first", body = List<MissingCashReceipt>)))]
pub(super) async fn list_missing_cash_receipts(
    app: State,
    _: Key<Support>,
    Params(query): Params<ReceiptQuery>,
) -> Answer<List<MissingCashReceipt>> {
    let limit = Limit::new(query.limit.as_deref())?;
    let wanted = cash_receipts::candidates().apply_if(query.since, |all, since| {
        all.filter(Column::PaidAt.gte(since.0))
    });
    let by = [Column::PaidAt, Column::Id];
    let mut page = limit
        .newest_first(&app, wanted, by, query.after.as_deref(), |row| {
            row.id.clone()
        })
        .await?;
    let lacking = cash_receipts::lacking(&app, page.rows()).await?;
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
