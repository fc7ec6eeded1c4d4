//! Classes a gateway's errors by their codes. An HTTP status says nothing about money.

use super::{Blame, GatewayError, Outcome, Refusal};
use crate::domain::payment::GatewayApi;
use crate::domain::text::storable_text;

/// The codes that mean the same on every call to one gateway.
pub(super) struct Codes {
    pub credentials: &'static [&'static str],
    pub key_gone: &'static [&'static str],
    pub setup: &'static [&'static str],
    pub request: &'static [&'static str],
    pub inconclusive: &'static [&'static str],
}

pub(super) enum CallError {
    Coded {
        api: GatewayApi,
        codes: &'static Codes,
        code: String,
        /// The gateway's or the PG's words, where those cannot quote our request.
        words: Option<String>,
    },
    Other(GatewayError),
}

impl CallError {
    pub(super) fn is(&self, wanted: &str) -> bool {
        matches!(self, Self::Coded { code, .. } if code == wanted)
    }

    /// For words that may quote a `number` of the request. They are dropped if they have its last digits.
    pub(super) fn without(mut self, number: &str) -> Self {
        let last_digits = number
            .get(number.len().saturating_sub(4)..)
            .unwrap_or(number);
        if let Self::Coded { words, .. } = &mut self {
            words.take_if(|words| words.contains(last_digits));
        }
        self
    }

    /// `declined` are the codes by which this call says a definite no. Any unlisted one is unknown.
    pub(super) fn outcome<T>(self, declined: &[&str]) -> Outcome<T> {
        if let Self::Coded {
            codes, code, words, ..
        } = &self
        {
            let classes = [
                (codes.key_gone, Blame::KeyGone),
                (declined, Blame::Declined),
                (codes.credentials, Blame::Setup),
                (codes.setup, Blame::Setup),
                (codes.request, Blame::Request),
            ];
            if let Some(&(_, blame)) = classes
                .iter()
                .find(|(listed, _)| listed.contains(&code.as_str()))
            {
                return Outcome::Refused(Refusal {
                    blame,
                    detail: detail(code, words.as_deref()),
                });
            }
        }
        Outcome::Unknown(self.into())
    }
}

fn detail(code: &str, words: Option<&str>) -> String {
    storable_text(&words.map_or_else(|| code.to_owned(), |words| format!("{words} ({code})")))
}

impl From<GatewayError> for CallError {
    fn from(error: GatewayError) -> Self {
        Self::Other(error)
    }
}

impl From<CallError> for GatewayError {
    fn from(error: CallError) -> Self {
        let (api, codes, code, words) = match error {
            CallError::Coded {
                api,
                codes,
                code,
                words,
            } => (api, codes, code, words),
            CallError::Other(error) => return error,
        };
        let among = |listed: &[&str]| listed.contains(&code.as_str());
        let kind = if among(codes.credentials) {
            Self::Credentials
        } else if among(codes.inconclusive) || among(codes.request) {
            Self::Inconclusive
        } else {
            Self::Answered
        };
        kind(api, detail(&code, words.as_deref()))
    }
}
