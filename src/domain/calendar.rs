//! Calendar rules, which run in Asia/Seoul whatever the server's zone.

use std::collections::BTreeSet;
use std::ops::Range;

use chrono::{
    DateTime, Datelike, Months, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc, Weekday,
};

/// A moment in time.
pub type Timestamp = DateTime<Utc>;

/// Seoul keeps UTC+9 all year.
const SEOUL_OFFSET: TimeDelta = TimeDelta::hours(9);

/// The same time of day in Seoul, `months` later; the month's last day if it is too short.
///
/// Count every period from one anchor. Adding a month to the previous result would turn the 31st
/// into the 28th for good.
pub(crate) fn months_after(anchor: Timestamp, months: u32) -> Option<Timestamp> {
    let local = anchor.checked_add_signed(SEOUL_OFFSET)?;
    local
        .checked_add_months(Months::new(months))?
        .checked_sub_signed(SEOUL_OFFSET)
}

/// What a clock in Seoul shows at `time`.
pub(crate) fn in_seoul(time: Timestamp) -> NaiveDateTime {
    time.naive_utc() + SEOUL_OFFSET
}

/// When a clock in Seoul shows `local`.
pub(crate) fn from_seoul(local: NaiveDateTime) -> Option<Timestamp> {
    local.and_utc().checked_sub_signed(SEOUL_OFFSET)
}

/// The date in Seoul at `time`.
pub(crate) fn day_of(time: Timestamp) -> NaiveDate {
    in_seoul(time).date()
}

pub(crate) fn is_midnight(time: Timestamp) -> bool {
    time == at_hour(day_of(time), 0)
}

/// `hour` o'clock in Seoul on `day`.
pub(crate) fn at_hour(day: NaiveDate, hour: u32) -> Timestamp {
    day.and_time(NaiveTime::MIN).and_utc() - SEOUL_OFFSET + TimeDelta::hours(hour.into())
}

/// From midnight to midnight in Seoul.
pub(crate) fn whole_day(day: NaiveDate) -> Range<Timestamp> {
    at_hour(day, 0)..at_hour(day, 24)
}

/// An anchor on `billing_day`, and the months from it to the midnight that starts `day`. `None` if
/// `day` is not that billing day, nor the last day of a month that is too short for it.
pub(crate) fn anchor_for(day: NaiveDate, billing_day: u32) -> Option<(Timestamp, u32)> {
    // Longer than any period. A January has every billing day.
    const YEARS_BACK: u8 = 4;
    let anchor = at_hour(
        NaiveDate::from_ymd_opt(day.year() - i32::from(YEARS_BACK), 1, billing_day)?,
        0,
    );
    let months = u32::from(YEARS_BACK) * 12 + day.month0();
    (months_after(anchor, months)? == at_hour(day, 0)).then_some((anchor, months))
}

/// The days on which banks work.
pub(crate) struct BusinessDays(BTreeSet<NaiveDate>);

impl BusinessDays {
    pub(crate) fn without(holidays: impl IntoIterator<Item = NaiveDate>) -> Self {
        Self(holidays.into_iter().collect())
    }

    pub(crate) fn includes(&self, day: NaiveDate) -> bool {
        !matches!(day.weekday(), Weekday::Sat | Weekday::Sun) && !self.0.contains(&day)
    }

    pub(crate) fn last_holiday(&self) -> Option<NaiveDate> {
        self.0.last().copied()
    }

    /// The `count`-th business day after `day`.
    pub(crate) fn after(&self, day: NaiveDate, count: usize) -> NaiveDate {
        day.iter_days()
            .skip(1)
            .filter(|&day| self.includes(day))
            .take(count)
            .last()
            .unwrap_or(day)
    }

    /// The same time of day, `count` business days later.
    pub(crate) fn later(&self, time: Timestamp, count: usize) -> Timestamp {
        let day = day_of(time);
        time + (self.after(day, count) - day)
    }
}

/// Whether both databases store and order `time` alike: SQLite compares times as text.
pub(crate) fn is_storable(time: Timestamp) -> bool {
    (1970..=9000).contains(&time.year())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn time(text: &str) -> Timestamp {
        text.parse().unwrap()
    }

    #[test]
    fn the_billing_day_comes_back_after_a_short_month() {
        let anchor = time("2027-01-31T08:00:00+09:00");
        assert_eq!(
            months_after(anchor, 1),
            Some(time("2027-02-28T08:00:00+09:00"))
        );
        assert_eq!(
            months_after(anchor, 2),
            Some(time("2027-03-31T08:00:00+09:00"))
        );
        assert_eq!(
            months_after(anchor, 13),
            Some(time("2028-02-29T08:00:00+09:00"))
        );
    }

    #[test]
    fn the_first_of_the_month_in_seoul_is_not_the_last_in_utc() {
        let anchor = time("2027-03-01T00:30:00+09:00");
        assert_eq!(
            months_after(anchor, 1),
            Some(time("2027-04-01T00:30:00+09:00"))
        );
    }

    #[test]
    fn business_days_skip_weekends_and_holidays_in_seoul() {
        let days =
            BusinessDays::without(["2027-02-08", "2027-02-09"].map(|day| day.parse().unwrap()));
        let friday: Timestamp = "2027-02-05T00:30:00+09:00".parse().unwrap();
        assert_eq!(
            in_seoul(days.later(friday, 3)).to_string(),
            "2027-02-12 00:30:00"
        );
    }

    #[test]
    fn a_billing_day_fits_its_own_date_or_the_end_of_a_shorter_month() {
        let next = |day: &str, billing_day| {
            let (anchor, months) = anchor_for(day.parse().unwrap(), billing_day)?;
            Some(day_of(months_after(anchor, months + 1)?).to_string())
        };
        assert_eq!(next("2027-02-28", 31).unwrap(), "2027-03-31");
        assert_eq!(next("2027-02-28", 28).unwrap(), "2027-03-28");
        assert_eq!(next("2028-02-28", 31), None);
        assert_eq!(next("2027-03-15", 14), None);
    }

    #[test]
    fn any_anchor_s_periods_follow_each_other_and_keep_their_day_and_hour() {
        use rand::{RngExt, SeedableRng};
        let mut rng = rand::rngs::StdRng::seed_from_u64(1);
        for _ in 0..2_000 {
            let anchor = time("2024-01-01T00:00:00Z")
                + TimeDelta::seconds(rng.random_range(0..8 * 366 * 86_400));
            let months = rng.random_range(1..60);
            let [before, end] =
                [months - 1, months].map(|months| months_after(anchor, months).unwrap());
            assert!(
                (28..=31).contains(&(end - before).num_days()),
                "{anchor} {months}"
            );
            assert_eq!(in_seoul(end).time(), in_seoul(anchor).time());
            assert_eq!(
                day_of(end).day(),
                day_of(anchor)
                    .day()
                    .min(day_of(end).num_days_in_month().into())
            );
            assert!(whole_day(day_of(anchor)).contains(&anchor));
        }
    }

    #[test]
    fn counting_business_days_lands_on_one_and_skips_none() {
        use rand::{RngExt, SeedableRng};
        let mut rng = rand::rngs::StdRng::seed_from_u64(2);
        let mut some_day =
            || day_of(time("2027-01-01T00:00:00Z")) + chrono::Days::new(rng.random_range(0..90));
        for count in (1..8).cycle().take(500) {
            let days = BusinessDays::without([(); 20].map(|()| some_day()));
            let from = some_day();
            let to = days.after(from, count);
            let between = from
                .iter_days()
                .skip(1)
                .take_while(|&day| day <= to)
                .filter(|&day| days.includes(day));
            assert_eq!((days.includes(to), between.count()), (true, count));
        }
    }
}
