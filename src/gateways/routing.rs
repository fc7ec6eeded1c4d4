//! Which route a new order takes: the first that suits it and is healthy.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::breaker::{Breaker, BreakerState, Call};
use crate::config::{Config, ConfigError, TOSS_ROUTE};
use crate::domain::calendar::Timestamp;
use crate::domain::money::{Currency, Money};
use crate::domain::payment::{Api, Method, Provider};

/// Toss's least amounts, in won.
const TOSS_BY_CARD: u32 = 100;
const TOSS_BY_ACCOUNT: u32 = 200;

/// One way to take a payment: Toss itself, or a channel of PortOne.
pub(crate) struct Route {
    pub name: String,
    pub gateway: Provider,
    pub methods: Vec<Method>,
    min_won: u32,
    breaker: Mutex<Breaker>,
}

/// What an order needs of its route.
pub(crate) struct Wanted {
    pub gateway: Option<Provider>,
    pub method: Method,
    pub amount: Money,
    pub recurring: bool,
}

pub(crate) enum NoRoute {
    NoneSuits,
    BelowMinimum(Money),
    /// With the time at which one may take an order again.
    AllDown(Timestamp),
}

pub(crate) struct Routes(Vec<Route>);

impl Route {
    fn new(name: &str, gateway: Provider, methods: &[Method], min_won: u32) -> Self {
        Self {
            name: name.to_owned(),
            gateway,
            methods: methods.to_vec(),
            min_won,
            breaker: Mutex::default(),
        }
    }

    /// What takes a payment on it, or with `recurring` issues a billing key.
    pub(crate) const fn api(&self, recurring: bool) -> Api {
        match self.gateway {
            Provider::PortOne => Api::PortOne,
            Provider::Toss if recurring => Api::TossBilling,
            Provider::Toss => Api::Toss,
            Provider::Bank => Api::Bank,
        }
    }

    fn suits(&self, wanted: &Wanted) -> bool {
        wanted.gateway.is_none_or(|gateway| gateway == self.gateway)
            && self.methods.contains(&wanted.method)
            && (self.gateway != Provider::Toss
                || (wanted.amount.currency() == Currency::KRW
                    && (!wanted.recurring || wanted.method == Method::Card)))
    }

    /// Zero where none is known.
    fn minimum(&self, wanted: &Wanted) -> i64 {
        match (self.gateway, wanted.method) {
            _ if wanted.amount.currency() != Currency::KRW => 0,
            (Provider::Toss, Method::Transfer | Method::VirtualAccount) => TOSS_BY_ACCOUNT.into(),
            _ => self.min_won.into(),
        }
    }

    fn breaker(&self) -> MutexGuard<'_, Breaker> {
        self.breaker.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn state(&self, now: Timestamp) -> BreakerState {
        self.breaker().state(now)
    }

    pub(crate) fn open_until(&self, now: Timestamp) -> Option<Timestamp> {
        self.breaker().open_until(now)
    }

    /// Gives the new state if this call took the route out of service, or brought it back.
    pub(crate) fn record(&self, call: Call, failed: bool, now: Timestamp) -> Option<BreakerState> {
        self.breaker().record(call, failed, now)
    }
}

impl Routes {
    pub(super) fn new(config: &Config) -> Result<Self, ConfigError> {
        let channels = config.portone.iter().flat_map(|portone| &portone.channels);
        let mut all: Vec<_> =
            channels
                .map(|channel| {
                    Route::new(
                        &channel.name,
                        Provider::PortOne,
                        &channel.methods,
                        channel.min_amount,
                    )
                })
                .chain(config.toss.iter().map(|toss| {
                    Route::new(TOSS_ROUTE, Provider::Toss, &toss.methods, TOSS_BY_CARD)
                }))
                .collect();
        let Some(names) = &config.routes else {
            return Ok(Self(all));
        };
        let known = all
            .iter()
            .map(|route| route.name.as_str())
            .collect::<Vec<_>>()
            .join(", ");
        let mut take = |name: &String| all.extract_if(.., |route| route.name == *name).next();
        let listed = names.iter().map(&mut take).collect::<Option<_>>();
        listed.map(Self).ok_or_else(|| {
            ConfigError::setting("routes", format!("may name each of these once: {known}"))
        })
    }

    pub(crate) fn all(&self) -> &[Route] {
        &self.0
    }

    pub(crate) fn named(&self, name: Option<&str>) -> Option<&Route> {
        self.0
            .iter()
            .find(|route| Some(route.name.as_str()) == name)
    }

    pub(crate) fn choose(&self, wanted: &Wanted, now: Timestamp) -> Result<&Route, NoRoute> {
        let suitable = || self.0.iter().filter(|route| route.suits(wanted));
        let least = suitable()
            .map(|route| route.minimum(wanted))
            .min()
            .ok_or(NoRoute::NoneSuits)?;
        // A subscription whose first period is free only registers a card.
        let amount = Some(wanted.amount.minor())
            .filter(|&amount| amount > 0)
            .unwrap_or(i64::MAX);
        let mut waits = Vec::new();
        for route in suitable().filter(|route| amount >= route.minimum(wanted)) {
            match route.breaker().admit(now) {
                Ok(()) => return Ok(route),
                Err(until) => waits.push(until),
            }
        }
        let too_little = NoRoute::BelowMinimum(Money::new(least, wanted.amount.currency()));
        Err(waits.into_iter().min().map_or(too_little, NoRoute::AllDown))
    }
}
