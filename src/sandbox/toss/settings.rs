//! The merchant's contract with Toss, and the other reading of what Toss's documents leave open.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::sandbox::World;
use crate::sandbox::calls::Reply;
use crate::sandbox::tax::TaxContract;

#[derive(Default)]
pub(super) struct Settings {
    /// Inquiries find approved payments alone.
    pub hides_unapproved: bool,
    /// A virtual account's `refundStatus` stays `NONE` after a cancel.
    pub silent_refunds: bool,
    pub tax: TaxContract,
    /// Won in the payouts' balance that no sale here has brought.
    pub opening_balance: i64,
}

/// A setting that is left out keeps its value.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Change {
    hides_unapproved: Option<bool>,
    silent_refunds: Option<bool>,
    tax: Option<TaxContract>,
    opening_balance: Option<u32>,
}

pub(super) fn change(world: &mut World, _: &str, change: Change) -> Result<Value, Reply> {
    let old = &world.toss.settings;
    world.toss.settings = Settings {
        hides_unapproved: change.hides_unapproved.unwrap_or(old.hides_unapproved),
        silent_refunds: change.silent_refunds.unwrap_or(old.silent_refunds),
        tax: change.tax.unwrap_or(old.tax),
        opening_balance: change
            .opening_balance
            .map_or(old.opening_balance, i64::from),
    };
    Ok(json!({}))
}
