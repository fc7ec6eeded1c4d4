//! When the database may last have been put back to an earlier state. That happens only before a
//! process starts, or by PostgreSQL restarting, failing over or being filled anew.

use std::sync::{Mutex, MutexGuard, PoisonError};

use sea_orm::{ConnectionTrait, DbBackend};

use super::{Store, StoreError, sql};
use crate::domain::calendar::Timestamp;

const POSTGRES_IDENTITY: &str = "SELECT concat_ws(' ', pg_postmaster_start_time(), oid, CAST(to_regclass('orders') AS OID)) AS id
    FROM pg_database WHERE datname = current_database()";

#[derive(Default)]
pub(super) struct Restores(Mutex<Option<Seen>>);

struct Seen {
    identity: Option<String>,
    since: Timestamp,
    has_test_clock_moved: bool,
}

impl Restores {
    fn seen(&self) -> MutexGuard<'_, Option<Seen>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A backup holds an old test clock too, so the first move only brings it up to the start.
    pub(super) fn follow_test_clock(&self, now: Timestamp) {
        if let Some(seen) = self
            .seen()
            .as_mut()
            .filter(|seen| !seen.has_test_clock_moved)
        {
            (seen.since, seen.has_test_clock_moved) = (now, true);
        }
    }
}

impl Store {
    /// When this process first saw the database as it is now.
    pub(crate) async fn last_possible_restore(&self) -> Result<Timestamp, StoreError> {
        let identity = match self.reader.get_database_backend() {
            DbBackend::Postgres => sql::rows::<sql::Id>(&self.reader, POSTGRES_IDENTITY, [])
                .await?
                .pop()
                .map(|row| row.id),
            _ => None,
        };
        let mut seen = self.restores.seen();
        seen.take_if(|seen| seen.identity != identity);
        Ok(seen
            .get_or_insert(Seen {
                identity,
                since: self.now(),
                has_test_clock_moved: false,
            })
            .since)
    }
}
