//! The built-in validators, one rule a file. Each registers itself.

mod amount;
mod card;
mod duplicate;
mod lesson;
mod status;
