//! Clients of the services that tell people and programs what happened.

pub(crate) mod endpoint;
pub(crate) mod first_tries;
#[cfg_attr(not(feature = "kafka"), path = "no_kafka.rs")]
pub(crate) mod kafka;
pub(crate) mod slack;
pub(crate) mod solapi;
