//! One lesson taken from a ticket.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "lesson_uses")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub ticket_id: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub lesson_id: String,
    pub given_back: bool,
    /// Its time, if it was booked ahead.
    pub lesson_at: Option<Timestamp>,
    pub updated_at: Timestamp,
    pub updated_by: String,
}

plain_entity!();
