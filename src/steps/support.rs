//! The record of what support did, and why.

use crate::domain::event::EventType;
use crate::domain::ids::OrderId;
use crate::domain::language::Phrase;
use crate::domain::messages::{Note, SupportAction};
use crate::store::Tx;
use crate::store::resources::RecordedAction;

pub(crate) struct Action<'a> {
    pub action: SupportAction,
    pub customer_id: &'a str,
    pub order_id: Option<&'a OrderId>,
    pub reason: &'a str,
}

impl Action<'_> {
    pub(crate) fn record(self, tx: &mut Tx) {
        let Self {
            action,
            customer_id,
            order_id,
            reason,
        } = self;
        let recorded = RecordedAction {
            action: action.kind(),
            customer_id: customer_id.to_owned(),
            order_id: order_id.cloned(),
            detail: action.in_english(),
            reason: reason.to_owned(),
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
