//! A merchant's own hanbeon: it also sells study-room passes, and keeps advanced courses for
//! learners who have taken a level test.
//!
//! It has every command of the `hanbeon` binary: `cargo run --example study_room -- demo`.

use std::process::ExitCode;

use chrono::TimeDelta;
use hanbeon::{Facts, Grant, PlanError, Processor, Rule, Validator, Verdict};
use serde_json::json;

/// Products of kind `study_room` grant a pass for the product's `valid_days`.
struct StudyRoom;

inventory::submit!(Rule::processor(&StudyRoom));

impl Processor for StudyRoom {
    fn order_type(&self) -> &'static str {
        "study_room"
    }

    fn plan(&self, facts: &Facts) -> Result<Vec<Grant>, PlanError> {
        let item = facts.item()?;
        let days = item
            .product
            .valid_days
            .ok_or_else(|| PlanError::new("a study room needs `valid_days`"))?;
        let seat = facts
            .order
            .metadata
            .as_ref()
            .and_then(|metadata| metadata.get("seat"));
        let pass = Grant::custom(item, "study_room_pass", json!({ "seat": seat }));
        Ok(vec![pass.until(facts.now + TimeDelta::days(days.into()))])
    }
}

/// Runs when the order is created, so the buyer is turned away before paying, and again on the
/// payment.
struct LevelTestFirst;

inventory::submit!(Rule::validator(&LevelTestFirst));

impl Validator for LevelTestFirst {
    fn name(&self) -> &'static str {
        "level_test_first"
    }

    fn rank(&self) -> u16 {
        60
    }

    fn check(&self, facts: &Facts) -> Verdict {
        let advanced = facts
            .order
            .items
            .iter()
            .any(|item| item.product.id.starts_with("advanced-"));
        if advanced && facts.learner.level.is_none() {
            Verdict::reject(
                "level_test_needed",
                "take the level test before an advanced course",
            )
        } else {
            Verdict::PASS
        }
    }
}

fn main() -> ExitCode {
    hanbeon::run()
}
