//! A hold.

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use crate::domain::calendar::Timestamp;
use crate::domain::hold::HoldStatus;
use crate::store::entities::hold;

/// A time in which a learner takes no lesson of a subject.
#[derive(Serialize, ToSchema)]
pub(crate) struct Hold {
    id: String,
    learner_id: String,
    subject: String,
    status: HoldStatus,
    from: DateTime<Utc>,
    /// Exclusive.
    until: DateTime<Utc>,
    /// By how many days it moves the tickets and the billing day.
    days: i64,
    /// Null unless support gave it.
    reason: Option<String>,
    created_at: DateTime<Utc>,
}

impl Hold {
    pub(crate) fn new(row: &hold::Model, now: Timestamp) -> Self {
        let (span, row) = (row.span(), row.clone());
        Self {
            id: row.id,
            learner_id: row.learner_id,
            subject: row.subject,
            status: span.status(now),
            from: span.from,
            until: span.until,
            days: span.days().num_days(),
            reason: row.reason,
            created_at: row.created_at,
        }
    }
}
