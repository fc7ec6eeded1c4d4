//! Closes each day: its snapshot, then its reconciliation. Days that were missed are caught up.

use chrono::{NaiveDate, TimeDelta};
use sea_orm::{ColumnTrait, EntityTrait, QueryOrder, QuerySelect};

use super::{App, Error, Next, reconcile};
use crate::domain::actor::Actor;
use crate::domain::calendar::{at_hour, day_of, whole_day};
use crate::domain::messages::Incident;
use crate::store::entities::{job, order};
use crate::store::job::Job;
use crate::store::{ledger, settings};

/// In Seoul, on the next day. By then every commit of the day is long in.
const CLOSING_HOUR: u32 = 24 + 2;
pub(super) const RECONCILED_THROUGH: &str = "reconciled_through";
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

    let reconciled = settings::get::<NaiveDate>(db, RECONCILED_THROUGH).await?;
    let day = reconciled
        .and_then(|day| day.succ_opt())
        .unwrap_or(first_day);
    if day >= open_day {
        return Ok(Next::At(at_hour(open_day, CLOSING_HOUR)));
    }
    reconcile::day(app, day, &|_| {}).await?;
    let tx = app.store.begin(&Actor::System).await?;
    settings::set(tx.db(), RECONCILED_THROUGH, day).await?;
    tx.commit().await?;
    Ok(Next::At(now))
}

/// A clock that ran ahead has closed days that are not over. They are closed again in their time.
pub(super) async fn reopen_days_to_come(app: &App) -> Result<(), Error> {
    let (db, now) = (app.store.reader(), app.store.now());
    let reconciled = settings::get::<NaiveDate>(db, RECONCILED_THROUGH).await?;
    let is_reconciled_early = reconciled >= Some(day_of(now));
    if !is_reconciled_early && ledger::last_snapshot(db, now + FURTHEST_AHEAD).await? <= Some(now) {
        return Ok(());
    }
    tracing::warn!("the clock has run ahead, and today's books were closed too early");
    let tx = app.store.begin(&Actor::System).await?;
    ledger::drop_snapshots_after(tx.db(), now).await?;
    if let Some(yesterday) = day_of(now).pred_opt().filter(|_| is_reconciled_early) {
        settings::set(tx.db(), RECONCILED_THROUGH, yesterday).await?;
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
        ledger::take_snapshot(tx.db(), whole_day(day).end).await?;
        tx.commit().await?;
    }
    if ledger::balances(db, until).await? != ledger::recount(db, until).await? {
        app.report("snapshots", Incident::SnapshotDiffers).await?;
    }
    Ok(())
}
