//! Whether a change of plan is an upgrade, and what that costs.

use std::ops::Range;

use chrono::TimeDelta;

use super::calendar::Timestamp;
use super::money::Currency;
use super::product::Product;
use super::terms::Terms;

/// No gateway refuses this many won. A smaller difference waits for the period's end.
const LEAST_UPGRADE_WON: i64 = 1_000;

/// The period that a subscriber is in.
pub(crate) struct CurrentPeriod<'a> {
    pub terms: &'a Terms,
    /// What the catalogue asks for the subscriber's plan outside a sale, whatever they pay.
    pub list_price: i64,
    pub number: i32,
    pub days: PeriodDays,
}

/// When a period runs. The days that a hold has added to it were not sold.
#[derive(Clone, Debug)]
pub(crate) struct PeriodDays {
    pub span: Range<Timestamp>,
    pub held: TimeDelta,
}

impl PeriodDays {
    /// What an upgrade at `time` adds of the difference between two plans' lessons, rounded up.
    pub(crate) fn lessons_added(&self, time: Timestamp, before: u16, after: u16) -> u16 {
        let (rest, whole) = self.rest(time);
        u16::try_from((u64::from(after.saturating_sub(before)) * rest).div_ceil(whole))
            .unwrap_or(after)
    }

    /// The seconds that are left at `time`, and those of the whole period.
    fn rest(&self, time: Timestamp) -> (u64, u64) {
        let whole = self.span.end - self.span.start - self.held;
        let seconds = |span: TimeDelta| span.num_seconds().max(0).unsigned_abs();
        (
            seconds(whole.min(self.span.end - time)),
            seconds(whole).max(1),
        )
    }
}

impl CurrentPeriod<'_> {
    /// The difference in price for the rest of the period, rounded down. `None` if the move to
    /// `plan` is to wait for the period's end. Its `list_price` ranks it, so that a sale cannot make a
    /// smaller plan an upgrade.
    pub(crate) fn upgrade_price(
        &self,
        plan: &Product,
        list_price: i64,
        now: Timestamp,
    ) -> Option<i64> {
        let current = &self.terms.product;
        let is_dearer = plan.id != current.id
            && plan.interval_months == current.interval_months
            && list_price > self.list_price;
        if !is_dearer || !self.days.span.contains(&now) {
            return None;
        }
        // A coupon that follows lowers both plans. One that does not is not taken back.
        let difference = match self.terms.discount(plan, self.number) {
            Some(_) => {
                self.terms.price_of(plan, self.number) - self.terms.price_of(current, self.number)
            }
            None => plan.price - current.price,
        };
        let (rest, whole) = self.days.rest(now);
        let amount = i128::from(difference) * i128::from(rest) / i128::from(whole);
        let least = if current.currency == Currency::KRW {
            LEAST_UPGRADE_WON
        } else {
            1
        };
        i64::try_from(amount).ok().filter(|&amount| amount >= least)
    }
}
