//! What differs by a product's kind, besides what it grants. Each kind's processor has its own.

use crate::domain::access::GrantKind;
use crate::domain::policy::RefundPolicy;

/// How the products of one [`Processor`](super::Processor) are checked, ordered and given.
#[derive(Clone, Copy, Debug)]
pub struct KindRules {
    /// For a product that names none.
    pub(crate) refund_policy: RefundPolicy,
    /// For a product that names none.
    pub(crate) lessons: u16,
    pub(crate) least_price: i64,
    /// Whether several such products can be in one order.
    pub(crate) shares_an_order: bool,
    /// Whether an order may have a `lesson_at`.
    pub(crate) books_a_lesson: bool,
    /// Whether it adds its `valid_days` to an entitlement that the learner has.
    pub(crate) extends: bool,
    /// What support or an import gives for it without a payment, if it can be given.
    pub(crate) given_as: Option<GrantKind>,
    /// Whether its ticket is the learner's one trial.
    pub(crate) is_trial: bool,
}

impl KindRules {
    /// Those of a merchant's own kind.
    pub(crate) const USUAL: Self = Self {
        refund_policy: RefundPolicy::Course,
        lessons: 0,
        least_price: 0,
        shares_an_order: false,
        books_a_lesson: true,
        extends: false,
        given_as: None,
        is_trial: false,
    };

    /// Those of a kind that grants tickets for lessons.
    pub(crate) const TICKETS: Self = Self {
        refund_policy: RefundPolicy::Lessons,
        books_a_lesson: false,
        given_as: Some(GrantKind::Ticket),
        ..Self::USUAL
    };
}
