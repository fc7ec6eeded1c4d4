//! The sheets that `hanbeon import` reads. `docs/migrate.md` describes their columns.

mod access;
mod cells;
mod subscriptions;

pub(crate) use self::access::AccessRow;
pub(crate) use self::cells::BadCell;
pub(crate) use self::subscriptions::{KeyKind, State, SubscriptionRow};
pub(crate) use super::rows::Row;
pub(crate) use super::table::{Table, delimiter};

use super::{SheetError, rows, table};
use crate::domain::messages::SheetProblem;

const MAX_ROWS: u64 = 500_000;
const MAX_BYTES: u64 = 256 << 20;

/// What a row of one kind of sheet says.
pub(crate) trait Parsed: Sized + 'static {
    /// The required ones come first.
    const COLUMNS: &[&str];
    const REQUIRED: usize;

    fn parse(row: &Row) -> Result<Self, BadCell>;
}

/// Reads the file through. Gives its rows' count, and the names of the columns that mean nothing here.
pub(crate) fn survey<P: Parsed>(table: &Table) -> Result<(u64, Vec<String>), SheetError> {
    let too_large =
        || SheetError::file("an import takes at most 500,000 rows and 256 MiB; split the file");
    if std::fs::metadata(&table.path)
        .map_err(|error| SheetError::unreadable(&table.path, error))?
        .len()
        > MAX_BYTES
    {
        return Err(too_large());
    }
    let mut count = 0;
    let others = table::read(table, P::COLUMNS, P::REQUIRED, &mut |_| {
        count += 1;
        if count > MAX_ROWS {
            Err(too_large())
        } else {
            Ok(())
        }
    })?
    .others;
    // Left unread, it would have those who have left be charged as active.
    if let Some(name) = others.iter().find(|name| {
        P::COLUMNS.contains(&"state") && ["status", "상태"].contains(&rows::plain(name).as_str())
    }) {
        return Err(SheetError::file(format!(
            "the column `{name}` would not be read. Rename it to `state`, or take it out"
        )));
    }
    if count == 0 {
        return Err(SheetError::File(SheetProblem::NoRows));
    }
    Ok((count, others))
}

/// Blocks while `sink` is full.
pub(crate) fn stream<P: Parsed>(
    table: &Table,
    sink: &tokio::sync::mpsc::Sender<Row>,
) -> Result<(), SheetError> {
    let mut send = |row| {
        sink.blocking_send(row)
            .map_err(|_| SheetError::file("the run has stopped"))
    };
    table::read(table, P::COLUMNS, P::REQUIRED, &mut send).map(drop)
}
