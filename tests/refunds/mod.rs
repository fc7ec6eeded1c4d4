//! Money that goes back.

mod cancels;
mod policies;
mod requests;
mod sequences;
mod stalled;
