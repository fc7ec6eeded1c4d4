//! Records that a statement was paid by bank transfer.

use chrono::NaiveDate;

use super::{bank_account, finish, lines, lock, set_off, sheets};
use crate::domain::actor::Actor;
use crate::domain::calendar::day_of;
use crate::domain::ledger::Account;
use crate::domain::messages::{Complaint, Failure};
use crate::domain::money::Money;
use crate::domain::statement::StatementStatus;
use crate::flows::{App, Error};
use crate::store::entities::statement;
use crate::store::{Tx, queries};

pub(crate) struct Transfer {
    pub reference: String,
    /// For money that has left, whatever the seller's balance.
    pub amount: Option<i64>,
    /// What the operator was shown as due, if that was not the statement's stored amount.
    pub shown: Option<i64>,
    /// Today by default.
    pub paid_on: Option<NaiveDate>,
}

/// Statements that share a row of a sheet are one transfer, and are paid together. Safe to repeat.
pub(crate) async fn record(
    app: &App,
    actor: &Actor,
    id: &str,
    transfer: Transfer,
) -> Result<(), Error> {
    let (mut tx, statement) = lock(app, actor, id).await?;
    let (status, row) = (
        statement.status,
        sheets::row_of(tx.db(), statement.clone()).await?,
    );
    let whole: i64 = row.iter().map(|statement| statement.amount).sum();
    let paid = match (status, transfer.amount) {
        (StatementStatus::Paid, amount)
            if statement.reference.as_ref() == Some(&transfer.reference)
                && amount.is_none_or(|paid| paid == whole) =>
        {
            return Ok(());
        }
        (StatementStatus::Paid | StatementStatus::Sending, _)
        | (StatementStatus::Carried, None) => {
            return Err(Error::Conflict(Failure::NotPayable { status }));
        }
        // What a page shows as due follows the seller's balance, so it may have been any lower amount.
        (StatementStatus::Due, Some(paid)) if transfer.shown.is_some() => {
            vec![at_amount(&statement.paying(0), paid)?]
        }
        (_, Some(paid)) if row.len() == 1 => vec![at_amount(&statement, paid)?],
        (_, Some(paid)) if paid != whole => {
            return Err(Error::invalid(
                "amount",
                Complaint::NotTheRowsAmount {
                    amount: Money::won(whole),
                },
            ));
        }
        (StatementStatus::Due, None) => vec![covered(&mut tx, statement, transfer.shown).await?],
        _ => row,
    };
    let today = day_of(tx.now);
    let day = transfer.paid_on.unwrap_or(today);
    for mut statement in paid {
        if lines::is_in_doubt(tx.db(), &statement.id).await? {
            return Err(Error::Conflict(Failure::UnderDiscrepancy));
        } else if !(day_of(statement.created_at)..=today).contains(&day) {
            return Err(Error::invalid(
                "paid_on",
                Complaint::NotADayFrom {
                    first: day_of(statement.created_at),
                },
            ));
        }
        if statement.sheet_id.is_none() {
            let seller = queries::seller(tx.db(), &statement.seller_id).await?;
            statement.account = bank_account(app, &seller)?.map(|account| account.masked());
        }
        finish(
            &mut tx,
            statement,
            Account::Bank,
            transfer.reference.clone(),
            day,
        )
        .await?;
    }
    Ok(tx.commit().await?)
}

fn at_amount(statement: &statement::Model, paid: i64) -> Result<statement::Model, Error> {
    let [least, most] =
        [statement.amount.max(1), set_off::original_amount(statement)].map(|won| won.to_string());
    set_off::undone(statement, paid)
        .ok_or_else(|| Error::invalid("amount", Complaint::OutOfRange { least, most }))
}

/// Refused if refunds have lowered it since the operator last saw it.
async fn covered(
    tx: &mut Tx,
    statement: statement::Model,
    shown: Option<i64>,
) -> Result<statement::Model, Error> {
    let payable = set_off::payable(tx, &statement).await?;
    payable
        .filter(|payable| payable.amount == shown.unwrap_or(statement.amount))
        .ok_or(Error::Conflict(Failure::BalanceShort))
}
