//! How long an order may wait for its money, and when the customer who was sent it is reminded.

use std::ops::RangeInclusive;

use chrono::TimeDelta;

use super::calendar::{Timestamp, in_seoul, is_midnight};

/// No virtual account at Toss lasts longer than the upper end.
pub(crate) const TIME_TO_PAY: RangeInclusive<TimeDelta> =
    TimeDelta::minutes(1)..=TimeDelta::days(90);
/// For a request that names no deadline.
pub(crate) const USUAL_TIME_TO_PAY: TimeDelta = TimeDelta::days(7);
pub(crate) const MAX_REMINDERS: u8 = 2;

const LAST_REMINDER_BEFORE: TimeDelta = TimeDelta::days(1);
/// No two messages about one request come closer together than this.
const LEAST_BETWEEN: TimeDelta = TimeDelta::hours(12);

/// The last comes a day before the deadline, and the other halfway to that.
pub(crate) fn reminder_times(
    sent_at: Timestamp,
    deadline: Timestamp,
    count: i32,
) -> Vec<Timestamp> {
    let last = deadline - LAST_REMINDER_BEFORE;
    let times = [last, sent_at + (last - sent_at) / 2]
        .into_iter()
        .zip(1..=count);
    let spaced = times
        .map(|(at, _)| at)
        .filter(|&at| sent_at + LEAST_BETWEEN <= at);
    spaced.collect()
}

/// A midnight is named by the minute before it, since "00:00까지" reads as a day too many.
pub(crate) fn deadline_in_korean(deadline: Timestamp) -> String {
    let last = deadline - TimeDelta::minutes(is_midnight(deadline).into());
    in_seoul(last).format("%Y년 %-m월 %-d일 %H:%M").to_string()
}
