//! A payment, its confirm, and how Toss shows it.

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::api_keys::KeyPair;
use super::cancels::Cancel;
use super::{input, invalid, refusal, stamp, webhooks};
use crate::sandbox::calls::{Call, Reply};
use crate::sandbox::faults::Effect;
use crate::sandbox::{World, random_id, vat};

const CONFIRM_WITHIN: TimeDelta = TimeDelta::minutes(10);
pub(super) const DECLINE_CODE: &str = "REJECT_CARD_PAYMENT";
pub(super) const DECLINE_MESSAGE: &str = "한도 초과 또는 잔액 부족";

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(super) enum Status {
    InProgress,
    WaitingForDeposit,
    Done,
    PartialCanceled,
    Canceled,
    Aborted,
    Expired,
}

pub(super) struct Payment {
    pub key: String,
    pub order_id: String,
    pub name: String,
    pub status: Status,
    pub kind: &'static str,
    pub method: &'static str,
    pub wallet: Option<&'static str>,
    pub account: Option<Account>,
    pub installment_months: i64,
    /// The pair whose client key opened its window. Only that pair's secret key confirms it.
    pub key_pair: KeyPair,
    pub total: i64,
    pub tax_free: i64,
    pub cancels: Vec<Cancel>,
    pub last_transaction_key: Option<String>,
    pub secret: String,
    pub cash_receipt: Option<Value>,
    pub requested_at: DateTime<Utc>,
    pub approved_at: Option<DateTime<Utc>>,
}

pub(super) struct Account {
    pub number: String,
    pub due_at: DateTime<Utc>,
    pub refund_status: &'static str,
    /// Toss shows `NONE`, whatever `refund_status` is.
    pub hides_refund: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Confirm {
    payment_key: String,
    order_id: String,
    amount: i64,
}

impl Payment {
    /// A card payment that the buyer has just authenticated.
    pub(super) fn new(world: &World, order_id: &str, total: i64) -> Self {
        Self {
            key: random_id("tgen"),
            order_id: order_id.to_owned(),
            name: "주문".to_owned(),
            status: Status::InProgress,
            kind: "NORMAL",
            method: "카드",
            wallet: None,
            account: None,
            installment_months: 0,
            key_pair: KeyPair::Api,
            total,
            tax_free: 0,
            cancels: Vec::new(),
            last_transaction_key: None,
            secret: random_id("ps"),
            cash_receipt: None,
            requested_at: world.now(),
            approved_at: None,
        }
    }

    /// The balance, and its tax-free part.
    pub(super) fn left(&self) -> (i64, i64) {
        let counted = self
            .cancels
            .iter()
            .filter(|cancel| cancel.status != "ABORTED");
        counted.fold((self.total, self.tax_free), |(left, tax_free), cancel| {
            (left - cancel.amount, tax_free - cancel.tax_free)
        })
    }

    pub(super) const fn was_confirmed(&self) -> bool {
        !matches!(
            self.status,
            Status::InProgress | Status::Aborted | Status::Expired
        )
    }

    pub(super) fn approve(&mut self, now: DateTime<Utc>) {
        (self.status, self.approved_at) = (Status::Done, Some(now));
        self.last_transaction_key = Some(random_id("txrd"));
    }

    pub(super) fn json(&self) -> Value {
        let (balance, tax_free) = self.left();
        let account = self
            .account
            .as_ref()
            .filter(|_| self.was_confirmed())
            .map(|account| {
                json!({
                    "accountNumber": account.number,
                    "bankCode": "88",
                    "customerName": "구매자",
                    "dueDate": stamp(account.due_at),
                    "expired": false,
                    "refundStatus": if account.hides_refund { "NONE" } else { account.refund_status },
                    "settlementStatus": "INCOMPLETED",
                })
            });
        let card = ["카드", "간편결제"].contains(&self.method).then(|| {
            json!({
                "amount": self.total,
                "issuerCode": "61",
                "acquirerCode": "31",
                "number": "40000000****000*",
                "cardType": "신용",
                "ownerType": "개인",
                "installmentPlanMonths": self.installment_months,
                "isInterestFree": false,
            })
        });
        json!({
            "mId": "sandbox",
            "version": "2022-11-16",
            "type": self.kind,
            "currency": "KRW",
            "paymentKey": self.key,
            "orderId": self.order_id,
            "orderName": self.name,
            "status": self.status,
            "requestedAt": stamp(self.requested_at),
            "approvedAt": self.approved_at.map(stamp),
            "lastTransactionKey": self.last_transaction_key,
            "secret": self.secret,
            "totalAmount": self.total,
            "balanceAmount": balance,
            "taxFreeAmount": tax_free,
            "taxExemptionAmount": 0,
            "vat": vat(balance, tax_free),
            "suppliedAmount": balance - vat(balance, tax_free),
            "isPartialCancelable": true,
            "useEscrow": false,
            "method": self.method,
            "card": card,
            "easyPay": self.wallet.map(|wallet| json!({ "provider": wallet, "amount": 0, "discountAmount": 0 })),
            "virtualAccount": account,
            "cashReceipt": self.cash_receipt,
            "receipt": { "url": format!("https://receipts.invalid/{}", self.key) },
            "failure": (self.status == Status::Aborted).then(|| json!({ "code": DECLINE_CODE, "message": DECLINE_MESSAGE })),
            "cancels": (!self.cancels.is_empty()).then(|| self.cancels.iter().map(Cancel::json).collect::<Value>()),
        })
    }
}

fn not_found() -> Reply {
    refusal(404, "NOT_FOUND_PAYMENT", "존재하지 않는 결제입니다.")
}

/// The confirmed payment that has `id` as its key or as its order's id.
pub(super) fn find<'a>(world: &'a mut World, id: &str) -> Result<&'a mut Payment, Reply> {
    let mut payments = world.toss.payments.iter_mut();
    payments
        .rfind(|payment| payment.was_confirmed() && (payment.key == id || payment.order_id == id))
        .ok_or_else(not_found)
}

fn show(world: &World, wanted: impl Fn(&Payment) -> bool) -> Result<Value, Reply> {
    let visible =
        |payment: &&Payment| payment.was_confirmed() || !world.toss.settings.hides_unapproved;
    world
        .toss
        .payments
        .iter()
        .filter(visible)
        .rfind(|payment| wanted(payment))
        .map(Payment::json)
        .ok_or_else(not_found)
}

/// The latest, even if an earlier one is paid.
pub(super) fn by_order(world: &mut World, call: &Call) -> Result<Value, Reply> {
    show(world, |payment| payment.order_id == call.id)
}

pub(super) fn by_key(world: &mut World, call: &Call) -> Result<Value, Reply> {
    show(world, |payment| payment.key == call.id)
}

pub(super) fn confirm(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let (request, now): (Confirm, _) = (input(call)?, world.now());
    let order_is_taken = find(world, &request.order_id).is_ok();
    let key_pair = KeyPair::of_call(call, world.live);
    let session =
        world.toss.payments.iter_mut().rfind(|payment| {
            payment.key == request.payment_key && payment.status != Status::Expired
        });
    let payment = session.ok_or_else(|| {
        refusal(
            404,
            "NOT_FOUND_PAYMENT_SESSION",
            "결제 시간이 만료되었습니다.",
        )
    })?;
    if key_pair != Some(payment.key_pair) {
        return Err(refusal(
            400,
            "INVALID_API_KEY",
            "결제를 요청한 클라이언트 키와 짝이 아닌 시크릿 키입니다.",
        ));
    }
    if payment.status != Status::InProgress {
        return Err(refusal(
            400,
            "ALREADY_PROCESSED_PAYMENT",
            "이미 처리된 결제입니다.",
        ));
    }
    if (&payment.order_id, payment.total) != (&request.order_id, request.amount) {
        return Err(invalid("주문 정보가 인증된 결제와 다릅니다."));
    }
    if order_is_taken {
        return Err(refusal(
            400,
            "DUPLICATED_ORDER_ID",
            "이미 사용된 주문번호입니다.",
        ));
    }
    match call.effect {
        Some(Effect::ProviderError) => {
            return Err(refusal(400, "PROVIDER_ERROR", "일시적인 오류입니다."));
        }
        Some(Effect::Decline) => payment.status = Status::Aborted,
        _ if payment.account.is_some() => payment.status = Status::WaitingForDeposit,
        _ => payment.approve(now),
    }
    let reply = match payment.status {
        Status::Aborted => Err(refusal(403, DECLINE_CODE, DECLINE_MESSAGE)),
        _ => Ok(payment.json()),
    };
    webhooks::raise(world, &request.payment_key);
    reply
}

pub(in crate::sandbox) fn expire_sessions(world: &mut World) {
    let (now, mut expired) = (world.now(), Vec::new());
    for payment in &mut world.toss.payments {
        if payment.status == Status::InProgress && now >= payment.requested_at + CONFIRM_WITHIN {
            payment.status = Status::Expired;
            expired.push(payment.key.clone());
        }
    }
    expired.iter().for_each(|key| webhooks::raise(world, key));
}
