//! The two extension points: validators judge an order, and a processor plans what it grants.
//!
//! Both are pure functions of [`Facts`]. That lets the same validators run when an order is
//! created, before a charge and on the payment, and leaves every write to the core.

pub(crate) mod facts;
pub(crate) mod grant;
pub(crate) mod kind;
pub(crate) mod registry;
#[cfg(test)]
pub(crate) mod sample;

use crate::domain::messages::Failure;
use facts::Facts;
use grant::Grant;
use kind::KindRules;

/// One rule about whether an order may be paid.
///
/// It runs inside the payment's transaction, so it must not block or do I/O.
pub trait Validator: Sync {
    /// Unique among validators.
    fn name(&self) -> &'static str;

    /// Lower ranks run first, and so name the cause when several object. The built-in ones are
    /// 10, 20, 30, 40 and 50.
    fn rank(&self) -> u16;

    /// Judges the order. [`Facts::payment`] is `None` until money has moved; anything but a pass
    /// then refuses the order or the charge.
    fn check(&self, facts: &Facts) -> Verdict;
}

/// What one type of order grants.
///
/// It runs inside the payment's transaction, so it must not block or do I/O.
pub trait Processor: Sync {
    /// Unique among processors. Products name it as their `kind`.
    fn order_type(&self) -> &'static str;

    /// Plans at least one grant for each item. An error or a panic grants nothing, and the payment
    /// is refunded or held.
    fn plan(&self, facts: &Facts) -> Result<Vec<Grant>, PlanError>;

    /// Only the built-in processors replace this.
    #[doc(hidden)]
    fn kind_rules(&self) -> KindRules {
        KindRules::USUAL
    }
}

/// A validator's answer. Any skip outranks any reject, so a replay is never refunded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict(pub(crate) VerdictKind);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum VerdictKind {
    Pass,
    Skip(Failure),
    Reject(Failure),
}

impl Verdict {
    /// No objection.
    pub const PASS: Self = Self(VerdictKind::Pass);

    pub(crate) const fn skip_as(why: Failure) -> Self {
        Self(VerdictKind::Skip(why))
    }

    pub(crate) const fn reject_as(why: Failure) -> Self {
        Self(VerdictKind::Reject(why))
    }

    /// There is nothing to do. If that leaves taken money undecided, it is held and an incident
    /// opens.
    pub fn skip(code: &'static str, message: impl AsRef<str>) -> Self {
        Self(VerdictKind::Skip(Failure::worded(code, message.as_ref())))
    }

    /// The money must go back. `code` and `message` become the order's `failure`, which the buyer
    /// can read.
    pub fn reject(code: &'static str, message: impl AsRef<str>) -> Self {
        Self(VerdictKind::Reject(Failure::worded(code, message.as_ref())))
    }
}

/// Why a processor could not plan.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct PlanError(String);

impl PlanError {
    /// `message` is shown to operators.
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

/// A validator or processor, as `inventory::submit!` takes it.
pub struct Rule(Registered);

enum Registered {
    Validator(&'static dyn Validator),
    Processor(&'static dyn Processor),
}

impl Rule {
    /// Adds a validator to every order's checks.
    pub const fn validator(validator: &'static dyn Validator) -> Self {
        Self(Registered::Validator(validator))
    }

    /// Adds a type of order.
    pub const fn processor(processor: &'static dyn Processor) -> Self {
        Self(Registered::Processor(processor))
    }
}

inventory::collect!(Rule);
