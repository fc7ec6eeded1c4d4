//! A bank can take a deposit back.

use crate::support::*;

fn deposited(shop: &Shop, product: &str) -> Value {
    let order = shop
        .try_order(
            product,
            json!({ "gateway": "toss", "method": "virtual_account" }),
        )
        .ok();
    shop.pay(&order);
    shop.sandbox.on_payment(&order, "deposit", json!({}));
    order
}

#[test]
fn access_is_given_withdrawn_and_given_and_the_books_show_one_payment() {
    let shop = Shop::open();
    let order = deposited(&shop, "trial");
    let lesson = format!("/v1/tickets/{}/lessons/l1", id(&shop.held("tickets")[0]));
    shop.api.put(&lesson, json!({})).ok();
    shop.sandbox.on_payment(&order, "reverse", json!({}));
    assert_eq!(
        fields(&shop.get(&order), ["next_action", "paid_at"]),
        json!(["deposit", null])
    );
    assert_eq!(
        (shop.statuses("tickets"), shop.db.balances().len()),
        (json!(["revoked"]), 0)
    );
    assert!(shop.audit().status.success());
    assert_eq!(
        each(&shop.incidents(), "cause"),
        json!(["deposit_reversed"])
    );

    shop.sandbox.on_payment(&order, "deposit", json!({}));
    let [ticket] = shop.held("tickets").try_into().unwrap();
    assert_eq!(
        fields(&ticket, ["status", "lessons_left"]),
        json!(["active", 0])
    );
    assert_eq!(
        shop.db.balances(),
        ["receivable:toss 5000", "revenue -4545", "vat -455"]
    );
    assert_eq!(
        (shop.status(&order), shop.refunds(&order).len()),
        ("paid".into(), 0)
    );
}

#[test]
fn a_reversal_whose_webhook_is_lost_is_found_and_the_account_then_expires() {
    let shop = Shop::open();
    let order = deposited(&shop, "rust");
    shop.sandbox.lose_all_webhooks();
    shop.sandbox.on_payment(&order, "reverse", json!({}));
    shop.pass(hours(1));
    assert_eq!(shop.status(&order), "awaiting_deposit");
    shop.pass(hours(23));
    shop.pass(hours(1));
    assert_eq!(
        (shop.status(&order), shop.db.balances().len()),
        ("failed (expired)".into(), 0)
    );
    assert!(shop.refunds(&order).is_empty() && shop.incidents().is_empty());
}

#[test]
fn a_rejected_deposit_that_is_reversed_needs_no_refund() {
    let shop = Shop::open();
    let order = shop
        .try_order(
            "rust",
            json!({ "gateway": "toss", "method": "virtual_account" }),
        )
        .ok();
    shop.pay(&order);
    shop.sandbox.fault("toss.cancel", "decline");
    shop.order("rust");
    shop.settle();
    shop.sandbox.on_payment(&order, "deposit", json!({}));
    shop.settle();
    assert_eq!(each(&shop.incidents(), "cause"), json!(["refund_stalled"]));

    shop.sandbox.on_payment(&order, "reverse", json!({}));
    assert_eq!(shop.get(&order)["status"], "failed");
    assert_eq!(each(&shop.refunds(&order), "status"), json!(["failed"]));
    assert!(shop.incidents().is_empty() && shop.db.balances().is_empty());
}

#[test]
fn an_account_closed_in_the_console_after_a_reversal_holds_no_money() {
    let shop = Shop::open();
    let order = deposited(&shop, "rust");
    for action in ["reverse", "cancel"] {
        shop.sandbox.on_payment(&order, action, json!({}));
    }
    shop.pass(hours(24));
    assert_eq!(
        (
            shop.status(&order),
            shop.db.balances().len(),
            shop.incidents().len()
        ),
        ("failed (expired)".into(), 0, 0)
    );
}

#[test]
fn an_extension_that_comes_again_adds_its_days_and_no_more() {
    let shop = Shop::open();
    shop.product(
        "toeic",
        json!({ "kind": "course", "price": 80_000, "valid_days": 30 }),
    );
    shop.product(
        "more",
        json!({ "kind": "extension", "price": 9_000, "valid_days": 20 }),
    );
    shop.buy("toeic");
    let (first, second) = (shop.buy("more"), deposited(&shop, "more"));
    shop.sandbox.on_payment(&first, "cancel", json!({}));
    for action in ["reverse", "deposit"] {
        shop.sandbox.on_payment(&second, action, json!({}));
    }
    let held = shop.held("enrollments").remove(0);
    assert_eq!(
        time(&held["valid_until"]) - time(&held["valid_from"]),
        days(50)
    );
}
