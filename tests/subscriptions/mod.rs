//! Cards, renewals and changes.

mod cards;
mod changes;
mod charges;
mod dunning;
mod notices;
mod plans;
mod portal;
mod renewals;
mod wallets;
mod year;
