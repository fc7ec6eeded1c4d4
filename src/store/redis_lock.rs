//! The lock between processes. With Redis down, flushed or slow, work goes on without it.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use redis::aio::{ConnectionManager, ConnectionManagerConfig};
use redis::{Cmd, FromRedisValue};

use crate::config::ConfigError;
use crate::domain::ids::new_id;
use crate::domain::secret::Secret;

const TTL_MS: u32 = 30_000;
/// The holder may be dead, so this is short. Going on without the lock is safe.
const MAX_LOCK_WAIT: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(25);
const COMMAND_TIMEOUT: Duration = Duration::from_millis(500);
/// After a failure Redis is left alone this long, so that not every payment pays the timeout.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(5);

/// Deletes the key only if it is still ours: it may have expired and been taken since.
const RELEASE: &str =
    "if redis.call('get', KEYS[1]) == ARGV[1] then return redis.call('del', KEYS[1]) end return 0";

pub(super) struct RedisLock {
    connection: ConnectionManager,
    failed_at: Mutex<Option<Instant>>,
}

pub(super) struct RedisGuard<'a> {
    lock: &'a RedisLock,
    key: String,
    token: String,
    /// Whether another process held it first.
    pub waited: bool,
}

impl RedisLock {
    pub(super) fn new(url: &Secret) -> Result<Self, ConfigError> {
        let settings = ConnectionManagerConfig::new().set_number_of_retries(0);
        let connection = redis::Client::open(url.expose())
            .and_then(|client| ConnectionManager::new_lazy_with_config(client, settings))
            .map_err(|_| {
                ConfigError::setting("redis_url", "must be a redis:// or rediss:// URL")
            })?;
        Ok(Self {
            connection,
            failed_at: Mutex::default(),
        })
    }

    pub(super) async fn ping(&self) -> redis::RedisResult<()> {
        redis::cmd("PING")
            .exec_async(&mut self.connection.clone())
            .await
    }

    pub(super) async fn acquire(&self, name: &str) -> Option<RedisGuard<'_>> {
        let mut guard = RedisGuard {
            waited: false,
            lock: self,
            key: format!("hanbeon:lock:{name}"),
            token: new_id("lock"),
        };
        let mut set = redis::cmd("SET");
        set.arg(&guard.key)
            .arg(&guard.token)
            .arg("NX")
            .arg("PX")
            .arg(TTL_MS);
        let started = Instant::now();
        while self.run::<Option<String>>(&set).await?.is_none() {
            if started.elapsed() > MAX_LOCK_WAIT {
                return None;
            }
            guard.waited = true;
            tokio::time::sleep(POLL).await;
        }
        Some(guard)
    }

    async fn run<T: FromRedisValue>(&self, command: &Cmd) -> Option<T> {
        let failed_at = || {
            self.failed_at
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        if failed_at().is_some_and(|at| at.elapsed() < PAUSE_AFTER_FAILURE) {
            return None;
        }
        let problem = match tokio::time::timeout(
            COMMAND_TIMEOUT,
            command.query_async(&mut self.connection.clone()),
        )
        .await
        {
            Ok(Ok(answer)) => return Some(answer),
            Ok(Err(error)) => error.to_string(),
            Err(elapsed) => elapsed.to_string(),
        };
        tracing::warn!(problem, "Redis is not answering; going on without it");
        *failed_at() = Some(Instant::now());
        None
    }
}

impl RedisGuard<'_> {
    pub(super) async fn release(self) {
        self.lock
            .run::<i64>(
                redis::cmd("EVAL")
                    .arg(RELEASE)
                    .arg(1)
                    .arg(&self.key)
                    .arg(&self.token),
            )
            .await;
    }
}
