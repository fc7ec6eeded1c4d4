//! Puts the audit log's rows into words.

use std::collections::HashMap;

use sea_orm::FromQueryResult;
use serde_json::{Map, Value, json};

use super::actions::{Action, NEW};
use super::names::Names;
use super::visit::Visit;
use crate::domain::actor::Role;
use crate::domain::calendar::Timestamp;
use crate::domain::language::{Lang, Phrase};
use crate::domain::ledger::Account;
use crate::domain::messages::{ErrorCode, KindName};

use crate::domain::months::Months;
use crate::domain::payment::Method;
use crate::domain::policy::RefundPolicy;
use crate::domain::seller::{PayoutPeriod, SellerKind};
use crate::flows::Error;
use crate::http::pages::Word;
use crate::store::entities::audit_entry;
use crate::store::sql;

pub(super) struct Entry {
    pub id: i64,
    pub at: Timestamp,
    pub actor: String,
    pub action: String,
    /// A page, a name, or both.
    pub about: String,
    /// What the search finds it by.
    pub about_id: Option<String>,
    pub detail: String,
}

/// The API's routes that are logged, below `/v1/`, and the button that does the same.
const REQUESTS: &[(&str, Action)] = &[
    ("bookings/{id}/move", Action::MoveBooking),
    ("coupon-batches", Action::MakeCoupons),
    ("coupons/{code}", Action::SaveCoupon),
    ("customers/{id}/entitlements", Action::Give),
    ("customers/{id}/erase", Action::Erase),
    ("entitlements/{id}/extend", Action::Extend),
    ("entitlements/{id}/revoke", Action::Revoke),
    ("incidents/{id}/resolve", Action::Resolve),
    ("incidents/{id}/retry", Action::RetryJob),
    ("ledger/movements", Action::RecordMovement),
    ("offline-payments", Action::OfflinePayment),
    (
        "orders/{id}/cash-receipt/elsewhere",
        Action::RecordCashReceipt,
    ),
    ("orders/{id}/fail", Action::FailOrder),
    ("orders/{id}/offline-payment", Action::OfflinePayment),
    ("orders/{id}/refunds", Action::Refund),
    ("orders/{id}/release", Action::ReleaseSale),
    ("orders/{id}/sync", Action::Sync),
    ("price-changes", Action::RepriceSubscribers),
    ("products/{id}", Action::SaveProduct),
    ("refunds/{id}/retry", Action::RetryRefund),
    ("refunds/{id}/transfer", Action::RecordTransfer),
    ("refunds/{id}/withdraw", Action::WithdrawRefund),
    ("sellers/{id}", Action::SaveSeller),
    ("statements", Action::Settle),
    ("statements/{id}/retry", Action::RetryStatement),
    ("statements/{id}/transfer", Action::PayStatement),
    ("subscriptions/{id}/billing-date", Action::MoveBillingDate),
    ("subscriptions/{id}/cancel", Action::Cancel),
    ("subscriptions/{id}/coupon", Action::AddCoupon),
    ("subscriptions/{id}/pause", Action::Pause),
    ("subscriptions/{id}/pay", Action::PayNow),
    ("subscriptions/{id}/plan", Action::ChangePlan),
    ("subscriptions/{id}/resume", Action::Resume),
    ("subscriptions/{id}/undo-cancel", Action::UndoCancel),
    ("tickets/{id}/adjustments", Action::Adjust),
    ("transfer-sheets", Action::ExportSheet),
    ("withholding/{month}/payments", Action::PayTax),
];

/// A request's `detail` is its scope, its method and its route. Gives the button that does the same, and its name.
fn request(lang: Lang, detail: &str) -> Option<(Option<Action>, String)> {
    let (start, route) = detail.split_once(" /v1/")?;
    if let Some(&(_, action)) = REQUESTS.iter().find(|&&(known, _)| known == route) {
        return Some((Some(action), lang.label(action)));
    }
    let name = match route {
        "holidays/{day}" if start.ends_with("DELETE") => lang.t("휴무일 삭제", "Remove a holiday"),
        "holidays/{day}" => lang.t("휴무일 등록", "Add a holiday"),
        "subscriptions/{id}/consent" => lang.t("구독자의 동의 기록", "Record a consent"),
        "subscriptions/{id}/payment-method" => lang.t("결제 카드 변경", "Change the card"),
        "subscriptions/{id}/price" => lang.t("구독자의 요금 변경", "Set a subscriber's price"),
        "subscriptions/{id}/restart" => lang.t("구독 다시 시작", "Restart"),
        _ => return None,
    };
    Some((None, name.to_owned()))
}

pub(super) fn action_name(lang: Lang, stored: &str) -> String {
    match (stored.parse::<Action>(), stored.parse::<Word>()) {
        (Ok(action), _) => lang.label(action),
        (_, Ok(word)) => lang.label(word),
        _ => stored.to_owned(),
    }
}

/// What a row is about.
enum About<'a> {
    /// A field of a message, such as `product_id`, and its value.
    Named(&'static str, &'a str),
    /// An order, a subscription, a refund or the like, which is called by its person or its seller.
    Owned(&'a str),
    Text(String),
}

/// With the page that it was seen on, if it was only seen.
fn about(lang: Lang, row: &audit_entry::Model) -> (String, About<'_>) {
    let (id, nothing) = (row.subject.as_str(), About::Text(String::new()));
    if let Some(path) = id.strip_prefix("/console") {
        let mut parts = path.split('/').skip(1).filter(|&part| part != "file");
        let (section, id) = (
            parts.next().unwrap_or("overview"),
            parts.next().unwrap_or_default(),
        );
        return match section {
            "actions" => (action_name(lang, id), nothing),
            "customers" => (lang.label(Word::Customer), About::Named("customer_id", id)),
            "sellers" => (lang.label(Word::Sellers), About::Named("seller_id", id)),
            "sheets" => (lang.label(Word::TransferSheets), nothing),
            "books" => (
                lang.label(Word::Books),
                About::Text(
                    Months::parse(id)
                        .map(|months| months.say(lang))
                        .unwrap_or_default(),
                ),
            ),
            "orders" | "settlements" => (action_name(lang, section), About::Owned(id)),
            _ => (action_name(lang, &section.replace('-', "_")), nothing),
        };
    }
    let tried = row
        .detail
        .split_once(": ")
        .and_then(|(action, _)| action.parse().ok());
    let (action, is_request) =
        match request(lang, &row.detail).filter(|_| row.action == Word::ApiRequest.as_str()) {
            Some((action, _)) => (action, true),
            None => (row.action.parse().ok().or(tried), false),
        };
    let about = match action {
        _ if id == NEW => nothing,
        Some(Action::SaveProduct | Action::RepriceSubscribers) => About::Named("product_id", id),
        Some(Action::SaveSeller) => About::Named("seller_id", id),
        Some(Action::SaveCustomer | Action::MakeOrder | Action::Give | Action::Erase) => {
            About::Named("customer_id", id)
        }
        Some(Action::PayTax) => About::Text(
            Months::parse(id.split(':').next().unwrap_or_default())
                .map(|months| months.say(lang))
                .unwrap_or_default(),
        ),
        Some(
            Action::Reconcile
            | Action::ReconcileFile
            | Action::LoadProducts
            | Action::Settle
            | Action::ExportSheet
            | Action::RecordMovement,
        ) => nothing,
        Some(
            Action::SaveCoupon
            | Action::SetRole
            | Action::ResetOperator
            | Action::DisableOperator
            | Action::ChangePassword
            | Action::LogOut,
        ) => About::Text(id.to_owned()),
        None if !is_request || row.detail.contains("/holidays/") => About::Text(id.to_owned()),
        _ => About::Owned(id),
    };
    (String::new(), about)
}

#[derive(FromQueryResult)]
struct Owner {
    id: String,
    customer_id: Option<String>,
    seller_id: Option<String>,
}

const OWNERS: &str = "
    SELECT id, customer_id, NULL AS seller_id FROM orders WHERE id IN (IDS)
    UNION ALL SELECT id, customer_id, NULL FROM subscriptions WHERE id IN (IDS)
    UNION ALL SELECT id, learner_id, NULL FROM grants WHERE id IN (IDS)
    UNION ALL SELECT id, learner_id, NULL FROM holds WHERE id IN (IDS)
    UNION ALL SELECT r.id, o.customer_id, NULL FROM refunds r JOIN orders o ON o.id = r.order_id WHERE r.id IN (IDS)
    UNION ALL SELECT i.id, o.customer_id, NULL FROM incidents i JOIN orders o ON o.id = i.order_id WHERE i.id IN (IDS)";
const STATEMENTS: &str =
    "SELECT id, NULL AS customer_id, seller_id FROM statements WHERE id IN (IDS)";

/// Whose each of `ids` is, as a field of a message and its value.
async fn owners(
    visit: &Visit,
    ids: &[&str],
) -> Result<HashMap<String, (&'static str, String)>, Error> {
    let mut found = HashMap::new();
    for query in [OWNERS, STATEMENTS].into_iter().filter(|_| !ids.is_empty()) {
        let values: Vec<_> = query
            .matches("IDS")
            .flat_map(|_| ids)
            .map(|&id| id.into())
            .collect();
        let rows: Vec<Owner> = sql::rows(
            visit.app.store.reader(),
            &query.replace("IDS", &sql::repeated("?", ids.len())),
            values,
        )
        .await?;
        let whose = |row: Owner| {
            Some((
                row.id,
                row.customer_id
                    .map(|id| ("customer_id", id))
                    .or(row.seller_id.map(|id| ("seller_id", id)))?,
            ))
        };
        found.extend(rows.into_iter().filter_map(whose));
    }
    Ok(found)
}

/// What was typed into a form, also for an attempt.
fn typed(detail: &str) -> Option<Map<String, Value>> {
    serde_json::from_str(detail.get(detail.find('{')?..)?).ok()
}

/// The field of a message that a form's field holds ids of.
fn kind_of_id(field: &str) -> Option<&'static str> {
    match field {
        "product_id" | "product_ids" | "includes" => Some("product_id"),
        "learner_id" => Some("customer_id"),
        "seller_id" => Some("seller_id"),
        _ => None,
    }
}

fn texts(value: &Value) -> impl Iterator<Item = &str> {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
        .iter()
        .filter_map(Value::as_str)
}

pub(super) async fn read(
    visit: &Visit,
    rows: Vec<audit_entry::Model>,
) -> Result<Vec<Entry>, Error> {
    let abouts: Vec<_> = rows.iter().map(|row| about(visit.lang, row)).collect();
    let owned: Vec<_> = abouts
        .iter()
        .filter_map(|(_, about)| {
            if let About::Owned(id) = about {
                Some(*id)
            } else {
                None
            }
        })
        .collect();
    let owners = owners(visit, &owned).await?;
    let mut ids: Vec<_> = owners
        .values()
        .map(|(field, id)| json!({ *field: id }))
        .collect();
    for (row, (_, about)) in rows.iter().zip(&abouts) {
        if let About::Named(field, id) = about {
            ids.push(json!({ *field: id }));
        }
        for (name, value) in typed(&row.detail).unwrap_or_default() {
            ids.extend(texts(&value).filter_map(|id| Some(json!({ kind_of_id(&name)?: id }))));
        }
    }
    let names = Names::within(visit, &ids).await?;
    let entry = |(row, (page, about)): (&audit_entry::Model, (String, About<'_>))| {
        let (name, id) = match &about {
            About::Named(field, id) => (names.of(field, id), *id),
            About::Owned(id) => (
                owners
                    .get(*id)
                    .map_or("", |(field, id)| names.of(field, id)),
                *id,
            ),
            About::Text(text) => (text.as_str(), ""),
        };
        Entry {
            id: row.id,
            at: row.at,
            actor: row.actor.clone(),
            action: action_name(visit.lang, &row.action),
            about: [page.as_str(), name]
                .into_iter()
                .filter(|text| !text.is_empty())
                .collect::<Vec<_>>()
                .join(": "),
            about_id: (!id.is_empty()).then(|| id.to_owned()),
            detail: detail(visit.lang, &names, &row.detail),
        }
    };
    Ok(rows.iter().zip(abouts).map(entry).collect())
}

/// It is a form's values, a role, an API's request, or an action and then its values or why it was refused.
fn detail(lang: Lang, names: &Names, stored: &str) -> String {
    if let Some((action, rest)) = stored
        .split_once(": ")
        .filter(|(action, _)| action.parse::<Action>().is_ok())
    {
        let rest = rest
            .parse::<ErrorCode>()
            .map_or_else(|_| detail(lang, names, rest), |code| code.say(lang));
        return format!("{}: {rest}", action_name(lang, action))
            .trim_end_matches(": ")
            .to_owned();
    }
    let Ok(values) = serde_json::from_str::<Map<String, Value>>(stored) else {
        let known = named::<Role>(lang, stored).or(request(lang, stored).map(|(_, name)| name));
        return known.unwrap_or_else(|| action_name(lang, stored));
    };
    let say = |(name, value): (&String, &Value)| {
        // One of several alike ends in its number.
        let word = name
            .trim_end_matches(|c: char| c.is_ascii_digit() || c == '_')
            .parse::<Word>()
            .ok();

        let value = match (kind_of_id(name), word, value) {
            (Some(field), ..) => texts(value)
                .map(|id| {
                    if id == "*" {
                        lang.label(Word::All)
                    } else {
                        names.of(field, id).to_owned()
                    }
                })
                .collect::<Vec<_>>()
                .join(", "),
            (_, Some(word), Value::String(text)) => choice(lang, word, text)
                .unwrap_or_else(|| text.parse().map_or(text.clone(), |time| lang.time(time))),

            (_, Some(Word::PlatformFeeBp | Word::GatewayFeeBp), bp) => {
                super::percent::write(bp.as_i64().unwrap_or(0))
            }
            (.., Value::Bool(is_on)) => lang.label(if *is_on { Word::Yes } else { Word::No }),
            (.., other) => other.as_str().map_or(other.to_string(), str::to_owned),
        };
        format!(
            "{} {value}",
            word.map_or(name.clone(), |word| lang.label(word))
        )
    };
    values
        .iter()
        .filter(|(name, _)| *name != Word::Encoding.as_str())
        .map(say)
        .collect::<Vec<_>>()
        .join(" · ")
}

fn named<T: std::str::FromStr + Phrase>(lang: Lang, text: &str) -> Option<String> {
    text.parse::<T>().ok().map(|value| value.say(lang))
}

/// What a list called the value that was chosen from it.
fn choice(lang: Lang, field: Word, text: &str) -> Option<String> {
    match field {
        Word::Kind => named::<SellerKind>(lang, text).or(Some(KindName(text.to_owned()).say(lang))),
        Word::Method => named::<Method>(lang, text),
        Word::Role => named::<Role>(lang, text),
        Word::EndAccess => named::<Word>(lang, text),
        Word::RefundPolicy => named::<RefundPolicy>(lang, text),
        Word::PayoutPeriod => named::<PayoutPeriod>(lang, text),
        Word::From | Word::To => Account::named(text).map(|account| account.say(lang)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_request_that_is_logged_has_a_name() {
        let document: Value =
            serde_json::from_str(include_str!("../../../docs/openapi.json")).unwrap();
        let mut logged = 0;
        for (path, methods) in document["paths"].as_object().unwrap() {
            for (method, operation) in methods
                .as_object()
                .unwrap()
                .iter()
                .filter(|(method, _)| *method != "get")
            {
                let scope = operation
                    .pointer("/security/0/api_key/0")
                    .and_then(Value::as_str);
                if scope.is_some_and(|scope| {
                    !crate::http::key_audit::is_routine(scope.parse().unwrap(), path)
                }) {
                    assert!(
                        request(
                            Lang::Korean,
                            &format!("any {} {path}", method.to_uppercase())
                        )
                        .is_some(),
                        "{path}"
                    );
                    logged += 1;
                }
            }
        }
        assert!(logged > REQUESTS.len());
    }
}
