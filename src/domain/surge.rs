//! Tells a route that declines everybody from cards that happen to fail.

use chrono::TimeDelta;

use super::calendar::Timestamp;

/// How many of a route's latest renewals are looked at.
pub(crate) const LATEST: usize = 20;
/// Where one in five is declined, this many of [`LATEST`] happen less than once in a million.
const MOST_OF_THEM: usize = 15;
/// For a business that has only a few renewals a day.
const IN_A_ROW: usize = 5;
/// Where thousands fall due together, a few in a row are chance, and others soon follow.
const ROW_STANDS_FOR: TimeDelta = TimeDelta::hours(1);

/// A subscription's period, which counts once however often it is tried.
pub(crate) struct Tried {
    pub first_due_at: Timestamp,
    pub is_paid: bool,
}

/// How many of how many are unpaid, if that is far above normal. `latest` is newest first.
pub(crate) fn surge(latest: &[Tried], now: Timestamp) -> Option<(usize, usize)> {
    let unpaid = latest.iter().filter(|tried| !tried.is_paid).count();
    let in_a_row = latest.iter().take_while(|tried| !tried.is_paid);
    let standing = in_a_row
        .filter(|tried| tried.first_due_at + ROW_STANDS_FOR <= now)
        .count();
    (unpaid >= MOST_OF_THEM || standing >= IN_A_ROW).then_some((unpaid, latest.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_takes_most_of_the_latest_or_a_row_that_has_stood_for_an_hour() {
        // Newest first. `x` is declined, and `.` is paid.
        for (results, minutes_ago, expected) in [
            ("xxxx", 600, None),
            ("xxxxx", 600, Some((5, 5))),
            ("xxxxx...", 59, None),
            (".xxxxxxx", 600, None),
            ("xx.xxx.xxx.xxx..xxx.", 0, None),
            ("xx.xxx.xxx.xxx.xxxx.", 0, Some((15, 20))),
        ] {
            let now = Timestamp::UNIX_EPOCH;
            let tried = |result| Tried {
                first_due_at: now - TimeDelta::minutes(minutes_ago),
                is_paid: result == '.',
            };
            assert_eq!(
                surge(&results.chars().map(tried).collect::<Vec<_>>(), now),
                expected,
                "{results}"
            );
        }
    }
}
