//! The event log and its deliveries.

mod endpoints;
#[cfg(feature = "kafka")]
mod kafka;
mod log;
