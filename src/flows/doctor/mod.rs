//! Tries everything that the configuration names. It changes nothing, and sends no message.

mod routes;

use std::fmt::Display;

use chrono::{TimeDelta, Utc};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use crate::config::{Config, ConfigError, Toss, is_loopback};
use crate::domain::calendar::day_of;
use crate::domain::ids::OrderId;
use crate::domain::payment::GatewayApi;
use crate::gateways::{GatewayError, Gateways};
use crate::notifiers::endpoint::Endpoint;
use crate::notifiers::solapi::Solapi;
use crate::store::cipher::Cipher;
use crate::store::entities::operator;
use crate::store::lock::Locks;
use crate::store::{OpenError, Store, StoreError};

pub(crate) enum CheckResult {
    Passes,
    Note(String),
    /// With how to mend it.
    Fails(String),
}

fn failing(result: Result<impl Sized, impl Display>, advice: &str) -> CheckResult {
    result.map_or_else(
        |error| CheckResult::Fails(format!("{error}{advice}")),
        |_| CheckResult::Passes,
    )
}

fn at_gateway(result: Result<impl Sized, GatewayError>) -> CheckResult {
    let advice = match &result {
        Err(GatewayError::Credentials(..)) => "",
        _ => ". Check its keys and `api_url`, and that this machine may reach it",
    };
    failing(result, advice)
}

pub(crate) async fn examine(
    config: &Config,
    show: &mut impl FnMut(&str, CheckResult),
) -> Result<(), ConfigError> {
    let cipher = Cipher::new(&config.encryption_keys)?;
    let gateways = Gateways::new(config)?;
    let locks = Locks::<()>::new(config.redis_url.as_ref())?;
    let solapi = config.solapi.as_ref().map(Solapi::new).transpose()?;
    config
        .event_endpoints
        .iter()
        .try_for_each(|endpoint| Endpoint::new(endpoint).map(drop))?;
    show("configuration", CheckResult::Passes);

    let mut keys = Vec::new();
    match Store::open_existing(config).await {
        Ok(store) => {
            let examined = async {
                examine_rows(&store, &cipher, show).await?;
                routes::examine_sales(config, &gateways, &store, show).await?;
                routes::keys_by_route(&store, &cipher).await
            };
            let examined = examined.await.map(|found| keys = found);
            show("database", failing(examined, ""));
        }
        Err(error @ OpenError::Behind) => show("database", CheckResult::Note(error.to_string())),
        Err(_) if is_yet_to_be_created(config) => show(
            "database",
            CheckResult::Note("`hanbeon serve` will create it".to_owned()),
        ),
        Err(error) => show("database", CheckResult::Fails(error.to_string())),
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
            CheckResult::Fails("no order can be paid. Add a [portone] or [toss] table".to_owned()),
        );
    }
    if config.is_live() && config.sandbox.is_some() {
        show(
            "sandbox",
            CheckResult::Fails(
                "buyers would be sent to a simulated window. Take the [sandbox] table out"
                    .to_owned(),
            ),
        );
    }
    if config.is_live() && is_loopback(&config.public_url) {
        show(
            "public_url",
            CheckResult::Fails(
                "no buyer or gateway can reach a loopback address. Name your TLS proxy's"
                    .to_owned(),
            ),
        );
    }
    examine_duties(config, show);
    let nothing = OrderId::random();
    for api in gateways.accounts() {
        show(
            api.as_str(),
            at_gateway(async { gateways.get(api)?.inquire(nothing.as_str(), &[]).await }.await),
        );
    }
    routes::examine_channels(config, &gateways, &keys, show).await;
    if config.toss.as_ref().is_some_and(Toss::is_widget) {
        // With nobody to receive them, the list stops after its first page.
        let (sink, now) = (tokio::sync::mpsc::channel(1).0, Utc::now());
        let listed = async {
            gateways
                .get(GatewayApi::Toss)?
                .list(now - TimeDelta::minutes(1)..now, sink)
                .await
        };
        let advice = ". Reconciliation lists Toss's payments. If the widget's key may not, set `toss.api_secret_key`";
        show("toss lists", failing(listed.await, advice));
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
    show("slack", CheckResult::Note(about_slack.to_owned()));
    Ok(())
}

fn examine_duties(config: &Config, show: &mut impl FnMut(&str, CheckResult)) {
    let missing = config.missing_business_details().join("`, `");
    let advice = format!("a PG's review wants them on every page. Set `{missing}`");
    let result = match config.is_live() {
        _ if missing.is_empty() => CheckResult::Passes,
        true => CheckResult::Fails(advice),
        false => CheckResult::Note(advice),
    };
    show("business details", result);
    if config.cash_receipts.is_none() {
        let advice = "none are issued. An academy must issue them: add a [cash_receipts] table";
        show("cash receipts", CheckResult::Note(advice.to_owned()));
    }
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
    show: &mut impl FnMut(&str, CheckResult),
) -> Result<(), StoreError> {
    show(
        "encryption_keys",
        match store.count_stale_secrets(cipher).await {
            Ok(0) => CheckResult::Passes,
            Ok(stale) => CheckResult::Note(format!(
                "{stale} values still need an earlier key; run `hanbeon rotate-keys`"
            )),
            Err(error) => CheckResult::Fails(error.to_string()),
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
            CheckResult::Note(
                "nobody can log in; run `hanbeon operator add NAME --role admin`".to_owned(),
            ),
        );
    }
    Ok(())
}
