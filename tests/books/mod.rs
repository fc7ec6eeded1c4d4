//! The ledger, reconciliation and paying sellers.

mod audit;
mod ledger;
mod month;
mod reconcile;
mod reconcile_files;
mod settlement;
