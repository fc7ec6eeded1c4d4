//! A package paid at once: one ticket a month.

use crate::domain::product::order_type;
use crate::rules::grant::span;
use crate::rules::kind::Field::{
    Capacity, CarryOver, HoldDays, Lessons, OwnTerms, StartsAt, TicketCount,
};
use crate::rules::kind::KindRules;
use crate::{Facts, Grant, PlanError, Processor, Rule};

struct LumpSum;

inventory::submit!(Rule::processor(&LumpSum));

impl Processor for LumpSum {
    fn order_type(&self) -> &'static str {
        order_type::LUMP_SUM
    }

    fn kind_rules(&self) -> KindRules {
        KindRules {
            uses: &[
                OwnTerms,
                Lessons,
                TicketCount,
                StartsAt,
                Capacity,
                CarryOver,
                HoldDays,
            ],
            ..KindRules::TICKETS
        }
    }

    fn plan(&self, facts: &Facts) -> Result<Vec<Grant>, PlanError> {
        let item = facts.item()?;
        let product = &item.product;
        let (start, mut previous_id) = facts.next_start(product, product.ticket_count);
        (0..product.ticket_count)
            .map(|month| {
                let ticket = Grant::ticket(item, product.lessons, span(start, month.into(), 1)?)
                    .taught_at(
                        facts.learner.level.clone(),
                        facts.order.lesson_settings.clone(),
                    );
                Ok(Grant {
                    previous_id: previous_id.take(),
                    package: true,
                    delays: facts
                        .subscription_to(product)
                        .filter(|running| !facts.replaces(running))
                        .map(|running| running.id.clone()),
                    ..ticket
                })
            })
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::sample::{day, holding, paid};
    use crate::{GrantKind, Holding, Timestamp};

    fn starts(held: Option<Holding>) -> Vec<Timestamp> {
        let mut facts = paid("lump_sum");
        facts.holdings.extend(held);
        LumpSum
            .plan(&facts)
            .unwrap()
            .iter()
            .map(|ticket| ticket.valid_from.unwrap())
            .collect()
    }

    #[test]
    fn tickets_follow_each_other_month_by_month() {
        assert_eq!(
            starts(None),
            ["2027-01-31", "2027-02-28", "2027-03-31"].map(day)
        );
    }

    #[test]
    fn a_second_package_starts_when_the_first_ends_but_waits_for_no_trial() {
        let running = Holding {
            valid_until: Some(day("2027-02-10")),
            ..holding(GrantKind::Ticket)
        };
        assert_eq!(starts(Some(running.clone()))[0], day("2027-02-10"));
        assert_eq!(
            starts(Some(Holding {
                trial: true,
                ..running
            }))[0],
            day("2027-01-31")
        );
    }
}
