//! Reads any gateway's settlement table, through a map of its columns.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use serde::Deserialize;

use super::rows::{self, Row};
use super::settlement_line::{Each, fee_of};
use super::table::{self, Table};
use super::{Encoding, SheetError, values};
use crate::domain::ids::OrderId;
use crate::domain::line::{Clearing, Entry, Line};
use crate::domain::messages::SheetProblem;
use crate::domain::text_enum::text_enum;

const TOTAL_WORDS: &[&str] = &[
    "합계",
    "총계",
    "소계",
    "총합계",
    "계",
    "total",
    "subtotal",
    "grandtotal",
    "sum",
];

pub(crate) const SALE_WORDS: &[&str] = &["승인", "매출", "결제", "정상"];
pub(crate) const REFUND_WORDS: &[&str] = &["취소", "부분취소", "승인취소", "매입취소", "환불"];

/// `docs/books.md` describes it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ColumnMap {
    columns: BTreeMap<Field, Place>,
    delimiter: Option<String>,
    #[serde(default)]
    record_prefix: String,
    sale_words: Option<Vec<String>>,
    refund_words: Option<Vec<String>>,
    /// Whether an error names a column by its header, for someone who has seen no map.
    #[serde(skip)]
    blames_headers: bool,
}

text_enum! {
    pub(crate) enum Field {
        OrderId = "order_id",
        Amount = "amount",
        Kind = "kind",
        Fee = "fee",
        Vat = "vat",
        Net = "net",
        DepositDate = "deposit_date",
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a header's name, or [first byte, last byte]")]
enum Place {
    Header(String),
    Bytes(usize, usize),
}

/// Gives the file's headings that the map does not name.
pub(super) fn read(
    path: &Path,
    map: &ColumnMap,
    encoding: Encoding,
    each: Each<'_>,
) -> Result<Vec<String>, SheetError> {
    // Signed and unsigned, since a total row may be either: of all rows, and of those since the last total.
    let mut sums = [0_i64; 4];
    let mut on_row = |row: Row| match map
        .line(&row)
        .map_err(|problem| SheetError::at(row.line, problem))?
    {
        Parsed::Line(line) => {
            let signed = line.entry.signed();
            sums.iter_mut()
                .zip([signed, signed.abs(), signed, signed.abs()])
                .for_each(|(sum, amount)| *sum = sum.saturating_add(amount));
            each(line)
        }
        Parsed::Total(Some(total)) if !sums.contains(&total) => Err(SheetError::at(
            row.line,
            SheetProblem::WrongTotal {
                total,
                sum: sums[0],
            },
        )),
        Parsed::Total(_) => {
            (sums[2], sums[3]) = (0, 0);
            Ok(())
        }
    };
    let headers: Option<Vec<_>> = map.columns.values().map(Place::header).collect();
    let ranges: Option<Vec<_>> = map.columns.values().map(Place::bytes).collect();
    let delimiter = map
        .delimiter
        .as_deref()
        .map(table::delimiter)
        .transpose()
        .ok();
    match (headers, ranges, delimiter) {
        (Some(headers), _, Some(delimiter)) => {
            let table = Table {
                path: path.into(),
                encoding,
                delimiter,
            };
            Ok(table::read(&table, &headers, headers.len(), &mut on_row)?.others)
        }
        (_, Some(ranges), _) => {
            rows::fixed_width(path, encoding, &map.record_prefix, &ranges, &mut on_row)
                .map(|()| Vec::new())
        }
        _ => Err(SheetError::file(
            "the column map needs all headers and an ASCII `delimiter`, \
             or all byte ranges that count from 1",
        )),
    }
}

enum Parsed {
    Line(Line),
    Total(Option<i64>),
}

impl Place {
    fn header(&self) -> Option<&str> {
        if let Self::Header(name) = self {
            Some(name)
        } else {
            None
        }
    }

    fn bytes(&self) -> Option<Range<usize>> {
        if let &Self::Bytes(first, last) = self {
            Some(first.checked_sub(1)?..last)
        } else {
            None
        }
    }
}

impl ColumnMap {
    pub(crate) fn of_headers(
        headers: impl IntoIterator<Item = (Field, String)>,
        sale_words: Option<Vec<String>>,
        refund_words: Option<Vec<String>>,
    ) -> Self {
        Self {
            columns: headers
                .into_iter()
                .map(|(field, name)| (field, Place::Header(name)))
                .collect(),
            delimiter: None,
            record_prefix: String::new(),
            sale_words,
            refund_words,
            blames_headers: true,
        }
    }

    pub(crate) fn load(path: &Path) -> Result<Self, SheetError> {
        let text =
            std::fs::read_to_string(path).map_err(|error| SheetError::unreadable(path, error))?;
        let map: Self =
            toml::from_str(&text).map_err(|error| SheetError::unreadable(path, error))?;
        if let Some((field, _)) = map.columns.iter().find(|(_, place)| {
            place
                .header()
                .is_some_and(|name| rows::plain(name).is_empty())
        }) {
            return Err(SheetError::file(format!(
                "the column map's `{field}` is empty. Name its header, or take it out"
            )));
        }
        match [Field::OrderId, Field::Amount]
            .iter()
            .find(|field| !map.columns.contains_key(field))
        {
            Some(field) => Err(SheetError::file(format!(
                "the column map needs `{field}` under [columns]"
            ))),
            None => Ok(map),
        }
    }

    fn line(&self, row: &Row) -> Result<Parsed, SheetProblem> {
        let cell = |field| {
            self.columns
                .keys()
                .zip(&row.cells)
                .find(|&(&known, _)| known == field)
                .map(|(_, cell)| cell.as_str())
        };
        let filled = |field| cell(field).filter(|cell| !["", "-"].contains(cell));
        let named = |field: Field| {
            let header = self
                .columns
                .get(&field)
                .and_then(Place::header)
                .filter(|_| self.blames_headers);
            move |problem: SheetProblem| problem.in_column(header.unwrap_or(field.as_str()))
        };
        let won = |field| {
            filled(field)
                .map(values::amount)
                .transpose()
                .map_err(named(field))
        };
        let says_total = |cell: &String| {
            TOTAL_WORDS.contains(
                &rows::plain(cell)
                    .replace(|c: char| !c.is_alphabetic(), "")
                    .as_str(),
            )
        };
        if row.cells.last().is_some_and(says_total)
            && filled(Field::OrderId)
                .is_none_or(|id| id.parse::<OrderId>().is_err() || says_total(&id.to_owned()))
        {
            return Ok(Parsed::Total(won(Field::Amount)?));
        }
        let order_id = values::id(cell(Field::OrderId).unwrap_or_default())
            .map_err(named(Field::OrderId))?
            .to_owned();
        let written =
            won(Field::Amount)?.ok_or_else(|| named(Field::Amount)(SheetProblem::Empty))?;
        let amount = match cell(Field::Kind) {
            Some(word) if self.is_refund(word).map_err(named(Field::Kind))? => -written.abs(),
            _ => written,
        };
        let charged = won(Field::Fee)?
            .map(|fee| Ok::<_, SheetProblem>(fee.abs() + won(Field::Vat)?.unwrap_or(0).abs()))
            .transpose()?;
        let on = filled(Field::DepositDate)
            .map(values::date)
            .transpose()
            .map_err(named(Field::DepositDate))?;
        // With a column for the deposit's date, an empty cell there means "not yet".
        let fee = fee_of(amount, charged, won(Field::Net)?)?
            .filter(|_| on.is_some() || cell(Field::DepositDate).is_none());
        Ok(Parsed::Line(Line {
            order_id,
            transaction_id: None,
            entry: Entry::of(amount),
            clearing: fee.map(|fee| Clearing { fee, on }),
        }))
    }

    fn is_refund(&self, word: &str) -> Result<bool, SheetProblem> {
        let word = rows::plain(word);
        let among = |own: &Option<Vec<String>>, usual: &[&str]| match own {
            Some(own) => own.iter().any(|listed| rows::plain(listed) == word),
            None => usual.contains(&word.as_str()),
        };
        match (
            among(&self.sale_words, SALE_WORDS),
            among(&self.refund_words, REFUND_WORDS),
        ) {
            (sale, refund) if sale != refund => Ok(refund),
            _ => Err(SheetProblem::UnknownKind { word }),
        }
    }
}
