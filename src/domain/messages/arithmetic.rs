//! How a refund's amount comes about.

use super::messages;
use crate::domain::money::Money;

messages! {
    pub(crate) enum Arithmetic {
        LittleUsed { paid: Money, day: i64, days: i64, percent: i64 } => ["{paid} 전액: 결제 후 {day}일 경과({days}일 이내), 진도 {percent}%", "{paid} in full: day {day} of {days}, {percent}% used"],
        NoLessonUsed { paid: Money, day: i64, days: i64 } => ["{paid} 전액: 결제 후 {day}일 경과({days}일 이내), 들은 수업 없음", "{paid} in full: day {day} of {days}, no lesson used"],
        ProRata { paid: Money, share: String, amount: Money } => ["{paid} × 환불 비율 {share} = {amount}", "{paid} × {share} = {amount}"],
    }
}
