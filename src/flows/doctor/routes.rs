//! Checks that the routes can serve what is on sale and those who subscribe, and that the channels
//! are what the configuration says.

use sea_orm::{ColumnTrait, EntityTrait, FromQueryResult, QueryFilter, QueryOrder};

use super::CheckResult;
use crate::config::{Channel, Config, TOSS_ROUTE};
use crate::domain::access::SubscriptionStatus;
use crate::domain::contact::BuyerDetail;
use crate::domain::money::Money;
use crate::domain::payment::{GatewayApi, Method};
use crate::domain::product::order_type;
use crate::domain::secret::Secret;
use crate::domain::tax::Tax;
use crate::gateways::portone::pg_named;
use crate::gateways::{Billing, Buyer, Gateway, Gateways, Outcome, Wanted};
use crate::store::cipher::Cipher;
use crate::store::entities::{payment_method, product};
use crate::store::{Store, StoreError, sql};

/// The running subscriptions whose card was issued on one route.
#[derive(FromQueryResult)]
struct Subscribers {
    gateway: GatewayApi,
    route: Option<String>,
    count: i64,
    /// One of them.
    customer_id: String,
}

/// What the gateway has said of a channel, in a payment or a billing key.
struct Evidence {
    route: Option<String>,
    pg: Option<String>,
    live: bool,
}

pub(super) async fn examine_sales(
    config: &Config,
    gateways: &Gateways,
    store: &Store,
    show: &mut impl FnMut(&str, CheckResult),
) -> Result<(), StoreError> {
    for row in product::Entity::find()
        .order_by_asc(product::Column::Id)
        .all(store.reader())
        .await?
    {
        let product = &row.product;
        let wanted = Wanted {
            gateway: None,
            method: None,
            amount: Money::new(product.price, product.currency),
            recurring: order_type::is_recurring(product.order_type()),
            tax: Tax::needed_for([product]),
            fixed_installments: false,
        };
        if product.price == 0 && !wanted.recurring {
            continue;
        }
        let by_card = Wanted {
            method: Some(Method::Card),
            ..wanted
        };
        let unsuited = |wanted| {
            Some(
                gateways
                    .routes
                    .suitable(wanted)
                    .err()?
                    .explain(wanted, &[product]),
            )
        };
        if let Some(problem) = unsuited(&wanted) {
            show(
                "products",
                CheckResult::Fails(format!("nobody can buy `{}`, which {problem}", product.id)),
            );
        } else if let Some(problem) = unsuited(&by_card) {
            show(
                "products",
                CheckResult::Note(format!(
                    "nobody can pay by card for `{}`, which then {problem}",
                    product.id
                )),
            );
        }
    }
    for Subscribers {
        gateway,
        route,
        count,
        ..
    } in subscribers(store, "TRUE").await?
    {
        let mut channels = config.portone.iter().flat_map(|portone| &portone.channels);
        let is_gone =
            |route: &String| route != TOSS_ROUTE && channels.all(|channel| channel.name != *route);
        if gateways.billing(gateway).is_err() {
            let problem = format!(
                "{count} cannot renew, since their cards are at {gateway}. Put its table back"
            );
            show("subscriptions", CheckResult::Fails(problem));
        } else if let Some(route) = route.filter(is_gone) {
            let advice = format!(
                "{count} renew on channel `{route}`, which is no longer configured, so its PG's rules and its tax contract are not followed. Put it back, and leave it out of `routes`"
            );
            show("subscriptions", CheckResult::Note(advice));
        }
    }
    examine_details(gateways, store, show).await
}

/// Fails if a PG would refuse some subscribers' renewals for a detail that they lack.
async fn examine_details(
    gateways: &Gateways,
    store: &Store,
    show: &mut impl FnMut(&str, CheckResult),
) -> Result<(), StoreError> {
    let lacks = |detail| format!("c.{detail} IS NULL AND c.typed_contact ->> '{detail}' IS NULL");
    for &detail in BuyerDetail::ALL {
        for group in subscribers(store, &lacks(detail)).await? {
            let needs = |gateway: &dyn Gateway| {
                gateway
                    .missing_details(group.route.as_deref(), &Buyer::default(), true)
                    .contains(&detail)
            };
            if gateways.get(group.gateway).is_ok_and(needs) {
                let (count, example) = (group.count, group.customer_id);
                show(
                    "subscriptions",
                    CheckResult::Fails(format!(
                        "{count} cannot renew without the customer's `{detail}`, which their PG needs. PUT each such customer, such as {example}"
                    )),
                );
            }
        }
    }
    Ok(())
}

/// `condition` is SQL about the customer `c`.
async fn subscribers(store: &Store, condition: &str) -> Result<Vec<Subscribers>, StoreError> {
    let running: Vec<_> = SubscriptionStatus::running()
        .map(|status| format!("'{status}'"))
        .collect();
    let query = format!(
        "SELECT m.gateway, m.route, COUNT(*) AS count, MIN(c.id) AS customer_id FROM subscriptions s
         JOIN customers c ON c.id = s.customer_id
         JOIN payment_methods m ON m.id = s.payment_method_id
         WHERE s.status IN ({}) AND NOT s.cancel_at_period_end AND {condition} GROUP BY m.gateway, m.route ORDER BY m.gateway, m.route",
        running.join(", ")
    );
    sql::rows(store.reader(), &query, []).await
}

/// One billing key of each route that has subscribers.
pub(super) async fn keys_by_route(
    store: &Store,
    cipher: &Cipher,
) -> Result<Vec<(String, Secret)>, StoreError> {
    let mut keys = Vec::new();
    for route in subscribers(store, "TRUE")
        .await?
        .into_iter()
        .filter_map(|group| group.route)
    {
        let newest = payment_method::Entity::find()
            .filter(payment_method::Column::Route.eq(&route))
            .filter(payment_method::Column::DeletedAt.is_null())
            .order_by_desc(payment_method::Column::CreatedAt)
            .one(store.reader())
            .await?;
        // A key that cannot be opened is the finding of the `encryption_keys` check.
        let key = newest.and_then(|card| cipher.open(&card.id, card.sealed_key.as_ref()?).ok());
        keys.extend(key.map(|key| (route, key)));
    }
    Ok(keys)
}

/// PortOne cannot list channels, so they are known by its latest payments and by billing `keys`.
pub(super) async fn examine_channels(
    config: &Config,
    gateways: &Gateways,
    keys: &[(String, Secret)],
    show: &mut impl FnMut(&str, CheckResult),
) {
    let Some((settings, portone)) = config.portone.as_ref().zip(gateways.portone().ok()) else {
        return;
    };
    let payments = match portone.latest_payments().await {
        Ok(payments) => payments,
        Err(error) => {
            return show(
                "channels",
                CheckResult::Note(format!("not checked: {error}")),
            );
        }
    };
    let mut evidence: Vec<_> = (payments.into_iter())
        .map(|payment| Evidence {
            route: payment.route,
            pg: payment.pg,
            live: payment.live,
        })
        .collect();
    for (route, key) in keys {
        if settings
            .channels
            .iter()
            .any(|channel| channel.name == *route)
            && let Outcome::Done(info) = portone.accept_key(key, &Buyer::default()).await
        {
            evidence.push(Evidence {
                route: info.route,
                pg: info.pg,
                live: info.live,
            });
        }
    }
    for channel in &settings.channels {
        let seen = evidence
            .iter()
            .find(|seen| seen.route.as_ref() == Some(&channel.name));
        show(
            &format!("channel {}", channel.name),
            judge(config, channel, seen),
        );
    }
}

fn judge(config: &Config, channel: &Channel, seen: Option<&Evidence>) -> CheckResult {
    let Some((provider, live)) = seen.and_then(|seen| Some((seen.pg.as_deref()?, seen.live)))
    else {
        return CheckResult::Note(
            "no recent payment or key shows its PG. Try a payment on it, and run this again"
                .to_owned(),
        );
    };
    match (channel.pg, pg_named(provider)) {
        _ if live != config.is_live() => CheckResult::Fails(format!(
            "it is not a {} channel, so nothing paid on it is granted. Take its `key` from that mode of PortOne's console",
            config.mode
        )),
        (Some(pg), named) if named != Some(pg) => CheckResult::Fails(format!(
            "`pg` is {pg}, and PortOne says that it is at {provider}. Mend its `pg` or its `key`"
        )),
        (None, Some(named)) => CheckResult::Note(format!(
            "add `pg = \"{named}\"`, so that requests follow that PG's rules"
        )),
        _ => CheckResult::Passes,
    }
}
