//! The transactions of this process that wait for each learner's row. Each holds a connection, so a
//! row that stays locked may keep only one of them waiting.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::StoreError;

/// A queue in which nobody has got the lock for this long is stuck.
const STUCK_AFTER: Duration = Duration::from_secs(1);
/// Then the first gives up too. PostgreSQL's own 5 s start anew for each lock that a statement waits
/// for, so two waits would pass the statement's deadline, and look like a database that is down.
const HOPELESS_AFTER: Duration = Duration::from_secs(6);
const LOOK_EVERY: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct LearnerQueues {
    queues: Mutex<HashMap<String, Queue>>,
    next_number: AtomicU64,
}

struct Queue {
    /// From the first to come.
    waiting: Vec<u64>,
    moved_at: Instant,
}

/// Leaves its queue when it is dropped.
struct Place<'a> {
    all: &'a LearnerQueues,
    learner_id: &'a str,
    number: u64,
}

impl LearnerQueues {
    /// `lock` is told whether it may wait for the row.
    pub(super) async fn wait<T, F>(
        &self,
        learner_id: &str,
        lock: impl FnOnce(bool) -> F,
    ) -> Result<T, StoreError>
    where
        F: Future<Output = Result<T, StoreError>>,
    {
        let number = self.next_number.fetch_add(1, Ordering::Relaxed);
        let new = || Queue {
            waiting: Vec::new(),
            moved_at: Instant::now(),
        };
        self.queues()
            .entry(learner_id.to_owned())
            .or_insert_with(new)
            .waiting
            .push(number);
        let place = Place {
            all: self,
            learner_id,
            number,
        };

        let may_wait = !place.has_waited_enough();
        let given_up = async {
            while !place.has_waited_enough() {
                tokio::time::sleep(LOOK_EVERY).await;
            }
        };
        let locked = tokio::select! {
            biased;
            locked = lock(may_wait) => locked.map_err(|error| if error.is_lock_timeout() { StoreError::Locked } else { error })?,
            () = given_up, if may_wait => return Err(StoreError::Locked),
        };
        if let Some(queue) = self.queues().get_mut(learner_id) {
            queue.moved_at = Instant::now();
        }
        Ok(locked)
    }

    fn queues(&self) -> MutexGuard<'_, HashMap<String, Queue>> {
        self.queues.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Place<'_> {
    fn has_waited_enough(&self) -> bool {
        let is_stuck = |queue: &Queue| {
            let is_first = queue.waiting.first() == Some(&self.number);
            queue.moved_at.elapsed()
                > if is_first {
                    HOPELESS_AFTER
                } else {
                    STUCK_AFTER
                }
        };
        self.all.queues().get(self.learner_id).is_some_and(is_stuck)
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let mut queues = self.all.queues();
        if let Some(queue) = queues.get_mut(self.learner_id) {
            queue.waiting.retain(|&number| number != self.number);
            if queue.waiting.is_empty() {
                queues.remove(self.learner_id);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn the_first_gives_up_before_its_statement_s_deadline() {
        let queues = LearnerQueues::default();
        let waited = queues.wait("c1", async |may_wait| {
            assert!(may_wait);
            queues.queues().get_mut("c1").unwrap().moved_at -= HOPELESS_AFTER;
            std::future::pending::<Result<(), _>>().await
        });
        let left = crate::store::deadline::current() - HOPELESS_AFTER;
        let waited = tokio::time::timeout(left, waited).await;
        assert!(matches!(waited, Ok(Err(StoreError::Locked))), "{waited:?}");
    }
}
