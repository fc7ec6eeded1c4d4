//! What sellers are owed, and paying it. Without sellers none of this does anything.

pub(crate) mod held;
pub(crate) mod lines;
pub(crate) mod payout;
pub(crate) mod seller_file;
pub(crate) mod set_off;
pub(crate) mod sheets;
pub(crate) mod statements;
pub(crate) mod transfers;
pub(crate) mod withholding;

use std::collections::HashSet;

use chrono::{Datelike, NaiveDate, TimeDelta};
use sea_orm::EntityTrait;

use super::{App, Error, Next};
use crate::domain::actor::Actor;
use crate::domain::bank::BankAccount;
use crate::domain::calendar::{BusinessDays, at_hour, day_of};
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
    withholding::remind(app).await?;
    settle(app, &Actor::System).await?;
    Ok(Next::At(at_hour(today, 24 + SETTLING_HOUR)))
}

/// Draws up the statements that have fallen due, and starts their payouts. Safe to repeat.
pub(crate) async fn settle(app: &App, actor: &Actor) -> Result<Vec<statement::Model>, Error> {
    let (db, today) = (app.store.reader(), day_of(app.store.now()));
    let sellers = seller::Entity::find().all(db).await?;
    let days = queries::business_days(db).await?;
    let last = days.last_holiday().unwrap_or_default();
    // Every year's last holiday is in its last week. Refunds' deadlines need them as payouts do.
    if last.year() < (today + HOLIDAYS_AHEAD).year() {
        app.report(&last.to_string(), Incident::HolidaysRunOut { last })
            .await?;
    }
    let last_due_day = std::iter::successors(today.pred_opt(), NaiveDate::pred_opt)
        .find(|&day| due_on(app, &days, day) <= today)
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
            statements::draw_up(app, actor, &seller, last_due_day),
        )
        .await
        {
            Ok(theirs) => made.extend(theirs),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    first_error.map_or(Ok(made), Err)
}

/// When the statement is drawn up whose day, or whose month's last, is `day`.
fn due_on(app: &App, days: &BusinessDays, day: NaiveDate) -> NaiveDate {
    let wait = usize::try_from(app.config.books.payout_business_days).unwrap_or(0);
    days.after(day, wait).max(day.succ_opt().unwrap_or(day))
}

/// `None` for a seller who has none, or is paid through Toss.
fn bank_account(app: &App, seller: &seller::Model) -> Result<Option<BankAccount>, Error> {
    let sealed = seller
        .sealed_account
        .as_ref()
        .filter(|_| seller.toss_seller_id.is_none());
    let packed = sealed
        .map(|sealed| app.cipher.open(&seller.id, sealed))
        .transpose()?;
    Ok(packed.as_ref().and_then(BankAccount::unpack))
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

/// The money has reached the seller, out of `source`, on `day`.
async fn finish(
    tx: &mut Tx,
    statement: statement::Model,
    source: Account,
    reference: String,
    day: NaiveDate,
) -> Result<(), Error> {
    let seller = Account::Seller(statement.seller_id.clone());
    let paid = statement::Model {
        status: StatementStatus::Paid,
        reference: Some(reference),
        failure: None,
        paid_at: Some(if day < day_of(tx.now) {
            at_hour(day, 12)
        } else {
            tx.now
        }),
        updated_by: tx.by(),
        ..statement
    };
    tx.post_on(
        day,
        &Posting::payout(&seller, source, paid.amount, paid.withheld()),
        &paid.id,
    )
    .await?;
    incidents::resolve(
        tx,
        &[IncidentCause::PayoutFailed],
        &paid.id,
        &Resolution::StatementPaid,
    )
    .await?;
    tx.update(&paid).await?;
    tx.emit(
        EventType::PayoutSent,
        &seller.to_string(),
        resources::Statement::new(paid, None),
    );
    Ok(())
}
