//! A recurring subscription.

use chrono::{SubsecRound, TimeDelta};
use sea_orm::entity::prelude::*;

use crate::domain::access::{Consent, SubscriptionStatus};
use crate::domain::calendar::Timestamp;
use crate::domain::coupon::Coupon;
use crate::domain::product::Product;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "subscriptions")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub status: SubscriptionStatus,
    pub customer_id: String,
    pub learner_id: String,
    /// As the subscriber took it, price included.
    pub product: Product,
    /// The plan or price that takes over with the next renewal.
    pub next_product: Option<Product>,
    /// Whether that is a rise which the subscriber did not ask for.
    pub next_needs_consent: bool,
    pub consent: Option<Consent>,
    pub coupon: Option<Coupon>,
    /// What the current period cost.
    pub last_amount: i64,
    pub payment_method_id: String,
    pub lesson_settings: Option<Json>,
    /// Every period ends a whole number of months after this.
    pub anchor: Timestamp,
    /// From the anchor to the end of the current period.
    pub months_paid: i32,
    pub periods_paid: i32,
    /// Numbers the renewal orders. A period can take more than one.
    pub charges_planned: i32,
    pub current_period_start: Timestamp,
    pub current_period_end: Timestamp,
    pub cancel_at_period_end: bool,
    pub paused_until: Option<Timestamp>,
    /// Nothing is charged until a person says so.
    pub billing_stopped: bool,
    /// Another system charges for it: before a cut-over, or after the way back.
    pub billed_externally: bool,
    /// Of the renewal that is being dunned.
    pub failures: i32,
    /// When that is tried next.
    pub retry_at: Option<Timestamp>,
    /// A try that the subscriber asked for. Its failure uses up no retry.
    pub extra_try_at: Option<Timestamp>,
    /// Whether this try has moved on to the backup card.
    pub on_backup: bool,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub updated_by: String,
}

plain_entity!();

/// The e-commerce act wants consent to a rise within this long before it.
const CONSENT_WITHIN: TimeDelta = TimeDelta::days(30);

impl Model {
    /// An active one with no period yet.
    pub(crate) fn new(
        id: String,
        [customer_id, learner_id, payment_method_id]: [String; 3],
        product: Product,
        now: Timestamp,
        by: String,
    ) -> Self {
        Self {
            id,
            status: SubscriptionStatus::Active,
            customer_id,
            learner_id,
            last_amount: product.price,
            product,
            next_product: None,
            next_needs_consent: false,
            consent: None,
            coupon: None,
            payment_method_id,
            lesson_settings: None,
            anchor: now,
            months_paid: 0,
            periods_paid: 0,
            charges_planned: 0,
            current_period_start: now,
            current_period_end: now,
            cancel_at_period_end: false,
            paused_until: None,
            billing_stopped: false,
            billed_externally: false,
            failures: 0,
            retry_at: None,
            extra_try_at: None,
            on_backup: false,
            created_at: now,
            updated_at: now,
            updated_by: by,
        }
    }

    /// Its plan, and the one that it is to move to.
    pub(crate) fn products(&self) -> impl Iterator<Item = &Product> {
        [&self.product].into_iter().chain(&self.next_product)
    }

    /// The next period, and the billing day, start `now`.
    pub(crate) fn restart_period(&mut self, now: Timestamp) {
        let now = now.trunc_subsecs(0);
        (self.anchor, self.months_paid, self.current_period_end) = (now, 0, now);
        (self.retry_at, self.extra_try_at, self.on_backup) = (None, None, false);
    }

    /// Nothing is overdue any more.
    pub(crate) const fn clear_dunning(&mut self) {
        self.failures = 0;
        self.retry_at = None;
        self.extra_try_at = None;
        self.on_backup = false;
    }

    /// What the next period of `product` would cost.
    fn price_of(&self, product: &Product) -> i64 {
        // It stays with the plan that it was redeemed for, or free months could become free years.
        let lasts = |coupon: &&Coupon| {
            self.periods_paid < coupon.periods.into() && product.id == self.product.id
        };
        let coupon = self.coupon.as_ref().filter(lasts);
        coupon.map_or(product.price, |coupon| {
            coupon.apply(std::slice::from_ref(product)).iter().sum()
        })
    }

    pub(crate) fn take_plan(&mut self, product: Product) {
        self.coupon.take_if(|_| product.id != self.product.id);
        (self.product, self.next_product, self.next_needs_consent) = (product, None, false);
    }

    fn agreed_to(&self, amount: i64) -> bool {
        (self.consent.as_ref()).is_some_and(|consent| {
            consent.amount == amount && consent.given_at >= self.consent_opens_at()
        })
    }

    pub(crate) fn consent_opens_at(&self) -> Timestamp {
        self.current_period_end - CONSENT_WITHIN
    }

    /// The amount that the next period would cost if only the subscriber agreed.
    pub(crate) fn consent_needed(&self) -> Option<i64> {
        let amount = self.price_of(self.next_product.as_ref().unwrap_or(&self.product));
        let rises = self.next_needs_consent || self.last_amount == 0;
        (rises && amount > 0 && !self.agreed_to(amount) && !self.status.has_ended())
            .then_some(amount)
    }

    /// The next period's product and amount. Without consent a rise waits, and a free period is the last.
    pub(crate) fn next_terms(&self) -> Option<(Product, i64)> {
        let next = self
            .next_product
            .as_ref()
            .filter(|next| !self.next_needs_consent || self.agreed_to(self.price_of(next)));
        let product = next.unwrap_or(&self.product);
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
        let wanted = billed
            && !self.cancel_at_period_end
            && !self.billing_stopped
            && !self.billed_externally
            && self.next_terms().is_some();
        wanted.then(|| {
            self.extra_try_at
                .map_or(self.regular_due(), |extra| extra.min(self.regular_due()))
        })
    }
}
