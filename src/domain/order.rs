//! The order's state machine.

use super::text_enum::text_enum;

text_enum! {
    /// Where an order stands.
    pub(crate) enum OrderStatus {
        /// Waiting for the buyer to pay.
        Pending = "pending" => ["결제 대기", "pending"],
        /// A renewal that is not yet due.
        Scheduled = "scheduled" => ["결제 예정", "scheduled"],
        /// Money was asked for, or taken, and the result is not yet known.
        Confirming = "confirming" => ["확인 중", "confirming"],
        /// A virtual account is waiting for its deposit.
        AwaitingDeposit = "awaiting_deposit" => ["입금 대기", "awaiting deposit"],
        /// Paid and granted.
        Paid = "paid" => ["결제 완료", "paid"],
        /// Granted, and part of the money has gone back.
        PartiallyRefunded = "partially_refunded" => ["부분 환불", "partly refunded"],
        /// Ended without a payment.
        Failed = "failed" => ["실패", "failed"],
        /// Money that could not be honoured is on its way back.
        Refunding = "refunding" => ["환불 중", "refunding"],
        /// All of the money has gone back.
        Refunded = "refunded" => ["환불 완료", "refunded"],
    }
}

/// Something that can happen to an order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    /// We ask for the money, a renewal falls due, or the buyer may have paid in a window.
    Ask,
    /// The gateway shows that the buyer paid nothing in its window.
    Reopen,
    /// Money was taken and cannot be decided yet.
    Hold,
    IssueAccount,
    Abandon,
    Supersede,
    Expire,
    /// A definite no to money that we asked for or scheduled.
    Decline,
    Grant,
    /// Money that cannot be honoured arrived, and no other payment was granted.
    Reject,
    /// All such money has gone back.
    Return,
    RefundPart,
    RefundAll,
    /// The bank took a deposit back.
    Reverse,
}

impl OrderStatus {
    /// Whether a payment can still be granted.
    pub(crate) const fn is_open(self) -> bool {
        matches!(
            self,
            Self::Pending | Self::Scheduled | Self::Confirming | Self::AwaitingDeposit
        )
    }

    pub(crate) fn open() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(|status| status.is_open())
    }

    /// The status after `change`, or `None` if it does not move an order in this status.
    pub(crate) const fn after(self, change: Change) -> Option<Self> {
        use OrderStatus::*;
        Some(match (self, change) {
            (Pending | Scheduled, Change::Ask)
            | (Pending | Scheduled | AwaitingDeposit, Change::Hold) => Confirming,
            (Confirming, Change::Reopen) => Pending,
            (Pending | Confirming, Change::IssueAccount) => AwaitingDeposit,
            (Pending, Change::Abandon)
            | (Pending | AwaitingDeposit, Change::Supersede | Change::Expire)
            | (Scheduled | Confirming, Change::Decline) => Failed,
            (_, Change::Grant) if self.is_open() => Paid,
            (Failed | Refunded, Change::Reject) => Refunding,
            (_, Change::Reject) if self.is_open() => Refunding,
            (Paid | Confirming, Change::Reverse) => AwaitingDeposit,
            (Refunding, Change::Reverse) => Failed,
            (Paid, Change::RefundPart) => PartiallyRefunded,
            (Refunding, Change::Return) | (Paid | PartiallyRefunded, Change::RefundAll) => Refunded,
            _ => return None,
        })
    }
}

/// What follows the first item's name, as Korean receipts have it: "and N more".
pub(crate) fn and_more(items: usize) -> String {
    if items > 1 {
        format!(" 외 {}건", items - 1)
    } else {
        String::new()
    }
}

#[cfg(test)]
mod tests {
    use super::OrderStatus::*;
    use super::*;

    fn moves(change: Change) -> Vec<(OrderStatus, OrderStatus)> {
        OrderStatus::ALL
            .iter()
            .filter_map(|&from| Some((from, from.after(change)?)))
            .collect()
    }

    #[test]
    fn no_abandon_new_order_or_timer_moves_a_confirming_or_scheduled_order() {
        assert_eq!(moves(Change::Abandon), [(Pending, Failed)]);
        for change in [Change::Supersede, Change::Expire] {
            assert_eq!(
                moves(change),
                [(Pending, Failed), (AwaitingDeposit, Failed)]
            );
        }
    }

    #[test]
    fn only_the_four_open_states_can_be_granted() {
        let open = [Pending, Scheduled, Confirming, AwaitingDeposit];
        assert_eq!(moves(Change::Grant), open.map(|from| (from, Paid)));
    }

    #[test]
    fn a_decline_in_the_gateway_s_window_leaves_the_order_pending() {
        assert_eq!(
            moves(Change::Decline),
            [(Scheduled, Failed), (Confirming, Failed)]
        );
    }

    #[test]
    fn a_granted_order_is_never_rejected() {
        let unmoved: Vec<_> = OrderStatus::ALL
            .iter()
            .filter(|s| s.after(Change::Reject).is_none())
            .collect();
        assert_eq!(unmoved, [&Paid, &PartiallyRefunded, &Refunding]);
    }

    #[test]
    fn on_any_walk_an_order_is_granted_once_a_deposit_and_never_reopens_after_it_has_ended() {
        use Change::*;
        use rand::{SeedableRng, seq::IndexedRandom};
        let changes = [
            Ask,
            Reopen,
            Hold,
            IssueAccount,
            Abandon,
            Supersede,
            Expire,
            Decline,
            Grant,
            Reject,
            Return,
            RefundPart,
            RefundAll,
            Reverse,
        ];
        let mut rng = rand::rngs::StdRng::seed_from_u64(3);
        let mut reached = std::collections::BTreeSet::new();
        for mut status in [Pending, Scheduled].into_iter().cycle().take(4_000) {
            let (mut grants, mut has_ended) = (0, false);
            for _ in 0..30 {
                let change = *changes.choose(&mut rng).unwrap();
                let Some(next) = status.after(change) else {
                    continue;
                };
                grants +=
                    i32::from(change == Grant) - i32::from(change == Reverse && status == Paid);
                assert!(
                    grants <= 1 && !(has_ended && (next.is_open() || next == Paid)),
                    "{status} to {next} by {change:?}"
                );
                has_ended |= matches!(next, Failed | Refunding | Refunded | PartiallyRefunded);
                reached.insert(next);
                status = next;
            }
        }
        assert_eq!(reached.len(), OrderStatus::ALL.len() - 1);
    }
}
