//! One line of a posting.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;
use crate::domain::ledger::PostingKind;
use crate::domain::money::Currency;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "ledger_entries")]
pub(crate) struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub posting_id: String,
    pub kind: PostingKind,
    pub account: String,
    pub currency: Currency,
    pub amount: i64,
    pub payment_id: Option<String>,
    pub refund_id: Option<String>,
    /// For a posting that is about no one payment: its statement, or its deposit's source and day.
    pub reference: Option<String>,
    pub posted_at: Timestamp,
    /// Set if it was written on a later day than it is booked on.
    pub recorded_at: Option<Timestamp>,
}

plain_entity!();
