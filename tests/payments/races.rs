//! Many deliveries, many processes, and no Redis to help.

use std::thread::scope;

use crate::support::*;

/// A shop whose Redis hangs up on every connection.
fn without_redis() -> (Shop, Proxy) {
    let stopped = Proxy::new();
    (
        Shop::build()
            .set("redis_url", &format!("redis://{}", stopped.address))
            .open(),
        stopped,
    )
}

#[track_caller]
fn assert_granted_once(shop: &Shop) {
    assert_eq!((shop.held("tickets").len(), shop.db.postings()), (3, 1));
    assert_eq!(
        shop.event_types(),
        json!([
            "access.granted",
            "access.granted",
            "access.granted",
            "order.paid"
        ])
    );
    assert_eq!(shop.sandbox.calls("portone.cancel").len(), 0);
}

#[test]
fn one_event_ten_times_at_once_and_again_under_a_new_id_grants_once() {
    let shop = Shop::open();
    let order = shop.order("package");
    shop.sandbox.pay_silently(&order, json!({}));
    assert_eq!(
        at_once(10, |_| shop.paid_webhook(&shop.api.url, "msg-1", &order)),
        [200; 10]
    );
    assert_eq!(shop.paid_webhook(&shop.api.url, "msg-2", &order), 200);
    assert_granted_once(&shop);
}

#[test]
fn fifty_simultaneous_deliveries_grant_once() {
    let shop = Shop::open();
    let order = shop.order("package");
    shop.sandbox.pay_silently(&order, json!({}));
    assert_eq!(
        at_once(50, |n| shop.paid_webhook(
            &shop.api.url,
            &format!("msg-{n}"),
            &order
        )),
        [200; 50]
    );
    assert_granted_once(&shop);
}

#[test]
fn two_processes_with_redis_stopped_grant_once() {
    let (shop, _redis) = without_redis();
    let (order, second) = (shop.order("package"), shop.spawn_server());
    shop.sandbox.pay_silently(&order, json!({}));
    // Both read PAID before either writes.
    shop.sandbox
        .fault_with("portone.get", "hold_reply", json!({ "times": 2 }));
    scope(|threads| {
        let answers = threads.spawn(|| {
            at_once(50, |n| {
                shop.paid_webhook([&shop.api.url, &second.url][n % 2], "m", &order)
            })
        });
        shop.sandbox.await_calls("portone.get", 2);
        shop.sandbox.release();
        assert_eq!(answers.join().unwrap(), [200; 50]);
    });
    assert_granted_once(&shop);
    assert!(shop.log().contains("Redis is not answering"));
}

#[test]
fn a_worker_that_read_paid_before_a_console_cancel_grants_nothing() {
    let (shop, _redis) = without_redis();
    let (order, slow) = (shop.order("rust"), shop.spawn_server());
    shop.sandbox.pay_silently(&order, json!({}));
    shop.sandbox.fault("portone.get", "hold_reply");
    scope(|threads| {
        let first = threads.spawn(|| shop.paid_webhook(&slow.url, "m", &order));
        until(|| {
            shop.sandbox
                .calls("portone.get")
                .iter()
                .any(|call| call["reply"]["body"]["status"] == "PAID")
        });
        assert_eq!(
            shop.sandbox.on_payment(&order, "cancel", json!({})),
            json!([200])
        );
        shop.sandbox.release();
        assert_eq!(first.join().unwrap(), 200);
    });
    assert_eq!(shop.status(&order), "refunded (canceled_at_gateway)");
    assert_eq!(
        (
            shop.held("enrollments").len(),
            shop.db.balances().len(),
            shop.db.postings()
        ),
        (0, 0, 2)
    );
    assert_eq!(
        shop.sandbox.calls("portone.get").len(),
        3,
        "the stale answer must be asked for again"
    );
}

/// Starts `work`, whose next inquiry is answered only after another process has booked a cancel of
/// 10,000 won that the answer does not show.
fn overtaken<T: Send>(shop: &Shop, order: &Value, work: impl FnOnce() -> T + Send) -> T {
    shop.sandbox.lose_all_webhooks();
    let asked = shop.sandbox.calls("portone.get").len();
    shop.sandbox.fault("portone.get", "hold_reply");
    scope(|threads| {
        let working = threads.spawn(work);
        until(|| {
            let calls = shop.sandbox.calls("portone.get");
            calls
                .get(asked)
                .is_some_and(|call| call["reply"]["body"]["status"] == "PAID")
        });
        let other = shop.spawn_server();
        shop.sandbox
            .on_payment(order, "cancel", json!({ "amount": 10_000 }));
        assert_eq!(shop.paid_webhook(&other.url, "m", order), 200);
        drop(other);
        shop.sandbox.release();
        working.join().unwrap()
    })
}

#[test]
fn a_refund_is_not_stalled_by_an_answer_that_a_cancel_has_overtaken() {
    let (shop, _redis) = without_redis();
    let order = shop.buy("rust");
    overtaken(&shop, &order, || {
        shop.refund(&order, json!({ "amount": 5_000 })).ok()
    });
    shop.pass(minutes(1));
    assert_eq!(shop.sandbox.returned(&order), 15_000);
}

#[test]
fn news_that_arrives_while_the_lock_is_held_is_not_lost() {
    let shop = Shop::open();
    let order = shop.order("rust");
    shop.sandbox.fault("portone.get", "hold_reply");
    scope(|threads| {
        threads.spawn(|| shop.sandbox.notify(&order, "Failed"));
        until(|| {
            shop.sandbox
                .calls("portone.get")
                .iter()
                .any(|call| call["reply"]["status"] == 404)
        });
        shop.sandbox.pay_silently(&order, json!({}));
        // The holder's answer is older than this payment, and it outlasts the wait for the lock.
        assert_eq!(shop.paid_webhook(&shop.api.url, "m", &order), 503);
        shop.sandbox.release();
    });
    shop.pass(minutes(1));
    assert_eq!(shop.status(&order), "paid");
}

#[test]
fn an_abandon_that_races_the_payment_ends_granted_or_returned() {
    let shop = Shop::open();
    for _ in 0..10 {
        let order = shop.order("package");
        shop.sandbox.pay_silently(&order, json!({}));
        at_once(2, |n| {
            shop.on_order(&order, ["abandon", "confirm"][n], json!({}))
                .ok()
        });
        shop.settle();
        let end = (shop.status(&order), shop.sandbox.returned(&order));
        assert!(
            [
                ("paid".into(), 0),
                ("refunded (order_closed)".into(), 90_000)
            ]
            .contains(&end),
            "{end:?}"
        );
    }
}

#[test]
fn one_course_paid_in_two_orders_at_once_is_granted_once() {
    let shop = Shop::open();
    let first = shop.order("rust");
    // A change of scope lets both stay open.
    shop.product(
        "rust",
        json!({ "kind": "course", "price": 100_000, "scope": "moved" }),
    );
    let orders = [first, shop.order("rust")];
    at_once(2, |n| shop.sandbox.pay(&orders[n]));
    shop.settle();

    let mut ends = orders.map(|order| shop.status(&order));
    ends.sort();
    assert_eq!(ends, ["paid", "refunded (already_owned)"]);
}
