//! The rows of a delimited, fixed-width or xlsx file, as trimmed text. Empty rows are left out.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;

use calamine::{DataRef, Reader, Xlsx};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::{Encoding, SheetError};

/// A title may stand above the header, but not for longer than this.
const HEADER_WITHIN_ROWS: u64 = 50;

pub(super) struct Row {
    pub line: u64,
    pub cells: Vec<String>,
}

type Each<'a> = &'a mut dyn FnMut(Row) -> Result<(), SheetError>;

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
        return Err(SheetError::at(
            line,
            "is not in the encoding that was named. For a CSV from Korean Excel pass --encoding cp949",
        ));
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

/// Gives each row below the header, with its cells in the order of `columns`. The header is the
/// first row that has all of them, in any order, case and spacing. A last cell holds the row's first
/// text, which is where a total says what it is.
pub(super) fn table(
    path: &Path,
    encoding: Encoding,
    delimiter: u8,
    columns: &[&str],
    each: Each<'_>,
) -> Result<(), SheetError> {
    let same = |cell: &str, name: &str| {
        let plain = |text: &str| {
            text.chars()
                .filter(|c| !c.is_whitespace() && *c != '_')
                .flat_map(char::to_lowercase)
                .collect::<String>()
        };
        plain(cell) == plain(name)
    };
    let no_header = || {
        SheetError::File(format!(
            "no row near the top has all of the columns {}. Check the column map and its `delimiter`",
            columns.join(", ")
        ))
    };
    let mut places: Option<Vec<usize>> = None;
    let mut below_header = |row: Row| {
        let Some(places) = &places else {
            let place = |name: &&str| row.cells.iter().position(|cell| same(cell, name));
            places = columns.iter().map(place).collect();
            if let Some(twice) = columns.iter().find(|name| {
                places.is_some() && row.cells.iter().filter(|cell| same(cell, name)).count() > 1
            }) {
                return Err(SheetError::at(
                    row.line,
                    format!("has the column {twice} twice"),
                ));
            }
            return if places.is_none() && row.line > HEADER_WITHIN_ROWS {
                Err(no_header())
            } else {
                Ok(())
            };
        };
        let picked = places
            .iter()
            .map(|&at| row.cells.get(at))
            .chain([row.cells.iter().find(|cell| !cell.is_empty())]);
        each(Row {
            line: row.line,
            cells: picked
                .map(|cell| cell.cloned().unwrap_or_default())
                .collect(),
        })
    };
    match path
        .extension()
        .map(|extension| extension.to_ascii_lowercase())
    {
        Some(extension) if extension == "xlsx" => workbook(path, &mut below_header)?,
        Some(extension) if extension == "xls" => {
            return Err(SheetError::File(
                "an .xls file is the old format, or a web page. Save it as .xlsx or CSV".to_owned(),
            ));
        }
        _ => delimited(path, encoding, delimiter, &mut below_header)?,
    }
    places.map(drop).ok_or_else(no_header)
}

fn delimited(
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
        .from_reader(text.chain(&b"\n"[..]));
    let mut record = csv::StringRecord::new();
    while reader
        .read_record(&mut record)
        .map_err(|error| SheetError::unreadable(path, error))?
    {
        give(
            each,
            reader.position().line().saturating_sub(1),
            record.iter(),
        )?;
    }
    Ok(())
}

/// The first sheet. Its table of distinct texts is held in memory, and its rows are not.
fn workbook(path: &Path, each: Each<'_>) -> Result<(), SheetError> {
    let unreadable = |error| SheetError::unreadable(path, error);
    let mut book = Xlsx::new(BufReader::new(open(path)?)).map_err(unreadable)?;
    let first = book.sheet_names().into_iter().next().unwrap_or_default();
    let mut reader = book.worksheet_cells_reader(&first).map_err(unreadable)?;
    let (mut line, mut cells) = (0, Vec::<String>::new());
    while let Some(cell) = reader.next_cell().map_err(unreadable)? {
        let (row, column) = cell.get_position();
        if u64::from(row) + 1 != line {
            give(each, line, cells.drain(..))?;
            line = u64::from(row) + 1;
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
    for (bytes, line) in BufReader::new(open(path)?).split(b'\n').zip(1..) {
        let bytes = bytes.map_err(|error| SheetError::unreadable(path, error))?;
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
