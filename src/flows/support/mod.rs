//! What support can do for a customer. Each action has an actor and a reason, and is on the
//! timeline and in the events.

pub(crate) mod access;
pub(crate) mod billing_date;
pub(crate) mod erase;
pub(crate) mod offline;
pub(crate) mod orders;

use crate::domain::actor::Actor;

/// Who asks, and why.
pub(crate) struct Case<'a> {
    pub actor: &'a Actor,
    pub reason: &'a str,
}
