//! Refuses an xlsx file that unpacks to more than its reader should hold. The sizes that a file
//! states may be false, so its parts are unpacked to count them.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use super::SheetError;
use super::rows::MAX_ROW_BYTES;
use crate::domain::messages::SheetProblem;

/// For the table of distinct texts and the styles together, which are held in memory.
const MAX_HELD_MIB: u64 = 48;
/// For the sheets, which are read a row at a time, and any pictures.
const MAX_OTHER_MIB: u64 = 256;

pub(super) fn check(path: &Path, file: File) -> Result<(), SheetError> {
    let mut archive = zip::ZipArchive::new(BufReader::new(file))
        .map_err(|error| SheetError::unreadable(path, error))?;
    let (mut held, mut other) = (MAX_HELD_MIB << 20, MAX_OTHER_MIB << 20);
    for at in 0..archive.len() {
        let part = archive
            .by_index(at)
            .map_err(|error| SheetError::unreadable(path, error))?;
        let name = String::from_utf8_lossy(part.name_raw()).into_owned();
        let is_sheet = name.starts_with("xl/worksheets/");
        let (room, too_large) = if is_sheet || name.starts_with("xl/media/") {
            (
                &mut other,
                SheetProblem::SheetsTooLarge {
                    mib: MAX_OTHER_MIB.cast_signed(),
                },
            )
        } else {
            (
                &mut held,
                SheetProblem::TextsTooLarge {
                    mib: MAX_HELD_MIB.cast_signed(),
                },
            )
        };
        let mut unpacked = BufReader::new(part).take(*room);
        let longest = longest_text(&mut unpacked, is_sheet)
            .map_err(|error| SheetError::unreadable(path, error))?;
        *room = unpacked.limit();
        if *room == 0 {
            return Err(SheetError::File(too_large));
        } else if u64::try_from(longest).is_ok_and(|bytes| bytes > MAX_ROW_BYTES) {
            return Err(SheetError::File(SheetProblem::CellTooLong));
        }
    }
    Ok(())
}

/// Reads all of `part`. Of a sheet, gives the most bytes from one XML tag to the next.
fn longest_text(part: &mut impl BufRead, is_sheet: bool) -> std::io::Result<usize> {
    let mut longest = 0;
    while is_sheet && let bytes @ 1.. = part.skip_until(b'<')? {
        longest = longest.max(bytes);
    }
    std::io::copy(part, &mut std::io::sink()).map(|_| longest)
}
