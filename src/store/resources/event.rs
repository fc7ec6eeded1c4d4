//! An event, as the API, the merchant's endpoints and Kafka all get it.

use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use crate::store::entities::event;

#[derive(Serialize, ToSchema)]
pub(crate) struct Event {
    pub id: String,
    /// Such as `order.paid`.
    #[serde(rename = "type")]
    event_type: String,
    created_at: DateTime<Utc>,
    /// For a payout, `seller:` and the seller's id.
    pub customer_id: String,
    /// Rises by one for each customer.
    #[schema(value_type = i64)]
    sequence: Option<i64>,
    /// The resource, as it was then.
    #[schema(value_type = Object)]
    data: Value,
}

impl From<event::Model> for Event {
    fn from(row: event::Model) -> Self {
        Self {
            id: row.id,
            event_type: row.event_type,
            created_at: row.created_at,
            customer_id: row.customer_id,
            sequence: row.sequence,
            data: row.data,
        }
    }
}
