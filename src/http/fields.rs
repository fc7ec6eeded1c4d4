//! Limits on the values of fields.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::ops::RangeInclusive;

use chrono::{Datelike, NaiveDate, SubsecRound};
use sea_orm::Condition;
use sea_orm::sea_query::Expr;
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;
use utoipa::ToSchema;

use crate::domain::calendar::{Timestamp, is_storable, whole_day};
use crate::domain::ids::is_plain_id;
use crate::domain::messages::{Complaint, Failure};
use crate::domain::months::Months;
use crate::domain::text::storable_words;
use crate::domain::{app_scheme, contact};
use crate::flows::Error;

const MAX_OBJECT_BYTES: usize = 8 * 1024;
/// An object is stored inside others, such as events, and all of it must still parse.
const MAX_OBJECT_DEPTH: usize = 16;

pub(super) fn id(field: &str, id: &str) -> Result<(), Error> {
    if is_plain_id(id) {
        Ok(())
    } else {
        Err(Error::invalid(field, Complaint::NotAnId))
    }
}

pub(super) fn distinct_ids(
    field: &str,
    ids: &[String],
    count: RangeInclusive<usize>,
) -> Result<(), Error> {
    if !count.contains(&ids.len()) || ids.iter().collect::<BTreeSet<_>>().len() < ids.len() {
        let (least, most) = count.into_inner();
        return Err(Error::invalid(
            field,
            Complaint::NotSoManyIds { least, most },
        ));
    }
    ids.iter().try_for_each(|each| id(field, each))
}

/// One line of text, if it is given.
pub(super) fn line<'a>(
    field: &str,
    text: impl Into<Option<&'a String>>,
    max_chars: usize,
) -> Result<(), Error> {
    match text.into() {
        Some(text) if !contact::is_line(text, max_chars) => Err(Error::invalid(
            field,
            Complaint::NotALine { most: max_chars },
        )),
        _ => Ok(()),
    }
}

pub(super) fn within<T: PartialOrd + Display>(
    field: &str,
    number: T,
    range: RangeInclusive<T>,
) -> Result<T, Error> {
    if range.contains(&number) {
        Ok(number)
    } else {
        Err(Error::invalid(
            field,
            Complaint::OutOfRange {
                least: range.start().to_string(),
                most: range.end().to_string(),
            },
        ))
    }
}

/// A JSON object of the merchant's own, if it is given.
pub(super) fn object(field: &str, value: Option<&Value>) -> Result<(), Error> {
    match value {
        Some(value)
            if !value.is_object()
                || depth(value) > MAX_OBJECT_DEPTH
                || value.to_string().len() > MAX_OBJECT_BYTES =>
        {
            Err(Error::invalid(
                field,
                "must be a JSON object of at most 8 KiB and 16 levels",
            ))
        }
        _ => Ok(()),
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// A key that a gateway gave the browser. It becomes one segment of a URL's path.
pub(super) fn gateway_token(field: &str, token: &str) -> Result<(), Error> {
    let fits = token.len() <= 300
        && token.bytes().all(|byte| byte.is_ascii_graphic())
        && token.contains(|c| c != '.');
    if fits {
        Ok(())
    } else {
        Err(Error::invalid(
            field,
            "must be as the gateway gave it: up to 300 ASCII characters",
        ))
    }
}

/// A time that both databases can store.
#[derive(Clone, Copy, ToSchema)]
#[schema(value_type = String, format = DateTime)]
pub(super) struct Time(pub Timestamp);

impl Time {
    pub(super) fn whole_seconds(self) -> Timestamp {
        self.0.trunc_subsecs(0)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let time = String::deserialize(deserializer)?
            .parse()
            .ok()
            .filter(|&time| is_storable(time));
        // No finer than the databases keep it, so that a repeat compares equal.
        time.map(|time| Self(time.trunc_subsecs(6)))
            .ok_or_else(|| de::Error::custom("expected a time such as 2027-01-31T09:00:00+09:00"))
    }
}

/// A time, or a day such as `2027-01-31`, which means the midnight in Seoul that starts it.
#[derive(Clone, Copy, ToSchema)]
#[schema(value_type = String, example = "2027-01-31")]
pub(super) struct DayOrTime(pub Timestamp);

impl<'de> Deserialize<'de> for DayOrTime {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let midnight = || format!("{text}T00:00:00+09:00").parse::<Timestamp>();
        let time = text.parse().or_else(|_| midnight()).ok();
        let time = time.filter(|&time| is_storable(time));
        time.map(|time| Self(time.trunc_subsecs(0))).ok_or_else(|| {
            de::Error::custom(
                "expected a day such as 2027-01-31, or a time such as 2027-01-31T09:00:00+09:00",
            )
        })
    }
}

/// The name of an app's URL scheme, if it is given.
pub(super) fn app_scheme(text: Option<&str>) -> Result<Option<String>, Error> {
    let parsed = text.map(app_scheme::parse).transpose();
    parsed.map_err(|problem| Error::invalid("app_scheme", problem))
}

/// What an SDK said of its window, cut to what a page can show. The browser may have made it up.
pub(super) fn window_error(code: &str, message: Option<&str>) -> Failure {
    let code: String = code
        .chars()
        .filter(char::is_ascii_graphic)
        .take(64)
        .collect();
    let message: String = message.unwrap_or_default().chars().take(300).collect();
    Failure::worded(&storable_words(&code), message.trim())
}

/// Of a query.
pub(super) fn flag(field: &str, text: Option<&str>) -> Result<Option<bool>, Error> {
    text.map(str::parse)
        .transpose()
        .map_err(|_| Error::invalid(field, "must be true or false"))
}

/// A day in Seoul.
pub(super) fn day(field: &str, text: &str) -> Result<NaiveDate, Error> {
    let day = text.parse::<NaiveDate>().ok();
    day.filter(|day| (1970..9000).contains(&day.year()))
        .ok_or_else(|| Error::invalid(field, Complaint::NotADay))
}

pub(super) fn optional_day(field: &str, text: Option<&str>) -> Result<Option<NaiveDate>, Error> {
    text.map(|text| day(field, text)).transpose()
}

/// That `time` is on the days `from` to `to`, in Seoul.
pub(super) fn on_days(
    time: impl Into<Expr>,
    from: Option<&str>,
    to: Option<&str>,
) -> Result<Condition, Error> {
    use sea_orm::ExprTrait;
    let (time, from, to) = (
        time.into(),
        optional_day("from", from)?,
        optional_day("to", to)?,
    );
    if to.is_some() && to < from {
        return Err(Error::invalid("to", Complaint::BeforeFrom));
    }
    Ok(Condition::all()
        .add_option(from.map(|day| ExprTrait::gte(time.clone(), whole_day(day).start)))
        .add_option(to.map(|day| ExprTrait::lt(time, whole_day(day).end))))
}

/// A month, a quarter or a half-year.
pub(super) fn months(text: &str) -> Result<Months, Error> {
    Months::parse(text).ok_or_else(|| {
        Error::invalid(
            "month",
            "must be a month such as 2027-01, or 2027-Q1 or 2027-H1",
        )
    })
}

pub(super) fn month(text: &str) -> Result<Months, Error> {
    (Months::parse(text).filter(|months| months.is_one()))
        .ok_or_else(|| Error::invalid("month", "must be a month such as 2027-01"))
}
