//! A gateway's answer to an inquiry, in our words. It is the truth about money.

use crate::domain::messages::Seen;
use serde::{Deserialize, Serialize};

use super::bank::Bank;
use super::calendar::{Timestamp, is_storable};
use super::money::Money;
use super::payment::{GatewayApi, Method};
use super::secret::Secret;
use super::text::storable_text;

/// One payment, or attempt at one.
#[derive(Clone, Debug)]
pub(crate) struct Report {
    pub api: GatewayApi,
    pub transaction_id: String,
    pub stage: Stage,
    pub amount: Money,
    /// `None` where the gateway does not say.
    pub tax_free_amount: Option<i64>,
    /// What the gateway would still cancel.
    pub balance: i64,
    /// Whether the card issuer or a wallet paid part of the amount.
    pub discounted: bool,
    pub method: Method,
    /// Whether the gateway's own page chose the methods to offer, whatever the order asked for.
    pub any_method: bool,
    /// `None` for a single payment, and where the gateway does not say.
    pub installment_months: Option<u8>,
    /// The route that it was made on, if the gateway says and that is one of ours.
    pub route: Option<String>,
    /// The gateway's name for the PG behind it.
    pub pg: Option<String>,
    /// False on a test channel.
    pub live: bool,
    pub own_store: bool,
    pub paid_by: PaidBy,
    pub paid_at: Option<Timestamp>,
    pub receipt_url: Option<String>,
    pub cancels: Vec<Cancel>,
    pub disputed: bool,
    /// Whether the gateway has a cash receipt (현금영수증) for it, issued or under way.
    pub cash_receipt: bool,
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

#[derive(Clone, Debug)]
pub(crate) enum PaidBy {
    Browser,
    /// A billing key, if the gateway says which.
    Key(Option<Secret>),
}

impl PaidBy {
    pub(crate) fn of(key: Option<Secret>) -> Self {
        key.map_or(Self::Browser, |key| Self::Key(Some(key)))
    }
}

/// The virtual account that the buyer should pay into.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub(crate) struct Deposit {
    /// The bank's three-digit code, or the gateway's own for a bank that `GET /v1/banks` lacks.
    pub bank: Option<String>,
    pub bank_name: Option<String>,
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
    /// True for a virtual account's earlier cancels: the gateway reports only the last transfer.
    pub presumed: bool,
    /// When a virtual account's cancel was made, if the gateway reports no bank transfer for it.
    pub silent_since: Option<Timestamp>,
    /// Whether the card's issuer forced it. `None` where the gateway does not say.
    pub is_chargeback: Option<bool>,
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

/// A virtual account's refund is a bank transfer that follows the cancel, and can fail. `state` is
/// that of the last one, and the best that is known of the others.
pub(crate) fn follow_transfer(cancels: &mut [Cancel], state: CancelState) {
    let made = cancels
        .iter_mut()
        .filter(|cancel| cancel.state == CancelState::Succeeded);
    for (from_last, cancel) in made.rev().enumerate() {
        (cancel.state, cancel.presumed) = (state, from_last > 0);
    }
}

impl Deposit {
    /// From the gateway's own words.
    pub(crate) fn new(
        bank: Option<&str>,
        account_number: &str,
        holder: Option<&str>,
        due_at: Option<Timestamp>,
    ) -> Self {
        let known = bank.and_then(Bank::find);
        Self {
            bank: known.map(Bank::code).or(bank).map(storable_text),
            bank_name: known.map(|bank| bank.name().to_owned()),
            account_number: storable_text(account_number),
            holder: holder.map(storable_text),
            due_at: due_at.filter(|&at| is_storable(at)),
        }
    }
}

impl Report {
    /// A payment of which all that is known is that it was made.
    pub(crate) const fn vouched(
        api: GatewayApi,
        transaction_id: String,
        amount: Money,
        method: Method,
        live: bool,
    ) -> Self {
        Self {
            api,
            transaction_id,
            stage: Stage::Captured,
            amount,
            tax_free_amount: None,
            balance: amount.minor(),
            discounted: false,
            method,
            any_method: false,
            installment_months: None,
            route: None,
            pg: None,
            live,
            own_store: true,
            paid_by: PaidBy::Browser,
            paid_at: None,
            receipt_url: None,
            cancels: Vec::new(),
            disputed: false,
            cash_receipt: false,
        }
    }

    /// The money that was taken and has not gone back.
    pub(crate) fn unreturned(&self) -> i64 {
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

    /// The tax-free part with which the gateway will take a cancel of `amount`: `ours`, or the
    /// nearest that fits where the gateway has taxed the payment otherwise than we sold it.
    pub(crate) fn tax_free_to_cancel(&self, amount: i64, ours: i64) -> i64 {
        let Some(paid) = self.tax_free_amount else {
            return ours;
        };
        let standing = (self.cancels.iter()).filter(|cancel| cancel.state != CancelState::Failed);
        let left = standing.fold(paid, |left, cancel| {
            left.saturating_sub(cancel.tax_free_amount)
        });
        let taxable_left = self.kept().saturating_sub(left);
        (ours.max(amount.saturating_sub(taxable_left)).min(left)).clamp(0, amount)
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

impl From<&Report> for Seen {
    fn from(report: &Report) -> Self {
        let (amount, method) = (report.amount, report.method);
        let kept = Money::new(report.kept(), amount.currency());
        match &report.stage {
            Stage::Unpaid => Self::Unpaid { amount },
            Stage::Authenticated => Self::Authenticated { amount },
            Stage::Processing => Self::Processing { amount },
            Stage::AwaitingDeposit(_) => Self::AwaitingDeposit { amount },
            Stage::Declined(words) => Self::Declined {
                amount,
                words: words.clone(),
            },
            Stage::Captured if kept == amount => Self::Taken { amount, method },
            Stage::Captured => Self::Cancelled {
                amount,
                method,
                kept,
            },
        }
    }
}
