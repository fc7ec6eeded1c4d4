//! Freezes and ends access, and with it whatever rests on it.
//!
//! Ending one grant can rewrite another, so each is read again just before it is changed.

use super::{counted, days, follow_changes, history, holds, in_force, update};
use crate::domain::event::EventType;
use crate::domain::grant_history::ChangeKind;
use crate::domain::messages::{Count, Incident, Note};
use crate::domain::money::Money;
use crate::domain::refund::{RefundCause, RefundStatus};
use crate::steps::{LockedOrder, incidents, seats, subscriptions};
use crate::store::entities::{grant, refund};
use crate::store::resources::Entitlement;
use crate::store::{StoreError, Tx, queries};

/// Keeps the access of these `items`, and what rests on it, from being used until `refund_id` has
/// succeeded or failed. What another refund has frozen stays that one's.
pub(crate) async fn freeze(
    tx: &mut Tx,
    locked: &LockedOrder,
    items: &[i32],
    refund_id: &str,
) -> Result<(), StoreError> {
    let owned = queries::grants(tx.db(), &locked.order.learner_id).await?;
    let is_covered = |row: &&grant::Model| {
        row.order_id.as_ref() == Some(&locked.order.id)
            && row.item.is_some_and(|item| items.contains(&item))
    };
    let mut ids: Vec<_> = owned
        .iter()
        .filter(is_covered)
        .map(|row| row.id.clone())
        .collect();
    let usage = history::usage(tx, &owned).await?;
    ids.extend(
        usage
            .resting_on(&ids)
            .into_iter()
            .map(|grant| grant.id.clone()),
    );
    let mut frozen = Vec::new();
    for id in ids {
        let mut row = queries::grant(tx.db(), &id).await?;
        if row.revoked_at.is_none() && row.frozen_by.is_none() {
            row.frozen_by = Some(refund_id.to_owned());
            update(tx, &row).await?;
            days::take_extension_off(tx, &row).await?;
            frozen.push(row);
        }
    }
    follow_changes(tx, &locked.order.learner_id).await?;
    subscriptions::follow_tickets(tx, &frozen).await
}

/// Ends what `refund` froze, or gives it back if the refund failed.
pub(in crate::steps) async fn end_or_unfreeze(
    tx: &mut Tx,
    locked: &LockedOrder,
    refund: &refund::Model,
) -> Result<(), StoreError> {
    let mut rows = queries::grants(tx.db(), &locked.order.learner_id).await?;
    rows.retain(|row| row.frozen_by.as_ref() == Some(&refund.id));
    if refund.status == RefundStatus::Succeeded {
        rows.retain(|row| row.order_id.as_ref() == Some(&locked.order.id));
        let note = |grants| Note::RevokedByRefund {
            grants,
            refund_id: refund.id.clone(),
        };
        return revoke(tx, locked, rows, Some(refund), note).await;
    }
    for row in &mut rows {
        *row = grant::Model {
            frozen_by: None,
            ..queries::grant(tx.db(), &row.id).await?
        };
        update(tx, row).await?;
        days::put_extension_back(tx, row).await?;
    }
    // What it rests on may have ended while its own refund was pending.
    for base_id in rows.iter().filter_map(|row| row.rests_on.as_ref()) {
        let base = queries::grant(tx.db(), base_id).await?;
        if base.revoked_at.is_some() {
            end_what_rests_on(tx, &base, None).await?;
        }
    }
    follow_changes(tx, &locked.order.learner_id).await?;
    subscriptions::follow_tickets(tx, &rows).await
}

/// Ends all access that the order gave. `note` says why, given what was ended.
pub(crate) async fn revoke_all(
    tx: &mut Tx,
    locked: &LockedOrder,
    note: impl FnOnce(Vec<Count>) -> Note,
) -> Result<(), StoreError> {
    revoke(tx, locked, in_force(tx, locked).await?, None, note).await
}

/// The same for some of its items.
pub(crate) async fn revoke_items(
    tx: &mut Tx,
    locked: &LockedOrder,
    items: &[i32],
    note: impl FnOnce(Vec<Count>) -> Note,
) -> Result<(), StoreError> {
    let mut rows = in_force(tx, locked).await?;
    rows.retain(|row| row.item.is_some_and(|item| items.contains(&item)));
    revoke(tx, locked, rows, None, note).await
}

async fn revoke(
    tx: &mut Tx,
    locked: &LockedOrder,
    rows: Vec<grant::Model>,
    refund: Option<&refund::Model>,
    note: impl FnOnce(Vec<Count>) -> Note,
) -> Result<(), StoreError> {
    if !rows.is_empty() {
        end_together(tx, &rows, refund).await?;
        tx.note(&locked.order.id, &note(counted(&rows)));
    }
    Ok(())
}

/// Revokes one grant with no refund, and gives it as it is then.
pub(crate) async fn end(tx: &mut Tx, row: &grant::Model) -> Result<grant::Model, StoreError> {
    end_together(tx, std::slice::from_ref(row), None).await?;
    queries::grant(tx.db(), &row.id).await
}

/// `rows` are of one order. `refund` is the one that ends them, if it froze them.
async fn end_together(
    tx: &mut Tx,
    rows: &[grant::Model],
    refund: Option<&refund::Model>,
) -> Result<(), StoreError> {
    for row in rows {
        let ended = end_one(tx, &row.id).await?;
        end_what_rests_on(tx, &ended, refund).await?;
    }
    if let Some(row) = rows.first() {
        seats::follow_ending(tx, row).await?;
        holds::follow_ending(tx, &row.learner_id, rows).await?;
        follow_changes(tx, &row.learner_id).await?;
    }
    subscriptions::follow_tickets(tx, rows).await
}

async fn end_one(tx: &mut Tx, id: &str) -> Result<grant::Model, StoreError> {
    let mut row = queries::grant(tx.db(), id).await?;
    if row.frozen_by.take().is_none() {
        days::take_extension_off(tx, &row).await?;
    }
    row.revoked_at = Some(tx.now);
    history::record(tx, &row, ChangeKind::Revoked).await?;
    tx.update(&row).await?;
    tx.emit(
        EventType::AccessRevoked,
        &row.learner_id,
        Entitlement::new(&row, tx.now),
    );
    report_followers(tx, &row).await?;
    subscriptions::on_ticket_ended(tx, &row).await?;
    Ok(row)
}

/// A refund by policy has settled what those are worth. After any other ending a person must.
/// One that its own pending refund has frozen is left to that.
async fn end_what_rests_on(
    tx: &mut Tx,
    base: &grant::Model,
    refund: Option<&refund::Model>,
) -> Result<(), StoreError> {
    let owned = queries::grants(tx.db(), &base.learner_id).await?;
    let usage = history::usage(tx, &owned).await?;
    for resting in usage.resting_on(std::slice::from_ref(&base.id)) {
        let row = queries::grant(tx.db(), &resting.id).await?;
        let Some(order_id) = &row.order_id else {
            continue;
        };
        let refunds = queries::refunds(tx.db(), order_id).await?;
        if refunds
            .iter()
            .any(|own| row.frozen_by.as_ref() == Some(&own.id))
        {
            continue;
        }
        let is_settled = refund.is_some_and(|refund| {
            refund.cause == RefundCause::Policy && row.frozen_by.as_ref() == Some(&refund.id)
        });
        end_one(tx, &row.id).await?;
        tx.note(
            order_id,
            &Note::RevokedWithBase {
                grants: counted(std::slice::from_ref(&row)),
                base_id: base.id.clone(),
            },
        );
        let payments = queries::payments(tx.db(), order_id).await?;
        if let Some(payment) = payments
            .iter()
            .find(|payment| row.payment_id.as_ref() == Some(&payment.id))
            && payment.left() > 0
            && !is_settled
        {
            let kept = Money::new(payment.left(), payment.currency);
            incidents::open(
                tx,
                &row.id,
                Some(order_id),
                Incident::EndedWithBase {
                    revoked_id: base.id.clone(),
                    kept,
                },
            )
            .await?;
        }
    }
    Ok(())
}

/// A package or a period that was to follow a revoked ticket would start after a gap.
async fn report_followers(tx: &mut Tx, revoked: &grant::Model) -> Result<(), StoreError> {
    for row in queries::grants(tx.db(), &revoked.learner_id).await? {
        let follows = row.previous_id.as_ref() == Some(&revoked.id)
            && row.rests_on.is_none()
            && row.order_id != revoked.order_id;
        let is_waiting =
            tx.now < row.valid_from && row.revoked_at.is_none() && row.frozen_by.is_none();
        if follows && is_waiting && row.payment_id.is_some() {
            let incident = Incident::AccessOrphaned {
                revoked_id: revoked.id.clone(),
            };
            incidents::open(tx, &row.id, row.order_id.as_ref(), incident).await?;
        }
    }
    Ok(())
}
