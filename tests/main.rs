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

mod support;

mod access;
mod audit;
mod auth;
mod bad_input;
mod cancels;
mod charges;
mod commands;
mod compensation;
mod contract;
mod coupons;
mod custom_rules;
mod events;
mod extensions;
mod hold;
mod jobs;
mod layers;
mod orders;
mod races;
mod recovery;
mod redis;
mod refund_policies;
mod refund_sequences;
mod refunds;
mod refunds_stalled;
mod reversals;
mod routing;
mod sandbox;
mod subscriptions;
mod toss;
mod toss_webhooks;
mod virtual_accounts;
mod webhooks;
