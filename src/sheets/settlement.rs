//! A gateway's settlement file: KG Inicis's feed, or any table through a column map.

use std::path::Path;

use super::column_map::{self, ColumnMap};
use super::settlement_line::Each;
use super::{Encoding, SheetError, inicis};
use crate::domain::line::Line;

/// Each batch is one commit, which rewrites index pages all over, so fewer and larger ones are faster.
const BATCH_LINES: usize = 15_000;
const MAX_LINES: u64 = 5_000_000;

pub(crate) enum Layout {
    Inicis,
    Mapped(ColumnMap),
}

/// Reads the whole file, so that a bad one is refused before anything is booked. Gives its lines' count.
pub(crate) fn check(path: &Path, layout: &Layout, encoding: Encoding) -> Result<u64, SheetError> {
    let mut count = 0;
    read(path, layout, encoding, &mut |_| {
        count += 1;
        if count > MAX_LINES {
            Err(SheetError::File(
                "the file has over 5,000,000 lines; split it".to_owned(),
            ))
        } else {
            Ok(())
        }
    })?;
    Ok(count)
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
            .map_err(|_| SheetError::File("the run has stopped".to_owned()))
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

fn read(
    path: &Path,
    layout: &Layout,
    encoding: Encoding,
    each: Each<'_>,
) -> Result<(), SheetError> {
    match layout {
        Layout::Inicis => inicis::read(path, each),
        Layout::Mapped(map) => column_map::read(path, map, encoding, each),
    }
}
