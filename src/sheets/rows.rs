//! The rows of a delimited, fixed-width or xlsx file, as trimmed text. Empty rows are left out.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;

use calamine::{DataRef, Reader, Xlsx};
use encoding_rs_io::DecodeReaderBytesBuilder;
use unicode_normalization::UnicodeNormalization;

use super::{Encoding, SheetError};
use crate::domain::messages::SheetProblem;

#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct Row {
    pub line: u64,
    pub cells: Vec<String>,
}

/// Far more than any row that a person or a PG writes.
pub(super) const MAX_ROW_BYTES: u64 = 1 << 20;

pub(crate) type Each<'a> = &'a mut dyn FnMut(Row) -> Result<(), SheetError>;

fn give(
    each: Each<'_>,
    line: u64,
    cells: impl Iterator<Item = impl AsRef<str>>,
) -> Result<(), SheetError> {
    let cells: Vec<_> = cells.map(|cell| cell.as_ref().trim().to_owned()).collect();
    if cells
        .iter()
        .any(|cell| cell.contains(char::REPLACEMENT_CHARACTER))
    {
        return Err(SheetError::at(line, SheetProblem::OtherEncoding));
    }
    if cells.iter().all(String::is_empty) {
        Ok(())
    } else {
        each(Row { line, cells })
    }
}

fn open(path: &Path) -> Result<File, SheetError> {
    File::open(path).map_err(|error| SheetError::unreadable(path, error))
}

/// A header or a word, without its case, spacing and punctuation.
pub(crate) fn plain(text: &str) -> String {
    text.nfc()
        .filter(|c| !c.is_whitespace() && !"_-".contains(*c))
        .flat_map(char::to_lowercase)
        .collect()
}

pub(super) fn delimited(
    path: &Path,
    encoding: Encoding,
    delimiter: u8,
    each: Each<'_>,
) -> Result<(), SheetError> {
    let text = DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding.codec()))
        .bom_override(true)
        .build(open(path)?);
    // Rows end at LF and a CR is trimmed as space, which keeps the count of lines right for both kinds of file.
    let mut builder = csv::ReaderBuilder::new();
    let mut reader = builder
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .terminator(csv::Terminator::Any(b'\n'))
        .from_reader(text.chain(&b"\n"[..]).take(MAX_ROW_BYTES));
    let mut record = csv::StringRecord::new();
    loop {
        let first_line = reader.position().line();
        reader.get_mut().set_limit(MAX_ROW_BYTES);
        let has_row = reader.read_record(&mut record);
        if reader.get_ref().limit() == 0 {
            return Err(SheetError::at(first_line, SheetProblem::LineTooLong));
        } else if !has_row.map_err(|error| SheetError::unreadable(path, error))? {
            return Ok(());
        }
        let breaks = u64::try_from(record.as_slice().lines().skip(1).count()).unwrap_or(0);
        let line = reader.position().line().saturating_sub(1 + breaks);
        if record.iter().any(|cell| {
            cell.split_once('\n')
                .is_some_and(|(_, below)| below.contains(char::from(delimiter)))
        }) {
            return Err(SheetError::at(line, SheetProblem::OpenQuote));
        }
        if record
            .iter()
            .any(|cell| cell.trim().contains('\r') && !cell.contains('\n'))
        {
            return Err(SheetError::at(line, SheetProblem::MacintoshLines));
        }
        give(each, line, record.iter())?;
    }
}

/// The first sheet. Its table of distinct texts is held in memory, and its rows are not.
pub(super) fn workbook(path: &Path, each: Each<'_>) -> Result<(), SheetError> {
    super::workbook_size::check(path, open(path)?)?;
    let unreadable = |error| SheetError::unreadable(path, error);
    let mut book = Xlsx::new(BufReader::new(open(path)?)).map_err(unreadable)?;
    let first = book.sheet_names().into_iter().next().unwrap_or_default();
    let mut reader = book.worksheet_cells_reader(&first).map_err(unreadable)?;
    let (mut line, mut cells, mut bytes) = (0, Vec::<String>::new(), 0);
    while let Some(cell) = reader.next_cell().map_err(unreadable)? {
        let (row, column) = cell.get_position();
        if u64::from(row) + 1 != line {
            give(each, line, cells.drain(..))?;
            (line, bytes) = (u64::from(row) + 1, 0);
        }
        cells.resize(
            u16::try_from(column).unwrap_or(u16::MAX).into(),
            String::new(),
        );
        cells.push(match cell.get_value() {
            // Excel keeps 15 digits of a number, so a longer one is shown as ruined.
            DataRef::Float(number) if number.abs() >= 1e15 => {
                format!("{number:E}").replace('E', "E+")
            }
            DataRef::DateTime(time) => time
                .as_datetime()
                .map(|time| time.to_string())
                .unwrap_or_default(),
            other => calamine::Data::from(other.clone()).to_string(),
        });
        bytes += cells.last().map_or(0, String::len);
        if u64::try_from(bytes).is_ok_and(|bytes| bytes > MAX_ROW_BYTES) {
            return Err(SheetError::at(line, SheetProblem::RowTooLong));
        }
    }
    give(each, line, cells.into_iter())
}

/// Gives the `columns` of each line that starts with `prefix`. They count bytes, as such layouts do.
pub(super) fn fixed_width(
    path: &Path,
    encoding: Encoding,
    prefix: &str,
    columns: &[Range<usize>],
    each: Each<'_>,
) -> Result<(), SheetError> {
    let mut file = BufReader::new(open(path)?);
    for line in 1.. {
        let (mut row, mut bytes) = (file.by_ref().take(MAX_ROW_BYTES), Vec::new());
        if row
            .read_until(b'\n', &mut bytes)
            .map_err(|error| SheetError::unreadable(path, error))?
            == 0
        {
            break;
        } else if row.limit() == 0 {
            return Err(SheetError::at(line, SheetProblem::LineTooLong));
        }
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        if bytes.starts_with(prefix.as_bytes()) {
            let cell = |range: &Range<usize>| {
                bytes
                    .get(range.start..range.end.min(bytes.len()))
                    .unwrap_or_default()
            };
            let cells = columns.iter().map(cell).chain([bytes
                .trim_ascii()
                .split(u8::is_ascii_whitespace)
                .next()
                .unwrap_or_default()]);
            give(
                each,
                line,
                cells.map(|cell| encoding.codec().decode_without_bom_handling(cell).0),
            )?;
        }
    }
    Ok(())
}
