//! Gathers what the rules may look at.

use super::LockedOrder;
use crate::domain::money::Money;
use crate::domain::payment::Decision;
use crate::domain::product::order_type;
use crate::domain::report::{PaidBy, Report, Stage};
use crate::rules::facts::{Customer, Facts, Holding, Item, KeyUsed, Order, Payment, Subscription};
use crate::store::entities::{customer, grant, order, subscription};
use crate::store::{StoreError, Tx, queries};

/// The facts of an order, before any payment.
pub(crate) async fn of_order(
    tx: &Tx,
    locked: &LockedOrder,
    live: bool,
) -> Result<Facts, StoreError> {
    let order = &locked.order;
    let payer = if order.customer_id == locked.learner.id {
        locked.learner.clone()
    } else {
        tx.payer(&order.customer_id).await?
    };
    let (grants, subscriptions) = tx.grants_and_subscriptions(&order.learner_id).await?;
    let subscriptions = subscriptions
        .into_iter()
        .map(|row| subscribed(row, &grants))
        .collect();
    let money = |minor| Money::new(minor, order.currency);
    let items = locked.items.iter().map(|item| Item {
        product: item.product.clone(),
        amount: money(item.amount),
        position: item.position,
        extends: item.extends.clone(),
    });
    Ok(Facts {
        now: tx.now,
        live,
        order: Order {
            id: order.id.to_string(),
            order_type: order.order_type.clone(),
            status: order.status,
            amount: order.total(),
            items: items.collect(),
            method: order.method,
            lesson_at: order.lesson_at,
            lesson_settings: order.lesson_settings.clone(),
            metadata: order.metadata.clone(),
            renews: order.subscription_id.clone().zip(order.period),
            upgrades: order
                .subscription_id
                .clone()
                .filter(|_| order.order_type == order_type::UPGRADE),
            replaces: order.replaces_subscription.clone(),
            created_at: order.created_at,
            already_granted: locked.payment_that_is(Decision::Granted).is_some(),
        },
        customer: person(payer),
        learner: person(locked.learner.clone()),
        holdings: grants
            .into_iter()
            // What a reversed deposit had granted must not stand in the way of its return.
            .filter(|grant| grant.order_id.as_ref() != Some(&order.id))
            .map(holding)
            .collect(),
        subscriptions,
        payment: None,
    })
}

/// The facts of an order and of the payment in `report`.
pub(crate) async fn of_payment(
    tx: &Tx,
    locked: &LockedOrder,
    live: bool,
    report: &Report,
) -> Result<Facts, StoreError> {
    let payment = Payment {
        amount: report.amount,
        method: report.method,
        any_method: report.any_method,
        paid_at: report.paid_at,
        holds_money: report.kept() > 0,
        decided: locked
            .payment_in(report)
            .is_some_and(|known| known.decision.is_made()),
        live: report.live,
        own_store: report.own_store,
        key: key_used(tx, &locked.order, report).await?,
    };
    Ok(Facts {
        payment: Some(payment),
        ..of_order(tx, locked, live).await?
    })
}

/// The facts as they would be if the gateway took the payment in `report`.
pub(crate) async fn if_taken(
    tx: &Tx,
    locked: &LockedOrder,
    live: bool,
    report: &Report,
) -> Result<Facts, StoreError> {
    of_payment(
        tx,
        locked,
        live,
        &Report {
            stage: Stage::Captured,
            ..report.clone()
        },
    )
    .await
}

pub(crate) async fn key_used(
    tx: &Tx,
    order: &order::Model,
    report: &Report,
) -> Result<KeyUsed, StoreError> {
    Ok(match (&report.paid_by, &order.payment_method_id) {
        (PaidBy::Browser, _) => KeyUsed::None,
        (PaidBy::Key(None), Some(_)) => KeyUsed::Expected,
        (PaidBy::Key(Some(key)), Some(id))
            if queries::payment_method(tx.db(), id).await?.fingerprint == key.fingerprint() =>
        {
            KeyUsed::Expected
        }
        (PaidBy::Key(_), _) => KeyUsed::Other,
    })
}

fn person(row: customer::Model) -> Customer {
    Customer {
        id: row.id,
        level: row.level,
    }
}

pub(crate) fn holding(row: grant::Model) -> Holding {
    Holding {
        id: row.id,
        kind: row.kind,
        product_id: row.product_id,
        subject: row.subject,
        valid_from: row.valid_from,
        valid_until: row.valid_until,
        revoked: row.revoked_at.is_some(),
        frozen: row.frozen_by.is_some(),
        period: row.period,
        trial: row.trial,
        pack: row.pack,
        lessons_used: row.lessons - row.lessons_left,
        level: row.level,
        subscription_id: row.subscription_id,
    }
}

fn subscribed(row: subscription::Model, grants: &[grant::Model]) -> Subscription {
    Subscription {
        subject: row.product.subject_or_id().to_owned(),
        paid: row.paid(grants),
        top_ticket_id: row
            .current_tickets(grants)
            .last()
            .map(|ticket| ticket.id.clone()),
        current_period: row.current_period(grants),
        id: row.id,
        status: row.status,
        billing_stopped: row.billing_stopped,
        billed_externally: row.billed_externally,
        cancel_at_period_end: row.cancel_at_period_end,
        lessons: row.product.lessons,
        periods_paid: row.periods_paid,
        lesson_settings: row.lesson_settings,
    }
}
