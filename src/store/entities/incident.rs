//! Something that needs a person.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;
use crate::domain::ids::OrderId;
use crate::domain::incident::IncidentCause;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "incidents")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub cause: IncidentCause,
    pub subject: String,
    pub order_id: Option<OrderId>,
    /// In English, like `resolution`.
    pub summary: String,
    /// The [`Incident`](crate::domain::messages::Incident). Release 0.1 kept none.
    pub summary_data: Option<Json>,
    pub opened_at: Timestamp,
    pub resolved_at: Option<Timestamp>,
    pub resolved_by: Option<String>,
    pub resolution: Option<String>,
    pub resolution_data: Option<Json>,
}

plain_entity!();
