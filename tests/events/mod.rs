//! The event log and its deliveries.

mod endpoints;
#[cfg(feature = "kafka")]
mod kafka;
#[cfg(feature = "kafka")]
mod kafka_tls;
mod log;
