//! A change that the merchant's app should learn of.

use sea_orm::ActiveValue::Set;
use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;
use crate::store::packed::Packed;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "events")]
pub(crate) struct Model {
    #[sea_orm(primary_key)]
    pub serial: i64,
    pub id: String,
    pub event_type: String,
    pub customer_id: String,
    /// Where release 0.1 kept what is now `packed`. [`Model::into_data`] reads either.
    pub data: Json,
    pub packed: Option<Packed>,
    pub position: Option<i64>,
    pub sequence: Option<i64>,
    pub created_at: Timestamp,
}

plain_entity!();

impl Model {
    pub(crate) fn into_data(self) -> Json {
        self.packed.map_or(self.data, |packed| packed.0)
    }
}

impl ActiveModel {
    pub(crate) fn of_data(data: Json) -> Self {
        Self {
            data: Set(serde_json::json!({})),
            packed: Set(Some(Packed(data))),
            ..Default::default()
        }
    }
}
