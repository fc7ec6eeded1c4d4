//! One worker at a time asks a gateway about an order.
//!
//! The lock only saves work: the order's version decides every race. It also merges inquiries,
//! since those who waited can use an answer that was asked for after they arrived.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use tokio::sync::Mutex as AsyncMutex;

use super::redis_lock::RedisLock;
use crate::config::ConfigError;
use crate::domain::secret::Secret;

const MAX_LOCK_WAIT: Duration = Duration::from_secs(5);

/// The last holder's result, and when the work behind it began.
type Slot<T> = AsyncMutex<Option<(Instant, T)>>;

pub(crate) struct Locks<T> {
    slots: Mutex<HashMap<String, Weak<Slot<T>>>>,
    redis: Option<RedisLock>,
}

/// Whom a lock keeps out.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LockScope {
    ThisProcess,
    EveryProcess,
}

/// Another worker in this process held the lock for too long.
#[derive(Debug)]
pub(crate) struct Busy;

impl<T: Clone> Locks<T> {
    pub(crate) fn new(redis_url: Option<&Secret>) -> Result<Self, ConfigError> {
        Ok(Self {
            slots: Mutex::default(),
            redis: redis_url.map(RedisLock::new).transpose()?,
        })
    }

    /// `None` without Redis.
    pub(crate) async fn ping_redis(&self) -> Option<redis::RedisResult<()>> {
        Some(self.redis.as_ref()?.ping().await)
    }

    /// Runs `work` under the lock, or returns the result of work that began after this call did.
    /// `work` is told whether another worker may have gone first.
    pub(crate) async fn merged<E: From<Busy>, F: Future<Output = Result<T, E>>>(
        &self,
        key: String,
        lock_scope: LockScope,
        work: impl FnOnce(bool) -> F,
    ) -> Result<T, E> {
        let arrived = Instant::now();
        let slot = self.slot(&key);
        let mut waited = Arc::strong_count(&slot) > 1;
        let mut slot = tokio::time::timeout(MAX_LOCK_WAIT, slot.lock())
            .await
            .map_err(|_| Busy)?;
        if let Some((_, result)) = slot.as_ref().filter(|(began, _)| *began > arrived) {
            return Ok(result.clone());
        }
        let mut redis_guard = None;
        if let (Some(redis), LockScope::EveryProcess) = (&self.redis, lock_scope) {
            redis_guard = redis.acquire(&key).await;
            waited |= redis_guard
                .as_ref()
                .is_none_or(|redis_guard| redis_guard.waited);
        }
        let began = Instant::now();
        let result = work(waited).await;
        if let Some(redis_guard) = redis_guard {
            redis_guard.release().await;
        }
        *slot = result.as_ref().ok().map(|result| (began, result.clone()));
        result
    }

    fn slot(&self, key: &str) -> Arc<Slot<T>> {
        let mut slots = self.slots.lock().unwrap_or_else(PoisonError::into_inner);
        // Forgetting idle keys before the map would grow keeps it as small as the work in hand.
        if slots.len() == slots.capacity() {
            slots.retain(|_, slot| slot.strong_count() > 0);
        }
        slots.get(key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let slot = Arc::default();
            slots.insert(key.to_owned(), Arc::downgrade(&slot));
            slot
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use super::*;

    #[tokio::test]
    async fn those_who_arrive_during_one_run_share_the_next() {
        let (locks, runs) = (Locks::new(None).unwrap(), AtomicU32::new(0));
        let call = || {
            locks.merged("order".into(), LockScope::ThisProcess, async |waited| {
                tokio::task::yield_now().await;
                Ok::<_, Busy>((runs.fetch_add(1, Ordering::SeqCst), waited))
            })
        };
        let results = tokio::join!(biased; call(), call(), call());
        assert!(
            matches!(results, (Ok((0, false)), Ok((1, true)), Ok((1, true)))),
            "{results:?}"
        );
    }

    #[tokio::test]
    async fn idle_keys_are_forgotten() {
        let locks = Locks::new(None).unwrap();
        for key in 0..1_000 {
            locks
                .merged(key.to_string(), LockScope::ThisProcess, async |_| {
                    Ok::<_, Busy>(())
                })
                .await
                .unwrap();
        }
        assert!(locks.slots.lock().unwrap().len() < 10);
    }
}
