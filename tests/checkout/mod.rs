//! From an order to its payment, and the pages on the way.

mod buyer_details;
mod coupons;
mod installments;
mod orders;
mod pages;
mod toss;
mod toss_widget;
mod virtual_accounts;
mod windows;
