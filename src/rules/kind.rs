//! What differs by a product's kind, besides what it grants. Each kind's processor has its own.

use crate::domain::access::GrantKind;
use crate::domain::policy::RefundPolicy;

/// A product's field that only some kinds use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Field {
    Lessons,
    IntervalMonths,
    TicketCount,
    ValidDays,
    StartsAt,
    Capacity,
    CarryOver,
    HoldDays,
    /// `trial_days` and `trial_lessons`.
    Trial,
    Includes,
    /// `tax_free`, `subject`, `scope`, `seller_id` and `refund_policy`, which a bundle's courses each have.
    OwnTerms,
}

/// How the products of one [`Processor`](super::Processor) are checked, ordered and given.
#[derive(Clone, Copy, Debug)]
pub struct KindRules {
    /// For a product that names none.
    pub(crate) refund_policy: RefundPolicy,
    /// For a product that names none.
    pub(crate) lessons: u16,
    pub(crate) least_price: i64,
    /// Any other must have its default value.
    pub(crate) uses: &'static [Field],
    /// Those of them that must not.
    pub(crate) requires: &'static [Field],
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
    /// Whether its ticket runs beside the subject's others, and delays none.
    pub(crate) is_pack: bool,
}

impl KindRules {
    /// Those of a merchant's own kind.
    pub(crate) const USUAL: Self = Self {
        refund_policy: RefundPolicy::Course,
        lessons: 0,
        least_price: 0,
        uses: &[
            Field::OwnTerms,
            Field::Lessons,
            Field::ValidDays,
            Field::Capacity,
        ],
        requires: &[],
        shares_an_order: false,
        books_a_lesson: true,
        extends: false,
        given_as: None,
        is_trial: false,
        is_pack: false,
    };

    /// A bundle has no processor, since its order holds only its courses.
    pub(crate) const BUNDLE: Self = Self {
        uses: &[Field::Includes],
        requires: &[Field::Includes],
        shares_an_order: true,
        ..Self::USUAL
    };

    /// Those of a kind that grants tickets for lessons.
    pub(crate) const TICKETS: Self = Self {
        refund_policy: RefundPolicy::Lessons,
        books_a_lesson: false,
        given_as: Some(GrantKind::Ticket),
        ..Self::USUAL
    };
}
