//! The model's subscriptions: what is charged next, when, and which days it buys.

use hanbeon::Timestamp;

use super::catalogue::{Coupon, Offer, TRIAL_LESSONS};
use super::learner::{Kind, Learner, days_between, months_on};
use crate::support::*;

#[derive(Clone, Copy)]
pub struct Terms {
    pub plan: &'static Offer,
    pub price: i64,
    /// A plan and a price for the next period, and whether they need consent.
    pub next: Option<(&'static Offer, i64, bool)>,
    /// No renewal before this takes them.
    pub next_from: Option<Timestamp>,
    pub coupon: Option<&'static Coupon>,
    /// The period before the coupon's first.
    pub coupon_after: i64,
    /// A new price and its date, which the choice of another plan has set aside.
    pub shelved: Option<(i64, Option<Timestamp>)>,
}

pub struct Subscription {
    pub status: &'static str,
    pub terms: Terms,
    /// For each upgrade of this period, its pass and the terms in a world without it.
    pub without: Vec<(usize, Terms)>,
    /// An amount, a price, and when they were agreed to.
    pub consent: Option<(i64, i64, Timestamp)>,
    /// The terms before a coupon was last added, if this period was paid under them.
    pub before_coupon: Option<Terms>,
    /// How far holds have moved the billing day.
    pub delay: TimeDelta,
    /// 0 in a trial.
    pub periods: i64,
    pub has_paid: bool,
    /// What holds have added to this period.
    pub held: TimeDelta,
    pub ticket: usize,
    /// An anchor, and the months from it.
    pub billing: (Timestamp, i64),
    pub waits_until: Option<Timestamp>,
    pub cancelled: bool,
    pub stopped: bool,
    pub failures: i64,
    pub retry_at: Option<Timestamp>,
}

impl Terms {
    fn cost(&self, plan: &Offer, price: i64, period: i64) -> i64 {
        let coupon = self.coupon.filter(|coupon| {
            coupon.covers(plan) && (1..=coupon.periods).contains(&(period - self.coupon_after))
        });
        coupon.map_or(price, |coupon| (coupon.lowered)(price))
    }

    fn moved_to(self, plan: &'static Offer, price: i64) -> Self {
        Self {
            plan,
            price,
            next: None,
            next_from: None,
            coupon: self.coupon.filter(|coupon| coupon.covers(plan)),
            ..self
        }
    }

    pub fn changes_plan(&self) -> bool {
        self.next.is_some_and(|(plan, ..)| plan != self.plan)
    }
}

impl Subscription {
    pub fn is_running(&self) -> bool {
        !["canceled", "failed"].contains(&self.status)
    }

    pub fn period_end(&self) -> Timestamp {
        months_on(self.billing.0, self.billing.1) + self.delay
    }

    pub fn bill_at(&mut self, time: Timestamp) {
        (self.billing, self.delay) = ((time, 0), TimeDelta::zero());
    }

    pub fn renews_at(&self) -> Timestamp {
        self.waits_until.unwrap_or(self.period_end())
    }

    fn agrees_to(&self, amount: i64, price: i64) -> bool {
        self.consent.is_some_and(|(most, highest, at)| {
            amount <= most && price <= highest && self.renews_at() - days(30) <= at
        })
    }

    /// The next period's plan and price as they are wanted, whether they are a rise, and its amount.
    fn wanted(&self) -> (&'static Offer, i64, bool, i64) {
        let next = self
            .terms
            .next
            .filter(|_| self.terms.next_from <= Some(self.renews_at()));
        let (plan, price, rises) = next.unwrap_or((self.terms.plan, self.terms.price, false));
        (
            plan,
            price,
            rises,
            self.terms.cost(plan, price, self.periods + 1),
        )
    }

    /// The amount and price of a rise, or of a first charge, that has no consent from the 30 days before it.
    pub fn rise(&self) -> Option<(i64, i64)> {
        let (_, price, rises, amount) = self.wanted();
        ((rises || !self.has_paid) && amount > 0 && !self.agrees_to(amount, price))
            .then_some((amount, price))
    }

    /// The next period's plan and price. `None` if a subscription that has been free must end.
    fn next_plan(&self) -> Option<(&'static Offer, i64)> {
        let (plan, price) = match self.wanted() {
            (_, price, true, amount) if !self.agrees_to(amount, price) => {
                (self.terms.plan, self.terms.price)
            }
            (plan, price, ..) => (plan, price),
        };
        let amount = self.terms.cost(plan, price, self.periods + 1);
        (self.has_paid || amount == 0 || self.agrees_to(amount, price)).then_some((plan, price))
    }

    pub fn can_be_repriced(&self) -> bool {
        !self.terms.changes_plan() && self.terms.price > 20_000
    }

    pub fn has_cut_due_before(&self, from: Timestamp) -> bool {
        let (_, price, ..) = self.wanted();
        price < self.terms.price && self.renews_at() < from
    }

    pub fn reprice(&mut self, change: i64, from: Option<Timestamp>) {
        let (plan, price) = (self.terms.plan, self.terms.price + change);
        self.change_terms(|terms| {
            if terms.plan == plan {
                (terms.next, terms.next_from) = (Some((plan, price, change > 0)), from);
            }
        });
    }

    /// Its time, plan, price and amount.
    pub fn next_charge(&self) -> Option<(Timestamp, &'static Offer, i64, i64)> {
        let (plan, price) = self.next_plan()?;
        let is_billed =
            ["active", "past_due"].contains(&self.status) && !self.cancelled && !self.stopped;
        is_billed.then(|| {
            (
                self.retry_at.unwrap_or(self.renews_at()),
                plan,
                price,
                self.terms.cost(plan, price, self.periods + 1),
            )
        })
    }

    /// In every world, since an upgrade may yet be refunded.
    pub fn change_terms(&mut self, change: impl Fn(&mut Terms)) {
        change(&mut self.terms);
        self.without.iter_mut().for_each(|(_, terms)| change(terms));
    }

    pub fn forgive(&mut self) {
        (self.failures, self.retry_at) = (0, None);
    }
}

impl Learner {
    pub fn running(&mut self) -> Option<&mut Subscription> {
        self.subscriptions
            .last_mut()
            .filter(|subscription| subscription.is_running())
    }

    pub fn subscribe(&mut self, plan: &'static Offer, coupon: Option<&'static Coupon>) {
        let (start, terms) = (
            self.first_free_moment(self.now, 1),
            Terms {
                plan,
                price: self.listing(plan).0,
                next: None,
                next_from: None,
                coupon,
                coupon_after: 0,
                shelved: None,
            },
        );
        let has_had_trial = self.passes.iter().any(|pass| pass.kind == Kind::Trial);
        let trial_end = plan
            .trial_days()
            .filter(|_| !has_had_trial)
            .map(|count| start + days(count));
        let (kind, amount, lessons, periods, billing) = match trial_end {
            Some(end) => (Kind::Trial, 0, TRIAL_LESSONS, 0, (end, 0)),
            None => (
                Kind::Period,
                terms.cost(plan, terms.price, 1),
                plan.lessons,
                1,
                (start, 1),
            ),
        };
        self.pay(plan, amount, Some(self.subscriptions.len()));
        let ticket = self.grant(
            kind,
            lessons,
            [start, months_on(billing.0, billing.1)],
            None,
        );
        self.subscriptions.push(Subscription {
            status: "active",
            terms,
            without: Vec::new(),
            consent: None,
            before_coupon: None,
            delay: TimeDelta::zero(),
            periods,
            has_paid: amount > 0,
            held: TimeDelta::zero(),
            ticket,
            billing,
            waits_until: None,
            cancelled: false,
            stopped: false,
            failures: 0,
            retry_at: None,
        });
        self.hold_the_purchase();
    }

    /// Says whether it is an upgrade.
    pub fn change_plan(&mut self, plan: &'static Offer) -> bool {
        let (subscription, now) = (self.subscriptions.last().unwrap(), self.now);
        let (terms, ticket, price) = (
            subscription.terms,
            &self.passes[subscription.ticket],
            self.listing(plan).0,
        );
        let (start, end) = (
            ticket.from,
            ticket
                .sold_until
                .max(subscription.period_end())
                .min(ticket.until),
        );
        let whole = (end - start - subscription.held).num_seconds();
        let rest = (end - now).num_seconds().min(whole);
        let paid_under = (subscription.before_coupon)
            .filter(|_| terms.coupon_after >= subscription.periods)
            .unwrap_or(terms);
        let follows = |coupon: &Coupon| coupon.covers(plan) && coupon.covers(terms.plan);
        let difference = match paid_under.coupon.is_some_and(follows) {
            true => {
                paid_under.cost(plan, price, subscription.periods)
                    - paid_under.cost(terms.plan, terms.price, subscription.periods)
            }
            false => price - terms.price,
        };
        let is_billed =
            subscription.status == "active" && !subscription.cancelled && !subscription.stopped;
        let is_upgrade = is_billed
            && subscription.periods > 0
            && self.open_hold().is_none()
            && self.list_price(plan) > self.list_price(terms.plan)
            && (start..end).contains(&now)
            && difference * rest / whole >= 1_000;
        if !is_upgrade {
            let (stays, had_chosen) = (plan == terms.plan, terms.changes_plan());
            let subscription = self.running().unwrap();
            subscription.change_terms(|terms| match terms.next {
                _ if !stays && plan != terms.plan => {
                    if !terms.changes_plan() {
                        terms.shelved = terms.next.map(|(_, price, _)| (price, terms.next_from));
                    }
                    (terms.next, terms.next_from) = (Some((plan, price, false)), None)
                }
                Some(_) if terms.changes_plan() && (had_chosen || !stays) => terms.next = None,
                _ => {}
            });
            if let Some((price, from)) = terms.shelved.filter(|_| stays && had_chosen) {
                subscription.reprice(price - terms.price, from);
            }
            return false;
        }
        let below = subscription
            .without
            .last()
            .map_or(subscription.ticket, |(pass, _)| *pass);
        let lessons = ((plan.lessons - terms.plan.lessons).max(0) * rest + whole - 1) / whole;
        self.pay(
            plan,
            difference * rest / whole,
            Some(self.subscriptions.len() - 1),
        );
        let pass = self.grant(Kind::Upgrade, lessons, [now, end], Some(below));
        let subscription = self.running().unwrap();
        subscription.without.push((pass, terms));
        subscription.terms = terms.moved_to(plan, price);
        true
    }

    pub fn on_pass_ended(&mut self, pass: usize) {
        let Some(subscription) = self.running() else {
            return;
        };
        if subscription.ticket == pass {
            subscription.status = "canceled";
        } else if let Some(at) = subscription
            .without
            .iter()
            .position(|(upgrade, _)| *upgrade == pass)
        {
            subscription.terms = subscription.without[at].1;
            subscription.without.truncate(at);
        }
    }

    /// The renewal waits for each package ticket that its month would run into.
    pub fn look_at_packages(&mut self) {
        let (Some(subscription), now) = (
            self.subscriptions.last().filter(|last| last.is_running()),
            self.now,
        ) else {
            return;
        };
        let paid_until = subscription
            .period_end()
            .max(self.passes[subscription.ticket].sold_until);
        let mut spans: Vec<_> = self
            .passes
            .iter()
            .filter(|pass| pass.kind == Kind::Package)
            .map(|pass| {
                (
                    pass.from,
                    pass.ended_at
                        .map_or(pass.sold_until, |ended| ended.min(pass.sold_until)),
                )
            })
            .collect();
        spans.sort_unstable();
        let mut start = paid_until;
        for (from, until) in spans {
            if from < until && start < until && from < months_on(start.max(now), 1) {
                start = until;
            }
        }
        let subscription = self.running().unwrap();
        subscription.waits_until = (start > paid_until).then_some(start);
        if start > paid_until.max(now) && subscription.status == "past_due" && !subscription.stopped
        {
            subscription.status = "active";
            subscription.forgive();
        }
    }

    /// When time alone next does something.
    pub fn next_event(&self) -> Option<Timestamp> {
        let subscription = self.subscriptions.last().filter(|last| last.is_running())?;
        match subscription.next_charge() {
            _ if subscription.cancelled => Some(subscription.period_end()),
            None if subscription.status == "active" => Some(subscription.renews_at()),
            None if subscription.status == "past_due" && subscription.next_plan().is_none() => {
                Some(subscription.renews_at())
            }
            charge => charge.map(|(at, ..)| at),
        }
    }

    pub fn reach_event(&mut self) {
        let (declines, subscription) = (self.card_declines, self.running().unwrap());
        match subscription.next_charge() {
            _ if subscription.cancelled => subscription.status = "canceled",
            None if subscription.next_plan().is_none() => subscription.status = "canceled",
            None => subscription.status = "past_due",
            Some((due, .., amount)) if declines && amount > 0 => {
                subscription.failures += 1;
                subscription.status = if subscription.failures > 14 {
                    "failed"
                } else {
                    "past_due"
                };
                subscription.retry_at = Some(due + days(1));
            }
            Some((_, plan, price, amount)) => self.renew(plan, price, amount),
        }
        self.look_at_packages();
    }

    fn renew(&mut self, plan: &'static Offer, price: i64, amount: i64) {
        let (subscription, now) = (self.subscriptions.last().unwrap(), self.now);
        let paid_until = self.passes[subscription.ticket].sold_until;
        let start = subscription.renews_at().max(paid_until);
        let (start, billing) = match subscription.waits_until {
            _ if days_between(start, now) > 3 => (now, (now, 1)),
            Some(_) => (start, (start, 1)),
            None if !subscription.delay.is_zero() => (start, (subscription.period_end(), 1)),
            None => (start, (subscription.billing.0, subscription.billing.1 + 1)),
        };
        let is_billed_early = subscription.period_end() < start;
        let end = if is_billed_early {
            months_on(start, 1)
        } else {
            months_on(billing.0, billing.1)
        };
        self.pay(plan, amount, Some(self.subscriptions.len() - 1));
        let ticket = self.grant(Kind::Period, plan.lessons, [start, end], None);
        let subscription = self.running().unwrap();
        if subscription
            .terms
            .next
            .is_some_and(|(next, at, _)| (next, at) == (plan, price))
        {
            subscription.terms = subscription.terms.moved_to(plan, price);
        }
        (
            subscription.status,
            subscription.ticket,
            subscription.billing,
            subscription.consent,
        ) = ("active", ticket, billing, None);
        subscription.periods += 1;
        subscription.has_paid |= amount > 0;
        (subscription.held, subscription.delay) = (TimeDelta::zero(), TimeDelta::zero());
        subscription.before_coupon = None;
        subscription.without.clear();
        subscription.forgive();
        self.hold_the_purchase();
    }
}
