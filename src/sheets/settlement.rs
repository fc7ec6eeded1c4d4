//! A gateway's settlement file: KG Inicis's feed, or any table through a column map.

use std::path::Path;

use super::column_map::{self, ColumnMap};
use super::settlement_line::Each;
use super::{Encoding, SheetError, inicis};
use crate::domain::line::{Entry, Line};
use crate::domain::messages::SheetProblem;

/// Each batch is one commit, which rewrites index pages all over, so fewer and larger ones are faster.
const BATCH_LINES: usize = 15_000;
const MAX_LINES: u64 = 5_000_000;

pub(crate) enum Layout {
    Inicis,
    Mapped(ColumnMap),
}

/// What a file comes to, in won.
#[derive(Default)]
pub(crate) struct Totals {
    pub lines: u64,
    pub sales: i64,
    pub refunds: i64,
    /// Of the lines that say what the gateway deposits.
    pub fees: i64,
    pub deposits: i64,
    /// The headings of the columns that count for nothing.
    pub unread_columns: Vec<String>,
}

/// Reads the whole file, so that a bad one is refused before anything is booked.
pub(crate) fn check(
    path: &Path,
    layout: &Layout,
    encoding: Encoding,
) -> Result<Totals, SheetError> {
    let mut totals = Totals::default();
    let unread_columns = read(path, layout, encoding, &mut |line| {
        let add = |sum: &mut i64, won: i64| *sum = sum.saturating_add(won);
        match line.entry {
            Entry::Refund(won) => add(&mut totals.refunds, won),
            sale => add(&mut totals.sales, sale.signed()),
        }
        if let Some(clearing) = line.clearing {
            add(&mut totals.fees, clearing.fee);
            add(&mut totals.deposits, line.entry.signed() - clearing.fee);
        }
        totals.lines += 1;
        if totals.lines > MAX_LINES {
            Err(SheetError::File(SheetProblem::TooManyLines {
                most: "5,000,000".to_owned(),
            }))
        } else {
            Ok(())
        }
    })?;
    Ok(Totals {
        unread_columns,
        ..totals
    })
}

/// Blocks while `sink` is full.
pub(crate) fn stream(
    path: &Path,
    layout: &Layout,
    encoding: Encoding,
    sink: &tokio::sync::mpsc::Sender<Vec<Line>>,
) -> Result<(), SheetError> {
    let send = |batch| {
        sink.blocking_send(batch)
            .map_err(|_| SheetError::file("the run has stopped"))
    };
    let mut batch = Vec::new();
    read(path, layout, encoding, &mut |line| {
        batch.push(line);
        if batch.len() == BATCH_LINES {
            send(std::mem::take(&mut batch))
        } else {
            Ok(())
        }
    })?;
    send(batch)
}

/// Gives the headings of the columns that it passed over.
fn read(
    path: &Path,
    layout: &Layout,
    encoding: Encoding,
    each: Each<'_>,
) -> Result<Vec<String>, SheetError> {
    match layout {
        Layout::Inicis => inicis::read(path, each).map(|()| Vec::new()),
        Layout::Mapped(map) => column_map::read(path, map, encoding, each),
    }
}
