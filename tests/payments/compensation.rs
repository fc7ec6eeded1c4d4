//! Money that cannot be honoured goes back, and Slack is told.

use crate::support::*;

#[track_caller]
fn assert_returned(shop: &Shop, order: &Value, code: &str, amount: i64) {
    shop.settle();
    assert_eq!(shop.status(order), format!("refunded ({code})"));
    assert_eq!(shop.sandbox.returned(order), amount);
    shop.sandbox
        .assert_one_alert(&[id(order), "Customer: c1", code, "cancelled"]);
    assert_eq!(
        shop.db
            .count(&format!("grants WHERE order_id = '{}'", id(order))),
        0
    );
}

#[test]
fn an_order_of_100_000_paid_with_1_000_gets_the_1_000_back() {
    let shop = Shop::open();
    let order = shop.order("rust");
    assert_eq!(
        shop.sandbox
            .pay_with(&order, json!({ "totalAmount": 1_000 })),
        json!([200])
    );
    assert_returned(&shop, &order, "amount_mismatch", 1_000);
    shop.sandbox.assert_one_alert(&["Amount: 1,000 KRW"]);

    shop.sandbox.notify(&order, "Paid");
    shop.settle();
    assert_eq!(
        fields(&shop.get(&order), ["refunded_amount", "next_action"]),
        json!([1_000, "new_order"])
    );
    assert_eq!(
        fields(&shop.refunds(&order)[0], ["status", "cause", "amount"]),
        json!(["succeeded", "automatic", 1_000])
    );
    assert_eq!(
        (
            shop.sandbox.calls("portone.cancel").len(),
            shop.db.postings(),
            shop.db.balances().len()
        ),
        (1, 2, 0)
    );
    assert_eq!(
        shop.event_types(),
        json!([
            "order.rejected",
            "refund.created",
            "refund.succeeded",
            "order.refunded"
        ])
    );
}

#[test]
fn another_currency_is_a_wrong_amount() {
    let shop = Shop::open();
    let order = shop.order("rust");
    shop.sandbox.pay_with(&order, json!({ "currency": "USD" }));
    assert_returned(&shop, &order, "amount_mismatch", 100_000);
    assert_eq!(shop.get(&order)["refunded_amount"], 0, "cents are not won");
}

#[test]
fn a_tax_free_course_paid_as_taxable_is_booked_as_it_was_sold() {
    let shop = Shop::open();
    shop.product(
        "tuition",
        json!({ "kind": "course", "price": 70_000, "tax_free": true }),
    );
    let order = shop.order("tuition");
    shop.sandbox.pay_with(&order, json!({ "taxFreeAmount": 0 }));
    assert_eq!(shop.status(&order), "paid");
    assert_eq!(
        shop.db.balances(),
        ["receivable:portone 70000", "revenue_tax_free -70000"]
    );
}

#[test]
fn a_rejected_payment_goes_back_with_the_tax_free_share_that_it_was_paid_with() {
    let shop = Shop::open();
    let order = shop.order("rust");
    shop.sandbox.pay_with(
        &order,
        json!({ "totalAmount": 90_000, "taxFreeAmount": 40_000 }),
    );
    assert_returned(&shop, &order, "amount_mismatch", 90_000);
    let sent = &shop.sandbox.calls("portone.cancel")[0]["body"];
    assert_eq!(
        fields(
            sent,
            ["amount", "taxFreeAmount", "currentCancellableAmount"]
        ),
        json!([90_000, 40_000, 90_000])
    );
}

#[test]
fn a_test_channel_in_live_mode_is_neither_granted_nor_booked() {
    let shop = Shop::build().live().open();
    let order = shop.order("rust");
    shop.sandbox.pay_with(&order, json!({ "live": false }));
    assert_returned(&shop, &order, "test_payment", 100_000);
    assert_eq!(shop.db.postings(), 0);
}

#[test]
fn a_method_that_the_order_does_not_allow_is_refunded() {
    let shop = Shop::open();
    shop.buy_with("sql", json!({ "method": "naver_pay" }));
    let order = shop.try_order("rust", json!({ "method": "card" })).ok();
    shop.sandbox.pay_with(
        &order,
        json!({ "payMethod": "MOBILE", "productType": "DIGITAL" }),
    );
    assert_returned(&shop, &order, "method_not_allowed", 100_000);
}

#[test]
fn a_subscription_paid_without_a_billing_key_is_refunded() {
    let shop = Shop::open();
    let order = shop.order("monthly");
    shop.sandbox.pay_with(
        &order,
        json!({ "paymentId": order["id"], "totalAmount": 39_000, "device": null }),
    );
    assert_returned(&shop, &order, "method_not_allowed", 39_000);
}

#[test]
fn a_superseded_order_is_refunded() {
    let shop = Shop::open();
    let old = shop.order("rust");
    shop.buy("rust");
    shop.sandbox.pay(&old);
    assert_returned(&shop, &old, "order_closed", 100_000);
    assert_eq!(shop.statuses("enrollments"), json!(["active"]));
}

#[test]
fn a_rule_that_fails_or_panics_refunds_and_the_server_lives_on() {
    for (fault, cause) in [
        (
            "processor_panics",
            "panicked: index out of bounds &lt;!channel&gt;",
        ),
        ("processor_fails", "no teacher is free"),
        ("validator_panics", "panicked: boom"),
    ] {
        let shop = Shop::build().faulty(fault).open();
        shop.product("odd", json!({ "kind": "faulty", "price": 7_000 }));
        let order = shop.order("odd");
        assert_eq!(shop.sandbox.pay(&order), json!([200]));
        assert_returned(&shop, &order, "grant_failed", 7_000);
        shop.sandbox.assert_one_alert(&[cause]);
    }
}

#[test]
fn a_validator_s_panic_never_refunds_a_replay() {
    let shop = Shop::open();
    let order = shop.buy("rust");
    shop.redeploy(Shop::build().faulty("validator_panics"));
    assert_eq!(shop.sandbox.notify(&order, "Paid"), json!([200]));
    shop.settle();
    assert_eq!(
        (shop.status(&order), shop.sandbox.returned(&order)),
        ("paid".into(), 0)
    );
}

#[test]
fn when_the_database_refuses_the_grants_nothing_of_them_stays() {
    let shop = Shop::open();
    shop.db.refuse("INSERT ON grants");
    let order = shop
        .charge(&shop.order("monthly"), &shop.sandbox.issue_key("c1"))
        .ok();
    assert_returned(&shop, &order, "grant_failed", 39_000);
    assert_eq!(
        (
            shop.held("subscriptions").len(),
            shop.db.count("orders"),
            shop.db.balances().len()
        ),
        (0, 1, 0)
    );
}

/// On PostgreSQL they travel in one statement with the grants.
#[test]
fn a_refusal_of_another_write_is_not_taken_for_the_grants() {
    let shop = Shop::open();
    let changes = [
        "INSERT ON payments",
        "UPDATE ON orders",
        "INSERT ON timeline",
        "INSERT ON events",
        "INSERT ON ledger_entries",
    ];
    let order = shop.order("rust");
    shop.sandbox.pay_silently(&order, json!({}));
    let deliver = || shop.paid_webhook(&shop.api.url, "msg-1", &order);
    for change in changes {
        shop.db.refuse(change);
        assert_eq!(deliver(), 503, "{change}");
        let rows = ["payments", "grants", "refunds"].map(|table| shop.db.count(table));
        assert_eq!(rows, [0, 0, 0], "{change}");
        shop.db.stop_refusing();
    }
    assert_eq!(deliver(), 200);
    assert_eq!(shop.status(&order), "paid");
}

#[test]
fn nothing_is_granted_unless_the_order_s_own_row_changes() {
    let shop = Shop::open();
    let order = shop.order("rust");
    shop.db.ignore("UPDATE ON orders");
    assert_eq!(shop.sandbox.pay_with(&order, json!({})), json!([503]));
    let rows = ["payments", "grants", "refunds"].map(|table| shop.db.count(table));
    assert_eq!(rows, [0, 0, 0]);

    shop.db.stop_refusing();
    shop.pass(minutes(2));
    assert_eq!(shop.status(&order), "paid");
}

#[test]
fn no_cancel_is_sent_unless_its_refund_is_committed() {
    let shop = Shop::open();
    let order = shop.order("rust");
    shop.db.refuse("INSERT ON refunds");
    assert_eq!(
        shop.sandbox
            .pay_with(&order, json!({ "totalAmount": 1_000 })),
        json!([503])
    );
    shop.settle();
    assert_eq!(
        (
            shop.status(&order),
            shop.sandbox.calls("portone.cancel").len()
        ),
        ("pending".into(), 0)
    );

    shop.db.stop_refusing();
    shop.pass(minutes(2));
    assert_returned(&shop, &order, "amount_mismatch", 1_000);
}

#[test]
fn a_wallet_in_the_card_window_pays_a_card_order() {
    let shop = Shop::open();
    let order = shop.try_order("rust", json!({ "method": "card" })).ok();
    shop.sandbox.pay_with(
        &order,
        json!({ "payMethod": "EASY_PAY", "easyPay": { "easyPayProvider": "SAMSUNGPAY" } }),
    );
    assert_eq!(shop.status(&order), "paid");
}
