//! A lesson that is booked ahead.

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use crate::store::entities::{grant, lesson_use};

/// A lesson that has been taken from a ticket before its time.
#[derive(Serialize, ToSchema)]
pub(crate) struct BookedLesson {
    lesson_id: String,
    lesson_at: Option<DateTime<Utc>>,
    ticket_id: String,
    learner_id: String,
    subject: String,
}

impl BookedLesson {
    pub(crate) fn new(lesson: &lesson_use::Model, ticket: &grant::Model) -> Self {
        Self {
            lesson_id: lesson.lesson_id.clone(),
            lesson_at: lesson.lesson_at,
            ticket_id: ticket.id.clone(),
            learner_id: ticket.learner_id.clone(),
            subject: ticket.subject.clone(),
        }
    }
}
