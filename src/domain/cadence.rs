//! How long to wait before looking again.

use chrono::TimeDelta;

/// The first inquiry about an order comes this long after it opened, fell due or failed.
pub(crate) const FIRST_LOOK: TimeDelta = TimeDelta::minutes(5);
/// A failed order is watched this long, since an old tab can still pay it.
pub(crate) const WATCH_AFTER_FAILURE: TimeDelta = TimeDelta::hours(72);
/// The limit for one that the gateway still shows as payable. No virtual account lasts longer.
pub(crate) const WATCH_WHILE_PAYABLE: TimeDelta = TimeDelta::days(366);
/// An unknown result becomes an incident after this long.
pub(crate) const UNKNOWN_LIMIT: TimeDelta = TimeDelta::hours(72);
/// A request for money may be sent again, under the same key, for this long.
pub(crate) const RESEND_WINDOW: TimeDelta = TimeDelta::minutes(10);
/// After this, no money at the gateway is a definite no: the last resend has timed out too.
pub(crate) const ANSWER_DEADLINE: TimeDelta = TimeDelta::minutes(13);
/// What PortOne does with a time in the past is unconfirmed, so no schedule is set closer than this.
pub(crate) const SCHEDULE_LEAD: TimeDelta = TimeDelta::minutes(2);
/// A buyer is asked to wait this long for an unknown result before being pointed to support.
pub(crate) const BUYER_WAIT_LIMIT: TimeDelta = TimeDelta::minutes(10);
/// The first inquiry after a call whose result is unknown.
pub(crate) const FIRST_INQUIRY_DELAY: TimeDelta = TimeDelta::seconds(2);

/// The wait before the next inquiry about something that has been open for `age`.
pub(crate) fn sweep_interval(age: TimeDelta) -> TimeDelta {
    if age < TimeDelta::hours(1) {
        age.clamp(FIRST_LOOK, TimeDelta::minutes(30))
    } else {
        (age / 2).min(TimeDelta::hours(6))
    }
}

/// The same for an answer that a buyer is waiting for.
pub(crate) fn urgent_interval(age: TimeDelta) -> TimeDelta {
    if age < ANSWER_DEADLINE {
        age.clamp(FIRST_INQUIRY_DELAY, TimeDelta::minutes(2))
    } else {
        sweep_interval(age)
    }
}

/// What a client should wait between polls: 2, 4, 8, then 16 seconds.
pub(crate) fn poll_after_ms(age: TimeDelta) -> u32 {
    match age.num_seconds() {
        ..2 => 2_000,
        2..6 => 4_000,
        6..14 => 8_000,
        _ => 16_000,
    }
}

/// The wait after a job's `failures`-th failure in a row, before jitter.
pub(crate) fn backoff(failures: i32) -> TimeDelta {
    TimeDelta::seconds(1 << failures.clamp(1, 11)).min(TimeDelta::minutes(30))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inquiries_are_at_most_half_an_hour_apart_in_the_first_hour_then_rarer() {
        let mut ages = vec![FIRST_LOOK];
        while let Some(&age) = ages.last().filter(|age| age.num_hours() < 2) {
            ages.push(age + sweep_interval(age));
        }
        let minutes: Vec<_> = ages.iter().map(TimeDelta::num_minutes).collect();
        assert_eq!(minutes, [5, 10, 20, 40, 70, 105, 157]);
    }

    #[test]
    fn a_client_that_obeys_polls_after_2_4_8_and_16_seconds() {
        let mut age = TimeDelta::zero();
        for expected in [2_000, 4_000, 8_000, 16_000, 16_000] {
            assert_eq!(poll_after_ms(age), expected);
            age += TimeDelta::milliseconds(expected.into());
        }
    }

    #[test]
    fn backoff_doubles_up_to_half_an_hour() {
        assert_eq!(
            [1, 2, 10, 11, 99].map(|n| backoff(n).num_seconds()),
            [2, 4, 1_024, 1_800, 1_800]
        );
    }
}
