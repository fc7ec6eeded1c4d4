//! The vocabulary in which a provider's demands on a request are written down, and their check.
//!
//! A field is named by its path in the request's JSON, such as `customer.email`.

use std::fmt;

use serde_json::{Value, json};

/// Card issuers offer no instalments on a smaller sale.
pub(super) const MIN_INSTALLMENT_WON: i64 = 50_000;
/// The latest deadline that Toss gives a virtual account, directly or through PortOne.
pub(super) const TOSS_MAX_DEPOSIT_HOURS: i64 = 2_160;

/// One demand on one field.
#[derive(Clone, Copy)]
pub(super) struct Rule {
    field: &'static str,
    demand: Demand,
    conditions: &'static [Condition],
}

/// A field that is left out meets every demand but `Required`.
#[derive(Clone, Copy)]
pub(super) enum Demand {
    /// Blank text and an empty list count as left out.
    Required,
    Forbidden,
    /// Refuses the request whatever the field holds, for this reason.
    Impossible(&'static str),
    /// In UTF-8. Most pages name no encoding, and this one makes Korean longest.
    MaxBytes(usize),
    MaxEucKrBytes(usize),
    MinChars(usize),
    MaxChars(usize),
    PrintableAscii,
    /// ASCII letters, digits and these symbols.
    AlphanumericOr(&'static str),
    /// Digits and these symbols.
    DigitsOr(&'static str),
    Without(&'static str),
    /// Text that passes the test, which the words describe.
    Form(&'static str, fn(&str) -> bool),
    /// Of a list, every item.
    OneOf(&'static [&'static str]),
    MaxItems(usize),
    AtLeast(i64),
    AtMost(i64),
}

#[derive(Clone, Copy)]
pub(super) enum Condition {
    /// The field is this text, or a list that has it.
    Is(&'static str, &'static str),
    /// The field is there, and is not `false`.
    Has(&'static str),
    Below(&'static str, i64),
    Not(&'static Condition),
}

/// Why a request is refused.
#[derive(Debug)]
pub(super) struct Violation {
    pub field: String,
    problem: String,
}

pub(super) const EMAIL: Demand = Demand::Form("an e-mail address", is_email);
pub(super) const APP_SCHEME: Demand = Demand::Form("like `myapp://`", is_app_scheme);

pub(super) const fn require(field: &'static str) -> Rule {
    limit(field, Demand::Required)
}

pub(super) const fn forbid(field: &'static str) -> Rule {
    limit(field, Demand::Forbidden)
}

pub(super) const fn limit(field: &'static str, demand: Demand) -> Rule {
    Rule {
        field,
        demand,
        conditions: &[],
    }
}

/// The first rule that `request` breaks.
pub(super) fn check(request: &Value, rules: &[Rule]) -> Result<(), Violation> {
    rules
        .iter()
        .filter(|rule| rule.conditions.iter().all(|it| it.holds(request)))
        .try_for_each(|rule| check_field(request, rule.field, &[rule.demand]))
}

pub(super) fn check_field(
    request: &Value,
    path: &str,
    demands: &[Demand],
) -> Result<(), Violation> {
    let value = field(request, path);
    match demands.iter().find(|demand| !demand.is_met_by(value)) {
        Some(demand) => Err(Violation::new(path, demand)),
        None => Ok(()),
    }
}

/// `None` for a null too.
pub(super) fn field<'a>(request: &'a Value, path: &str) -> Option<&'a Value> {
    request
        .pointer(&format!("/{}", path.replace('.', "/")))
        .filter(|value| !value.is_null())
}

pub(super) fn text<'a>(request: &'a Value, path: &str) -> Option<&'a str> {
    field(request, path)?.as_str()
}

pub(super) fn number(request: &Value, path: &str) -> Option<i64> {
    field(request, path)?.as_i64()
}

/// Makes the objects on the way to the field, if they are missing.
pub(super) fn set_field(request: &mut Value, path: &str, value: Value) {
    let Some(fields) = request.as_object_mut() else {
        return;
    };
    match path.split_once('.') {
        Some((name, rest)) => set_field(fields.entry(name).or_insert(json!({})), rest, value),
        None => drop(fields.insert(path.to_owned(), value)),
    }
}

impl Rule {
    /// Applies it only to a request that meets all of `conditions`.
    pub(super) const fn when(self, conditions: &'static [Condition]) -> Self {
        Self { conditions, ..self }
    }
}

impl Condition {
    fn holds(self, request: &Value) -> bool {
        match self {
            Self::Is(path, wanted) => {
                field(request, path).is_some_and(|value| items(value).iter().any(|it| it == wanted))
            }
            Self::Has(path) => field(request, path).is_some_and(|value| value != false),
            Self::Below(path, bound) => number(request, path).is_some_and(|value| value < bound),
            Self::Not(condition) => !condition.holds(request),
        }
    }
}

impl Demand {
    fn is_met_by(self, value: Option<&Value>) -> bool {
        let Some(value) = value else {
            return !matches!(self, Self::Required | Self::Impossible(_));
        };
        let text = value.as_str();
        let all_chars = |test: &dyn Fn(char) -> bool| text.is_some_and(|it| it.chars().all(test));
        match self {
            Self::Required => {
                !items(value).is_empty() && text.is_none_or(|text| !text.trim().is_empty())
            }
            Self::Forbidden | Self::Impossible(_) => false,
            Self::MaxBytes(most) => text.is_some_and(|text| text.len() <= most),
            Self::MaxEucKrBytes(most) => text.is_some_and(|text| {
                let (bytes, _, has_foreign_characters) = encoding_rs::EUC_KR.encode(text);
                !has_foreign_characters && bytes.len() <= most
            }),
            Self::MinChars(least) => text.is_some_and(|text| text.chars().count() >= least),
            Self::MaxChars(most) => text.is_some_and(|text| text.chars().count() <= most),
            Self::PrintableAscii => all_chars(&|c| (' '..='~').contains(&c)),
            Self::AlphanumericOr(symbols) => {
                all_chars(&|c| c.is_ascii_alphanumeric() || symbols.contains(c))
            }
            Self::DigitsOr(symbols) => all_chars(&|c| c.is_ascii_digit() || symbols.contains(c)),
            Self::Without(symbols) => all_chars(&|c| !symbols.contains(c)),
            Self::Form(_, test) => text.is_some_and(test),
            Self::OneOf(allowed) => items(value)
                .iter()
                .all(|item| allowed.iter().any(|name| item == name)),
            Self::MaxItems(most) => value.as_array().is_some_and(|list| list.len() <= most),
            Self::AtLeast(least) => value.as_i64().is_some_and(|number| number >= least),
            Self::AtMost(most) => value.as_i64().is_some_and(|number| number <= most),
        }
    }
}

/// Completes a sentence that begins with the field's name.
impl fmt::Display for Demand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Required => write!(f, "is required"),
            Self::Forbidden => write!(f, "must be left out"),
            Self::Impossible(reason) => write!(f, "is refused: {reason}"),
            Self::MaxBytes(most) => write!(f, "must be text of at most {most} bytes in UTF-8"),
            Self::MaxEucKrBytes(most) => write!(f, "must be EUC-KR text of at most {most} bytes"),
            Self::MinChars(least) => write!(f, "must be text of at least {least} characters"),
            Self::MaxChars(most) => write!(f, "must be text of at most {most} characters"),
            Self::PrintableAscii => write!(f, "may have only printable ASCII"),
            Self::AlphanumericOr("") => write!(f, "may have only letters and digits"),
            Self::AlphanumericOr(more) => write!(f, "may have only letters, digits and {more}"),
            Self::DigitsOr("") => write!(f, "may have only digits"),
            Self::DigitsOr(more) => write!(f, "may have only digits and {more}"),
            Self::Without(symbols) => write!(f, "may have none of {symbols}"),
            Self::Form(form, _) => write!(f, "must be {form}"),
            Self::OneOf(allowed) => write!(f, "must be {}", allowed.join(" or ")),
            Self::MaxItems(most) => write!(f, "must be a list of at most {most}"),
            Self::AtLeast(least) => write!(f, "must be a whole number of at least {least}"),
            Self::AtMost(most) => write!(f, "must be a whole number of at most {most}"),
        }
    }
}

impl Violation {
    pub(super) fn new(field: &str, problem: impl fmt::Display) -> Self {
        Self {
            field: field.to_owned(),
            problem: problem.to_string(),
        }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` {}", self.field, self.problem)
    }
}

/// A list's items, or else the value itself.
fn items(value: &Value) -> &[Value] {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn is_email(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_graphic())
        && text.split_once('@').is_some_and(|(user, domain)| {
            !user.is_empty()
                && domain.contains('.')
                && !domain.contains('@')
                && !domain.split('.').any(str::is_empty)
        })
}

fn is_app_scheme(text: &str) -> bool {
    text.contains("://") && url::Url::parse(text).is_ok()
}
