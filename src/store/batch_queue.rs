//! Lets requests that wait for the database share a statement or a commit.
//!
//! A request that finds one of a few lanes free takes it, and with it those that have queued meanwhile.
//! So one that is alone waits for nobody, and batches grow with the load.

use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::{Semaphore, oneshot};

use super::Store;
use super::database::Database;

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
    /// From the first to come, each with its number.
    waiting: Vec<(u64, Member<Work, Answer>)>,
    last_number: u64,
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
                last_number: 0,
                moved_at: Instant::now(),
            }),
        }
    }

    /// Gives `work`'s answer from a batch, or `None` if it is to be done alone. No two members of a batch
    /// have the same `key`. If this request gets a lane, it waits `linger` for others and calls `run`, whose
    /// error is its own: the other members go alone.
    pub(crate) async fn join<E, F: Future<Output = Result<(), E>>>(
        &self,
        key: String,
        work: Work,
        linger: Duration,
        run: impl FnOnce(Vec<Member<Work, Answer>>) -> F,
    ) -> Result<Option<Answer>, E> {
        let (answer, mut answered) = oneshot::channel();
        let number = self.queue().push(Member { key, work, answer });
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
        let own = self.queue().take(number);
        if let Some((own, _lane)) = own.zip(lane) {
            if !linger.is_zero() {
                tokio::time::sleep(linger).await;
            }
            let members = self.queue().take_batch(own);
            let ran = run(members).await;
            self.queue().moved_at = Instant::now();
            ran?;
        }
        Ok(answered.await.ok())
    }

    fn queue(&self) -> MutexGuard<'_, Queue<Work, Answer>> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<Work, Answer> Queue<Work, Answer> {
    fn push(&mut self, member: Member<Work, Answer>) -> u64 {
        self.last_number += 1;
        self.waiting.push((self.last_number, member));
        self.last_number
    }

    /// `None` if a batch has taken it.
    fn take(&mut self, number: u64) -> Option<Member<Work, Answer>> {
        let at = self
            .waiting
            .binary_search_by_key(&number, |&(number, _)| number)
            .ok()?;
        Some(self.waiting.remove(at).1)
    }

    fn take_batch(&mut self, first: Member<Work, Answer>) -> Vec<Member<Work, Answer>> {
        self.moved_at = Instant::now();
        let mut keys = HashSet::from([first.key.clone()]);
        let others = self.waiting.extract_if(.., |(_, member)| {
            keys.len() < MAX_MEMBERS && keys.insert(member.key.clone())
        });
        [first]
            .into_iter()
            .chain(others.map(|(_, member)| member))
            .collect()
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
    async fn the_first_waits_for_nobody_and_a_repeated_key_for_the_next_batch() {
        let expected = ["a", "bcd", "bcd", "b", "bcd"].map(|keys| Ok(Some(keys.to_owned())));
        assert_eq!(batches_of("abcbd").await, expected);
    }

    #[tokio::test]
    async fn the_others_of_a_batch_that_fails_go_alone() {
        assert_eq!(
            batches_of("ab!c").await,
            [Ok(Some("a".to_owned())), Err(()), Ok(None), Ok(None)]
        );
    }
}
