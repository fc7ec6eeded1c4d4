//! What no field of a request may hold.

use serde_json::Value;

use crate::domain::card_number;
use crate::domain::messages::{Complaint, ErrorCode};
use crate::flows::Error;

/// Besides those that end in `_id` or `_key`. Their digits can pass for a card's by chance.
const NOT_FREE_TEXT: &[&str] = &[
    "id",
    "after",
    "code",
    "customer_uid",
    "number",
    "phone",
    "product_ids",
    "includes",
    "order_ids",
    "replaces_subscription",
    "password",
    "new_password",
    "back",
    "next",
];
/// Whatever their fields are called.
const MERCHANTS_OWN: &[&str] = &["metadata", "lesson_settings"];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Text,
    Id,
    MerchantsOwn,
}

pub(super) fn check_text_fields(value: &Value) -> Result<(), Error> {
    walk("", value, Kind::Text)
}

fn walk(path: &str, value: &Value, kind: Kind) -> Result<(), Error> {
    match value {
        Value::String(text) => check(path, text, kind),
        Value::Number(number) if kind == Kind::MerchantsOwn => {
            check(path, &number.to_string(), kind)
        }
        Value::Array(items) => items
            .iter()
            .enumerate()
            .try_for_each(|(at, item)| walk(&format!("{path}[{at}]"), item, kind)),
        Value::Object(fields) => fields.iter().try_for_each(|(name, field)| {
            check(
                if path.is_empty() { "body" } else { path },
                name,
                Kind::Text,
            )?;
            let kind = match name.as_str() {
                name if kind == Kind::MerchantsOwn || MERCHANTS_OWN.contains(&name) => {
                    Kind::MerchantsOwn
                }
                name if NOT_FREE_TEXT.contains(&name)
                    || name.ends_with("_id")
                    || name.ends_with("_key") =>
                {
                    Kind::Id
                }
                _ => Kind::Text,
            };
            walk(
                format!("{path}.{name}").trim_start_matches('.'),
                field,
                kind,
            )
        }),
        _ => Ok(()),
    }
}

fn check(path: &str, text: &str, kind: Kind) -> Result<(), Error> {
    // PostgreSQL stores NUL neither in text nor in JSON, so it is refused for both databases.
    if text.contains('\0') {
        return Err(Error::invalid(path, "contains a NUL character"));
    }
    if kind != Kind::Id && card_number::find(text).is_some() {
        return Err(Error::unusable(
            ErrorCode::CardNumber,
            path,
            Complaint::CardNumber,
        ));
    }
    Ok(())
}
