//! Stands in for `kafka.rs` in a build without the `kafka` feature. No value of it can exist.

use crate::config::{self, ConfigError};
use crate::store::resources::Event;

pub(crate) enum Kafka {}

#[derive(Debug, thiserror::Error)]
pub(crate) enum KafkaError {}

impl Kafka {
    pub(crate) fn new(_: &config::Kafka) -> Result<Self, ConfigError> {
        Err(ConfigError::setting(
            "kafka",
            "this build has no Kafka; build it with `--features kafka`",
        ))
    }

    pub(crate) async fn publish(&self, _: &[Event]) -> Result<(), KafkaError> {
        match *self {}
    }
}
