//! A seller is never paid more than their balance. Refunds that came after a statement's day are
//! set off against it before it is paid.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};

use crate::domain::money::Currency;
use crate::domain::refund::RefundStatus;
use crate::domain::statement::StatementStatus;
use crate::flows::Error;
use crate::store::entities::{refund, seller, statement};
use crate::store::job::Job;
use crate::store::{Tx, ledger, queries};

/// Lowers the seller's due statements to what their balance covers, and gives those that can be
/// paid now. The others wait for a pending refund, which may yet fail.
pub(super) async fn apply(tx: &mut Tx, seller_id: &str) -> Result<Vec<statement::Model>, Error> {
    let statuses = [
        StatementStatus::Due,
        StatementStatus::Exported,
        StatementStatus::Sending,
    ];
    let unpaid = statement::Entity::find()
        .filter(statement::Column::SellerId.eq(seller_id))
        .filter(statement::Column::Status.is_in(statuses));
    let unpaid = unpaid
        .order_by_asc(statement::Column::Number)
        .all(tx.db())
        .await?;
    let (due, on_their_way): (Vec<_>, Vec<_>) = unpaid
        .into_iter()
        .partition(|statement| statement.status == StatementStatus::Due);
    if due.is_empty() {
        return Ok(due);
    }
    let mut free = ledger::owed_to_seller(tx.db(), seller_id, tx.now).await?
        - on_their_way
            .iter()
            .map(|statement| statement.amount)
            .sum::<i64>();
    let (pending, mut payable) = (pending_refunds(tx, seller_id).await?, Vec::new());
    for mut statement in due {
        let short = statement.amount - free.clamp(0, statement.amount);
        if short > 0 {
            (statement.amount, statement.set_off) =
                (statement.amount - short, statement.set_off + short);
            if statement.amount == 0 {
                statement.status = StatementStatus::Carried;
                ask_toss_about(tx, &statement).await?;
            }
            tx.update(&statement).await?;
        }
        free -= statement.amount;
        if statement.amount > 0 && pending <= free {
            payable.push(statement);
        }
    }
    Ok(payable)
}

/// Takes back as much of the set-off as makes the statement come to `paid`, for money that left
/// before it. Later statements deduct the difference. `None` if it never came to that much.
pub(super) fn undone(statement: &statement::Model, paid: i64) -> Option<statement::Model> {
    let set_off = statement.amount + statement.set_off - paid;
    (paid > 0 && (0..=statement.set_off).contains(&set_off)).then(|| statement::Model {
        amount: paid,
        set_off,
        ..statement.clone()
    })
}

/// This database may be a backup that has forgotten the statement's payout.
async fn ask_toss_about(tx: &mut Tx, statement: &statement::Model) -> Result<(), Error> {
    let seller = seller::Entity::find_by_id(&statement.seller_id)
        .one(tx.db())
        .await?;
    if seller.is_some_and(|seller| seller.toss_seller_id.is_some()) {
        tx.enqueue_now(Job::Payout {
            id: statement.id.clone(),
        });
    }
    Ok(())
}

/// The seller's share of them, in won.
async fn pending_refunds(tx: &Tx, seller_id: &str) -> Result<i64, Error> {
    let pending = refund::Entity::find()
        .filter(refund::Column::Status.eq(RefundStatus::Pending))
        .filter(refund::Column::Currency.eq(Currency::KRW));
    let pending = pending.all(tx.db()).await?;
    let items = queries::items(tx.db(), pending.iter().map(|refund| &refund.order_id)).await?;
    let share = |refund: &refund::Model| -> i64 {
        let own = items.iter().filter(|item| item.order_id == refund.order_id);
        let theirs = own
            .zip(&refund.shares.0)
            .filter(|(item, _)| item.product.seller_id.as_deref() == Some(seller_id));
        theirs.map(|(_, share)| share).sum()
    };
    Ok(pending.iter().map(share).sum())
}
