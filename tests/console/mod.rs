//! What operators and support do.

mod access_and_pages;
mod actions;
mod korean;
mod safeguards;
mod support_desk;
