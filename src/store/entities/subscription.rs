//! A recurring subscription.

use chrono::SubsecRound;
use sea_orm::entity::prelude::*;

use crate::domain::access::{Consent, SubscriptionStatus};
use crate::domain::calendar::Timestamp;
use crate::domain::coupon::Coupon;
use crate::domain::named_ids::{CardId, CustomerId, LearnerId};
use crate::domain::product::Product;
use crate::domain::renewal::Renewal;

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

impl Model {
    /// An active one with no period yet.
    pub(crate) fn new(
        id: String,
        (customer, learner, card): (CustomerId<'_>, LearnerId<'_>, CardId<'_>),
        product: Product,
        now: Timestamp,
        by: String,
    ) -> Self {
        Self {
            id,
            status: SubscriptionStatus::Active,
            customer_id: customer.0.to_owned(),
            learner_id: learner.0.to_owned(),
            last_amount: product.price,
            product,
            next_product: None,
            next_needs_consent: false,
            consent: None,
            coupon: None,
            payment_method_id: card.0.to_owned(),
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

    pub(crate) fn take_plan(&mut self, product: Product) {
        self.coupon.take_if(|_| product.id != self.product.id);
        (self.product, self.next_product, self.next_needs_consent) = (product, None, false);
    }

    /// What the rules about its next charge go by.
    pub(crate) const fn renewal(&self) -> Renewal<'_> {
        Renewal {
            status: self.status,
            product: &self.product,
            next_product: self.next_product.as_ref(),
            next_needs_consent: self.next_needs_consent,
            consent: self.consent.as_ref(),
            coupon: self.coupon.as_ref(),
            last_amount: self.last_amount,
            periods_paid: self.periods_paid,
            current_period_end: self.current_period_end,
            retry_at: self.retry_at,
            extra_try_at: self.extra_try_at,
            is_stopped: self.cancel_at_period_end || self.billing_stopped || self.billed_externally,
        }
    }
}
