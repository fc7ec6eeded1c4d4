//! Which route an order takes: the first that can do the job and is healthy.

use super::route::{Route, Terms, Wanted};
use super::{BreakerState, portone, toss};
use crate::config::{Config, ConfigError};
use crate::domain::calendar::Timestamp;
use crate::domain::money::Money;
use crate::domain::payment::Method;
use crate::domain::product::Product;
use crate::domain::tax::Tax;

/// In order of preference.
pub(crate) struct Routes(Vec<Route>);

/// One method on one route.
#[derive(Clone, Copy)]
pub(crate) struct Choice<'a> {
    pub route: &'a Route,
    pub terms: &'a Terms,
}

/// The first of an order's needs that leaves no route.
pub(crate) enum NoRoute {
    /// The gateway, the method, the currency, or billing keys at all.
    NoneSuits,
    Tax,
    Installments,
    BelowMinimum(Money),
    /// With the time at which one may take an order again.
    AllDown(Timestamp),
}

impl NoRoute {
    /// Says, of the field that is at fault, what no route takes.
    pub(crate) fn explain(&self, wanted: &Wanted, products: &[&Product]) -> String {
        let lacking = match self {
            Self::BelowMinimum(least) => {
                return format!(
                    "makes a total of {}, and the gateway takes no less than {least}",
                    wanted.amount
                );
            }
            Self::NoneSuits => format!(
                "takes {} in {}{}",
                if wanted.recurring {
                    "subscriptions"
                } else {
                    "payments"
                },
                wanted.amount.currency(),
                wanted
                    .method
                    .map(|method| format!(" by {method}"))
                    .unwrap_or_default(),
            ),
            Self::Tax => {
                let named = |product: &&Product| {
                    let tax = if product.tax_free {
                        "tax-free"
                    } else {
                        "taxable"
                    };
                    format!("{} (`{}`, {tax})", product.name, product.id)
                };
                let named: Vec<_> = products.iter().map(named).collect();
                format!("has a `tax` contract for {}", named.join(" together with "))
            }
            Self::Installments => "can fix instalments for this method".to_owned(),
            Self::AllDown(_) => "is healthy".to_owned(),
        };
        format!("fits none of the configured `routes`: none {lacking}")
    }
}

impl Routes {
    pub(super) fn new(config: &Config) -> Result<Self, ConfigError> {
        let channels = config
            .portone
            .iter()
            .flat_map(|portone| portone.channels.iter().enumerate());
        let mut all: Vec<_> = channels
            .map(|(at, channel)| portone::route(at, channel))
            .collect::<Result<_, _>>()?;
        all.extend(toss::route(config));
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

    /// Every way to do the job, whatever its health, in the order of the routes. Never empty.
    pub(crate) fn suitable(&self, wanted: &Wanted) -> Result<Vec<Choice<'_>>, NoRoute> {
        let at_gateway = (self.0.iter()).filter(|route| {
            wanted
                .gateway
                .is_none_or(|gateway| gateway == route.gateway)
        });
        let mut left: Vec<_> = at_gateway
            .flat_map(|route| route.terms.iter().map(move |terms| Choice { route, terms }))
            .collect();
        left.sort_by_key(|choice| choice.terms.on_request);
        let currency = wanted.amount.currency();
        narrow(&mut left, NoRoute::NoneSuits, |terms| {
            terms.recurring == wanted.recurring
                && terms.currencies.contains(&currency)
                && wanted
                    .method
                    .map_or(!terms.on_request, |method| method == terms.method)
        })?;
        narrow(&mut left, NoRoute::Tax, |terms| {
            Tax::fits(terms.tax, wanted.tax)
        })?;
        narrow(&mut left, NoRoute::Installments, |terms| {
            terms.fixes_installments || !wanted.fixed_installments
        })?;
        let least = left
            .iter()
            .map(|choice| choice.terms.minimum(currency))
            .min();
        let too_little = NoRoute::BelowMinimum(Money::new(least.unwrap_or(0), currency));
        narrow(&mut left, too_little, |terms| terms.takes(wanted.amount))?;
        Ok(left)
    }

    /// The route for a new order. One that names no method goes by card, or else by the next method
    /// that a healthy route has.
    pub(crate) fn choose(&self, wanted: &Wanted, now: Timestamp) -> Result<Choice<'_>, NoRoute> {
        let mut suitable = self.suitable(wanted)?;
        suitable.sort_by_key(|choice| choice.terms.method);
        let mut waits = Vec::new();
        for by_one_method in suitable.chunk_by(|one, other| one.terms.method == other.terms.method)
        {
            for &choice in by_one_method {
                match choice.route.admit(now) {
                    Ok(()) => return Ok(choice),
                    Err(until) => waits.push(until),
                }
            }
            if let Some(&last_resort) = by_one_method
                .iter()
                .find(|choice| choice.route.is_better_than_none(now))
            {
                return Ok(last_resort);
            }
        }
        Err(NoRoute::AllDown(waits.into_iter().min().unwrap_or(now)))
    }

    /// What a checkout offers: each method once, on the best route that has it.
    ///
    /// `own` is the route that the order was admitted to. It may be on trial there, so that route
    /// stays first while it is recovering, unless it `has_failed` this buyer.
    pub(crate) fn offers(
        &self,
        wanted: &Wanted,
        own: Option<&str>,
        has_failed: bool,
        now: Timestamp,
    ) -> Vec<Choice<'_>> {
        let suitable = self.suitable(wanted).unwrap_or_default();
        let rank = |choice: &Choice<'_>| {
            let is_own = Some(choice.route.name.as_str()) == own;
            match choice.route.state(now) {
                BreakerState::Closed if is_own => Some(0),
                BreakerState::HalfOpen if is_own && !has_failed => Some(0),
                BreakerState::Closed => Some(1),
                _ if is_own || choice.route.is_better_than_none(now) => Some(2),
                _ => None,
            }
        };
        let best = |method| {
            let ranked = (suitable.iter())
                .filter(|choice| choice.terms.method == method)
                .filter_map(|choice| Some((rank(choice)?, *choice)));
            ranked
                .min_by_key(|&(rank, _)| rank)
                .map(|(_, choice)| choice)
        };
        Method::OFFERED.into_iter().filter_map(best).collect()
    }
}

fn narrow(
    choices: &mut Vec<Choice<'_>>,
    or_else: NoRoute,
    keep: impl Fn(&Terms) -> bool,
) -> Result<(), NoRoute> {
    choices.retain(|choice| keep(choice.terms));
    if choices.is_empty() {
        Err(or_else)
    } else {
        Ok(())
    }
}
