//! Text from outside, made fit to store.

/// Makes text from a gateway or a merchant's rule fit to store. PostgreSQL refuses NUL, and a
/// message that cannot be stored must not keep its payment from being recorded.
pub(crate) fn storable_text(text: &str) -> String {
    const MAX_CHARS: usize = 1_000;
    text.chars()
        .map(|c| if c.is_control() { ' ' } else { c })
        .take(MAX_CHARS)
        .collect()
}

/// The same for words that a person may have typed, which can hold a card number.
pub(crate) fn storable_words(text: &str) -> String {
    super::card_number::mask(&storable_text(text))
}
