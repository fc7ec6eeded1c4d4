//! What the products' policies give for an order now.

use super::{LockedOrder, access};
use crate::domain::access::GrantKind;
use crate::domain::ledger::Share;
use crate::domain::messages::Failure;
use crate::domain::money::Money;
use crate::domain::payment::Decision;
use crate::domain::policy::{Part, Purchase, Quote};
use crate::domain::refund::RefundStatus;
use crate::store::entities::{grant, order_item, payment};
use crate::store::{StoreError, Tx};

pub(crate) struct ItemQuote {
    pub item: order_item::Model,
    /// Its share of the order, less what has gone back or is reserved.
    pub left: i64,
    pub state: ItemState,
    pub quote: Result<Quote, Failure>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ItemState {
    Owned,
    Frozen,
    Ended,
}

/// The payment that a requested refund comes out of.
pub(crate) fn refundable(locked: &LockedOrder) -> Result<payment::Model, Failure> {
    locked
        .payment_that_is(Decision::Granted)
        .cloned()
        .ok_or_else(|| match locked.order.paid_at {
            Some(_) => Failure::CostNothing,
            None => Failure::NotPaid {
                status: locked.order.status,
            },
        })
}

pub(crate) async fn of_items(tx: &Tx, locked: &LockedOrder) -> Result<Vec<ItemQuote>, StoreError> {
    let grants = access::of_order(tx, locked).await?;
    let shares = locked.shares_after(&[RefundStatus::Succeeded, RefundStatus::Pending]);
    let settled = locked.shares_after(&[RefundStatus::Succeeded]);
    let quote = |((item, share), settled): ((&order_item::Model, Share), Share)| {
        let granted = grants
            .iter()
            .filter(|grant| grant.item == Some(item.position));
        let state = match granted.clone().find(|grant| grant.revoked_at.is_none()) {
            None => ItemState::Ended,
            Some(grant) if grant.frozen_by.is_some() => ItemState::Frozen,
            Some(_) => ItemState::Owned,
        };
        let quote = refundable(locked).and_then(|payment| match state {
            ItemState::Ended => Err(Failure::AccessEnded),
            ItemState::Frozen => Err(Failure::RefundPending),
            // A pending refund may still fail, so no quote is given until it ends.
            ItemState::Owned if share.amount < settled.amount => Err(Failure::RefundPending),
            ItemState::Owned => {
                let paid = Money::new(share.amount, payment.currency);
                let purchase = Purchase {
                    paid,
                    paid_at: payment.paid_at,
                    parts: parts(granted),
                };
                item.product.refund_policy.quote(&purchase, tx.now)
            }
        });
        ItemQuote {
            item: item.clone(),
            left: share.amount,
            state,
            quote,
        }
    };
    Ok(locked
        .items
        .iter()
        .zip(shares)
        .zip(settled)
        .map(quote)
        .collect())
}

/// What a refund of `items` together comes to. Those that have gone back already are passed over,
/// and any other refusal refuses all: nobody who asks for a whole order should get a part by surprise.
pub(crate) fn total(items: &[&ItemQuote]) -> Result<i64, Failure> {
    let any_is_owned = items.iter().any(|item| item.state == ItemState::Owned);
    let counted = items
        .iter()
        .filter(|item| item.state == ItemState::Owned || !any_is_owned);
    let amount = |quoted: &&ItemQuote| match &quoted.quote {
        Ok(quote) => Ok(quote.amount),
        Err(why) => Err(Failure::OfItem {
            product_id: quoted.item.product.id.clone(),
            why: Box::new(why.clone()),
        }),
    };
    match counted.map(amount).sum::<Result<i64, _>>()? {
        0 => Err(Failure::AllReturned),
        total => Ok(total),
    }
}

/// A booking is a time for its ticket's lesson, and is worth nothing beside it. One that support
/// has revoked counts as used.
fn parts<'a>(grants: impl Iterator<Item = &'a grant::Model> + Clone) -> Vec<Part> {
    let only_bookings = grants.clone().all(|grant| grant.kind == GrantKind::Booking);
    let part = |grant: &grant::Model| Part {
        valid_from: grant.revoked_at.unwrap_or(grant.valid_from),
        valid_until: grant
            .revoked_at
            .or(grant.sold_until)
            .or(grant.valid_until)
            .or(grant.lesson_at),
        counted: match grant.kind {
            GrantKind::Enrollment => Some((grant.progress.into(), 100)),
            _ => {
                let sold = grant.lessons - grant.lessons_added;
                (sold > 0).then_some((
                    sold.min(grant.lessons - grant.lessons_left).into(),
                    sold.into(),
                ))
            }
        },
    };
    grants
        .filter(|grant| only_bookings || grant.kind != GrantKind::Booking)
        .map(part)
        .collect()
}
