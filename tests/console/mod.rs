//! What operators and support do.

mod access_and_pages;
mod actions;
mod support_desk;
