//! The built-in processors, one payment type a file. Each registers itself.

mod billing;
mod course;
mod extension;
mod first_billing;
mod lesson_pack;
mod lump_sum;
mod trial;
mod upgrade;
