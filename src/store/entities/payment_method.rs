//! A billing key that the gateway confirmed to be the customer's.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;
use crate::domain::payment::Provider;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "payment_methods")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub customer_id: String,
    pub gateway: Provider,
    pub sealed_key: String,
    pub fingerprint: String,
    pub brand: Option<String>,
    pub masked_number: Option<String>,
    pub created_at: Timestamp,
    pub created_by: String,
}

plain_entity!();
