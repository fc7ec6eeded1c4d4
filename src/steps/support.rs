//! The record of what support did, and why.

use serde::Serialize;

use crate::domain::event::EventType;
use crate::domain::ids::OrderId;
use crate::domain::language::Phrase;
use crate::domain::messages::{Note, NoteKind, SupportAction};
use crate::store::Tx;

pub(crate) struct Action<'a> {
    pub action: SupportAction,
    pub customer_id: &'a str,
    pub order_id: Option<&'a OrderId>,
    pub reason: &'a str,
}

/// What a `support_action.recorded` event holds.
#[derive(Serialize)]
struct Recorded<'a> {
    action: NoteKind,
    customer_id: &'a str,
    order_id: Option<&'a OrderId>,
    detail: String,
    reason: &'a str,
    actor: String,
}

impl Action<'_> {
    pub(crate) fn record(self, tx: &mut Tx) {
        let Self {
            action,
            customer_id,
            order_id,
            reason,
        } = self;
        let recorded = Recorded {
            action: action.kind(),
            customer_id,
            order_id,
            detail: action.in_english(),
            reason,
            actor: tx.by(),
        };
        tx.emit(EventType::SupportActionRecorded, customer_id, recorded);
        let reason = reason.to_owned();
        tx.note_about(
            Some(customer_id),
            order_id,
            &Note::BySupport { action, reason },
        );
    }
}
