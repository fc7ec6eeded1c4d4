//! A subscription's next charge: its price, the consent that a rise needs, and when it is tried.

use chrono::TimeDelta;

use super::access::{Consent, SubscriptionStatus};
use super::calendar::Timestamp;
use super::coupon::Coupon;
use super::product::Product;

/// The e-commerce act wants consent to a rise within this long before it.
const CONSENT_WITHIN: TimeDelta = TimeDelta::days(30);

/// The fields of a subscription that decide its next charge.
pub(crate) struct Renewal<'a> {
    pub status: SubscriptionStatus,
    pub product: &'a Product,
    pub next_product: Option<&'a Product>,
    pub next_needs_consent: bool,
    pub consent: Option<&'a Consent>,
    pub coupon: Option<&'a Coupon>,
    pub last_amount: i64,
    pub periods_paid: i32,
    pub current_period_end: Timestamp,
    pub retry_at: Option<Timestamp>,
    pub extra_try_at: Option<Timestamp>,
    /// Whether it is cancelled, waits for a person, or is billed by another system.
    pub is_stopped: bool,
}

impl Renewal<'_> {
    /// What the next period of `product` would cost.
    fn price_of(&self, product: &Product) -> i64 {
        // It stays with the plan that it was redeemed for, or free months could become free years.
        let lasts = |coupon: &&Coupon| {
            self.periods_paid < coupon.periods.into() && product.id == self.product.id
        };
        let coupon = self.coupon.filter(lasts);
        coupon.map_or(product.price, |coupon| {
            coupon.apply(std::slice::from_ref(product)).iter().sum()
        })
    }

    fn agreed_to(&self, amount: i64) -> bool {
        self.consent.is_some_and(|consent| {
            consent.amount == amount && consent.given_at >= self.consent_opens_at()
        })
    }

    pub(crate) fn consent_opens_at(&self) -> Timestamp {
        self.current_period_end - CONSENT_WITHIN
    }

    /// The amount that the next period would cost if only the subscriber agreed.
    pub(crate) fn consent_needed(&self) -> Option<i64> {
        let amount = self.price_of(self.next_product.unwrap_or(self.product));
        let rises = self.next_needs_consent || self.last_amount == 0;
        (rises && amount > 0 && !self.agreed_to(amount) && !self.status.has_ended())
            .then_some(amount)
    }

    /// The next period's product and amount. Without consent a rise waits, and a free period is the last.
    pub(crate) fn next_terms(&self) -> Option<(Product, i64)> {
        let next = self
            .next_product
            .filter(|next| !self.next_needs_consent || self.agreed_to(self.price_of(next)));
        let product = next.unwrap_or(self.product);
        let amount = self.price_of(product);
        (self.last_amount > 0 || amount == 0 || self.agreed_to(amount))
            .then(|| (product.clone(), amount))
    }

    /// When the next charge is tried, and its product and amount, if there is to be one.
    pub(crate) fn next_charge(&self) -> Option<(Timestamp, (Product, i64))> {
        self.next_due().zip(self.next_terms())
    }

    /// When the renewal is tried by the calendar.
    pub(crate) fn regular_due(&self) -> Timestamp {
        self.retry_at.unwrap_or(self.current_period_end)
    }

    /// When it is tried next, if it is to be.
    pub(crate) fn next_due(&self) -> Option<Timestamp> {
        let billed = matches!(
            self.status,
            SubscriptionStatus::Active | SubscriptionStatus::PastDue
        );
        let wanted = billed && !self.is_stopped && self.next_terms().is_some();
        wanted.then(|| {
            self.extra_try_at
                .map_or(self.regular_due(), |extra| extra.min(self.regular_due()))
        })
    }
}
