//! The record of what support did, and why.

use serde::Serialize;

use crate::domain::ids::OrderId;
use crate::store::Tx;

/// What a `support_action.recorded` event holds.
#[derive(Serialize)]
pub(crate) struct Action<'a> {
    pub action: &'static str,
    pub customer_id: &'a str,
    pub order_id: Option<&'a OrderId>,
    pub detail: String,
    pub reason: &'a str,
}

#[derive(Serialize)]
struct Recorded<'a> {
    #[serde(flatten)]
    action: &'a Action<'a>,
    actor: String,
}

impl Action<'_> {
    pub(crate) fn record(&self, tx: &mut Tx) {
        tx.note_about(
            Some(self.customer_id),
            self.order_id,
            self.action,
            format!("{}: {}", self.detail, self.reason),
        );
        tx.emit(
            "support_action.recorded",
            self.customer_id,
            Recorded {
                action: self,
                actor: tx.by(),
            },
        );
    }
}
