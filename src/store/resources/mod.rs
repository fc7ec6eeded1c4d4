//! Rows as the API shows them. An event's `data` has the same shape, which is why these live below
//! the HTTP layer.

mod access;
mod cash_receipt;
mod event;
mod failure;
mod hold;
mod lesson;
mod order;
mod price_change;
mod refund;
mod statement;
mod subscription;

pub(crate) use access::{AccessStatus, Booking, Enrollment, Entitlement, Entitlements, Ticket};
pub(crate) use cash_receipt::CashReceipt;
pub(crate) use event::{DueNotice, Event, RecordedAction};
pub(crate) use failure::Failure;
pub(crate) use hold::Hold;
pub(crate) use lesson::BookedLesson;
pub(crate) use order::{NextAction, Order};
pub(crate) use price_change::{MemberStatus, PriceChange, PriceChangeMember};
pub(crate) use refund::Refund;
pub(crate) use statement::{HeldReason, Statement};
pub(crate) use subscription::{Card, Subscription};
