//! A buyer or a learner. A learner's row is also the lock on all that they order and hold.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;
use crate::domain::contact::Contact;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "customers")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub name: Option<String>,
    pub email: Option<String>,
    pub phone: Option<String>,
    /// What they typed on a hosted page because a PG needed it. It is kept apart from the
    /// merchant's details, so that replacing those does not stop their renewals.
    pub typed_contact: Option<Contact>,
    pub level: Option<String>,
    /// None of their holds lasts longer, so that a payment need not look for one.
    pub held_until: Option<Timestamp>,
    pub updated_at: Timestamp,
    pub updated_by: String,
}

plain_entity!();
