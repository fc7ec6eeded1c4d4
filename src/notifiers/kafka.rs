//! Kafka, through librdkafka.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::future::try_join_all;
use rdkafka::ClientConfig;
use rdkafka::producer::{FutureProducer, FutureRecord};

use crate::config::{self, ConfigError};
use crate::store::resources::Event;

pub(crate) struct Kafka {
    producer: FutureProducer,
    topic: String,
}

#[derive(Debug, thiserror::Error)]
#[error("Kafka did not take an event: {0}")]
pub(crate) struct KafkaError(rdkafka::error::KafkaError);

impl Kafka {
    pub(crate) fn new(config: &config::Kafka) -> Result<Self, ConfigError> {
        let mut client = ClientConfig::new();
        // The partitioner is the Java client's, so that other producers agree on a customer's partition.
        client
            .set("message.timeout.ms", "20000")
            .set("partitioner", "murmur2_random");
        for (name, value) in &config.properties {
            // Neither a bare TOML key nor a variable's name can have a dot.
            client.set(name.replace('_', "."), value.expose());
        }
        let producer = client
            .set("bootstrap.servers", &config.brokers)
            .set("enable.idempotence", "true")
            .create();
        let producer = producer.map_err(|error| match error {
            // Its own words would repeat the value.
            rdkafka::error::KafkaError::ClientConfig(_, _, name, _) => {
                ConfigError::setting("kafka.properties", format!("librdkafka refuses `{name}`"))
            }
            other => ConfigError::setting("kafka", other.to_string()),
        })?;
        Ok(Self {
            producer,
            topic: config.topic.clone(),
        })
    }

    /// A customer's event is sent only once their last one is acknowledged, so no failure can put
    /// them out of order. After an error some may have been sent, and will be again.
    pub(crate) async fn publish(&self, events: &[Event]) -> Result<(), KafkaError> {
        let mut by_customer = HashMap::<&str, Vec<&Event>>::new();
        for event in events {
            by_customer
                .entry(&event.customer_id)
                .or_default()
                .push(event);
        }
        try_join_all(
            by_customer
                .into_values()
                .map(|events| self.in_order(events)),
        )
        .await
        .map(drop)
    }

    async fn in_order(&self, events: Vec<&Event>) -> Result<(), KafkaError> {
        for event in events {
            let payload = serde_json::json!(event).to_string();
            let record = FutureRecord::to(&self.topic)
                .key(&event.customer_id)
                .payload(&payload);
            self.producer
                .send(record, Duration::ZERO)
                .await
                .map_err(|(error, _)| KafkaError(error))?;
        }
        Ok(())
    }
}
