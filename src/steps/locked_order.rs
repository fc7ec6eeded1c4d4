//! An order with its payments and refunds, locked for one transaction.
//!
//! Locks are taken in one order: the learner, then the order. The learner's row stands for their
//! subscriptions and grants too, so two orders of one learner are never decided at once.

use sea_orm::sea_query::{LockBehavior, LockType};
use sea_orm::{EntityTrait, QuerySelect};

use crate::domain::ledger::Share;
use crate::domain::payment::Decision;
use crate::domain::product::Product;
use crate::domain::refund::RefundStatus;
use crate::domain::report::Report;
use crate::domain::seller::SellerKind;
use crate::store::entities::{customer, order, order_item, payment, refund};
use crate::store::{StoreError, Tx, joins, resources};

/// Steps change `order` in place; [`Self::save`] or [`Self::commit`] writes it once.
pub(crate) struct LockedOrder {
    pub order: order::Model,
    pub items: Vec<order_item::Model>,
    pub learner: customer::Model,
    payments: Vec<payment::Model>,
    refunds: Vec<refund::Model>,
    stored: order::Model,
    money_moved: bool,
}

/// `None` if there is no such customer.
pub(crate) async fn lock_learner(tx: &Tx, id: &str) -> Result<Option<customer::Model>, StoreError> {
    // Unlike FOR UPDATE, this lets other transactions insert rows that refer to the learner.
    let (row, how) = (customer::Entity::find_by_id(id), LockType::NoKeyUpdate);
    let lock = async |may_wait| {
        let row = if may_wait {
            row.lock(how)
        } else {
            row.lock_with_behavior(how, LockBehavior::Nowait)
        };
        Ok(row.one(tx.db()).await?)
    };
    tx.locking_learner(id, lock).await
}

impl LockedOrder {
    /// Locks `order` and reads it again.
    pub(crate) async fn lock(tx: &Tx, order: &order::Model) -> Result<Self, StoreError> {
        let locked = joins::lock_order_with_learner(tx, order)
            .await?
            .ok_or(StoreError::Missing("order"))?;
        let mut locked = Self::new(locked.order, locked.items, locked.person);
        // Every payment bumps the version, so an untouched order has none.
        if locked.order.version > 0 {
            (locked.payments, locked.refunds) =
                joins::payments_and_refunds(tx.db(), &locked.order.id).await?;
        }
        Ok(locked)
    }

    /// For an order that has no payment: one that this transaction is creating, or has locked.
    pub(crate) fn new(
        order: order::Model,
        items: Vec<order_item::Model>,
        learner: customer::Model,
    ) -> Self {
        Self {
            stored: order.clone(),
            order,
            items,
            learner,
            payments: Vec::new(),
            refunds: Vec::new(),
            money_moved: false,
        }
    }

    /// Without reversed deposits, which are no money.
    pub(crate) fn payments(&self) -> impl Iterator<Item = &payment::Model> {
        self.payments
            .iter()
            .filter(|payment| payment.decision != Decision::Reversed)
    }

    /// The first item's, which for all but courses is the only one.
    pub(crate) fn product(&self) -> Result<&Product, StoreError> {
        self.items
            .first()
            .map(|item| &item.product)
            .ok_or(StoreError::Missing("order item"))
    }

    pub(crate) fn refunds(&self) -> &[refund::Model] {
        &self.refunds
    }

    pub(crate) fn refunds_of<'a>(
        &'a self,
        payment: &'a payment::Model,
    ) -> impl Iterator<Item = &'a refund::Model> {
        self.refunds
            .iter()
            .filter(|refund| refund.payment_id == payment.id)
    }

    pub(crate) fn payment(&self, id: &str) -> Result<payment::Model, StoreError> {
        self.payments
            .iter()
            .find(|payment| payment.id == id)
            .cloned()
            .ok_or(StoreError::Missing("payment"))
    }

    pub(crate) fn refund(&self, id: &str) -> Result<refund::Model, StoreError> {
        self.refunds
            .iter()
            .find(|refund| refund.id == id)
            .cloned()
            .ok_or(StoreError::Missing("refund"))
    }

    pub(crate) fn payment_in(&self, report: &Report) -> Option<&payment::Model> {
        self.payments.iter().find(|payment| {
            payment.provider == report.api.provider()
                && payment.transaction_id == report.transaction_id
        })
    }

    pub(crate) fn payment_that_is(&self, decision: Decision) -> Option<&payment::Model> {
        self.payments
            .iter()
            .find(|payment| payment.decision == decision)
    }

    /// Each item's share of the amount, less its share of the refunds in any of `statuses`.
    pub(crate) fn shares_after(&self, statuses: &[RefundStatus]) -> Vec<Share> {
        let counted = || {
            self.refunds
                .iter()
                .filter(|refund| statuses.contains(&refund.status))
        };
        let granted = self.payment_that_is(Decision::Granted);
        let freelancers = granted.and_then(|payment| payment.freelancers.as_ref());
        let share = |(at, item): (usize, &order_item::Model)| Share {
            amount: item.amount
                - counted()
                    .filter_map(|refund| refund.shares.0.get(at))
                    .sum::<i64>(),
            tax_free: item.product.tax_free,
            seller: (item.product.seller_id.as_ref())
                .map(|id| (id.clone(), SellerKind::of(id, freelancers))),
        };
        self.items.iter().enumerate().map(share).collect()
    }

    pub(crate) fn resource(&self, tx: &Tx) -> resources::Order {
        resources::Order::new(&self.order, &self.items, tx.now)
    }

    pub(super) async fn put_payment(
        &mut self,
        tx: &Tx,
        payment: &payment::Model,
    ) -> Result<(), StoreError> {
        self.money_moved = true;
        if let Some(known) = self
            .payments
            .iter_mut()
            .find(|known| known.id == payment.id)
        {
            known.clone_from(payment);
            return tx.update(payment).await;
        }
        self.payments.push(payment.clone());
        tx.insert([payment.clone()]).await
    }

    pub(super) async fn put_refund(
        &mut self,
        tx: &Tx,
        refund: &refund::Model,
    ) -> Result<(), StoreError> {
        self.money_moved = true;
        if let Some(known) = self.refunds.iter_mut().find(|known| known.id == refund.id) {
            known.clone_from(refund);
            return tx.update(refund).await;
        }
        self.refunds.push(refund.clone());
        tx.insert([refund.clone()]).await
    }

    /// Writes the order under its next version, if it or its money has changed.
    pub(crate) async fn save(&mut self, tx: &Tx) -> Result<(), StoreError> {
        if self.order == self.stored && !self.money_moved {
            return Ok(());
        }
        self.order.version += 1;
        self.money_moved = false;
        let stored = std::mem::replace(&mut self.stored, self.order.clone());
        tx.update_order(stored, self.order.clone()).await
    }

    pub(crate) async fn commit(&mut self, tx: Tx) -> Result<(), StoreError> {
        self.save(&tx).await?;
        tx.commit().await
    }
}
