//! Events, as the merchant's endpoints get them.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Arc, Mutex};

use crate::support::*;

const SECRET: &str = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=";

/// Answers every request with `status`, and a redirect to itself.
struct Receiver {
    url: String,
    status: Arc<AtomicU16>,
    requests: Arc<Mutex<Vec<Value>>>,
}

impl Receiver {
    fn answering(status: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let receiver = Self {
            url: format!("http://{}/events", listener.local_addr().unwrap()),
            status: Arc::new(status.into()),
            requests: Arc::default(),
        };
        let (status, requests) = (Arc::clone(&receiver.status), Arc::clone(&receiver.requests));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let mut reader = BufReader::new(&stream);
                let head: Vec<_> = reader
                    .by_ref()
                    .lines()
                    .map_while(Result::ok)
                    .take_while(|line| !line.is_empty())
                    .collect();
                let headers: BTreeMap<_, _> = head
                    .iter()
                    .filter_map(|line| line.split_once(": "))
                    .collect();
                let mut body = String::new();
                reader
                    .take(
                        headers
                            .get("content-length")
                            .map_or(0, |length| length.parse().unwrap()),
                    )
                    .read_to_string(&mut body)
                    .ok();
                requests
                    .lock()
                    .unwrap()
                    .push(json!({ "line": head.first(), "headers": headers, "body": body }));
                let status = status.load(Ordering::SeqCst);
                write!(
                    &stream,
                    "HTTP/1.1 {status} X\r\nlocation: \
                     /moved\r\ncontent-length: 0\r\nconnection: \
                     close\r\n\r\n"
                )
                .ok();
            }
        });
        receiver
    }

    fn setting(&self, name: &str, more: &str) -> String {
        format!(
            "{{ name = '{name}', url = '{}', secret = '{SECRET}'{more} }}",
            self.url
        )
    }

    fn requests(&self) -> Vec<Value> {
        self.requests.lock().unwrap().clone()
    }

    /// In the order of their `sequence`.
    fn events(&self) -> Vec<Value> {
        let mut events: Vec<Value> = self
            .requests()
            .iter()
            .map(|request| text(&request["body"]).parse().unwrap())
            .collect();
        events.sort_by_key(|event| event["sequence"].as_i64());
        events
    }
}

#[test]
fn each_endpoint_gets_its_events_once_from_two_processes_and_a_dead_one_holds_up_nothing() {
    let [all, paid, dead] = [204, 200, 500].map(Receiver::answering);
    let endpoints = [
        all.setting("all", ""),
        paid.setting("paid", ", types = ['order.paid', 'refund']"),
        dead.setting("dead", ""),
    ];
    let shop = Shop::build()
        .set("event_endpoints", &format!("[{}]", endpoints.join(",")))
        .open();
    let _other = shop.spawn_server();
    shop.refund(&shop.buy("rust"), json!({})).ok();
    shop.pass(seconds(1));
    assert_eq!(all.events(), shop.api.list("/v1/events"));
    assert_eq!(
        each(&paid.events(), "type"),
        json!(["order.paid", "refund.created", "refund.succeeded"])
    );
}

#[test]
fn a_redirect_is_a_failure_that_is_retried_for_three_days_and_then_an_incident() {
    let receiver = Receiver::answering(307);
    let shop = Shop::build()
        .set(
            "event_endpoints",
            &format!("[{}]", receiver.setting("app", ", types = ['order']")),
        )
        .open();
    shop.buy("rust");
    shop.pass(seconds(1));
    (0..5).for_each(|_| shop.pass(hours(14)));
    assert!(shop.incidents().is_empty());
    shop.pass(hours(5));
    shop.sandbox
        .assert_one_alert(&["events_undelivered", "app", "307"]);

    receiver.status.store(200, Ordering::SeqCst);
    (0..2).for_each(|_| shop.pass(hours(5)));
    let requests = receiver.requests();
    assert_eq!((requests.len(), shop.incidents().len()), (8, 0));
    assert!(
        requests
            .iter()
            .all(|request| request["line"] == "POST /events HTTP/1.1"
                && request["body"] == requests[0]["body"])
    );
}

#[test]
fn a_new_endpoint_starts_with_the_next_event() {
    let (shop, receiver) = (Shop::open(), Receiver::answering(200));
    shop.buy("rust");
    shop.redeploy(Shop::build().set(
        "event_endpoints",
        &format!("[{}]", receiver.setting("app", "")),
    ));
    shop.buy("sql");
    shop.pass(seconds(1));
    assert_eq!(each(&receiver.events(), "sequence"), json!([3, 4]));
}

#[cfg(not(feature = "kafka"))]
#[test]
fn a_build_without_kafka_says_so() {
    let shop = Shop::open();
    let output = shop
        .command("serve")
        .envs([
            ("HANBEON_KAFKA__BROKERS", "127.0.0.1:1"),
            ("HANBEON_KAFKA__TOPIC", "t"),
        ])
        .output()
        .unwrap();
    assert!(
        String::from_utf8(output.stderr)
            .unwrap()
            .contains("--features kafka")
    );
}
