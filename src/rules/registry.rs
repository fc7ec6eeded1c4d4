//! The rules that were linked into this binary, and how their answers combine.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::facts::Facts;
use super::grant::Grant;
use super::kind::KindRules;
use super::{PlanError, Processor, Registered, Rule, Validator, VerdictKind};
use crate::domain::language::Phrase;
use crate::domain::messages::{ErrorCause, Failure};
use crate::domain::product::{BUNDLE_KIND, SUBSCRIPTION_KIND, order_type};

/// Products of these kinds never reach a processor of that name.
const KINDS_WITHOUT_PROCESSOR: [&str; 2] = [SUBSCRIPTION_KIND, BUNDLE_KIND];

#[derive(Debug, thiserror::Error)]
#[error("two {kind}s are registered as `{name}`; rename one of them")]
pub(crate) struct NameClash {
    kind: &'static str,
    name: &'static str,
}

/// An error in granting, as opposed to a rule that says no.
#[derive(Debug, thiserror::Error)]
#[error("{}", ErrorCause::from(self).in_english())]
pub(crate) enum Fault {
    NoProcessor(String),
    Panicked {
        rule: &'static str,
        message: String,
    },
    Plan(&'static str, PlanError),
    /// The database refused the grants.
    Refused(String),
}

impl From<&Fault> for ErrorCause {
    fn from(fault: &Fault) -> Self {
        match fault {
            Fault::NoProcessor(order_type) => Self::NoProcessor {
                order_type: order_type.clone(),
            },
            Fault::Panicked { rule, message } => Self::RulePanicked {
                rule: (*rule).to_owned(),
                detail: message.clone(),
            },
            Fault::Plan(processor, error) => Self::ProcessorFailed {
                processor: (*processor).to_owned(),
                detail: error.to_string(),
            },
            Fault::Refused(detail) => Self::GrantsRefused {
                detail: detail.clone(),
            },
        }
    }
}

/// What the validators say together.
#[derive(Debug)]
pub(crate) enum Judgement {
    Pass,
    Skip(Failure),
    Reject(Failure),
    Fault(Fault),
}

pub(crate) struct Registry {
    validators: Vec<&'static dyn Validator>,
    processors: BTreeMap<&'static str, &'static dyn Processor>,
}

impl Registry {
    pub(crate) fn linked() -> Result<Self, NameClash> {
        Self::of(inventory::iter::<Rule>)
    }

    fn of<'a>(rules: impl IntoIterator<Item = &'a Rule>) -> Result<Self, NameClash> {
        let mut registry = Self {
            validators: Vec::new(),
            processors: BTreeMap::new(),
        };
        let mut taken = BTreeSet::from(KINDS_WITHOUT_PROCESSOR.map(|kind| ("processor", kind)));
        for rule in rules {
            let (kind, name) = match rule.0 {
                Registered::Validator(validator) => {
                    registry.validators.push(validator);
                    ("validator", validator.name())
                }
                Registered::Processor(processor) => {
                    registry
                        .processors
                        .insert(processor.order_type(), processor);
                    ("processor", processor.order_type())
                }
            };
            if !taken.insert((kind, name)) {
                return Err(NameClash { kind, name });
            }
        }
        registry
            .validators
            .sort_by_key(|validator| (validator.rank(), validator.name()));
        Ok(registry)
    }

    /// The values that a product's `kind` may take.
    pub(crate) fn product_kinds(&self) -> Vec<&'static str> {
        let one_off = self
            .processors
            .keys()
            .copied()
            .filter(|name| !order_type::is_recurring(name));
        KINDS_WITHOUT_PROCESSOR.into_iter().chain(one_off).collect()
    }

    /// A kind that this process lacks has the usual ones.
    pub(crate) fn kind_rules(&self, kind: &str) -> KindRules {
        if kind == BUNDLE_KIND {
            return KindRules::BUNDLE;
        }
        let processor = self.processors.get(order_type::of_kind(kind));
        processor.map_or(KindRules::USUAL, |processor| processor.kind_rules())
    }

    /// Any skip outranks any reject, and a reject outranks a validator's panic.
    pub(crate) fn judge(&self, facts: &Facts) -> Judgement {
        let (mut rejection, mut fault) = (None, None);
        for validator in &self.validators {
            match contain(validator.name(), || validator.check(facts).0) {
                Ok(VerdictKind::Pass) => {}
                Ok(VerdictKind::Skip(reason)) => return Judgement::Skip(reason),
                Ok(VerdictKind::Reject(reason)) => rejection = rejection.or(Some(reason)),
                Err(panicked) => fault = fault.or(Some(panicked)),
            }
        }
        rejection
            .map(Judgement::Reject)
            .or(fault.map(Judgement::Fault))
            .unwrap_or(Judgement::Pass)
    }

    pub(crate) fn processor(&self, order_type: &str) -> Result<&'static dyn Processor, Fault> {
        self.processors
            .get(order_type)
            .copied()
            .ok_or_else(|| Fault::NoProcessor(order_type.to_owned()))
    }

    pub(crate) fn plan(&self, facts: &Facts) -> Result<Vec<Grant>, Fault> {
        let order = &facts.order;
        let processor = self.processor(&order.order_type)?;
        let name = processor.order_type();
        let grants =
            contain(name, || processor.plan(facts))?.map_err(|error| Fault::Plan(name, error))?;
        let unsound = |problem: &str| Err(Fault::Plan(name, PlanError::new(problem)));
        if order
            .items
            .iter()
            .any(|item| grants.iter().all(|grant| grant.item != item.position))
        {
            return unsound("it granted nothing for an item");
        }
        if !grants.iter().all(Grant::has_sound_times) {
            return unsound("a grant ends before it starts, or outside the calendar");
        }
        Ok(grants)
    }
}

/// Turns a rule's panic into a fault. Rules only read their facts, so nothing is left half-changed.
fn contain<T>(rule: &'static str, call: impl FnOnce() -> T) -> Result<T, Fault> {
    catch_unwind(AssertUnwindSafe(call)).map_err(|payload| {
        let text = payload.downcast_ref::<&str>().copied();
        let text = text.or_else(|| payload.downcast_ref::<String>().map(String::as_str));
        Fault::Panicked {
            rule,
            message: text.unwrap_or("no message").to_owned(),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::{Verdict, sample};

    struct Says(&'static str, u16, fn() -> Verdict);

    impl Validator for Says {
        fn name(&self) -> &'static str {
            self.0
        }
        fn rank(&self) -> u16 {
            self.1
        }
        fn check(&self, _: &Facts) -> Verdict {
            self.2()
        }
    }

    const PANICS: Rule = Rule::validator(&Says("panics", 1, || panic!("boom")));
    const REJECTS: Rule = Rule::validator(&Says("rejects", 2, || Verdict::reject("first", "")));
    const REJECTS_LATER: Rule =
        Rule::validator(&Says("later", 3, || Verdict::reject("second", "")));
    const SKIPS: Rule = Rule::validator(&Says("skips", 4, || Verdict::skip("skipped", "")));

    fn judge(rules: &[Rule]) -> Judgement {
        Registry::of(rules).unwrap().judge(&sample::paid("course"))
    }

    fn files_in(folder: &str) -> BTreeSet<String> {
        let entries =
            std::fs::read_dir(format!("{}/{folder}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let stems = entries.map(|entry| {
            entry
                .unwrap()
                .path()
                .file_stem()
                .unwrap()
                .to_str()
                .unwrap()
                .to_owned()
        });
        stems.filter(|stem| stem != "mod").collect()
    }

    #[test]
    fn a_skip_outranks_a_reject_which_outranks_a_panic() {
        assert!(matches!(
            judge(&[PANICS, REJECTS, SKIPS]),
            Judgement::Skip(_)
        ));
        assert!(
            matches!(judge(&[REJECTS_LATER, PANICS, REJECTS]), Judgement::Reject(why) if why.code_text() == "first")
        );
        assert!(matches!(
            judge(&[PANICS]),
            Judgement::Fault(Fault::Panicked { rule: "panics", .. })
        ));
    }

    #[test]
    fn a_clash_of_names_is_refused() {
        let error = Registry::of(&[SKIPS, SKIPS]).err().unwrap();
        assert_eq!(
            error.to_string(),
            "two validators are registered as `skips`; rename one of them"
        );
    }

    #[test]
    fn every_file_in_the_rule_folders_is_registered_under_its_name() {
        let registry = Registry::linked().unwrap();
        let validators: Vec<_> = registry
            .validators
            .iter()
            .map(|v| v.name().to_owned())
            .collect();
        assert_eq!(
            validators,
            ["amount", "duplicate", "card", "status", "lesson"]
        );
        assert_eq!(files_in("validators"), validators.into_iter().collect());
        assert_eq!(
            files_in("processors"),
            registry
                .processors
                .keys()
                .map(|&name| name.to_owned())
                .collect()
        );
    }

    #[test]
    fn a_plan_that_gives_nothing_is_a_fault() {
        struct Empty;
        impl Processor for Empty {
            fn order_type(&self) -> &'static str {
                "empty"
            }
            fn plan(&self, _: &Facts) -> Result<Vec<Grant>, PlanError> {
                Ok(Vec::new())
            }
        }
        let fault = Registry::of(&[Rule::processor(&Empty)])
            .unwrap()
            .plan(&sample::paid("empty"))
            .unwrap_err();
        assert_eq!(
            fault.to_string(),
            "the `empty` processor failed: it granted nothing for an item"
        );
    }
}
