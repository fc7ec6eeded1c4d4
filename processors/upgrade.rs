//! A move to a dearer plan: a ticket with the extra lessons for the rest of the period.

use crate::domain::product::order_type;
use crate::{Facts, Grant, PlanError, Processor, Rule};

struct Upgrade;

inventory::submit!(Rule::processor(&Upgrade));

impl Processor for Upgrade {
    fn order_type(&self) -> &'static str {
        order_type::UPGRADE
    }

    fn plan(&self, facts: &Facts) -> Result<Vec<Grant>, PlanError> {
        let item = facts.item()?;
        let subscription = facts
            .upgraded()
            .ok_or_else(|| PlanError::new("the order upgrades no subscription"))?;
        let period = &subscription.current_period;
        let lessons = period.lessons_added(
            facts.order.created_at,
            subscription.lessons,
            item.product.lessons,
        );
        let ticket = Grant::ticket(item, lessons, facts.now..period.span.end);
        Ok(vec![Grant {
            rests_on: subscription.top_ticket_id.clone(),
            ..ticket.taught_at(
                facts.learner.level.clone(),
                subscription.lesson_settings.clone(),
            )
        }])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::sample::{day, paid, subscription};

    #[test]
    fn the_extra_lessons_are_prorated_and_rounded_up() {
        let mut facts = paid("upgrade");
        (facts.now, facts.order.created_at) = (day("2027-01-21"), day("2027-01-21"));
        (facts.subscriptions, facts.order.upgrades) = (vec![subscription()], Some("sub_1".into()));
        facts.order.items[0].product.lessons = 12;
        let [ticket] = Upgrade.plan(&facts).unwrap().try_into().unwrap();
        assert_eq!(
            (ticket.lessons, ticket.valid_until),
            (Some(2), Some(day("2027-01-31")))
        );
    }
}
