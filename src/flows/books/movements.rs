//! Records money that the merchant has moved between their own accounts, such as cash taken to the bank.

use chrono::{NaiveDate, TimeDelta};
use serde_json::json;

use crate::domain::actor::Actor;
use crate::domain::calendar::day_of;
use crate::domain::ledger::{Account, Posting};
use crate::domain::messages::Complaint;
use crate::flows::{App, Error};
use crate::steps::idempotency::Idempotency;

const FURTHEST_BACK: TimeDelta = TimeDelta::days(366);

pub(crate) struct Movement {
    pub from: Account,
    pub to: Account,
    /// What left `from`.
    pub amount: i64,
    /// What of it did not arrive.
    pub fee: i64,
    pub reference: String,
    /// Today by default.
    pub day: Option<NaiveDate>,
}

/// One of those that hold the merchant's money, by its name in the ledger.
pub(crate) fn account(field: &str, name: &str) -> Result<Account, Error> {
    let choices = Account::OF_MONEY.iter().map(ToString::to_string).collect();
    let found = Account::named(name).filter(|account| Account::OF_MONEY.contains(account));
    found.ok_or_else(|| Error::invalid(field, Complaint::NotOneOf { choices }))
}

pub(crate) async fn record(
    app: &App,
    actor: &Actor,
    request: &Idempotency,
    moved: Movement,
) -> Result<(), Error> {
    let mut tx = app.store.begin(actor).await?;
    if app.replay(&tx, request).await?.is_some() {
        return Ok(());
    }
    let (first, today) = (day_of(tx.now - FURTHEST_BACK), day_of(tx.now));
    let day = moved.day.unwrap_or(today);
    if !(first..=today).contains(&day) {
        return Err(Error::invalid("day", Complaint::NotADayFrom { first }));
    } else if moved.from == moved.to {
        return Err(Error::invalid("to", Complaint::SameAccount));
    }
    let posting = Posting::movement(moved.from, &moved.to, moved.amount, moved.fee);
    tx.post_on(day, &posting, &moved.reference).await?;
    app.commit_with_answer(tx, request, json!({}))
        .await
        .map(drop)
}
