//! The first answer given under an `Idempotency-Key`.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "idempotency_keys")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub actor: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub key: String,
    pub fingerprint: String,
    /// Encrypted, since an answer holds a client token and the buyer's contact details.
    pub sealed_answer: String,
    /// Whose details the answer may hold.
    pub customer_id: Option<String>,
    pub created_at: Timestamp,
}

plain_entity!();
