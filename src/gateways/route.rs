//! A route: one merchant id, with what its contract lets it do and how it is faring.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::breaker::{Breaker, BreakerState, Call};
use super::streak::Streak;
use crate::domain::calendar::Timestamp;
use crate::domain::messages::Trouble;
use crate::domain::money::{Currency, Money};
use crate::domain::payment::{GatewayApi, Method, Provider};
use crate::domain::tax::Tax;

/// Toss itself, or a channel of PortOne.
pub(crate) struct Route {
    pub name: String,
    pub gateway: Provider,
    pub(super) terms: Vec<Terms>,
    health: Mutex<(Breaker, Streak)>,
}

/// On what conditions a route takes one method, for payments or for billing keys.
pub(crate) struct Terms {
    pub method: Method,
    pub recurring: bool,
    pub api: GatewayApi,
    pub tax: Option<Tax>,
    pub currencies: &'static [Currency],
    pub min_won: u32,
    pub fixes_installments: bool,
    /// Whether one window offers all the route's methods, so that ours offers it only once.
    pub shares_window: bool,
    /// Whether it is not known to work, and so is used only by an order that asks for it.
    pub on_request: bool,
}

/// What an order needs of its route.
#[derive(Clone, Copy)]
pub(crate) struct Wanted {
    pub gateway: Option<Provider>,
    pub method: Option<Method>,
    pub amount: Money,
    pub recurring: bool,
    pub tax: Option<Tax>,
    pub fixed_installments: bool,
}

impl Terms {
    /// In the minor units of `currency`. Zero where none is known.
    pub(super) fn minimum(&self, currency: Currency) -> i64 {
        if currency == Currency::KRW {
            self.min_won.into()
        } else {
            0
        }
    }

    /// A subscription whose first period is free only registers a key.
    pub(super) fn takes(&self, amount: Money) -> bool {
        amount.minor() == 0 || amount.minor() >= self.minimum(amount.currency())
    }
}

impl Route {
    pub(super) fn new(name: &str, gateway: Provider, terms: Vec<Terms>) -> Self {
        Self {
            name: name.to_owned(),
            gateway,
            terms,
            health: Mutex::default(),
        }
    }

    /// Those that it takes payments by, or with `recurring` issues billing keys for.
    pub(crate) fn methods(&self, recurring: bool) -> Vec<Method> {
        let terms = self
            .terms
            .iter()
            .filter(|terms| terms.recurring == recurring);
        terms.map(|terms| terms.method).collect()
    }

    /// The least that a billing key of this route can be charged.
    pub(crate) fn least_charge(&self, currency: Currency) -> i64 {
        let terms = self.terms.iter().filter(|terms| terms.recurring);
        terms
            .map(|terms| terms.minimum(currency))
            .min()
            .unwrap_or(0)
    }

    fn health(&self) -> MutexGuard<'_, (Breaker, Streak)> {
        self.health.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The worse of its breaker's state and its streak's.
    pub(crate) fn state(&self, now: Timestamp) -> BreakerState {
        let (breaker, streak) = &*self.health();
        match (breaker.state(now), streak.state(now)) {
            (BreakerState::Closed, other) | (_, other @ BreakerState::Open) | (other, _) => other,
        }
    }

    /// Until when the gateway is not to be called about it, unless money is in flight.
    pub(crate) fn open_until(&self, now: Timestamp) -> Option<Timestamp> {
        self.health().0.open_until(now)
    }

    /// Whether all that is wrong with it, if anything, is that it fails its buyers to their faces.
    pub(super) fn is_better_than_none(&self, now: Timestamp) -> bool {
        let (breaker, streak) = &*self.health();
        breaker.state(now) == BreakerState::Closed && !streak.loses_payments()
    }

    /// Takes a new order, or says when it may.
    pub(super) fn admit(&self, now: Timestamp) -> Result<(), Timestamp> {
        let (breaker, streak) = &mut *self.health();
        breaker.admit(now).and_then(|()| streak.admit(now))
    }

    /// Gives the breaker's new state if this call took the route out of service, or brought it back.
    pub(crate) fn record_call(
        &self,
        call: Call,
        failed: bool,
        now: Timestamp,
    ) -> Option<BreakerState> {
        self.health().0.record(call, failed, now)
    }

    /// True if other routes are preferred from now on. `began_at` is when the order was made or fell due.
    pub(crate) fn record_trouble(
        &self,
        trouble: &Trouble,
        buyer: &str,
        began_at: Timestamp,
        now: Timestamp,
    ) -> bool {
        self.health().1.record(trouble, buyer, began_at, now)
    }

    /// True if other routes had been preferred until now.
    pub(crate) fn record_success(&self, is_renewal: bool, now: Timestamp) -> bool {
        self.health().1.succeed(is_renewal, now)
    }
}
