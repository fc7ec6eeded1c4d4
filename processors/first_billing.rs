//! A subscription's first order: the subscription, and its first ticket or its free trial.

use chrono::TimeDelta;

use crate::domain::periods::BillingDate;
use crate::domain::product::order_type;
use crate::rules::grant::span;
use crate::rules::kind::Field::{
    Capacity, CarryOver, HoldDays, IntervalMonths, Lessons, OwnTerms, StartsAt, Trial,
};
use crate::rules::kind::KindRules;
use crate::{Facts, Grant, PlanError, Processor, Rule};

struct FirstBilling;

inventory::submit!(Rule::processor(&FirstBilling));

impl Processor for FirstBilling {
    fn order_type(&self) -> &'static str {
        order_type::FIRST_BILLING
    }

    fn kind_rules(&self) -> KindRules {
        KindRules {
            least_price: 1,
            uses: &[
                OwnTerms,
                Lessons,
                IntervalMonths,
                StartsAt,
                Capacity,
                CarryOver,
                HoldDays,
                Trial,
            ],
            ..KindRules::TICKETS
        }
    }

    fn plan(&self, facts: &Facts) -> Result<Vec<Grant>, PlanError> {
        let item = facts.item()?;
        let product = &item.product;
        let (start, previous_id) = facts.next_start(product, product.interval_months);
        // A trial is period 0, so that a coupon's periods are all paid ones.
        let (lessons, valid, period) = match product.trial_days {
            Some(days) => {
                let end = start + TimeDelta::days(days.into());
                (
                    product.trial_lessons.unwrap_or(0),
                    start..end,
                    (0, BillingDate::on(end)),
                )
            }
            None => {
                let months = product.interval_months;
                (
                    product.lessons,
                    span(start, 0, months)?,
                    (1, BillingDate::on(start).after(months)),
                )
            }
        };
        let ticket = Grant::ticket(item, lessons, valid).taught_at(
            facts.learner.level.clone(),
            facts.order.lesson_settings.clone(),
        );
        Ok(vec![Grant {
            period: Some(period),
            trial: product.trial_days.is_some(),
            previous_id,
            ..ticket
        }])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::sample::{day, paid};

    #[test]
    fn the_first_ticket_runs_one_period_at_the_learner_s_level() {
        let mut facts = paid("first_billing");
        facts.learner.level = Some("B1".into());
        let [ticket] = FirstBilling.plan(&facts).unwrap().try_into().unwrap();
        assert_eq!(
            (ticket.valid_from, ticket.valid_until),
            (Some(day("2027-01-31")), Some(day("2027-02-28")))
        );
        assert_eq!(
            (
                ticket.period.map(|(number, _)| number),
                ticket.lessons,
                ticket.level.as_deref()
            ),
            (Some(1), Some(8), Some("B1"))
        );
    }
}
