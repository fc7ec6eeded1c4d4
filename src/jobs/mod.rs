//! Runs the job table: one worker loop a lane, and which job calls which flow.

mod attempt;
mod pace;
mod test_clock;
mod worker;

use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

pub(crate) use self::test_clock::advance;
use crate::domain::actor::Actor;
use crate::flows::sync::sync;
use crate::flows::{
    App, Error, Next, books, cards, cash_receipts, catalog, checkout, cut_over, deliver, holds,
    lessons, notices, notify, publish, recovery, refunds, retention, settlement, subscriptions,
    uploads, watchdog,
};
use crate::store::job::{Job, Task};
use crate::store::{StoreError, deadline};

/// How soon an event is handed to its destinations.
const FAN_OUT_EVERY: Duration = Duration::from_millis(200);
const SECONDS_BETWEEN_WORK_CHECKS: u8 = 60;
const DRAIN_POLL: Duration = Duration::from_millis(10);
const DRAIN_LIMIT: Duration = Duration::from_secs(120);

/// Starts the workers. After `stop` they claim nothing more, and finish what they have.
pub(crate) async fn start(app: &Arc<App>, stop: &CancellationToken) -> Result<(), StoreError> {
    crate::flows::metrics::start();
    publish::begin(app).await?;
    let books = [Job::CloseDay, Job::Settle]
        .into_iter()
        .filter(|_| app.config.books.daily);
    for daily in books.chain(app.config.retention_days.map(|_| Job::Retention)) {
        let mut tx = app.store.begin(&Actor::System).await?;
        tx.enqueue_now(daily);
        tx.commit().await?;
    }
    for lane in &app.store.lanes {
        app.tasks
            .spawn(worker::work(Arc::clone(app), lane.clone(), stop.clone()));
    }
    app.tasks
        .spawn(keep_fanning_out(Arc::clone(app), stop.clone()));
    app.tasks.spawn(keep_watch(Arc::clone(app), stop.clone()));
    Ok(())
}

/// No payment's commit touches a row that all share, so new events are looked for, not announced.
async fn keep_fanning_out(app: Arc<App>, stop: CancellationToken) {
    while !stop.is_cancelled() {
        let fanned = publish::fan_out(&app)
            .await
            .inspect_err(|error| tracing::warn!(%error, "cannot hand out events"));
        if !fanned.unwrap_or(false) {
            stop.run_until_cancelled(tokio::time::sleep(FAN_OUT_EVERY))
                .await;
        }
    }
}

async fn keep_watch(app: Arc<App>, stop: CancellationToken) {
    for second in (0..SECONDS_BETWEEN_WORK_CHECKS).cycle() {
        let checks = async {
            tokio::time::sleep(Duration::from_secs(1)).await;
            watchdog::check_database(&app).await?;
            if second == 0 {
                watchdog::check_work(&app).await
            } else {
                Ok(())
            }
        };
        match stop.run_until_cancelled(checks).await {
            None => break,
            Some(Err(error)) => tracing::warn!(%error, "the watchdog cannot use the database"),
            Some(Ok(())) => {}
        }
    }
}

/// Waits until no job is running or due, in any process.
pub(crate) async fn drain(app: &App) -> Result<(), Error> {
    watchdog::check_work(app).await?;
    app.store.wake_workers();
    let drained = async {
        while app.store.has_due_jobs().await?
            || publish::fan_out(app).await?
            || app.store.has_due_jobs().await?
        {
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
        Job::Alert {
            id,
            text,
            data,
            link,
        } => notify::alert(app, id, text, data.as_ref(), link.as_deref()).await,
        Job::Deliver {
            endpoint,
            event_id,
            since,
        } => deliver::deliver(app, endpoint, event_id, *since).await,
        Job::SendEvents { endpoint } => publish::to_endpoint(app, endpoint).await,
        Job::Kafka => publish::to_kafka(app).await,
        Job::CloseDay => deadline::allow(deadline::BOOKS, books::closing::close_day(app)).await,
        Job::Settle => settlement::daily(app).await,
        Job::Deposits => books::deposits::book_those_due(app).await,
        Job::Retention => deadline::allow(deadline::BOOKS, retention::delete_old_rows(app)).await,
        Job::Activate {
            customer_id,
            begun_at,
        } => cut_over::activate::finish(app, customer_id, *begun_at).await,
        Job::Payout { id } => settlement::payout::send(app, id).await,
        Job::CashReceipt {
            order_id,
            payment_id,
        } => cash_receipts::follow(app, order_id, payment_id).await,
        Job::MissingCashReceipts => cash_receipts::missing::report(app).await,
        Job::Notice { id } => notices::send(app, id).await,
        Job::Subscription { id } => subscriptions::calendar::apply_due_changes(app, id).await,
        Job::Subscribers { product_id } => {
            subscriptions::product_change::follow(app, product_id).await
        }
        Job::CarryOver { learner_id } => lessons::carry_over(app, learner_id).await,
        Job::Hold { id } => holds::follow(app, id).await,
        Job::PriceChange { id } => subscriptions::price_changes::spread(app, id).await,
        Job::Seats { product_id } => catalog::recount_seats(app, product_id).await,
        Job::DeleteUpload { id } => uploads::delete(app, id).await,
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
            Task::Schedule => subscriptions::schedule::align(app, order_id, *gateway).await,
            Task::CloseAccount => checkout::close_account(app, order_id, *gateway).await,
        },
    }
}
