//! Opens orders and moves them through their states.

use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use super::{LockedOrder, incidents, notices, seats, subscriptions};
use crate::domain::cadence::FIRST_LOOK;
use crate::domain::event::EventType;
use crate::domain::ids::OrderId;
use crate::domain::incident::IncidentCause;
use crate::domain::messages::{Failure, KindName, Note, Resolution, StatusReason};
use crate::domain::money::Currency;
use crate::domain::named_ids::{CustomerId, LearnerId};
use crate::domain::order::{Change, OrderStatus};
use crate::domain::payment::Decision;
use crate::domain::product::{Product, order_type};
use crate::steps::coupons;
use crate::store::entities::{order, order_item, refund};
use crate::store::job::Task;
use crate::store::{StoreError, Tx};

/// A pending order for `products`, each at its share of the amount. Nothing is written yet.
pub(crate) fn draft(
    tx: &Tx,
    id: OrderId,
    CustomerId(customer_id): CustomerId<'_>,
    LearnerId(learner_id): LearnerId<'_>,
    products: Vec<(Product, i64)>,
) -> (order::Model, Vec<order_item::Model>) {
    let item = |((product, amount), position)| order_item::Model {
        order_id: id.clone(),
        position,
        product,
        amount,
        extends: None,
        bundle_id: None,
    };
    let items: Vec<_> = products.into_iter().zip(0..).map(item).collect();
    let first = items.first().map(|item| &item.product);
    let order = order::Model {
        id,
        order_type: first
            .map(Product::order_type)
            .unwrap_or_default()
            .to_owned(),
        status: OrderStatus::Pending,
        version: 0,
        customer_id: customer_id.to_owned(),
        learner_id: learner_id.to_owned(),
        subscription_id: None,
        period: None,
        replaces_subscription: None,
        currency: first.map_or(Currency::KRW, |product| product.currency),
        amount: items.iter().map(|item| item.amount).sum(),
        tax_free_amount: items
            .iter()
            .filter(|item| item.product.tax_free)
            .map(|item| item.amount)
            .sum(),
        refunded_amount: 0,
        coupon: None,
        coupon_terms: None,
        by_schedule: false,
        withdrawn: false,
        transaction_id: None,
        external_id: None,
        asked_at: None,
        gateway: None,
        route: None,
        any_gateway: false,
        method: None,
        installments: None,
        installment_months: None,
        app_scheme: None,
        payment_method_id: None,
        schedule_id: None,
        deposit: None,
        receipt_url: None,
        failure: None,
        needs_person: false,
        unanswered: false,
        in_window: false,
        former_gateway: None,
        window_error: None,
        lesson_at: None,
        lesson_settings: None,
        reference: None,
        metadata: None,
        return_url: None,
        due_at: None,
        expires_at: None,
        pay_by: None,
        reminders: None,
        paid_at: None,
        status_since: tx.now,
        created_at: tx.now,
        created_by: tx.by(),
    };
    (order, items)
}

/// Writes a drafted order, and the job that watches it from now on.
pub(crate) async fn open(
    tx: &mut Tx,
    order: &order::Model,
    items: &[order_item::Model],
) -> Result<(), StoreError> {
    tx.insert([order.clone()]).await?;
    tx.insert(items.to_vec()).await?;
    coupons::count(tx, order, 1).await?;
    tx.note(
        &order.id,
        &Note::Created {
            order_type: KindName(order.order_type.clone()),
            amount: order.total(),
        },
    );
    if let Some(gateway) = order.gateway {
        let first_look = order.pay_by.into_iter().fold(tx.now + FIRST_LOOK, Ord::min);
        tx.enqueue(
            Task::Watch.job(&order.id, gateway),
            order.due_at.unwrap_or(first_look),
        );
    }
    Ok(())
}

/// The open orders that meet `filter`.
pub(crate) async fn still_open(tx: &Tx, filter: Expr) -> Result<Vec<order::Model>, StoreError> {
    Ok(order::Entity::find()
        .filter(filter)
        .filter(order::Column::Status.is_in(OrderStatus::open()))
        .all(tx.db())
        .await?)
}

/// Applies `change` and says whether the state machine allowed it.
pub(crate) async fn advance(
    tx: &mut Tx,
    locked: &mut LockedOrder,
    change: Change,
    reason: StatusReason,
) -> Result<bool, StoreError> {
    let order = &mut locked.order;
    let Some(next) = order.status.after(change) else {
        return Ok(false);
    };
    let before = std::mem::replace(&mut order.status, next);
    let waited = tx.now - std::mem::replace(&mut order.status_since, tx.now);
    let note = Note::Moved {
        status: next,
        reason,
    };
    tx.note(&order.id, &note);
    if std::mem::take(&mut order.needs_person) {
        incidents::resolve(
            tx,
            &[IncidentCause::ResultUnknown],
            order.id.as_str(),
            &Resolution::By { note },
        )
        .await?;
    }
    let order = &locked.order;
    let ends_ungranted =
        before.is_open() && matches!(next, OrderStatus::Failed | OrderStatus::Refunding);
    // A paid upgrade's seat has passed to its subscription.
    let is_upgraded = change == Change::Grant && order.order_type == order_type::UPGRADE;
    if (ends_ungranted && order.period.is_none()) || is_upgraded || change == Change::Reverse {
        seats::follow_order(tx, locked).await?;
    }
    let was_granted = order.paid_at.is_some() && change != Change::Grant;
    let redeemed = i64::from(next.is_open() || order.paid_at.is_some())
        - i64::from(before.is_open() || was_granted || before == OrderStatus::Paid);
    coupons::count(tx, order, redeemed).await?;
    if ends_ungranted && order.period.is_some() {
        subscriptions::on_renewal_failed(tx, locked).await?;
    }
    notices::of_order(tx, locked, before, waited).await?;
    let event = match next {
        OrderStatus::AwaitingDeposit if change == Change::Reverse => {
            Some(EventType::OrderDepositReversed)
        }
        OrderStatus::AwaitingDeposit => Some(EventType::OrderAccountIssued),
        OrderStatus::Paid => Some(EventType::OrderPaid),
        OrderStatus::PartiallyRefunded => Some(EventType::OrderPartiallyRefunded),
        OrderStatus::Failed => Some(EventType::OrderFailed),
        OrderStatus::Refunding => Some(EventType::OrderRejected),
        OrderStatus::Refunded => Some(EventType::OrderRefunded),
        OrderStatus::Pending | OrderStatus::Scheduled | OrderStatus::Confirming => None,
    };
    if let Some(event) = event {
        tx.emit(event, &locked.order.customer_id, locked.resource(tx));
    }
    Ok(true)
}

/// Ends the order unpaid, if `change` may. It stays watched, since an old tab can still pay it.
pub(crate) async fn fail(
    tx: &mut Tx,
    locked: &mut LockedOrder,
    change: Change,
    failure: Failure,
) -> Result<(), StoreError> {
    // A held payment keeps its order confirming whatever else is heard.
    if locked.order.status.after(change).is_none()
        || locked.payment_that_is(Decision::Held).is_some()
    {
        return Ok(());
    }
    let order = &mut locked.order;
    if let Some(gateway) = order.gateway {
        tx.enqueue(Task::Watch.job(&order.id, gateway), tx.now + FIRST_LOOK);
        if order.status == OrderStatus::AwaitingDeposit {
            tx.enqueue_now(Task::CloseAccount.job(&order.id, gateway));
        }
    }
    let reason = StatusReason::Failed {
        why: failure.clone(),
    };
    order.failure = Some(failure);
    advance(tx, locked, change, reason).await.map(drop)
}

/// Brings the order's status and refunded amount in line with its refunds.
pub(crate) async fn follow_refunds(
    tx: &mut Tx,
    locked: &mut LockedOrder,
) -> Result<(), StoreError> {
    let payments: Vec<_> = locked.payments().collect();
    let (refunded, change) = match locked.payment_that_is(Decision::Granted) {
        Some(granted) if granted.refunded_amount == 0 => (0, None),
        Some(granted) if granted.left() > 0 => (granted.refunded_amount, Some(Change::RefundPart)),
        Some(granted) => (granted.refunded_amount, Some(Change::RefundAll)),
        None => (
            (payments
                .iter()
                .filter(|payment| payment.currency == locked.order.currency))
            .map(|payment| payment.refunded_amount)
            .sum(),
            payments
                .iter()
                .all(|payment| payment.left() == 0)
                .then_some(Change::Return),
        ),
    };
    locked.order.refunded_amount = refunded;
    if let Some(change) = change {
        advance(tx, locked, change, StatusReason::MoneyReturned).await?;
    }
    if locked.order.status == OrderStatus::Refunding {
        locked.order.needs_person = locked.refunds().iter().any(refund::Model::is_stalled);
    }
    Ok(())
}
