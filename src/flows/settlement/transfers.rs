//! Pays statements by bank transfer: a sheet for the bank, and a record of each transfer.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};
use serde_json::json;

use super::set_off;
use super::statements::is_in_doubt;
use super::{finish, lock};
use crate::domain::actor::Actor;
use crate::domain::bank::BankAccount;
use crate::domain::ledger::Account;
use crate::domain::messages::{Complaint, Failure};
use crate::domain::statement::StatementStatus;
use crate::flows::{App, Error};
use crate::sheets::write;
use crate::steps::idempotency::Idempotency;
use crate::store::StoreError;
use crate::store::entities::{seller, statement};
use sea_orm::QuerySelect;

/// The sheet's columns.
const COLUMNS: &[&str] = &[
    "bank",
    "account_number",
    "holder",
    "amount",
    "seller_id",
    "day",
    "statement_id",
];

/// Gives the sheet as CSV, and the same one for a repeat of the request.
pub(crate) async fn export(
    app: &App,
    actor: &Actor,
    request: &Idempotency,
) -> Result<Vec<u8>, Error> {
    let rows: Vec<serde_json::Value> = serde_json::from_str(&take_due(app, actor, request).await?)
        .map_err(|_| StoreError::Missing("transfer sheet"))?;
    Ok([write::header(COLUMNS), write::rows(COLUMNS, &rows)].concat())
}

/// Each statement is on one sheet only, so that two exports cannot pay it twice.
async fn take_due(app: &App, actor: &Actor, request: &Idempotency) -> Result<String, Error> {
    let mut tx = super::begin(app, actor).await?;
    if let Some(answer) = app.replay(&tx, request).await? {
        return Ok(answer);
    }
    let due = statement::Entity::find().filter(statement::Column::Status.eq(StatementStatus::Due));
    let sellers = due
        .select_only()
        .column(statement::Column::SellerId)
        .distinct()
        .order_by_asc(statement::Column::SellerId);
    let (mut payable, mut rows) = (Vec::new(), Vec::new());
    for seller_id in sellers.into_tuple::<String>().all(tx.db()).await? {
        payable.extend(set_off::apply(&mut tx, &seller_id).await?);
    }
    for statement in payable {
        let seller = seller::Entity::find_by_id(&statement.seller_id)
            .one(tx.db())
            .await?
            .filter(|seller| seller.toss_seller_id.is_none());
        let packed = seller
            .and_then(|seller| Some(app.cipher.open(&seller.id, &seller.sealed_account?)))
            .transpose()?;
        let Some(account) = packed.as_ref().and_then(BankAccount::unpack) else {
            continue;
        };
        if is_in_doubt(&tx, &statement.id).await? {
            continue;
        }
        // Without a hyphen Excel would take it for a number, and drop its leading zeros.
        let (head, tail) = account.number.expose().split_at(3);
        rows.push(json!({
            "bank": account.bank.name(),
            "account_number": format!("{head}-{tail}"),
            "holder": account.holder,
            "amount": statement.amount,
            "seller_id": statement.seller_id,
            "day": statement.day,
            "statement_id": statement.id,
        }));
        tx.update(&statement::Model {
            status: StatementStatus::Exported,
            updated_by: tx.by(),
            ..statement
        })
        .await?;
    }
    app.commit_with_answer(tx, request, rows).await
}

/// Safe to repeat. With an `amount` it records money that has left, whatever the seller's balance.
pub(crate) async fn record(
    app: &App,
    actor: &Actor,
    id: &str,
    reference: String,
    amount: Option<i64>,
) -> Result<(), Error> {
    let (mut tx, mut statement) = lock(app, actor, id).await?;
    if let Some(paid) = amount.filter(|_| statement.status != StatementStatus::Paid) {
        let (least, most) = (
            statement.amount.max(1).to_string(),
            (statement.amount + statement.set_off).to_string(),
        );
        statement = set_off::undone(&statement, paid)
            .ok_or_else(|| Error::invalid("amount", Complaint::OutOfRange { least, most }))?;
    } else if statement.status == StatementStatus::Due
        && !set_off::apply(&mut tx, &statement.seller_id)
            .await?
            .iter()
            .any(|payable| (&payable.id, payable.amount) == (&statement.id, statement.amount))
    {
        return Err(Error::Conflict(Failure::BalanceShort));
    }
    match statement.status {
        StatementStatus::Due | StatementStatus::Exported | StatementStatus::Failed => {
            finish(tx, statement, Account::Bank, reference).await
        }
        StatementStatus::Carried if amount.is_some() => {
            finish(tx, statement, Account::Bank, reference).await
        }
        StatementStatus::Paid
            if statement.reference == Some(reference)
                && amount.is_none_or(|paid| paid == statement.amount) =>
        {
            Ok(())
        }
        status => Err(Error::Conflict(Failure::NotPayable { status })),
    }
}
