//! Settles waiting payments of different learners in one transaction.
//!
//! Each is decided by the usual steps, as a [plan](crate::store::plan). A batch only ever grants: a member
//! that is locked, has moved, or needs anything else is left to settle alone, and so is every member of a
//! batch that fails.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use super::Inquiry;
use crate::domain::actor::Actor;
use crate::domain::payment::Method;
use crate::domain::product::order_type;
use crate::domain::report::Stage;
use crate::flows::{App, Error};
use crate::steps::LockedOrder;
use crate::store::batch_queue::{self, BatchQueue};
use crate::store::{Tx, WriteSet, joins};

/// By the learner, whose second order must see what the first has granted.
pub(in crate::flows) type Batches = BatchQueue<Arc<Inquiry>, LockedOrder>;
type Member = batch_queue::Member<Arc<Inquiry>, LockedOrder>;

/// Whether it is worth a try. The others read rows that are not read ahead.
fn may_be_plain(
    Inquiry {
        order,
        payments,
        api,
        reports,
        ..
    }: &Inquiry,
) -> bool {
    let mut taken = reports
        .iter()
        .filter(|report| report.stage == Stage::Captured);
    let (Some(report), None) = (taken.next(), taken.next()) else {
        return false;
    };
    payments.is_empty()
        && order.status.is_open()
        && !order_type::is_recurring(&order.order_type)
        && ![order_type::LUMP_SUM, order_type::EXTENSION].contains(&order.order_type.as_str())
        && report.api == *api
        && report.method != Method::VirtualAccount
        && report.cancels.is_empty()
        && !report.disputed
}

/// The order once its grant is committed, or `None` if it is to be settled alone.
pub(super) async fn settle(app: &App, inquiry: &Arc<Inquiry>) -> Option<LockedOrder> {
    if !may_be_plain(inquiry) {
        return None;
    }
    let grant = async |members| {
        if let Err(error) = grant_together(app, members).await {
            tracing::warn!(%error, "a batch failed; its payments are settled one by one");
            metrics::counter!("hanbeon_failed_batches_total").increment(1);
        }
        Ok::<_, Infallible>(())
    };
    let (learner, linger) = (
        inquiry.order.learner_id.clone(),
        Duration::from_millis(app.config.batch_linger_ms.into()),
    );
    let Ok(granted) = app
        .batches
        .join(learner, Arc::clone(inquiry), linger, grant)
        .await;
    granted
}

async fn grant_together(app: &App, mut members: Vec<Member>) -> Result<(), Error> {
    let mut tx = app.store.begin(&Actor::System).await?;
    let orders: Vec<_> = members.iter().map(|member| &member.work.order).collect();
    let mut granted = Vec::new();
    for (found, read) in joins::lock_free_orders(&tx, &orders).await? {
        // Every payment bumps the version, so at the inquiry's the order still has none.
        let is_unmoved = |Member { work: inquiry, .. }: &Member| {
            inquiry.order.id == found.order.id && inquiry.order.version == found.order.version
        };
        let Some(member) = members
            .iter()
            .position(is_unmoved)
            .map(|at| members.swap_remove(at))
        else {
            continue;
        };
        let mut locked = LockedOrder::new(found.order, found.items, found.person);
        if let Ok(writes) = plan(app, tx.plan(&app.store, read), &mut locked, &member.work).await {
            tx.adopt(writes);
            granted.push((member, locked));
        }
    }
    drop(members);
    if granted.is_empty() {
        return Ok(());
    }
    tx.commit().await?;
    metrics::counter!("hanbeon_batches_total").increment(1);
    for (member, locked) in granted {
        metrics::counter!("hanbeon_batched_payments_total").increment(1);
        // One that no longer waits finds its order paid when it asks again.
        member.answer(locked);
    }
    Ok(())
}

/// What settling it would write.
async fn plan(
    app: &App,
    mut plan: Tx,
    locked: &mut LockedOrder,
    inquiry: &Inquiry,
) -> Result<WriteSet, Error> {
    Box::pin(super::settle(app, &mut plan, locked, inquiry, None)).await?;
    Ok(plan.into_writes())
}
