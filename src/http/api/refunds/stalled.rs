use axum::Json;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::domain::payment::{Method, OfflineMethod};
use crate::flows::refunds::{find, stalled};
use crate::http::api::banks::BankAccountInput;
use crate::http::auth::{Key, Operate};
use crate::http::extract::{Body, Ids};
use crate::http::{Answer, State, fields};
use crate::store::resources::Refund;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct RefundRetry {
    /// For a virtual account's refund that has none, or a wrong one.
    bank_account: Option<BankAccountInput>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Transfer {
    /// What finds it on your bank statement.
    reference: String,
    /// `transfer` by default. `card_terminal` is for a payment that you have cancelled there.
    method: Option<OfflineMethod>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Withdrawal {
    reason: String,
}

/// Send a stalled refund again
///
/// It goes to the gateway even if the payment is past the cancel window.
#[utoipa::path(post, path = "/v1/refunds/{id}/retry", tag = "refunds", security(("api_key" = ["operate"])),
    params(("id" = String, Path)), request_body = RefundRetry,
    responses((status = 200, description = "The refund", body = Refund)))]
pub(super) async fn retry_refund(
    app: State,
    key: Key<Operate>,
    Ids(id): Ids<String>,
    Body(body): Body<RefundRetry>,
) -> Answer<Refund> {
    stalled::retry(
        &app,
        &key.actor,
        &id,
        body.bank_account
            .map(BankAccountInput::checked)
            .transpose()?,
    )
    .await?;
    Ok(Json(Refund::from(&find(&app, &id).await?)))
}

/// Record that a stalled refund was paid by bank transfer
///
/// Safe to repeat. 409 `refund_not_stalled`, such as when the gateway has made it after all.
#[utoipa::path(post, path = "/v1/refunds/{id}/transfer", tag = "refunds", security(("api_key" = ["operate"])),
    params(("id" = String, Path)), request_body = Transfer,
    responses((status = 200, description = "The refund", body = Refund)))]
pub(super) async fn record_refund_transfer(
    app: State,
    key: Key<Operate>,
    Ids(id): Ids<String>,
    Body(Transfer { reference, method }): Body<Transfer>,
) -> Answer<Refund> {
    fields::line("reference", &reference, 255)?;
    let method = method.map_or(Method::Transfer, Into::into);
    stalled::record_transfer(&app, &key.actor, &id, reference, method).await?;
    Ok(Json(Refund::from(&find(&app, &id).await?)))
}

/// Withdraw a stalled refund
///
/// It fails, and its access comes back. 409 `refund_not_stalled`, or `refund_is_owed` for an
/// automatic one.
#[utoipa::path(post, path = "/v1/refunds/{id}/withdraw", tag = "refunds", security(("api_key" = ["operate"])),
    params(("id" = String, Path)), request_body = Withdrawal,
    responses((status = 200, description = "The refund", body = Refund)))]
pub(super) async fn withdraw_refund(
    app: State,
    key: Key<Operate>,
    Ids(id): Ids<String>,
    Body(Withdrawal { reason }): Body<Withdrawal>,
) -> Answer<Refund> {
    fields::line("reason", &reason, 500)?;
    stalled::withdraw(&app, &key.actor, &id, &reason).await?;
    Ok(Json(Refund::from(&find(&app, &id).await?)))
}
