//! What a learner holds. Statuses that depend on the time are worked out when they are read.

use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::{BookedLesson, Hold, Subscription};
use crate::domain::access::GrantKind;
use crate::domain::calendar::Timestamp;
use crate::domain::ids::OrderId;
use crate::store::entities::grant::Standing;
use crate::store::entities::{grant, hold, lesson_use, subscription};

/// Everything that a learner holds or has held, oldest first.
#[derive(Default, Serialize, ToSchema)]
pub(crate) struct Entitlements {
    subscriptions: Vec<Subscription>,
    tickets: Vec<Ticket>,
    enrollments: Vec<Enrollment>,
    bookings: Vec<Booking>,
    extensions: Vec<Extension>,
    /// What a merchant's own processors granted.
    custom: Vec<CustomAccess>,
    holds: Vec<Hold>,
    /// Only those that are still to come, soonest first.
    booked_lessons: Vec<BookedLesson>,
}

/// What every kind of grant shows.
#[derive(Serialize, ToSchema)]
struct Access {
    id: String,
    kind: GrantKind,
    product_id: String,
    /// The product's subject, or else its id.
    subject: String,
    learner_id: String,
    order_id: Option<OrderId>,
    status: AccessStatus,
    /// True while a refund that covers it is pending. It cannot be used meanwhile.
    frozen: bool,
    valid_from: DateTime<Utc>,
    /// Exclusive.
    valid_until: Option<DateTime<Utc>>,
}

/// A booking is `booked` or `canceled`; the other kinds use the rest.
#[derive(Clone, Copy, PartialEq, Serialize, serde::Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum AccessStatus {
    Upcoming,
    Active,
    Expired,
    Revoked,
    Booked,
    Canceled,
}

/// A number of lessons within a span of time.
#[derive(Serialize, ToSchema)]
pub(crate) struct Ticket {
    #[serde(flatten)]
    access: Access,
    subscription_id: Option<String>,
    previous_ticket_id: Option<String>,
    trial: bool,
    /// Whether its product counts no lessons.
    unlimited: bool,
    /// With those that were carried over to it.
    lessons: i32,
    /// Without those that are booked.
    lessons_left: i32,
    /// Unused lessons that came from the ticket before.
    lessons_carried_in: i32,
    /// Those that went to the next.
    lessons_carried_out: i32,
    level: Option<String>,
    #[schema(value_type = Option<Object>)]
    lesson_settings: Option<Value>,
}

/// Access to a course.
#[derive(Serialize, ToSchema)]
pub(crate) struct Enrollment {
    #[serde(flatten)]
    access: Access,
    /// Percent.
    progress: i32,
}

/// A lesson at a set time.
#[derive(Serialize, ToSchema)]
pub(crate) struct Booking {
    #[serde(flatten)]
    access: Access,
    lesson_at: Option<DateTime<Utc>>,
}

/// Time that was added to a ticket or an enrollment, whose own `valid_until` includes it.
#[derive(Serialize, ToSchema)]
pub(crate) struct Extension {
    #[serde(flatten)]
    access: Access,
    entitlement_id: Option<String>,
}

/// Access of a merchant's own kind.
#[derive(Serialize, ToSchema)]
pub(crate) struct CustomAccess {
    #[serde(flatten)]
    access: Access,
    name: Option<String>,
    data: Option<Value>,
}

/// Any one grant; its `kind` says which.
#[derive(Serialize, ToSchema)]
#[serde(untagged)]
pub(crate) enum Entitlement {
    Ticket(Ticket),
    Enrollment(Enrollment),
    Booking(Booking),
    Extension(Extension),
    Custom(CustomAccess),
}

impl AccessStatus {
    pub(crate) fn of(grant: &grant::Model, now: Timestamp) -> Self {
        match (grant.kind, grant.standing(now)) {
            (GrantKind::Booking, Standing::Revoked) => AccessStatus::Canceled,
            (GrantKind::Booking, _) => AccessStatus::Booked,
            (_, Standing::Upcoming) => AccessStatus::Upcoming,
            (_, Standing::Active) => AccessStatus::Active,
            (_, Standing::Expired) => AccessStatus::Expired,
            (_, Standing::Revoked) => AccessStatus::Revoked,
        }
    }
}

impl Access {
    fn new(grant: &grant::Model, now: Timestamp) -> Self {
        Self {
            id: grant.id.clone(),
            kind: grant.kind,
            product_id: grant.product_id.clone(),
            subject: grant.subject.clone(),
            learner_id: grant.learner_id.clone(),
            order_id: grant.order_id.clone(),
            status: AccessStatus::of(grant, now),
            frozen: grant.frozen_by.is_some(),
            valid_from: grant.valid_from,
            valid_until: grant.valid_until,
        }
    }
}

impl Ticket {
    pub(crate) fn new(grant: &grant::Model, now: Timestamp) -> Self {
        Self {
            access: Access::new(grant, now),
            subscription_id: grant.subscription_id.clone(),
            previous_ticket_id: grant.previous_id.clone(),
            trial: grant.trial,
            unlimited: grant.unlimited,
            lessons: grant.lessons,
            lessons_left: grant.lessons_left,
            lessons_carried_in: grant.carried_in,
            lessons_carried_out: grant.carried_out,
            level: grant.level.clone(),
            lesson_settings: grant.lesson_settings.clone(),
        }
    }
}

impl Enrollment {
    pub(crate) fn new(grant: &grant::Model, now: Timestamp) -> Self {
        Self {
            access: Access::new(grant, now),
            progress: grant.progress,
        }
    }
}

impl Entitlement {
    pub(crate) fn new(grant: &grant::Model, now: Timestamp) -> Self {
        let access = Access::new(grant, now);
        let custom = |field| grant.custom.as_ref()?.get(field);
        match grant.kind {
            GrantKind::Ticket => Self::Ticket(Ticket::new(grant, now)),
            GrantKind::Enrollment => Self::Enrollment(Enrollment::new(grant, now)),
            GrantKind::Booking => Self::Booking(Booking {
                access,
                lesson_at: grant.lesson_at,
            }),
            GrantKind::Extension => Self::Extension(Extension {
                access,
                entitlement_id: grant.previous_id.clone(),
            }),
            GrantKind::Custom => Self::Custom(CustomAccess {
                access,
                name: custom("name").and_then(Value::as_str).map(str::to_owned),
                data: custom("data").cloned(),
            }),
        }
    }
}

impl Entitlements {
    pub(crate) fn new(
        subscriptions: &[subscription::Model],
        grants: &[grant::Model],
        holds: &[hold::Model],
        booked: &[lesson_use::Model],
        now: Timestamp,
    ) -> Self {
        let on_its_ticket = |lesson: &lesson_use::Model| {
            let ticket = grants.iter().find(|grant| grant.id == lesson.ticket_id)?;
            Some(BookedLesson::new(lesson, ticket))
        };
        let mut all = Self {
            holds: holds.iter().map(|hold| Hold::new(hold, now)).collect(),
            booked_lessons: booked.iter().filter_map(on_its_ticket).collect(),
            subscriptions: subscriptions.iter().map(Into::into).collect(),
            ..Self::default()
        };
        for grant in grants {
            match Entitlement::new(grant, now) {
                Entitlement::Ticket(ticket) => all.tickets.push(ticket),
                Entitlement::Enrollment(enrollment) => all.enrollments.push(enrollment),
                Entitlement::Booking(booking) => all.bookings.push(booking),
                Entitlement::Extension(extension) => all.extensions.push(extension),
                Entitlement::Custom(custom) => all.custom.push(custom),
            }
        }
        all
    }
}
