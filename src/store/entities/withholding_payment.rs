//! Withheld tax that was paid to the tax office, in won.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;
use crate::domain::withholding::WithheldTax;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "withholding_payments")]
pub(crate) struct Model {
    /// In which it was withheld, as `2027-01`.
    #[sea_orm(primary_key, auto_increment = false)]
    pub month: String,
    pub tax: WithheldTax,
    #[sea_orm(primary_key, auto_increment = false)]
    pub reference: String,
    pub amount: i64,
    pub created_at: Timestamp,
    pub created_by: String,
}

plain_entity!();
