//! Our cancels are followed to their end, and the gateway's own are booked once.

use crate::support::*;

/// An order paid with 1,000 won, whose automatic cancel meets `effect`.
fn cancel_meeting(shop: &Shop, effect: &str) -> Value {
    let order = shop.order("rust");
    shop.sandbox.fault("portone.cancel", effect);
    shop.sandbox
        .pay_with(&order, json!({ "totalAmount": 1_000 }));
    shop.sandbox.await_calls("portone.cancel", 1);
    order
}

#[track_caller]
fn assert_refunded(shop: &Shop, order: &Value, cancels_sent: usize) {
    assert_eq!(shop.status(order), "refunded (amount_mismatch)");
    assert_eq!(
        (
            shop.sandbox.returned(order),
            shop.sandbox.calls("portone.cancel").len()
        ),
        (1_000, cancels_sent)
    );
    assert_eq!((shop.incidents().len(), shop.db.balances().len()), (0, 0));
}

#[test]
fn a_cancel_whose_reply_is_lost_is_found_by_inquiry_and_not_sent_again() {
    let shop = Shop::open();
    shop.sandbox.fault_with("webhook", "duplicate", json!({}));
    shop.sandbox.lose_all_webhooks();
    let order = cancel_meeting(&shop, "drop_reply");
    shop.settle();
    shop.pass(hours(4));
    assert_refunded(&shop, &order, 1);
}

#[test]
fn a_cancel_that_times_out_unsent_goes_again_under_the_same_key() {
    let shop = Shop::build().set("portone.timeout_ms", "1500").open();
    let order = cancel_meeting(&shop, "hold_request");
    shop.settle();
    shop.pass(minutes(1));
    assert_refunded(&shop, &order, 2);
    let calls = shop.sandbox.calls("portone.cancel");
    assert_eq!(calls[0]["idempotency_key"], calls[1]["idempotency_key"]);
}

#[test]
fn a_cancel_whose_webhook_beats_its_reply_is_booked_once() {
    let shop = Shop::open();
    let order = cancel_meeting(&shop, "webhook_first");
    shop.settle();
    assert_refunded(&shop, &order, 1);
    assert_eq!(each(&shop.refunds(&order), "cause"), json!(["automatic"]));
}

#[test]
fn a_crash_during_the_cancel_leaves_a_job_that_finishes_it() {
    let shop = Shop::open();
    let order = cancel_meeting(&shop, "hold_request");
    shop.restart();
    assert_eq!(shop.status(&order), "refunding (amount_mismatch)");
    shop.pass(minutes(1));
    assert_refunded(&shop, &order, 2);
}

#[test]
fn a_requested_cancel_is_not_a_refund_until_the_gateway_says_so() {
    let shop = Shop::open();
    let order = cancel_meeting(&shop, "cancel_requested");
    shop.settle();
    shop.pass(hours(5));
    assert_eq!(
        fields(
            &shop.get(&order),
            ["status", "next_action", "refunded_amount"]
        ),
        json!(["refunding", "wait", 0])
    );
    shop.pass(days(7));
    assert_eq!(each(&shop.incidents(), "cause"), json!(["refund_overdue"]));

    shop.sandbox.lose_all_webhooks();
    shop.sandbox
        .on_payment(&order, "finish-cancel", json!({ "status": "SUCCEEDED" }));
    shop.pass(hours(6));
    assert_refunded(&shop, &order, 1);
}

#[test]
fn a_requested_cancel_that_fails_in_silence_is_found() {
    let shop = Shop::open();
    let order = cancel_meeting(&shop, "cancel_requested");
    shop.settle();
    assert_eq!(
        shop.sandbox
            .on_payment(&order, "finish-cancel", json!({ "status": "FAILED" })),
        json!([])
    );
    shop.pass(minutes(1));
    shop.retry_incident("refund_stalled");
    assert_refunded(&shop, &order, 2);
}

#[test]
fn a_failed_or_refused_cancel_waits_for_a_person_who_can_retry_it() {
    for effect in ["cancel_failed", "decline"] {
        let shop = Shop::open();
        let order = cancel_meeting(&shop, effect);
        shop.settle();
        shop.pass(days(1));
        assert_eq!(
            fields(&shop.get(&order), ["status", "next_action"]),
            json!(["refunding", "contact_support"])
        );
        assert_eq!(
            shop.sandbox
                .alerts()
                .iter()
                .filter(|alert| alert.contains("refund_stalled"))
                .count(),
            1
        );
        let close = format!("/v1/incidents/{}/resolve", id(&shop.incidents()[0]));
        assert_eq!(
            shop.api
                .post(&close, json!({ "note": "looks fine" }))
                .problem(),
            "409 resolves_itself"
        );

        shop.retry_incident("refund_stalled");
        assert_refunded(&shop, &order, 2);
    }
}

#[test]
fn a_refused_cancel_can_be_settled_in_the_console() {
    let shop = Shop::open();
    let order = cancel_meeting(&shop, "decline");
    shop.settle();
    shop.sandbox.on_payment(&order, "cancel", json!({}));
    shop.settle();
    assert_refunded(&shop, &order, 1);
    assert_eq!(each(&shop.refunds(&order), "status"), json!(["succeeded"]));
}

#[test]
fn when_the_console_returns_a_part_first_only_the_rest_is_cancelled() {
    let shop = Shop::open();
    let order = cancel_meeting(&shop, "hold_request");
    shop.sandbox
        .on_payment(&order, "cancel", json!({ "amount": 300 }));
    shop.sandbox.release();
    shop.settle();
    assert_refunded(&shop, &order, 2);
    assert_eq!(
        shop.sandbox.calls("portone.cancel")[1]["body"]["amount"],
        700
    );
}

#[test]
fn a_full_console_cancel_ends_the_access_once() {
    let shop = Shop::open();
    let order = shop.buy("rust sql");
    shop.sandbox.fault("webhook", "duplicate");
    assert_eq!(
        shop.sandbox.on_payment(&order, "cancel", json!({})),
        json!([200, 200])
    );
    shop.sandbox.notify(&order, "Paid");

    assert_eq!(
        fields(&shop.get(&order), ["status", "refunded_amount"]),
        json!(["refunded", 150_000])
    );
    assert_eq!(shop.statuses("enrollments"), json!(["revoked", "revoked"]));
    assert_eq!(each(&shop.refunds(&order), "cause"), json!(["gateway"]));
    assert_eq!((shop.db.balances().len(), shop.incidents().len()), (0, 0));
    shop.buy("rust");
}

#[test]
fn a_partial_console_cancel_is_booked_ends_no_access_and_opens_an_incident() {
    let shop = Shop::open();
    shop.api
        .put("/v1/sellers/kim", json!({ "name": "강사" }))
        .ok();
    shop.product(
        "sql",
        json!({ "kind": "course", "price": 50_000, "seller_id": "kim" }),
    );
    let order = shop.buy("rust sql");
    shop.sandbox
        .on_payment(&order, "cancel", json!({ "amount": 30_000 }));

    assert_eq!(
        fields(&shop.get(&order), ["status", "refunded_amount"]),
        json!(["partially_refunded", 30_000])
    );
    assert_eq!(shop.statuses("enrollments"), json!(["active", "active"]));
    assert_eq!(each(&shop.incidents(), "cause"), json!(["partial_cancel"]));
    assert_eq!(
        shop.db.balances(),
        [
            "receivable:portone 120000",
            "revenue -72727",
            "seller:kim -40000",
            "vat -7273"
        ]
    );

    shop.sandbox.on_payment(&order, "cancel", json!({}));
    assert_eq!(
        (shop.status(&order), shop.statuses("enrollments")),
        ("refunded".into(), json!(["revoked", "revoked"]))
    );
    assert_eq!(shop.db.balances().len(), 0);
}

#[test]
fn a_console_cancel_that_is_under_way_is_followed_without_any_webhook() {
    let shop = Shop::open();
    let (ends, fails) = (shop.buy("rust"), shop.buy("sql"));
    for order in [&ends, &fails] {
        shop.sandbox
            .on_payment(order, "cancel", json!({ "pending": true }));
        assert_eq!(each(&shop.refunds(order), "status"), json!(["pending"]));
    }
    shop.sandbox.lose_all_webhooks();
    shop.sandbox
        .on_payment(&ends, "finish-cancel", json!({ "status": "SUCCEEDED" }));
    shop.sandbox
        .on_payment(&fails, "finish-cancel", json!({ "status": "FAILED" }));
    shop.pass(hours(1));
    assert_eq!(
        [shop.status(&ends), shop.status(&fails)],
        ["refunded", "paid"]
    );
    assert_eq!(shop.statuses("enrollments"), json!(["revoked", "active"]));
    assert_eq!(each(&shop.incidents(), "cause"), json!(["cancel_failed"]));
    assert!(shop.sandbox.calls("portone.cancel").is_empty());
}

#[test]
fn a_payment_that_is_already_on_its_way_back_is_not_granted() {
    let shop = Shop::open();
    let order = shop.order("rust");
    shop.sandbox.pay_silently(&order, json!({}));
    shop.sandbox
        .on_payment(&order, "cancel", json!({ "pending": true }));
    assert_eq!(shop.status(&order), "confirming");
    shop.sandbox
        .on_payment(&order, "finish-cancel", json!({ "status": "SUCCEEDED" }));
    assert_eq!(shop.status(&order), "refunded (canceled_at_gateway)");
    assert_eq!(
        (shop.held("enrollments").len(), shop.incidents().len()),
        (0, 0)
    );
}

#[test]
fn a_cancelled_payment_that_lists_no_cancel_is_not_granted() {
    let shop = Shop::open();
    let order = shop.order("rust");
    shop.sandbox.pay_silently(&order, json!({}));
    let paid = shop
        .sandbox
        .portone()
        .get(&format!("/payments/{}", id(&order)))
        .ok();
    let reply = json!({ "status": 200, "body": with(&paid, json!({ "status": "CANCELLED" })), "times": 100 });
    shop.sandbox.fault_with("portone.get", "respond", reply);
    assert_eq!(shop.sandbox.notify(&order, "Paid"), json!([503]));
    assert_eq!(shop.status(&order), "pending");
}
