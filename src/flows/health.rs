//! Chooses routes, feeds each one's breaker, and tells operators when one trips.

use super::{App, Error};
use crate::domain::actor::Actor;
use crate::domain::ids::OrderId;
use crate::domain::incident::IncidentCause;
use crate::domain::payment::Api;
use crate::gateways::{BreakerState, Call, GatewayError, Health, NoRoute, Route, Wanted};
use crate::steps::incidents;

impl App {
    /// `priced_by` is the field to blame for a total that is too small.
    pub(super) fn choose_route(&self, wanted: &Wanted, priced_by: &str) -> Result<&Route, Error> {
        let now = self.store.now();
        self.gateways
            .routes
            .choose(wanted, now)
            .map_err(|why| match why {
                NoRoute::NoneSuits => Error::unusable(
                    "no_route",
                    if wanted.gateway.is_some() {
                        "gateway"
                    } else {
                        "method"
                    },
                    format!(
                        "fits none of the configured `routes`: none takes {} by {}",
                        wanted.amount.currency(),
                        wanted.method
                    ),
                ),
                NoRoute::BelowMinimum(least) => Error::unusable(
                    "amount_below_minimum",
                    priced_by,
                    format!(
                        "makes a total of {}, and the gateway takes no less than {least}",
                        wanted.amount
                    ),
                ),
                NoRoute::AllDown(until) => Error::RouteDown(until - now),
            })
    }

    /// Records what a call showed. Its caller has money to see to, so an error here is only logged.
    pub(super) async fn observe(&self, route: Option<&str>, call: Call, health: Health<'_>) {
        if let Err(error) = self.record_health(route, call, health).await {
            tracing::warn!(route, %error, "cannot record the route's health");
        }
    }

    async fn record_health(
        &self,
        route: Option<&str>,
        call: Call,
        health: Health<'_>,
    ) -> Result<(), Error> {
        let problem = match health {
            Health::Nothing => return Ok(()),
            Health::Good => None,
            Health::Misconfigured => {
                Some("the gateway refuses our credentials or set-up".to_owned())
            }
            Health::Failed(error) => Some(error.to_string()),
        };
        let route = self.gateways.routes.named(route);
        let changed = route.and_then(|route| {
            Some((
                &route.name,
                route.record(call, problem.is_some(), self.store.now())?,
            ))
        });
        if let Health::Failed(error @ GatewayError::Credentials(api, _)) = health {
            self.report(
                IncidentCause::RequestRefused,
                api.as_str(),
                &error.to_string(),
            )
            .await?;
        }
        match changed {
            Some((name, BreakerState::Open)) => {
                let summary = format!(
                    "New orders avoid this route until it answers again. Last error: {}",
                    problem.unwrap_or_default()
                );
                self.report(IncidentCause::RouteDown, name, &summary).await
            }
            Some((name, _)) => {
                let tx = self.store.begin(&Actor::System).await?;
                incidents::resolve(
                    &tx,
                    &[IncidentCause::RouteDown],
                    name,
                    "the route answers again",
                )
                .await?;
                Ok(tx.commit().await?)
            }
            None => Ok(()),
        }
    }

    /// Puts a call's trouble on the order's timeline. An error here is only logged, too.
    pub(super) async fn tell(&self, order_id: &OrderId, kind: &str, detail: &str) {
        let told = async {
            let mut tx = self.store.begin(&Actor::System).await?;
            tx.note(order_id, kind, detail);
            tx.commit().await
        };
        if let Err(error) = told.await {
            tracing::warn!(%order_id, %error, "cannot write the timeline");
        }
    }

    /// Opens an incident that is about no order.
    pub(super) async fn report(
        &self,
        cause: IncidentCause,
        subject: &str,
        summary: &str,
    ) -> Result<(), Error> {
        let mut tx = self.store.begin(&Actor::System).await?;
        incidents::open(&mut tx, cause, subject, None, summary).await?;
        Ok(tx.commit().await?)
    }

    /// Makes background work on an order wait while its route's breaker is open.
    pub(crate) async fn check_route(&self, id: &OrderId, api: Api) -> Result<(), Error> {
        let (routes, now) = (&self.gateways.routes, self.store.now());
        if routes
            .all()
            .iter()
            .all(|route| route.open_until(now).is_none())
        {
            return Ok(());
        }
        let route = routes.named(self.order(id).await?.route_at(api));
        route
            .and_then(|route| route.open_until(now))
            .map_or(Ok(()), |until| Err(Error::RouteDown(until - now)))
    }
}
