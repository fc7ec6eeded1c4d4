//! What sellers are owed, and paying it. Without sellers none of this does anything.

pub(crate) mod payout;
mod set_off;
pub(crate) mod statements;
pub(crate) mod transfers;

use std::collections::HashSet;

use chrono::{Datelike, NaiveDate, TimeDelta};
use sea_orm::EntityTrait;

use super::{App, Error, Next};
use crate::domain::actor::Actor;
use crate::domain::calendar::{at_hour, day_of};
use crate::domain::event::EventType;
use crate::domain::incident::IncidentCause;
use crate::domain::ledger::{Account, Posting};
use crate::domain::messages::{Incident, Resolution};
use crate::domain::statement::StatementStatus;
use crate::steps::incidents;
use crate::store::entities::{seller, statement};
use crate::store::sql::{self, Id};
use crate::store::{Tx, deadline, queries, resources};

/// In Seoul: after the night's reconciliation, and within Toss's hours for a same-day payout.
const SETTLING_HOUR: u32 = 10;
const HOLIDAYS_AHEAD: TimeDelta = TimeDelta::days(30);

pub(crate) async fn daily(app: &App) -> Result<Next, Error> {
    let now = app.store.now();
    let today = day_of(now);
    if now < at_hour(today, SETTLING_HOUR) {
        return Ok(Next::At(at_hour(today, SETTLING_HOUR)));
    }
    settle(app, &Actor::System).await?;
    Ok(Next::At(at_hour(today, 24 + SETTLING_HOUR)))
}

/// Draws up the statements that have fallen due, and starts their payouts. Safe to repeat.
pub(crate) async fn settle(app: &App, actor: &Actor) -> Result<Vec<statement::Model>, Error> {
    let (db, today) = (app.store.reader(), day_of(app.store.now()));
    let sellers = seller::Entity::find().all(db).await?;
    let days = queries::business_days(db).await?;
    let last = days.last_holiday().unwrap_or_default();
    // Every year's last holiday is in its last week.
    if !sellers.is_empty() && last.year() < (today + HOLIDAYS_AHEAD).year() {
        app.report(&last.to_string(), Incident::HolidaysRunOut { last })
            .await?;
    }
    let wait = usize::try_from(app.config.books.payout_business_days).unwrap_or(0);
    let last_due_day = std::iter::successors(today.pred_opt(), NaiveDate::pred_opt)
        .find(|&day| days.after(day, wait) <= today)
        .unwrap_or_default();
    // One gateway's outage must not hold up every seller's money.
    if !sellers.is_empty()
        && let Err(error) = super::reconcile::recheck(app).await
    {
        tracing::warn!(%error, "cannot ask again about the sales that were in doubt");
    }
    // Nor must one seller's rows.
    let (mut made, mut first_error) = (Vec::new(), None);
    let waiting: Vec<Id> = sql::rows(
        db,
        "SELECT DISTINCT account AS id FROM unsettled_postings",
        [],
    )
    .await?;
    let waiting: HashSet<_> = waiting.into_iter().map(|account| account.id).collect();
    // One who is paid through Toss may have older statements to send.
    let has_work = |seller: &seller::Model| {
        seller.toss_seller_id.is_some()
            || waiting.contains(&Account::Seller(seller.id.clone()).to_string())
    };
    for seller in sellers.into_iter().filter(has_work) {
        match deadline::allow(
            deadline::BOOKS,
            statements::create_statement(app, actor, &seller, last_due_day),
        )
        .await
        {
            Ok(theirs) => made.extend(theirs),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    first_error.map_or(Ok(made), Err)
}

pub(crate) async fn find(app: &App, id: &str) -> Result<statement::Model, Error> {
    statement::Entity::find_by_id(id)
        .one(app.store.reader())
        .await?
        .ok_or(Error::NotFound("statement"))
}

/// Begins a transaction that every other change to a statement waits for.
async fn begin(app: &App, actor: &Actor) -> Result<Tx, Error> {
    let tx = app.store.begin(actor).await?;
    tx.lock_named("statements").await?;
    Ok(tx)
}

async fn lock(app: &App, actor: &Actor, id: &str) -> Result<(Tx, statement::Model), Error> {
    let tx = begin(app, actor).await?;
    let statement = statement::Entity::find_by_id(id)
        .one(tx.db())
        .await?
        .ok_or(Error::NotFound("statement"))?;
    let updated_by = tx.by();
    Ok((
        tx,
        statement::Model {
            updated_by,
            ..statement
        },
    ))
}

/// The money has reached the seller, out of `source`.
async fn finish(
    mut tx: Tx,
    statement: statement::Model,
    source: Account,
    reference: String,
) -> Result<(), Error> {
    let seller = Account::Seller(statement.seller_id.clone());
    let paid = statement::Model {
        status: StatementStatus::Paid,
        reference: Some(reference),
        failure: None,
        paid_at: Some(tx.now),
        ..statement
    };
    tx.post_about(&Posting::payout(&seller, source, paid.amount), &paid.id);
    incidents::resolve(
        &tx,
        &[IncidentCause::PayoutFailed],
        &paid.id,
        &Resolution::StatementPaid,
    )
    .await?;
    tx.update(&paid).await?;
    tx.emit(
        EventType::PayoutSent,
        &seller.to_string(),
        resources::Statement::from(paid),
    );
    Ok(tx.commit().await?)
}
