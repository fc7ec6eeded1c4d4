//! Something that needs a person.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;
use crate::domain::ids::OrderId;
use crate::domain::incident::IncidentCause;
use crate::domain::language::Lang;
use crate::domain::messages;
use crate::domain::messages::{Incident, Resolution};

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
    /// The [`Incident`]. Release 0.1 kept none.
    pub summary_data: Option<Json>,
    pub opened_at: Timestamp,
    pub resolved_at: Option<Timestamp>,
    pub resolved_by: Option<String>,
    pub resolution: Option<String>,
    pub resolution_data: Option<Json>,
}

plain_entity!();

impl Model {
    pub(crate) fn summary_in(&self, lang: Lang) -> String {
        messages::read_back::<Incident>(&self.summary, self.summary_data.as_ref(), lang)
    }

    pub(crate) fn resolution_in(&self, lang: Lang) -> Option<String> {
        let (english, data) = (self.resolution.as_ref()?, self.resolution_data.as_ref());
        Some(messages::read_back::<Resolution>(english, data, lang))
    }
}
