//! A partial cancel at the gateway names no item. It is spread over all of them until a person,
//! resolving its incident, says which it was for.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use super::{LockedOrder, access};
use crate::domain::incident::IncidentCause;
use crate::domain::ledger::Posting;
use crate::domain::messages::Note;
use crate::domain::money::{Money, split};
use crate::domain::refund::{RefundCause, RefundStatus, Shares};
use crate::store::entities::{incident, refund};
use crate::store::{StoreError, Tx};

/// Whether a cancel may yet turn out to be for any of the order's items.
pub(crate) async fn is_any_unassigned(tx: &Tx, locked: &LockedOrder) -> Result<bool, StoreError> {
    let theirs: Vec<_> = locked
        .refunds()
        .iter()
        .filter(|refund| refund.cause == RefundCause::Gateway && !refund.shares.0.is_empty())
        .collect();
    if locked.items.len() == 1 || theirs.is_empty() {
        return Ok(false);
    }
    Ok(
        theirs.iter().any(|refund| refund.is_pending())
            || !unassigned(tx, locked).await?.is_empty(),
    )
}

/// The cancels whose incident is open.
async fn unassigned(tx: &Tx, locked: &LockedOrder) -> Result<Vec<refund::Model>, StoreError> {
    let open = incident::Entity::find()
        .filter(incident::Column::OrderId.eq(&locked.order.id))
        .filter(incident::Column::Cause.eq(IncidentCause::PartialCancel))
        .filter(incident::Column::ResolvedAt.is_null());
    open.all(tx.db())
        .await?
        .iter()
        .map(|incident| locked.refund(&incident.subject))
        .collect()
}

/// How much each item could bear of the cancels that are unassigned.
pub(crate) async fn room(tx: &Tx, locked: &LockedOrder) -> Result<Vec<i64>, StoreError> {
    let unassigned = unassigned(tx, locked).await?;
    let left = locked.shares_after(&[RefundStatus::Succeeded, RefundStatus::Pending]);
    let loose = |at: usize| {
        unassigned
            .iter()
            .filter_map(|loose| loose.shares.0.get(at))
            .sum::<i64>()
    };
    Ok(left
        .iter()
        .enumerate()
        .map(|(at, share)| share.amount + loose(at))
        .collect())
}

/// Books `refund` against the items as `shares` says, which [`room`] must allow. An item of
/// which nothing is left loses its access, as after a full cancel.
pub(crate) async fn assign(
    tx: &mut Tx,
    locked: &mut LockedOrder,
    refund: refund::Model,
    shares: Vec<i64>,
) -> Result<(), StoreError> {
    let payment = locked.payment(&refund.payment_id)?;
    let before = locked.shares_after(&[RefundStatus::Succeeded]);
    let mut room: Vec<_> = room(tx, locked)
        .await?
        .iter()
        .zip(&shares)
        .map(|(room, share)| room - share)
        .collect();
    let emptied: Vec<_> = locked
        .items
        .iter()
        .zip(&shares)
        .zip(&room)
        .filter(|&((_, &share), &left)| share > 0 && left == 0)
        .map(|((item, _), _)| item.position)
        .collect();
    for (item, &amount) in locked
        .items
        .iter()
        .zip(&shares)
        .filter(|&(_, &amount)| amount > 0)
    {
        let (id, product_id) = (refund.id.clone(), item.product.id.clone());
        tx.note(
            &item.order_id,
            &Note::CancelAssigned {
                id,
                amount: Money::new(amount, refund.currency),
                product_id,
            },
        );
    }
    let mut changed = vec![(refund.clone(), shares)];
    for other in unassigned(tx, locked)
        .await?
        .into_iter()
        .filter(|other| other.id != refund.id)
    {
        let shares = split(other.amount, &room);
        room.iter_mut()
            .zip(&shares)
            .for_each(|(room, share)| *room -= share);
        changed.push((other, shares));
    }
    for (refund, shares) in changed {
        let tax_free = locked
            .items
            .iter()
            .zip(&shares)
            .filter(|(item, _)| item.product.tax_free);
        let tax_free_amount = tax_free.map(|(_, share)| share).sum();
        locked
            .put_refund(
                tx,
                &refund::Model {
                    shares: Shares(shares),
                    tax_free_amount,
                    ..refund
                },
            )
            .await?;
    }
    let after = locked.shares_after(&[RefundStatus::Succeeded]);
    tx.post(
        &Posting::refund(&payment.account(), &before, &after),
        &payment,
        Some(&refund.id),
    );
    access::revoke_items(tx, locked, &emptied, |grants| Note::RevokedByCancel {
        grants,
    })
    .await
}
