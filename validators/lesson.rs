//! A learner does not buy what they already have, nor extend what they do not.

use crate::Holding;
use crate::domain::messages::Failure;
use crate::domain::product::order_type::{COURSE, EXTENSION, FIRST_BILLING, LUMP_SUM, TRIAL};
use crate::{Facts, GrantKind, Product, Rule, SubscriptionStatus, Validator, Verdict};

struct Lesson;

inventory::submit!(Rule::validator(&Lesson));

impl Validator for Lesson {
    fn name(&self) -> &'static str {
        "lesson"
    }

    fn rank(&self) -> u16 {
        50
    }

    fn check(&self, facts: &Facts) -> Verdict {
        let items = &facts.order.items;
        if facts.order.order_type == EXTENSION
            && items.iter().any(|item| facts.extended(item).is_none())
        {
            return Verdict::reject_as(Failure::NothingToExtend);
        }
        let owned = items
            .iter()
            .find_map(|item| already_owned(facts, &item.product));
        owned.map_or(Verdict::PASS, Verdict::reject_as)
    }
}

fn already_owned(facts: &Facts, product: &Product) -> Option<Failure> {
    let mut owned = facts
        .holdings
        .iter()
        .filter(|owned| owned.product_id == product.id);
    match facts.order.order_type.as_str() {
        COURSE => owned
            .any(|owned| owned.kind == GrantKind::Enrollment && owned.is_current(facts.now))
            .then(|| Failure::EnrolledAlready {
                product_id: product.id.clone(),
            }),
        // A trial that was refunded before its lesson has not been had.
        TRIAL => owned
            .any(|owned| {
                owned.trial && owned.period.is_none() && (!owned.revoked || owned.lessons_used > 0)
            })
            .then(|| Failure::HadTrial {
                product_id: product.id.clone(),
            }),
        FIRST_BILLING => {
            let subject = product.subject_or_id().to_owned();
            if facts.subscription_to(product).is_some() {
                return Some(Failure::SubscribedAlready { subject });
            }
            let has_had = (facts.holdings.iter()).any(|owned| owned.is_free_trial_of(product));
            (product.trial_days.is_some() && has_had).then(|| Failure::HadTrial {
                product_id: product.id.clone(),
            })
        }
        LUMP_SUM => {
            let (running, subject) = (
                facts.subscription_to(product)?,
                product.subject_or_id().to_owned(),
            );
            if running.status == SubscriptionStatus::PastDue && !facts.replaces(running) {
                return Some(Failure::SubjectPastDue { subject });
            }
            // Another system's renewal cannot be made to wait for the package.
            (running.billed_externally && !running.cancel_at_period_end)
                .then_some(Failure::SubjectBilledElsewhere { subject })
        }
        // An enrollment that has expired is not brought back beside a newer one.
        EXTENSION => {
            let extended = facts
                .extended(facts.item().ok()?)
                .filter(|owned| owned.kind == GrantKind::Enrollment)?;
            let is_newer = |other: &&Holding| {
                other.id != extended.id
                    && (other.kind, &other.product_id) == (extended.kind, &extended.product_id)
                    && other.is_current(facts.now)
            };
            facts
                .holdings
                .iter()
                .find(is_newer)
                .map(|other| Failure::EnrolledAlready {
                    product_id: other.product_id.clone(),
                })
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::sample::{day, holding, subscription, verdict};
    use crate::{Holding, Subscription, SubscriptionStatus};

    fn holding_verdict(order_type: &str, owned: Holding) -> String {
        verdict(&Lesson, order_type, |facts| facts.holdings.push(owned))
    }

    #[test]
    fn a_course_can_be_bought_again_only_once_it_has_ended() {
        let enrollment = || holding(GrantKind::Enrollment);
        assert_eq!(
            holding_verdict("course", enrollment()),
            "reject already_owned"
        );
        assert_eq!(
            holding_verdict(
                "course",
                Holding {
                    revoked: true,
                    ..enrollment()
                }
            ),
            "pass"
        );
        assert_eq!(
            holding_verdict(
                "course",
                Holding {
                    valid_until: Some(day("2027-01-31")),
                    ..enrollment()
                }
            ),
            "pass"
        );
    }

    #[test]
    fn a_trial_is_had_once_and_blocks_no_purchase() {
        let trial = || Holding {
            trial: true,
            valid_until: Some(day("2026-01-01")),
            ..holding(GrantKind::Ticket)
        };
        assert_eq!(holding_verdict("trial", trial()), "reject already_owned");
        assert_eq!(
            holding_verdict(
                "trial",
                Holding {
                    revoked: true,
                    lessons_used: 1,
                    ..trial()
                }
            ),
            "reject already_owned"
        );
        assert_eq!(
            holding_verdict(
                "trial",
                Holding {
                    revoked: true,
                    ..trial()
                }
            ),
            "pass"
        );
        assert_eq!(holding_verdict("first_billing", trial()), "pass");
    }

    #[test]
    fn a_subject_takes_one_subscription_at_a_time() {
        let with = |other| {
            verdict(&Lesson, "first_billing", |facts| {
                facts.subscriptions.push(other)
            })
        };
        assert_eq!(
            with(Subscription {
                status: SubscriptionStatus::PastDue,
                ..subscription()
            }),
            "reject already_owned"
        );
        assert_eq!(
            with(Subscription {
                status: SubscriptionStatus::Canceled,
                ..subscription()
            }),
            "pass"
        );
        assert_eq!(
            with(Subscription {
                subject: "math".into(),
                ..subscription()
            }),
            "pass"
        );
        assert_eq!(verdict(&Lesson, "billing", |_| {}), "pass");
    }
}
