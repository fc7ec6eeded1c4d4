//! What hanbeon does, start to finish. Flows own the transactions and the calls out, and never
//! make a call inside a transaction.

mod app;
pub(crate) mod books;
pub(crate) mod cards;
pub(crate) mod cash_receipts;
pub(crate) mod catalog;
pub(crate) mod checkout;
pub(crate) mod coupons;
pub(crate) mod cut_over;
pub(crate) mod deliver;
pub(crate) mod doctor;
mod error;
mod health;
pub(crate) mod holds;
pub(crate) mod incidents;
pub(crate) mod lessons;
pub(crate) mod links;
pub(crate) mod metrics;
pub(crate) mod notices;
pub(crate) mod notify;
pub(crate) mod operators;
pub(crate) mod progress;
pub(crate) mod publish;
pub(crate) mod reconcile;
pub(crate) mod recovery;
pub(crate) mod refunds;
pub(crate) mod retention;
mod routing;
pub(crate) mod settlement;
pub(crate) mod subscriptions;
pub(crate) mod support;
pub(crate) mod sync;
pub(crate) mod uploads;
pub(crate) mod watchdog;
pub(crate) mod webhooks;

use crate::domain::calendar::Timestamp;

pub(crate) use app::{App, StartError};
pub(crate) use error::Error;

/// What a job wants once it has run without error.
pub(crate) enum Next {
    Done,
    At(Timestamp),
}

/// What a long command shows while it works.
pub(crate) trait Progress {
    fn begin(&self, task: &'static str, steps: u64);
    fn step(&self);
    fn say(&self, line: String);
}
