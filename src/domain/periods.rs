//! Which days a renewal buys: none that are paid for already, and none that went by without access.

use std::ops::Range;

use chrono::{SubsecRound, TimeDelta};

use super::calendar::{Timestamp, day_of, months_after};

/// A renewal that is paid at most this many days late, in Seoul, keeps its billing day.
const GRACE: TimeDelta = TimeDelta::days(3);

/// A subscription's billing dates, and the days that its learner has paid for.
#[derive(Clone, Debug)]
pub(crate) struct Paid {
    pub billing: BillingDate,
    /// The end of its last ticket as it was sold. It is after the billing date if support has
    /// moved that forward.
    pub through: Option<Timestamp>,
    /// The tickets of the subject's packages, from the earliest on, each for as long as it was in force.
    pub packages: Vec<Range<Timestamp>>,
}

/// A whole number of months after an anchor, so that the 31st comes back after a short month.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BillingDate {
    pub anchor: Timestamp,
    pub months: u32,
}

impl BillingDate {
    pub(crate) const fn on(anchor: Timestamp) -> Self {
        Self { anchor, months: 0 }
    }

    pub(crate) fn after(self, months: u16) -> Self {
        Self {
            months: self.months + u32::from(months),
            ..self
        }
    }

    pub(crate) fn time(self) -> Option<Timestamp> {
        months_after(self.anchor, self.months)
    }
}

impl Paid {
    fn runs_out_at(&self) -> Option<Timestamp> {
        self.billing.time().max(self.through)
    }

    /// When the packages end that a next period of `months` would run into, if there are any.
    pub(crate) fn packages_end(&self, months: u16, now: Timestamp) -> Option<Timestamp> {
        let runs_out_at = self.runs_out_at()?;
        let wait = |start: Timestamp, ticket: &Range<Timestamp>| {
            let overlaps =
                months_after(start.max(now), months.into()).is_some_and(|end| ticket.start < end);
            if overlaps {
                start.max(ticket.end)
            } else {
                start
            }
        };
        Some(self.packages.iter().fold(runs_out_at, wait)).filter(|&end| runs_out_at < end)
    }

    /// The days that a payment at `paid_at` buys, and the billing date after them. `None` outside the calendar.
    pub(crate) fn next_period(
        &self,
        months: u16,
        paid_at: Timestamp,
    ) -> Option<(Range<Timestamp>, BillingDate)> {
        let after_packages = self.packages_end(months, paid_at);
        let start = after_packages.or(self.runs_out_at())?;
        let is_late = day_of(paid_at) - day_of(start) > GRACE;
        let new_anchor = is_late.then(|| paid_at.trunc_subsecs(0)).or(after_packages);
        let billing = new_anchor.map_or(self.billing, BillingDate::on);
        let start = new_anchor.unwrap_or(start);
        let first_day = if billing.time() == Some(start) {
            billing
        } else {
            BillingDate::on(start)
        };
        Some((
            start..first_day.after(months).time()?,
            billing.after(months),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn day(date: &str) -> Timestamp {
        format!("2027-{date}T12:00:00+09:00").parse().unwrap()
    }

    #[test]
    fn a_renewal_buys_a_whole_period_that_is_not_paid_for_yet() {
        // Billed on the 31st, and next on 28 February.
        #[rustfmt::skip]
        let table = [
            // paid through, package,           paid on, buys               next billed on
            ("02-28", None,                     "02-28", ["02-28", "03-31"], "03-31"),
            ("02-28", None,                     "03-03", ["02-28", "03-31"], "03-31"),
            ("02-28", None,                     "03-04", ["03-04", "04-04"], "04-04"),
            ("02-28", Some(("02-28", "08-28")), "08-28", ["08-28", "09-28"], "09-28"),
            ("02-28", Some(("02-28", "08-28")), "09-05", ["09-05", "10-05"], "10-05"),
            ("02-28", Some(("06-01", "07-01")), "02-28", ["02-28", "03-31"], "03-31"),
            ("03-10", None,                     "02-28", ["03-10", "04-10"], "03-31"),
        ];
        for (through, package, paid_on, [from, until], next) in table {
            let paid = Paid {
                billing: BillingDate::on(day("01-31")).after(1),
                through: Some(day(through)),
                packages: package
                    .map(|(from, until)| day(from)..day(until))
                    .into_iter()
                    .collect(),
            };
            let (span, billing) = paid.next_period(1, day(paid_on)).unwrap();
            assert_eq!(
                (span, billing.time()),
                (day(from)..day(until), Some(day(next))),
                "{paid_on}"
            );
        }
    }
}
