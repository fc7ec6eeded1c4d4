//! How a refund's amount comes about.

use super::messages;
use crate::domain::messages::KindName;
use crate::domain::money::Money;

messages! {
    pub(crate) enum Arithmetic {
        NotStarted { paid: Money } => ["{paid} 전액: 이용 시작 전", "{paid} in full: it has not started"],
        LittleUsed { paid: Money, day: i64, days: i64, percent: i64 } => ["{paid} 전액: {day}일 경과({days}일 이내), 진도 {percent}%", "{paid} in full: day {day} of {days}, {percent}% used"],
        NoLessonUsed { paid: Money, day: i64, days: i64 } => ["{paid} 전액: {day}일 경과({days}일 이내), 들은 수업 없음", "{paid} in full: day {day} of {days}, no lesson used"],
        ProRata { paid: Money, share: String, amount: Money } => ["{paid} × 환불 비율 {share} = {amount}", "{paid} × {share} = {amount}"],
    }
}

messages! {
    /// What else a refund by policy does.
    pub(crate) enum GoesWith {
        Refunded { kind: KindName, name: String, amount: Money } => ["{kind} 주문({name})도 함께 끝나고, {amount}이 따로 환불됩니다.", "the {kind} ({name}) ends with it, and a further {amount} goes back."],
        Total { amount: Money } => ["모두 합해 {amount}이 환불됩니다.", "{amount} goes back in all."],
        EndsSubscription => ["이번 이용 기간을 환불하면 구독도 함께 해지됩니다.", "refunding the current period also ends the subscription."],
        UndoesUpgrade => ["이전 요금제로 돌아갑니다. 변경한 뒤 들은 수업은 두 수강권에 나누어 계산합니다.", "the plan goes back, and the lessons taken since the upgrade are shared between both tickets."],
        UsedUp { kind: KindName, name: String } => ["{kind} 주문({name})도 함께 끝납니다. 모두 이용해서 환불할 금액은 없습니다.", "the {kind} ({name}) ends with it. All of that is used, so none of it goes back."],
    }
}
