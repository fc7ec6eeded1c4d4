//! Asks the routes for one that can take an order, and says why if none can.

use super::{App, Error};
use crate::domain::installments::Installments;
use crate::domain::messages::ErrorCode;
use crate::domain::payment::GatewayApi;
use crate::domain::product::{Product, order_type};
use crate::domain::tax::Tax;
use crate::gateways::{Choice, NoRoute, Wanted};
use crate::store::entities::{order, order_item};

/// What `order` needs of a route.
pub(super) fn wanted_by(order: &order::Model, items: &[order_item::Model]) -> Wanted {
    Wanted {
        gateway: order
            .gateway
            .filter(|_| !order.any_gateway)
            .map(GatewayApi::provider),
        method: order.method,
        amount: order.total(),
        recurring: order_type::is_recurring(&order.order_type),
        tax: Tax::needed_for(items.iter().map(|item| &item.product)),
        fixed_installments: order.installments.and_then(Installments::fixed).is_some(),
    }
}

impl App {
    /// `priced_by` is the field to blame for a total that is too small.
    pub(super) fn choose_route(
        &self,
        wanted: &Wanted,
        products: &[&Product],
        priced_by: &str,
    ) -> Result<Choice<'_>, Error> {
        let chosen = self.gateways.routes.choose(wanted, self.store.now());
        chosen.map_err(|why| match why {
            NoRoute::AllDown(until) => Error::RouteDown(until - self.store.now()),
            NoRoute::BelowMinimum(_) => Error::unusable(
                ErrorCode::AmountBelowMinimum,
                priced_by,
                why.explain(wanted, products),
            ),
            _ => {
                let field = match why {
                    NoRoute::Tax => "items",
                    NoRoute::Installments => "installments",
                    _ if wanted.gateway.is_some() => "gateway",
                    _ if wanted.method.is_some() => "method",
                    _ => "items",
                };
                Error::unusable(ErrorCode::NoRoute, field, why.explain(wanted, products))
            }
        })
    }
}
