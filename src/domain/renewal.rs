//! A subscription's next charge: its price, the consent that a rise needs, and when it is tried.

use chrono::TimeDelta;

use super::access::{Consent, SubscriptionStatus};
use super::calendar::Timestamp;
use super::product::Product;
use super::reminders::Asked;
use super::terms::{Terms, TermsCause};

/// The e-commerce act wants consent to a rise within this long before it.
const CONSENT_WITHIN: TimeDelta = TimeDelta::days(30);

/// The fields of a subscription that decide its next charge.
pub(crate) struct Renewal<'a> {
    pub status: SubscriptionStatus,
    pub terms: Terms,
    pub consent: Option<&'a Consent>,
    pub asked: Option<Asked>,
    pub last_amount: i64,
    /// Whether any period has cost something.
    pub has_paid: bool,
    pub periods_paid: i32,
    /// The end of the current period, or of the packages that follow it.
    pub renews_at: Timestamp,
    pub retry_at: Option<Timestamp>,
    pub extra_try_at: Option<Timestamp>,
    /// Whether it is cancelled, waits for a person, or is billed by another system.
    pub is_stopped: bool,
}

impl Renewal<'_> {
    /// What the next period of `product` would cost.
    fn price_of(&self, product: &Product) -> i64 {
        self.terms.price_of(product, self.periods_paid + 1)
    }

    /// The plan or price that is waiting, unless it is for a later renewal.
    fn next_product(&self) -> Option<&Product> {
        let is_due = self.terms.next_from <= Some(self.renews_at);
        self.terms.next_product.as_ref().filter(|_| is_due)
    }

    /// The plan that the next period is of, if the subscriber agrees.
    pub(crate) fn wanted(&self) -> &Product {
        self.next_product().unwrap_or(&self.terms.product)
    }

    /// A consent covers less than was agreed to, and never a price that a coupon had hidden.
    fn agreed_to(&self, plan: &Product) -> bool {
        self.consent.is_some_and(|consent| {
            self.price_of(plan) <= consent.amount
                && plan.price <= consent.price
                && consent.given_at >= self.consent_opens_at()
        })
    }

    pub(crate) fn consent_opens_at(&self) -> Timestamp {
        self.renews_at - CONSENT_WITHIN
    }

    /// The amount that the next period would cost if only the subscriber agreed.
    pub(crate) fn consent_needed(&self) -> Option<i64> {
        let (plan, is_new) = (self.wanted(), self.next_product().is_some());
        let amount = self.price_of(plan);
        let rises = (is_new && self.terms.next_needs_consent) || !self.has_paid;
        (rises && amount > 0 && !self.agreed_to(plan) && !self.status.has_ended()).then_some(amount)
    }

    /// The next period's product and amount. Without consent a rise waits, and a subscription that
    /// has been free so far ends.
    pub(crate) fn next_terms(&self) -> Option<(Product, i64)> {
        let next = self
            .next_product()
            .filter(|next| !self.terms.next_needs_consent || self.agreed_to(next));
        let product = next.unwrap_or(&self.terms.product);
        let amount = self.price_of(product);
        (self.has_paid || amount == 0 || self.agreed_to(product)).then(|| (product.clone(), amount))
    }

    /// The terms once the plan `id` costs all of its subscribers `price` from `from` on. `None` while a
    /// change of plan, or a cut that is due sooner, has to come first.
    pub(crate) fn at_plans_price(
        &self,
        id: &str,
        price: i64,
        from: Timestamp,
    ) -> Option<(TermsCause, Terms)> {
        let (terms, is_due) = (self.terms.clone(), from <= self.renews_at);
        match self.next_product() {
            Some(next) if terms.changes_plan() => {
                let lowered = Product {
                    price,
                    ..next.clone()
                };
                (is_due && next.id == id && price <= next.price)
                    .then(|| (TermsCause::PlanChosen, terms.choosing(lowered)))
            }
            Some(_) if !is_due && !terms.next_needs_consent => None,
            _ => Some((TermsCause::PriceSet, terms.at_price(price, Some(from)))),
        }
    }

    /// When the next charge is tried, and its product and amount, if there is to be one.
    pub(crate) fn next_charge(&self) -> Option<(Timestamp, (Product, i64))> {
        self.next_due().zip(self.next_terms())
    }

    /// When the renewal is tried by the calendar.
    pub(crate) fn regular_due(&self) -> Timestamp {
        self.retry_at
            .map_or(self.renews_at, |retry| retry.max(self.renews_at))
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
                .filter(|&extra| self.renews_at <= extra)
                .map_or(self.regular_due(), |extra| extra.min(self.regular_due()))
        })
    }
}
