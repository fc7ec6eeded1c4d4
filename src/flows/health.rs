//! Tells each route how its calls and its buyers fare, and operators when one is to be avoided.

use super::{App, Error};
use crate::domain::actor::Actor;
use crate::domain::ids::OrderId;
use crate::domain::incident::IncidentCause;
use crate::domain::messages::{ErrorCause, Incident, Note, Resolution, Trouble};
use crate::domain::payment::GatewayApi;
use crate::gateways::{BreakerState, Call, GatewayError, Health, Route};
use crate::steps::incidents;
use crate::store::entities::order;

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
            Health::Misconfigured => Some(ErrorCause::Misconfigured),
            Health::Failed(error) => Some(error.into()),
        };
        let route = self.gateways.routes.named(route);
        let changed = route.and_then(|route| {
            Some((
                route,
                route.record_call(call, problem.is_some(), self.store.now())?,
            ))
        });
        if let Health::Failed(error @ GatewayError::Credentials(api, _)) = health {
            self.report(
                api.as_str(),
                Incident::CredentialsRefused {
                    error: error.into(),
                },
            )
            .await?;
        }
        match (changed, problem) {
            (Some((route, BreakerState::Open)), Some(error)) => {
                self.report(&route.name, Incident::RouteSilent { error })
                    .await
            }
            (Some((route, _)), _) => self.resolve_if_healthy(route).await,
            (None, _) => Ok(()),
        }
    }

    /// Records how the buyer of `order` fared on `route`. An error here is only logged, too.
    pub(super) async fn observe_buyer(
        &self,
        route: Option<&str>,
        order: &order::Model,
        fared: Result<(), Trouble>,
    ) {
        let Some(route) = self.gateways.routes.named(route) else {
            return;
        };
        let (now, is_renewal) = (self.store.now(), order.period.is_some());
        let began_at = order.due_at.unwrap_or(order.created_at);
        let recorded = match fared {
            Ok(()) if route.record_success(is_renewal, now) => self.resolve_if_healthy(route).await,
            // Renewals meet expired cards all day, and cannot move to another route.
            Err(Trouble::Declined { .. }) if is_renewal => Ok(()),
            Err(trouble) if route.record_trouble(&trouble, &order.customer_id, began_at, now) => {
                self.report(&route.name, Incident::RouteFailsBuyers { trouble })
                    .await
            }
            _ => Ok(()),
        };
        if let Err(error) = recorded {
            tracing::warn!(route = route.name, %error, "cannot record the route's health");
        }
    }

    async fn resolve_if_healthy(&self, route: &Route) -> Result<(), Error> {
        if route.state(self.store.now()) != BreakerState::Closed {
            return Ok(());
        }
        let tx = self.store.begin(&Actor::System).await?;
        incidents::resolve(
            &tx,
            &[IncidentCause::RouteDown],
            &route.name,
            &Resolution::RouteAnswers,
        )
        .await?;
        Ok(tx.commit().await?)
    }

    /// Puts a call's trouble on the order's timeline. An error here is only logged, too.
    pub(super) async fn note_on_timeline(&self, order_id: &OrderId, note: &Note) {
        let told = async {
            let mut tx = self.store.begin(&Actor::System).await?;
            tx.note(order_id, note);
            tx.commit().await
        };
        if let Err(error) = told.await {
            tracing::warn!(%order_id, %error, "cannot write the timeline");
        }
    }

    /// Opens an incident that is about no order.
    pub(super) async fn report(&self, subject: &str, incident: Incident) -> Result<(), Error> {
        let mut tx = self.store.begin(&Actor::System).await?;
        incidents::open(&mut tx, subject, None, incident).await?;
        Ok(tx.commit().await?)
    }

    /// Makes background work on an order wait while its route's breaker is open.
    pub(crate) async fn check_route(&self, id: &OrderId, api: GatewayApi) -> Result<(), Error> {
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
