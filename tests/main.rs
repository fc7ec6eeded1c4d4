//! Drives the real binary over HTTP, against the sandbox. Each test has its own processes and
//! database, and ends with `hanbeon audit`.
//!
//! The database is SQLite, unless `TEST_POSTGRES_URL` names a server; `TEST_REDIS_URL` adds Redis.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    clippy::indexing_slicing,
    reason = "tests fail by panicking"
)]

mod api;
mod books;
mod buyers;
mod cash_receipts;
mod checkout;
mod console;
mod cut_over;
mod events;
mod gateways;
mod guards;
mod layers;
mod model;
mod offers;
mod operations;
mod owed;
mod payments;
mod refunds;
mod simulation;
mod subscriptions;
mod support;
