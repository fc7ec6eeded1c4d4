//! Events, as the merchant's endpoints get them.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Arc, Mutex};

use crate::support::*;

const SECRET: &str = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=";

/// The status of a receiver that keeps its requests waiting.
const HANG: u16 = 0;

/// Answers every request with `status`, and a redirect to itself.
struct Receiver {
    url: String,
    status: Arc<AtomicU16>,
    requests: Arc<Mutex<Vec<Value>>>,
    waiting: Arc<Mutex<Vec<TcpStream>>>,
}

impl Receiver {
    fn answering(status: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let receiver = Self {
            url: format!("http://{}/events", listener.local_addr().unwrap()),
            status: Arc::new(status.into()),
            requests: Arc::default(),
            waiting: Arc::default(),
        };
        let waiting = Arc::clone(&receiver.waiting);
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
                if status == HANG {
                    waiting.lock().unwrap().push(stream);
                    continue;
                }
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
fn an_endpoint_that_is_down_for_an_hour_is_an_incident_and_gets_its_backlog_at_once() {
    // A redirect is a failure.
    let receiver = Receiver::answering(307);
    let shop = Shop::build()
        .set(
            "event_endpoints",
            &format!("[{}]", receiver.setting("app", ", types = ['order']")),
        )
        .open();
    for product in ["rust", "sql"] {
        shop.buy(product);
        shop.pass(seconds(1));
    }
    shop.pass(minutes(55));
    assert!(shop.incidents().is_empty());
    (0..3).for_each(|_| shop.pass(hours(5)));
    shop.sandbox
        .assert_one_alert(&["endpoint_down", "app", "307"]);

    receiver.status.store(200, Ordering::SeqCst);
    let refused = receiver.requests().len();
    shop.pass(minutes(1));
    let requests = receiver.requests();
    assert_eq!((requests.len() - refused, shop.incidents().len()), (2, 0));
    assert!(
        requests
            .iter()
            .all(|request| request["line"] == "POST /events HTTP/1.1")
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

#[test]
fn one_event_that_is_refused_for_three_days_while_others_are_taken_is_an_incident() {
    let receiver = Receiver::answering(500);
    let shop = Shop::build()
        .set(
            "event_endpoints",
            &format!("[{}]", receiver.setting("app", ", types = ['order']")),
        )
        .open();
    shop.buy("rust");
    shop.pass(seconds(1));
    // As when it takes another event.
    shop.db
        .run("DELETE FROM settings WHERE name = 'outage:endpoint:app'");
    shop.pass(days(3));
    shop.sandbox.assert_one_alert(&["events_undelivered"]);
    receiver.status.store(200, Ordering::SeqCst);
    shop.pass(minutes(1));
    assert!(shop.incidents().is_empty());
}

#[test]
fn the_jobs_of_a_renamed_endpoint_are_an_incident_until_they_run_or_are_dropped() {
    for is_put_back in [true, false] {
        let receiver = Receiver::answering(500);
        let named = |name| {
            Shop::build().set(
                "event_endpoints",
                &format!("[{}]", receiver.setting(name, "")),
            )
        };
        let shop = named("old").open();
        shop.buy("rust");
        shop.pass(seconds(1));
        shop.redeploy(named("new"));
        assert!(shop.try_pass(hours(2)));
        shop.sandbox
            .assert_one_alert(&["jobs_stranded", "endpoint:old", "2 jobs"]);

        receiver.status.store(200, Ordering::SeqCst);
        if is_put_back {
            shop.redeploy(named("old"));
        } else {
            shop.api
                .post(
                    &format!("/v1/incidents/{}/resolve", id(&shop.incidents()[0])),
                    json!({ "note": "이름 변경" }),
                )
                .ok();
        }
        shop.pass(minutes(1));
        assert_eq!(
            (
                shop.incidents().len(),
                shop.db.count("jobs WHERE lane = 'endpoint:old'")
            ),
            (0, 0)
        );
    }
}

#[test]
fn an_event_that_cannot_be_read_is_an_incident_and_stops_no_other() {
    let receiver = Receiver::answering(200);
    let shop = Shop::build()
        .set(
            "event_endpoints",
            &format!("[{}]", receiver.setting("app", "")),
        )
        .open();
    let huge = json!({ "limit": f64::MAX });
    let order = shop.buy_with(
        "package",
        json!({ "metadata": huge, "lesson_settings": huge }),
    );
    assert_eq!(
        fields(&shop.get(&order), ["status", "metadata"]),
        json!(["paid", huge])
    );
    let readable = shop.api.list("/v1/events").len();

    shop.db.run(r#"INSERT INTO events (id, event_type, customer_id, data, created_at) SELECT 'evt_bad', event_type, 'c2', '{"limit": 1e999}', created_at FROM events LIMIT 1"#);
    shop.pass(seconds(1));
    shop.buy("rust");
    shop.pass(seconds(1));
    assert_eq!(
        (receiver.events().len(), shop.api.list("/v1/events").len()),
        (readable + 2, readable + 2)
    );
    until(|| !shop.sandbox.alerts().is_empty());
    shop.sandbox
        .assert_one_alert(&["row_unreadable", "evt_bad"]);
}

#[test]
fn retention_deletes_what_is_old_and_delivered_and_no_record_of_money() {
    let receiver = Receiver::answering(500);
    let shop = Shop::build()
        .set("retention_days", "90")
        .set(
            "event_endpoints",
            &format!("[{}]", receiver.setting("app", ", types = ['order']")),
        )
        .open();
    shop.buy("rust");
    shop.buy("sql");
    let counts = |tables: [&str; 2]| tables.map(|table| shop.db.count(table));
    let money = counts(["ledger_entries", "timeline"]);
    shop.pass(seconds(1));
    shop.pass(days(89));
    assert_eq!(counts(["events", "idempotency_keys"]), [4, 2]);
    shop.pass(days(2));
    assert_eq!(shop.db.count("events WHERE event_type = 'order.paid'"), 2);
    receiver.status.store(200, Ordering::SeqCst);
    (0..2).for_each(|_| shop.pass(days(1)));
    assert_eq!(
        (
            counts(["events", "idempotency_keys"]),
            counts(["ledger_entries", "timeline"])
        ),
        ([1, 0], money)
    );
    shop.buy("trial");
    assert_eq!(shop.api.list("/v1/events")[1]["sequence"], 5);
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

#[test]
fn an_event_that_hangs_holds_up_no_other_and_is_not_sent_again() {
    let receiver = Receiver::answering(HANG);
    let shop = Shop::build()
        .set(
            "event_endpoints",
            &format!("[{}]", receiver.setting("app", "")),
        )
        .open();
    shop.sandbox.pay(&shop.order("rust"));
    until(|| receiver.waiting.lock().unwrap().len() == 2);
    receiver.status.store(200, Ordering::SeqCst);
    shop.sandbox.pay(&shop.order("sql"));
    until(|| receiver.requests().len() == 4);

    // Had the first two timed out by now, they would come again.
    for mut stream in receiver.waiting.lock().unwrap().drain(..) {
        write!(
            stream,
            "HTTP/1.1 200 OK\r\ncontent-length: 0\r\nconnection: close\r\n\r\n"
        )
        .unwrap();
    }
    shop.settle();
    shop.pass(minutes(1));
    assert_eq!(receiver.requests().len(), 4);
}
