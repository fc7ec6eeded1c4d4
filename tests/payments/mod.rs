//! What a payment grants, and what happens when it cannot.

mod access;
mod batches;
mod compensation;
mod custom_rules;
mod extensions;
mod hold;
mod races;
mod recovery;
mod reversals;
mod toss_webhooks;
mod webhooks;
