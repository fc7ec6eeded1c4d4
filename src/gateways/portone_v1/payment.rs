//! A V1 payment, and its translation into a [`Report`].

use serde::Deserialize;
use serde_json::Number;

use super::API;
use crate::domain::calendar::{Timestamp, is_storable};
use crate::domain::money::{Currency, Money};
use crate::domain::payment::Method;
use crate::domain::report::{Cancel, CancelState, PaidBy, Report, Stage};
use crate::domain::secret::Secret;
use crate::domain::text::storable_text;
use crate::gateways::GatewayError;
use crate::gateways::transport::optional;

#[derive(Deserialize)]
pub(super) struct Payment {
    pub imp_uid: String,
    pub merchant_uid: String,
    status: String,
    amount: Number,
    cancel_amount: Number,
    currency: Currency,
    sandbox: bool,
    #[serde(default, deserialize_with = "optional")]
    pay_method: Option<String>,
    customer_uid: Option<Secret>,
    /// In Unix seconds, and 0 for "not yet".
    #[serde(default, deserialize_with = "optional")]
    paid_at: Option<i64>,
    #[serde(default, deserialize_with = "optional")]
    card_quota: Option<u8>,
    #[serde(default, deserialize_with = "optional")]
    fail_reason: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    receipt_url: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    cash_receipt_issued: Option<bool>,
    cancel_history: Option<Vec<PastCancel>>,
}

#[derive(Deserialize)]
struct PastCancel {
    cancellation_id: String,
    amount: Number,
    reason: Option<String>,
}

/// V1's amounts are JSON numbers, so won may come as `39000.0`. Whether other currencies come in
/// minor units is unconfirmed, and none is charged here.
fn whole(number: &Number) -> Result<i64, GatewayError> {
    let parsed = number.to_string().trim_end_matches(".0").parse().ok();
    parsed
        .filter(|&amount: &i64| amount >= 0)
        .ok_or_else(|| GatewayError::Unreadable(API, "amount".to_owned()))
}

impl Payment {
    pub(super) fn was_paid(&self) -> bool {
        !["ready", "failed"].contains(&self.status.as_str())
    }

    pub(super) fn report(self) -> Result<Report, GatewayError> {
        let (amount, cancelled) = (whole(&self.amount)?, whole(&self.cancel_amount)?);
        let cancel = |past: &PastCancel| {
            Ok(Cancel {
                id: storable_text(&past.cancellation_id),
                state: CancelState::Succeeded,
                amount: whole(&past.amount)?,
                tax_free_amount: 0,
                presumed: false,
                silent_since: None,
                is_chargeback: None,
                reason: storable_text(past.reason.as_deref().unwrap_or_default()),
            })
        };
        let cancels: Vec<_> = self
            .cancel_history
            .iter()
            .flatten()
            .map(cancel)
            .collect::<Result<_, GatewayError>>()?;
        let paid_at = self
            .paid_at
            .filter(|&at| at > 0)
            .and_then(|at| Timestamp::from_timestamp(at, 0));
        let stage = match self.status.as_str() {
            "ready" => Stage::Unpaid,
            "failed" => Stage::Declined(storable_text(
                self.fail_reason
                    .as_deref()
                    .unwrap_or("the payment was declined"),
            )),
            // What the status is after a partial cancel is unconfirmed, so only the amounts are read.
            "paid" | "cancelled" => Stage::Captured,
            _ => Stage::Processing,
        };
        let listed = cancels
            .iter()
            .map(|cancel| cancel.amount)
            .fold(0, i64::saturating_add);
        if stage == Stage::Captured
            && (listed < cancelled || (self.status == "cancelled" && listed == 0))
        {
            return Err(GatewayError::Unreadable(API, "cancel_history".to_owned()));
        }
        Ok(Report {
            api: API,
            transaction_id: storable_text(&self.imp_uid),
            stage,
            amount: Money::new(amount, self.currency),
            tax_free_amount: None,
            balance: amount - cancelled,
            discounted: false,
            method: match self.pay_method.as_deref() {
                Some("card") => Method::Card,
                Some("trans") => Method::Transfer,
                Some("vbank") => Method::VirtualAccount,
                Some("phone") => Method::Other,
                _ => Method::Unknown,
            },
            any_method: false,
            installment_months: self.card_quota.filter(|&months| months > 1),
            route: None,
            pg: None,
            live: !self.sandbox,
            own_store: true,
            paid_by: PaidBy::of(self.customer_uid.filter(|key| !key.expose().is_empty())),
            paid_at: paid_at.filter(|&at| is_storable(at)),
            receipt_url: self.receipt_url.as_deref().map(storable_text),
            cancels,
            disputed: false,
            cash_receipt: self.cash_receipt_issued == Some(true),
        })
    }
}
