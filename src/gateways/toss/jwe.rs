//! Compact JWE with `dir` and `A256GCM` (RFC 7516), in which Toss takes and answers payouts.

use aes_gcm::aead::{Aead, Payload};
use aes_gcm::{Aes256Gcm, KeyInit};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use chrono::{SubsecRound, Utc};
use serde_json::json;

use crate::domain::calendar::in_seoul;
use crate::domain::secret::Secret;

const TAG_BYTES: usize = 16;

pub(super) struct Jwe(Aes256Gcm);

impl Jwe {
    /// From 64 hex digits.
    pub(super) fn new(security_key: &Secret) -> Option<Self> {
        let key = hex::decode(security_key.expose()).ok()?;
        Aes256Gcm::new_from_slice(&key).ok().map(Self)
    }

    pub(super) fn seal(&self, plain: &str) -> Option<String> {
        let nonce = uuid::Builder::from_random_bytes(rand::random())
            .into_uuid()
            .to_string();
        let issued_at = format!("{:?}+09:00", in_seoul(Utc::now()).trunc_subsecs(0));
        let header = BASE64.encode(
            json!({ "alg": "dir", "enc": "A256GCM", "iat": issued_at, "nonce": nonce }).to_string(),
        );
        let iv: [u8; 12] = rand::random();
        let sealed = self
            .0
            .encrypt(
                &iv.into(),
                Payload {
                    msg: plain.as_bytes(),
                    aad: header.as_bytes(),
                },
            )
            .ok()?;
        let (text, tag) = sealed.split_last_chunk::<TAG_BYTES>()?;
        Some(format!(
            "{header}..{}.{}.{}",
            BASE64.encode(iv),
            BASE64.encode(text),
            BASE64.encode(tag)
        ))
    }

    pub(super) fn open(&self, compact: &[u8]) -> Option<Vec<u8>> {
        let [header, _, iv, text, tag] = str::from_utf8(compact)
            .ok()?
            .trim()
            .split('.')
            .collect::<Vec<_>>()
            .try_into()
            .ok()?;
        let iv: [u8; 12] = BASE64.decode(iv).ok()?.try_into().ok()?;
        let msg = [BASE64.decode(text).ok()?, BASE64.decode(tag).ok()?].concat();
        self.0
            .decrypt(
                &iv.into(),
                Payload {
                    msg: &msg,
                    aad: header.as_bytes(),
                },
            )
            .ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_from_another_implementation_opens_and_a_changed_one_does_not() {
        let jwe = Jwe::new(&Secret::new(hex::encode((0..32).collect::<Vec<u8>>()))).unwrap();
        let sealed = "eyJhbGciOiJkaXIiLCJlbmMiOiJBMjU2R0NNIiwiaWF0IjoiMjAyNi0wMS0wMlQwMzowNDowNSswOTowMCIsIm5vbmNlIjoibjEifQ..AAAAAAAAAAAAAAAA.dZ7U_I8d_g.kM5PyaLA9SF1PNp9ZcBbIw";
        assert_eq!(jwe.open(sealed.as_bytes()).unwrap(), br#"{"a":1}"#);
        assert_eq!(jwe.open(sealed.replace("dZ7U", "dZ7V").as_bytes()), None);
        assert_eq!(
            jwe.open(jwe.seal("정산").unwrap().as_bytes()).unwrap(),
            "정산".as_bytes()
        );
    }
}
