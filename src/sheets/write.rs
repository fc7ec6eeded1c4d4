//! CSV that Excel opens with Korean intact, and in which no text becomes a formula.

use serde::Serialize;
use serde_json::{Value, json};

fn would_be_a_formula(text: &str) -> bool {
    text.trim_start()
        .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
        || text.starts_with(['\t', '\r'])
}

/// A text as it was before [`rows`] wrote it.
pub(crate) fn without_formula_guard(text: &str) -> &str {
    text.strip_prefix('\'')
        .filter(|rest| would_be_a_formula(rest))
        .unwrap_or(text)
}

/// The byte-order mark, without which Excel reads the file as CP949, and the header.
pub(crate) fn header(columns: &[&str]) -> Vec<u8> {
    [
        "\u{feff}".as_bytes(),
        &record(columns.iter().map(|&column| column.to_owned())),
    ]
    .concat()
}

/// The fields of each row that `columns` names. A row that is a list has them in that order.
pub(crate) fn rows(columns: &[&str], rows: &[impl Serialize]) -> Vec<u8> {
    let cell = |value: Option<&Value>| match value {
        None | Some(Value::Null) => String::new(),
        Some(Value::String(text)) if would_be_a_formula(text) => format!("'{text}"),
        Some(Value::String(text)) => text.clone(),
        Some(other) => other.to_string(),
    };
    rows.iter()
        .map(|row| json!(row))
        .flat_map(|row| {
            record(
                columns
                    .iter()
                    .enumerate()
                    .map(|(at, column)| cell(row.get(column).or(row.get(at)))),
            )
        })
        .collect()
}

fn record(cells: impl Iterator<Item = String>) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .from_writer(Vec::new());
    // Writing to memory cannot fail.
    writer.write_record(cells).ok();
    writer.into_inner().unwrap_or_default()
}
