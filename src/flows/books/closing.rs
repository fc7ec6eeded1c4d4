//! Closes each day: its snapshot, then its reconciliation. Days that were missed are caught up.

use std::collections::BTreeMap;

use chrono::{NaiveDate, TimeDelta};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};

use crate::domain::actor::Actor;
use crate::domain::calendar::{at_hour, day_of, whole_day};
use crate::domain::messages::Incident;
use crate::domain::payment::GatewayApi;
use crate::flows::{App, Error, Next, reconcile};
use crate::store::entities::{job, order, setting};
use crate::store::job::Job;
use crate::store::{ledger, settings};

/// In Seoul, on the next day. By then every commit of the day is long in.
const CLOSING_HOUR: u32 = 24 + 2;
/// The last day that every gateway has been compared for. One that is further has a setting of its own.
const RECONCILED_THROUGH: &str = "reconciled_through";
const FURTHEST_AHEAD: TimeDelta = TimeDelta::days(100 * 366);

/// One job row does this, so it runs once however many processes there are.
pub(crate) async fn close_day(app: &App) -> Result<Next, Error> {
    let (db, now) = (app.store.reader(), app.store.now());
    let open_day = day_of(now - TimeDelta::hours((CLOSING_HOUR - 24).into()));
    let created = order::Entity::find()
        .select_only()
        .column(order::Column::CreatedAt)
        .order_by_asc(order::Column::CreatedAt);
    let first_day = created.into_tuple().one(db).await?.map_or(open_day, day_of);
    // First, so that a gateway's outage does not hold them up.
    take_snapshots(app, first_day, open_day).await?;

    // Each gateway goes at its own pace, so that one whose list fails holds up no other.
    let mut behind = BTreeMap::<_, Vec<_>>::new();
    for api in app.gateways.accounts() {
        let last = reconciled_through(app, api).await?;
        let day = last.and_then(|day| day.succ_opt()).unwrap_or(first_day);
        if day < open_day {
            behind.entry(day).or_default().push(api);
        }
    }
    if behind.is_empty() {
        return Ok(Next::At(at_hour(open_day, CLOSING_HOUR)));
    }
    let (mut has_moved, mut failure) = (false, None);
    for (day, mut apis) in behind {
        let failed = reconcile::day_at(app, day, &apis, &|_| {}).await?.failed;
        apis.retain(|api| failed.iter().all(|(failed, _)| failed != api));
        mark_reconciled(app, &apis, day).await?;
        has_moved |= !apis.is_empty();
        failure = failure.or(failed.into_iter().next());
    }
    match failure {
        Some((_, error)) if !has_moved => Err(error),
        _ => Ok(Next::At(now)),
    }
}

fn setting_of(api: GatewayApi) -> String {
    format!("{RECONCILED_THROUGH}:{api}")
}

/// The last day that `api` has been compared for.
pub(in crate::flows) async fn reconciled_through(
    app: &App,
    api: GatewayApi,
) -> Result<Option<NaiveDate>, Error> {
    let db = app.store.reader();
    let own = settings::get(db, &setting_of(api)).await?;
    Ok(own.max(settings::get(db, RECONCILED_THROUGH).await?))
}

async fn mark_reconciled(app: &App, apis: &[GatewayApi], day: NaiveDate) -> Result<(), Error> {
    let mut slowest = Some(day);
    for api in app
        .gateways
        .accounts()
        .into_iter()
        .filter(|api| !apis.contains(api))
    {
        slowest = slowest.min(reconciled_through(app, api).await?);
    }
    let tx = app.store.begin(&Actor::System).await?;
    for &api in apis {
        settings::set(tx.db(), &setting_of(api), day).await?;
    }
    if let Some(day) = slowest.filter(|_| !apis.is_empty()) {
        settings::set(tx.db(), RECONCILED_THROUGH, day).await?;
    }
    Ok(tx.commit().await?)
}

/// A clock that ran ahead has closed days that are not over. They are closed again in their time.
pub(in crate::flows) async fn reopen_days_to_come(app: &App) -> Result<(), Error> {
    let (db, now) = (app.store.reader(), app.store.now());
    let early = setting::Entity::find()
        .filter(setting::Column::Name.starts_with(RECONCILED_THROUGH))
        .filter(setting::Column::Value.gte(day_of(now).to_string()));
    let early = early.all(db).await?;
    if early.is_empty() && ledger::last_snapshot(db, now + FURTHEST_AHEAD).await? <= Some(now) {
        return Ok(());
    }
    tracing::warn!("the clock has run ahead, and today's books were closed too early");
    let tx = app.store.begin(&Actor::System).await?;
    ledger::drop_snapshots_after(tx.db(), now).await?;
    for setting in early {
        settings::set(tx.db(), &setting.name, day_of(now - TimeDelta::days(1))).await?;
    }
    tx.commit().await?;
    Ok(app
        .store
        .make_due(job::Column::Key.is_in([Job::CloseDay.key(), Job::Settle.key()]))
        .await?)
}

async fn take_snapshots(app: &App, first_day: NaiveDate, open_day: NaiveDate) -> Result<(), Error> {
    let (db, until) = (app.store.reader(), whole_day(open_day).start);
    let from = ledger::last_snapshot(db, until)
        .await?
        .map_or(first_day, day_of);
    if from >= open_day {
        return Ok(());
    }
    for day in from.iter_days().take_while(|&day| day < open_day) {
        let tx = app.store.begin(&Actor::System).await?;
        ledger::take_snapshot(&tx, whole_day(day).end).await?;
        tx.commit().await?;
    }
    // A posting to an earlier day can fall between the two reads, so a difference is looked at twice.
    let differs = async || {
        Ok::<_, Error>(ledger::balances(db, until).await? != ledger::recount(db, until).await?)
    };
    if differs().await? && differs().await? {
        app.report("snapshots", Incident::SnapshotDiffers).await?;
    }
    Ok(())
}
