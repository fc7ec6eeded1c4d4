//! A ticket, enrollment, booking or custom entitlement.

use sea_orm::entity::prelude::*;

use crate::domain::access::GrantKind;
use crate::domain::calendar::Timestamp;
use crate::domain::ids::OrderId;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "grants")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub kind: GrantKind,
    pub learner_id: String,
    pub product_id: String,
    pub subject: String,
    pub order_id: Option<OrderId>,
    pub item: Option<i32>,
    pub payment_id: Option<String>,
    pub subscription_id: Option<String>,
    pub period: Option<i32>,
    pub previous_id: Option<String>,
    pub trial: bool,
    pub lessons: i32,
    pub lessons_left: i32,
    pub level: Option<String>,
    pub lesson_settings: Option<Json>,
    pub lesson_at: Option<Timestamp>,
    pub progress: i32,
    /// `{name, data}`.
    pub custom: Option<Json>,
    pub valid_from: Timestamp,
    pub valid_until: Option<Timestamp>,
    /// The pending refund that covers it.
    pub frozen_by: Option<String>,
    pub revoked_at: Option<Timestamp>,
    pub created_at: Timestamp,
    pub created_by: String,
}

plain_entity!();
