//! A trial: its ticket, and the booking of its lesson.

use chrono::TimeDelta;

use crate::domain::product::order_type;
use crate::rules::kind::Field::{Capacity, Lessons, OwnTerms, StartsAt, ValidDays};
use crate::rules::kind::KindRules;
use crate::{Facts, Grant, PlanError, Processor, Rule};

const DEFAULT_VALID_DAYS: u16 = 30;

struct Trial;

inventory::submit!(Rule::processor(&Trial));

impl Processor for Trial {
    fn order_type(&self) -> &'static str {
        order_type::TRIAL
    }

    fn kind_rules(&self) -> KindRules {
        KindRules {
            lessons: 1,
            uses: &[OwnTerms, Lessons, ValidDays, StartsAt, Capacity],
            books_a_lesson: true,
            is_trial: true,
            ..KindRules::TICKETS
        }
    }

    fn plan(&self, facts: &Facts) -> Result<Vec<Grant>, PlanError> {
        let item = facts.item()?;
        let lesson_at = facts.order.lesson_at;
        let start = item.product.start(facts.now);
        let usual_end =
            start + TimeDelta::days(item.product.valid_days.unwrap_or(DEFAULT_VALID_DAYS).into());
        // However far ahead the lesson is booked, the ticket covers it.
        let end = lesson_at.map_or(usual_end, |at| usual_end.max(at + TimeDelta::days(1)));
        let ticket = Grant::ticket(item, item.product.lessons, start..end).taught_at(
            facts.learner.level.clone(),
            facts.order.lesson_settings.clone(),
        );
        let booking = lesson_at.map(|at| Grant::booking(item, at));
        Ok([Grant {
            trial: true,
            ..ticket
        }]
        .into_iter()
        .chain(booking)
        .collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::sample::{day, paid};

    #[test]
    fn the_ticket_outlasts_its_booked_lesson() {
        let mut facts = paid("trial");
        facts.order.lesson_at = Some(day("2027-06-01"));
        let [ticket, booking] = Trial.plan(&facts).unwrap().try_into().unwrap();
        assert_eq!(
            (ticket.trial, ticket.valid_until),
            (true, Some(day("2027-06-02")))
        );
        assert_eq!(booking.lesson_at, Some(day("2027-06-01")));
    }

    #[test]
    fn without_a_time_nothing_is_booked() {
        let [ticket] = Trial.plan(&paid("trial")).unwrap().try_into().unwrap();
        assert_eq!(ticket.valid_until, Some(day("2027-03-02")));
    }
}
