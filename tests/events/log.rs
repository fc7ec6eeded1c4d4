//! The event log.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::*;

#[test]
fn an_event_holds_its_resource_and_a_sequence_per_customer() {
    let shop = Shop::open();
    let order = shop.buy("rust");
    shop.buy_with("rust", json!({ "customer_id": "c2" }));
    shop.on_order(&shop.order("sql"), "abandon", json!({})).ok();

    let events = shop.api.list("/v1/events");
    assert_eq!(
        each(&events, "customer_id"),
        json!(["c1", "c1", "c2", "c2", "c1"])
    );
    assert_eq!(each(&events, "sequence"), json!([1, 2, 1, 2, 3]));
    assert_eq!(
        (&events[0]["data"], &events[1]["data"]),
        (
            &shop.held("enrollments")[0],
            &with(&shop.get(&order), json!({ "checkout_url": null }))
        )
    );
    assert_eq!(
        fields(&events[4], ["type", "data/failure/code"]),
        json!(["order.failed", "abandoned"])
    );
}

#[test]
fn a_reader_that_follows_the_cursor_during_parallel_commits_misses_nothing() {
    let shop = Shop::open();
    shop.product("free", json!({ "kind": "course", "price": 0 }));
    let writing = AtomicBool::new(true);
    let seen = std::thread::scope(|threads| {
        let reader = threads.spawn(|| {
            let mut seen: Vec<Value> = Vec::new();
            loop {
                let last_round = !writing.load(Ordering::SeqCst);
                let page = shop.api.list(&format!(
                    "/v1/events?limit=7&after={}",
                    seen.last().map_or("", id)
                ));
                if page.is_empty() && last_round {
                    return seen;
                }
                seen.extend(page);
            }
        });
        at_once(30, |n| {
            shop.customer(&format!("b{n}"));
            shop.try_order("free", json!({ "customer_id": format!("b{n}") }))
                .ok();
        });
        writing.store(false, Ordering::SeqCst);
        reader.join().unwrap()
    });
    assert_eq!((seen.len(), &seen), (60, &shop.api.list("/v1/events")));
}
