//! Courses: one enrollment an item.

use chrono::TimeDelta;

use crate::domain::product::order_type;
use crate::rules::kind::Field::{Capacity, HoldDays, OwnTerms, StartsAt, ValidDays};
use crate::rules::kind::KindRules;
use crate::{Facts, Grant, GrantKind, Item, PlanError, Processor, Rule};

struct Course;

inventory::submit!(Rule::processor(&Course));

impl Processor for Course {
    fn order_type(&self) -> &'static str {
        order_type::COURSE
    }

    fn kind_rules(&self) -> KindRules {
        KindRules {
            uses: &[OwnTerms, ValidDays, StartsAt, Capacity, HoldDays],
            shares_an_order: true,
            books_a_lesson: false,
            given_as: Some(GrantKind::Enrollment),
            ..KindRules::USUAL
        }
    }

    fn plan(&self, facts: &Facts) -> Result<Vec<Grant>, PlanError> {
        let enroll = |item: &Item| {
            let (start, days) = (item.product.start(facts.now), item.product.valid_days);
            Grant {
                valid_from: Some(start),
                valid_until: days.map(|days| start + TimeDelta::days(days.into())),
                ..Grant::enrollment(item)
            }
        };
        Ok(facts.order.items.iter().map(enroll).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::sample::{day, paid};

    #[test]
    fn each_item_gets_an_enrollment_of_its_own_length() {
        let mut facts = paid("course");
        let mut second = facts.order.items[0].clone();
        (second.position, second.product.valid_days) = (1, Some(10));
        facts.order.items.push(second);
        let plan: Vec<_> = Course
            .plan(&facts)
            .unwrap()
            .iter()
            .map(|grant| (grant.item, grant.valid_until))
            .collect();
        assert_eq!(plan, [(0, None), (1, Some(day("2027-02-10")))]);
    }
}
