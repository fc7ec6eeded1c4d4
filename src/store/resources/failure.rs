//! A failure, as programs get it.

use serde::Serialize;
use utoipa::ToSchema;

use crate::domain::language::Phrase;
use crate::domain::messages;
use crate::domain::text::storable_words;

/// Why an order failed or was cancelled automatically, or why a refund is not going through.
#[derive(Serialize, ToSchema)]
pub(crate) struct Failure {
    /// Stable, for programs.
    code: String,
    /// For people.
    message: String,
}

impl From<messages::Failure> for Failure {
    fn from(failure: messages::Failure) -> Self {
        Self {
            code: failure.code_text().to_owned(),
            message: storable_words(&failure.in_english()),
        }
    }
}
