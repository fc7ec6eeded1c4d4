//! One line of a grant's history.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;
use crate::domain::grant_history::ChangeKind;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "grant_changes")]
pub(crate) struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub grant_id: String,
    pub kind: ChangeKind,
    /// How the lessons left changed, or the new progress in percent.
    pub amount: i32,
    /// The lesson, or the extension or the hold whose days these are.
    pub reference: Option<String>,
    /// The grant's end, if this moved it.
    pub until_before: Option<Timestamp>,
    pub until_after: Option<Timestamp>,
    /// For a lesson that is booked ahead, or cancelled before its time: that time, from which it counts.
    pub lesson_at: Option<Timestamp>,
    pub at: Timestamp,
    pub actor: String,
}

plain_entity!();
