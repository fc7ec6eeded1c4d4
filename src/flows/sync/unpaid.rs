//! What follows for an order when a successful inquiry shows no money: a virtual account, a
//! decline, or a deadline that has passed. No timer fails an order without such an inquiry.

use chrono::TimeDelta;

use super::{Inquiry, is_ours};
use crate::domain::cadence::ANSWER_DEADLINE;
use crate::domain::order::{Change, DECLINED, Failure, NOT_CHARGED, OrderStatus};
use crate::domain::report::{Deposit, Report, Stage};
use crate::flows::App;
use crate::rules::facts::KeyUsed;
use crate::rules::registry::Judgement;
use crate::steps::{OrderFile, facts, orders};
use crate::store::job::Task;
use crate::store::{StoreError, Tx};

/// How far an account's deadline may outlast its order's. A buyer can edit it in the browser.
const LONGEST_GRACE: TimeDelta = TimeDelta::days(7);

pub(super) async fn conclude(
    app: &App,
    tx: &mut Tx,
    file: &mut OrderFile,
    inquiry: &Inquiry,
) -> Result<(), StoreError> {
    // Another gateway's silence says nothing about this order.
    if file.order.gateway != Some(inquiry.api) {
        return Ok(());
    }
    file.order.unanswered = inquiry
        .reports
        .iter()
        .any(|report| report.stage == Stage::Processing);
    if file.payments().next().is_some() {
        if inquiry.reports.iter().any(|report| {
            matches!(report.stage, Stage::AwaitingDeposit(_)) && file.payment_in(report).is_none()
        }) {
            tx.enqueue_now(Task::CloseAccount.job(&file.order.id, inquiry.api));
        }
        return Ok(());
    }
    for report in inquiry.reports.iter() {
        match &report.stage {
            Stage::Processing if file.order.status == OrderStatus::Pending => {
                return orders::advance(tx, file, Change::Ask, "the gateway has yet to decide")
                    .await
                    .map(drop);
            }
            Stage::Processing => return Ok(()),
            Stage::AwaitingDeposit(deposit) if is_ours(app, report) => {
                await_deposit(app, tx, file, report, deposit).await?
            }
            // A card declined in the gateway's window is no answer to a charge of ours.
            Stage::Declined(why)
                if file.order.transaction_id.as_ref() == Some(&report.transaction_id)
                    || facts::key_used(tx, &file.order, report).await? == KeyUsed::Expected =>
            {
                orders::fail(tx, file, Change::Decline, Failure::new(DECLINED, why)).await?;
            }
            _ => {}
        }
    }
    if file.order.awaits_window_result() {
        orders::advance(tx, file, Change::Reopen, "nothing was paid in the window").await?;
    }
    let order = &file.order;
    // A schedule has no deadline here: it may still run, and billing asks about that.
    if order.status == OrderStatus::Confirming
        && !order.by_schedule
        && inquiry.asked_at >= order.status_since + ANSWER_DEADLINE
    {
        orders::fail(
            tx,
            file,
            Change::Decline,
            Failure::new(NOT_CHARGED, "the gateway never took the money"),
        )
        .await
    } else if order.expires_at.is_some_and(|end| inquiry.asked_at >= end) {
        orders::fail(
            tx,
            file,
            Change::Expire,
            Failure::new("expired", "the order was not paid in time"),
        )
        .await
    } else {
        Ok(())
    }
}

async fn await_deposit(
    app: &App,
    tx: &mut Tx,
    file: &mut OrderFile,
    report: &Report,
    deposit: &Deposit,
) -> Result<(), StoreError> {
    // An account opened in the browser is no answer to a charge of ours either.
    if file.order.deposit.as_ref() == Some(deposit) || file.order.payment_method_id.is_some() {
        return Ok(());
    }
    // A deposit is the hardest money to send back, so one that would be rejected is not invited.
    if let Judgement::Reject(why) = app
        .rules
        .judge(&facts::if_taken(tx, file, app.config.is_live(), report).await?)
    {
        let change = if file.order.status == OrderStatus::Pending {
            Change::Abandon
        } else {
            Change::Decline
        };
        orders::fail(tx, file, change, why).await?;
    }
    let order = &mut file.order;
    order.deposit = Some(deposit.clone());
    if !order.status.is_open() {
        tx.enqueue_now(Task::CloseAccount.job(&order.id, report.api));
        return Ok(());
    }
    let latest =
        order.created_at + TimeDelta::hours(app.config.order_expiry_hours.into()) + LONGEST_GRACE;
    order.expires_at = deposit
        .due_at
        .map(|due| due.min(latest))
        .or(order.expires_at);
    if let Some(end) = order.expires_at {
        tx.enqueue(Task::Watch.job(&order.id, report.api), end);
    }
    orders::advance(
        tx,
        file,
        Change::IssueAccount,
        "a virtual account was issued",
    )
    .await
    .map(drop)
}
