//! Accounts for every won that a seller is owed: it is on an unpaid statement, or held for a reason.

use std::collections::BTreeMap;

use chrono::{NaiveDate, TimeDelta};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};

use super::statements::{self, Schedule};
use super::{bank_account, due_on, lines, set_off};
use crate::domain::calendar::day_of;
use crate::domain::ids::OrderId;
use crate::domain::ledger::Account;
use crate::domain::messages::{Failure, SupportAction};
use crate::domain::money::Money;
use crate::domain::payment::Decision;
use crate::domain::statement::{HeldBecause, StatementStatus};
use crate::flows::support::Case;
use crate::flows::{App, Error};
use crate::steps::support::Action;
use crate::store::entities::{seller, statement};
use crate::store::{ledger, marks, queries, sql};

/// By then a sale's own day has long been reconciled.
const UNCONFIRMED_AFTER: TimeDelta = TimeDelta::days(5);

/// What is on no statement, before any fee.
pub(crate) struct Held {
    pub reason: HeldBecause,
    pub amount: Money,
    /// For what needs a person.
    pub order_id: Option<String>,
    /// For what only waits: when its statement is drawn up.
    pub due_on: Option<NaiveDate>,
}

/// In won, `balance` is the statements' pay and the held amounts together.
pub(crate) struct Owed {
    pub seller: seller::Model,
    pub balance: i64,
    pub statements: Vec<(statement::Model, Option<HeldBecause>)>,
    pub held: Vec<Held>,
}

pub(crate) async fn owed_to(app: &App, seller_id: &str) -> Result<Owed, Error> {
    let (db, now) = (app.store.reader(), app.store.now());
    let seller = seller::Entity::find_by_id(seller_id).one(db).await?;
    let seller = seller.ok_or(Error::NotFound("seller"))?;
    let (schedule, days) = (
        Schedule::of(db, &seller).await?,
        queries::business_days(db).await?,
    );
    let (mut sums, until) = (BTreeMap::<_, i64>::new(), now + TimeDelta::days(1));
    for line in lines::unsettled(db, seller_id, until).await? {
        let due = due_on(app, &days, schedule.day(&line));
        let key = match line.held() {
            Some(HeldBecause::Unreconciled) if line.paid_at + UNCONFIRMED_AFTER < now => {
                (HeldBecause::Unconfirmed, Some(line.order_id), None)
            }
            Some(HeldBecause::Unreconciled) if due <= day_of(now) => {
                (HeldBecause::Unreconciled, None, Some(due))
            }
            Some(HeldBecause::Unreconciled) | None => (HeldBecause::NotDue, None, Some(due)),
            Some(reason) => (reason, Some(line.order_id), None),
        };
        *sums.entry(key).or_default() += line.amount;
    }
    sums.insert(
        (HeldBecause::Carried, None, None),
        statements::carried(db, seller_id).await?,
    );
    let mut held: Vec<_> = (sums.into_iter())
        .map(|((reason, order_id, due_on), won)| Held {
            reason,
            amount: Money::won(won),
            order_id,
            due_on,
        })
        .collect();

    let (account, mut balance) = (Account::Seller(seller.id.clone()).to_string(), 0);
    for row in ledger::balances(db, until)
        .await?
        .into_iter()
        .filter(|row| row.account == account)
    {
        let amount = Money::new(-row.balance, row.currency);
        if amount == Money::won(amount.minor()) {
            balance = amount.minor();
        } else {
            held.push(Held {
                reason: HeldBecause::NotInWon,
                amount,
                order_id: None,
                due_on: None,
            });
        }
    }
    held.retain(|held| held.amount.minor() != 0);

    let unpaid = statement::Entity::find()
        .filter(statement::Column::SellerId.eq(seller_id))
        .filter(
            statement::Column::Status.is_not_in([StatementStatus::Paid, StatementStatus::Carried]),
        );
    let statements = of_statements(
        app,
        unpaid
            .order_by_asc(statement::Column::Number)
            .all(db)
            .await?,
    )
    .await?;
    Ok(Owed {
        seller,
        balance,
        statements,
        held,
    })
}

pub(crate) async fn of_statements(
    app: &App,
    statements: Vec<statement::Model>,
) -> Result<Vec<(statement::Model, Option<HeldBecause>)>, Error> {
    let mut all = Vec::new();
    for statement in statements {
        let held = of_statement(app, &statement).await?;
        all.push((statement, held));
    }
    Ok(all)
}

/// What keeps it from being paid.
pub(crate) async fn of_statement(
    app: &App,
    statement: &statement::Model,
) -> Result<Option<HeldBecause>, Error> {
    use StatementStatus::{Carried, Due, Exported, Paid, Sending};
    let db = app.store.reader();
    if matches!(statement.status, Paid | Sending | Carried) {
        return Ok(None);
    } else if lines::is_in_doubt(db, &statement.id).await? {
        return Ok(Some(HeldBecause::Discrepancy));
    }
    let seller = queries::seller(db, &statement.seller_id).await?;
    let account = bank_account(app, &seller)?.map(|account| account.masked());
    Ok(match statement.status {
        Exported
            if account.is_none() || statement.account.is_some() && statement.account != account =>
        {
            Some(HeldBecause::AccountChanged)
        }
        Exported if set_off::free_balance(db, &seller.id, app.store.now()).await? < 0 => {
            Some(HeldBecause::RefundedSince)
        }
        Due if account.is_none() && seller.toss_seller_id.is_none() => Some(HeldBecause::NoAccount),
        Due => {
            let due = set_off::work_out(db, &seller.id, app.store.now()).await?;
            let waits = due
                .iter()
                .any(|due| due.statement.id == statement.id && due.waits_for_refund);
            let is_short = seller.toss_seller_id.is_some()
                && matches!(statement.failure, Some(Failure::TossBalanceShort { .. }));
            (waits.then_some(HeldBecause::RefundPending))
                .or(is_short.then_some(HeldBecause::TossBalanceShort))
        }
        _ => None,
    })
}

/// Takes a person's word for a sale that its gateway does not confirm. Safe to repeat until it is on a statement.
pub(crate) async fn release(app: &App, case: &Case<'_>, id: &OrderId) -> Result<(), Error> {
    let (mut tx, locked) = app.lock(case.actor, &app.order(id).await?).await?;
    let waiting = "SELECT COUNT(*) FROM unsettled_postings WHERE payment_id = ?";
    let payment = match locked.payment_that_is(Decision::Granted) {
        Some(payment) if sql::sum(tx.db(), waiting, [(&payment.id).into()]).await? > 0 => payment,
        _ => return Err(Error::Conflict(Failure::NothingToRelease)),
    };
    let open = "SELECT COUNT(*) FROM incidents WHERE order_id = ? AND cause = 'discrepancy' AND resolved_at IS NULL";
    if sql::sum(tx.db(), open, [id.into()]).await? > 0 {
        return Err(Error::Conflict(Failure::DiscrepancyIsOpen));
    }
    if !marks::set(&tx, marks::RECONCILED, vec![&payment.id])
        .await?
        .is_empty()
    {
        Action {
            action: SupportAction::ReleasedSale,
            customer_id: &locked.order.customer_id,
            order_id: Some(id),
            reason: case.reason,
        }
        .record(&mut tx);
    }
    Ok(tx.commit().await?)
}
