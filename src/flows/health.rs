//! Feeds each route's breaker, and tells operators when one trips.

use super::{App, Error};
use crate::domain::actor::Actor;
use crate::domain::ids::OrderId;
use crate::domain::incident::IncidentCause;
use crate::domain::payment::Provider;
use crate::gateways::{BreakerState, Call, GatewayError, Health};
use crate::steps::incidents;

impl App {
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
        if let Health::Failed(error @ GatewayError::Credentials(provider, _)) = health {
            self.report(
                IncidentCause::RequestRefused,
                provider.as_str(),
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
    pub(crate) async fn check_route(&self, id: &OrderId, provider: Provider) -> Result<(), Error> {
        let (routes, now) = (&self.gateways.routes, self.store.now());
        if routes
            .all()
            .iter()
            .all(|route| route.open_until(now).is_none())
        {
            return Ok(());
        }
        let route = routes.named(self.order(id).await?.route_at(provider));
        route
            .and_then(|route| route.open_until(now))
            .map_or(Ok(()), |until| Err(Error::RouteDown(until - now)))
    }
}
