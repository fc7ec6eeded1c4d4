//! A hold on one of a learner's subjects.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;
use crate::domain::hold::{Hold, HoldStatus};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "holds")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub learner_id: String,
    pub subject: String,
    pub held_from: Timestamp,
    /// Exclusive. Ending it early brings this forward.
    pub held_until: Timestamp,
    /// The status that its last event told of.
    pub announced: HoldStatus,
    /// The purchase whose `hold_days` it uses up, unless support gave it.
    pub allowance: Option<String>,
    /// Why support gave it.
    pub reason: Option<String>,
    pub created_at: Timestamp,
    pub created_by: String,
}

plain_entity!();

impl Model {
    pub(crate) const fn span(&self) -> Hold {
        Hold {
            from: self.held_from,
            until: self.held_until,
        }
    }
}
