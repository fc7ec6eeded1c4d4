//! The ledger, reconciliation and paying sellers.

mod audit;
mod deposits;
mod exports;
mod held;
mod ledger;
mod month;
mod reconcile;
mod reconcile_files;
mod settlement;
mod subscriptions;
mod three_months;
mod withholding;

use std::collections::BTreeMap;
use std::io::Cursor;

use calamine::{Data, Reader, Xlsx};

pub use self::reconcile_files::inicis_feed;
use crate::support::*;

/// On 1 April, with no holiday to come.
fn marketplace() -> Shop {
    let shop = shop_in_april();
    shop.db
        .run("DELETE FROM holidays; INSERT INTO holidays (day) VALUES ('2999-01-01')");
    shop
}

/// Each sheet's rows, as another library than the writer's reads them. No cell may be a formula.
fn sheets(reply: &Reply) -> BTreeMap<String, Vec<Vec<Data>>> {
    let mut book =
        Xlsx::new(Cursor::new(&reply.bytes)).unwrap_or_else(|_| panic!("{}", reply.text));
    let read = |name: String| {
        assert_eq!(
            book.worksheet_formula(&name).unwrap().used_cells().count(),
            0
        );
        let rows = book
            .worksheet_range(&name)
            .unwrap()
            .rows()
            .map(<[Data]>::to_vec)
            .collect();
        (name, rows)
    };
    Xlsx::new(Cursor::new(&reply.bytes))
        .unwrap()
        .sheet_names()
        .into_iter()
        .map(read)
        .collect()
}

/// The numbers of the first row that starts with `label`, with spaces between.
#[track_caller]
fn numbers(rows: &[Vec<Data>], label: &str) -> String {
    let row = rows
        .iter()
        .find(|row| row[0] == *label)
        .unwrap_or_else(|| panic!("no {label} in {rows:?}"));
    let numbers = row.iter().filter(|cell| matches!(cell, Data::Float(_)));
    numbers.map(Data::to_string).collect::<Vec<_>>().join(" ")
}
