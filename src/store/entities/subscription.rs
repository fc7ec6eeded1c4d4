//! A recurring subscription.

use sea_orm::entity::prelude::*;

use crate::domain::access::SubscriptionStatus;
use crate::domain::calendar::Timestamp;
use crate::domain::product::Product;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "subscriptions")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub status: SubscriptionStatus,
    pub customer_id: String,
    pub learner_id: String,
    /// As it was at sign-up, price included.
    pub product: Product,
    pub payment_method_id: String,
    pub lesson_settings: Option<Json>,
    /// The start of period 1, from which every period is counted.
    pub anchor: Timestamp,
    pub periods_paid: i32,
    /// Numbers the renewal orders. A period can take more than one.
    pub charges_planned: i32,
    pub current_period_end: Timestamp,
    pub cancel_at_period_end: bool,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub updated_by: String,
}

plain_entity!();
