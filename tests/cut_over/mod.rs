//! Moving in from an old system, and back.

mod at_scale;
mod billing;
mod import;
mod import_files;
