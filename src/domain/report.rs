//! A gateway's answer to an inquiry, in our words. It is the truth about money.

use serde::{Deserialize, Serialize};

use super::calendar::Timestamp;
use super::money::Money;
use super::payment::{Method, Provider};
use super::secret::Secret;

/// One payment, or attempt at one.
#[derive(Clone, Debug)]
pub(crate) struct Report {
    pub provider: Provider,
    pub transaction_id: String,
    pub stage: Stage,
    pub amount: Money,
    pub tax_free_amount: i64,
    /// What the gateway would still cancel.
    pub balance: i64,
    /// Whether the card issuer or a wallet paid part of the amount.
    pub discounted: bool,
    pub method: Method,
    /// False on a test channel.
    pub live: bool,
    pub own_store: bool,
    pub billing_key: Option<Secret>,
    pub paid_at: Option<Timestamp>,
    pub receipt_url: Option<String>,
    pub cancels: Vec<Cancel>,
    pub disputed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// No money, and none on its way.
    Unpaid,
    /// The buyer has agreed, and the gateway takes nothing until we confirm.
    Authenticated,
    /// The gateway itself does not know yet.
    Processing,
    AwaitingDeposit(Deposit),
    Declined(String),
    /// Money was taken. Some or all of it may have been cancelled since.
    Captured,
}

/// The virtual account that the buyer should pay into.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub(crate) struct Deposit {
    /// The gateway's code for the bank.
    pub bank: Option<String>,
    pub account_number: String,
    pub holder: Option<String>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub due_at: Option<Timestamp>,
}

#[derive(Clone, Debug)]
pub(crate) struct Cancel {
    pub id: String,
    pub state: CancelState,
    pub amount: i64,
    pub tax_free_amount: i64,
    /// Carries our refund's id, if the cancel is ours.
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CancelState {
    /// Accepted, and the money has not reached the buyer yet.
    Requested,
    Succeeded,
    Failed,
}

impl Report {
    /// The money that was taken and has not gone back.
    pub(crate) fn held(&self) -> i64 {
        self.taken_less(&[CancelState::Succeeded])
    }

    /// The money that was taken and is not on its way back either.
    pub(crate) fn kept(&self) -> i64 {
        self.taken_less(&[CancelState::Succeeded, CancelState::Requested])
    }

    fn taken_less(&self, states: &[CancelState]) -> i64 {
        if self.stage != Stage::Captured {
            return 0;
        }
        let counted = self
            .cancels
            .iter()
            .filter(|cancel| states.contains(&cancel.state));
        counted
            .fold(self.amount.minor(), |left, cancel| {
                left.saturating_sub(cancel.amount)
            })
            .max(0)
    }

    /// Whether the gateway may yet take money for it without being asked.
    pub(crate) fn can_still_pay(&self, now: Timestamp) -> bool {
        match &self.stage {
            Stage::Processing => true,
            Stage::AwaitingDeposit(deposit) => deposit.due_at.is_none_or(|due| now < due),
            _ => false,
        }
    }
}
