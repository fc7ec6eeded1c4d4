//! The kinds and states of what a learner can hold.

use super::text_enum::text_enum;

text_enum! {
    /// What a grant gives.
    #[non_exhaustive]
    pub enum GrantKind {
        /// A number of lessons within a span of time.
        Ticket = "ticket",
        /// Access to a course.
        Enrollment = "enrollment",
        /// A lesson at a set time.
        Booking = "booking",
        /// More time on a ticket or an enrollment.
        Extension = "extension",
        /// Something that a merchant's own processor names.
        Custom = "custom",
    }
}

text_enum! {
    /// Where a subscription stands.
    #[non_exhaustive]
    pub enum SubscriptionStatus {
        /// Paid up, with its next charge planned.
        Active = "active",
        /// Its last renewal was not paid.
        PastDue = "past_due",
        /// Ended.
        Canceled = "canceled",
    }
}

impl SubscriptionStatus {
    pub(crate) const fn has_ended(self) -> bool {
        matches!(self, Self::Canceled)
    }
}
