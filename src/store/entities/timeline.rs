//! One line of an order's or a customer's story.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;
use crate::domain::ids::OrderId;
use crate::domain::language::Lang;
use crate::domain::messages::NoteKind;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "timeline")]
pub(crate) struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub order_id: Option<OrderId>,
    pub customer_id: Option<String>,
    pub kind: String,
    /// In English.
    pub detail: String,
    /// The [`Note`](crate::domain::messages::Note). Release 0.1 kept none.
    pub data: Option<Json>,
    pub actor: String,
    pub at: Timestamp,
}

plain_entity!();

impl Model {
    pub(crate) fn kind_in(&self, lang: Lang) -> String {
        let known = self.kind.parse::<NoteKind>();
        known.map_or_else(|_| self.kind.clone(), |kind| lang.label(kind))
    }
}
