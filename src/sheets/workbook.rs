//! Writes an `.xlsx` file a row at a time, through temporary files, so that memory does not grow with it.
//! Every text is stored as a text, so none can be a formula.

use std::fs::File;
use std::io::Seek;

use chrono::{Datelike, NaiveDate, NaiveDateTime, Timelike};
use rust_xlsxwriter::{ExcelDateTime, Format, Worksheet, XlsxError};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use super::SheetError;
use crate::domain::calendar::{Timestamp, in_seoul};
use crate::domain::money::{Currency, Money};

/// Excel's limit is 1,048,576. A longer sheet goes on in another.
const MOST_ROWS: u32 = 1_000_000;
const ROWS_A_BATCH: usize = 1_000;

pub(crate) enum Cell {
    Empty,
    Text(String),
    Amount(Money),
    Day(NaiveDate),
    Time(NaiveDateTime),
}

/// Makes a row of anything that can be a [`Cell`].
macro_rules! cells {
    ($($cell:expr),* $(,)?) => { vec![$($crate::sheets::workbook::Cell::from($cell)),*] };
}
pub(crate) use cells;

macro_rules! cell_from {
    ($($type:ty => $cell:expr),+) => {$(
        impl From<$type> for Cell {
            fn from(value: $type) -> Self {
                $cell(value)
            }
        }
    )+};
}

cell_from!(
    String => Self::Text,
    &str => |text: &str| Self::Text(text.to_owned()),
    Money => Self::Amount,
    i64 => |won| Self::Amount(Money::won(won)),
    NaiveDate => Self::Day,
    Timestamp => |time| Self::Time(in_seoul(time))
);

impl<T: Into<Self>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}

enum Part {
    Sheet(&'static str, &'static [&'static str]),
    Row { cells: Vec<Cell>, is_bold: bool },
}

/// Hands its rows to a thread that may block.
pub(crate) struct Workbook {
    batch: Vec<Part>,
    batches: mpsc::Sender<Vec<Part>>,
    writing: JoinHandle<Result<File, XlsxError>>,
}

impl Workbook {
    pub(crate) fn new() -> Self {
        let (batches, to_write) = mpsc::channel(2);
        Self {
            batch: Vec::new(),
            batches,
            writing: tokio::task::spawn_blocking(|| write(to_write)),
        }
    }

    /// Starts a sheet. With `headings` it is one table, whose first row stays in view.
    pub(crate) fn sheet(&mut self, name: &'static str, headings: &'static [&'static str]) {
        self.batch.push(Part::Sheet(name, headings));
    }

    pub(crate) fn bold(&mut self, cells: Vec<Cell>) {
        self.batch.push(Part::Row {
            cells,
            is_bold: true,
        });
    }

    /// An empty row, a title, and the headings of a table below it.
    pub(crate) fn section(&mut self, title: &str, headings: &[&str]) {
        self.bold(Vec::new());
        self.bold(cells![title]);
        self.bold(headings.iter().map(|&heading| heading.into()).collect());
    }

    pub(crate) async fn row(&mut self, cells: Vec<Cell>) {
        self.batch.push(Part::Row {
            cells,
            is_bold: false,
        });
        if self.batch.len() >= ROWS_A_BATCH {
            self.send().await;
        }
    }

    /// If the writer has failed, `finish` gives its error.
    async fn send(&mut self) {
        self.batches
            .send(std::mem::take(&mut self.batch))
            .await
            .ok();
    }

    /// The file has no name, and is gone when it is closed.
    pub(crate) async fn finish(mut self) -> Result<File, SheetError> {
        self.send().await;
        drop(self.batches);
        let failed = |error: &dyn std::fmt::Display| {
            SheetError::file(format!("cannot write the workbook: {error}"))
        };
        (self.writing.await)
            .map_err(|error| failed(&error))?
            .map_err(|error| failed(&error))
    }
}

/// For a plain row, and for a bold one.
struct Formats {
    text: Format,
    whole: Format,
    cents: Format,
    day: Format,
    time: Format,
}

impl Formats {
    fn new(base: &Format) -> Self {
        let with = |layout| base.clone().set_num_format(layout);
        Self {
            text: with("@"),
            whole: with("#,##0"),
            cents: with("#,##0.00"),
            day: with("yyyy-mm-dd"),
            time: with("yyyy-mm-dd hh:mm"),
        }
    }
}

fn write(mut batches: mpsc::Receiver<Vec<Part>>) -> Result<File, XlsxError> {
    let mut book = rust_xlsxwriter::Workbook::new();
    let (plain, bold) = (
        Formats::new(&Format::new()),
        Formats::new(&Format::new().set_bold()),
    );
    let (mut name, mut headings, mut page, mut row) = ("", &[][..], 1, 0);
    for part in std::iter::from_fn(|| batches.blocking_recv()).flatten() {
        match part {
            Part::Sheet(new_name, new_headings) => {
                (name, headings, page) = (new_name, new_headings, 1);
                row = start_sheet(&mut book, name, headings, &bold)?;
            }
            Part::Row { cells, is_bold } => {
                if row > MOST_ROWS {
                    page += 1;
                    row = start_sheet(&mut book, &format!("{name} {page}"), headings, &bold)?;
                }
                if let Some(sheet) = book.worksheets_mut().last_mut() {
                    write_row(sheet, row, cells, if is_bold { &bold } else { &plain })?;
                }
                row += 1;
            }
        }
    }
    let mut file = tempfile::tempfile()?;
    book.save_to_writer(&mut file)?;
    file.rewind()?;
    Ok(file)
}

/// Gives its first free row.
fn start_sheet(
    book: &mut rust_xlsxwriter::Workbook,
    name: &str,
    headings: &[&str],
    bold: &Formats,
) -> Result<u32, XlsxError> {
    let sheet = book.add_worksheet_with_constant_memory()?.set_name(name)?;
    sheet.set_column_range_width(0, 20, 18)?;
    let taken = u32::from(!headings.is_empty());
    sheet.set_freeze_panes(taken, 0)?;
    write_row(
        sheet,
        0,
        headings.iter().map(|&heading| heading.into()).collect(),
        bold,
    )?;
    Ok(taken)
}

#[expect(
    clippy::as_conversions,
    reason = "amounts are far inside the integers that a float holds exactly"
)]
fn write_row(
    sheet: &mut Worksheet,
    row: u32,
    cells: Vec<Cell>,
    formats: &Formats,
) -> Result<(), XlsxError> {
    let date = |day: NaiveDate| {
        ExcelDateTime::from_ymd(day.year() as u16, day.month() as u8, day.day() as u8)
    };
    for (cell, column) in cells.into_iter().zip(0..) {
        match cell {
            Cell::Empty => continue,
            Cell::Text(text) => sheet.write_string_with_format(row, column, text, &formats.text)?,
            Cell::Amount(money) if money.currency() == Currency::USD => sheet
                .write_number_with_format(
                    row,
                    column,
                    money.minor() as f64 / 100.0,
                    &formats.cents,
                )?,
            Cell::Amount(money) => {
                sheet.write_number_with_format(row, column, money.minor() as f64, &formats.whole)?
            }
            Cell::Day(day) => {
                sheet.write_datetime_with_format(row, column, date(day)?, &formats.day)?
            }
            Cell::Time(time) => {
                let time = date(time.date())?.and_hms(
                    time.hour() as u16,
                    time.minute() as u8,
                    time.second(),
                )?;
                sheet.write_datetime_with_format(row, column, time, &formats.time)?
            }
        };
    }
    Ok(())
}
