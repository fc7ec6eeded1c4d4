//! A seller's day: sales, less refunds and fees.

use super::text_enum::text_enum;
use crate::domain::calendar::Timestamp;
use chrono::TimeDelta;

text_enum! {
    pub(crate) enum StatementStatus {
        /// It came to nothing or less, and the next statement carries that.
        Carried = "carried" => ["이월", "carried"],
        Due = "due" => ["지급 예정", "due"],
        /// On a transfer sheet.
        Exported = "exported" => ["이체 대기", "exported"],
        /// Toss has it, or may have.
        Sending = "sending" => ["전송 중", "sending"],
        Failed = "failed" => ["실패", "failed"],
        Paid = "paid" => ["지급 완료", "paid"],
    }
}

/// A fee in hundredths of a percent of `sales`, rounded down.
pub(crate) fn fee(sales: i64, basis_points: i32) -> i64 {
    i64::try_from(i128::from(sales.max(0)) * i128::from(basis_points) / 10_000).unwrap_or(sales)
}

/// The moment whose fees a sale is settled at. Gateways cut their times to the second, so a sale
/// that we booked within that second goes by our own clock.
pub(crate) fn priced_at(paid_at: Timestamp, booked_at: Timestamp) -> Timestamp {
    booked_at.min(paid_at + TimeDelta::seconds(1))
}
