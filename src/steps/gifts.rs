//! Access that no order here paid for: imported, or given by support.

use chrono::TimeDelta;

use super::access::history;
use super::seats;
use crate::domain::access::GrantKind;
use crate::domain::calendar::Timestamp;
use crate::domain::messages::Complaint;
use crate::domain::product::Product;
use crate::rules::registry::Registry;
use crate::store::entities::{customer, grant};
use crate::store::{StoreError, Tx};

pub(crate) struct Terms {
    pub valid_from: Timestamp,
    pub valid_until: Option<Timestamp>,
    /// The product's, if left out.
    pub lessons: Option<u16>,
    pub lessons_left: Option<u16>,
}

/// What keeps a product from being given on some terms.
pub(crate) enum GiftError {
    Product,
    NoEnd,
    EndsFirst,
    Lessons,
}

impl Terms {
    /// A course's enrollment, or another product's ticket. Nothing is written yet.
    pub(crate) fn draft(
        &self,
        rules: &Registry,
        learner_id: &str,
        product: &Product,
        now: Timestamp,
    ) -> Result<grant::Model, GiftError> {
        let kind_rules = rules.kind_rules(&product.kind);
        let kind = kind_rules.given_as.ok_or(GiftError::Product)?;
        let lessons = match kind {
            GrantKind::Ticket if self.valid_until.is_none() && !kind_rules.is_pack => {
                return Err(GiftError::NoEnd);
            }
            GrantKind::Ticket => self.lessons.unwrap_or(product.lessons),
            _ if self.lessons.max(self.lessons_left) > Some(0) => return Err(GiftError::Lessons),
            _ => 0,
        };
        if self.valid_until.is_some_and(|end| end <= self.valid_from) {
            return Err(GiftError::EndsFirst);
        }
        let blank = grant::Model::new(kind, learner_id, product, now, String::new())
            .with_lessons(lessons, self.lessons_left);
        Ok(grant::Model {
            valid_from: self.valid_from,
            valid_until: self.valid_until.or(product
                .valid_days
                .map(|days| self.valid_from + TimeDelta::days(days.into()))),
            trial: kind_rules.is_trial,
            pack: kind_rules.is_pack,
            ..blank
        })
    }
}

impl GiftError {
    /// The field at fault and its problem. `end` is what the caller calls the field for the end.
    pub(crate) const fn explained(&self, end: &'static str) -> (&'static str, Complaint) {
        match self {
            Self::Product => ("product_id", Complaint::CannotBeGiven),
            Self::NoEnd => (end, Complaint::NeededForTicket),
            Self::EndsFirst => (end, Complaint::BeforeStart),
            Self::Lessons => ("lessons", Complaint::NotForCourse),
        }
    }
}

/// Writes a drafted grant for a learner who is locked.
pub(crate) async fn give(
    tx: &mut Tx,
    learner: &customer::Model,
    draft: grant::Model,
    reason: &str,
) -> Result<grant::Model, StoreError> {
    let level = learner
        .level
        .clone()
        .filter(|_| draft.kind == GrantKind::Ticket);
    let row = grant::Model {
        level,
        reason: Some(reason.to_owned()),
        created_at: tx.now,
        created_by: tx.by(),
        ..draft
    };
    history::insert_as_found(tx, &row).await?;
    if row.kind == GrantKind::Enrollment {
        seats::keep_only(tx, &row.id, &[&row.product_id]).await?;
    }
    Ok(row)
}
