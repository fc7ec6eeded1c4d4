//! The settings for the hosted pages and the console.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use url::Url;

use super::load::{number, whole_number};
use crate::domain::app_scheme;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Pages {
    pub return_origins: Vec<Url>,
    /// The schemes of the merchant's apps, on which a `return_url` may also be.
    #[serde(deserialize_with = "app_schemes")]
    pub app_schemes: Vec<String>,
    pub support_url: Option<Url>,
}

/// What the e-commerce act wants on every page, beside `business_name`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Business {
    pub representative: Option<String>,
    pub registration_number: Option<String>,
    /// 통신판매업 신고번호, which the smallest sellers need not have.
    pub mail_order_number: Option<String>,
    pub address: Option<String>,
    pub phone: Option<String>,
    pub email: Option<String>,
    pub terms_url: Option<Url>,
    pub privacy_url: Option<Url>,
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
    /// `text` as a browser would read it, if that is on one of the merchant's origins or apps.
    pub(crate) fn own_url(&self, text: &str) -> Option<String> {
        // A blob: URL has the origin of the URL inside it.
        let is_own = |url: &Url| {
            self.return_origins
                .iter()
                .any(|own| (own.scheme(), own.origin()) == (url.scheme(), url.origin()))
                || self.app_schemes.iter().any(|scheme| scheme == url.scheme())
        };
        Url::parse(text).ok().filter(is_own).map(String::from)
    }
}

fn app_schemes<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let listed = Vec::<String>::deserialize(deserializer)?;
    let parsed = listed.iter().map(|scheme| app_scheme::parse(scheme));
    parsed.collect::<Result<_, _>>().map_err(D::Error::custom)
}

impl Default for Console {
    fn default() -> Self {
        Self {
            session_minutes: 8 * 60,
            support_refund_cap: 100_000,
        }
    }
}
