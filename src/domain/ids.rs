//! The ids that hanbeon makes, and the form of those that merchants choose.

use std::fmt;
use std::str::FromStr;

use rand::distr::{Alphanumeric, SampleString};
use serde::{Deserialize, Serialize};

use super::calendar::Timestamp;
use super::text_enum::Misspelled;

/// 119 bits, so an id can be neither guessed nor repeated.
const RANDOM_CHARS: usize = 20;
/// Milliseconds in base 62. They start again in 2081, which costs an index one more busy page.
const TIME_CHARS: u32 = 7;
const CHARS_AFTER_TIME: usize = 13;
const SUBSCRIPTION_PREFIX: &str = "sub_";

/// An order's id, which is also its id at the gateway. 6 to 32 letters and digits is the one form
/// that every PG behind PortOne accepts.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, utoipa::ToSchema)]
pub(crate) struct OrderId(String);

impl OrderId {
    pub(crate) fn random() -> Self {
        Self(random_text())
    }

    /// Derived, like [`Self::subscription_id`], so that a database restored from a backup arrives
    /// at the same ids again and the gateway refuses to charge them twice.
    pub(crate) fn of_renewal(subscription_id: &str, charge_number: i32) -> Self {
        let stem = subscription_id.trim_start_matches(SUBSCRIPTION_PREFIX);
        Self(format!("{stem}R{charge_number}"))
    }

    pub(crate) const fn is_renewal(&self) -> bool {
        self.0.len() > RANDOM_CHARS
    }

    /// The ids that the charges after this renewal will get.
    pub(crate) fn later_renewals(&self) -> impl Iterator<Item = Self> {
        let parts = self
            .0
            .rsplit_once('R')
            .and_then(|(stem, number)| Some((stem, number.parse::<i32>().ok()?)));
        parts.into_iter().flat_map(|(stem, number)| {
            (number + 1..).map(move |later| Self::of_renewal(stem, later))
        })
    }

    /// The id of the subscription that this order starts.
    pub(crate) fn subscription_id(&self) -> String {
        format!("{SUBSCRIPTION_PREFIX}{}", self.0)
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for OrderId {
    type Err = Misspelled;

    fn from_str(text: &str) -> Result<Self, Misspelled> {
        let fits =
            (6..=32).contains(&text.len()) && text.bytes().all(|b| b.is_ascii_alphanumeric());
        fits.then(|| Self(text.to_owned()))
            .ok_or(Misspelled("order id"))
    }
}

impl fmt::Display for OrderId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

fn random_text() -> String {
    Alphanumeric.sample_string(&mut rand::rng(), RANDOM_CHARS)
}

/// A new id such as `rf_…`.
pub(crate) fn new_id(prefix: &str) -> String {
    format!("{prefix}_{}", random_text())
}

/// An id of the same form that starts with `time`, for the rows of every payment: a commit then changes the
/// last page of an index, and not one page for each row. 77 random bits are left, so it is no secret.
pub(crate) fn new_id_at(prefix: &str, time: Timestamp) -> String {
    let digits = || ('0'..='9').chain('A'..='Z').chain('a'..='z');
    let digit = |place| {
        digits().nth(usize::try_from(time.timestamp_millis() / 62_i64.pow(place) % 62).ok()?)
    };
    let mut id = format!("{prefix}_");
    id.extend(
        (0..TIME_CHARS)
            .rev()
            .map(|place| digit(place).unwrap_or('0')),
    );
    Alphanumeric.append_string(&mut rand::rng(), &mut id, CHARS_AFTER_TIME);
    id
}

/// An id of the same form that is the same whenever `from` is.
pub(crate) fn derived_id(prefix: &str, from: &str) -> String {
    let digest = super::secret::fingerprint(from.as_bytes());
    format!(
        "{prefix}_{}",
        digest.chars().take(RANDOM_CHARS).collect::<String>()
    )
}

/// What [`is_plain_id`] accepts, for error messages.
pub(crate) const PLAIN_ID: &str = "1 to 64 ASCII letters, digits or any of - _ . @ = :";

/// Whether a merchant may use `text` as the id of a customer, product, seller or lesson.
pub(crate) fn is_plain_id(text: &str) -> bool {
    (1..=64).contains(&text.len())
        && text
            .bytes()
            .all(|b| b.is_ascii_alphanumeric() || b"-_.@=:".contains(&b))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_renewal_id_is_one_that_gateways_accept() {
        let subscription = OrderId::random().subscription_id();
        for number in [1, i32::MAX] {
            let id = OrderId::of_renewal(&subscription, number);
            assert_eq!(id.as_str().parse::<OrderId>().unwrap(), id);
            assert!(id.is_renewal() && !OrderId::random().is_renewal());
        }
    }

    #[test]
    fn an_id_with_a_time_sorts_by_it_and_is_as_long_as_any() {
        let at = |millis| new_id_at("pay", Timestamp::from_timestamp_millis(millis).unwrap());
        let ids = [0, 9, 10, 35, 36, 61, 62, 1_800_000_000_000].map(at);
        assert!(
            ids.is_sorted() && ids[6].starts_with("pay_0000010"),
            "{ids:?}"
        );
        assert!(ids.iter().all(|id| id.len() == new_id("pay").len()));
        assert_ne!(at(0), at(0));
    }

    #[test]
    fn other_systems_ids_are_not_order_ids() {
        for text in ["short", "with-a-hyphen", "주문번호입니다", &"x".repeat(33)] {
            assert!(text.parse::<OrderId>().is_err(), "{text}");
        }
    }
}
