//! Who sellers are to the tax office, and the fees that their sales bear.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::calendar::Timestamp;
use super::ledger::PostingKind;
use super::text_enum::text_enum;

text_enum! {
    #[derive(Default)]
    pub(crate) enum SellerKind {
        /// The sale is theirs, and they declare it.
        #[default]
        Business = "business" => ["사업자", "business"],
        /// The sale is the merchant's. Their share is a cost, and tax is withheld from it.
        Freelancer = "freelancer" => ["프리랜서", "freelancer"],
    }
}

text_enum! {
    #[derive(Default)]
    pub(crate) enum PayoutPeriod {
        #[default]
        Day = "day" => ["일 정산", "daily"],
        Month = "month" => ["월 정산", "monthly"],
    }
}

/// The ids of an order's sellers who were freelancers when it was paid.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Freelancers(pub Vec<String>);

impl SellerKind {
    pub(crate) fn of(seller_id: &str, freelancers: Option<&Freelancers>) -> Self {
        match freelancers {
            Some(Freelancers(ids)) if ids.iter().any(|id| id == seller_id) => Self::Freelancer,
            _ => Self::Business,
        }
    }
}

/// The moment whose terms a sale is settled at. Gateways cut their times to the second, so a sale
/// that we booked within that second goes by our own clock.
pub(crate) fn priced_at(paid_at: Timestamp, booked_at: Timestamp) -> Timestamp {
    booked_at.min(paid_at + TimeDelta::seconds(1))
}

/// A statement's line, with the terms of its sale.
pub(crate) struct FeeLine {
    pub kind: PostingKind,
    /// What it adds to the seller's due.
    pub amount: i64,
    /// What the earlier lines of its payment came to.
    pub before: i64,
    /// In hundredths of a percent: the gateway's, and the platform's.
    pub rates: [i32; 2],
    pub refund_returns_fees: bool,
}

/// The gateway's fee and the platform's. Those that a refund gives back are rounded on what is left of
/// each sale, so that no series of refunds leaves a won behind. The others are rounded on their sum.
pub(crate) fn fees(lines: impl IntoIterator<Item = FeeLine>) -> [i64; 2] {
    let (mut total, mut sales) = ([0; 2], BTreeMap::<_, i64>::new());
    let mut add = |rates: [i32; 2], from: i64, to: i64| {
        for (total, rate) in total.iter_mut().zip(rates) {
            *total += fee(to, rate) - fee(from, rate);
        }
    };
    for line in lines {
        if line.refund_returns_fees {
            add(line.rates, line.before, line.before + line.amount);
        } else if line.kind != PostingKind::Refund {
            *sales.entry(line.rates).or_default() += line.amount;
        }
    }
    for (rates, sales) in sales {
        add(rates, 0, sales);
    }
    total
}

/// Rounded down.
fn fee(sales: i64, basis_points: i32) -> i64 {
    i64::try_from(i128::from(sales.max(0)) * i128::from(basis_points) / 10_000).unwrap_or(sales)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refunds_in_parts_give_back_just_the_fees_that_were_taken() {
        let line = |kind, before, amount| FeeLine {
            kind,
            amount,
            before,
            rates: [330, 1_000],
            refund_returns_fees: true,
        };
        let mut statements = vec![fees([line(PostingKind::Sale, 0, 9_999)])];
        statements.extend(
            [9_999, 6_666, 3_333].map(|left| fees([line(PostingKind::Refund, left, -3_333)])),
        );
        assert_eq!(
            statements,
            [[329, 999], [-110, -333], [-110, -333], [-109, -333]]
        );
    }
}
