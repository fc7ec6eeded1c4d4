//! Toss's two pairs of keys. The widget has its own, and neither pair works in place of the other.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::refusal;
use crate::sandbox::calls::{Call, Reply};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum KeyPair {
    /// `ck` and `sk`: the old window, billing, lists and payouts.
    Api,
    /// `gck` and `gsk`.
    Widget,
}

impl KeyPair {
    const ALL: [Self; 2] = [Self::Api, Self::Widget];

    pub(super) fn client_key(self, live: bool) -> String {
        self.key(live, "ck")
    }

    pub(super) fn secret_key(self, live: bool) -> String {
        self.key(live, "sk")
    }

    fn key(self, live: bool, kind: &str) -> String {
        let mode = if live { "live" } else { "test" };
        let pair = if self == Self::Widget { "g" } else { "" };
        format!("{mode}_{pair}{kind}_sandbox")
    }

    /// The pair whose secret key signs `call`.
    pub(super) fn of_call(call: &Call, live: bool) -> Option<Self> {
        let credentials = call.header("authorization")?.strip_prefix("Basic ")?;
        Self::ALL.into_iter().find(|pair| {
            credentials == BASE64_STANDARD.encode(format!("{}:", pair.secret_key(live)))
        })
    }

    pub(super) fn may_call(self, operation: &str) -> bool {
        self == Self::Api
            || ["toss.confirm", "toss.get", "toss.get_by_key", "toss.cancel"].contains(&operation)
    }

    /// Refuses any client key but this pair's.
    pub(super) fn check_client_key(self, key: &str, live: bool) -> Result<(), Reply> {
        let owner = Self::ALL
            .into_iter()
            .find(|pair| pair.client_key(live) == key);
        let (code, message) = match owner {
            Some(owner) if owner == self => return Ok(()),
            Some(Self::Widget) => (
                "NOT_SUPPORTED_WIDGET_KEY",
                "`clientKey` is the widget's, and opens nothing else",
            ),
            Some(Self::Api) => (
                "NOT_SUPPORTED_API_INDIVIDUAL_KEY",
                "`clientKey` is not the widget's",
            ),
            None => ("INVALID_CLIENT_KEY", "`clientKey` is unknown"),
        };
        Err(refusal(400, code, message))
    }
}
