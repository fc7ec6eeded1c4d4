//! Closes each day: its snapshot, then its reconciliation. Days that were missed are caught up.

use chrono::{NaiveDate, TimeDelta};
use sea_orm::{EntityTrait, QueryOrder};

use super::{App, Error, Next, reconcile};
use crate::domain::actor::Actor;
use crate::domain::calendar::{at_hour, day_of, whole_day};
use crate::domain::messages::Incident;
use crate::store::entities::order;
use crate::store::{ledger, settings};

/// In Seoul, on the next day. By then every commit of the day is long in.
const CLOSING_HOUR: u32 = 24 + 2;
const RECONCILED_THROUGH: &str = "reconciled_through";

/// One job row does this, so it runs once however many processes there are.
pub(crate) async fn close_day(app: &App) -> Result<Next, Error> {
    let (db, now) = (app.store.reader(), app.store.now());
    let open_day = day_of(now - TimeDelta::hours((CLOSING_HOUR - 24).into()));
    let first_order = order::Entity::find()
        .order_by_asc(order::Column::CreatedAt)
        .one(db)
        .await?;
    let first_day = first_order.map_or(open_day, |order| day_of(order.created_at));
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
