//! How long a statement may wait for PostgreSQL's answer. A connection that has gone silent shows
//! in no other way.

use std::time::Duration;

/// For whatever a request or an ordinary job asks.
const USUAL: Duration = Duration::from_secs(10);
/// For a list whose filter may pass over most of a table.
pub(crate) const SEARCH: Duration = Duration::from_secs(30);
/// For reports, statements and reconciliation, which read a day's rows or all of them.
pub(crate) const BOOKS: Duration = Duration::from_mins(10);
/// For the audit and the other commands.
pub(crate) const COMMAND: Duration = Duration::from_hours(1);
pub(super) const MIGRATION: Duration = Duration::from_hours(12);

tokio::task_local!(static EACH_STATEMENT: Duration);

/// Gives each statement of `work` at least `limit`. A task that it spawns has the usual deadline.
pub(crate) fn allow<F: Future>(limit: Duration, work: F) -> impl Future<Output = F::Output> {
    EACH_STATEMENT.scope(limit.max(current()), Box::pin(work))
}

/// For `work` that others wait for, whatever its caller is allowed.
pub(super) fn usual<F: Future>(work: F) -> impl Future<Output = F::Output> {
    EACH_STATEMENT.scope(USUAL, work)
}

pub(super) fn current() -> Duration {
    EACH_STATEMENT.try_get().unwrap_or(USUAL)
}
