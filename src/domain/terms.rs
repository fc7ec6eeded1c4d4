//! What a subscriber pays, and how that came about. Every change is kept with its cause, so an
//! upgrade is undone by working the terms out again without it.

use super::calendar::Timestamp;
use super::coupon::Coupon;
use super::ids::OrderId;
use super::product::Product;
use super::text_enum::text_enum;

text_enum! {
    pub(crate) enum TermsCause {
        Started = "started",
        Imported = "imported",
        /// As they were found, with no record of how they came about.
        Recorded = "recorded",
        /// The plan or price that was waiting took over.
        Renewed = "renewed",
        Upgraded = "upgraded",
        UpgradeUndone = "upgrade_undone",
        PlanChosen = "plan_chosen",
        PriceSet = "price_set",
        CouponAdded = "coupon_added",
        /// The product's tax status, seller, `carry_over` or `hold_days` changed.
        ProductChanged = "product_changed",
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Terms {
    /// As the subscriber took it, price included.
    pub product: Product,
    /// The plan or price that takes over with the next renewal.
    pub next_product: Option<Product>,
    /// Whether that is a rise which the subscriber did not ask for.
    pub next_needs_consent: bool,
    /// A renewal before this does not take it.
    pub next_from: Option<Timestamp>,
    pub coupon: Option<Coupon>,
    /// The number of the last period before the coupon's first.
    pub coupon_after: i32,
}

/// One change, and the terms after it.
pub(crate) struct TermsChange {
    pub cause: TermsCause,
    /// The upgrade that was paid or undone.
    pub order_id: Option<OrderId>,
    pub terms: Terms,
}

impl Terms {
    /// A coupon does not follow to another interval, or free months could become free years.
    fn coupon_for(&self, plan: &Product) -> Option<&Coupon> {
        let follows = |coupon: &&Coupon| {
            coupon.covers(plan) && plan.interval_months == self.product.interval_months
        };
        self.coupon.as_ref().filter(follows)
    }

    /// The coupon that lowers the period numbered `period`, if it is one of `plan`.
    pub(crate) fn discount(&self, plan: &Product, period: i32) -> Option<&Coupon> {
        let lasts =
            |coupon: &&Coupon| (1..=coupon.periods.into()).contains(&(period - self.coupon_after));
        self.coupon_for(plan).filter(lasts)
    }

    /// What the period numbered `period` costs, if it is one of `plan`.
    pub(crate) fn price_of(&self, plan: &Product, period: i32) -> i64 {
        let lowered = |coupon: &Coupon| coupon.apply(std::slice::from_ref(plan)).iter().sum();
        self.discount(plan, period).map_or(plan.price, lowered)
    }

    /// Moves to `plan` now.
    pub(crate) fn on_plan(&self, plan: Product) -> Self {
        Self {
            coupon: self.coupon_for(&plan).cloned(),
            coupon_after: self.coupon_after,
            product: plan,
            next_product: None,
            next_needs_consent: false,
            next_from: None,
        }
    }

    /// Moves to `plan` with the next renewal. Choosing the current plan undoes such a move, but
    /// not a change of its price.
    pub(crate) fn choosing(self, plan: Product) -> Self {
        let stays = plan.id == self.product.id;
        if stays && !self.changes_plan() {
            return self;
        }
        Self {
            next_product: (!stays).then_some(plan),
            next_from: None,
            next_needs_consent: false,
            ..self
        }
    }

    pub(crate) fn changes_plan(&self) -> bool {
        self.next_product
            .as_ref()
            .is_some_and(|next| next.id != self.product.id)
    }

    /// The plan that the next period is of, if that takes over.
    pub(crate) fn upcoming(&self) -> &Product {
        self.next_product.as_ref().unwrap_or(&self.product)
    }

    /// How many periods after the one numbered `period` its coupon will lower.
    pub(crate) fn coupon_periods_left(&self, period: i32) -> i32 {
        let coupon = self.coupon_for(self.upcoming());
        coupon.map_or(0, |coupon| {
            (self.coupon_after + i32::from(coupon.periods) - period).max(0)
        })
    }

    /// Lowers the periods after the one numbered `period`.
    pub(crate) fn with_coupon(self, coupon: Option<Coupon>, period: i32) -> Self {
        Self {
            coupon,
            coupon_after: period,
            ..self
        }
    }

    /// Charges `price` from the next renewal on, or from the first that is not before `from`.
    pub(crate) fn at_price(self, price: i64, from: Option<Timestamp>) -> Self {
        Self {
            next_from: from.filter(|_| price != self.product.price),
            next_product: (price != self.product.price).then(|| Product {
                price,
                ..self.product.clone()
            }),
            next_needs_consent: price > self.product.price,
            ..self
        }
    }

    /// Takes in the catalogue's changes. Price and lessons stay the subscriber's.
    pub(crate) fn following(mut self, catalogue: &[Product]) -> Self {
        for plan in [&mut self.product]
            .into_iter()
            .chain(&mut self.next_product)
        {
            if let Some(listed) = catalogue.iter().find(|listed| listed.id == plan.id) {
                *plan = plan.clone().following(listed);
            }
        }
        self
    }

    /// The terms that `history` leads to if the upgrade `undone`, and any undone before, never happened.
    pub(crate) fn without_upgrade(history: &[TermsChange], undone: &OrderId) -> Option<Self> {
        let is_undone = |upgrade: &TermsChange| {
            let undoes = |later: &TermsChange| {
                later.cause == TermsCause::UpgradeUndone && later.order_id == upgrade.order_id
            };
            upgrade.order_id.as_ref() == Some(undone) || history.iter().any(undoes)
        };
        let (first, later) = history.split_first()?;
        let kept = later
            .iter()
            .filter(|change| change.cause != TermsCause::Upgraded || !is_undone(change));
        Some(kept.fold(first.terms.clone(), Self::replaying))
    }

    /// Does again what led to `change`, though the terms before it may now be others.
    fn replaying(self, change: &TermsChange) -> Self {
        let after = change.terms.clone();
        let is_same_plan = after.product.id == self.product.id;
        let upcoming = after.upcoming().clone();
        match change.cause {
            TermsCause::Started
            | TermsCause::Imported
            | TermsCause::Recorded
            | TermsCause::Renewed => after,
            TermsCause::Upgraded => self.on_plan(after.product),
            TermsCause::PlanChosen if after.changes_plan() => self.choosing(upcoming),
            TermsCause::PlanChosen => self.clone().choosing(self.product),
            TermsCause::PriceSet if is_same_plan => self.at_price(upcoming.price, after.next_from),
            TermsCause::CouponAdded
                if after.coupon.iter().all(|new| new.covers(self.upcoming())) =>
            {
                self.with_coupon(after.coupon, after.coupon_after)
            }
            TermsCause::ProductChanged => self.following(&[after.product, upcoming]),
            TermsCause::PriceSet | TermsCause::CouponAdded | TermsCause::UpgradeUndone => self,
        }
    }
}
