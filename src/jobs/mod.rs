//! Runs the job table: one worker loop a lane, and which job calls which flow.

mod attempt;
mod worker;

use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use crate::flows::sync::sync;
use crate::flows::{
    App, Error, Next, billing, cards, checkout, notices, notify, recovery, refunds,
};
use crate::store::job::{Job, Lane, Task};

const DRAIN_POLL: Duration = Duration::from_millis(10);
const DRAIN_LIMIT: Duration = Duration::from_secs(120);

/// Starts the workers. After `stop` they claim nothing more, and finish what they have.
pub(crate) fn start(app: &Arc<App>, stop: &CancellationToken) {
    for lane in Lane::all() {
        app.tasks
            .spawn(worker::work(Arc::clone(app), lane, stop.clone()));
    }
}

/// Waits until no job is running or due, in any process.
pub(crate) async fn drain(app: &App) -> Result<(), Error> {
    app.store.wake_workers();
    let drained = async {
        while app.store.has_due_jobs().await? {
            tokio::time::sleep(DRAIN_POLL).await;
        }
        Ok(())
    };
    tokio::time::timeout(DRAIN_LIMIT, drained)
        .await
        .map_err(|_| Error::Busy)?
}

async fn perform(app: &App, job: &Job) -> Result<Next, Error> {
    if let Job::Order {
        order_id, gateway, ..
    } = job
    {
        app.check_route(order_id, *gateway).await?;
    }
    match job {
        Job::Alert { text, .. } => notify::alert(app, text).await,
        Job::Notice { id } => notices::send(app, id).await,
        Job::Subscription { id } => billing::calendar::tend(app, id).await,
        Job::DeleteKey { id, .. } => cards::delete::at_gateway(app, id).await,
        Job::Order {
            task,
            order_id,
            gateway,
        } => match task {
            Task::Watch => recovery::watch(app, order_id, *gateway).await,
            Task::Sync => sync(app, order_id, *gateway).await.map(|_| Next::Done),
            Task::RetryGrant => recovery::retry_grant(app, order_id, *gateway).await,
            Task::Refund => refunds::send::run(app, order_id, *gateway).await,
            Task::Schedule => billing::schedule::align(app, order_id, *gateway).await,
            Task::CloseAccount => checkout::close_account(app, order_id, *gateway).await,
        },
    }
}
