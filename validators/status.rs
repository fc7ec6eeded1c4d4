//! There must be money at the gateway, and an order still open to take it.

use crate::domain::messages::Failure;
use crate::{Facts, Rule, SubscriptionStatus, Validator, Verdict};

struct Status;

inventory::submit!(Rule::validator(&Status));

impl Validator for Status {
    fn name(&self) -> &'static str {
        "status"
    }

    fn rank(&self) -> u16 {
        40
    }

    fn check(&self, facts: &Facts) -> Verdict {
        if facts
            .payment
            .as_ref()
            .is_some_and(|payment| !payment.holds_money)
        {
            Verdict::skip_as(Failure::NoMoney)
        } else if !facts.order.status.is_open() {
            Verdict::reject_as(Failure::OrderClosed {
                status: facts.order.status,
            })
        } else if facts.renewal().is_some_and(|(subscription, _)| {
            subscription.status.has_ended()
                || subscription.cancel_at_period_end
                || subscription.billing_stopped
                || subscription.status == SubscriptionStatus::Paused
        }) {
            Verdict::reject_as(Failure::ChargedAfterEnd)
        } else if facts.order.upgrades.is_some() && facts.upgraded_ticket().is_none() {
            Verdict::reject_as(Failure::PeriodOver)
        } else if facts.upgraded_ticket().is_some_and(|ticket| ticket.frozen) {
            Verdict::reject_as(Failure::RefundPending)
        } else {
            Verdict::PASS
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::SubscriptionStatus;
    use crate::domain::order::OrderStatus;
    use crate::rules::sample::{payment, verdict};

    #[test]
    fn an_unpaid_payment_is_skipped_even_on_a_closed_order() {
        let said = verdict(&Status, "course", |facts| {
            facts.order.status = OrderStatus::Failed;
            payment(facts).holds_money = false;
        });
        assert_eq!(said, "skip no_money");
    }

    #[test]
    fn money_for_a_closed_order_is_rejected() {
        assert_eq!(
            verdict(&Status, "course", |facts| facts.order.status =
                OrderStatus::Failed),
            "reject order_closed"
        );
    }

    #[test]
    fn a_renewal_of_an_ended_subscription_is_rejected() {
        assert_eq!(verdict(&Status, "billing", |_| {}), "pass");
        let said = verdict(&Status, "billing", |facts| {
            facts.subscriptions[0].status = SubscriptionStatus::Canceled
        });
        assert_eq!(said, "reject subscription_ended");
    }
}
