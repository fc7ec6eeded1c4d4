//! What follows for an order when a successful inquiry shows no money: a virtual account, a
//! decline, or a deadline that has passed. No timer fails an order without such an inquiry.

use chrono::TimeDelta;

use super::{Inquiry, is_ours};
use crate::domain::cadence::ANSWER_DEADLINE;
use crate::domain::messages::{Failure, StatusReason};
use crate::domain::order::{Change, OrderStatus};
use crate::domain::report::{Deposit, Report, Stage};
use crate::flows::App;
use crate::rules::facts::KeyUsed;
use crate::rules::registry::Judgement;
use crate::steps::{LockedOrder, facts, orders};
use crate::store::job::Task;
use crate::store::{StoreError, Tx};

/// How far an account's deadline may outlast its order's. A buyer can edit it in the browser.
const LONGEST_GRACE: TimeDelta = TimeDelta::days(7);

pub(super) async fn conclude(
    app: &App,
    tx: &mut Tx,
    locked: &mut LockedOrder,
    inquiry: &Inquiry,
) -> Result<(), StoreError> {
    let is_its_gateway = locked.order.gateway == Some(inquiry.api);
    if is_its_gateway {
        locked.order.unanswered = inquiry
            .reports
            .iter()
            .any(|report| report.stage == Stage::Processing);
    }
    // Another gateway's silence says nothing about this order.
    if !is_its_gateway || locked.payments().next().is_some() {
        let is_stray_account = |report: &Report| {
            matches!(report.stage, Stage::AwaitingDeposit(_)) && locked.payment_in(report).is_none()
        };
        // The buyer of a pending order may be on their way back from the window that issued it.
        if locked.order.status != OrderStatus::Pending
            && inquiry.reports.iter().any(is_stray_account)
        {
            tx.enqueue_now(Task::CloseAccount.job(&locked.order.id, inquiry.api));
        }
        return Ok(());
    }
    for report in inquiry.reports.iter() {
        match &report.stage {
            Stage::Processing if locked.order.status == OrderStatus::Pending => {
                return orders::advance(tx, locked, Change::Ask, StatusReason::GatewayUndecided)
                    .await
                    .map(drop);
            }
            Stage::Processing => return Ok(()),
            Stage::AwaitingDeposit(deposit) if is_ours(app, report) => {
                await_deposit(app, tx, locked, report, deposit).await?
            }
            // A card declined in the gateway's window is no answer to a charge of ours.
            Stage::Declined(why)
                if locked.order.transaction_id.as_ref() == Some(&report.transaction_id)
                    || facts::key_used(tx, &locked.order, report).await? == KeyUsed::Expected =>
            {
                orders::fail(
                    tx,
                    locked,
                    Change::Decline,
                    Failure::Declined { words: why.clone() },
                )
                .await?;
            }
            _ => {}
        }
    }
    if locked.order.awaits_window_result() {
        orders::advance(tx, locked, Change::Reopen, StatusReason::NothingPaid).await?;
    }
    let order = &locked.order;
    // A schedule has no deadline here: it may still run, and billing asks about that.
    if order.status == OrderStatus::Confirming
        && !order.by_schedule
        && inquiry.asked_at >= order.status_since + ANSWER_DEADLINE
    {
        orders::fail(tx, locked, Change::Decline, Failure::NeverCharged).await
    } else if order.expires_at.is_some_and(|end| inquiry.asked_at >= end) {
        orders::fail(tx, locked, Change::Expire, Failure::Expired).await
    } else {
        Ok(())
    }
}

async fn await_deposit(
    app: &App,
    tx: &mut Tx,
    locked: &mut LockedOrder,
    report: &Report,
    deposit: &Deposit,
) -> Result<(), StoreError> {
    // An account opened in the browser is no answer to a charge of ours either.
    if locked.order.deposit.as_ref() == Some(deposit) || locked.order.payment_method_id.is_some() {
        return Ok(());
    }
    // A deposit is the hardest money to send back, so one that would be rejected is not invited.
    if let Judgement::Reject(why) = app
        .rules
        .judge(&facts::if_taken(tx, locked, app.config.is_live(), report).await?)
    {
        let change = if locked.order.status == OrderStatus::Pending {
            Change::Abandon
        } else {
            Change::Decline
        };
        orders::fail(tx, locked, change, why).await?;
    }
    let order = &mut locked.order;
    order.deposit = Some(deposit.clone());
    if !order.status.is_open() {
        tx.enqueue_now(Task::CloseAccount.job(&order.id, report.api));
        return Ok(());
    }
    let latest = order.first_deadline(app.config.order_expiry_hours) + LONGEST_GRACE;
    order.expires_at = deposit
        .due_at
        .map(|due| due.min(latest))
        .or(order.expires_at);
    if let Some(end) = order.expires_at {
        tx.enqueue(Task::Watch.job(&order.id, report.api), end);
    }
    orders::advance(
        tx,
        locked,
        Change::IssueAccount,
        StatusReason::AccountIssued,
    )
    .await
    .map(drop)
}
