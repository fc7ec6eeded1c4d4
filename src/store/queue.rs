//! The job table: outbox, scheduler and retry queue in one.

use std::collections::HashMap;

use chrono::TimeDelta;
use sea_orm::sea_query::{Expr, ExprTrait, LockBehavior, LockType, OnConflict};
use sea_orm::{
    ColumnTrait, Condition, ConnectionTrait, DbBackend, EntityTrait, IntoActiveModel, QueryFilter,
    QueryOrder, QuerySelect, UpdateMany, Value,
};
use tokio::sync::Notify;

use super::entities::job::{Column, Entity, Model};
use super::job::{Job, Lane};
use super::{Store, StoreError, sql};
use crate::domain::actor::Actor;
use crate::domain::calendar::Timestamp;
use crate::domain::ids::new_id;

/// How long a dead process keeps its jobs from the others. A live one renews it.
pub(crate) const LEASE: TimeDelta = TimeDelta::seconds(30);

/// One for each lane, to wake this process's worker when a commit has made a job due.
pub(super) struct LaneNotifiers(HashMap<String, Notify>);

impl LaneNotifiers {
    pub(super) fn new(lanes: &[Lane]) -> Self {
        Self(
            lanes
                .iter()
                .map(|lane| (lane.name(), Notify::new()))
                .collect(),
        )
    }

    pub(super) fn wake(&self, lane: &Lane) {
        if let Some(notifier) = self.0.get(&lane.name()) {
            notifier.notify_one();
        }
    }
}

pub(super) async fn enqueue(
    db: &impl ConnectionTrait,
    jobs: impl ExactSizeIterator<Item = (Job, Timestamp)>,
) -> Result<(), StoreError> {
    if jobs.len() == 0 {
        return Ok(());
    }
    let rows = jobs.map(|(job, run_at)| Model {
        key: job.key(),
        lane: job.lane().name(),
        payload: serde_json::json!(job),
        run_at,
        revision: 0,
        failures: 0,
        lease: None,
        leased_until: None,
    });
    let earlier =
        "CASE WHEN excluded.run_at < jobs.run_at THEN excluded.run_at ELSE jobs.run_at END";
    let merge = OnConflict::column(Column::Key)
        .values([
            (Column::RunAt, Expr::cust(earlier)),
            (Column::Revision, Expr::cust("jobs.revision + 1")),
        ])
        .to_owned();
    let insert = Entity::insert_many(rows.map(IntoActiveModel::into_active_model));
    insert.on_conflict(merge).exec_without_returning(db).await?;
    Ok(())
}

/// The statement, and its values. A job that is running is left to end, and one that has failed to close its incident.
pub(super) fn dequeue(backend: DbBackend, keys: Vec<String>) -> (String, Vec<Value>) {
    let sql = format!(
        "DELETE FROM jobs WHERE key {} AND lease IS NULL AND failures = 0",
        sql::in_list(backend)
    );
    (sql, vec![sql::list(keys.iter().map(String::as_str))])
}

impl Store {
    /// Returns once this process has made a job of `lane` due, since the last such call.
    pub(crate) async fn new_jobs(&self, lane: &Lane) {
        match self.lane_notifiers.0.get(&lane.name()) {
            Some(notifier) => notifier.notified().await,
            None => std::future::pending().await,
        }
    }

    pub(crate) fn wake_workers(&self) {
        self.lane_notifiers.0.values().for_each(Notify::notify_one);
    }

    /// Leases up to `limit` due jobs. `running` are the caller's own, whose leases a jump of the
    /// test clock may have ended.
    pub(crate) async fn claim(
        &self,
        lane: &Lane,
        limit: u64,
        running: Vec<String>,
    ) -> Result<Vec<Model>, StoreError> {
        let now = self.now();
        let due = Entity::find()
            .filter(Column::Lane.eq(lane.name()))
            .filter(Column::RunAt.lte(now))
            .filter(
                Column::LeasedUntil
                    .is_null()
                    .or(Column::LeasedUntil.lte(now)),
            )
            .filter(Column::Key.is_not_in(running))
            .order_by_asc(Column::RunAt)
            .limit(limit);
        // An idle lane should not queue for SQLite's one writer.
        if due.clone().one(&self.reader).await?.is_none() {
            return Ok(Vec::new());
        }
        let tx = self.begin(&Actor::System).await?;
        let jobs = due
            .lock_with_behavior(LockType::Update, LockBehavior::SkipLocked)
            .all(tx.db())
            .await?;
        let lease = new_id("lease");
        Entity::update_many()
            .col_expr(Column::Lease, Expr::value(&lease))
            .col_expr(Column::LeasedUntil, Expr::value(now + LEASE))
            .filter(Column::Key.is_in(jobs.iter().map(|job| &job.key)))
            .exec(tx.db())
            .await?;
        tx.commit().await?;
        Ok(jobs
            .into_iter()
            .map(|job| Model {
                lease: Some(lease.clone()),
                ..job
            })
            .collect())
    }

    pub(crate) async fn renew_lease(&self, job: &Model) -> Result<(), StoreError> {
        let renew =
            Entity::update_many().col_expr(Column::LeasedUntil, Expr::value(self.now() + LEASE));
        renew.filter(still_leased(job)).exec(&self.writer).await?;
        Ok(())
    }

    /// Deletes the job, unless it was enqueued again while it ran.
    pub(crate) async fn finish(&self, job: &Model) -> Result<(), StoreError> {
        let unchanged = still_leased(job).add(Column::Revision.eq(job.revision));
        if Entity::delete_many()
            .filter(unchanged)
            .exec(&self.writer)
            .await?
            .rows_affected
            == 0
        {
            release(job, 0).exec(&self.writer).await?;
        }
        Ok(())
    }

    /// Puts the job back until `at`. If it was enqueued again while it ran, it stays due.
    pub(crate) async fn postpone(
        &self,
        job: &Model,
        at: Timestamp,
        failures: i32,
    ) -> Result<(), StoreError> {
        let run_at =
            Expr::case(Column::Revision.eq(job.revision), at).finally(Expr::col(Column::RunAt));
        release(job, failures)
            .col_expr(Column::RunAt, run_at.into())
            .exec(&self.writer)
            .await?;
        Ok(())
    }

    /// Makes the jobs that meet `filter` due now.
    pub(crate) async fn make_due(&self, filter: Expr) -> Result<(), StoreError> {
        Entity::update_many()
            .col_expr(Column::RunAt, Expr::value(self.now()))
            .filter(filter)
            .exec(&self.writer)
            .await?;
        self.wake_workers();
        Ok(())
    }

    pub(crate) async fn find_job(&self, key: &str) -> Result<Option<Job>, StoreError> {
        let row = Entity::find_by_id(key).one(&self.reader).await?;
        Ok(row.and_then(|row| serde_json::from_value(row.payload).ok()))
    }

    /// A running job counts too: its row stays due until it ends.
    pub(crate) async fn has_due_jobs(&self) -> Result<bool, StoreError> {
        let first = self.next_job_at().await?;
        // The time is read afterwards: a job may just have been put back until "now".
        Ok(first.is_some_and(|at| at <= self.now()))
    }

    /// Of the lanes that this process runs.
    pub(crate) async fn next_job_at(&self) -> Result<Option<Timestamp>, StoreError> {
        let lanes = Column::Lane.is_in(self.lanes.iter().map(Lane::name));
        let first = Entity::find()
            .filter(lanes)
            .order_by_asc(Column::RunAt)
            .one(&self.reader)
            .await?;
        Ok(first.map(|job| job.run_at))
    }
}

fn still_leased(job: &Model) -> Condition {
    Condition::all()
        .add(Column::Key.eq(&job.key))
        .add(Column::Lease.eq(job.lease.clone()))
}

fn release(job: &Model, failures: i32) -> UpdateMany<Entity> {
    Entity::update_many()
        .col_expr(Column::Lease, Expr::value(None::<String>))
        .col_expr(Column::LeasedUntil, Expr::value(None::<Timestamp>))
        .col_expr(Column::Failures, Expr::value(failures))
        .filter(still_leased(job))
}
