//! The accountant's workbook, in Korean. Its rows are the ledger's postings, so its totals are the ledger's.

mod bank;
mod sales;
mod summary;

use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;

use crate::domain::calendar::{Timestamp, day_of, whole_day};
use crate::domain::language::{Lang, Phrase};
use crate::domain::money::{Currency, Money};
use crate::domain::months::Months;
use crate::flows::{App, Error};
use crate::sheets::workbook::{Cell, Workbook, cells};

/// A workbook that is being written.
struct Writer<'a> {
    app: &'a App,
    book: Workbook,
    /// Up to now, if the months have not ended.
    span: Range<Timestamp>,
}

pub(crate) async fn write(app: &App, months: Months) -> Result<File, Error> {
    let (now, whole) = (app.store.now(), months.span());
    let mut writer = Writer {
        app,
        book: Workbook::new(),
        span: whole.start..whole.end.min(now),
    };
    let report = super::report::report(app, months, now).await?;
    writer.summary(months, &report, now).await?;
    writer.sales(true).await?;
    writer.sales(false).await?;
    writer.deposits().await?;
    writer.cash_receipts().await?;
    writer.payouts().await?;
    writer.undelivered().await?;
    writer.late_records(&report).await;
    Ok(writer.book.finish().await?)
}

fn korean(phrase: impl Phrase) -> String {
    phrase.say(Lang::Korean)
}

impl Writer<'_> {
    /// The span a day at a time, which bounds what is read at once.
    fn days(&self) -> Vec<Range<Timestamp>> {
        let days = day_of(self.span.start).iter_days().map(whole_day);
        days.take_while(|day| day.start < self.span.end)
            .map(|day| day.start..day.end.min(self.span.end))
            .collect()
    }
}

/// A table whose rows end in a currency and `N` amounts, which it adds up.
#[derive(Default)]
struct Table<const N: usize> {
    sums: BTreeMap<String, (Currency, [i64; N])>,
    texts: usize,
}

impl<const N: usize> Table<N> {
    async fn row(
        &mut self,
        book: &mut Workbook,
        texts: Vec<Cell>,
        currency: Currency,
        amounts: [i64; N],
    ) {
        let (_, sums) = self
            .sums
            .entry(currency.to_string())
            .or_insert((currency, [0; N]));
        sums.iter_mut()
            .zip(amounts)
            .for_each(|(sum, amount)| *sum += amount);
        self.texts = texts.len();
        book.row(with_amounts(texts, currency, amounts)).await;
    }

    /// Of the rows so far: one for each currency.
    fn total(&self, book: &mut Workbook, label: &str) {
        for &(currency, sums) in self.sums.values() {
            let mut texts = cells![label];
            texts.resize_with(self.texts, || Cell::Empty);
            book.bold(with_amounts(texts, currency, sums));
        }
    }
}

fn with_amounts<const N: usize>(
    mut row: Vec<Cell>,
    currency: Currency,
    amounts: [i64; N],
) -> Vec<Cell> {
    row.push(currency.to_string().into());
    row.extend(amounts.map(|minor| Money::new(minor, currency).into()));
    row
}
