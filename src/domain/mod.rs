//! Money, ids, the calendar and the state machines. Nothing here does I/O.

pub(crate) mod access;
pub(crate) mod actor;
pub(crate) mod bank;
pub(crate) mod cadence;
pub(crate) mod calendar;
pub(crate) mod card_number;
pub(crate) mod contact;
pub(crate) mod coupon;
pub(crate) mod ids;
pub(crate) mod incident;
pub(crate) mod ledger;
pub(crate) mod line;
pub(crate) mod money;
pub(crate) mod notice;
pub(crate) mod order;
pub(crate) mod payment;
pub(crate) mod policy;
pub(crate) mod product;
pub(crate) mod refund;
pub(crate) mod report;
pub(crate) mod secret;
pub(crate) mod statement;
pub(crate) mod text_enum;
pub(crate) mod throttle;
