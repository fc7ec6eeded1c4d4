//! Encryption at rest, and the signatures of client tokens.
//!
//! A sealed value is base64 of a random 96-bit nonce and the AES-256-GCM ciphertext. The id of the
//! row is authenticated with it, so a value copied to another row does not open.

use aes_gcm::Aes256Gcm;
use aes_gcm::aead::{Aead, KeyInit, Payload};
use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use hmac::{Hmac, Mac};
use sha2::Sha256;

use super::StoreError;
use crate::config::ConfigError;
use crate::domain::secret::Secret;

const NONCE_BYTES: usize = 12;

struct Key {
    sealer: Aes256Gcm,
    signer: Hmac<Sha256>,
}

/// The first key seals and signs. The others only open and verify, which lets keys be rotated.
pub(crate) struct Cipher {
    current: Key,
    earlier: Vec<Key>,
}

impl Key {
    fn new(encoded: &Secret) -> Option<Self> {
        let master = BASE64_STANDARD
            .decode(encoded.expose())
            .ok()
            .filter(|bytes| bytes.len() == 32)?;
        let master = Hmac::<Sha256>::new_from_slice(&master).ok()?;
        let derive = |purpose| master.clone().chain_update(purpose).finalize().into_bytes();
        Some(Self {
            sealer: Aes256Gcm::new_from_slice(&derive("seal")).ok()?,
            signer: Hmac::new_from_slice(&derive("sign")).ok()?,
        })
    }
}

impl Cipher {
    pub(crate) fn new(encoded: &[Secret]) -> Result<Self, ConfigError> {
        let bad = || {
            ConfigError::setting(
                "encryption_keys",
                "needs keys of 32 bytes in base64: those that the database was used with, or for a new one `openssl rand -base64 32`",
            )
        };
        let mut keys = encoded.iter().map(|key| Key::new(key).ok_or_else(bad));
        Ok(Self {
            current: keys.next().ok_or_else(bad)??,
            earlier: keys.collect::<Result<_, _>>()?,
        })
    }

    fn keys(&self) -> impl Iterator<Item = &Key> {
        [&self.current].into_iter().chain(&self.earlier)
    }

    pub(crate) fn seal(&self, row_id: &str, secret: &Secret) -> Result<String, StoreError> {
        let nonce: [u8; NONCE_BYTES] = rand::random();
        let payload = Payload {
            msg: secret.expose().as_bytes(),
            aad: row_id.as_bytes(),
        };
        let sealed = self
            .current
            .sealer
            .encrypt(&nonce.into(), payload)
            .map_err(|_| StoreError::Sealed)?;
        Ok(BASE64_STANDARD.encode([nonce.as_slice(), &sealed].concat()))
    }

    pub(crate) fn open(&self, row_id: &str, sealed: &str) -> Result<Secret, StoreError> {
        Self::open_with(self.keys(), row_id, sealed)
    }

    /// The value under the first key, unless it is so already.
    pub(super) fn reseal(&self, row_id: &str, sealed: &str) -> Result<Option<String>, StoreError> {
        match Self::open_with([&self.current].into_iter(), row_id, sealed) {
            Ok(_) => Ok(None),
            Err(_) => self.seal(row_id, &self.open(row_id, sealed)?).map(Some),
        }
    }

    fn open_with<'a>(
        mut keys: impl Iterator<Item = &'a Key>,
        row_id: &str,
        sealed: &str,
    ) -> Result<Secret, StoreError> {
        let bytes = BASE64_STANDARD
            .decode(sealed)
            .map_err(|_| StoreError::Sealed)?;
        let (nonce, msg) = bytes
            .split_first_chunk::<NONCE_BYTES>()
            .ok_or(StoreError::Sealed)?;
        let open = |key: &Key| {
            key.sealer
                .decrypt(
                    nonce.into(),
                    Payload {
                        msg,
                        aad: row_id.as_bytes(),
                    },
                )
                .ok()
        };
        let text = keys
            .find_map(open)
            .and_then(|plain| String::from_utf8(plain).ok());
        text.map(Secret::new).ok_or(StoreError::Sealed)
    }

    pub(crate) fn sign(&self, message: &str) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(
            self.current
                .signer
                .clone()
                .chain_update(message)
                .finalize()
                .into_bytes(),
        )
    }

    /// In constant time.
    pub(crate) fn verify(&self, message: &str, signature: &str) -> bool {
        BASE64_URL_SAFE_NO_PAD
            .decode(signature)
            .is_ok_and(|signature| {
                self.keys().any(|key| {
                    key.signer
                        .clone()
                        .chain_update(message)
                        .verify_slice(&signature)
                        .is_ok()
                })
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cipher(keys: &[u8]) -> Cipher {
        let keys: Vec<_> = keys
            .iter()
            .map(|&byte| Secret::new(BASE64_STANDARD.encode([byte; 32])))
            .collect();
        Cipher::new(&keys).unwrap()
    }

    #[test]
    fn a_value_opens_after_a_rotation_but_not_in_another_row() {
        let sealed = cipher(&[1])
            .seal("pm_1", &Secret::new("billing-key"))
            .unwrap();
        assert_eq!(
            cipher(&[2, 1]).open("pm_1", &sealed).unwrap().expose(),
            "billing-key"
        );
        assert!(cipher(&[2]).open("pm_1", &sealed).is_err());
        assert!(cipher(&[1]).open("pm_2", &sealed).is_err());
    }

    #[test]
    fn a_signature_holds_after_a_rotation_for_its_own_message_only() {
        let signature = cipher(&[1]).sign("a");
        assert!(cipher(&[2, 1]).verify("a", &signature));
        assert!(!cipher(&[2, 1]).verify("b", &signature));
        assert!(!cipher(&[2]).verify("a", &signature));
    }
}
