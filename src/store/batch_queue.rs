//! Lets requests that wait for the database share a statement or a commit.
//!
//! A request that finds one of a few lanes free takes it, and with it those that have queued meanwhile.
//! So one that is alone waits for nobody, and batches grow with the load.

use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::{Semaphore, oneshot};

use super::database::Database;
use super::{Store, deadline};

const MAX_MEMBERS: usize = 64;
/// Fewer lanes make larger batches, and leave the pool to everything else.
const CONNECTIONS_FOR_A_LANE: usize = 8;
/// If no batch has begun or ended for this long, the lanes are stuck, and those who wait go alone.
const STUCK_AFTER: Duration = Duration::from_secs(1);

pub(crate) struct BatchQueue<Work, Answer> {
    lanes: Semaphore,
    queue: Mutex<Queue<Work, Answer>>,
}

struct Queue<Work, Answer> {
    /// From the first to come.
    waiting: Vec<Member<Work, Answer>>,
    /// Theirs.
    keys: HashSet<String>,
    moved_at: Instant,
}

/// Dropping it tells its request to go alone.
pub(crate) struct Member<Work, Answer> {
    pub key: String,
    pub work: Work,
    answer: oneshot::Sender<Answer>,
}

impl<Work, Answer> Member<Work, Answer> {
    pub(crate) fn answer(self, answer: Answer) {
        // Its request may have been given up.
        drop(self.answer.send(answer));
    }
}

impl<Work, Answer> BatchQueue<Work, Answer> {
    pub(crate) fn new(store: &Store) -> Self {
        Self::on(&store.writer)
    }

    pub(super) fn on(db: &Database) -> Self {
        Self {
            lanes: Semaphore::new(db.writers().div_ceil(CONNECTIONS_FOR_A_LANE)),
            queue: Mutex::new(Queue {
                waiting: Vec::new(),
                keys: HashSet::new(),
                moved_at: Instant::now(),
            }),
        }
    }

    /// Gives `work`'s answer from a batch, or `None` if it is to be done alone. So it is at once while another
    /// with the same `key` waits. If this request gets a lane, it waits `linger` for others and calls `run`,
    /// whose error is its own: the other members go alone.
    pub(crate) async fn join<E, F: Future<Output = Result<(), E>>>(
        &self,
        key: String,
        work: Work,
        linger: Duration,
        run: impl FnOnce(Vec<Member<Work, Answer>>) -> F,
    ) -> Result<Option<Answer>, E> {
        let (answer, mut answered) = oneshot::channel();
        if !self.queue().push(Member {
            key: key.clone(),
            work,
            answer,
        }) {
            return Ok(None);
        }
        let stuck = async {
            loop {
                tokio::time::sleep(STUCK_AFTER).await;
                if self.queue().moved_at.elapsed() >= STUCK_AFTER {
                    break;
                }
            }
        };
        let lane = tokio::select! {
            biased;
            answer = &mut answered => return Ok(answer.ok()),
            lane = self.lanes.acquire() => lane.ok(),
            () = stuck => None,
        };
        if let Some(_lane) = lane {
            if !linger.is_zero() && self.queue().keys.contains(&key) {
                tokio::time::sleep(linger).await;
            }
            let members = self.queue().take_batch(&key);
            if let Some(members) = members {
                let ran = deadline::usual(run(members)).await;
                self.queue().moved_at = Instant::now();
                ran?;
            }
        } else {
            drop(self.queue().take(&key));
        }
        Ok(answered.await.ok())
    }

    fn queue(&self) -> MutexGuard<'_, Queue<Work, Answer>> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<Work, Answer> Queue<Work, Answer> {
    /// False if its key is taken.
    fn push(&mut self, member: Member<Work, Answer>) -> bool {
        let is_new = self.keys.insert(member.key.clone());
        self.waiting.extend(is_new.then_some(member));
        is_new
    }

    /// `None` if a batch has taken it.
    fn take(&mut self, key: &str) -> Option<Member<Work, Answer>> {
        self.keys.take(key)?;
        let at = self.waiting.iter().position(|member| member.key == key)?;
        Some(self.waiting.remove(at))
    }

    /// The member with `key`, and those that have waited longest. `None` if a batch has taken it.
    fn take_batch(&mut self, key: &str) -> Option<Vec<Member<Work, Answer>>> {
        let mut members = vec![self.take(key)?];
        for member in self
            .waiting
            .drain(..self.waiting.len().min(MAX_MEMBERS - 1))
        {
            self.keys.remove(&member.key);
            members.push(member);
        }
        self.moved_at = Instant::now();
        Some(members)
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;

    use super::*;

    /// Each of `keys` asks at once, and is answered with its batch's keys. A batch with a `!` fails.
    async fn batches_of(keys: &str) -> Vec<Result<Option<String>, ()>> {
        let db = sea_orm::Database::connect("sqlite::memory:").await.unwrap();
        let queue = BatchQueue::on(&Database::Sqlite(db));
        let run = async |members: Vec<Member<(), String>>| {
            tokio::task::yield_now().await;
            assert!(
                deadline::current() < deadline::SEARCH,
                "the others share its deadline"
            );
            let keys: String = members.iter().map(|member| member.key.as_str()).collect();
            if keys.contains('!') {
                return Err(());
            }
            members
                .into_iter()
                .for_each(|member| member.answer(keys.clone()));
            Ok(())
        };
        join_all(
            keys.chars()
                .map(|key| queue.join(key.into(), (), Duration::ZERO, run)),
        )
        .await
    }

    #[tokio::test]
    async fn the_first_waits_for_nobody_and_a_repeated_key_goes_alone() {
        let expected = [Some("a"), Some("bcd"), Some("bcd"), None, Some("bcd")]
            .map(|keys| Ok(keys.map(str::to_owned)));
        assert_eq!(
            deadline::allow(deadline::BOOKS, batches_of("abcbd")).await,
            expected
        );
    }

    #[tokio::test]
    async fn the_others_of_a_batch_that_fails_go_alone() {
        assert_eq!(
            batches_of("ab!c").await,
            [Ok(Some("a".to_owned())), Err(()), Ok(None), Ok(None)]
        );
    }
}
