//! A self-hosted payment service for Korean businesses that sell lessons, courses and
//! subscriptions.
//!
//! Most users run the `hanbeon` binary. This library is for a merchant's own binary that adds a
//! [`Validator`] or a [`Processor`], registers it with `inventory::submit!` and calls [`run`].
//! `examples/study_room.rs` is such a program.
//!
//! # Stability
//!
//! Structs may gain fields, and enums variants, in any release. Of other crates, only `chrono`'s
//! times, `serde_json`'s values and `inventory`'s registration are part of this API. The types here
//! implement traits of `serde`, `utoipa` and `sea-orm` for hanbeon's own use, which may change.

mod cli;
mod config;
mod domain;
mod flows;
mod gateways;
mod http;
mod jobs;
mod net;
mod notifiers;
mod rules;
mod sandbox;
mod sheets;
mod steps;
mod store;

#[path = "../migrations/mod.rs"]
mod migrations;
#[path = "../processors/mod.rs"]
mod processors;
#[path = "../validators/mod.rs"]
mod validators;

pub use cli::run;
pub use domain::access::{GrantKind, SubscriptionStatus};
pub use domain::calendar::Timestamp;
pub use domain::money::{Currency, Money};
pub use domain::payment::Method;
pub use domain::product::Product;
pub use rules::facts::{Customer, Facts, Holding, Item, Order, Payment, Subscription};
pub use rules::grant::Grant;
pub use rules::{PlanError, Processor, Rule, Validator, Verdict};
