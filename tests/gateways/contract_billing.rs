//! What every client that charges billing keys must get right, shown through the service.

use crate::support::*;

on_every_kind_of_key!(
    a_key_is_kept_encrypted_charged_and_renewed,
    another_customer_s_key_or_a_made_up_one_is_never_charged,
    a_decline_is_definite,
    a_lost_reply_is_settled_by_inquiry,
    a_request_that_never_arrived_is_not_taken_twice,
    another_amount_goes_back,
    a_refund_and_a_console_cancel_are_each_booked_once,
    a_refused_cancel_can_be_retried,
    an_outage_is_no_silence_and_another_order_s_payment_is_not_ours,
    wrong_credentials_are_named_to_the_operator,
    a_card_is_deleted_at_its_gateway_and_its_key_erased,
);

fn charged(shop: &Shop, kind: &str, effect: &str) -> Value {
    shop.sandbox.fault(&format!("{kind}.charge"), effect);
    shop.charge_to(&shop.order("monthly"), &shop.card("c1", kind))
        .ok()
}

fn a_key_is_kept_encrypted_charged_and_renewed(kind: &str) {
    let shop = Shop::open();
    shop.product(
        "monthly",
        json!({ "kind": "subscription", "price": 39_000, "tax_free": true }),
    );
    let first = shop.subscribe_by(kind);
    assert!(text(&first["receipt_url"]).starts_with("https://"));
    assert!(!shop.db.column("SELECT sealed_key FROM payment_methods")[0].contains("billing-key"));
    assert!(
        text(&shop.api.list("/v1/customers/c1/payment-methods")[0]["masked_number"]).contains("**")
    );
    assert_eq!(
        [shop.renew(), shop.renew()].map(|order| order["status"].clone()),
        ["paid", "paid"]
    );
    assert_eq!(
        shop.db.balances(),
        [
            format!("receivable:{} 117000", text(&first["gateway"])),
            "revenue_tax_free -117000".into()
        ]
    );
    assert_eq!(shop.takings(), (3, 117_000));
}

fn another_customer_s_key_or_a_made_up_one_is_never_charged(kind: &str) {
    let shop = Shop::open();
    let (order, theirs) = (shop.order("monthly"), shop.card("c2", kind));
    let made_up: Value = theirs
        .as_object()
        .unwrap()
        .iter()
        .map(|(name, value)| {
            (
                name,
                if name == "type" {
                    value.clone()
                } else {
                    json!("guess")
                },
            )
        })
        .collect();
    for card in [theirs, made_up] {
        assert_eq!(
            shop.charge_to(&order, &card).problem(),
            "422 invalid_payment_method payment_method"
        );
    }
    assert_eq!((shop.takings().0, shop.incidents().len()), (0, 0));
}

fn a_decline_is_definite(kind: &str) {
    let shop = Shop::open();
    let order = charged(&shop, kind, "decline");
    assert_eq!(shop.status(&order), "failed (declined)");
    assert!(text(&order["failure"]["message"]).contains("한도 초과"));
}

fn a_lost_reply_is_settled_by_inquiry(kind: &str) {
    let shop = Shop::open();
    shop.sandbox.lose_all_webhooks();
    assert_eq!(
        (
            charged(&shop, kind, "drop_reply")["status"].clone(),
            shop.takings()
        ),
        (json!("paid"), (1, 39_000))
    );
}

fn a_request_that_never_arrived_is_not_taken_twice(kind: &str) {
    let shop = Shop::open();
    let order = charged(&shop, kind, "drop_request");
    shop.pass(minutes(1));
    shop.pass(minutes(14));
    // V1 would take a repeat as a second payment, so it gets none.
    let end = if kind == "portone_v1" {
        ("failed (not_charged)", 0)
    } else {
        ("paid", 1)
    };
    assert_eq!((shop.status(&order).as_str(), shop.takings().0), end);
}

fn another_amount_goes_back(kind: &str) {
    let shop = Shop::open();
    shop.sandbox.fault_with(
        &format!("{kind}.charge"),
        "alter_amount",
        json!({ "amount": 3_900 }),
    );
    let order = shop
        .charge_to(&shop.order("monthly"), &shop.card("c1", kind))
        .ok();
    shop.settle();
    assert_eq!(
        (shop.status(&order), shop.takings()),
        ("refunded (amount_mismatch)".into(), (1, 0))
    );
}

fn a_refund_and_a_console_cancel_are_each_booked_once(kind: &str) {
    let shop = Shop::open();
    let order = shop.subscribe_by(kind);
    shop.sandbox.fault_with(
        &format!("{kind}.cancel"),
        "drop_reply",
        json!({ "order_id": order["id"] }),
    );
    shop.refund(&order, json!({ "amount": 9_000 })).ok();
    shop.pass(minutes(1));
    assert_eq!(shop.takings(), (1, 30_000));
    shop.sandbox.on_payment(
        &with(&order, json!({ "gateway": kind })),
        "cancel",
        json!({}),
    );
    shop.settle();
    assert_eq!(
        each(&shop.refunds(&order), "amount"),
        json!([9_000, 30_000])
    );
    assert_eq!(
        (
            shop.statuses("subscriptions"),
            shop.planned(),
            shop.db.balances()
        ),
        (json!(["canceled"]), (0, 0), vec![])
    );
}

fn a_refused_cancel_can_be_retried(kind: &str) {
    let shop = Shop::open();
    let order = shop.subscribe_by(kind);
    shop.sandbox.fault(&format!("{kind}.cancel"), "decline");
    shop.refund(&order, json!({})).ok();
    shop.settle();
    shop.retry_incident("refund_stalled");
    assert_eq!(
        (shop.status(&order), shop.takings()),
        ("refunded".into(), (1, 0))
    );
}

fn an_outage_is_no_silence_and_another_order_s_payment_is_not_ours(kind: &str) {
    let shop = Shop::open();
    shop.subscribe_with(&shop.card("c2", kind), json!({ "customer_id": "c2" }));
    let theirs = shop.sandbox.calls(&format!("{kind}.get")).pop().unwrap()["reply"].clone();
    shop.sandbox.outage(&format!("{kind}.charge"));
    let order = shop
        .charge_to(&shop.order("monthly"), &shop.card("c1", kind))
        .ok();
    shop.sandbox
        .fault_with(&format!("{kind}.get"), "respond", theirs);
    shop.sandbox.fault_with(
        &format!("{kind}.get"),
        "respond",
        json!({ "status": 404, "body": "Not Found", "times": 100 }),
    );
    shop.pass(minutes(20));
    shop.pass(minutes(20));
    assert_eq!(shop.status(&order), "confirming");
}

fn wrong_credentials_are_named_to_the_operator(kind: &str) {
    let wrong = Shop::build()
        .set("portone.api_secret", "wrong")
        .set("portone_v1.api_secret", "wrong");
    let shop = wrong.set("toss.secret_key", "test_sk_wrong").open();
    assert_eq!(
        shop.charge_to(&shop.order("monthly"), &shop.card("c1", kind))
            .problem(),
        "503 gateway_unavailable"
    );
    shop.settle();
    shop.sandbox
        .assert_one_alert(&["request_refused", &format!("check the keys under [{kind}")]);
}

fn a_card_is_deleted_at_its_gateway_and_its_key_erased(kind: &str) {
    let shop = Shop::open();
    let card = shop.add_card(&shop.card("c1", kind), "default");
    shop.api
        .delete(&format!("/v1/customers/c1/payment-methods/{}", id(&card)))
        .ok();
    shop.settle();
    assert_eq!(
        shop.sandbox.calls(&format!("{kind}.delete_key"))[0]["reply"]["status"],
        200
    );
    assert_eq!(shop.db.count("payment_methods WHERE sealed_key IS NULL"), 1);
    assert!(shop.api.list("/v1/customers/c1/payment-methods").is_empty());
}
