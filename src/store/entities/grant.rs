//! A ticket, enrollment, booking or custom entitlement.

use sea_orm::entity::prelude::*;

use super::hold;
use crate::domain::access::{GrantKind, Obstacle};
use crate::domain::calendar::Timestamp;
use crate::domain::ids::{OrderId, new_id_at};
use crate::domain::product::Product;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "grants")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub kind: GrantKind,
    pub learner_id: String,
    pub product_id: String,
    pub subject: String,
    pub order_id: Option<OrderId>,
    pub item: Option<i32>,
    pub payment_id: Option<String>,
    pub subscription_id: Option<String>,
    pub period: Option<i32>,
    pub previous_id: Option<String>,
    /// What must be in force for this to be: an upgrade's period or the upgrade before, or what an
    /// extension extends.
    pub rests_on: Option<String>,
    pub trial: bool,
    /// Whether it is a month of a package that was bought here.
    pub package: bool,
    /// Whether it is a pack of lessons, which runs beside the subject's other tickets.
    pub pack: bool,
    /// Whether it is a ticket of a product that counts no lessons. An upgrade can have none for
    /// another reason: that it adds none.
    pub unlimited: bool,
    pub lessons: i32,
    pub lessons_left: i32,
    /// Lessons that are gone with no use on record: taken before an import, or removed by support.
    pub written_off: i32,
    /// Those of `lessons` that support gave. They are worth nothing in a refund.
    pub lessons_added: i32,
    /// Those of `lessons` that came from the ticket before. They are worth nothing in a refund either.
    pub carried_in: i32,
    /// Those that went to the next ticket.
    pub carried_out: i32,
    /// This and `hold_days` are its product's, as it was.
    pub carry_over: i32,
    pub hold_days: i32,
    /// Its end before free days or an extension moved it, which a refund still goes by.
    pub sold_until: Option<Timestamp>,
    /// Why it was given, if no order paid for it.
    pub reason: Option<String>,
    pub level: Option<String>,
    pub lesson_settings: Option<Json>,
    pub lesson_at: Option<Timestamp>,
    pub progress: i32,
    /// `{name, data}`.
    pub custom: Option<Json>,
    pub valid_from: Timestamp,
    pub valid_until: Option<Timestamp>,
    /// The pending refund that covers it.
    pub frozen_by: Option<String>,
    pub revoked_at: Option<Timestamp>,
    pub created_at: Timestamp,
    pub created_by: String,
}

plain_entity!();

/// Where a grant stands at some time. A frozen one stands as it did before.
#[derive(Clone, Copy)]
pub(crate) enum Standing {
    Upcoming,
    Active,
    Expired,
    Revoked,
}

impl Model {
    /// A grant of `product` that starts `now`, and has no lessons, end or order yet.
    pub(crate) fn new(
        kind: GrantKind,
        learner_id: &str,
        product: &Product,
        now: Timestamp,
        by: String,
    ) -> Self {
        Self {
            id: new_id_at(kind.id_prefix(), now),
            kind,
            learner_id: learner_id.to_owned(),
            product_id: product.id.clone(),
            subject: product.subject_or_id().to_owned(),
            order_id: None,
            item: None,
            payment_id: None,
            subscription_id: None,
            period: None,
            previous_id: None,
            rests_on: None,
            trial: false,
            package: false,
            pack: false,
            unlimited: kind == GrantKind::Ticket && product.lessons == 0,
            lessons: 0,
            lessons_left: 0,
            written_off: 0,
            lessons_added: 0,
            carried_in: 0,
            carried_out: 0,
            carry_over: product.carry_over.into(),
            hold_days: product.hold_days.into(),
            sold_until: None,
            reason: None,
            level: None,
            lesson_settings: None,
            lesson_at: None,
            progress: 0,
            custom: None,
            valid_from: now,
            valid_until: None,
            frozen_by: None,
            revoked_at: None,
            created_at: now,
            created_by: by,
        }
    }

    /// The same with `left` of at least `lessons` lessons.
    pub(crate) fn with_lessons(self, lessons: u16, left: Option<u16>) -> Self {
        let left = left.unwrap_or(lessons);
        let lessons = lessons.max(left);
        Self {
            unlimited: self.unlimited && lessons == 0,
            lessons: lessons.into(),
            lessons_left: left.into(),
            written_off: (lessons - left).into(),
            ..self
        }
    }

    pub(crate) fn sold_end(&self) -> Option<Timestamp> {
        self.sold_until.or(self.valid_until)
    }

    pub(crate) const fn lessons_sold(&self) -> i32 {
        self.lessons - self.lessons_added - self.carried_in
    }

    /// Whether it is a subscription's period or a month of a package, which follow one another.
    pub(crate) const fn is_queued(&self) -> bool {
        (self.package || self.period.is_some()) && !self.trial
    }

    /// What keeps it from being used at `time`, given the learner's `holds`.
    pub(crate) fn obstacle(&self, time: Timestamp, holds: &[hold::Model]) -> Option<Obstacle> {
        let is_held = |hold: &hold::Model| hold.subject == self.subject && hold.span().covers(time);
        Some(match self.standing(time) {
            Standing::Revoked => Obstacle::Revoked,
            Standing::Expired => Obstacle::Expired,
            _ if holds.iter().any(is_held) => Obstacle::OnHold,
            Standing::Upcoming => Obstacle::Upcoming,
            Standing::Active if self.frozen_by.is_some() => Obstacle::Frozen,
            Standing::Active
                if self.kind == GrantKind::Ticket && !self.unlimited && self.lessons_left == 0 =>
            {
                Obstacle::NoLessonsLeft
            }
            Standing::Active => return None,
        })
    }

    pub(crate) fn is_upgrade(&self) -> bool {
        self.kind == GrantKind::Ticket && self.rests_on.is_some()
    }

    /// Whether both are valid at some time.
    pub(crate) fn shares_days_with(&self, other: &Self) -> bool {
        let starts_in_time =
            |one: &Self, other: &Self| other.valid_until.is_none_or(|end| one.valid_from < end);
        starts_in_time(self, other) && starts_in_time(other, self)
    }

    pub(crate) fn standing(&self, now: Timestamp) -> Standing {
        if self.revoked_at.is_some() {
            Standing::Revoked
        } else if now < self.valid_from {
            Standing::Upcoming
        } else if self.valid_until.is_some_and(|end| end <= now) {
            Standing::Expired
        } else {
            Standing::Active
        }
    }

    /// Whether both give the same product at some time.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        (self.kind, &self.product_id) == (other.kind, &other.product_id)
            && self.revoked_at.or(other.revoked_at).is_none()
            && self.shares_days_with(other)
    }
}
