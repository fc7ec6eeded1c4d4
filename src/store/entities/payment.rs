//! Money that a gateway took for an order.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;
use crate::domain::ids::OrderId;
use crate::domain::ledger::Account;
use crate::domain::money::{Currency, Money};
use crate::domain::payment::{Decision, GatewayApi, Method, Provider};
use crate::domain::seller::Freelancers;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "payments")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub order_id: OrderId,
    pub provider: Provider,
    pub gateway: GatewayApi,
    pub transaction_id: String,
    /// For one outside a gateway, what finds it in the merchant's own records. Those of one transfer share it.
    pub reference: Option<String>,
    pub decision: Decision,
    pub method: Method,
    pub currency: Currency,
    pub amount: i64,
    pub tax_free_amount: i64,
    pub refunded_amount: i64,
    /// False for test-channel money in live mode, which stays out of the ledger.
    pub booked: bool,
    /// Set when it is granted, so that its refunds are booked as its sale was.
    pub freelancers: Option<Freelancers>,
    /// When granting it first failed. The brake counts these.
    pub grant_failed_at: Option<Timestamp>,
    pub paid_at: Timestamp,
    pub created_at: Timestamp,
}

plain_entity!();

impl Model {
    pub(crate) const fn total(&self) -> Money {
        Money::new(self.amount, self.currency)
    }

    /// The ledger account that its money is in.
    pub(crate) const fn account(&self) -> Account {
        Account::holding(self.provider, self.method)
    }

    /// What has not gone back yet.
    pub(crate) const fn left(&self) -> i64 {
        self.amount - self.refunded_amount
    }
}
