use axum::response::Response;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::config::Scope;
use crate::domain::money::MAX_AMOUNT;
use crate::flows::Error;
use crate::flows::refunds::request::{self, Mode, NewRefund};
use crate::http::api::banks::BankAccountInput;
use crate::http::api::created;
use crate::http::auth::{Key, Refunds};
use crate::http::extract::{Keyed, OrderPath};
use crate::http::problem::Problem;
use crate::http::{State, fields};
use crate::store::resources::Refund;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct RefundInput {
    mode: RefundMode,
    /// One item. Without it, the whole order.
    product_id: Option<String>,
    /// By policy: refuses the refund unless it comes to this.
    expected_amount: Option<i64>,
    /// Manual: required.
    amount: Option<i64>,
    /// Manual: required.
    reason: Option<String>,
    /// Manual: false by default. A refund by policy always ends the access.
    end_access: Option<bool>,
    /// Required if the order was paid by virtual account.
    bank_account: Option<BankAccountInput>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum RefundMode {
    Policy,
    Manual,
}

impl RefundInput {
    fn checked(self) -> Result<NewRefund, Error> {
        fields::line("reason", &self.reason, 500)?;
        let only_manual = |field| {
            Err(Error::invalid(
                field,
                "is for mode `manual`; the policy decides this one",
            ))
        };
        let required = |field| Err(Error::invalid(field, "is required in mode `manual`"));
        let mode = match (self.mode, self.amount) {
            (RefundMode::Policy, Some(_)) => return only_manual("amount"),
            (RefundMode::Policy, _) if self.end_access == Some(false) => {
                return only_manual("end_access");
            }
            (RefundMode::Policy, _) => Mode::Policy {
                expected_amount: self.expected_amount,
            },
            (RefundMode::Manual, None) => return required("amount"),
            (RefundMode::Manual, _) if self.reason.is_none() => return required("reason"),
            (RefundMode::Manual, _) if self.expected_amount.is_some() => {
                return Err(Error::invalid("expected_amount", "is for mode `policy`"));
            }
            (RefundMode::Manual, Some(amount)) => Mode::Manual {
                amount: fields::within("amount", amount, 1..=MAX_AMOUNT)?,
                end_access: self.end_access.unwrap_or(false),
                cap: None,
                expected_left: None,
            },
        };
        let account = self
            .bank_account
            .map(BankAccountInput::checked)
            .transpose()?;
        Ok(NewRefund {
            mode,
            product_id: self.product_id,
            reason: self.reason,
            account,
        })
    }
}

/// Refund an order or one item
///
/// The refund starts as `pending`, and a job sends it. Mode `manual` also needs the `operate` scope.
/// 409 with the quote's refusal, `quote_changed` or `amount_not_refundable`.
#[utoipa::path(post, path = "/v1/orders/{id}/refunds", tag = "refunds", security(("api_key" = ["refunds"])),
    params(("id" = String, Path), ("Idempotency-Key" = String, Header)), request_body = RefundInput,
    responses((status = 201, description = "The refund", body = Refund)))]
pub(super) async fn create_refund(
    app: State,
    key: Key<Refunds>,
    OrderPath(id): OrderPath,
    Keyed(request, input): Keyed<RefundInput>,
) -> Result<Response, Problem> {
    if input.mode == RefundMode::Manual {
        key.needs(Scope::Operate)?;
    }
    Ok(created(
        request::open(&app, &key.actor, &request, &id, input.checked()?).await?,
    ))
}
