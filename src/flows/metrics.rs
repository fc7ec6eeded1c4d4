//! Prometheus's view. Counters are this process's, and gauges are read when they are asked for.

use std::sync::LazyLock;
use std::time::Duration;

use metrics::gauge;
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use sea_orm::{ColumnTrait, EntityTrait, PaginatorTrait, QueryFilter, QueryOrder};

use super::{App, Error};
use crate::Timestamp;
use crate::domain::order::OrderStatus;
use crate::gateways::BreakerState;
use crate::store::entities::{incident, job, order};

const BUCKETS_SECONDS: &[f64] = &[0.005, 0.025, 0.1, 0.25, 0.5, 1.0, 2.5, 8.0, 20.0, 65.0];
const UPKEEP_EVERY: Duration = Duration::from_secs(5);

/// `None` if a merchant's own program has installed a recorder, which then gets the figures.
static RECORDER: LazyLock<Option<PrometheusHandle>> = LazyLock::new(|| {
    PrometheusBuilder::new()
        .set_buckets(BUCKETS_SECONDS)
        .ok()?
        .install_recorder()
        .ok()
});

/// Starts recording, and keeps samples from piling up while nobody asks for them.
pub(crate) fn start() {
    let Some(recorder) = &*RECORDER else { return };
    metrics::counter!("hanbeon_grant_failures_total").increment(0);
    tokio::spawn(async {
        loop {
            tokio::time::sleep(UPKEEP_EVERY).await;
            recorder.run_upkeep();
        }
    });
}

pub(crate) async fn render(app: &App) -> Result<String, Error> {
    let (db, now) = (app.store.reader(), app.store.now());
    let age = |since: Option<Timestamp>| {
        since
            .and_then(|since| (now - since).to_std().ok())
            .unwrap_or_default()
    };
    let size = |count: u64| u32::try_from(count).unwrap_or(u32::MAX);

    let unknown = order::Entity::find().filter(order::Column::Status.eq(OrderStatus::Confirming));
    gauge!("hanbeon_unknown_orders").set(size(unknown.clone().count(db).await?));
    let oldest = unknown
        .order_by_asc(order::Column::StatusSince)
        .one(db)
        .await?;
    gauge!("hanbeon_oldest_unknown_order_seconds").set(age(oldest.map(|order| order.status_since)));

    let open = incident::Entity::find().filter(incident::Column::ResolvedAt.is_null());
    gauge!("hanbeon_open_incidents").set(size(open.count(db).await?));

    for lane in app.store.lanes.iter().map(|lane| lane.name()) {
        let first = job::Entity::find()
            .filter(job::Column::Lane.eq(&lane))
            .order_by_asc(job::Column::RunAt)
            .one(db)
            .await?;
        gauge!("hanbeon_job_lag_seconds", "lane" => lane).set(age(first.map(|job| job.run_at)));
    }
    for route in app.gateways.routes.all() {
        for &state in BreakerState::ALL {
            gauge!("hanbeon_breaker_state", "route" => route.name.clone(), "state" => state.as_str()).set(u8::from(route.state(now) == state));
        }
    }
    Ok(RECORDER
        .as_ref()
        .map(PrometheusHandle::render)
        .unwrap_or_default())
}
