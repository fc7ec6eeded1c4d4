//! A refund's states, and how its amount falls on an order's items.

use super::ledger::Share;
use super::money::split;
use super::text_enum::text_enum;

text_enum! {
    pub(crate) enum RefundStatus {
        Pending = "pending" => ["진행 중", "pending"],
        Succeeded = "succeeded" => ["완료", "succeeded"],
        Failed = "failed" => ["실패", "failed"],
    }
}

text_enum! {
    pub(crate) enum RefundCause {
        /// What the product's policy gives.
        Policy = "policy" => ["정책 환불", "policy"],
        /// An amount that an operator chose.
        Manual = "manual" => ["담당자 환불", "manual"],
        /// Money that could not be honoured.
        Automatic = "automatic" => ["자동 취소", "automatic"],
        /// A cancel in the gateway's console, or a chargeback.
        Gateway = "gateway" => ["결제사 취소", "gateway"],
    }
}

impl RefundCause {
    /// Whether someone asked us for it, so that it can also be withdrawn.
    pub(crate) const fn is_requested(self) -> bool {
        matches!(self, Self::Policy | Self::Manual)
    }
}

/// A refund's part of each of the order's items, by position. Empty if the payment was never
/// granted.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Shares(pub Vec<i64>);

/// Spreads a cancel that names no item over what is `left` of each. It follows the gateway's
/// tax-free figure as far as the items allow.
pub(crate) fn spread(amount: i64, tax_free_amount: i64, left: &[Share]) -> Vec<i64> {
    let weights = |tax_free: bool| -> Vec<i64> {
        left.iter()
            .map(|share| {
                if share.tax_free == tax_free {
                    share.amount
                } else {
                    0
                }
            })
            .collect()
    };
    let (free, taxable) = (weights(true), weights(false));
    let from_free = tax_free_amount
        .clamp(0, amount)
        .max(amount - taxable.iter().sum::<i64>())
        .min(free.iter().sum());
    let parts = split(from_free, &free)
        .into_iter()
        .zip(split(amount - from_free, &taxable));
    parts.map(|(free, taxable)| free + taxable).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cancel_follows_its_tax_free_figure_as_far_as_the_items_allow() {
        let share = |amount, tax_free| Share {
            amount,
            tax_free,
            seller: None,
        };
        let left = [share(60, false), share(30, true), share(30, false)];
        assert_eq!(spread(30, 0, &left), [20, 0, 10]);
        assert_eq!(spread(30, 30, &left), [0, 30, 0]);
        assert_eq!(spread(60, 60, &left), [20, 30, 10]);
        assert_eq!(spread(120, 0, &left), [60, 30, 30]);
    }
}
