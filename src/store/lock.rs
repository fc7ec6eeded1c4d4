//! One worker at a time asks a gateway about an order.
//!
//! The lock only saves work: the order's version decides every race. It also merges inquiries,
//! since those who waited can use an answer that was asked for after they arrived.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use tokio::sync::{Mutex as AsyncMutex, OwnedMutexGuard};

use super::redis_lock::RedisLock;
use crate::config::ConfigError;
use crate::domain::secret::Secret;

const WAIT: Duration = Duration::from_secs(5);

/// The last holder's result, and when the work behind it began.
type Slot<T> = AsyncMutex<Option<(Instant, T)>>;

pub(crate) struct Locks<T> {
    slots: Mutex<HashMap<String, Weak<Slot<T>>>>,
    redis: Option<RedisLock>,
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
    pub(crate) async fn merged<E: From<Busy>>(
        &self,
        key: String,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        let arrived = Instant::now();
        let mut slot = self.enter(&key).await?;
        if let Some((_, result)) = slot.as_ref().filter(|(began, _)| *began > arrived) {
            return Ok(result.clone());
        }
        let held = match &self.redis {
            Some(redis) => redis.acquire(&key).await,
            None => None,
        };
        let began = Instant::now();
        let result = work.await;
        if let Some(held) = held {
            held.release().await;
        }
        *slot = result.as_ref().ok().map(|result| (began, result.clone()));
        result
    }

    async fn enter(&self, key: &str) -> Result<OwnedMutexGuard<Option<(Instant, T)>>, Busy> {
        let slot = {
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
        };
        tokio::time::timeout(WAIT, slot.lock_owned())
            .await
            .map_err(|_| Busy)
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
            locks.merged("order".into(), async {
                tokio::task::yield_now().await;
                Ok::<_, Busy>(runs.fetch_add(1, Ordering::SeqCst))
            })
        };
        let results = tokio::join!(biased; call(), call(), call());
        assert!(matches!(results, (Ok(0), Ok(1), Ok(1))), "{results:?}");
    }

    #[tokio::test]
    async fn idle_keys_are_forgotten() {
        let locks = Locks::new(None).unwrap();
        for key in 0..1_000 {
            locks
                .merged(key.to_string(), async { Ok::<_, Busy>(()) })
                .await
                .unwrap();
        }
        assert!(locks.slots.lock().unwrap().len() < 10);
    }
}
