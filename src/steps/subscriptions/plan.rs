//! A subscription has at most one open renewal. One that no longer fits is withdrawn, and its
//! replacement is planned only when it has definitely failed.

use sea_orm::{ColumnTrait, ExprTrait};

use super::terms::change_terms;
use crate::domain::access::SubscriptionStatus;
use crate::domain::cadence::SCHEDULE_LEAD;
use crate::domain::calendar::Timestamp;
use crate::domain::ids::OrderId;
use crate::domain::messages::Note;
use crate::domain::named_ids::{CustomerId, LearnerId};
use crate::domain::order::OrderStatus;
use crate::domain::payment::CardRole;
use crate::domain::product::order_type;
use crate::domain::tax::Tax;
use crate::domain::terms::TermsCause;
use crate::gateways::capabilities::{self, Schedules};
use crate::steps::{LockedOrder, orders};
use crate::store::entities::{grant, order, order_item, payment_method, subscription};
use crate::store::job::{Job, Task};
use crate::store::{StoreError, Tx, queries};

/// The caller writes `subscription` afterwards.
pub(crate) async fn replan(
    tx: &mut Tx,
    subscription: &mut subscription::Model,
    ending: Option<&OrderId>,
) -> Result<(), StoreError> {
    let grants = catch_up(tx, subscription).await?;
    if let Some(at) = wake_up_times(subscription).min() {
        tx.enqueue(
            Job::Subscription {
                id: subscription.id.clone(),
            },
            at,
        );
    }
    // A refund that is to end the subscription or its upgrade must not be overtaken by its renewal.
    let is_frozen = subscription
        .current_tickets(&grants)
        .iter()
        .any(|ticket| ticket.frozen_by.is_some());
    let wanted = if is_frozen {
        None
    } else {
        wanted_renewal(tx, subscription).await?
    };
    let renewals = order::Column::SubscriptionId
        .eq(&subscription.id)
        .and(order::Column::Period.is_not_null());
    let open = orders::still_open(tx, renewals)
        .await?
        .into_iter()
        .find(|order| Some(&order.id) != ending);
    match (open, wanted) {
        (Some(open), wanted) => {
            let mut locked = LockedOrder::lock(tx, &open).await?;
            if !locked.order.withdrawn
                && !wanted.is_some_and(|(order, items)| is_like(&locked, &order, &items))
            {
                locked.order.withdrawn = true;
                tx.note(&open.id, &Note::Withdrawn);
                align_schedule(tx, &open);
                locked.save(tx).await?;
            }
        }
        (None, Some((renewal, items))) => {
            subscription.charges_planned += 1;
            orders::open(tx, &renewal, &items).await?;
            if renewal.by_schedule {
                align_schedule(tx, &renewal);
            }
        }
        (None, None) => {}
    }
    Ok(())
}

/// Takes in the catalogue's changes, and the learner's packages. Gives the learner's grants.
pub(super) async fn catch_up(
    tx: &Tx,
    subscription: &mut subscription::Model,
) -> Result<Vec<grant::Model>, StoreError> {
    let grants = queries::grants(tx.db(), &subscription.learner_id).await?;
    if !subscription.status.has_ended() {
        let catalogue =
            queries::products(tx.db(), subscription.products().map(|plan| &plan.id)).await?;
        let terms = subscription.terms().following(&catalogue);
        change_terms(tx, subscription, TermsCause::ProductChanged, terms).await?;
        let months = subscription
            .renewal()
            .next_terms()
            .map_or(subscription.product.interval_months, |(plan, _)| {
                plan.interval_months
            });
        subscription.waits_until = subscription.paid(&grants).packages_end(months, tx.now);
        if subscription.waits_until > Some(tx.now)
            && subscription.status == SubscriptionStatus::PastDue
            && !subscription.billing_stopped
        {
            subscription.status = SubscriptionStatus::Active;
            subscription.clear_dunning();
        }
    }
    Ok(grants)
}

/// When the calendar asks something of the subscription, other than a charge.
pub(crate) fn wake_up_times(subscription: &subscription::Model) -> impl Iterator<Item = Timestamp> {
    let paused = subscription.status == SubscriptionStatus::Paused;
    let lapses = !paused && subscription.renewal().next_terms().is_none();
    let falls_behind =
        subscription.billing_stopped && subscription.status == SubscriptionStatus::Active;
    let times = [
        subscription
            .cancel_at_period_end
            .then_some(subscription.current_period_end),
        (lapses || falls_behind).then(|| subscription.renews_at()),
        subscription.paused_until.filter(|_| paused),
        (subscription.renewal().consent_request())
            .filter(|_| !subscription.cancel_at_period_end)
            .map(|reminder| reminder.at),
        (subscription.renewal().last_period_notice()).map(|reminder| reminder.at),
    ];
    times
        .into_iter()
        .flatten()
        .filter(|_| !subscription.status.has_ended() && !subscription.billed_externally)
}

pub(super) fn align_schedule(tx: &mut Tx, renewal: &order::Model) {
    if let Some(api) = renewal.gateway {
        tx.enqueue_now(Task::Schedule.job(&renewal.id, api));
    }
}

/// Whether the card's merchant id taxes the subscription as it is sold.
pub(crate) fn can_pay(
    tx: &Tx,
    card: &payment_method::Model,
    subscription: &subscription::Model,
) -> bool {
    let contract = tx
        .settings
        .tax_contract(card.route.as_deref(), card.gateway);
    Tax::fits(contract, Tax::needed_for(subscription.products()))
}

/// The customer's backup card, if it is not the subscription's own and can pay for it.
pub(super) async fn backup_card(
    tx: &Tx,
    subscription: &subscription::Model,
) -> Result<Option<payment_method::Model>, StoreError> {
    let mut cards = queries::cards(tx.db(), &subscription.customer_id)
        .await?
        .into_iter();
    Ok(cards.find(|card| {
        card.role == CardRole::Backup
            && card.id != subscription.payment_method_id
            && can_pay(tx, card, subscription)
    }))
}

async fn wanted_renewal(
    tx: &Tx,
    subscription: &subscription::Model,
) -> Result<Option<(order::Model, Vec<order_item::Model>)>, StoreError> {
    let Some((due_at, terms)) = subscription.renewal().next_charge() else {
        return Ok(None);
    };
    let mut card = queries::payment_method(tx.db(), &subscription.payment_method_id).await?;
    if subscription.on_backup || card.deleted_at.is_some() {
        card = backup_card(tx, subscription).await?.unwrap_or(card);
    }
    let id = OrderId::of_renewal(&subscription.id, subscription.charges_planned + 1);
    let (draft, items) = orders::draft(
        tx,
        id,
        CustomerId(&subscription.customer_id),
        LearnerId(&subscription.learner_id),
        vec![terms],
    );
    let renewal = order::Model {
        order_type: order_type::BILLING.to_owned(),
        status: OrderStatus::Scheduled,
        subscription_id: Some(subscription.id.clone()),
        period: Some(subscription.periods_paid + 1),
        gateway: Some(card.gateway),
        by_schedule: capabilities::of(card.gateway).schedules == Schedules::Booked
            && card.deleted_at.is_none()
            && draft.amount > 0
            && due_at > tx.now + SCHEDULE_LEAD,
        route: card.route,
        payment_method_id: Some(card.id),
        due_at: Some(due_at),
        ..draft
    };
    Ok(Some((renewal, items)))
}

fn is_like(open: &LockedOrder, wanted: &order::Model, items: &[order_item::Model]) -> bool {
    let terms = |order: &order::Model| {
        (
            order.period,
            order.amount,
            order.due_at,
            order.payment_method_id.clone(),
        )
    };
    terms(&open.order) == terms(wanted)
        && open
            .items
            .iter()
            .map(|item| &item.product)
            .eq(items.iter().map(|item| &item.product))
}
