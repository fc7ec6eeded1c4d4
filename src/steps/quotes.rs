//! What the products' policies give for an order now.

use super::{LockedOrder, access};
use crate::domain::access::GrantKind;
use crate::domain::ledger::Share;
use crate::domain::money::Money;
use crate::domain::order::Failure;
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
            Some(_) => Failure::new("nothing_to_refund", "the order cost nothing"),
            None => Failure::new(
                "order_not_paid",
                format!("the order is {}", locked.order.status),
            ),
        })
}

pub(crate) fn refund_pending() -> Failure {
    Failure::new("refund_pending", "a refund of this item is pending")
}

pub(crate) async fn of_items(tx: &Tx, locked: &LockedOrder) -> Result<Vec<ItemQuote>, StoreError> {
    let grants = access::of_order(tx, locked).await?;
    let shares = locked.shares_after(&[RefundStatus::Succeeded, RefundStatus::Pending]);
    let settled = locked.shares_after(&[RefundStatus::Succeeded]);
    let quote = |((item, share), settled): ((&order_item::Model, Share), Share)| {
        let held = grants
            .iter()
            .filter(|grant| grant.item == Some(item.position));
        let state = match held.clone().find(|grant| grant.revoked_at.is_none()) {
            None => ItemState::Ended,
            Some(grant) if grant.frozen_by.is_some() => ItemState::Frozen,
            Some(_) => ItemState::Owned,
        };
        let quote = refundable(locked).and_then(|payment| match state {
            ItemState::Ended => Err(Failure::new("access_ended", "this item's access has ended")),
            ItemState::Frozen => Err(refund_pending()),
            // Were that one to fail, this one would have been too small.
            ItemState::Owned if share.amount < settled.amount => Err(refund_pending()),
            ItemState::Owned => {
                let paid = Money::new(share.amount, payment.currency);
                let purchase = Purchase {
                    paid,
                    paid_at: payment.paid_at,
                    parts: parts(held),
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
    let any_is_held = items.iter().any(|item| item.state == ItemState::Owned);
    let counted = items
        .iter()
        .filter(|item| item.state == ItemState::Owned || !any_is_held);
    let amount = |quoted: &&ItemQuote| match &quoted.quote {
        Ok(quote) => Ok(quote.amount),
        Err(why) => Err(Failure::new(
            &why.code,
            format!("`{}`: {}", quoted.item.product.id, why.message),
        )),
    };
    match counted.map(amount).sum::<Result<i64, _>>()? {
        0 => Err(Failure::new(
            "nothing_to_refund",
            "nothing that was paid for it is left",
        )),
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
