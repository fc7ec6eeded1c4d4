//! Paying by card over several months (할부). The merchant is still paid at once.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::money::{Currency, Money};

/// What every PG takes.
pub(crate) const MONTHS: RangeInclusive<u8> = 2..=12;
/// Most card issuers split nothing smaller.
pub(crate) const LEAST_WON: i64 = 50_000;

/// An order's instalment plan, in months from 2 to 12.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Installments {
    /// The buyer pays over exactly this many months.
    Fixed(u8),
    /// The buyer chooses between a single payment and up to this many months.
    UpTo(u8),
}

impl Installments {
    pub(crate) const fn months(self) -> u8 {
        match self {
            Self::Fixed(months) | Self::UpTo(months) => months,
        }
    }

    pub(crate) const fn fixed(self) -> Option<u8> {
        match self {
            Self::Fixed(months) => Some(months),
            Self::UpTo(_) => None,
        }
    }
}

pub(crate) fn can_be_split(total: Money) -> bool {
    total.currency() == Currency::KRW && total.minor() >= LEAST_WON
}
