//! The forms of a customer's contact details. An error says what is wrong.

pub(crate) const MAX_NAME_CHARS: usize = 100;
const MAX_EMAIL_CHARS: usize = 254;

pub(crate) fn is_line(text: &str, max_chars: usize) -> bool {
    !text.trim().is_empty() && text.chars().count() <= max_chars && !text.contains(char::is_control)
}

pub(crate) fn email(text: &str) -> Result<String, &'static str> {
    (is_line(text, MAX_EMAIL_CHARS) && text.contains('@'))
        .then(|| text.to_owned())
        .ok_or("must be an e-mail address")
}

/// Gateways take a phone number as digits alone.
pub(crate) fn phone(text: &str) -> Result<String, &'static str> {
    let digits = text.replace([' ', '-', '.', '(', ')', '+'], "");
    let fits = (8..=15).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit());
    fits.then_some(digits).ok_or("must have 8 to 15 digits")
}
