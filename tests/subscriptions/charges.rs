//! Charging a billing key, whatever becomes of the call.

use std::thread::scope;

use crate::support::*;

fn order_and_key(shop: &Shop) -> (Value, String) {
    (shop.order("monthly"), shop.sandbox.issue_key("c1"))
}

/// An order whose charge never reached PortOne, and whose inquiries fail.
fn unknown(shop: &Shop) -> Value {
    let (order, key) = order_and_key(shop);
    shop.sandbox.outage("portone.charge");
    shop.sandbox.outage("portone.get");
    shop.charge(&order, &key).ok()
}

#[test]
fn twenty_charges_at_once_make_one_call() {
    let shop = Shop::open();
    let (order, key) = order_and_key(&shop);
    at_once(20, |_| shop.charge(&order, &key).ok());
    assert_eq!(
        (
            shop.status(&order),
            shop.sandbox.calls("portone.charge").len()
        ),
        ("paid".into(), 1)
    );
}

#[test]
fn the_webhook_may_be_answered_before_the_charge_is() {
    let shop = Shop::open();
    let (order, key) = order_and_key(&shop);
    shop.sandbox.fault("portone.charge", "webhook_first");
    assert_eq!(shop.charge(&order, &key).ok()["status"], "paid");
    assert_eq!(
        each(&shop.sandbox.http.list("/sandbox/webhooks"), "status"),
        json!([200])
    );
    assert_eq!((shop.held("tickets").len(), shop.db.postings()), (1, 1));
}

#[test]
fn a_key_that_is_not_the_customer_s_is_never_charged() {
    let shop = Shop::open();
    let (order, deleted) = order_and_key(&shop);
    shop.sandbox
        .portone()
        .delete(&format!("/billing-keys/{deleted}"))
        .ok();
    let live = shop
        .sandbox
        .http
        .post(
            "/sandbox/portone/billing-keys",
            with(&order["checkout"], json!({ "live": true })),
        )
        .ok();
    for key in [
        &shop.sandbox.issue_key("c2"),
        &deleted,
        text(&live["billingKey"]),
        "made/up?key",
    ] {
        assert_eq!(
            shop.charge(&order, key).problem(),
            "422 invalid_payment_method payment_method",
            "{key}"
        );
    }
    assert_eq!(
        (
            shop.status(&order),
            shop.sandbox.calls("portone.charge").len()
        ),
        ("pending".into(), 0)
    );
}

#[test]
fn a_saved_card_is_encrypted_and_pays_only_for_its_own_customer() {
    let shop = Shop::open();
    shop.subscribe();
    assert!(
        !shop
            .db
            .column("SELECT sealed_key || fingerprint FROM payment_methods")[0]
            .contains("billing-key")
    );
    let saved = json!({ "payment_method": { "type": "saved", "id": shop.held("subscriptions")[0]["payment_method_id"] } });

    let theirs = shop.try_order("rust", json!({ "customer_id": "c2" })).ok();
    assert_eq!(
        shop.on_order(&theirs, "charge", saved.clone()).problem(),
        "422 invalid_payment_method payment_method"
    );
    assert_eq!(
        shop.on_order(&shop.order("rust"), "charge", saved).ok()["status"],
        "paid"
    );
}

#[test]
fn a_decline_fails_the_order_for_good_and_frees_the_buyer() {
    let shop = Shop::open();
    let (order, key) = order_and_key(&shop);
    shop.sandbox.lose_all_webhooks();
    shop.sandbox.fault("portone.charge", "decline");
    assert_eq!(
        fields(
            &shop.charge(&order, &key).ok(),
            ["failure/code", "next_action"]
        ),
        json!(["declined", "new_order"])
    );
    assert_eq!(shop.charge(&order, &key).ok()["status"], "failed");
    assert_eq!(
        shop.charge(&shop.order("monthly"), &key).ok()["status"],
        "paid"
    );
}

#[test]
fn our_own_fault_fails_the_order_and_tells_the_operator() {
    let shop = Shop::open();
    let (order, key) = order_and_key(&shop);
    shop.sandbox.fault_with(
        "portone.charge",
        "respond",
        json!({ "status": 403, "body": { "type": "FORBIDDEN", "message": key } }),
    );
    shop.charge(&order, &key).ok();
    shop.settle();
    assert_eq!(shop.status(&order), "failed (gateway_error)");
    shop.sandbox
        .assert_one_alert(&["request_refused", "FORBIDDEN"]);
}

#[test]
fn a_rule_that_would_reject_the_payment_stops_the_charge() {
    let shop = Shop::open();
    let (order, key) = order_and_key(&shop);
    shop.redeploy(Shop::build().faulty("validator_rejects"));
    shop.charge(&order, &key).ok();
    assert_eq!(
        (
            shop.status(&order),
            shop.sandbox.calls("portone.charge").len()
        ),
        ("failed (sold_out)".into(), 0)
    );
}

#[test]
fn a_charge_whose_reply_is_lost_is_settled_by_inquiry() {
    let shop = Shop::open();
    let (order, key) = order_and_key(&shop);
    shop.sandbox.lose_all_webhooks();
    shop.sandbox.fault("portone.charge", "drop_reply");
    assert_eq!(shop.charge(&order, &key).ok()["status"], "paid");
    assert_eq!(shop.sandbox.calls("portone.charge").len(), 1);
}

#[test]
fn a_charge_that_takes_another_amount_is_refunded() {
    let shop = Shop::open();
    let (order, key) = order_and_key(&shop);
    shop.sandbox.fault_with(
        "portone.charge",
        "alter_amount",
        json!({ "amount": 390_000 }),
    );
    shop.charge(&order, &key).ok();
    shop.settle();
    assert_eq!(
        (shop.status(&order), shop.sandbox.returned(&order)),
        ("refunded (amount_mismatch)".into(), 390_000)
    );
}

#[test]
fn nothing_but_an_answer_moves_an_unknown_result() {
    let shop = Shop::open();
    let order = unknown(&shop);
    assert_eq!(
        fields(&order, ["status", "next_action"]),
        json!(["confirming", "wait"])
    );
    assert!(order["poll_after_ms"].is_number());
    assert_eq!(
        shop.on_order(&order, "abandon", json!({})).ok()["status"],
        "confirming"
    );
    assert_eq!(
        shop.try_order("trial", json!({})).problem(),
        "409 payment_in_progress"
    );

    shop.pass(hours(71));
    assert_eq!(
        fields(&shop.get(&order), ["status", "next_action"]),
        json!(["confirming", "contact_support"])
    );
    assert_eq!(shop.incidents().len(), 0);
    shop.pass(hours(1));
    assert_eq!(each(&shop.incidents(), "cause"), json!(["result_unknown"]));

    shop.sandbox.mend();
    shop.pass(hours(1));
    assert_eq!(
        (shop.status(&order), shop.incidents().len()),
        ("failed (not_charged)".into(), 0)
    );
}

#[test]
fn an_earlier_decline_in_the_browser_is_no_answer_to_our_charge() {
    let shop = Shop::open();
    let order = shop.order("rust");
    shop.sandbox
        .pay_with(&order, json!({ "outcome": "decline" }));
    shop.sandbox.fault("portone.charge", "drop_request");
    assert_eq!(
        shop.charge(&order, &shop.sandbox.issue_key("c1")).ok()["status"],
        "confirming"
    );
    shop.pass(minutes(1));
    assert_eq!(shop.status(&order), "paid");
}

#[test]
fn a_crash_between_the_intent_and_the_call_ends_paid_or_failed() {
    for (downtime, end) in [(minutes(2), "paid"), (hours(1), "failed (not_charged)")] {
        let shop = Shop::open();
        let (order, key) = order_and_key(&shop);
        shop.sandbox.fault("portone.charge", "hold_request");
        scope(|threads| {
            threads.spawn(|| shop.charge(&order, &key));
            shop.sandbox.await_calls("portone.charge", 1);
            shop.restart();
        });
        assert_eq!(shop.status(&order), "confirming");
        shop.pass(downtime);
        assert_eq!(shop.status(&order), end);
    }
}

#[test]
fn without_a_committed_intent_there_is_no_call() {
    let shop = Shop::open();
    let (order, key) = order_and_key(&shop);
    shop.db.refuse("UPDATE ON orders");
    assert_eq!(
        shop.charge(&order, &key).problem(),
        "503 database_unavailable"
    );
    assert_eq!(shop.sandbox.calls("portone.charge").len(), 0);
}

#[test]
fn a_pg_error_with_no_failed_payment_behind_it_is_unknown() {
    let shop = Shop::open();
    let error = json!({ "status": 502, "body": { "type": "PG_PROVIDER", "pgCode": "99", "pgMessage": "시간 초과" } });
    shop.sandbox.fault_with("portone.charge", "respond", error);
    let answer = shop
        .charge(&shop.order("monthly"), &shop.sandbox.issue_key("c1"))
        .ok();
    assert_eq!(answer["status"], "confirming");
}
