use axum::Json;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::domain::cash_receipt::{ReceiptPurpose, Recipient};
use crate::domain::ids::OrderId;
use crate::domain::messages::Complaint;
use crate::flows::cash_receipts::requests;
use crate::flows::{App, Error};
use crate::http::api::list::List;
use crate::http::auth::{KeyOrBuyer, Orders, Read};
use crate::http::extract::Body;
use crate::http::{Answer, State};
use crate::store::queries;
use crate::store::resources::CashReceipt;

/// Whom a cash receipt is made out to, if the order is paid by transfer, virtual account or cash.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(in crate::http) struct CashReceiptInput {
    pub purpose: ReceiptPurpose,
    /// A mobile number or a cash-receipt card's 18 digits; for `business`, a registration number.
    pub number: String,
}

impl CashReceiptInput {
    pub(in crate::http) fn checked(&self, field: &str) -> Result<Recipient, Error> {
        let complaint = match self.purpose {
            ReceiptPurpose::Personal => Complaint::NotAPersonsNumber,
            ReceiptPurpose::Business => Complaint::NotABusinessNumber,
        };
        Recipient::parse(self.purpose, &self.number).ok_or_else(|| Error::invalid(field, complaint))
    }
}

pub(in crate::http::api) async fn of_order(app: &App, id: &OrderId) -> Answer<List<CashReceipt>> {
    let rows = queries::cash_receipts(app.store.reader(), &app.order(id).await?.id).await?;
    Ok(Json(List::whole(
        rows.iter().map(CashReceipt::from).collect(),
    )))
}

/// List an order's cash receipts
///
/// Oldest first. At most one is neither `canceled` nor `failed`.
#[utoipa::path(get, path = "/v1/orders/{id}/cash-receipts", tag = "orders", security(("api_key" = ["read"]), ("client_token" = [])), params(("id" = String, Path)), responses((status = 200, description = "All of them", body = List<CashReceipt>)))]
pub(super) async fn list_cash_receipts(
    app: State,
    caller: KeyOrBuyer<Read>,
) -> Answer<List<CashReceipt>> {
    of_order(&app, &caller.order_id).await
}

/// Give the buyer's number for a cash receipt
///
/// Before the payment, or after it until a receipt is sent. 409 `no_cash_payment` or `cash_receipt_issued`.
#[utoipa::path(put, path = "/v1/orders/{id}/cash-receipt", tag = "orders", security(("api_key" = ["orders"]), ("client_token" = [])), params(("id" = String, Path)), request_body = CashReceiptInput, responses((status = 200, description = "The order's cash receipts", body = List<CashReceipt>)))]
pub(super) async fn ask_for_cash_receipt(
    app: State,
    caller: KeyOrBuyer<Orders>,
    Body(input): Body<CashReceiptInput>,
) -> Answer<List<CashReceipt>> {
    requests::give_number(
        &app,
        &caller.actor,
        &caller.order_id,
        &input.checked("number")?,
    )
    .await?;
    of_order(&app, &caller.order_id).await
}
