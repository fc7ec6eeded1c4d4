//! Decides what a buyer is told. A job sends it.

use chrono::TimeDelta;

use super::LockedOrder;
use crate::config::OptionalNotice;
use crate::domain::cadence::BUYER_WAIT_LIMIT;
use crate::domain::calendar::Timestamp;
use crate::domain::language::Lang;
use crate::domain::notice::{NoticeKind, NoticeStatus};
use crate::domain::order::OrderStatus;
use crate::domain::payment_request::reminder_times;
use crate::store::entities::{notice, refund, subscription};
use crate::store::job::Job;
use crate::store::{StoreError, Tx};

/// The order has just left the status `before`, after `waited` in it.
pub(super) async fn of_order(
    tx: &mut Tx,
    locked: &LockedOrder,
    before: OrderStatus,
    waited: TimeDelta,
) -> Result<(), StoreError> {
    let wants = |optional| tx.settings.notices.optional.contains(&optional);
    // Nobody is waiting for a renewal's result.
    let tells_unknown = wants(OptionalNotice::ResultUnknown) && locked.order.period.is_none();
    let was_told = tells_unknown && before == OrderStatus::Confirming && waited >= BUYER_WAIT_LIMIT;
    let (kind, delay) = match locked.order.status {
        OrderStatus::Confirming if tells_unknown => (NoticeKind::ResultUnknown, BUYER_WAIT_LIMIT),
        OrderStatus::Paid if was_told => (NoticeKind::ResultPaid, TimeDelta::zero()),
        OrderStatus::Pending | OrderStatus::Failed | OrderStatus::Refunding if was_told => {
            (NoticeKind::ResultUnpaid, TimeDelta::zero())
        }
        OrderStatus::Paid if wants(OptionalNotice::Paid) && locked.order.amount > 0 => {
            (NoticeKind::Paid, TimeDelta::zero())
        }
        _ => return Ok(()),
    };
    about(tx, locked, kind, tx.now + delay).await
}

/// Sends a new order to its customer, and plans its reminders.
pub(crate) async fn request_payment(tx: &mut Tx, locked: &LockedOrder) -> Result<(), StoreError> {
    let Some((count, deadline)) = locked.order.reminders.zip(locked.order.expires_at) else {
        return Ok(());
    };
    let mut product = locked.order.name(&locked.items);
    let starts = locked.items.iter().map(|item| item.product.starts_at);
    if let Some(start) = starts.min().flatten().filter(|&start| tx.now < start) {
        product = format!("{product}({} 시작)", Lang::Korean.day(start));
    }
    let reminders = reminder_times(tx.now, deadline, count).into_iter();
    let reminders = reminders.map(|at| (NoticeKind::PaymentReminder, at));
    for (number, (kind, at)) in [(NoticeKind::PaymentRequest, tx.now)]
        .into_iter()
        .chain(reminders)
        .enumerate()
    {
        let notice = notice::Model {
            id: format!("{kind}:{}:{number}", locked.order.id),
            deadline: Some(deadline),
            product: product.clone(),
            ..draft(locked, kind, at)
        };
        add(tx, notice).await?;
    }
    Ok(())
}

pub(super) async fn of_refund(
    tx: &mut Tx,
    locked: &LockedOrder,
    refund: &refund::Model,
) -> Result<(), StoreError> {
    if !tx
        .settings
        .notices
        .optional
        .contains(&OptionalNotice::Refunded)
    {
        return Ok(());
    }
    let draft = draft(locked, NoticeKind::Refunded, tx.now);
    add(
        tx,
        notice::Model {
            id: format!("{}:{}", draft.kind, refund.id),
            amount: refund.amount,
            currency: refund.currency,
            ..draft
        },
    )
    .await
    .map(drop)
}

pub(super) async fn about(
    tx: &mut Tx,
    locked: &LockedOrder,
    kind: NoticeKind,
    due_at: Timestamp,
) -> Result<(), StoreError> {
    add(tx, draft(locked, kind, due_at)).await.map(drop)
}

/// Told once for each `occasion`. Says whether this is the first time.
pub(crate) async fn of_subscription(
    tx: &mut Tx,
    subscription: &subscription::Model,
    kind: NoticeKind,
    occasion: &str,
    amount: i64,
) -> Result<bool, StoreError> {
    let notice = notice::Model {
        id: format!("{kind}:{}:{occasion}", subscription.id),
        kind,
        status: NoticeStatus::Waiting,
        customer_id: subscription.customer_id.clone(),
        order_id: None,
        subscription_id: Some(subscription.id.clone()),
        product: subscription.product.name.clone(),
        currency: subscription.product.currency,
        amount,
        due_at: tx.now,
        deadline: Some(subscription.renews_at()),
        sent_at: None,
    };
    add(tx, notice).await
}

fn draft(locked: &LockedOrder, kind: NoticeKind, due_at: Timestamp) -> notice::Model {
    let order = &locked.order;
    notice::Model {
        id: format!("{kind}:{}", order.id),
        kind,
        status: NoticeStatus::Waiting,
        customer_id: order.customer_id.clone(),
        order_id: Some(order.id.clone()),
        subscription_id: order.subscription_id.clone(),
        product: order.name(&locked.items),
        currency: order.currency,
        amount: order.amount,
        due_at,
        deadline: None,
        sent_at: None,
    }
}

async fn add(tx: &mut Tx, notice: notice::Model) -> Result<bool, StoreError> {
    let job = Job::Notice {
        id: notice.id.clone(),
    };
    let due_at = notice.due_at;
    // A plan takes it for new. If it is not, the database refuses the plan.
    let is_new = if tx.is_a_plan() {
        tx.insert([notice]).await.map(|()| true)?
    } else {
        tx.insert_new(notice).await?
    };
    if is_new {
        tx.enqueue(job, due_at);
    }
    Ok(is_new)
}
