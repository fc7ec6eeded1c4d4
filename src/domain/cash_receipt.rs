//! Cash receipts (현금영수증): whose number one goes to, and by when.

use chrono::TimeDelta;

use super::calendar::{Timestamp, at_hour, day_of};
use super::contact;
use super::payment::Method;
use super::secret::Secret;
use super::text_enum::text_enum;

/// The methods that the tax office counts as cash.
pub(crate) const CASH: [Method; 3] = [Method::Transfer, Method::VirtualAccount, Method::Cash];
/// From this many won a listed trade must issue one unasked.
pub(crate) const DUTY_FROM_WON: u32 = 100_000;
/// The tax office's number for a buyer who gave none.
pub(crate) const STAND_IN_NUMBER: &str = "0100001234";
/// Toss takes up to two days to complete an issue or a cancel.
pub(crate) const LONGEST_UNDER_WAY: TimeDelta = TimeDelta::hours(54);
const RECEIPT_CARD_DIGITS: usize = 18;

text_enum! {
    pub(crate) enum ReceiptPurpose {
        /// 소득공제, to a phone number or a cash-receipt card.
        Personal = "personal" => ["소득공제용", "personal"],
        /// 지출증빙, to a business registration number.
        Business = "business" => ["지출증빙용", "business"],
    }
}

text_enum! {
    pub(crate) enum ReceiptStatus {
        /// For the buyer's number, or for its day.
        Waiting = "waiting" => ["발급 전", "waiting"],
        /// The gateway may have it.
        Issuing = "issuing" => ["발급 중", "issuing"],
        Issued = "issued" => ["발급됨", "issued"],
        Canceling = "canceling" => ["취소 중", "cancelling"],
        Canceled = "canceled" => ["취소됨", "cancelled"],
        Failed = "failed" => ["발급 실패", "failed"],
        /// The gateway issued one with the payment.
        ByGateway = "by_gateway" => ["결제사에서 발급", "issued by the gateway"],
        /// A person looks after it, or has issued a tax invoice in its place.
        Elsewhere = "elsewhere" => ["별도 발급", "issued elsewhere"],
    }
}

impl ReceiptStatus {
    /// A payment has at most one receipt that is not closed.
    pub(crate) const fn is_closed(self) -> bool {
        matches!(self, Self::Canceled | Self::Failed)
    }
}

/// Whom a receipt is made out to.
#[derive(Clone)]
pub(crate) struct Recipient {
    pub purpose: ReceiptPurpose,
    /// Digits alone.
    pub number: Secret,
}

impl Recipient {
    /// `None` unless `typed` suits the purpose. So no resident number or credit card gets in.
    pub(crate) fn parse(purpose: ReceiptPurpose, typed: &str) -> Option<Self> {
        let digits = typed.replace(['-', ' '], "");
        let is_card =
            digits.len() == RECEIPT_CARD_DIGITS && digits.bytes().all(|b| b.is_ascii_digit());
        let number = match purpose {
            ReceiptPurpose::Personal if is_card => digits,
            ReceiptPurpose::Personal => {
                contact::typed_phone(typed).filter(|phone| phone.starts_with("01"))?
            }
            ReceiptPurpose::Business => is_registration_number(&digits).then_some(digits)?,
        };
        let number = Secret::new(number);
        Some(Self { purpose, number })
    }
}

/// Ten digits, of which the last checks the others.
fn is_registration_number(text: &str) -> bool {
    let digits: Option<Vec<_>> = text.chars().map(|c| c.to_digit(10)).collect();
    let Some(digits @ [_, _, _, _, _, _, _, _, ninth, _]) = digits.as_deref() else {
        return false;
    };
    let weighted =
        (digits.iter().zip([1, 3, 7, 1, 3, 7, 1, 3, 5, 1])).map(|(digit, by)| digit * by);
    (weighted.sum::<u32>() + ninth * 5 / 10).is_multiple_of(10)
}

/// When one goes to the stand-in number. It leaves the buyer time to give theirs, and Toss its two days.
pub(crate) fn stand_in_at(paid_at: Timestamp) -> Timestamp {
    at_hour(day_of(paid_at + TimeDelta::days(2)), 9)
}

/// When a person hears of one that is not issued, with a working day left of the five.
pub(crate) fn overdue_at(paid_at: Timestamp) -> Timestamp {
    stand_in_at(paid_at) + LONGEST_UNDER_WAY
}

#[cfg(test)]
mod tests {
    use super::ReceiptPurpose::{Business, Personal};
    use super::*;

    #[test]
    fn a_number_must_suit_its_purpose() {
        for (purpose, typed, kept) in [
            (Personal, "+82 10-1234-5678", Some("01012345678")),
            (
                Personal,
                "1544 2020 1234 5678 90",
                Some("154420201234567890"),
            ),
            (Personal, "900101-1234567", None),
            (Personal, "4111 1111 1111 1111", None),
            (Personal, "123-45-67891", None),
            (Business, "123-45-67891", Some("1234567891")),
            (Business, "123-45-67890", None),
            (Business, "010-1234-5678", None),
        ] {
            let parsed = Recipient::parse(purpose, typed);
            assert_eq!(
                parsed.as_ref().map(|to| to.number.expose()),
                kept,
                "{typed}"
            );
        }
    }
}
