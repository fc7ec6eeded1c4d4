//! Toss's `Payment`, and its translation into a [`Report`].

use serde::Deserialize;

use crate::domain::calendar::{Timestamp, from_seoul, is_storable};
use crate::domain::money::{Currency, Money};
use crate::domain::payment::{GatewayApi, Method};
use crate::domain::report::{Cancel, CancelState, Deposit, PaidBy, Report, Stage, follow_transfer};
use crate::domain::text::storable_text;
use crate::gateways::GatewayError;
use crate::gateways::transport::{null_as_empty, optional};

/// The reason with which we close an unpaid account. Toss shows that as a cancel like any other.
pub(super) const CLOSING_REASON: &str = "입금 전 가상계좌 반납";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Payment {
    pub payment_key: String,
    pub order_id: String,
    pub total_amount: i64,
    #[serde(rename = "type")]
    kind: Option<String>,
    status: String,
    currency: Currency,
    balance_amount: i64,
    /// Shrinks with each cancel.
    #[serde(default, deserialize_with = "optional")]
    tax_free_amount: Option<i64>,
    #[serde(default, deserialize_with = "optional")]
    method: Option<String>,
    approved_at: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    easy_pay: Option<EasyPay>,
    #[serde(default, deserialize_with = "optional")]
    card: Option<Card>,
    virtual_account: Option<VirtualAccount>,
    #[serde(default, deserialize_with = "optional")]
    receipt: Option<Receipt>,
    /// One that was issued with the payment. Any issued later are in the list.
    cash_receipt: Option<serde::de::IgnoredAny>,
    #[serde(default, deserialize_with = "optional")]
    cash_receipts: Option<Vec<CashReceipt>>,
    #[serde(default, deserialize_with = "optional")]
    failure: Option<PaymentFailure>,
    cancels: Option<Vec<TossCancel>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Card {
    installment_plan_months: u8,
}

#[derive(Deserialize)]
struct EasyPay {
    provider: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct VirtualAccount {
    account_number: String,
    #[serde(default, deserialize_with = "optional")]
    bank_code: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    due_date: Option<String>,
    refund_status: Option<String>,
}

#[derive(Deserialize)]
struct Receipt {
    url: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CashReceipt {
    transaction_type: Option<String>,
    issue_status: Option<String>,
    amount: Option<i64>,
}

#[derive(Deserialize)]
struct PaymentFailure {
    message: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TossCancel {
    transaction_key: String,
    cancel_amount: i64,
    #[serde(default, deserialize_with = "null_as_empty")]
    cancel_reason: String,
    #[serde(default, deserialize_with = "optional")]
    tax_free_amount: i64,
    #[serde(default, deserialize_with = "optional")]
    canceled_at: Option<String>,
    /// The balance after it.
    refundable_amount: i64,
    cancel_status: Option<String>,
}

/// Toss writes some times without an offset. Those are Seoul's.
fn time(text: Option<&str>) -> Option<Timestamp> {
    let text = text?;
    text.parse()
        .ok()
        .or_else(|| from_seoul(text.parse().ok()?))
        .filter(|&time| is_storable(time))
}

impl Payment {
    /// `by_widget` is whether the account's payments are made in the widget.
    pub(super) fn report(self, live: bool, by_widget: bool) -> Result<Report, GatewayError> {
        let (stage, cancels) = (self.stage(), self.cancels());
        let (api, paid_by) = match self.kind.as_deref() {
            Some("BILLING") => (GatewayApi::TossBilling, PaidBy::Key(None)),
            _ => (GatewayApi::Toss, PaidBy::Browser),
        };
        let listed = self
            .cancels
            .iter()
            .flatten()
            .filter(|cancel| cancel.cancel_status.as_deref() != Some("ABORTED"));
        let sum =
            |part: fn(&TossCancel) -> i64| listed.clone().map(part).fold(0, i64::saturating_add);
        let figures = [self.total_amount, self.balance_amount];
        if figures
            .into_iter()
            .chain(cancels.iter().map(|cancel| cancel.amount))
            .any(i64::is_negative)
        {
            return Err(GatewayError::Unreadable(api, "totalAmount".to_owned()));
        }
        // Otherwise money that has gone back would look as if it were still there.
        let gone = self.total_amount
            - if self.status == "CANCELED" {
                0
            } else {
                self.balance_amount
            };
        if stage == Stage::Captured && sum(|cancel| cancel.cancel_amount) < gone {
            return Err(GatewayError::Unreadable(api, "cancels".to_owned()));
        }
        Ok(Report {
            api,
            transaction_id: storable_text(&self.payment_key),
            stage,
            amount: Money::new(self.total_amount, self.currency),
            tax_free_amount: self
                .tax_free_amount
                .map(|left| left.saturating_add(sum(|cancel| cancel.tax_free_amount))),
            balance: self.balance_amount,
            discounted: false,
            cash_receipt: self.has_cash_receipt(),
            method: self.method(),
            any_method: by_widget,
            installment_months: self
                .card
                .map(|card| card.installment_plan_months)
                .filter(|&months| months > 1),
            route: None,
            pg: None,
            live,
            own_store: true,
            paid_by,
            paid_at: time(self.approved_at.as_deref()),
            receipt_url: self
                .receipt
                .and_then(|receipt| receipt.url)
                .as_deref()
                .map(storable_text),
            cancels,
            disputed: false,
        })
    }

    fn stage(&self) -> Stage {
        let closed_by_us = self
            .cancels
            .iter()
            .flatten()
            .any(|cancel| cancel.cancel_reason == CLOSING_REASON);
        match (self.status.as_str(), &self.virtual_account) {
            ("READY", _) => Stage::Unpaid,
            ("IN_PROGRESS", _) => Stage::Authenticated,
            ("WAITING_FOR_DEPOSIT", Some(account)) => Stage::AwaitingDeposit(Deposit::new(
                account.bank_code.as_deref(),
                &account.account_number,
                None,
                time(account.due_date.as_deref()),
            )),
            ("CANCELED", Some(_)) if self.approved_at.is_none() || closed_by_us => Stage::Unpaid,
            ("DONE" | "PARTIAL_CANCELED" | "CANCELED", _) => Stage::Captured,
            ("ABORTED" | "EXPIRED", _) => {
                let words = self
                    .failure
                    .as_ref()
                    .and_then(|failure| failure.message.as_deref());
                Stage::Declined(storable_text(
                    words.unwrap_or("the payment was declined, or not confirmed in time"),
                ))
            }
            _ => Stage::Processing,
        }
    }

    /// One that is under way counts, or a second would be issued beside it.
    fn has_cash_receipt(&self) -> bool {
        let history = self.cash_receipts.iter().flatten();
        let standing = history.filter(|entry| entry.issue_status.as_deref() != Some("FAILED"));
        let left = standing.map(|entry| match entry.transaction_type.as_deref() {
            Some("CANCEL") => entry.amount.unwrap_or(0).saturating_abs().saturating_neg(),
            _ => entry.amount.unwrap_or(self.total_amount),
        });
        left.fold(0, i64::saturating_add) > 0
            || (self.cash_receipt.is_some() && self.balance_amount > 0)
    }

    fn method(&self) -> Method {
        match self.method.as_deref() {
            Some("카드") => Method::Card,
            Some("계좌이체") => Method::Transfer,
            Some("가상계좌") => Method::VirtualAccount,
            Some("간편결제") => Method::of_wallet(
                self.easy_pay
                    .as_ref()
                    .and_then(|wallet| wallet.provider.as_deref()),
            ),
            Some(_) => Method::Other,
            None => Method::Unknown,
        }
    }

    /// Oldest first.
    fn cancels(&self) -> Vec<Cancel> {
        let mut listed: Vec<_> = self.cancels.iter().flatten().collect();
        listed.sort_by_key(|cancel| std::cmp::Reverse(cancel.refundable_amount));
        let is_silent = (self.virtual_account.as_ref())
            .is_some_and(|account| matches!(account.refund_status.as_deref(), None | Some("NONE")));
        let translate = |cancel: &TossCancel| Cancel {
            id: storable_text(&cancel.transaction_key),
            state: match cancel.cancel_status.as_deref() {
                None | Some("DONE") => CancelState::Succeeded,
                Some("ABORTED") => CancelState::Failed,
                Some(_) => CancelState::Requested,
            },
            amount: cancel.cancel_amount,
            tax_free_amount: cancel.tax_free_amount,
            presumed: false,
            is_chargeback: None,
            silent_since: time(cancel.canceled_at.as_deref()).filter(|_| {
                is_silent && matches!(cancel.cancel_status.as_deref(), None | Some("DONE"))
            }),
            reason: storable_text(&cancel.cancel_reason),
        };
        let mut cancels: Vec<_> = listed.into_iter().map(translate).collect();
        if let Some(account) = &self.virtual_account {
            let state = match account.refund_status.as_deref() {
                Some("COMPLETED") => CancelState::Succeeded,
                Some("FAILED" | "PARTIAL_FAILED") => CancelState::Failed,
                _ => CancelState::Requested,
            };
            follow_transfer(&mut cancels, state);
        }
        cancels
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn report(changes: Value) -> Result<Report, GatewayError> {
        let mut payment = json!({
            "paymentKey": "pk", "orderId": "order1", "status": "DONE", "currency": "KRW", "method": "카드",
            "totalAmount": 1_000, "balanceAmount": 1_000, "taxFreeAmount": 0, "addedLater": true,
        });
        payment
            .as_object_mut()
            .unwrap()
            .extend(changes.as_object().unwrap().clone());
        serde_json::from_value::<Payment>(payment)
            .unwrap()
            .report(true, false)
    }

    fn cancel(amount: i64, reason: &str) -> Value {
        json!([{ "transactionKey": "t", "cancelAmount": amount, "cancelReason": reason, "taxFreeAmount": amount, "refundableAmount": 1_000 - amount }])
    }

    #[test]
    fn the_tax_free_share_is_that_of_the_payment_as_it_was_made() {
        let part = json!({ "status": "PARTIAL_CANCELED", "balanceAmount": 600, "taxFreeAmount": 600, "cancels": cancel(400, "") });
        let report = report(part).unwrap();
        assert_eq!(
            (report.tax_free_amount, report.unreturned()),
            (Some(1_000), 600)
        );
    }

    #[test]
    fn a_field_that_no_decision_rests_on_may_hold_anything() {
        for odd in [json!(null), json!(7), json!("?"), json!([]), json!({})] {
            let fields = json!({ "card": odd, "easyPay": odd, "receipt": odd, "cashReceipts": odd, "failure": odd, "taxFreeAmount": odd });
            assert_eq!(report(fields).unwrap().unreturned(), 1_000, "{odd}");
        }
    }

    #[test]
    fn a_balance_that_the_cancels_do_not_explain_is_not_believed() {
        assert!(report(json!({ "balanceAmount": 600 })).is_err());
        assert!(report(json!({ "status": "CANCELED" })).is_err());
    }

    #[test]
    fn a_closed_account_was_never_paid_even_if_it_keeps_its_approval_time() {
        for (approved_at, reason) in [
            (None, "관리자"),
            (Some("2027-01-01T00:00:00+09:00"), CLOSING_REASON),
        ] {
            let closed = json!({
                "status": "CANCELED", "balanceAmount": 0, "approvedAt": approved_at,
                "virtualAccount": { "accountNumber": "1" }, "cancels": cancel(1_000, reason),
            });
            assert_eq!(report(closed).unwrap().stage, Stage::Unpaid);
        }
    }

    #[test]
    fn a_time_without_an_offset_is_seoul_s_and_a_new_status_is_no_answer() {
        assert_eq!(
            time(Some("2027-01-01T09:00:00.000000")),
            time(Some("2027-01-01T00:00:00Z"))
        );
        assert!(time(Some("2027-01-01T09:00:00")).is_some());
        assert_eq!(
            report(json!({ "status": "NEW" })).unwrap().stage,
            Stage::Processing
        );
    }
}
