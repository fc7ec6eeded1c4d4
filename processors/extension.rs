//! An extension: more days on a ticket or an enrollment.

use chrono::TimeDelta;

use crate::domain::product::order_type;
use crate::rules::kind::Field::{OwnTerms, ValidDays};
use crate::rules::kind::KindRules;
use crate::{Facts, Grant, PlanError, Processor, Rule};

struct Extension;

inventory::submit!(Rule::processor(&Extension));

impl Processor for Extension {
    fn order_type(&self) -> &'static str {
        order_type::EXTENSION
    }

    fn kind_rules(&self) -> KindRules {
        KindRules {
            uses: &[OwnTerms, ValidDays],
            requires: &[ValidDays],
            extends: true,
            ..KindRules::USUAL
        }
    }

    fn plan(&self, facts: &Facts) -> Result<Vec<Grant>, PlanError> {
        let item = facts.item()?;
        let (Some(owned), Some(days)) = (facts.extended(item), item.product.valid_days) else {
            return Err(PlanError::new(
                "there is nothing to extend, or no `valid_days` to add",
            ));
        };
        // No paid day may fall in the past.
        let from = owned
            .valid_until
            .map_or(facts.now, |end| end.max(facts.now));
        Ok(vec![Grant::extension(
            item,
            &owned.id,
            from..from + TimeDelta::days(days.into()),
        )])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::sample::{day, holding, paid};
    use crate::{GrantKind, Holding};

    #[test]
    fn the_days_follow_the_end_or_else_today() {
        for (end, new_end) in [("2027-02-10", "2027-02-20"), ("2027-01-01", "2027-02-10")] {
            let mut facts = paid("extension");
            facts.holdings = vec![Holding {
                valid_until: Some(day(end)),
                ..holding(GrantKind::Ticket)
            }];
            let item = &mut facts.order.items[0];
            (item.extends, item.product.valid_days) = (Some("held1".into()), Some(10));
            assert_eq!(
                Extension.plan(&facts).unwrap()[0].valid_until,
                Some(day(new_end))
            );
        }
    }
}
