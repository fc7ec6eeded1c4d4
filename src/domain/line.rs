//! One line of a gateway's list or settlement file, in our words.

use chrono::NaiveDate;

use super::report::{Report, Stage};
use super::text::storable_text;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Line {
    /// It may be another system's.
    pub order_id: String,
    /// The payment's id at the gateway that we talk to. A PG's own id is of no use here.
    pub transaction_id: Option<String>,
    pub entry: Entry,
    pub clearing: Option<Clearing>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Entry {
    /// A payment as it stands.
    Payment {
        amount: i64,
        returned: i64,
    },
    Sale(i64),
    Refund(i64),
    /// Anything else that may have moved money. Only an inquiry can tell.
    Unclear,
}

/// The gateway's payment of a line into our bank account.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Clearing {
    /// With its VAT. Negative where the gateway gives it back.
    pub fee: i64,
    pub on: Option<NaiveDate>,
}

impl Line {
    /// Without a report that shows money, only an inquiry can tell.
    pub(crate) fn of_report(order_id: String, report: Option<Report>) -> Self {
        let report = report.filter(|report| report.stage == Stage::Captured);
        let entry = |report: &Report| Entry::Payment {
            amount: report.amount.minor(),
            returned: report.amount.minor() - report.kept(),
        };
        Self {
            order_id: storable_text(&order_id),
            entry: report.as_ref().map_or(Entry::Unclear, entry),
            transaction_id: report.map(|report| report.transaction_id),
            clearing: None,
        }
    }
}

impl Entry {
    /// By its sign.
    pub(crate) const fn of(amount: i64) -> Self {
        if amount < 0 {
            Self::Refund(amount.saturating_neg())
        } else {
            Self::Sale(amount)
        }
    }

    /// What it adds to the gateway's debt to us.
    pub(crate) const fn signed(self) -> i64 {
        match self {
            Self::Sale(amount) => amount,
            Self::Refund(amount) => -amount,
            Self::Payment { amount, returned } => amount.saturating_sub(returned),
            Self::Unclear => 0,
        }
    }
}
