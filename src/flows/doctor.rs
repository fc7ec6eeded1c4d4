//! Tries everything that the configuration names. It changes nothing, and sends no message.

use std::fmt::Display;

use chrono::Utc;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use crate::config::{Config, ConfigError};
use crate::domain::calendar::day_of;
use crate::domain::ids::OrderId;
use crate::gateways::{GatewayError, Gateways};
use crate::notifiers::endpoint::Endpoint;
use crate::notifiers::solapi::Solapi;
use crate::store::cipher::Cipher;
use crate::store::entities::operator;
use crate::store::lock::Locks;
use crate::store::{OpenError, Store, StoreError};

pub(crate) enum Finding {
    Holds,
    Note(String),
    /// With how to mend it.
    Fails(String),
}

fn failing(result: Result<impl Sized, impl Display>, advice: &str) -> Finding {
    result.map_or_else(
        |error| Finding::Fails(format!("{error}{advice}")),
        |_| Finding::Holds,
    )
}

fn at_gateway(result: Result<impl Sized, GatewayError>) -> Finding {
    let advice = match &result {
        Err(GatewayError::Credentials(..)) => "",
        _ => ". Check its keys and `api_url`, and that this machine may reach it",
    };
    failing(result, advice)
}

pub(crate) async fn examine(
    config: &Config,
    show: &mut impl FnMut(&str, Finding),
) -> Result<(), ConfigError> {
    let cipher = Cipher::new(&config.encryption_keys)?;
    let gateways = Gateways::new(config)?;
    let locks = Locks::<()>::new(config.redis_url.as_ref())?;
    let solapi = config.solapi.as_ref().map(Solapi::new).transpose()?;
    config
        .event_endpoints
        .iter()
        .try_for_each(|endpoint| Endpoint::new(endpoint).map(drop))?;
    show("configuration", Finding::Holds);

    match Store::open_existing(config).await {
        Ok(store) => {
            let examined = examine_rows(&store, &cipher, show).await;
            show("database", failing(examined, ""));
        }
        Err(error @ OpenError::Behind) => show("database", Finding::Note(error.to_string())),
        Err(_) if is_yet_to_be_created(config) => show(
            "database",
            Finding::Note("`hanbeon serve` will create it".to_owned()),
        ),
        Err(error) => show("database", Finding::Fails(error.to_string())),
    }
    if let Some(answer) = locks.ping_redis().await {
        show(
            "redis",
            failing(
                answer,
                ". Check `redis_url`, or take it out: payments go on without it",
            ),
        );
    }
    if gateways.routes.all().is_empty() {
        show(
            "routes",
            Finding::Fails("no order can be paid. Add a [portone] or [toss] table".to_owned()),
        );
    }
    if config.business_name.is_none() {
        show(
            "pages",
            Finding::Note("they name no merchant; set `business_name`".to_owned()),
        );
    }
    let nothing = OrderId::random();
    for api in gateways.accounts() {
        show(
            api.as_str(),
            at_gateway(async { gateways.get(api)?.inquire(nothing.as_str(), &[]).await }.await),
        );
    }
    if let Ok(payouts) = gateways.payouts() {
        show(
            "toss_payouts",
            at_gateway(
                payouts
                    .find(None, nothing.as_str(), day_of(Utc::now()))
                    .await,
            ),
        );
    }
    if let Some(solapi) = solapi {
        show(
            "solapi",
            failing(solapi.check_keys().await, ". Check the keys under [solapi]"),
        );
    }
    let about_slack = if config.slack.is_some() {
        "not tried, since that would post a message"
    } else {
        "alerts are only logged; add a [slack] table"
    };
    show("slack", Finding::Note(about_slack.to_owned()));
    Ok(())
}

fn is_yet_to_be_created(config: &Config) -> bool {
    let file = config
        .database_url
        .expose()
        .strip_prefix("sqlite://")
        .and_then(|file| std::path::absolute(file).ok());
    file.is_some_and(|file| !file.exists() && file.parent().is_some_and(std::path::Path::is_dir))
}

async fn examine_rows(
    store: &Store,
    cipher: &Cipher,
    show: &mut impl FnMut(&str, Finding),
) -> Result<(), StoreError> {
    show(
        "encryption_keys",
        match store.count_stale_secrets(cipher).await {
            Ok(0) => Finding::Holds,
            Ok(stale) => Finding::Note(format!(
                "{stale} values still need an earlier key; run `hanbeon rotate-keys`"
            )),
            Err(error) => Finding::Fails(error.to_string()),
        },
    );
    if operator::Entity::find()
        .filter(operator::Column::Disabled.eq(false))
        .one(store.reader())
        .await?
        .is_none()
    {
        show(
            "console",
            Finding::Note(
                "nobody can log in; run `hanbeon operator add NAME --role admin`".to_owned(),
            ),
        );
    }
    Ok(())
}
