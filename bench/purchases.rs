//! What surrounds a paid webhook: its events, and the order and the polls of a whole purchase.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::cpu;
use crate::figures::below;
use crate::gateway::paid_webhook;
use crate::load::{Connection, FLAT_OUT, Timing};
use crate::orders::Orders;
use crate::payments::{median, pay, poll};
use crate::site::{Server, Site, merchant_call};

const HISTORY: u32 = 20_000;
const PAYMENTS: u32 = 24_000;
const PURCHASES: u32 = 4_000;
/// `access.granted` and `order.paid`.
const EVENTS_EACH: u32 = 2;

pub fn run() {
    let site = Site::on_postgres();
    let mut orders = Orders::new(&site, &site.serve());
    orders.remember(HISTORY);
    site.add_event_endpoint();
    let server = site.serve();

    let numbers = orders.pending(PAYMENTS);
    let rate = median("paid webhooks, with events", vec![pay(&server, numbers)]);
    let mut expected = EVENTS_EACH * PAYMENTS;
    let waiting = f64::from(expected - site.gateway.events());
    below(
        "events that wait at the end, in seconds of payments",
        waiting / f64::from(EVENTS_EACH) / rate,
        2.0,
    );
    wait_for_events(&site, expected);

    let mut round = |number: u32| {
        let buyers = number * PURCHASES..(number + 1) * PURCHASES;
        FLAT_OUT.send(server.address, buyers.clone(), |buyer| {
            merchant_call(
                "PUT",
                &format!("/v1/customers/buyer{buyer}"),
                &json!({ "name": "수강생" }),
            )
        });
        expected += EVENTS_EACH * PURCHASES;
        cpu::split(&site, &server, PURCHASES, || {
            buy_all(&site, &server, buyers, expected)
        })
    };
    median("whole purchases", (0..3).map(&mut round).collect());
    below("peak memory, MB", server.peak_megabytes(), 100.0);
    println!("PostgreSQL: {}", orders.check());
}

/// The rate counts the time until the last event has arrived.
fn buy_all(site: &Site, server: &Server, buyers: std::ops::Range<u32>, events: u32) -> Timing {
    let began = Instant::now();
    let timing = FLAT_OUT.play(server.address, buyers, |connection, buyer| {
        Box::pin(buy(connection, buyer))
    });
    wait_for_events(site, events);
    Timing {
        rate: f64::from(PURCHASES) / began.elapsed().as_secs_f64(),
        ..timing
    }
}

async fn buy(connection: &mut Connection, buyer: u32) {
    let mut order = async |request| {
        serde_json::from_slice::<Value>(&connection.exchange(request).await).unwrap_or_default()
    };
    let new = json!({ "customer_id": format!("buyer{buyer}"), "items": [{ "product_id": "course" }], "gateway": "portone" });
    let made = order(merchant_call("POST", "/v1/orders", &new)).await;
    let id = made["id"].as_str().unwrap();
    assert_eq!(order(poll(id)).await["status"], "pending");
    order(paid_webhook(id)).await;
    assert_eq!(order(poll(id)).await["status"], "paid");
}

fn wait_for_events(site: &Site, count: u32) {
    let began = Instant::now();
    while site.gateway.events() < count {
        assert!(
            began.elapsed() < Duration::from_secs(120),
            "{} of {count} events",
            site.gateway.events()
        );
        std::thread::sleep(Duration::from_millis(10));
    }
}
