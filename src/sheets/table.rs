//! A file whose columns are found by the names in its header.

use std::path::PathBuf;

use super::rows::{Each, Row, delimited, plain, workbook};
use super::{Encoding, SheetError};

/// A title may stand above the header, but not for longer than this.
const HEADER_WITHIN_ROWS: u64 = 50;

/// A delimited or xlsx file.
#[derive(Clone)]
pub(crate) struct Table {
    pub path: PathBuf,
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

/// Gives each row below the header, with its cells in the order of `columns`. The header is the
/// first row that has the first `required` of them, in any order. A last cell holds the row's first
/// text, which is where a total says what it is. The result is the header's other names.
pub(super) fn read(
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
    let mut header = None::<Header>;
    let mut fewest_lacking = columns.iter().take(required).copied().collect::<Vec<_>>();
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
