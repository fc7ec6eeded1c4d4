//! One sea-orm entity a table.

/// Joins are written as queries, so no entity declares relations or hooks.
macro_rules! plain_entity {
    () => {
        #[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
        pub(crate) enum Relation {}

        impl ActiveModelBehavior for ActiveModel {}
    };
}

pub(crate) mod agreement;
pub(crate) mod audit_entry;
pub(crate) mod cash_receipt;
pub(crate) mod cash_receipt_number;
pub(crate) mod coming_deposit;
pub(crate) mod coupon;
pub(crate) mod customer;
pub(crate) mod event;
pub(crate) mod grant;
pub(crate) mod grant_change;
pub(crate) mod hold;
pub(crate) mod holiday;
pub(crate) mod idempotency_key;
pub(crate) mod incident;
pub(crate) mod job;
pub(crate) mod ledger_entry;
pub(crate) mod lesson_use;
pub(crate) mod login_allowance;
pub(crate) mod notice;
pub(crate) mod operator;
pub(crate) mod order;
pub(crate) mod order_item;
pub(crate) mod payment;
pub(crate) mod payment_method;
pub(crate) mod price_change;
pub(crate) mod price_change_member;
pub(crate) mod product;
pub(crate) mod reconciliation;
pub(crate) mod reconciliation_finding;
pub(crate) mod refund;
pub(crate) mod seat_count;
pub(crate) mod second_factor;
pub(crate) mod seller;
pub(crate) mod seller_terms;
pub(crate) mod session;
pub(crate) mod setting;
pub(crate) mod statement;
pub(crate) mod subscription;
pub(crate) mod subscription_movement;
pub(crate) mod subscription_terms;
pub(crate) mod timeline;
pub(crate) mod transfer_sheet;
pub(crate) mod transfer_sheet_row;
pub(crate) mod unsettled_posting;
pub(crate) mod upload;
pub(crate) mod withholding_payment;
