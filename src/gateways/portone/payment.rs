//! PortOne's `Payment`, and its translation into a [`Report`]. Enums are read as text, since
//! PortOne adds values without notice.

use serde::Deserialize;
use serde_json::Value;

use super::API;
use crate::domain::calendar::{Timestamp, is_storable};
use crate::domain::money::{Currency, Money};
use crate::domain::payment::{GatewayApi, Method};
use crate::domain::report::{Cancel, CancelState, Deposit, PaidBy, Report, Stage, follow_transfer};
use crate::domain::secret::Secret;
use crate::domain::text::storable_text;
use crate::gateways::GatewayError;
use crate::gateways::transport::{null_as_empty, optional};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Payment {
    pub id: String,
    status: String,
    transaction_id: String,
    version: Option<String>,
    store_id: String,
    amount: Amount,
    currency: Currency,
    /// Money that was taken is not believed without it.
    #[serde(default, deserialize_with = "optional")]
    pub channel: Option<Channel>,
    #[serde(default, deserialize_with = "optional")]
    method: PaymentMethod,
    billing_key: Option<Secret>,
    /// Tells a virtual account that was refunded from one that was closed unpaid.
    paid_at: Option<Value>,
    #[serde(default, deserialize_with = "optional")]
    receipt_url: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    cash_receipt: Option<CashReceipt>,
    /// It can say `ISSUED` while there is no `cashReceipt`.
    #[serde(default, deserialize_with = "optional")]
    cash_receipt_issuance_status: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    failure: Option<PaymentFailure>,
    #[serde(default, deserialize_with = "null_as_empty")]
    cancellations: Vec<Cancellation>,
    #[serde(default, deserialize_with = "optional")]
    disputes: Vec<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Amount {
    total: i64,
    cancelled: i64,
    #[serde(default, deserialize_with = "optional")]
    tax_free: Option<i64>,
    #[serde(default, deserialize_with = "optional")]
    discount: i64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Channel {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default, deserialize_with = "optional")]
    pub key: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    pub pg_provider: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PaymentMethod {
    #[serde(rename = "type", deserialize_with = "optional")]
    kind: String,
    #[serde(deserialize_with = "optional")]
    provider: Option<String>,
    #[serde(deserialize_with = "optional")]
    installment: Option<Installment>,
    /// What a wallet paid with.
    #[serde(deserialize_with = "optional")]
    easy_pay_method: Option<Box<PaymentMethod>>,
    #[serde(deserialize_with = "optional")]
    bank: Option<String>,
    #[serde(deserialize_with = "optional")]
    account_number: Option<String>,
    #[serde(deserialize_with = "optional")]
    remittee_name: Option<String>,
    #[serde(deserialize_with = "optional")]
    expired_at: Option<Timestamp>,
    refund_status: Option<Value>,
}

#[derive(Deserialize)]
struct Installment {
    month: u8,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PaymentFailure {
    reason: Option<String>,
    pg_message: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Cancellation {
    pub id: String,
    status: String,
    total_amount: i64,
    #[serde(default, deserialize_with = "optional")]
    tax_free_amount: i64,
    /// Tells our cancels from the console's. One without a reason is not ours.
    #[serde(default, deserialize_with = "null_as_empty")]
    reason: String,
    #[serde(default, deserialize_with = "optional")]
    requested_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "optional")]
    trigger: Option<String>,
}

#[derive(Deserialize)]
struct CashReceipt {
    status: String,
}

impl Cancellation {
    pub(super) fn state(&self) -> CancelState {
        match self.status.as_str() {
            "SUCCEEDED" => CancelState::Succeeded,
            "FAILED" => CancelState::Failed,
            _ => CancelState::Requested,
        }
    }
}

impl Payment {
    /// `route` is ours for its channel, if that is one of ours.
    pub(super) fn report(
        mut self,
        our_store: &str,
        route: Option<String>,
    ) -> Result<Report, GatewayError> {
        let unreadable = |field: &str| GatewayError::Unreadable(API, field.to_owned());
        let amounts = [self.amount.total, self.amount.cancelled];
        if amounts
            .into_iter()
            .chain(self.cancellations.iter().map(|c| c.total_amount))
            .any(i64::is_negative)
        {
            return Err(unreadable("amount"));
        }
        let stage = self.stage();
        if stage == Stage::Captured && !self.lists_its_cancels() {
            return Err(unreadable("cancellations"));
        }
        let live = match self.channel.as_ref().map(|channel| channel.kind.as_str()) {
            Some("LIVE") => true,
            Some("TEST") => false,
            // Guessing would either grant test money or send real money back unbooked.
            _ if stage == Stage::Captured => return Err(unreadable("channel.type")),
            _ => false,
        };
        self.cancellations
            .sort_by_key(|cancellation| cancellation.requested_at);
        Ok(Report {
            api: if self.version.as_deref() == Some("V1") {
                GatewayApi::PortOneV1
            } else {
                API
            },
            stage,
            amount: Money::new(self.amount.total, self.currency),
            tax_free_amount: self.amount.tax_free.filter(|&amount| amount >= 0),
            balance: self.amount.total - self.amount.cancelled,
            discounted: self.amount.discount > 0,
            method: self.method.ours(),
            any_method: false,
            installment_months: self.method.installment_months(),
            route,
            live,
            own_store: self.store_id == our_store,
            cancels: self.cancels(),
            disputed: self.disputes.iter().any(|dispute| {
                dispute
                    .get("status")
                    .is_none_or(|status| status != "RESOLVED")
            }),
            cash_receipt: (self.cash_receipt.map(|receipt| receipt.status))
                .or(self.cash_receipt_issuance_status)
                .is_some_and(|status| status == "ISSUED"),
            transaction_id: storable_text(&self.transaction_id),
            paid_by: PaidBy::of(self.billing_key),
            paid_at: (self.paid_at.and_then(|at| at.as_str()?.parse().ok()))
                .filter(|&at| is_storable(at)),
            pg: self.channel.and_then(|channel| channel.pg_provider),
            receipt_url: self.receipt_url.as_deref().map(storable_text),
        })
    }

    /// Otherwise money that has gone back would look as if it were still there.
    fn lists_its_cancels(&self) -> bool {
        let gone = if self.status == "CANCELLED" {
            self.amount.total
        } else {
            self.amount.cancelled
        };
        let listed = self
            .cancellations
            .iter()
            .filter(|cancel| cancel.state() != CancelState::Failed);
        let listed = listed.fold(0, |sum: i64, cancel| {
            sum.saturating_add(cancel.total_amount)
        });
        listed >= gone.saturating_sub(self.amount.discount)
    }

    fn stage(&self) -> Stage {
        let text = |field: &Option<String>| field.as_deref().map(storable_text);
        match self.status.as_str() {
            "READY" => Stage::Unpaid,
            // What a closed virtual account shows is unconfirmed; it may be this.
            "CANCELLED"
                if self.paid_at.is_none() && self.method.ours() == Method::VirtualAccount =>
            {
                Stage::Unpaid
            }
            "PAID" | "PARTIAL_CANCELLED" | "CANCELLED" => Stage::Captured,
            "FAILED" => {
                let words = self
                    .failure
                    .as_ref()
                    .and_then(|why| text(&why.pg_message).or(text(&why.reason)));
                Stage::Declined(words.unwrap_or_else(|| "the payment was declined".to_owned()))
            }
            "VIRTUAL_ACCOUNT_ISSUED" => Stage::AwaitingDeposit(Deposit::new(
                self.method.bank.as_deref(),
                self.method.account_number.as_deref().unwrap_or_default(),
                self.method.remittee_name.as_deref(),
                self.method.expired_at,
            )),
            _ => Stage::Processing,
        }
    }

    fn cancels(&self) -> Vec<Cancel> {
        let mut cancels: Vec<Cancel> = (self.cancellations.iter())
            .map(|cancellation| Cancel {
                id: storable_text(&cancellation.id),
                state: cancellation.state(),
                amount: cancellation.total_amount,
                tax_free_amount: cancellation.tax_free_amount,
                presumed: false,
                silent_since: None,
                is_chargeback: cancellation
                    .trigger
                    .as_ref()
                    .map(|trigger| trigger == "CHARGEBACK"),
                reason: storable_text(&cancellation.reason),
            })
            .collect();
        let succeeded = |cancel: &&mut Cancel| cancel.state == CancelState::Succeeded;
        let returned = cancels
            .iter_mut()
            .filter(succeeded)
            .fold(0, |sum: i64, cancel| sum.saturating_add(cancel.amount));
        if let Some(last) = cancels.iter_mut().rfind(succeeded) {
            // Whether cancels count a card issuer's discount is unconfirmed. CANCELLED means all.
            if self.status == "CANCELLED" && self.amount.discount > 0 {
                last.amount += (self.amount.total - returned).max(0);
            }
        }
        match self
            .method
            .refund_status
            .as_ref()
            .map(|status| status.as_str().unwrap_or_default())
        {
            None => {}
            Some("COMPLETED") => follow_transfer(&mut cancels, CancelState::Succeeded),
            Some("FAILED" | "PARTIAL_REFUND_FAILED") => {
                follow_transfer(&mut cancels, CancelState::Failed)
            }
            Some(_) => follow_transfer(&mut cancels, CancelState::Requested),
        }
        cancels
    }
}

impl PaymentMethod {
    fn installment_months(&self) -> Option<u8> {
        let card = self.easy_pay_method.as_deref().unwrap_or(self);
        card.installment
            .as_ref()
            .map(|plan| plan.month)
            .filter(|&months| months > 1)
    }

    fn ours(&self) -> Method {
        match self.kind.as_str() {
            "PaymentMethodCard" => Method::Card,
            "PaymentMethodTransfer" => Method::Transfer,
            "PaymentMethodVirtualAccount" => Method::VirtualAccount,
            "PaymentMethodEasyPay" => Method::of_wallet(self.provider.as_deref()),
            "" => Method::Unknown,
            _ => Method::Other,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn read(fields: Value) -> Result<Report, GatewayError> {
        let mut payment = json!({
            "id": "order1", "status": "PAID", "transactionId": "tx", "storeId": "store", "currency": "KRW",
            "amount": {"total": 1000, "taxFree": 0, "discount": 0, "cancelled": 0}, "channel": {"type": "LIVE"},
        });
        payment
            .as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        serde_json::from_value::<Payment>(payment)
            .unwrap()
            .report("store", None)
    }

    fn cancellation(amount: i64) -> Value {
        json!([{"id": "c", "status": "SUCCEEDED", "totalAmount": amount, "taxFreeAmount": 0, "reason": "",
                "requestedAt": "2027-01-01T00:00:00Z"}])
    }

    #[test]
    fn a_status_from_the_future_decides_nothing() {
        assert_eq!(
            read(json!({"status": "ON_THE_MOON"})).unwrap().stage,
            Stage::Processing
        );
    }

    #[test]
    fn a_field_that_no_decision_rests_on_may_hold_anything() {
        for odd in [json!(null), json!(7), json!("?"), json!([]), json!({})] {
            let amount =
                json!({"total": 1000, "cancelled": 0, "discount": [odd], "taxFree": [odd]});
            let method = json!({"type": "PaymentMethodCard", "installment": odd, "expiredAt": odd, "bank": [odd]});
            let report = read(json!({
                "disputes": odd, "cashReceipt": odd, "receiptUrl": odd, "failure": odd, "paidAt": odd, "cancellations": null,
                "amount": amount, "method": method, "channel": {"type": "LIVE", "key": odd, "pgProvider": odd},
            }))
            .unwrap();
            assert_eq!(
                (report.unreturned(), report.method),
                (1000, Method::Card),
                "{odd}"
            );
        }
    }

    #[test]
    fn money_on_an_unknown_kind_of_channel_is_not_guessed_at() {
        assert!(read(json!({"channel": {"type": "STAGING"}})).is_err());
    }

    #[test]
    fn a_closed_virtual_account_never_held_money() {
        let closed =
            json!({"status": "CANCELLED", "method": {"type": "PaymentMethodVirtualAccount"}});
        assert_eq!(read(closed).unwrap().stage, Stage::Unpaid);
    }

    #[test]
    fn a_discounted_payment_is_wholly_cancelled_under_either_reading() {
        for cancelled in [900, 1000] {
            let amount =
                json!({"total": 1000, "taxFree": 0, "discount": 100, "cancelled": cancelled});
            let report = read(
                json!({"status": "CANCELLED", "amount": amount, "cancellations": cancellation(cancelled)}),
            );
            assert_eq!(report.unwrap().cancels[0].amount, 1000);
        }
    }

    #[test]
    fn a_virtual_account_s_refund_waits_for_its_transfer() {
        let held = |refund_status| {
            let method =
                json!({"type": "PaymentMethodVirtualAccount", "refundStatus": refund_status});
            let fields = json!({"status": "CANCELLED", "paidAt": "2027-01-01T00:00:00Z", "method": method,
                                "cancellations": cancellation(1000)});
            read(fields).unwrap().unreturned()
        };
        assert_eq!(
            ["PENDING", "FAILED", "COMPLETED"].map(held),
            [1000, 1000, 0]
        );
    }
}
