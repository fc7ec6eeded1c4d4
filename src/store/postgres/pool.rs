//! Opens connections, and keeps those that are idle.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use sea_orm::sqlx::postgres::{PgConnectOptions, PgConnection};
use sea_orm::sqlx::{self, ConnectOptions, Connection as _, Executor, Row};
use tokio::sync::Semaphore;

use super::{Connection, within};
use crate::store::connect::CONNECTION_TIMEOUT;

/// The server's own limits. The first is odd so that it can be told from a server's default.
/// The second makes a process that hangs or vanishes inside a transaction let go of its rows.
pub(super) const TIMEOUTS: [(&str, &str); 2] = [
    ("lock_timeout", "5001ms"),
    ("idle_in_transaction_session_timeout", "15s"),
];
/// What PgBouncer answers to a setting that is asked for at the start.
const PROTOCOL_VIOLATION: &str = "08P01";

/// A connection that has just been used is not asked whether it is alive.
const TRUSTED_FOR: Duration = Duration::from_millis(100);
const PING_TIMEOUT: Duration = Duration::from_secs(3);
const LIFETIME: Duration = Duration::from_mins(30);
/// It may stay read-only when the database no longer is.
const READ_ONLY_LIFETIME: Duration = Duration::from_secs(1);

pub(crate) struct Pool {
    options: PgConnectOptions,
    /// A pooler may give each transaction another session, so nothing may be left in one: no
    /// setting, and no prepared statement.
    pub(super) is_behind_pooler: bool,
    pub(in crate::store) size: usize,
    places: Arc<Semaphore>,
    idle: Mutex<Idle>,
}

#[derive(Default)]
struct Idle {
    sockets: Vec<(Instant, Socket)>,
    /// Those that were opened by then are not used again.
    discarded_at: Option<Instant>,
}

pub(super) struct Socket {
    pub inner: PgConnection,
    opened_at: Instant,
    lifetime: Duration,
}

impl Pool {
    pub(in crate::store) async fn connect(url: &str, size: u32) -> sqlx::Result<Arc<Self>> {
        let plain = url
            .parse::<PgConnectOptions>()?
            .extra_float_digits(None)
            .disable_statement_logging();
        let direct = plain.clone().options(TIMEOUTS);
        let is_behind_pooler = !within(CONNECTION_TIMEOUT, keeps_settings(&direct)).await?;
        let size = size.try_into().unwrap_or(1);
        let pool = Arc::new(Self {
            options: if is_behind_pooler { plain } else { direct },
            is_behind_pooler,
            size,
            places: Arc::new(Semaphore::new(size)),
            idle: Mutex::default(),
        });
        pool.acquire().await?;
        Ok(pool)
    }

    pub(in crate::store) async fn acquire(self: &Arc<Self>) -> sqlx::Result<Connection> {
        let place =
            tokio::time::timeout(CONNECTION_TIMEOUT, Arc::clone(&self.places).acquire_owned())
                .await;
        let place = place
            .ok()
            .and_then(Result::ok)
            .ok_or(sqlx::Error::PoolTimedOut)?;
        let socket = match self.reuse().await {
            Some(socket) => socket,
            None => within(CONNECTION_TIMEOUT, self.open()).await?,
        };
        Ok(Connection::new(Arc::clone(self), socket, place))
    }

    async fn reuse(&self) -> Option<Socket> {
        let (idle_since, mut socket) = {
            let mut idle = self.idle();
            idle.sockets
                .retain(|(_, socket)| socket.opened_at.elapsed() < socket.lifetime);
            idle.sockets.pop()?
        };
        if idle_since.elapsed() > TRUSTED_FOR
            && within(PING_TIMEOUT, socket.inner.ping()).await.is_err()
        {
            self.discard_all();
            return None;
        }
        Some(socket)
    }

    async fn open(&self) -> sqlx::Result<Socket> {
        let (opened_at, mut inner) = (Instant::now(), self.options.connect().await?);
        let read_only: String = inner
            .fetch_one("SHOW transaction_read_only")
            .await?
            .try_get(0)?;
        Ok(Socket {
            inner,
            opened_at,
            lifetime: if read_only == "on" {
                READ_ONLY_LIFETIME
            } else {
                LIFETIME
            },
        })
    }

    pub(super) fn put_back(&self, socket: Socket) {
        let mut idle = self.idle();
        if idle.discarded_at < Some(socket.opened_at) {
            idle.sockets.push((Instant::now(), socket));
        }
    }

    /// What has broken one connection has most likely broken the others. Those in use go when they come back.
    pub(in crate::store) fn discard_all(&self) {
        *self.idle() = Idle {
            sockets: Vec::new(),
            discarded_at: Some(Instant::now()),
        };
    }

    pub(in crate::store) async fn close(&self) {
        let sockets = std::mem::take(&mut self.idle().sockets);
        for (_, socket) in sockets {
            within(PING_TIMEOUT, socket.inner.close()).await.ok();
        }
    }

    fn idle(&self) -> MutexGuard<'_, Idle> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// PostgreSQL itself keeps the settings that a connection starts with. A pooler refuses or drops them.
async fn keeps_settings(options: &PgConnectOptions) -> sqlx::Result<bool> {
    let mut connection = match options.connect().await {
        Err(sqlx::Error::Database(error))
            if error.code().as_deref() == Some(PROTOCOL_VIOLATION) =>
        {
            return Ok(false);
        }
        other => other?,
    };
    let [(_, asked_for), _] = TIMEOUTS;
    let kept: String = connection
        .fetch_one("SHOW lock_timeout")
        .await?
        .try_get(0)?;
    connection.close().await?;
    Ok(kept == asked_for)
}
