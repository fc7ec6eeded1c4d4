//! A payment is decided once, and an order or a period is paid once.

use crate::domain::messages::Failure;
use crate::{Facts, Rule, Validator, Verdict};
use chrono::TimeDelta;

/// A gateway's schedule can run a little before its time.
const CLOCK_MARGIN: TimeDelta = TimeDelta::hours(1);

struct Duplicate;

inventory::submit!(Rule::validator(&Duplicate));

impl Validator for Duplicate {
    fn name(&self) -> &'static str {
        "duplicate"
    }

    fn rank(&self) -> u16 {
        20
    }

    fn check(&self, facts: &Facts) -> Verdict {
        if facts
            .payment
            .as_ref()
            .is_some_and(|payment| payment.decided)
        {
            Verdict::skip_as(Failure::AlreadyDecided)
        } else if facts.order.already_granted {
            Verdict::reject_as(Failure::OrderPaidAlready)
        } else if facts
            .renewal()
            .is_some_and(|(subscription, period)| period <= subscription.periods_paid)
        {
            Verdict::reject_as(Failure::PeriodPaidAlready)
        } else if is_covered_by_a_package(facts) {
            Verdict::reject_as(Failure::CoveredByPackage)
        } else {
            Verdict::PASS
        }
    }
}

/// A renewal that was charged before its withdrawal could reach the gateway.
fn is_covered_by_a_package(facts: &Facts) -> bool {
    let now = facts.now.max(facts.paid_at());
    let renewal = facts.renewal().zip(facts.item().ok());
    let end = renewal.and_then(|((subscription, _), item)| {
        subscription
            .paid
            .packages_end(item.product.interval_months, now)
    });
    end.is_some_and(|end| now + CLOCK_MARGIN < end)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::sample::{payment, verdict};

    #[test]
    fn a_replay_of_the_granted_payment_is_skipped() {
        let said = verdict(&Duplicate, "course", |facts| {
            facts.order.already_granted = true;
            payment(facts).decided = true;
        });
        assert_eq!(said, "skip already_decided");
    }

    #[test]
    fn a_second_payment_for_a_paid_order_is_rejected() {
        assert_eq!(
            verdict(&Duplicate, "course", |facts| facts.order.already_granted =
                true),
            "reject duplicate_payment"
        );
    }

    #[test]
    fn a_second_payment_for_a_paid_period_is_rejected() {
        assert_eq!(verdict(&Duplicate, "billing", |_| {}), "pass");
        let said = verdict(&Duplicate, "billing", |facts| {
            facts.subscriptions[0].periods_paid = 2
        });
        assert_eq!(said, "reject duplicate_payment");
    }
}
