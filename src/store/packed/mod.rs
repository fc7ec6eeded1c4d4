//! JSON that is stored compressed. Events and lines of the timeline would be half of all that an order
//! stores, and are mostly the same field names again, which no database compresses in rows this small.
//!
//! The bytes are the JSON's length as a little-endian `u32`, and an LZ4 block made with [`DICTIONARY`].

use std::error::Error;

use lz4_flex::block::{compress_prepend_size_with_dict, decompress_size_prepended_with_dict};
use serde_json::Value;

/// Samples of what is packed. Stored rows point into it, so **it never changes**. A field that it
/// lacks only takes a few more bytes.
const DICTIONARY: &[u8] = include_bytes!("dictionary.bin");

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Packed(pub Value);

impl Packed {
    pub(super) fn into_bytes(self) -> Vec<u8> {
        compress_prepend_size_with_dict(self.0.to_string().as_bytes(), DICTIONARY)
    }

    pub(super) fn from_bytes(bytes: Vec<u8>) -> Result<Self, Box<dyn Error>> {
        let json = decompress_size_prepended_with_dict(&bytes, DICTIONARY)?;
        Ok(Self(serde_json::from_slice(&json)?))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::domain::secret::fingerprint;

    #[test]
    fn the_dictionary_is_the_one_that_stored_rows_were_packed_with() {
        assert_eq!(
            fingerprint(DICTIONARY),
            "b86598ecf8ad96cef667849d150c9b758ba6db308ffd38bfccfa911f1e27d47f"
        );
    }

    #[test]
    fn it_reads_back_whole_or_not_at_all() {
        let value = Packed(
            json!({ "currency": "KRW", "name": "강의 \"😀\"\n", "amount": i64::MAX, "limit": f64::MAX }),
        );
        let bytes = value.clone().into_bytes();
        assert_eq!(Packed::from_bytes(bytes.clone()).unwrap(), value);
        for length in 0..bytes.len() {
            assert!(
                Packed::from_bytes(bytes[..length].to_vec()).is_err(),
                "{length}"
            );
        }
    }
}
