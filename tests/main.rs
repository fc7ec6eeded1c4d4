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

mod access;
mod audit;
mod auth;
mod bad_input;
mod billing_year;
mod books_month;
mod buyer_details;
mod cancels;
mod cards;
mod charges;
mod commands;
mod compensation;
mod console;
mod console_actions;
mod contract;
mod contract_billing;
mod coupons;
mod crashes;
mod credentials;
mod custom_rules;
mod cut_over;
mod cut_over_at_scale;
mod doctor;
mod dunning;
mod endpoints;
mod events;
mod extensions;
mod floods;
mod hold;
mod import;
mod import_files;
mod installments;
mod jobs;
#[cfg(feature = "kafka")]
mod kafka;
mod layers;
mod ledger;
mod notices;
mod orders;
mod pages;
mod pgs;
mod plans;
mod portal;
mod portone_v1;
mod production;
mod races;
mod reconcile;
mod reconcile_files;
mod recovery;
mod redis;
mod refund_policies;
mod refund_sequences;
mod refunds;
mod refunds_stalled;
mod restore;
mod reversals;
mod route_health;
mod routing;
mod sandbox;
mod settlement;
mod simulation;
mod subscription_changes;
mod subscriptions;
mod support;
mod support_desk;
mod tax_contracts;
mod toss;
mod toss_webhooks;
mod toss_widget;
mod upgrades;
mod virtual_accounts;
mod wallets;
mod webhooks;
mod windows;
