//! An event, as the API, the merchant's endpoints and Kafka all get it.

use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use crate::domain::ids::OrderId;
use crate::domain::messages::NoteKind;
use crate::domain::notice::NoticeKind;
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
            id: row.id.clone(),
            event_type: row.event_type.clone(),
            created_at: row.created_at,
            customer_id: row.customer_id.clone(),
            sequence: row.sequence,
            data: row.into_data(),
        }
    }
}

/// A message for a buyer, whose time has come.
#[derive(Serialize, ToSchema)]
pub(crate) struct DueNotice {
    pub id: String,
    pub kind: NoticeKind,
    pub order_id: Option<OrderId>,
    pub subscription_id: Option<String>,
    pub text: String,
}

/// What support did by hand, and why.
#[derive(Serialize, ToSchema)]
pub(crate) struct RecordedAction {
    /// The `kind` of its line on the timeline, such as `access_given`.
    #[schema(value_type = String)]
    pub action: NoteKind,
    pub customer_id: String,
    pub order_id: Option<OrderId>,
    pub detail: String,
    pub reason: String,
    pub actor: String,
}
