//! The kinds and states of what a learner can hold.

use serde::{Deserialize, Serialize};

use super::calendar::Timestamp;
use super::text_enum::text_enum;

text_enum! {
    /// What a grant gives.
    #[non_exhaustive]
    pub enum GrantKind {
        /// A number of lessons within a span of time.
        Ticket = "ticket" => ["수강권", "ticket"],
        /// Access to a course.
        Enrollment = "enrollment" => ["수강 등록", "enrollment"],
        /// A lesson at a set time.
        Booking = "booking" => ["수업 예약", "booking"],
        /// More time on a ticket or an enrollment.
        Extension = "extension" => ["기간 연장", "extension"],
        /// Something that a merchant's own processor names.
        Custom = "custom" => ["기타 이용 권한", "custom grant"],
    }
}

text_enum! {
    /// Where a subscription stands.
    #[non_exhaustive]
    pub enum SubscriptionStatus {
        /// Paid up, with its next charge planned.
        Active = "active" => ["이용 중", "active"],
        /// Its last renewal was not paid.
        PastDue = "past_due" => ["미납", "past due"],
        /// Not being charged, until it is resumed.
        Paused = "paused" => ["일시 정지", "paused"],
        /// Ended by a cancel or a refund.
        Canceled = "canceled" => ["해지됨", "cancelled"],
        /// Ended because every retry of its renewal failed.
        Failed = "failed" => ["미납으로 종료", "failed"],
    }
}

text_enum! {
    /// Why a learner cannot use something at some time. Those that come nearest to a yes are first.
    pub(crate) enum Obstacle {
        OnHold = "on_hold",
        Frozen = "frozen",
        NoLessonsLeft = "no_lessons_left",
        Upcoming = "upcoming",
        Expired = "expired",
        Revoked = "revoked",
        NotOwned = "not_owned",
    }
}

impl GrantKind {
    pub(crate) const fn id_prefix(self) -> &'static str {
        match self {
            Self::Ticket => "tk",
            Self::Enrollment => "en",
            Self::Booking => "bk",
            Self::Extension => "ex",
            Self::Custom => "gr",
        }
    }
}

impl SubscriptionStatus {
    pub(crate) fn running() -> impl Iterator<Item = Self> {
        Self::ALL
            .iter()
            .copied()
            .filter(|status| !status.has_ended())
    }

    pub(crate) const fn has_ended(self) -> bool {
        matches!(self, Self::Canceled | Self::Failed)
    }
}

/// A subscriber's agreement to pay more.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub(crate) struct Consent {
    /// Of the next charge.
    pub amount: i64,
    /// Of a period that no coupon lowers.
    pub price: i64,
    #[schema(value_type = String, format = DateTime)]
    pub given_at: Timestamp,
    pub recorded_by: String,
}
