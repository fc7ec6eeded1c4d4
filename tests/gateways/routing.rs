//! Which route an order takes, and what happens when one fails or hangs.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::scope;

use crate::support::*;

fn toss_first() -> Shop {
    Shop::build()
        .set("routes", "['toss_direct', 'inicis']")
        .open()
}

/// An order for a new customer.
fn next_order(shop: &Shop, fields: Value) -> Reply {
    static CUSTOMERS: AtomicUsize = AtomicUsize::new(0);
    let customer = format!("r{}", CUSTOMERS.fetch_add(1, Ordering::Relaxed));
    shop.customer(&customer);
    shop.try_order("rust", with(&fields, json!({ "customer_id": customer })))
}

fn breakers(shop: &Shop) -> Value {
    each(&shop.api.list("/v1/routes"), "breaker")
}

#[test]
fn an_order_takes_the_first_route_that_offers_its_method_and_amount() {
    let channels = "[{ name = 'kcp', key = 'channel-key-kcp', methods = ['card'], min_amount = 1000 }, \
                    { name = 'inicis', key = 'channel-key-inicis', methods = ['card', 'kakao_pay'] }]";
    let shop = Shop::build()
        .set("portone.channels", channels)
        .set("toss.methods", "['card', 'transfer']")
        .open();
    shop.product("cheap", json!({ "kind": "course", "price": 150 }));
    let route = |product, fields| shop.try_order(product, fields).ok()["route"].clone();
    assert_eq!(route("rust", json!({})), "kcp");
    assert_eq!(route("cheap", json!({})), "inicis");
    assert_eq!(route("rust", json!({ "method": "kakao_pay" })), "inicis");
    assert_eq!(
        route("rust", json!({ "method": "transfer" })),
        "toss_direct"
    );
    assert_eq!(route("rust", json!({ "gateway": "toss" })), "toss_direct");
    assert_eq!(
        shop.order("cheap")["checkout"]["channelKey"],
        "channel-key-inicis"
    );

    let refusal = |product, fields| shop.try_order(product, fields).problem();
    assert_eq!(
        refusal("rust", json!({ "method": "naver_pay" })),
        "422 no_route method"
    );
    assert_eq!(
        refusal("cheap", json!({ "method": "transfer" })),
        "422 amount_below_minimum items"
    );
    shop.product(
        "dollars",
        json!({ "kind": "course", "price": 900, "currency": "USD" }),
    );
    assert_eq!(
        refusal("dollars", json!({ "gateway": "toss" })),
        "422 no_route gateway"
    );
}

#[test]
fn under_load_orders_leave_a_failing_route_and_come_back_and_nobody_pays_twice() {
    let shop = toss_first();
    let wave = || {
        at_once(8, |_| {
            (0..4)
                .map(|_| shop.pay(&next_order(&shop, json!({})).ok()))
                .collect::<Vec<_>>()
        })
        .concat()
    };
    let on = |orders: &[Value], route: &str| {
        orders
            .iter()
            .filter(|order| order["route"] == route)
            .count()
    };
    let before = wave();
    assert_eq!(on(&before, "toss_direct"), 32);

    // Some confirms take the money before they fail, and some never arrive.
    shop.sandbox
        .fault_with("toss.confirm", "drop_reply", json!({ "times": 3 }));
    shop.sandbox.outage("toss.confirm");
    let (during, later) = (wave(), wave());
    assert!(on(&during, "toss_direct") >= 5 && on(&during, "inicis") > 0);
    assert_eq!(on(&later, "inicis"), 32);
    assert_eq!(each(&shop.incidents(), "cause"), json!(["route_down"]));

    shop.sandbox.mend();
    shop.pass(seconds(31));
    shop.pass(minutes(2));
    let after = wave();
    assert_eq!((on(&after, "toss_direct"), shop.incidents().len()), (32, 0));

    let orders = [before, during, later, after].concat();
    assert!(orders.iter().all(|order| shop.status(order) == "paid"));
    let taken = shop
        .sandbox
        .http
        .list("/sandbox/toss/payments")
        .iter()
        .filter(|payment| payment["status"] == "DONE")
        .count();
    assert_eq!(
        taken + shop.sandbox.http.list("/sandbox/portone/payments").len(),
        orders.len()
    );
    assert_eq!(
        (shop.db.count("grants"), shop.db.count("refunds")),
        (orders.len(), 0)
    );
}

#[test]
fn one_channel_s_breaker_does_not_take_the_next_channel_with_it() {
    let shop = Shop::build().channels(&["inicis", "kcp"]).open();
    let order = shop.order("rust");
    shop.sandbox.outage("portone.get");
    for _ in 0..5 {
        assert_eq!(
            shop.confirm(&order, &json!({})).ok()["poll_after_ms"],
            2_000
        );
    }
    assert_eq!(breakers(&shop), json!(["open", "closed", "closed"]));
    assert_eq!(shop.order("sql")["route"], "kcp");
}

#[test]
fn declines_do_not_open_a_breaker() {
    let shop = toss_first();
    shop.sandbox
        .fault_with("toss.confirm", "decline", json!({ "times": 12 }));
    for _ in 0..12 {
        assert_eq!(
            fields(&shop.pay(&shop.order("rust")), ["route", "status"]),
            json!(["toss_direct", "failed"])
        );
    }
}

#[test]
fn with_no_healthy_route_an_order_is_told_when_to_come_back_and_changes_nothing() {
    let shop = Shop::build().set("routes", "['inicis']").open();
    let earlier = shop.order("rust");
    shop.sandbox.outage("portone.get");
    for _ in 0..5 {
        shop.on_order(&earlier, "sync", json!({}));
    }
    let reply = shop.try_order("rust", json!({}));
    let wait: u32 = reply.headers["retry-after"]
        .to_str()
        .unwrap()
        .parse()
        .unwrap();
    assert!((10..=30).contains(&wait), "{wait}");
    assert_eq!(
        (reply.problem(), shop.status(&earlier)),
        ("503 no_healthy_route".into(), "pending".into())
    );

    shop.pass(seconds(30));
    let probes: Vec<_> = (0..4)
        .map(|_| next_order(&shop, json!({})).status)
        .collect();
    assert_eq!(
        (probes, breakers(&shop)),
        (vec![201, 201, 201, 503], json!(["half_open"]))
    );
}

#[test]
fn a_job_that_waits_for_a_breaker_makes_no_call_and_uses_no_attempt() {
    let shop = Shop::open();
    let order = shop.order("rust");
    shop.pass(minutes(4) + seconds(45));
    shop.sandbox.outage("portone.get");
    for _ in 0..5 {
        shop.on_order(&order, "sync", json!({}));
    }
    shop.pass(seconds(16));
    assert_eq!(shop.sandbox.calls("portone.get").len(), 5);
    assert_eq!(
        shop.db.column("SELECT CAST(failures AS TEXT) FROM jobs"),
        ["0"]
    );
}

#[test]
fn a_gateway_that_hangs_fills_its_own_queue_and_holds_up_nothing_else() {
    // The held call must outlast the queue's filling, also on a busy machine.
    let shop = Shop::build()
        .set("portone.max_concurrency", "1")
        .set("portone.timeout_ms", "30000")
        .open();
    let (at_portone, at_toss) = (shop.order("monthly"), shop.order_at("toss", "rust"));
    shop.sandbox.fault("portone.get_key", "hold_request");
    scope(|threads| {
        // One call runs and 500 wait, so of these exactly one is turned away.
        let callers: Vec<_> = (0..502)
            .map(|_| threads.spawn(|| shop.charge(&at_portone, "no-such-key").problem()))
            .collect();
        until(|| callers.iter().any(|caller| caller.is_finished()));
        assert_eq!(
            shop.confirm(&at_portone, &json!({})).problem(),
            "429 gateway_busy"
        );
        assert_eq!(shop.pay(&at_toss)["status"], "paid");
        assert_eq!(shop.status(&at_portone), "pending");

        assert_eq!(shop.sandbox.calls("portone.get_key").len(), 1);
        shop.sandbox.release();
        let answers = callers.into_iter().map(|caller| caller.join().unwrap());
        assert_eq!(
            answers
                .filter(|answer| answer == "429 gateway_busy")
                .count(),
            1
        );
    });
}
