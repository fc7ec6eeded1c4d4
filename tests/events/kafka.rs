//! Events through librdkafka, to its mock cluster.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::mocking::MockCluster;
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};

use crate::support::*;

const TOPIC: &str = "payments";

#[test]
fn each_customer_s_events_arrive_in_order_though_the_broker_goes_away() {
    let cluster = MockCluster::new(1).unwrap();
    cluster.create_topic(TOPIC, 3, 1).unwrap();
    let shop = Shop::build()
        .set("kafka.brokers", &cluster.bootstrap_servers())
        .set("kafka.topic", TOPIC);
    let shop = shop
        .set("kafka.properties.message_timeout_ms", "2000")
        .open();
    let buy = |product| {
        ["c1", "c2"].map(|customer| shop.buy_with(product, json!({ "customer_id": customer })))
    };
    let published = || {
        shop.db
            .column("SELECT value FROM settings WHERE name = 'cursor:kafka'")[0]
            .parse::<usize>()
            .unwrap()
    };
    let catch_up = || {
        until(|| {
            shop.pass(minutes(1));
            published() == shop.db.count("events")
        })
    };
    buy("rust");
    catch_up();

    cluster.broker_down(1).unwrap();
    buy("package");
    until(|| shop.log().contains("Kafka did not take an event"));
    assert_eq!(published(), 4);
    cluster.broker_up(1).unwrap();
    buy("sql");
    catch_up();

    let consumer: BaseConsumer = ClientConfig::new()
        .set("bootstrap.servers", cluster.bootstrap_servers())
        .set("group.id", "test")
        .create()
        .unwrap();
    let mut partitions = TopicPartitionList::new();
    (0..3).for_each(|partition| {
        partitions
            .add_partition_offset(TOPIC, partition, Offset::Beginning)
            .unwrap()
    });
    consumer.assign(&partitions).unwrap();
    let (mut firsts, started) = (BTreeMap::<_, Vec<Value>>::new(), Instant::now());
    while firsts.values().map(Vec::len).sum::<usize>() < published() {
        assert!(started.elapsed() < Duration::from_secs(30), "{firsts:?}");
        if let Some(Ok(message)) = consumer.poll(Duration::from_millis(100)) {
            let event: Value = serde_json::from_slice(message.payload().unwrap()).unwrap();
            assert_eq!(
                message.key().unwrap(),
                text(&event["customer_id"]).as_bytes()
            );
            let seen = firsts
                .entry((text(&event["customer_id"]).to_owned(), message.partition()))
                .or_default();
            if !seen.contains(&event) {
                seen.push(event);
            }
        }
    }
    let all = shop.api.list("/v1/events");
    for ((customer, _), events) in firsts {
        assert_eq!(
            events,
            all.iter()
                .filter(|event| event["customer_id"] == customer)
                .cloned()
                .collect::<Vec<_>>()
        );
    }
}
