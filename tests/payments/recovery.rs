//! Lost webhooks cost time, never money.

use crate::support::*;

#[test]
fn the_sweep_grants_a_payment_that_nobody_reported() {
    let shop = Shop::open();
    let order = shop.order("rust");
    shop.sandbox.pay_silently(&order, json!({}));
    shop.pass(minutes(4));
    assert_eq!(shop.status(&order), "pending");
    shop.pass(minutes(1));
    assert_eq!(shop.status(&order), "paid");

    shop.pass(days(1));
    assert_eq!(
        (
            shop.sandbox.calls("portone.get").len(),
            shop.db.count("jobs")
        ),
        (1, 0)
    );
}

#[test]
fn the_browser_s_return_grants_without_waiting_for_the_webhook() {
    let shop = Shop::open();
    let order = shop.order("rust");
    assert_eq!(
        shop.on_order(&order, "confirm", json!({})).ok()["status"],
        "pending"
    );
    shop.sandbox.pay_silently(&order, json!({}));
    assert_eq!(
        shop.on_order(&order, "confirm", json!({})).ok()["status"],
        "paid"
    );
}

#[test]
fn an_unpaid_order_expires_but_only_after_a_successful_inquiry() {
    let shop = Shop::build().set("order_expiry_hours", "2").open();
    let order = shop.order("rust");
    shop.pass(minutes(119));
    assert_eq!(shop.status(&order), "pending");
    shop.sandbox.outage("portone.get");
    shop.pass(minutes(2));
    assert_eq!(shop.status(&order), "pending");

    shop.sandbox.mend();
    shop.pass(minutes(1));
    assert_eq!(
        (shop.status(&order), &shop.get(&order)["next_action"]),
        ("failed (expired)".into(), &json!("new_order"))
    );
}

#[test]
fn an_order_that_was_paid_in_time_does_not_expire_while_we_were_down() {
    let shop = Shop::open();
    let order = shop.order("rust");
    shop.sandbox.pay_silently(&order, json!({}));
    shop.pass(days(5));
    assert_eq!(
        (shop.status(&order), shop.sandbox.alerts().len()),
        ("paid".into(), 0)
    );
}

#[test]
fn a_failed_order_is_watched_for_72_hours() {
    let shop = Shop::open();
    let (late, forgotten) = (shop.order("rust"), shop.order("sql"));
    for order in [&late, &forgotten] {
        shop.on_order(order, "abandon", json!({})).ok();
    }
    shop.pass(hours(71));
    shop.sandbox.pay_silently(&late, json!({}));
    shop.pass(hours(1));
    assert_eq!(
        (shop.status(&late), shop.status(&forgotten)),
        (
            "refunded (order_closed)".into(),
            "failed (abandoned)".into()
        )
    );
    assert_eq!(shop.db.count("jobs"), 0);
}

#[test]
fn a_payment_that_the_gateway_never_decides_becomes_an_incident() {
    let shop = Shop::open();
    let order = shop.order("rust");
    shop.sandbox
        .pay_with(&order, json!({ "outcome": "pending" }));
    shop.pass(minutes(6));
    shop.pass(days(3));
    assert_eq!(
        (shop.status(&order), each(&shop.incidents(), "cause")),
        ("confirming".into(), json!(["result_unknown"]))
    );

    shop.sandbox.pay_silently(&order, json!({}));
    shop.retry_incident("result_unknown");
    assert_eq!(
        (shop.status(&order), shop.incidents().len()),
        ("paid".into(), 0)
    );
}

#[test]
fn an_operator_s_sync_finds_a_cancel_whose_webhook_was_lost() {
    let shop = Shop::open();
    let order = shop.buy("rust");
    shop.sandbox.lose_all_webhooks();
    shop.sandbox.on_payment(&order, "cancel", json!({}));
    assert_eq!(
        shop.on_order(&order, "sync", json!({})).ok()["status"],
        "refunded"
    );
}
