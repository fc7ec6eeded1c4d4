//! A pack of lessons: one ticket, which runs beside any others of its subject.

use chrono::TimeDelta;

use crate::domain::product::order_type;
use crate::rules::kind::Field::{Capacity, HoldDays, Lessons, OwnTerms, StartsAt, ValidDays};
use crate::rules::kind::KindRules;
use crate::{Facts, Grant, PlanError, Processor, Rule};

struct LessonPack;

inventory::submit!(Rule::processor(&LessonPack));

impl Processor for LessonPack {
    fn order_type(&self) -> &'static str {
        order_type::LESSON_PACK
    }

    fn kind_rules(&self) -> KindRules {
        KindRules {
            uses: &[OwnTerms, Lessons, ValidDays, StartsAt, Capacity, HoldDays],
            requires: &[Lessons, ValidDays],
            is_pack: true,
            ..KindRules::TICKETS
        }
    }

    fn plan(&self, facts: &Facts) -> Result<Vec<Grant>, PlanError> {
        let item = facts.item()?;
        let product = &item.product;
        let days = (product.valid_days).ok_or_else(|| PlanError::new("it has no `valid_days`"))?;
        let start = product.start(facts.now);
        let valid = start..start + TimeDelta::days(days.into());
        let ticket = Grant::ticket(item, product.lessons, valid).taught_at(
            facts.learner.level.clone(),
            facts.order.lesson_settings.clone(),
        );
        Ok(vec![Grant {
            pack: true,
            ..ticket
        }])
    }
}
