//! Settles waiting payments of different learners in one transaction.
//!
//! A payment that finds a lane free takes it, and with it those that have queued meanwhile. Each is
//! decided by the usual steps, as a [plan](crate::store::plan). A batch only ever grants: a member that
//! is locked, has moved, or needs anything else is left to settle alone, and so is every member of a
//! batch that fails.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::{Semaphore, oneshot};

use super::Inquiry;
use crate::config::Config;
use crate::domain::actor::Actor;
use crate::domain::payment::Method;
use crate::domain::product::order_type;
use crate::domain::report::Stage;
use crate::flows::{App, Error};
use crate::steps::LockedOrder;
use crate::store::{Tx, WriteSet, joins};

const MAX_MEMBERS: usize = 64;
/// Fewer lanes make larger batches, and leave the pool to everything else.
const CONNECTIONS_FOR_A_LANE: u32 = 8;
/// If no batch has begun or ended for this long, the lanes are stuck, and those who wait go alone.
const STUCK_AFTER: Duration = Duration::from_secs(1);

pub(crate) struct Batches {
    lanes: Semaphore,
    queue: Mutex<Queue>,
}

struct Queue {
    /// From the first to come.
    waiting: Vec<Member>,
    moved_at: Instant,
}

/// Dropping it tells its payment to settle alone.
struct Member {
    inquiry: Arc<Inquiry>,
    committed: oneshot::Sender<LockedOrder>,
}

impl Batches {
    pub(crate) fn new(config: &Config) -> Self {
        let has_one_writer = config.database_url.expose().starts_with("sqlite");
        let lanes = if has_one_writer {
            1
        } else {
            config.database_connections.div_ceil(CONNECTIONS_FOR_A_LANE)
        };
        Self {
            lanes: Semaphore::new(usize::try_from(lanes).unwrap_or(1)),
            queue: Mutex::new(Queue {
                waiting: Vec::new(),
                moved_at: Instant::now(),
            }),
        }
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Queue {
    /// `None` if a batch has taken it.
    fn take(&mut self, inquiry: &Arc<Inquiry>) -> Option<Member> {
        let at = self
            .waiting
            .iter()
            .position(|member| Arc::ptr_eq(&member.inquiry, inquiry))?;
        Some(self.waiting.remove(at))
    }

    /// A learner's second order waits, since it must see what the first has granted.
    fn take_batch(&mut self, first: Member) -> Vec<Member> {
        self.moved_at = Instant::now();
        let mut learners = HashSet::from([first.inquiry.order.learner_id.clone()]);
        let joins = |member: &mut Member| {
            learners.len() < MAX_MEMBERS && learners.insert(member.inquiry.order.learner_id.clone())
        };
        [first]
            .into_iter()
            .chain(self.waiting.extract_if(.., joins))
            .collect()
    }
}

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
    let (batches, (committed, mut answer)) = (&app.batches, oneshot::channel());
    batches.queue().waiting.push(Member {
        inquiry: Arc::clone(inquiry),
        committed,
    });
    let stuck = async {
        loop {
            tokio::time::sleep(STUCK_AFTER).await;
            if batches.queue().moved_at.elapsed() >= STUCK_AFTER {
                break;
            }
        }
    };
    let lane = tokio::select! {
        biased;
        answer = &mut answer => return answer.ok(),
        lane = batches.lanes.acquire() => lane.ok(),
        () = stuck => None,
    };
    let own = batches.queue().take(inquiry);
    if let Some((own, _lane)) = own.zip(lane) {
        if app.config.batch_linger_ms > 0 {
            tokio::time::sleep(Duration::from_millis(app.config.batch_linger_ms.into())).await;
        }
        let members = batches.queue().take_batch(own);
        if let Err(error) = grant_together(app, members).await {
            tracing::warn!(%error, "a batch failed; its payments are settled one by one");
            metrics::counter!("hanbeon_failed_batches_total").increment(1);
        }
        batches.queue().moved_at = Instant::now();
    }
    answer.await.ok()
}

async fn grant_together(app: &App, mut members: Vec<Member>) -> Result<(), Error> {
    let mut tx = app.store.begin(&Actor::System).await?;
    let orders: Vec<_> = members.iter().map(|member| &member.inquiry.order).collect();
    let mut granted = Vec::new();
    for (found, read) in joins::lock_free_orders(&tx, &orders).await? {
        // Every payment bumps the version, so at the inquiry's the order still has none.
        let is_unmoved = |Member { inquiry, .. }: &Member| {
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
        if let Ok(writes) = plan(app, tx.plan(&app.store, read), &mut locked, &member.inquiry).await
        {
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
        drop(member.committed.send(locked));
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
