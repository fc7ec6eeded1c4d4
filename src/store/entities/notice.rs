//! A message to a buyer.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;
use crate::domain::ids::OrderId;
use crate::domain::money::Currency;
use crate::domain::notice::{NoticeKind, NoticeStatus};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "notices")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub kind: NoticeKind,
    pub status: NoticeStatus,
    pub customer_id: String,
    pub order_id: Option<OrderId>,
    pub subscription_id: Option<String>,
    /// The product's name.
    pub product: String,
    pub currency: Currency,
    pub amount: i64,
    pub due_at: Timestamp,
    /// When the charge that it tells of is due, or its order expires.
    pub deadline: Option<Timestamp>,
    /// When the last attempt began.
    pub sent_at: Option<Timestamp>,
}

plain_entity!();
