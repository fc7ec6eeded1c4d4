//! What `PUT` and `PATCH` share, on the resources that the merchant names.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::flows::Error;
use crate::http::extract::typed;

/// The fields of a `PATCH`.
pub(super) type Patch = Map<String, Value>;

/// The input of the `PUT` that would change `known` as `patch` does, by RFC 7396.
pub(super) fn patched<T: DeserializeOwned>(mut known: Value, patch: Patch) -> Result<T, Error> {
    merge(&mut known, patch.into());
    typed(known)
}

/// A null stays, so that a misspelled field is refused even so. An input reads it as left out.
fn merge(known: &mut Value, patch: Value) {
    match (known, patch) {
        (Value::Object(known), Value::Object(patch)) => {
            for (name, value) in patch {
                merge(known.entry(name).or_insert(Value::Null), value);
            }
        }
        (known, patch) => *known = patch,
    }
}

/// A body may repeat the path's id, as it does when what was fetched is sent back.
pub(super) fn check_same_id(field: &str, sent: Option<&str>, id: &str) -> Result<(), Error> {
    match sent {
        Some(sent) if sent != id => Err(Error::invalid(
            field,
            "differs from the one in the path, and cannot be changed; leave it out",
        )),
        _ => Ok(()),
    }
}
