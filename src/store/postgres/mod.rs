//! PostgreSQL's connections. sqlx's own pool pings each one that comes back, with no deadline, so
//! one silent network would keep all of its places for good.

mod connection;
mod pool;

pub(super) use self::connection::Connection;
pub(crate) use self::pool::Pool;

use std::io::ErrorKind;
use std::time::Duration;

use sea_orm::sqlx;

async fn within<T>(
    limit: Duration,
    call: impl Future<Output = sqlx::Result<T>>,
) -> sqlx::Result<T> {
    tokio::time::timeout(limit, call).await.unwrap_or_else(|_| {
        let silence = format!("no answer within {} s", limit.as_secs());
        Err(std::io::Error::new(ErrorKind::TimedOut, silence).into())
    })
}
