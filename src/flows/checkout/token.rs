//! Client tokens: `ct.ORDER.EXPIRY.SIGNATURE`. They are signed rather than stored, so polling an
//! order costs no extra read.

use chrono::{SubsecRound, TimeDelta};

use crate::domain::calendar::Timestamp;
use crate::domain::ids::OrderId;
use crate::flows::App;

const LIFETIME: TimeDelta = TimeDelta::hours(24);

/// A token for the order, and when it expires.
pub(crate) fn issue(app: &App, order_id: &OrderId) -> (String, Timestamp) {
    let expires_at = app.store.now().trunc_subsecs(0) + LIFETIME;
    let claim = format!("ct.{order_id}.{}", expires_at.timestamp());
    (format!("{claim}.{}", app.cipher.sign(&claim)), expires_at)
}

/// The order that `token` opens, if it is ours and has not expired.
pub(crate) fn verify(app: &App, token: &str) -> Option<OrderId> {
    let (claim, signature) = token.rsplit_once('.')?;
    let (order_id, expires_at) = claim.strip_prefix("ct.")?.split_once('.')?;
    let holds = app.cipher.verify(claim, signature)
        && app.store.now().timestamp() < expires_at.parse().ok()?;
    order_id.parse().ok().filter(|_| holds)
}
