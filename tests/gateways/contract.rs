//! What every gateway's client must get right, shown through the service.

use crate::support::*;

on_every_gateway!(
    a_payment_is_read_with_its_method_time_and_receipt,
    silence_is_no_money_and_an_outage_is_no_silence,
    wrong_credentials_are_named_to_the_operator,
    an_answer_about_another_order_is_not_believed,
    a_console_cancel_is_read_with_its_tax_free_share,
    a_cancel_whose_reply_is_lost_is_made_once,
    a_cancel_that_is_under_way_is_followed,
    a_cancel_that_fails_or_is_refused_can_be_retried,
    a_virtual_account_is_read_paid_or_closed,
);

/// Pays a tax-free order by a method that it does not allow, with `fault` on its cancel.
fn rejected(shop: &Shop, gateway: &str, fault: &str) -> Value {
    shop.product(
        "exempt",
        json!({ "kind": "course", "price": 30_000, "tax_free": true }),
    );
    shop.sandbox.fault(&format!("{gateway}.cancel"), fault);
    let order = shop
        .try_order("exempt", json!({ "gateway": gateway, "method": "card" }))
        .ok();
    if gateway == "toss" {
        shop.sandbox
            .act("toss/settings", json!({ "hides_unapproved": true }));
        shop.confirm(
            &order,
            &shop.sandbox.authenticate(
                &order,
                json!({ "method": "TRANSFER", "taxFreeAmount": 10_000 }),
            ),
        )
        .ok();
    } else {
        shop.sandbox.pay_with(
            &order,
            json!({ "payMethod": "TRANSFER", "taxFreeAmount": 10_000 }),
        );
    }
    shop.pass(minutes(1));
    order
}

fn a_payment_is_read_with_its_method_time_and_receipt(gateway: &str) {
    let shop = Shop::open();
    for method in ["card", "transfer", "kakao_pay", "naver_pay", "toss_pay"] {
        shop.customer(method);
        let order = shop.buy_with(
            "rust",
            json!({ "customer_id": method, "gateway": gateway, "method": method }),
        );
        let paid = shop.get(&order);
        assert!(text(&paid["receipt_url"]).starts_with("https://"));
        assert!((time(&paid["paid_at"]) - time(&paid["created_at"])).abs() < minutes(10));
        assert_eq!(
            shop.db.column(&format!(
                "SELECT method FROM payments WHERE order_id = '{}'",
                id(&order)
            )),
            [method]
        );
    }
    assert_eq!(
        shop.db.balances()[0],
        format!("receivable:{gateway} 500000")
    );
}

fn silence_is_no_money_and_an_outage_is_no_silence(gateway: &str) {
    let shop = Shop::open();
    let order = shop.order_at(gateway, "rust");
    shop.sandbox.fault_with(
        &format!("{gateway}.get"),
        "respond",
        json!({ "status": 404, "body": "Not Found" }),
    );
    shop.pass(hours(25));
    assert_eq!(shop.status(&order), "pending");
    shop.pass(minutes(1));
    assert_eq!(shop.status(&order), "failed (expired)");
}

fn wrong_credentials_are_named_to_the_operator(gateway: &str) {
    let shop = Shop::build()
        .set("portone.api_secret", "wrong")
        .set("toss.secret_key", "test_sk_wrong")
        .open();
    let order = shop.order_at(gateway, "rust");
    assert_eq!(
        shop.on_order(&order, "sync", json!({})).problem(),
        "503 gateway_unavailable"
    );
    shop.settle();
    shop.sandbox.assert_one_alert(&[
        "request_refused",
        &format!("check the keys under [{gateway}]"),
    ]);
}

fn an_answer_about_another_order_is_not_believed(gateway: &str) {
    let shop = Shop::open();
    shop.buy_with("rust", json!({ "gateway": gateway, "customer_id": "c2" }));
    shop.settle();
    let theirs = shop
        .sandbox
        .http
        .list(&format!("/sandbox/{gateway}/payments"))
        .remove(0);
    let order = shop.order_at(gateway, "rust");
    shop.sandbox.fault_with(
        &format!("{gateway}.get"),
        "respond",
        json!({ "status": 200, "body": theirs }),
    );
    assert_eq!(shop.on_order(&order, "sync", json!({})).status, 503);
    assert_eq!(shop.status(&order), "pending");
}

fn a_console_cancel_is_read_with_its_tax_free_share(gateway: &str) {
    let shop = Shop::open();
    shop.product(
        "exempt",
        json!({ "kind": "course", "price": 30_000, "tax_free": true }),
    );
    let order = shop.buy_with("exempt sql", json!({ "gateway": gateway }));
    shop.sandbox.on_payment(
        &order,
        "cancel",
        json!({ "amount": 30_000, "taxFreeAmount": 30_000 }),
    );
    assert_eq!(shop.db.balances()[1..], ["revenue -45455", "vat -4545"]);
    shop.sandbox.on_payment(&order, "cancel", json!({}));
    assert_eq!(
        (shop.status(&order), shop.db.balances().len()),
        ("refunded".into(), 0)
    );
    assert_eq!(shop.statuses("enrollments"), json!(["revoked", "revoked"]));
}

fn a_cancel_whose_reply_is_lost_is_made_once(gateway: &str) {
    let shop = Shop::open();
    let order = rejected(&shop, gateway, "drop_reply");
    assert_eq!(shop.status(&order), "refunded (method_not_allowed)");
    let [cancel] = shop
        .sandbox
        .calls(&format!("{gateway}.cancel"))
        .try_into()
        .unwrap();
    assert_eq!(cancel["body"]["taxFreeAmount"], 10_000);
    assert!(cancel["idempotency_key"].is_string());
    assert_eq!(each(&shop.refunds(&order), "cause"), json!(["automatic"]));
}

fn a_cancel_that_is_under_way_is_followed(gateway: &str) {
    let shop = Shop::open();
    let order = rejected(&shop, gateway, "cancel_requested");
    assert_eq!(shop.status(&order), "refunding (method_not_allowed)");
    shop.sandbox.lose_all_webhooks();
    shop.sandbox
        .on_payment(&order, "finish-cancel", json!({ "status": "SUCCEEDED" }));
    shop.pass(minutes(5));
    assert_eq!(
        (shop.status(&order), shop.sandbox.returned(&order)),
        ("refunded (method_not_allowed)".into(), 30_000)
    );
}

fn a_cancel_that_fails_or_is_refused_can_be_retried(gateway: &str) {
    for fault in ["cancel_failed", "decline"] {
        let shop = Shop::open();
        let order = rejected(&shop, gateway, fault);
        assert_eq!(shop.sandbox.returned(&order), 0);
        shop.retry_incident("refund_stalled");
        assert_eq!(
            (shop.status(&order), shop.sandbox.returned(&order)),
            ("refunded (method_not_allowed)".into(), 30_000)
        );
    }
}

fn a_virtual_account_is_read_paid_or_closed(gateway: &str) {
    let shop = Shop::open();
    let [paid, unpaid] = ["rust", "sql"].map(|product| {
        let order = shop
            .try_order(
                product,
                json!({ "gateway": gateway, "method": "virtual_account" }),
            )
            .ok();
        let issued = shop.pay(&order);
        assert_eq!(issued["next_action"], "deposit");
        assert!(
            (time(&issued["deposit"]["due_at"]) - time(&order["expires_at"])).abs() < seconds(1)
        );
        order
    });
    shop.sandbox.on_payment(&paid, "deposit", json!({}));
    shop.pass(hours(24));
    shop.pass(hours(1));
    assert_eq!(
        [shop.status(&paid), shop.status(&unpaid)],
        ["paid", "failed (expired)"]
    );
    let deposit = shop.sandbox.http.post(
        &format!("/sandbox/{gateway}/payments/{}/deposit", id(&unpaid)),
        json!({}),
    );
    assert!(
        (400..500).contains(&deposit.status),
        "the account is still open"
    );
    assert_eq!(shop.db.count("payments"), 1);
}
