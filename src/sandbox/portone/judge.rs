//! Judges a request by what PortOne demands at every PG, and then by its own PG's row in `pgs.rs`.
//!
//! Some rules depend on more than the request. Those facts are added to a copy of it, under `facts`.

use chrono::{DateTime, Datelike, Months, TimeDelta, Utc};
use serde_json::{Value, json};

use super::channels::{Channel, Usage};
use super::installments;
use super::pgs::Pg;
use crate::sandbox::rules::Condition::{Has, Is, Not};
use crate::sandbox::rules::Demand::{AtLeast, AtMost, DigitsOr, Form, OneOf, Required};
use crate::sandbox::rules::{
    APP_SCHEME, EMAIL, Rule, Violation, check, check_field, field, forbid, limit, number, require,
    set_field, text,
};
use crate::sandbox::tax::TaxContract;

const SEOUL_OFFSET: TimeDelta = TimeDelta::hours(9);
const DUE_DATE: &str = "virtualAccount.accountExpiry.dueDate";
const VALID_HOURS: &str = "virtualAccount.accountExpiry.validHours";
const NAVER_ITEMS: &str = "bypass.naverpay.productItems";

const EVERY_BUYER: &[Rule] = &[
    limit("customer.email", EMAIL),
    limit("customer.phoneNumber", DigitsOr("-")),
];

const EVERY_WINDOW: &[Rule] = &[
    require("storeId"),
    limit("appScheme", APP_SCHEME),
    limit("productType", OneOf(&["REAL", "DIGITAL"])),
    forbid("offerPeriod.interval").when(&[Has("offerPeriod.range")]),
    require("offerPeriod.interval").when(&[Has("offerPeriod"), Not(&Has("offerPeriod.range"))]),
    limit("offerPeriod.interval", Form("like `30d`", is_interval)),
    limit("offerPeriod.range.from", Form("RFC 3339", is_time)),
    limit("offerPeriod.range.to", Form("RFC 3339", is_time)),
];

const EVERY_PAYMENT: &[Rule] = &[
    require("paymentId"),
    require("orderName"),
    require("totalAmount"),
    require("currency"),
    require("payMethod"),
    require("taxFreeAmount").when(&[Has("facts.mixedTax")]),
    forbid(VALID_HOURS).when(&[Has(DUE_DATE)]),
    limit(VALID_HOURS, AtLeast(1)),
    limit(
        DUE_DATE,
        Form("in whole seconds, with an offset", is_whole_second),
    ),
    require("easyPay.customerIdentifier").when(&[
        Has("easyPay.cashReceiptType"),
        Not(&Is("easyPay.cashReceiptType", "ANONYMOUS")),
    ]),
];

const EVERY_CHARGE: &[Rule] = &[
    require("orderName"),
    require("amount.taxFree").when(&[Has("facts.mixedTax")]),
    limit("productType", OneOf(&["PHYSICAL", "DIGITAL"])),
];

/// What a cancel's rules need to know of its payment.
pub(super) struct Cancelled {
    /// As a request's `payMethod`.
    pub pay_method: String,
    pub total: i64,
    pub earlier_cancels: usize,
    pub paid_at: DateTime<Utc>,
}

/// Judges the argument of `requestPayment`.
pub(super) fn payment(
    channel: &Channel,
    checkout: &Value,
    now: DateTime<Utc>,
) -> Result<(), Violation> {
    if channel.usage == Usage::Subscriptions {
        return Err(Violation::new("channelKey", "is for billing keys only"));
    }
    let (pg, mut request) = (channel.pg, window_request(channel, checkout));
    let seconds_to_deposit = deposit_deadline(&request, now).map(|due| (due - now).num_seconds());
    set_field(
        &mut request,
        "facts.secondsToDeposit",
        json!(seconds_to_deposit),
    );
    check(&request, EVERY_PAYMENT)?;
    check_window(pg, &request, "paymentId", "orderName")?;
    check_field(&request, "payMethod", &[OneOf(pg.pay_methods)])?;
    check_amount(pg, &request, "totalAmount", "taxFreeAmount")?;
    if seconds_to_deposit.is_some_and(|seconds| seconds <= 0) {
        return Err(Violation::new(DUE_DATE, "must be in the future"));
    }
    check_wallet(pg, &request)?;
    installments::check_offer(pg, &request)?;
    check(&request, pg.payment)?;
    check_naver_items(&request)
}

/// Judges the argument of `requestIssueBillingKey`.
pub(super) fn key(
    channel: &Channel,
    checkout: &Value,
    issue_id_was_used: bool,
) -> Result<(), Violation> {
    if channel.usage == Usage::Payments {
        return Err(Violation::new("channelKey", "is for one-off payments only"));
    }
    let (pg, mut request) = (channel.pg, window_request(channel, checkout));
    set_field(&mut request, "facts.usedIssueId", json!(issue_id_was_used));
    let methods = OneOf(pg.key_methods);
    check_field(&request, "billingKeyMethod", &[Required, methods])?;
    check_window(pg, &request, "issueId", "issueName")?;
    check(&request, pg.key)
}

/// Judges a charge of a billing key.
pub(super) fn charge(channel: &Channel, payment_id: &str, body: &Value) -> Result<(), Violation> {
    check_charge(channel.pg, &charge_request(channel, payment_id, body))
}

/// Judges the `payment` of a schedule.
pub(super) fn schedule(channel: &Channel, payment_id: &str, body: &Value) -> Result<(), Violation> {
    let request = charge_request(channel, payment_id, body);
    check_charge(channel.pg, &request)?;
    check(&request, channel.pg.schedule)
}

pub(super) fn cancel(
    pg: &Pg,
    payment: &Cancelled,
    body: &Value,
    now: DateTime<Utc>,
) -> Result<(), Violation> {
    let month = |time: DateTime<Utc>| ((time + SEOUL_OFFSET).year(), (time + SEOUL_OFFSET).month());
    let facts = json!({
        "partial": number(body, "amount").is_some_and(|amount| amount < payment.total),
        "earlierCancels": payment.earlier_cancels,
        "laterMonth": month(now) > month(payment.paid_at),
        "afterSixMonths": now.checked_sub_months(Months::new(6)) > Some(payment.paid_at),
    });
    let mut request = body.clone();
    set_field(&mut request, "facts", facts);
    set_field(&mut request, "payMethod", json!(payment.pay_method));
    check(&request, pg.cancel)
}

/// When a virtual account that `checkout` asks for stops taking money, if it says.
pub(super) fn deposit_deadline(checkout: &Value, now: DateTime<Utc>) -> Option<DateTime<Utc>> {
    match number(checkout, VALID_HOURS) {
        Some(hours) => now.checked_add_signed(TimeDelta::try_hours(hours)?),
        None => time(checkout, DUE_DATE),
    }
}

/// The SDK takes an enum with or without its prefix, and a name whole or in two parts. The rules
/// see only the first form of each.
fn window_request(channel: &Channel, checkout: &Value) -> Value {
    let mut request = with_facts(channel, checkout);
    for (path, prefix) in [
        ("currency", "CURRENCY_"),
        ("productType", "PRODUCT_TYPE_"),
        ("easyPay.easyPayProvider", "EASY_PAY_PROVIDER_"),
    ] {
        if let Some(bare) = text(checkout, path).and_then(|name| name.strip_prefix(prefix)) {
            set_field(&mut request, path, json!(bare));
        }
    }
    let parts = ["customer.lastName", "customer.firstName"];
    join_name(&mut request, "customer.fullName", parts);
    request
}

fn charge_request(channel: &Channel, payment_id: &str, body: &Value) -> Value {
    let mut request = with_facts(channel, body);
    set_field(&mut request, "paymentId", json!(payment_id));
    let parts = [
        "customer.name.separated.last",
        "customer.name.separated.first",
    ];
    join_name(&mut request, "customer.name.full", parts);
    request
}

fn with_facts(channel: &Channel, body: &Value) -> Value {
    let mut request = body.clone();
    let facts = json!({ "mixedTax": channel.tax == TaxContract::Mixed });
    set_field(&mut request, "facts", facts);
    request
}

fn join_name(request: &mut Value, full: &str, parts: [&str; 2]) {
    if let (None, [Some(last), Some(first)]) =
        (field(request, full), parts.map(|it| text(request, it)))
    {
        let name = json!(format!("{last} {first}"));
        set_field(request, full, name);
    }
}

/// A key's id and name reach the PG as a payment's do, so they have the same limits.
fn check_window(pg: &Pg, request: &Value, id: &str, name: &str) -> Result<(), Violation> {
    check(request, EVERY_WINDOW)?;
    check_field(request, id, pg.id)?;
    check_field(request, name, pg.order_name)?;
    check_field(request, "currency", &[OneOf(pg.currencies)])?;
    check_buyer(pg, request, "customer.fullName")?;
    let [from, to] = ["offerPeriod.range.from", "offerPeriod.range.to"].map(|it| time(request, it));
    if from.zip(to).is_some_and(|(from, to)| from >= to) {
        return Err(Violation::new("offerPeriod.range.to", "must follow `from`"));
    }
    check(request, pg.window)
}

fn check_charge(pg: &Pg, request: &Value) -> Result<(), Violation> {
    check(request, EVERY_CHARGE)?;
    check_field(request, "paymentId", pg.id)?;
    check_field(request, "orderName", pg.order_name)?;
    check_field(request, "currency", &[OneOf(pg.currencies)])?;
    check_amount(pg, request, "amount.total", "amount.taxFree")?;
    check_buyer(pg, request, "customer.name.full")?;
    installments::check_fixed_month(pg, request, "installmentMonth", "amount.total")?;
    check(request, pg.charge)
}

fn check_buyer(pg: &Pg, request: &Value, name: &str) -> Result<(), Violation> {
    check(request, EVERY_BUYER)?;
    check_field(request, name, pg.buyer_name)?;
    check_field(request, "customer.email", pg.buyer_email)
}

fn check_amount(pg: &Pg, request: &Value, total: &str, tax_free: &str) -> Result<(), Violation> {
    let in_won = text(request, "currency") == Some("KRW");
    let least = if in_won { pg.min_won } else { 1 };
    check_field(request, total, &[AtLeast(least)])?;
    let most = number(request, total).unwrap_or(0);
    check_field(request, tax_free, &[AtLeast(0), AtMost(most)])
}

/// A PG that is itself a wallet ignores `easyPayProvider`.
fn check_wallet(pg: &Pg, request: &Value) -> Result<(), Violation> {
    if text(request, "payMethod") != Some("EASY_PAY") || pg.own_wallet().is_some() {
        return Ok(());
    }
    let names: Vec<_> = pg.wallets.iter().map(|(name, _)| *name).collect();
    let path = "easyPay.easyPayProvider";
    match text(request, path) {
        Some(provider) if names.contains(&provider) => Ok(()),
        _ => Err(Violation::new(
            path,
            format!("must be {}", names.join(" or ")),
        )),
    }
}

/// The SDK's types demand these of each item, whichever PG the request goes to.
fn check_naver_items(request: &Value) -> Result<(), Violation> {
    let items = field(request, NAVER_ITEMS).map(|items| items.as_array().map_or(1, Vec::len));
    for index in 0..items.unwrap_or(0) {
        for name in ["categoryType", "categoryId", "uid", "name"] {
            let path = format!("{NAVER_ITEMS}.{index}.{name}");
            check_field(request, &path, &[Required])?;
        }
        let count = format!("{NAVER_ITEMS}.{index}.count");
        check_field(request, &count, &[Required, AtLeast(1)])?;
    }
    Ok(())
}

fn time(request: &Value, path: &str) -> Option<DateTime<Utc>> {
    text(request, path)?.parse().ok()
}

fn is_time(text: &str) -> bool {
    DateTime::parse_from_rfc3339(text).is_ok()
}

fn is_whole_second(text: &str) -> bool {
    is_time(text) && !text.contains('.')
}

fn is_interval(text: &str) -> bool {
    text.strip_suffix(['d', 'm', 'y'])
        .is_some_and(|count| count.parse::<u32>().is_ok_and(|count| count > 0))
}
