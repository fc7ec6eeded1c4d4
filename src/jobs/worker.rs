//! One lane's loop: claim what is due, run it, and sleep until there may be more.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::{Id, JoinSet};
use tokio_util::sync::CancellationToken;

use super::attempt::attempt;
use crate::flows::App;
use crate::store::StoreError;
use crate::store::entities::job;
use crate::store::job::Lane;

/// How soon a job is noticed that time, or another process, has made due.
const POLL: Duration = Duration::from_millis(500);

const fn width(lane: &Lane) -> u64 {
    match lane {
        // In order, and within Slack's rate limit.
        Lane::Alerts | Lane::Kafka => 1,
        Lane::Notices | Lane::Local | Lane::Books => 4,
        Lane::Endpoint(_) | Lane::Refunds(_) | Lane::Orders(_) => 8,
    }
}

pub(super) async fn work(app: Arc<App>, lane: Lane, stop: CancellationToken) {
    let mut new_jobs = app.store.on_new_jobs();
    let mut running = JoinSet::new();
    let mut keys: HashMap<Id, String> = HashMap::new();
    while !stop.is_cancelled() {
        match claim(&app, &lane, &keys).await {
            Ok(jobs) => {
                for job in jobs {
                    let key = job.key.clone();
                    keys.insert(running.spawn(attempt(Arc::clone(&app), job)).id(), key);
                }
            }
            Err(error) => tracing::warn!(lane = lane.name(), %error, "cannot claim jobs"),
        }
        tokio::select! {
            Some(ended) = running.join_next_with_id() => {
                keys.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
            }
            _ = new_jobs.changed() => {}
            () = tokio::time::sleep(POLL) => {}
            () = stop.cancelled() => {}
        }
    }
    while running.join_next().await.is_some() {}
}

async fn claim(
    app: &App,
    lane: &Lane,
    running: &HashMap<Id, String>,
) -> Result<Vec<job::Model>, StoreError> {
    let free = running
        .keys()
        .fold(width(lane), |free, _| free.saturating_sub(1));
    if free == 0 {
        return Ok(Vec::new());
    }
    app.store.follow_test_clock().await?;
    app.store
        .claim(lane, free, running.values().cloned().collect())
        .await
}
