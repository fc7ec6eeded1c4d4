//! What operators and support do.

mod access_and_pages;
mod actions;
mod administration;
mod korean;
mod safeguards;
mod second_factor;
mod subscriptions;
mod support_desk;
mod uploads;
