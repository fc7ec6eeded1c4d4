//! Text that must not reach a log, an alert or an error.

use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hmac::{Hmac, KeyInit};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

/// Has no `Display`, `Serialize` or `PartialEq`, and its `Debug` shows nothing.
#[derive(Clone, Deserialize)]
#[serde(transparent)]
pub(crate) struct Secret(String);

impl Secret {
    pub(crate) fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub(crate) fn expose(&self) -> &str {
        &self.0
    }

    /// Compares digests in constant time, so that not even the length shows.
    pub(crate) fn matches(&self, offered: &str) -> bool {
        Sha256::digest(&self.0)
            .as_slice()
            .ct_eq(Sha256::digest(offered).as_slice())
            .into()
    }

    /// The key in a Standard Webhooks secret: `whsec_` and base64.
    pub(crate) fn webhook_key(&self) -> Option<Hmac<Sha256>> {
        let key = BASE64_STANDARD
            .decode(self.0.strip_prefix("whsec_").unwrap_or(&self.0))
            .ok()
            .filter(|key| !key.is_empty())?;
        Hmac::new_from_slice(&key).ok()
    }

    /// Recognises the secret later without holding it.
    pub(crate) fn fingerprint(&self) -> String {
        fingerprint(self.0.as_bytes())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[secret]")
    }
}

/// SHA-256, in hex.
pub(crate) fn fingerprint(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}
