//! A file whose columns are found by the names in its header.

use std::path::PathBuf;

use super::rows::{Each, Row, delimited, plain, workbook};
use super::{Encoding, SheetError};
use crate::domain::messages::SheetProblem;

/// A title may stand above the header, but not for longer than this.
const HEADER_WITHIN_ROWS: u64 = 50;

const USUAL_DELIMITERS: [u8; 3] = *b",\t;";

/// A delimited or xlsx file.
#[derive(Clone)]
pub(crate) struct Table {
    pub path: PathBuf,
    pub encoding: Encoding,
    /// Without one, the first of [`USUAL_DELIMITERS`] under which the header appears.
    pub delimiter: Option<u8>,
}

/// One character, or `tab`.
pub(crate) fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" => Ok(b'\t'),
        &[byte] => Ok(byte),
        _ => Err("must be one ASCII character, or `tab`"),
    }
}

/// What a header has.
pub(crate) struct Headings {
    /// For each of the columns that were asked for.
    pub is_there: Vec<bool>,
    pub others: Vec<String>,
}

/// Gives each row below the header, with its cells in the order of `columns`. The header is the
/// first row that has the first `required` of them, in any order. A last cell holds the row's first
/// text, which is where a total says what it is.
pub(crate) fn read(
    table: &Table,
    columns: &[&str],
    required: usize,
    each: Each<'_>,
) -> Result<Headings, SheetError> {
    let is_workbook = table
        .path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("xlsx"));
    let [first, others @ ..] = USUAL_DELIMITERS;
    let mut attempt = |delimiter| {
        let mut lacking = columns.iter().take(required).copied().collect();
        let result = read_by(
            table,
            (!is_workbook).then_some(delimiter),
            columns,
            &mut lacking,
            each,
        );
        (lacking.len(), result)
    };
    // No row is given before a header is found. Without one, the attempt that came nearest says why.
    let mut nearest = attempt(table.delimiter.unwrap_or(first));
    for delimiter in others {
        if nearest.0 > 0 && table.delimiter.is_none() && !is_workbook {
            nearest = std::cmp::min_by_key(nearest, attempt(delimiter), |&(lacking, _)| lacking);
        }
    }
    nearest.1
}

/// `delimiter` is `None` for a workbook. `fewest_lacking` starts as the required columns, and ends
/// as those that the best header lacks.
fn read_by<'a>(
    Table { path, encoding, .. }: &Table,
    delimiter: Option<u8>,
    columns: &[&'a str],
    fewest_lacking: &mut Vec<&'a str>,
    each: Each<'_>,
) -> Result<Headings, SheetError> {
    let (required, is_workbook) = (fewest_lacking.len(), delimiter.is_none());
    let wanted: Vec<_> = columns.iter().map(|name| plain(name)).collect();
    let mut header = None::<Header>;
    let no_header = |lacking: &[&str]| {
        SheetError::File(SheetProblem::NoHeader {
            lacking: lacking.iter().map(|&name| name.to_owned()).collect(),
        })
    };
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
            if lacking.len() < fewest_lacking.len() {
                *fewest_lacking = lacking;
            }
            if !fewest_lacking.is_empty() {
                return if row.line > HEADER_WITHIN_ROWS {
                    Err(no_header(fewest_lacking))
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
                    SheetProblem::ColumnTwice {
                        column: (*twice).to_owned(),
                    },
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
            return Err(SheetError::at(row.line, SheetProblem::TooManyCells));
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
    match delimiter {
        None => workbook(path, &mut below_header)?,
        _ if path
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("xls")) =>
        {
            return Err(SheetError::File(SheetProblem::OldFormat));
        }
        Some(delimiter) => delimited(path, *encoding, delimiter, &mut below_header)?,
    }
    header
        .map(|header| Headings {
            is_there: header.places.iter().map(Option::is_some).collect(),
            others: header.others,
        })
        .ok_or_else(|| no_header(fewest_lacking))
}

struct Header {
    places: Vec<Option<usize>>,
    width: usize,
    others: Vec<String>,
}
