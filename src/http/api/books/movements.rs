use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::domain::money::MAX_AMOUNT;
use crate::flows::books::movements::{self, Movement};
use crate::http::auth::{Finance, Key};
use crate::http::extract::Keyed;
use crate::http::problem::Problem;
use crate::http::{State, fields};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct MovementInput {
    /// `bank`, `cash`, `balance:toss`, `receivable:card_terminal`, `receivable:portone` or `receivable:toss`.
    from: String,
    /// Another of those.
    to: String,
    /// What left `from`, in won.
    amount: i64,
    /// What of it was kept as a fee. 0 by default.
    #[serde(default)]
    fee: i64,
    /// What finds it on your bank statement.
    reference: String,
    /// In Seoul, and within the last year. Today by default.
    day: Option<String>,
}

/// Record money moved between your own accounts
///
/// Such as cash taken to the bank, a card company's deposit, or a withdrawal from your balance at Toss.
#[utoipa::path(post, path = "/v1/ledger/movements", tag = "books", security(("api_key" = ["finance"])),
    params(("Idempotency-Key" = String, Header)), request_body = MovementInput,
    responses((status = 204, description = "It is booked")))]
pub(super) async fn record_movement(
    app: State,
    key: Key<Finance>,
    Keyed(request, input): Keyed<MovementInput>,
) -> Result<StatusCode, Problem> {
    fields::line("reference", &input.reference, 255)?;
    let moved = Movement {
        from: movements::account("from", &input.from)?,
        to: movements::account("to", &input.to)?,
        amount: fields::within("amount", input.amount, 1..=MAX_AMOUNT)?,
        fee: fields::within("fee", input.fee, 0..=input.amount)?,
        day: fields::optional_day("day", input.day.as_deref())?,
        reference: input.reference,
    };
    movements::record(&app, &key.actor, &request, moved).await?;
    Ok(StatusCode::NO_CONTENT)
}
