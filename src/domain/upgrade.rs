//! Whether a change of plan is an upgrade, and what that costs.

use std::ops::Range;

use super::calendar::Timestamp;
use super::money::Currency;
use super::product::Product;
use super::terms::Terms;

/// No gateway refuses this many won. A smaller difference waits for the period's end.
const LEAST_UPGRADE_WON: i64 = 1_000;

/// The period that a subscriber is in.
pub(crate) struct CurrentPeriod<'a> {
    pub terms: &'a Terms,
    /// What the catalogue asks for the subscriber's plan, whatever they pay.
    pub catalogue_price: i64,
    pub number: i32,
    pub span: Range<Timestamp>,
}

impl CurrentPeriod<'_> {
    /// The difference in price for the rest of the period, rounded down. `None` if the move to
    /// `plan` is to wait for the period's end.
    pub(crate) fn upgrade_price(&self, plan: &Product, now: Timestamp) -> Option<i64> {
        let (current, Range { start, end }) = (&self.terms.product, &self.span);
        let is_dearer = plan.id != current.id
            && plan.interval_months == current.interval_months
            && plan.price > self.catalogue_price;
        if !is_dearer || !self.span.contains(&now) {
            return None;
        }
        // A coupon that follows lowers both plans. One that does not is not taken back.
        let difference = match self.terms.discount(plan, self.number) {
            Some(_) => {
                self.terms.price_of(plan, self.number) - self.terms.price_of(current, self.number)
            }
            None => plan.price - current.price,
        };
        let seconds = |from: Timestamp| i128::from((*end - from).num_seconds());
        let amount = (i128::from(difference) * seconds(now)).checked_div(seconds(*start))?;
        let least = if current.currency == Currency::KRW {
            LEAST_UPGRADE_WON
        } else {
            1
        };
        i64::try_from(amount).ok().filter(|&amount| amount >= least)
    }
}
