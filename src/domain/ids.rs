//! The ids that hanbeon makes, and the form of those that merchants choose.

use std::fmt;
use std::str::FromStr;

use rand::distr::{Alphanumeric, SampleString};
use serde::{Deserialize, Serialize};

use super::text_enum::Misspelled;

/// 119 bits, so an id can be neither guessed nor repeated.
const RANDOM_CHARS: usize = 20;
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
    fn other_systems_ids_are_not_order_ids() {
        for text in ["short", "with-a-hyphen", "주문번호입니다", &"x".repeat(33)] {
            assert!(text.parse::<OrderId>().is_err(), "{text}");
        }
    }
}
