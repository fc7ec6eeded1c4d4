//! Keeps the books: closes each day, books what reaches the bank, and reports on a month.

pub(crate) mod closing;
pub(crate) mod deposits;
pub(crate) mod movements;
pub(crate) mod report;
pub(crate) mod workbook;
