//! What can go wrong during a step.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use crate::support::*;

const WRITES: &[&str] = &[
    "UPDATE ON orders",
    "INSERT ON timeline",
    "INSERT ON payments",
    "INSERT ON grants",
    "INSERT ON ledger_entries",
    "UPDATE ON refunds",
    "UPDATE ON statements",
    "UPDATE ON cash_receipts",
];
/// Longer than a job's lease.
const AFTER_A_CRASH_SECONDS: i64 = 40;

#[derive(Debug)]
pub enum Fault {
    None,
    /// One of the sandbox's. It stays until a call meets it, or a later step's trap is cleared.
    AtGateway {
        operation: String,
        effect: &'static str,
        times: u32,
    },
    /// Once the intent is committed, and before the gateway acts.
    CrashBefore(String),
    /// Once the gateway has acted, and before the result is committed.
    CrashAfter(String),
    WriteFailsBefore(&'static str),
    WriteFailsAfter(String, &'static str),
}

fn has(gateway: &str, call: &str) -> bool {
    match call {
        "confirm" | "issue_key" | "payout" => gateway == "toss",
        "issue_receipt" | "cancel_receipt" => gateway != "portone_v1",
        "schedule" | "revoke_schedules" | "close_account" => gateway == "portone",
        _ => true,
    }
}

fn effects(operation: &str) -> Vec<&'static str> {
    let own: &[&str] = match operation.split_once('.').unwrap() {
        ("toss", "confirm" | "charge") => &["decline", "decline", "provider_error"],
        ("toss" | "portone", "cancel") => &["decline", "cancel_requested", "cancel_failed"],
        (_, "charge" | "cancel" | "payout" | "issue_receipt" | "cancel_receipt") => {
            &["decline", "decline"]
        }
        _ => &[],
    };
    [
        &["drop_request", "drop_reply", "respond", "webhook_first"],
        own,
    ]
    .concat()
}

impl Fault {
    pub fn choose(rng: &mut StdRng, gateway: &str, calls: &[&str]) -> Self {
        let calls: Vec<_> = calls.iter().filter(|call| has(gateway, call)).collect();
        let operation = format!("{gateway}.{}", calls.choose(rng).unwrap());
        let (times, write) = (rng.random_range(1..=3), *WRITES.choose(rng).unwrap());
        match rng.random_range(0..16) {
            0..5 => Self::None,
            5..7 => Self::AtGateway {
                operation: "webhook".into(),
                effect: ["lose", "duplicate", "reorder"].choose(rng).unwrap(),
                times,
            },
            7..10 => Self::AtGateway {
                effect: effects(&operation).choose(rng).unwrap(),
                operation,
                times,
            },
            10 => Self::CrashBefore(operation),
            11..13 => Self::CrashAfter(operation),
            13 => Self::WriteFailsBefore(write),
            _ => Self::WriteFailsAfter(operation, write),
        }
    }

    /// Runs `deed` and the jobs that follow. True if the fault struck while a call was held.
    pub fn during(&self, shop: &Shop, deed: impl FnOnce()) -> bool {
        let hold = |operation: &str, effect| shop.sandbox.fault(operation, effect);
        match self {
            Self::None => {}
            Self::AtGateway {
                operation,
                effect,
                times,
            } => {
                let status = if *effect == "respond" {
                    json!({ "status": 503 })
                } else {
                    json!({})
                };
                shop.sandbox.fault_with(
                    operation,
                    effect,
                    with(&status, json!({ "times": times })),
                );
            }
            Self::WriteFailsBefore(write) => shop.db.fail(write),
            Self::CrashBefore(operation) => hold(operation, "hold_request"),
            Self::CrashAfter(operation) | Self::WriteFailsAfter(operation, _) => {
                hold(operation, "hold_reply")
            }
        }
        let is_trap = matches!(
            self,
            Self::CrashBefore(_) | Self::CrashAfter(_) | Self::WriteFailsAfter(..)
        );
        let over = AtomicBool::new(!is_trap);
        let struck = std::thread::scope(|threads| {
            let trap = threads.spawn(|| self.lie_in_wait(shop, &over));
            let ending = SetOnDrop(&over);
            deed();
            shop.try_pass(seconds(3));
            until(|| shop.try_pass(seconds(1)));
            if is_trap {
                shop.sandbox.mend();
            }
            drop(ending);
            trap.join().unwrap()
        });
        shop.sandbox.release();
        shop.db.stop_refusing();
        struck
    }

    fn lie_in_wait(&self, shop: &Shop, over: &AtomicBool) -> bool {
        while shop.sandbox.http.get("/sandbox/held").ok()["calls"] == 0 {
            if over.load(Ordering::SeqCst) {
                return false;
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        match self {
            Self::WriteFailsAfter(_, write) => {
                shop.db.fail(write);
                shop.sandbox.release();
            }
            Self::CrashBefore(_) | Self::CrashAfter(_) => {
                shop.restart();
                shop.sandbox.release();
                shop.try_pass(seconds(AFTER_A_CRASH_SECONDS));
            }
            _ => return false,
        }
        true
    }
}

/// A deed that panics must not leave the trap waiting.
struct SetOnDrop<'a>(&'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::SeqCst);
    }
}
