//! One lane's loop: claim what is due, run it, and sleep until there may be more.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use tokio::task::{Id, JoinError, JoinSet};
use tokio_util::sync::CancellationToken;

use super::attempt::attempt;
use super::pace::{self, Pace};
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
        Lane::Renewals(_) => 16,
    }
}

pub(super) async fn work(app: Arc<App>, lane: Lane, stop: CancellationToken) {
    let requests = || app.write_requests.load(Ordering::Relaxed);
    let mut pace = Pace::new(Instant::now(), requests());
    let mut running = JoinSet::new();
    let mut keys: HashMap<Id, String> = HashMap::new();
    while !stop.is_cancelled() {
        while let Some(ended) = running.try_join_next_with_id() {
            keys.remove(&id_of(ended));
        }
        let paced = matches!(lane, Lane::Renewals(_)) && pace.is_busy(Instant::now(), requests());
        let mut must_pause = false;
        match claim(&app, &lane, &keys, if paced { 1 } else { u64::MAX }).await {
            Ok(jobs) => {
                must_pause = paced && !jobs.is_empty();
                for job in jobs {
                    let key = job.key.clone();
                    keys.insert(running.spawn(attempt(Arc::clone(&app), job)).id(), key);
                }
            }
            Err(error) => tracing::warn!(lane = lane.name(), %error, "cannot claim jobs"),
        }
        if must_pause {
            tokio::time::sleep(pace::GAP).await;
            continue;
        }
        tokio::select! {
            Some(ended) = running.join_next_with_id() => drop(keys.remove(&id_of(ended))),
            () = app.store.new_jobs(&lane) => {}
            () = tokio::time::sleep(POLL) => {}
            () = stop.cancelled() => {}
        }
    }
    while running.join_next().await.is_some() {}
}

fn id_of(ended: Result<(Id, ()), JoinError>) -> Id {
    ended.map_or_else(|error| error.id(), |(id, ())| id)
}

async fn claim(
    app: &App,
    lane: &Lane,
    running: &HashMap<Id, String>,
    at_most: u64,
) -> Result<Vec<job::Model>, StoreError> {
    let free = running
        .keys()
        .fold(width(lane), |free, _| free.saturating_sub(1))
        .min(at_most);
    if free == 0 {
        return Ok(Vec::new());
    }
    app.store.follow_test_clock().await?;
    app.store
        .claim(lane, free, running.values().cloned().collect())
        .await
}
