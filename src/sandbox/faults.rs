//! Faults that a test asks for.

use serde::Deserialize;
use serde_json::Value;

use super::World;

pub(super) const WEBHOOK: &str = "webhook";

#[derive(Deserialize)]
pub(super) struct Fault {
    operation: String,
    /// Limits it to the calls and webhooks about one payment.
    order_id: Option<String>,
    #[serde(default = "once")]
    times: u32,
    /// Lets this many pass first.
    #[serde(default)]
    after: u32,
    #[serde(flatten)]
    effect: Effect,
}

#[derive(Clone, PartialEq, Deserialize)]
#[serde(tag = "effect", rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Effect {
    /// Answers this, without acting.
    Respond {
        status: u16,
        #[serde(default)]
        body: Value,
    },
    DropRequest,
    DropReply,
    /// Acts, and answers late.
    Delay {
        ms: u64,
    },
    HoldRequest,
    HoldReply,
    /// Waits for the answers to the call's webhooks before answering the call.
    WebhookFirst,
    Decline,
    /// An error that says nothing about money, and that the idempotency key then replays.
    ProviderError,
    /// A 403 with this code, which the idempotency key then replays.
    Refuse {
        code: String,
    },
    AlterAmount {
        amount: i64,
    },
    CancelRequested,
    CancelFailed,
    Lose,
    Duplicate,
    /// Sends it after the next webhook.
    Reorder,
}

const fn once() -> u32 {
    1
}

impl Fault {
    /// A fault that could never fire would let a test pass without testing anything.
    pub(super) fn check(&self, calls: &[&str]) -> Result<(), String> {
        let operation = self.operation.as_str();
        let (_, action) = operation.split_once('.').unwrap_or_default();
        let fits = match self.effect {
            Effect::Lose | Effect::Duplicate | Effect::Reorder => operation == WEBHOOK,
            _ if !calls.contains(&operation) => false,
            Effect::Decline => [
                "charge",
                "confirm",
                "cancel",
                "payout",
                "issue_receipt",
                "cancel_receipt",
            ]
            .contains(&action),
            Effect::ProviderError => ["toss.confirm", "toss.charge"].contains(&operation),
            Effect::Refuse { .. } => {
                ["toss.cancel", "toss.confirm", "toss.charge"].contains(&operation)
            }
            Effect::AlterAmount { .. } => action == "charge",
            Effect::CancelRequested | Effect::CancelFailed => {
                ["portone.cancel", "toss.cancel"].contains(&operation)
            }
            _ => true,
        };
        fits.then_some(()).ok_or_else(|| {
            format!(
                "that effect does not apply to `{operation}`: docs/sandbox.md \
                 says which do. The operations are {WEBHOOK}, {}",
                calls.join(", ")
            )
        })
    }
}

impl World {
    /// Uses up one firing of the oldest fault that matches.
    pub(super) fn take_fault(&mut self, operation: &str, order_id: &str) -> Option<Effect> {
        self.faults.retain(|fault| fault.times > 0);
        let matches = |fault: &&mut Fault| {
            fault.operation == operation && fault.order_id.as_ref().is_none_or(|id| id == order_id)
        };
        let fault = self.faults.iter_mut().find(matches)?;
        if let Some(left) = fault.after.checked_sub(1) {
            fault.after = left;
            return None;
        }
        fault.times -= 1;
        Some(fault.effect.clone())
    }
}
