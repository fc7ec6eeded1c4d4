//! Monthly recurring revenue: what a subscription is worth a month, and what a change in that is called.

use super::access::SubscriptionStatus;
use super::text_enum::text_enum;

text_enum! {
    /// The first seven move MRR by their amount. The others are only counted.
    pub(crate) enum Movement {
        New = "new",
        Upgraded = "upgraded",
        Downgraded = "downgraded",
        /// Reported as a downgrade, to nothing.
        Paused = "paused",
        Cancelled = "cancelled",
        Failed = "failed",
        Returned = "returned",
        TrialStarted = "trial_started",
        TrialConverted = "trial_converted",
        TrialLapsed = "trial_lapsed",
        /// With what its first failed charge was for.
        FellPastDue = "fell_past_due",
        /// With what the overdue renewal paid.
        Recovered = "recovered",
    }
}

impl Movement {
    pub(crate) const OF_MRR: [Self; 7] = [
        Self::New,
        Self::Upgraded,
        Self::Downgraded,
        Self::Paused,
        Self::Cancelled,
        Self::Failed,
        Self::Returned,
    ];

    /// Of a subscription whose MRR falls.
    pub(crate) const fn down(status: SubscriptionStatus) -> Self {
        match status {
            SubscriptionStatus::Canceled => Self::Cancelled,
            SubscriptionStatus::Failed => Self::Failed,
            SubscriptionStatus::Paused => Self::Paused,
            SubscriptionStatus::Active | SubscriptionStatus::PastDue => Self::Downgraded,
        }
    }

    /// Of one that goes up from nothing. `last` is the last to have moved the learner's MRR in that subject.
    pub(crate) const fn up_from_nothing(last: Option<Self>) -> Self {
        match last {
            None => Self::New,
            // A free period has ended.
            Some(Self::Downgraded) => Self::Upgraded,
            Some(_) => Self::Returned,
        }
    }
}

/// `price` is that of its current period. One that is past due keeps the value that it had, so a failed
/// one that is tried again counts only once it has paid.
pub(crate) fn monthly_value(
    status: SubscriptionStatus,
    before: i64,
    price: i64,
    months: u16,
) -> i64 {
    match status {
        SubscriptionStatus::Active => price / i64::from(months.max(1)),
        SubscriptionStatus::PastDue => before,
        _ => 0,
    }
}
