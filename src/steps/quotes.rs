//! What the products' policies give for an order now.

use super::LockedOrder;
use super::access::history;
use super::partial_cancels;
use crate::domain::access::GrantKind;
use crate::domain::calendar::Timestamp;
use crate::domain::messages::{Failure, GoesWith, KindName};
use crate::domain::money::Money;
use crate::domain::payment::{Decision, Method};
use crate::domain::policy::{Purchase, Quote, RefundPolicy};
use crate::domain::product::{Product, order_type};
use crate::domain::refund::RefundStatus;
use crate::domain::usage::Usage;
use crate::store::entities::{grant, order, order_item, payment, refund};
use crate::store::{StoreError, Tx, queries};

pub(crate) struct ItemQuote {
    pub item: order_item::Model,
    /// Its share of the order, less what has gone back or is reserved.
    pub left: i64,
    pub state: ItemState,
    pub quote: Result<Quote, Failure>,
    /// The paid purchases that rest on it, and so go back with it. Oldest first.
    pub linked: Vec<Linked>,
    /// How the lessons left on some tickets change if it goes back.
    pub lessons_to_move: Vec<(String, i64)>,
}

pub(crate) struct Linked {
    pub order: order::Model,
    pub product: Product,
    pub payment: payment::Model,
    /// By what is unused. `None` if nothing is.
    pub quote: Option<Quote>,
}

impl Linked {
    /// What someone who is about to refund its base is told.
    fn message(&self) -> GoesWith {
        let (kind, name) = (
            KindName(self.order.order_type.clone()),
            self.product.name.clone(),
        );
        match &self.quote {
            Some(quote) => GoesWith::Refunded {
                kind,
                name,
                amount: Money::new(quote.amount, self.order.currency),
            },
            None => GoesWith::UsedUp { kind, name },
        }
    }
}

impl ItemQuote {
    /// What someone who is about to refund this item of `order` by policy is told.
    pub(crate) fn consequences(&self, order: &order::Model) -> Vec<GoesWith> {
        let mut all: Vec<_> = self.linked.iter().map(Linked::message).collect();
        let further: i64 = self
            .linked
            .iter()
            .flat_map(|linked| &linked.quote)
            .map(|quote| quote.amount)
            .sum();
        if let Some(own) = self.quote.as_ref().ok().filter(|_| further > 0) {
            all.push(GoesWith::Total {
                amount: Money::new(own.amount + further, order.currency),
            });
        }
        if order.order_type == order_type::UPGRADE {
            all.push(GoesWith::UndoesUpgrade);
        } else if order.subscription_id.is_some() {
            all.push(GoesWith::EndsSubscription);
        }
        all
    }

    /// Whether a refund by policy returns any money that came by virtual account, beside its own.
    pub(crate) fn links_a_deposit(&self) -> bool {
        self.linked
            .iter()
            .any(|linked| linked.quote.is_some() && linked.payment.method == Method::VirtualAccount)
    }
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
        .ok_or(match locked.order.paid_at {
            Some(_) => Failure::CostNothing,
            None => Failure::NotPaid {
                status: locked.order.status,
            },
        })
}

pub(crate) async fn of_items(tx: &Tx, locked: &LockedOrder) -> Result<Vec<ItemQuote>, StoreError> {
    let grants = queries::grants(tx.db(), &locked.order.learner_id).await?;
    let usage = history::usage(tx, &grants).await?;
    let shares = locked.shares_after(&[RefundStatus::Succeeded, RefundStatus::Pending]);
    let settled = locked.shares_after(&[RefundStatus::Succeeded]);
    let is_unassigned = partial_cancels::is_any_unassigned(tx, locked).await?;
    let mut quotes = Vec::new();
    for ((item, share), settled) in locked.items.iter().zip(shares).zip(settled) {
        let is_its = |grant: &&grant::Model| {
            grant.order_id.as_ref() == Some(&item.order_id) && grant.item == Some(item.position)
        };
        let granted: Vec<_> = grants.iter().filter(is_its).collect();
        let state = match granted.iter().find(|grant| grant.revoked_at.is_none()) {
            None => ItemState::Ended,
            Some(grant) if grant.frozen_by.is_some() => ItemState::Frozen,
            Some(_) => ItemState::Owned,
        };
        let own: Vec<_> = granted.iter().map(|grant| grant.id.clone()).collect();
        let resting: Vec<_> = usage
            .resting_on(&own)
            .into_iter()
            .map(|grant| grant.id.clone())
            .collect();
        let leaving = [own.as_slice(), &resting].concat();
        let above = resting
            .iter()
            .filter_map(|id| grants.iter().find(|grant| grant.id == *id))
            .collect();
        let linked = linked(tx, above, &usage, &leaving).await?;
        let quote = refundable(locked).and_then(|payment| match state {
            ItemState::Ended => Err(Failure::AccessEnded),
            ItemState::Frozen => Err(Failure::RefundPending),
            // A pending refund may still fail, so no quote is given until it ends.
            ItemState::Owned if share.amount < settled.amount || linked.is_none() => {
                Err(Failure::RefundPending)
            }
            ItemState::Owned if is_unassigned => Err(Failure::CancelUnassigned),
            ItemState::Owned => {
                let mut purchase =
                    purchase(&payment, share.amount, &granted, &usage, &leaving, tx.now);
                if item.product.starts_at > Some(payment.paid_at) {
                    let start = granted
                        .iter()
                        .filter(|grant| grant.kind != GrantKind::Booking);
                    let start = start.map(|grant| grant.valid_from).min();
                    purchase.counts_from = start.unwrap_or(payment.paid_at);
                }
                purchase.counts_from = usage.after_holds(purchase.counts_from, &own, tx.now);
                item.product.refund_policy.quote(&purchase, tx.now)
            }
        });
        let tickets = granted
            .iter()
            .filter(|grant| grant.kind == GrantKind::Ticket);
        let moves = tickets.flat_map(|ticket| usage.lessons_to_move(&ticket.id, &leaving));
        quotes.push(ItemQuote {
            item: item.clone(),
            left: share.amount,
            state,
            linked: linked.filter(|_| quote.is_ok()).unwrap_or_default(),
            lessons_to_move: moves.map(|(id, change)| (id.to_owned(), change)).collect(),
            quote,
        });
    }
    Ok(quotes)
}

/// `None` if a refund of one of them is pending.
async fn linked(
    tx: &Tx,
    resting: Vec<&grant::Model>,
    usage: &Usage,
    leaving: &[String],
) -> Result<Option<Vec<Linked>>, StoreError> {
    let mut linked = Vec::new();
    for grant in resting {
        let order_id = grant
            .order_id
            .as_ref()
            .ok_or(StoreError::Missing("order"))?;
        let order = queries::order(tx.db(), order_id)
            .await?
            .ok_or(StoreError::Missing("order"))?;
        let locked = LockedOrder::lock(tx, &order).await?;
        if grant.frozen_by.is_some() || locked.refunds().iter().any(refund::Model::is_pending) {
            return Ok(None);
        }
        if let Ok(payment) = refundable(&locked) {
            let unused = RefundPolicy::Remote.quote(
                &purchase(&payment, payment.left(), &[grant], usage, leaving, tx.now),
                tx.now,
            );
            let quote = unused.ok().filter(|quote| quote.amount > 0);
            linked.push(Linked {
                product: locked.product()?.clone(),
                order,
                payment,
                quote,
            });
        }
    }
    Ok(Some(linked))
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

/// A booking is a time for its ticket's lesson, and is worth nothing beside it. A grant that support
/// has revoked counts as used.
fn purchase(
    payment: &payment::Model,
    left: i64,
    grants: &[&grant::Model],
    usage: &Usage,
    leaving: &[String],
    now: Timestamp,
) -> Purchase {
    let only_bookings = grants.iter().all(|grant| grant.kind == GrantKind::Booking);
    let valued = grants
        .iter()
        .filter(|grant| only_bookings || grant.kind != GrantKind::Booking);
    Purchase {
        paid: Money::new(left, payment.currency),
        counts_from: payment.paid_at,
        parts: valued
            .filter_map(|grant| usage.part(&grant.id, leaving, now))
            .collect(),
    }
}
