//! The forms of a customer's contact details. An error says what is wrong.

use serde::{Deserialize, Serialize};

use super::text_enum::text_enum;

pub(crate) const MAX_NAME_CHARS: usize = 100;
const MAX_EMAIL_CHARS: usize = 254;

text_enum! {
    /// A detail of the buyer that a PG can demand.
    pub(crate) enum BuyerDetail {
        Name = "name" => ["이름", "name"],
        Phone = "phone" => ["전화번호", "phone"],
        Email = "email" => ["이메일", "e-mail"],
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Contact {
    pub name: Option<String>,
    pub phone: Option<String>,
    pub email: Option<String>,
}

impl Contact {
    pub(crate) fn get(&self, detail: BuyerDetail) -> Option<&str> {
        match detail {
            BuyerDetail::Name => self.name.as_deref(),
            BuyerDetail::Phone => self.phone.as_deref(),
            BuyerDetail::Email => self.email.as_deref(),
        }
    }

    /// With what it lacks taken from `other`.
    pub(crate) fn or(self, other: Self) -> Self {
        Self {
            name: self.name.or(other.name),
            phone: self.phone.or(other.phone),
            email: self.email.or(other.email),
        }
    }
}

pub(crate) fn is_line(text: &str, max_chars: usize) -> bool {
    !text.trim().is_empty() && text.chars().count() <= max_chars && !text.contains(char::is_control)
}

pub(crate) fn email(text: &str) -> Result<String, &'static str> {
    (is_line(text, MAX_EMAIL_CHARS) && text.contains('@'))
        .then(|| text.to_owned())
        .ok_or("must be an e-mail address")
}

/// An address that a buyer typed, who can still be asked to mend a slip that a PG would refuse.
pub(crate) fn typed_email(text: &str) -> Option<String> {
    let (user, domain) = text.split_once('@')?;
    let is_part =
        |part: &str| !part.is_empty() && part.chars().all(|c| c.is_ascii_graphic() && c != '@');
    let is_whole = is_part(user) && domain.contains('.') && domain.split('.').all(is_part);
    email(text).ok().filter(|_| is_whole)
}

/// The same for a phone number: a mobile one has all its digits, and its first zero.
pub(crate) fn typed_phone(text: &str) -> Option<String> {
    let is_short = |digits: &String| {
        (digits.starts_with("010") && digits.len() != 11) || digits.starts_with("10")
    };
    phone(text).ok().filter(|digits| !is_short(digits))
}

/// A phone number as gateways and Solapi take it: digits alone, and a Korean one in its domestic
/// form, however its country code was written. A foreign number keeps its country code.
pub(crate) fn phone(text: &str) -> Result<String, &'static str> {
    let digits = text.replace([' ', '-', '.', '(', ')', '+'], "");
    let fits = (8..=15).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit());
    if !fits {
        return Err("must have 8 to 15 digits");
    }
    // Fewer digits than 8 after the 82 make a local number that happens to begin so.
    let national = (digits.strip_prefix("0082").or(digits.strip_prefix("82")))
        .filter(|national| national.len() >= 8);
    Ok(match national {
        None => digits,
        // A nationwide business number, such as 1588-0000, has no leading zero.
        Some(national) if national.len() == 8 && national.starts_with('1') => national.to_owned(),
        Some(national) if national.starts_with('0') => national.to_owned(),
        Some(national) => format!("0{national}"),
    })
}

#[cfg(test)]
mod tests {
    use super::phone;

    #[test]
    fn a_korean_number_is_domestic_however_it_was_written() {
        for (typed, kept) in [
            ("010-1234-5678", "01012345678"),
            ("+82 10-1234-5678", "01012345678"),
            ("+82 010 1234 5678", "01012345678"),
            ("+82 (0)10-1234-5678", "01012345678"),
            ("0082 10.1234.5678", "01012345678"),
            ("+82 2-123-4567", "021234567"),
            ("+82 1588-0000", "15880000"),
            ("8234-5678", "82345678"),
            ("+81 90-1234-5678", "819012345678"),
        ] {
            assert_eq!(phone(typed).as_deref(), Ok(kept), "{typed}");
            assert_eq!(phone(kept).as_deref(), Ok(kept), "{kept}");
        }
    }
}
