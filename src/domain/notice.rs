//! What buyers are told, and when.

use chrono::{DurationRound, TimeDelta, Timelike};

use super::calendar::{Timestamp, in_seoul};
use super::text_enum::text_enum;

text_enum! {
    pub(crate) enum NoticeKind {
        RenewalFailed = "renewal_failed" => ["정기결제 실패", "renewal failed"],
        CheckCard = "check_card" => ["카드 확인 요청", "check your card"],
        SubscriptionFailed = "subscription_failed" => ["미납으로 구독 종료", "subscription failed"],
        CardDeleted = "card_deleted" => ["카드 해지", "card deleted"],
        ConsentNeeded = "consent_needed" => ["금액 변경 동의 요청", "consent needed"],
        FreePeriodEnding = "free_period_ending" => ["무료 기간 종료 안내", "free period ending"],
        DiscountEnding = "discount_ending" => ["할인 종료 안내", "discount ending"],
        PaymentRequest = "payment_request" => ["결제 요청", "payment request"],
        PaymentReminder = "payment_reminder" => ["결제 요청 재안내", "payment reminder"],
        Paid = "paid" => ["결제 완료", "paid"],
        Refunded = "refunded" => ["환불 완료", "refunded"],
        ResultUnknown = "result_unknown" => ["결제 결과 확인 중", "result unknown"],
        /// The outcome of a result that the buyer was told is unknown.
        ResultPaid = "result_paid" => ["확인 결과 결제됨", "paid after all"],
        ResultUnpaid = "result_unpaid" => ["확인 결과 결제 안 됨", "not paid after all"],
    }
}

text_enum! {
    pub(crate) enum NoticeStatus {
        Waiting = "waiting" => ["대기", "waiting"],
        /// It was no longer true when its time came.
        Skipped = "skipped" => ["생략", "skipped"],
        /// Only its event went out: there is no Solapi, or no phone number.
        Emitted = "emitted" => ["이벤트만 발행", "event only"],
        /// Solapi may have it.
        Sending = "sending" => ["전송 중", "sending"],
        /// Solapi refused it for a reason that may pass.
        Unsent = "unsent" => ["미발송", "unsent"],
        Sent = "sent" => ["발송됨", "sent"],
        Failed = "failed" => ["실패", "failed"],
    }
}

impl NoticeKind {
    /// Whether it waits for the morning. The others answer something that the buyer just did, or
    /// are timed for noon.
    pub(crate) const fn keeps_quiet_hours(self) -> bool {
        matches!(
            self,
            Self::RenewalFailed
                | Self::CheckCard
                | Self::SubscriptionFailed
                | Self::CardDeleted
                | Self::ConsentNeeded
                | Self::DiscountEnding
                | Self::PaymentRequest
                | Self::PaymentReminder
        )
    }

    /// Whether there is something to do about it in the portal.
    pub(crate) const fn asks_to_act(self) -> bool {
        matches!(
            self,
            Self::RenewalFailed
                | Self::CheckCard
                | Self::SubscriptionFailed
                | Self::CardDeleted
                | Self::ConsentNeeded
                | Self::FreePeriodEnding
                | Self::DiscountEnding
        )
    }

    /// Whether it leads to its order's checkout.
    pub(crate) const fn asks_to_pay(self) -> bool {
        matches!(self, Self::PaymentRequest | Self::PaymentReminder)
    }

    /// The text message, which is also the wording to register as an Alimtalk template.
    pub(crate) fn text(self, product: &str, amount: &str, date: &str) -> String {
        match self {
            Self::RenewalFailed => format!(
                "{product} 정기결제({amount})가 승인되지 않았습니다. 결제를 다시 시도할 예정입니다."
            ),
            Self::CheckCard => format!(
                "{product} 정기결제({amount})가 계속 승인되지 않고 있습니다. 등록하신 카드를 확인해 주세요."
            ),
            Self::SubscriptionFailed => {
                format!(
                    "정기결제({amount})가 승인되지 않아 {product} 구독이 종료되었습니다. 새 카드를 등록하면 다시 시작할 수 있습니다."
                )
            }
            Self::CardDeleted => format!(
                "{product} 정기결제({amount})에 등록된 카드가 해지되었습니다. 새 카드를 등록해 주세요."
            ),
            Self::ConsentNeeded => format!(
                "{product} 정기결제 금액이 {date}부터 {amount}으로 바뀔 예정입니다. 동의하셔야 바뀐 금액이 결제되며, 언제든지 해지하실 수 있습니다."
            ),
            Self::FreePeriodEnding => format!(
                "{product} 무료 이용이 {date}에 끝납니다. 유료 전환에 동의하신 경우에만 그날부터 {amount}이 정기결제되며, 언제든지 해지하실 수 있습니다."
            ),
            Self::DiscountEnding => format!(
                "{product} 할인이 끝나 {date}부터 {amount}이 정기결제됩니다. 언제든지 해지하실 수 있습니다."
            ),
            Self::PaymentRequest => {
                format!("{product} {amount} 결제를 요청드립니다. {date}까지 결제해 주세요.")
            }
            Self::PaymentReminder => {
                format!("{product} {amount}이 아직 결제되지 않았습니다. {date}까지 결제해 주세요.")
            }
            Self::Paid => format!("{product} {amount} 결제가 완료되었습니다."),
            Self::Refunded => format!("{product} {amount} 환불이 완료되었습니다."),
            Self::ResultUnknown => format!(
                "{product} {amount} 결제 결과를 확인하고 있습니다. 다시 결제하지 말고 기다려 주세요."
            ),
            Self::ResultPaid => format!("확인 중이던 {product} {amount} 결제가 완료되었습니다."),
            Self::ResultUnpaid => format!(
                "확인 중이던 {product} {amount} 결제가 완료되지 않았습니다. 빠져나간 금액이 있으면 돌려드립니다."
            ),
        }
    }
}

/// The end of the quiet hours that `now` falls in, if it does. The hours are Seoul's.
pub(crate) fn quiet_until(now: Timestamp, from_hour: u32, until_hour: u32) -> Option<Timestamp> {
    let hour = in_seoul(now).hour();
    let hours_to = |other: u32| (other + 24 - hour) % 24;
    let quiet =
        hours_to(until_hour) > 0 && hours_to(until_hour) <= (until_hour + 24 - from_hour) % 24;
    let this_hour = now.duration_trunc(TimeDelta::hours(1)).ok()?;
    quiet.then(|| this_hour + TimeDelta::hours(hours_to(until_hour).into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_night_runs_from_21_to_8_in_seoul() {
        let waits = |time: &str| {
            quiet_until(format!("2027-03-01T{time}+09:00").parse().unwrap(), 21, 8)
                .map(|at| in_seoul(at).to_string())
        };
        assert_eq!([waits("20:59:59"), waits("08:00:00")], [None, None]);
        assert_eq!(waits("21:00:00").unwrap(), "2027-03-02 08:00:00");
        assert_eq!(waits("07:59:59").unwrap(), "2027-03-01 08:00:00");
    }
}
