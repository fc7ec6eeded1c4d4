//! Books a gateway's deposit on its own date, whether that is past or still to come.

use chrono::NaiveDate;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};

use crate::domain::actor::Actor;
use crate::domain::calendar::{at_hour, day_of};
use crate::domain::ids::new_id;
use crate::domain::ledger::{Account, Posting};
use crate::domain::payment::Provider;
use crate::flows::{App, Error, Next};
use crate::store::Tx;
use crate::store::entities::coming_deposit::{Column, Entity, Model};
use crate::store::job::Job;

/// Begins a transaction that every other booking of a deposit waits for.
pub(in crate::flows) async fn begin(app: &App) -> Result<Tx, Error> {
    let tx = app.store.begin(&Actor::System).await?;
    tx.lock_named("book deposits").await?;
    Ok(tx)
}

/// `source` is the file or the gateway that told of it.
pub(in crate::flows) async fn book(
    app: &App,
    tx: &mut Tx,
    source: &str,
    (provider, day): (Provider, NaiveDate),
    (gross, fee): (i64, i64),
) -> Result<(), Error> {
    let deposit = Model {
        id: new_id("dep"),
        provider,
        source: source.to_owned(),
        due_at: at_hour(day, 0),
        gross,
        fee,
    };
    if deposit.due_at <= tx.now {
        return post(app, tx, &deposit).await;
    }
    tx.enqueue(Job::Deposits, deposit.due_at);
    Ok(tx.insert([deposit]).await?)
}

async fn post(app: &App, tx: &mut Tx, deposit: &Model) -> Result<(), Error> {
    let account = match app
        .gateways
        .keeps_for_payouts(deposit.provider, &deposit.source)
    {
        true => Account::TossBalance,
        false => Account::Bank,
    };
    let (day, posting) = (
        day_of(deposit.due_at),
        Posting::deposit(deposit.provider, &account, deposit.gross, deposit.fee),
    );
    Ok(tx
        .post_on(day, &posting, &format!("{} {day}", deposit.source))
        .await?)
}

/// The job.
pub(crate) async fn book_those_due(app: &App) -> Result<Next, Error> {
    const A_COMMIT: u64 = 200;
    let mut tx = begin(app).await?;
    let soonest = || Entity::find().order_by_asc(Column::DueAt);
    let due = soonest().filter(Column::DueAt.lte(tx.now)).limit(A_COMMIT);
    for deposit in due.all(tx.db()).await? {
        post(app, &mut tx, &deposit).await?;
        Entity::delete_by_id(deposit.id).exec(tx.db()).await?;
    }
    let next = soonest().one(tx.db()).await?;
    tx.commit().await?;
    Ok(next.map_or(Next::Done, |deposit| Next::At(deposit.due_at)))
}
