//! The right amount where purchases depend on each other. Every figure was worked out by hand.

mod access;
mod books;
mod old_rows;
mod renewals;
mod upgrades;
