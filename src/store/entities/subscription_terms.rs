//! One change of a subscription's terms, and the terms after it.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;
use crate::domain::coupon::Coupon;
use crate::domain::ids::OrderId;
use crate::domain::product::Product;
use crate::domain::terms::{Terms, TermsCause, TermsChange};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "subscription_terms")]
pub(crate) struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub subscription_id: String,
    pub cause: TermsCause,
    pub order_id: Option<OrderId>,
    pub product: Product,
    pub next_product: Option<Product>,
    pub next_needs_consent: bool,
    pub next_from: Option<Timestamp>,
    pub coupon: Option<Coupon>,
    pub coupon_after: i32,
    pub at: Timestamp,
    pub actor: String,
}

plain_entity!();

impl From<Model> for TermsChange {
    fn from(row: Model) -> Self {
        let terms = Terms {
            product: row.product,
            next_product: row.next_product,
            next_needs_consent: row.next_needs_consent,
            next_from: row.next_from,
            coupon: row.coupon,
            coupon_after: row.coupon_after,
        };
        Self {
            cause: row.cause,
            order_id: row.order_id,
            terms,
        }
    }
}
