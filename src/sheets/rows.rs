//! The rows of a delimited, fixed-width or xlsx file, as trimmed text. Empty rows are left out.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;
use unicode_normalization::UnicodeNormalization;

use calamine::{DataRef, Reader, Xlsx};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::{Encoding, SheetError};

/// A title may stand above the header, but not for longer than this.
const HEADER_WITHIN_ROWS: u64 = 50;

#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct Row {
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
            "is not in the encoding that was named. A plain CSV from Korean Excel needs --encoding cp949, and a \"CSV UTF-8\" needs none",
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

/// A delimited or xlsx file.
#[derive(Clone)]
pub(crate) struct Table {
    pub path: std::path::PathBuf,
    pub encoding: Encoding,
    pub delimiter: u8,
}

/// One character, or `tab`.
pub(crate) fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" => Ok(b'\t'),
        &[byte] => Ok(byte),
        _ => Err("must be one ASCII character, or `tab`"),
    }
}

/// A header or a word, without its case, spacing and punctuation.
pub(super) fn plain(text: &str) -> String {
    text.nfc()
        .filter(|c| !c.is_whitespace() && !"_-".contains(*c))
        .flat_map(char::to_lowercase)
        .collect()
}

/// Gives each row below the header, with its cells in the order of `columns`. The header is the
/// first row that has the first `required` of them, in any order. A last cell holds the row's first
/// text, which is where a total says what it is. The result is the header's other names.
pub(super) fn table(
    table: &Table,
    columns: &[&str],
    required: usize,
    each: Each<'_>,
) -> Result<Vec<String>, SheetError> {
    let Table {
        path,
        encoding,
        delimiter,
    } = table;
    let wanted: Vec<_> = columns.iter().map(|name| plain(name)).collect();
    let (mut header, mut fewest_lacking) = (
        None::<Header>,
        columns.iter().take(required).copied().collect::<Vec<_>>(),
    );
    let no_header = |lacking: &[&str]| {
        SheetError::File(format!(
            "no row near the top is a header with {}. The file may be empty, have other names, or need another --delimiter (in a column map, `delimiter`)",
            lacking.join(", ")
        ))
    };
    let extension = path
        .extension()
        .map(|extension| extension.to_ascii_lowercase());
    let is_workbook = extension
        .as_ref()
        .is_some_and(|extension| extension == "xlsx");
    let mut below_header = |row: Row| {
        let Some(Header { places, width, .. }) = &header else {
            let names: Vec<_> = row.cells.iter().map(|cell| plain(cell)).collect();
            let places: Vec<_> = wanted
                .iter()
                .map(|wanted| names.iter().position(|name| name == wanted))
                .collect();
            let lacking: Vec<_> = columns
                .iter()
                .zip(&places)
                .take(required)
                .filter(|(_, place)| place.is_none())
                .map(|(&name, _)| name)
                .collect();
            if !lacking.is_empty() {
                if lacking.len() < fewest_lacking.len() {
                    fewest_lacking = lacking;
                }
                return if row.line > HEADER_WITHIN_ROWS {
                    Err(no_header(&fewest_lacking))
                } else {
                    Ok(())
                };
            }
            if let Some((twice, _)) = columns
                .iter()
                .zip(&wanted)
                .find(|&(_, wanted)| names.iter().filter(|&name| name == wanted).count() > 1)
            {
                return Err(SheetError::at(
                    row.line,
                    format!("has the column {twice} twice"),
                ));
            }
            let others = row
                .cells
                .into_iter()
                .filter(|cell| !cell.is_empty() && !wanted.contains(&plain(cell)))
                .collect();
            header = Some(Header {
                places,
                width: names.len(),
                others,
            });
            return Ok(());
        };
        if row
            .cells
            .iter()
            .skip(*width)
            .any(|cell| !is_workbook || !cell.is_empty())
        {
            return Err(SheetError::at(
                row.line,
                "has more cells than the header. A value with a comma, such as 39,000, needs double quotes",
            ));
        }
        let picked = places
            .iter()
            .map(|&at| row.cells.get(at?))
            .chain([row.cells.iter().find(|cell| !cell.is_empty())]);
        each(Row {
            line: row.line,
            cells: picked
                .map(|cell| cell.cloned().unwrap_or_default())
                .collect(),
        })
    };
    match extension {
        _ if is_workbook => workbook(path, &mut below_header)?,
        Some(extension) if extension == "xls" => {
            return Err(SheetError::File(
                "an .xls file is the old format, or a web page. Save it as .xlsx or CSV".to_owned(),
            ));
        }
        _ => delimited(path, *encoding, *delimiter, &mut below_header)?,
    }
    header
        .map(|header| header.others)
        .ok_or_else(|| no_header(&fewest_lacking))
}

struct Header {
    places: Vec<Option<usize>>,
    width: usize,
    others: Vec<String>,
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
        let breaks = u64::try_from(record.as_slice().lines().skip(1).count()).unwrap_or(0);
        let line = reader.position().line().saturating_sub(1 + breaks);
        if record.iter().any(|cell| {
            cell.split_once('\n')
                .is_some_and(|(_, below)| below.contains(char::from(delimiter)))
        }) {
            return Err(SheetError::at(
                line,
                "has a cell that runs on into the lines below. Close its double quote, or take its line breaks out",
            ));
        }
        if record
            .iter()
            .any(|cell| cell.trim().contains('\r') && !cell.contains('\n'))
        {
            return Err(SheetError::at(
                line,
                "ends in a carriage return alone, as in \"CSV (Macintosh)\". Save the file as \"CSV UTF-8\"",
            ));
        }
        give(each, line, record.iter())?;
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
