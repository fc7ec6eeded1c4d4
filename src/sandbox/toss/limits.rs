//! The limits that Toss documents for its SDK's requests and for a billing charge.
//!
//! A checkout without a `clientKey` is a test's shorthand, and only its shape is checked.

use chrono::{NaiveDateTime, TimeDelta};
use serde_json::Value;

use super::api_keys::KeyPair;
use super::{invalid, local, refusal};
use crate::sandbox::World;
use crate::sandbox::calls::Reply;
use crate::sandbox::rules::Condition::{Has, Is};
use crate::sandbox::rules::Demand::{
    self, AlphanumericOr, AtLeast, AtMost, DigitsOr, Form, MaxChars, MinChars, OneOf, Required,
};
use crate::sandbox::rules::{
    APP_SCHEME, EMAIL, MIN_INSTALLMENT_WON, Rule, TOSS_MAX_DEPOSIT_HOURS, Violation, check,
    check_field, field, forbid, limit, number, require, text,
};

pub(super) const FIXED_MONTHS: &str = "request.card.cardInstallmentPlan";
pub(super) const MAX_MONTHS: &str = "request.card.maxCardInstallmentPlan";
const LONGEST_PLAN_MONTHS: i64 = 12;
const DUE_DATE: &str = "request.virtualAccount.dueDate";
const VALID_HOURS: &str = "request.virtualAccount.validHours";
const CUSTOMER_KEY: &[Demand] = &[Required, AlphanumericOr("-_=.@"), MinChars(2), MaxChars(50)];

/// The fields that a window's request and a billing charge share.
const BUYER: &[(&str, &[Demand])] = &[
    ("customerName", &[MaxChars(100)]),
    ("customerEmail", &[EMAIL, MaxChars(100)]),
    (
        "customerMobilePhone",
        &[DigitsOr(""), MinChars(8), MaxChars(15)],
    ),
];
const ORDER: &[(&str, &[Demand])] = &[
    (
        "orderId",
        &[Required, AlphanumericOr("-_"), MinChars(6), MaxChars(64)],
    ),
    ("orderName", &[Required, MaxChars(100)]),
];

/// The widget takes these from `setAmount`, from the buyer or from Toss's console.
const WIDGET_SHAPE: &[Rule] = &[
    forbid("request.method"),
    forbid("request.amount"),
    forbid(FIXED_MONTHS),
    forbid(MAX_MONTHS),
    forbid("request.card.freeInstallmentPlans"),
    forbid("request.card.easyPay"),
    forbid("request.card.flowMode"),
    forbid(DUE_DATE),
    forbid(VALID_HOURS),
];

const PAYMENT: &[Rule] = &[
    require("amount.currency").when(&[Has("amount")]),
    require("request.amount.currency").when(&[Has("request.amount")]),
    limit("amount.currency", OneOf(&["KRW"])),
    limit("request.amount.currency", OneOf(&["KRW"])),
    limit("amount.value", AtLeast(100)),
    limit("request.amount.value", AtLeast(100)),
    limit("amount.value", AtLeast(200)).when(&[Is("method", "TRANSFER")]),
    limit("request.amount.value", AtLeast(200)).when(&[Is("request.method", "TRANSFER")]),
    limit("request.card.appScheme", APP_SCHEME),
    forbid(MAX_MONTHS).when(&[Has(FIXED_MONTHS)]),
    forbid(VALID_HOURS).when(&[Has(DUE_DATE)]),
    limit(VALID_HOURS, AtLeast(1)),
    limit(VALID_HOURS, AtMost(TOSS_MAX_DEPOSIT_HOURS)),
    limit(DUE_DATE, Form("like 2026-01-02T03:04:05", is_local_time)),
];

impl KeyPair {
    /// Only the widget's checkout has its amount beside its request.
    pub(super) fn of_checkout(checkout: &Value) -> Self {
        match field(checkout, "amount") {
            Some(_) => Self::Widget,
            None => Self::Api,
        }
    }
}

pub(in crate::sandbox) fn check_payment(world: &World, checkout: &Value) -> Result<(), Reply> {
    let (pair, client_key) = (KeyPair::of_checkout(checkout), text(checkout, "clientKey"));
    if let Some(key) = client_key {
        pair.check_client_key(key, world.live)?;
    }
    if pair == KeyPair::Widget {
        check(checkout, WIDGET_SHAPE).map_err(refuse)?;
    }
    if client_key.is_none() {
        return Ok(());
    }
    check_field(checkout, "customerKey", CUSTOMER_KEY).map_err(refuse)?;
    check_fields(checkout, "request.", ORDER)?;
    check_fields(checkout, "request.", BUYER)?;
    check(checkout, PAYMENT).map_err(refuse)?;
    check_months(checkout, MAX_MONTHS, None)?;
    let total = number(checkout, "request.amount.value").or(number(checkout, "amount.value"));
    check_months(checkout, FIXED_MONTHS, total)?;
    check_months(checkout, "installmentMonth", total)?;
    let now = local(world.now());
    let latest = now + TimeDelta::hours(TOSS_MAX_DEPOSIT_HOURS);
    match text(checkout, DUE_DATE).and_then(|due| due.parse::<NaiveDateTime>().ok()) {
        Some(due) if due <= now || due > latest => Err(refuse(Violation::new(
            DUE_DATE,
            "must be within the next 90 days",
        ))),
        _ => Ok(()),
    }
}

pub(in crate::sandbox) fn check_key(world: &World, checkout: &Value) -> Result<(), Reply> {
    let Some(key) = text(checkout, "clientKey") else {
        return Ok(());
    };
    KeyPair::Api.check_client_key(key, world.live)?;
    let known = Form("a known customer's", |key| key != "@@ANONYMOUS");
    check_field(checkout, "customerKey", CUSTOMER_KEY)
        .and(check_field(checkout, "customerKey", &[known]))
        .map_err(refuse)?;
    check_fields(checkout, "request.", BUYER)
}

pub(super) fn check_charge(body: &Value) -> Result<(), Reply> {
    check_fields(body, "", ORDER)?;
    check_fields(body, "", BUYER)?;
    check_months(body, "cardInstallmentPlan", number(body, "amount"))
}

pub(super) fn is_plan(months: i64) -> bool {
    months == 0 || (2..=LONGEST_PLAN_MONTHS).contains(&months)
}

/// With a `total`, the sale must be large enough for instalments too.
fn check_months(request: &Value, path: &str, total: Option<i64>) -> Result<(), Reply> {
    let (code, problem) = match field(request, path).map(Value::as_i64) {
        None | Some(Some(0)) => return Ok(()),
        Some(Some(months)) if months > LONGEST_PLAN_MONTHS => {
            ("EXCEED_MAX_CARD_INSTALLMENT_PLAN", "must be 12 at most")
        }
        Some(months) if !months.is_some_and(is_plan) => {
            ("INVALID_CARD_INSTALLMENT_PLAN", "takes 0, or 2 to 12")
        }
        Some(_) if total.is_some_and(|total| total < MIN_INSTALLMENT_WON) => (
            "NOT_SUPPORTED_MONTHLY_INSTALLMENT_PLAN",
            "must be 0 below 50000 won",
        ),
        Some(_) => return Ok(()),
    };
    let message = Violation::new(path, problem).to_string();
    Err(refusal(400, code, &message))
}

fn check_fields(request: &Value, prefix: &str, fields: &[(&str, &[Demand])]) -> Result<(), Reply> {
    fields
        .iter()
        .try_for_each(|(name, demands)| check_field(request, &format!("{prefix}{name}"), demands))
        .map_err(refuse)
}

fn refuse(violation: Violation) -> Reply {
    invalid(&violation.to_string())
}

fn is_local_time(text: &str) -> bool {
    NaiveDateTime::parse_from_str(text, "%Y-%m-%dT%H:%M:%S").is_ok()
}
