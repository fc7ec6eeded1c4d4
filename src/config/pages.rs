//! The settings for the hosted pages and the console.

use serde::Deserialize;
use url::Url;

use super::load::{number, whole_number};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Pages {
    pub return_origins: Vec<Url>,
    pub support_url: Option<Url>,
}

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Console {
    #[serde(deserialize_with = "number")]
    pub session_minutes: u32,
    /// In won, for each order.
    #[serde(deserialize_with = "whole_number")]
    pub support_refund_cap: u32,
}

/// With it the pages open the sandbox's window, and not a gateway's.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Sandbox {
    pub url: Url,
}

impl Pages {
    /// `text` as a browser would read it, if that is on one of the merchant's origins.
    pub(crate) fn own_url(&self, text: &str) -> Option<String> {
        // A blob: URL has the origin of the URL inside it.
        let is_own = |url: &Url| {
            self.return_origins
                .iter()
                .any(|own| (own.scheme(), own.origin()) == (url.scheme(), url.origin()))
        };
        Url::parse(text).ok().filter(is_own).map(String::from)
    }
}

impl Default for Console {
    fn default() -> Self {
        Self {
            session_minutes: 8 * 60,
            support_refund_cap: 100_000,
        }
    }
}
