//! How a call to a gateway can end.

use crate::domain::language::Phrase;
use crate::domain::messages::{ErrorCause, Failure};
use crate::domain::payment::GatewayApi;
use crate::domain::text::storable_words;

/// The result of a call that changes something at a gateway.
#[must_use]
pub(crate) enum Outcome<T> {
    Done(T),
    /// This call did nothing.
    Refused(Refusal),
    /// It may have acted. Only an inquiry can tell.
    Unknown(GatewayError),
}

#[derive(Debug)]
pub(crate) struct Refusal {
    pub blame: Blame,
    /// The gateway's code and words.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Blame {
    /// The card, the bank or the payment's state.
    Declined,
    /// The gateway does not have the billing key.
    KeyGone,
    /// Nothing but the moment, such as a bank's nightly break. A new request may work later.
    Timing,
    /// Something in this request of ours.
    Request,
    /// Our credentials or set-up, so every such call would fail.
    Setup,
}

impl Refusal {
    /// What the order says. Our own faults are for the operator to read, not the buyer.
    pub(crate) fn failure(&self) -> Failure {
        match self.blame {
            Blame::Declined | Blame::Timing => Failure::Declined {
                words: storable_words(&self.detail),
            },
            Blame::KeyGone => Failure::CardDeleted,
            Blame::Request | Blame::Setup => Failure::RequestRefused,
        }
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", ErrorCause::from(self).in_english())]
pub(crate) enum GatewayError {
    NotConfigured(GatewayApi),
    NoPayouts,
    Overloaded(GatewayApi),
    Unreachable(GatewayApi, String),
    Credentials(GatewayApi, String),
    Answered(GatewayApi, String),
    /// The gateway is well, but this call was a repeat, came too soon or is still running.
    Inconclusive(GatewayApi, String),
    Unreadable(GatewayApi, String),
}

impl From<&GatewayError> for ErrorCause {
    fn from(error: &GatewayError) -> Self {
        match error.clone() {
            GatewayError::NotConfigured(gateway) => Self::NotConfigured { gateway },
            GatewayError::NoPayouts => Self::NoPayouts,
            GatewayError::Overloaded(gateway) => Self::Overloaded { gateway },
            GatewayError::Unreachable(gateway, detail) => Self::Unreachable { gateway, detail },
            GatewayError::Credentials(gateway, detail) => Self::Credentials {
                gateway,
                table: gateway.to_string(),
                detail,
            },
            GatewayError::Answered(gateway, detail)
            | GatewayError::Inconclusive(gateway, detail) => Self::Answered { gateway, detail },
            GatewayError::Unreadable(gateway, field) => Self::Unreadable { gateway, field },
        }
    }
}

/// What a call shows of its route.
pub(crate) enum Health<'a> {
    Good,
    Failed(&'a GatewayError),
    Misconfigured,
    /// A decline, or anything else that is about one payment and that a buyer could bring about.
    Nothing,
}

impl<'a> Health<'a> {
    pub(crate) const fn of<T>(answer: &'a Result<T, GatewayError>) -> Self {
        match answer {
            Ok(_) => Self::Good,
            Err(error) => Self::after(error),
        }
    }

    const fn after(error: &'a GatewayError) -> Self {
        match error {
            GatewayError::Unreachable(..)
            | GatewayError::Credentials(..)
            | GatewayError::Answered(..) => Self::Failed(error),
            _ => Self::Nothing,
        }
    }
}

impl<T> Outcome<T> {
    pub(super) fn refused(blame: Blame, detail: impl ToString) -> Self {
        Self::Refused(Refusal {
            blame,
            detail: detail.to_string(),
        })
    }

    pub(super) fn map<U>(self, change: impl FnOnce(T) -> U) -> Outcome<U> {
        match self {
            Self::Done(result) => Outcome::Done(change(result)),
            Self::Refused(refusal) => Outcome::Refused(refusal),
            Self::Unknown(error) => Outcome::Unknown(error),
        }
    }

    pub(crate) const fn health(&self) -> Health<'_> {
        match self {
            Self::Done(_) => Health::Good,
            Self::Refused(Refusal {
                blame: Blame::Setup,
                ..
            }) => Health::Misconfigured,
            Self::Refused(_) => Health::Nothing,
            Self::Unknown(error) => Health::after(error),
        }
    }
}
