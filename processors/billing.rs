//! A renewal: the next ticket, linked to the last.

use crate::domain::product::order_type;
use crate::{Facts, Grant, PlanError, Processor, Rule};

struct Billing;

inventory::submit!(Rule::processor(&Billing));

impl Processor for Billing {
    fn order_type(&self) -> &'static str {
        order_type::BILLING
    }

    fn plan(&self, facts: &Facts) -> Result<Vec<Grant>, PlanError> {
        let item = facts.item()?;
        let (subscription, period) = facts
            .renewal()
            .ok_or_else(|| PlanError::new("the order renews no subscription"))?;
        let last = (facts.holdings.iter())
            .filter(|ticket| ticket.subscription_id.as_ref() == Some(&subscription.id))
            .max_by_key(|ticket| ticket.period);
        let level = facts.learner.level.clone().or_else(|| last?.level.clone());
        let next = subscription
            .paid
            .next_period(item.product.interval_months, facts.paid_at());
        let (valid, billing) =
            next.ok_or_else(|| PlanError::new("the period is outside the calendar"))?;
        let ticket = Grant::ticket(item, item.product.lessons, valid)
            .taught_at(level, subscription.lesson_settings.clone());
        Ok(vec![Grant {
            period: Some((period, billing)),
            previous_id: last.map(|last| last.id.clone()),
            ..ticket
        }])
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::rules::sample::{day, holding, paid};
    use crate::{GrantKind, Holding};

    #[test]
    fn a_late_renewal_continues_the_last_ticket_with_the_current_settings() {
        let mut facts = paid("billing");
        facts.now = day("2027-02-03");
        facts.subscriptions[0].lesson_settings = Some(json!({"days": ["tue"]}));
        facts.holdings.push(Holding {
            subscription_id: Some("sub_1".into()),
            level: Some("A2".into()),
            ..holding(GrantKind::Ticket)
        });
        let [ticket] = Billing.plan(&facts).unwrap().try_into().unwrap();
        assert_eq!(
            (ticket.valid_from, ticket.valid_until),
            (Some(day("2027-01-31")), Some(day("2027-02-28")))
        );
        assert_eq!(
            (ticket.previous_id.as_deref(), ticket.level.as_deref()),
            (Some("held1"), Some("A2"))
        );
        assert_eq!(ticket.lesson_settings, Some(json!({"days": ["tue"]})));
    }

    #[test]
    fn a_late_renewal_starts_when_it_was_paid_and_not_when_we_heard() {
        let mut facts = paid("billing");
        facts.now = day("2027-04-02");
        assert_eq!(
            Billing.plan(&facts).unwrap()[0].valid_from,
            Some(day("2027-04-02"))
        );
        crate::rules::sample::payment(&mut facts).paid_at = Some(day("2027-01-31"));
        assert_eq!(
            Billing.plan(&facts).unwrap()[0].valid_from,
            Some(day("2027-01-31"))
        );
    }
}
