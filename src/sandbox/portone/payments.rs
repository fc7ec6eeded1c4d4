//! A payment, and how PortOne shows it.

use serde_json::{Value, json};

use super::cancels::{Cancellation, Outcome};
use super::channels::Channel;
use super::{MERCHANT_ID, STORE_ID, refusal, vat, webhooks};
use crate::sandbox::calls::{Call, Reply};
use crate::sandbox::{World, random_id, with};

pub(in crate::sandbox) const DECLINE_CODE: &str = "01";
pub(in crate::sandbox) const DECLINE_MESSAGE: &str = "한도 초과";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    Pending,
    AccountIssued,
    /// What PortOne shows for a closed account is unconfirmed; the sandbox says `CANCELLED`.
    AccountClosed,
    Failed,
    Paid,
}

/// The latest attempt under one payment id.
pub(super) struct Payment {
    pub id: String,
    pub transaction_id: String,
    pub stage: Stage,
    pub store_id: String,
    pub channel: Channel,
    /// It was made on a named `device`, so its PG's rules apply to its cancels.
    pub obeys_pg: bool,
    pub method: Value,
    pub name: String,
    pub total: i64,
    pub tax_free: i64,
    pub currency: String,
    pub customer_id: Option<String>,
    pub billing_key: Option<String>,
    pub schedule_id: Option<String>,
    pub notice_urls: Vec<String>,
    pub cancellations: Vec<Cancellation>,
    pub disputes: Vec<Value>,
    pub cash_receipt: Option<Value>,
    /// What the PG says if the payment failed.
    pub pg_message: String,
    pub requested_at: String,
    /// When it reached its stage.
    pub decided_at: String,
}

impl Payment {
    /// A payment in won that has just been approved.
    pub(super) fn new(
        world: &World,
        id: &str,
        total: i64,
        channel: Channel,
        method: Value,
    ) -> Self {
        Self {
            id: id.to_owned(),
            transaction_id: random_id("tx"),
            stage: Stage::Paid,
            store_id: STORE_ID.to_owned(),
            channel,
            obeys_pg: false,
            method,
            name: "주문".to_owned(),
            total,
            tax_free: 0,
            currency: "KRW".to_owned(),
            customer_id: None,
            billing_key: None,
            schedule_id: None,
            notice_urls: Vec::new(),
            cancellations: Vec::new(),
            disputes: Vec::new(),
            cash_receipt: None,
            pg_message: DECLINE_MESSAGE.to_owned(),
            requested_at: world.stamp(),
            decided_at: world.stamp(),
        }
    }

    /// The total and the tax-free part of the cancels that have one of `outcomes`.
    pub(super) fn cancelled(&self, outcomes: &[Outcome]) -> (i64, i64) {
        let counted = self
            .cancellations
            .iter()
            .filter(|cancel| outcomes.contains(&cancel.outcome));
        counted.fold((0, 0), |(total, tax_free), cancel| {
            (total + cancel.amount, tax_free + cancel.tax_free)
        })
    }

    /// Its method, as a request's `payMethod` names it.
    pub(super) fn pay_method(&self) -> &'static str {
        match self.method.get("type").and_then(Value::as_str) {
            Some("PaymentMethodVirtualAccount") => "VIRTUAL_ACCOUNT",
            Some("PaymentMethodTransfer") => "TRANSFER",
            Some("PaymentMethodMobile") => "MOBILE",
            Some("PaymentMethodEasyPay") => "EASY_PAY",
            _ => "CARD",
        }
    }

    pub(super) fn is_virtual_account(&self) -> bool {
        self.pay_method() == "VIRTUAL_ACCOUNT"
    }

    pub(super) fn changed_at(&self) -> &str {
        self.cancellations
            .last()
            .map_or(&self.decided_at, |cancel| &cancel.at)
    }

    pub(super) fn json(&self) -> Value {
        let (cancelled, cancelled_tax_free) = self.cancelled(&[Outcome::Succeeded]);
        let cancellations: Vec<_> = self.cancellations.iter().map(Cancellation::json).collect();
        let changed_at = self.changed_at();
        let paid = json!({
            "paidAt": self.decided_at,
            "receiptUrl": format!("https://receipts.invalid/{}", self.transaction_id),
            "cancellations": cancellations,
            "cashReceipt": self.cash_receipt,
        });
        let by_status = match self.stage {
            Stage::Pending => json!({ "status": "PAY_PENDING" }),
            Stage::AccountIssued => json!({ "status": "VIRTUAL_ACCOUNT_ISSUED" }),
            Stage::AccountClosed => {
                json!({ "status": "CANCELLED", "cancellations": [], "cancelledAt": changed_at })
            }
            Stage::Failed => json!({
                "status": "FAILED",
                "failedAt": changed_at,
                "failure": { "reason": self.pg_message, "pgCode": DECLINE_CODE, "pgMessage": self.pg_message },
            }),
            Stage::Paid if cancelled == 0 => {
                with(paid, json!({ "status": "PAID", "disputes": self.disputes }))
            }
            Stage::Paid if cancelled < self.total => with(
                paid,
                json!({ "status": "PARTIAL_CANCELLED", "cancelledAt": changed_at }),
            ),
            Stage::Paid => with(
                paid,
                json!({ "status": "CANCELLED", "cancelledAt": changed_at }),
            ),
        };
        let common = json!({
            "id": self.id,
            "transactionId": self.transaction_id,
            "merchantId": MERCHANT_ID,
            "storeId": self.store_id,
            "version": "V2",
            "channel": self.channel.json(),
            "method": self.method,
            "orderName": self.name,
            "currency": self.currency,
            "amount": {
                "total": self.total,
                "paid": if self.stage == Stage::Paid { self.total } else { 0 },
                "taxFree": self.tax_free,
                "vat": vat(self.total, self.tax_free),
                "discount": 0,
                "cancelled": cancelled,
                "cancelledTaxFree": cancelled_tax_free,
            },
            "customer": with(json!({}), json!({ "id": self.customer_id })),
            "origin": { "platformType": if self.billing_key.is_some() { "API" } else { "PC" }, "ipAddress": "127.0.0.1" },
            "billingKey": self.billing_key,
            "scheduleId": self.schedule_id,
            "requestedAt": self.requested_at,
            "updatedAt": changed_at,
            "statusChangedAt": changed_at,
        });
        with(common, by_status)
    }
}

pub(super) fn find<'a>(world: &'a mut World, id: &str) -> Result<&'a mut Payment, Reply> {
    world
        .portone
        .payments
        .get_mut(id)
        .ok_or_else(|| refusal(404, "PAYMENT_NOT_FOUND"))
}

/// A payment id succeeds at most once.
pub(super) fn is_paid(world: &World, id: &str) -> bool {
    world
        .portone
        .payments
        .get(id)
        .is_some_and(|payment| payment.stage == Stage::Paid)
}

/// Stores an attempt in place of any earlier one, and tells the merchant.
pub(super) fn record(world: &mut World, payment: Payment) {
    let (id, stage) = (payment.id.clone(), payment.stage);
    world.portone.payments.insert(id.clone(), payment);
    let event = match stage {
        Stage::Pending => "PayPending",
        Stage::AccountIssued => "VirtualAccountIssued",
        Stage::Failed => "Failed",
        Stage::Paid => "Paid",
        Stage::AccountClosed => return,
    };
    webhooks::raise(world, &id, event);
}

pub(super) fn get(world: &mut World, call: &Call) -> Result<Value, Reply> {
    Ok(find(world, &call.id)?.json())
}

pub(super) fn close_account(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let now = world.stamp();
    let payment = find(world, &call.id)?;
    if payment.stage != Stage::AccountIssued {
        return Err(refusal(409, "PAYMENT_NOT_WAITING_FOR_DEPOSIT"));
    }
    (payment.stage, payment.decided_at) = (Stage::AccountClosed, now.clone());
    Ok(json!({ "closedAt": now }))
}
