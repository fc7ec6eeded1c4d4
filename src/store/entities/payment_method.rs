//! A billing key that the gateway confirmed to be the customer's.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;
use crate::domain::payment::{CardRole, GatewayApi, Method};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "payment_methods")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub customer_id: String,
    pub gateway: GatewayApi,
    /// Erased once the key is deleted at the gateway and no order needs it.
    pub sealed_key: Option<String>,
    pub fingerprint: String,
    /// What the customer was called when the key was issued, for a gateway that asks again.
    pub customer_key: Option<String>,
    pub route: Option<String>,
    pub role: CardRole,
    /// When somebody last chose it to pay for subscriptions.
    pub chosen_at: Option<Timestamp>,
    pub deleted_at: Option<Timestamp>,
    /// A card, or the wallet that holds one.
    pub method: Method,
    pub brand: Option<String>,
    pub masked_number: Option<String>,
    pub created_at: Timestamp,
    pub created_by: String,
}

plain_entity!();
