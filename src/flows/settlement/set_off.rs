//! A seller is never paid more than their balance. Refunds that came after a statement's day are
//! set off against it before it is paid.

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder};

use crate::domain::calendar::Timestamp;
use crate::domain::incident::IncidentCause;
use crate::domain::messages::Resolution;
use crate::domain::money::Currency;
use crate::domain::refund::RefundStatus;
use crate::domain::statement::StatementStatus;
use crate::domain::withholding::pays_that_leave;
use crate::flows::{App, Error};
use crate::steps::incidents;
use crate::store::entities::{refund, statement};
use crate::store::job::Job;
use crate::store::{Tx, ledger, queries};

/// A due statement, lowered to what its seller's balance covers.
pub(super) struct Covered {
    pub statement: statement::Model,
    is_lowered: bool,
    /// A pending refund would lower it further, and may yet fail.
    pub waits_for_refund: bool,
}

/// Lowers the seller's due statements, and gives those of which something is left.
pub(super) async fn apply(tx: &mut Tx, seller_id: &str) -> Result<Vec<Covered>, Error> {
    let mut due = work_out(tx.db(), seller_id, tx.now).await?;
    for Covered { statement, .. } in due.iter_mut().filter(|due| due.is_lowered) {
        if statement.amount == 0 {
            (statement.status, statement.failure) = (StatementStatus::Carried, None);
            incidents::resolve(
                tx,
                &[IncidentCause::PayoutFailed],
                &statement.id,
                &Resolution::StatementCarried,
            )
            .await?;
            ask_toss_about(tx, statement).await?;
        }
        tx.update(statement).await?;
    }
    due.retain(|due| due.statement.amount > 0);
    Ok(due)
}

/// The same for one statement. `None` unless it can be paid now.
pub(super) async fn payable(
    tx: &mut Tx,
    statement: &statement::Model,
) -> Result<Option<statement::Model>, Error> {
    let mut due = apply(tx, &statement.seller_id).await?.into_iter();
    Ok(due
        .find(|due| due.statement.id == statement.id && !due.waits_for_refund)
        .map(|due| due.statement))
}

/// The statement as it would be paid now. Its row is lowered only when it is paid or put on a sheet.
pub(crate) async fn as_payable(
    app: &App,
    statement: statement::Model,
) -> Result<statement::Model, Error> {
    if statement.status != StatementStatus::Due {
        return Ok(statement);
    }
    let due = work_out(app.store.reader(), &statement.seller_id, app.store.now()).await?;
    Ok(due
        .into_iter()
        .map(|due| due.statement)
        .find(|due| due.id == statement.id)
        .unwrap_or(statement))
}

/// Changes nothing.
pub(super) async fn work_out(
    db: &impl ConnectionTrait,
    seller_id: &str,
    now: Timestamp,
) -> Result<Vec<Covered>, Error> {
    let due = having(db, seller_id, &[StatementStatus::Due]).await?;
    if due.is_empty() {
        return Ok(Vec::new());
    }
    let mut free = free_balance(db, seller_id, now).await?;
    let pending = pending_refunds(db, seller_id).await?;
    let cover = |statement: statement::Model| {
        let pay = free.clamp(0, statement.pay());
        free -= pay;
        Covered {
            is_lowered: pay < statement.pay(),
            waits_for_refund: pay > 0 && free < pending,
            statement: statement.paying(pay),
        }
    };
    Ok(due.into_iter().map(cover).collect())
}

/// Oldest first.
async fn having(
    db: &impl ConnectionTrait,
    seller_id: &str,
    statuses: &[StatementStatus],
) -> Result<Vec<statement::Model>, Error> {
    let theirs = statement::Entity::find()
        .filter(statement::Column::SellerId.eq(seller_id))
        .filter(statement::Column::Status.is_in(statuses.to_vec()));
    Ok(theirs
        .order_by_asc(statement::Column::Number)
        .all(db)
        .await?)
}

/// The seller's balance, less what is on its way to them.
pub(super) async fn free_balance(
    db: &impl ConnectionTrait,
    seller_id: &str,
    now: Timestamp,
) -> Result<i64, Error> {
    let on_their_way = having(
        db,
        seller_id,
        &[StatementStatus::Exported, StatementStatus::Sending],
    )
    .await?;
    Ok(ledger::owed_to_seller(db, seller_id, now).await?
        - on_their_way.iter().map(statement::Model::pay).sum::<i64>())
}

/// Takes back as much of the set-off as makes the statement come to `paid`, for money that left
/// before it. Later statements deduct the difference. `None` if it never came to that much.
pub(super) fn undone(statement: &statement::Model, paid: i64) -> Option<statement::Model> {
    let (least, most) = (statement.pay().max(1), statement.pay() + statement.set_off);
    let pays = [least, most, paid].into_iter().chain(pays_that_leave(paid));
    pays.filter(|pay| (least..=most).contains(pay))
        .map(|pay| statement.paying(pay))
        .find(|undone| undone.amount == paid)
}

/// What it came to before anything was set off.
pub(super) fn original_amount(statement: &statement::Model) -> i64 {
    statement.paying(statement.pay() + statement.set_off).amount
}

/// This database may be a backup that has forgotten the statement's payout.
async fn ask_toss_about(tx: &mut Tx, statement: &statement::Model) -> Result<(), Error> {
    if queries::seller(tx.db(), &statement.seller_id)
        .await?
        .toss_seller_id
        .is_some()
    {
        tx.enqueue_now(Job::Payout {
            id: statement.id.clone(),
        });
    }
    Ok(())
}

/// The seller's share of them, in won.
async fn pending_refunds(db: &impl ConnectionTrait, seller_id: &str) -> Result<i64, Error> {
    let pending = refund::Entity::find()
        .filter(refund::Column::Status.eq(RefundStatus::Pending))
        .filter(refund::Column::Currency.eq(Currency::KRW));
    let pending = pending.all(db).await?;
    let items = queries::items(db, pending.iter().map(|refund| &refund.order_id)).await?;
    let share = |refund: &refund::Model| -> i64 {
        let own = items.iter().filter(|item| item.order_id == refund.order_id);
        let theirs = own
            .zip(&refund.shares.0)
            .filter(|(item, _)| item.product.seller_id.as_deref() == Some(seller_id));
        theirs.map(|(_, share)| share).sum()
    };
    Ok(pending.iter().map(share).sum())
}
