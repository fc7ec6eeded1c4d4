//! What a processor asks the core to give.

use std::ops::Range;

use serde_json::Value;

use super::PlanError;
use super::facts::Item;
use crate::domain::access::GrantKind;
use crate::domain::calendar::{Timestamp, is_storable, months_after};
use crate::domain::periods::BillingDate;

/// One piece of access for one item. The core stores it, lists it among the learner's
/// entitlements, and revokes it if the payment goes back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grant {
    pub(crate) kind: GrantKind,
    pub(crate) item: i32,
    pub(crate) valid_from: Option<Timestamp>,
    pub(crate) valid_until: Option<Timestamp>,
    pub(crate) lessons: Option<u16>,
    pub(crate) level: Option<String>,
    pub(crate) lesson_settings: Option<Value>,
    pub(crate) lesson_at: Option<Timestamp>,
    pub(crate) custom: Option<(&'static str, Value)>,
    pub(crate) trial: bool,
    /// The ticket that this one continues, or what an extension extends. Within a plan, the core
    /// links each ticket to the one before.
    pub(crate) previous_id: Option<String>,
    /// The number of the subscription period that this ticket is, and the billing date after it. The
    /// first period starts the subscription.
    pub(crate) period: Option<(i32, BillingDate)>,
    /// What must be in force for this to be.
    pub(crate) rests_on: Option<String>,
    /// Whether it is a month of a package.
    pub(crate) package: bool,
    /// Whether it is a pack of lessons, which runs beside the subject's other tickets.
    pub(crate) pack: bool,
    /// The subscription whose renewal must wait for it.
    pub(crate) delays: Option<String>,
}

impl Grant {
    const fn new(kind: GrantKind, item: &Item) -> Self {
        Self {
            kind,
            item: item.position,
            valid_from: None,
            valid_until: None,
            lessons: None,
            level: None,
            lesson_settings: None,
            lesson_at: None,
            custom: None,
            trial: false,
            previous_id: None,
            period: None,
            rests_on: None,
            package: false,
            pack: false,
            delays: None,
        }
    }

    /// A ticket of `lessons` lessons, to be used within `valid`.
    pub fn ticket(item: &Item, lessons: u16, valid: Range<Timestamp>) -> Self {
        Self {
            lessons: Some(lessons),
            valid_from: Some(valid.start),
            valid_until: Some(valid.end),
            ..Self::new(GrantKind::Ticket, item)
        }
    }

    /// An enrollment in the item's course.
    pub const fn enrollment(item: &Item) -> Self {
        Self::new(GrantKind::Enrollment, item)
    }

    /// The booking of a lesson.
    pub fn booking(item: &Item, lesson_at: Timestamp) -> Self {
        Self {
            lesson_at: Some(lesson_at),
            ..Self::new(GrantKind::Booking, item)
        }
    }

    /// Adds the span `added` to the grant whose id is `extended`.
    pub(crate) fn extension(item: &Item, extended: &str, added: Range<Timestamp>) -> Self {
        Self {
            valid_from: Some(added.start),
            valid_until: Some(added.end),
            previous_id: Some(extended.to_owned()),
            rests_on: Some(extended.to_owned()),
            ..Self::new(GrantKind::Extension, item)
        }
    }

    /// Access of the merchant's own kind. `name` and `data` appear as given among the learner's
    /// `custom` entitlements.
    pub fn custom(item: &Item, name: &'static str, data: Value) -> Self {
        Self {
            custom: Some((name, data)),
            ..Self::new(GrantKind::Custom, item)
        }
    }

    /// Ends the grant at `end`.
    #[must_use]
    pub const fn until(mut self, end: Timestamp) -> Self {
        self.valid_until = Some(end);
        self
    }

    /// Records the level and settings that a ticket's lessons are given at.
    #[must_use]
    pub(crate) fn taught_at(self, level: Option<String>, lesson_settings: Option<Value>) -> Self {
        Self {
            level,
            lesson_settings,
            ..self
        }
    }

    pub(crate) fn has_sound_times(&self) -> bool {
        [self.valid_from, self.valid_until, self.lesson_at]
            .into_iter()
            .flatten()
            .all(is_storable)
            && self
                .valid_from
                .zip(self.valid_until)
                .is_none_or(|(from, until)| from < until)
    }
}

/// The span of `months` months that starts `skipped` months after `anchor`.
pub(crate) fn span(
    anchor: Timestamp,
    skipped: u32,
    months: u16,
) -> Result<Range<Timestamp>, PlanError> {
    let edges =
        months_after(anchor, skipped).zip(months_after(anchor, skipped + u32::from(months)));
    let outside = || {
        PlanError::new(format!(
            "{skipped} months after {anchor} is outside the calendar"
        ))
    };
    edges.map(|(start, end)| start..end).ok_or_else(outside)
}
