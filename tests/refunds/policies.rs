//! The server decides how much goes back, and the quote says the same as the refund.

use crate::support::*;

#[test]
fn a_quote_gives_each_item_s_amount_or_why_not_and_the_refund_agrees() {
    let shop = Shop::open();
    let order = shop.buy("rust sql");
    shop.progress("rust", 10).ok();
    shop.progress("sql", 9).ok();
    let quote = shop.quote(&order);
    assert_eq!(
        fields(
            &quote,
            [
                "amount",
                "refusal/code",
                "items/0/refusal/code",
                "items/1/amount"
            ]
        ),
        json!([null, "too_much_used", "too_much_used", 50_000])
    );
    assert!(text(&quote["items"][1]["arithmetic"]).ends_with("of 7, 9% used"));

    assert_eq!(
        shop.refund(&order, json!({})).problem(),
        "409 too_much_used"
    );
    assert_eq!(
        shop.refund(
            &order,
            json!({ "product_id": "sql", "expected_amount": 50_000 })
        )
        .ok()["amount"],
        50_000
    );
}

#[test]
fn one_of_three_courses_goes_back_and_then_the_rest() {
    let shop = Shop::open();
    shop.product("go", json!({ "kind": "course", "price": 30_000 }));
    let order = shop.buy("rust sql go");
    shop.refund(&order, json!({ "product_id": "sql" })).ok();
    shop.settle();
    let active: Vec<_> = shop
        .held("enrollments")
        .into_iter()
        .filter(|held| held["status"] == "active")
        .collect();
    assert!(active.len() == 2 && active.iter().all(|held| held["product_id"] != "sql"));
    assert_eq!(
        (shop.status(&order), shop.incidents().len()),
        ("partially_refunded".into(), 0)
    );
    assert_eq!(
        shop.refund(&order, json!({ "product_id": "sql" }))
            .problem(),
        "409 access_ended"
    );

    assert_eq!(
        shop.refund(&order, json!({})).ok()["item_amounts"],
        json!([100_000, 0, 30_000])
    );
    shop.settle();
    assert_eq!(
        (shop.status(&order), shop.db.balances().len()),
        ("refunded".into(), 0)
    );
    shop.buy("sql");
}

#[test]
fn a_course_keeps_the_policy_that_it_was_bought_under() {
    let shop = Shop::open();
    shop.product(
        "vod",
        json!({ "kind": "course", "price": 90_000, "refund_policy": "remote" }),
    );
    let (remote, usual) = (shop.buy("vod"), shop.buy("rust"));
    shop.product(
        "vod",
        json!({ "kind": "course", "price": 90_000, "refund_policy": "none" }),
    );
    shop.progress("vod", 40).ok();
    shop.pass(days(8));
    assert_eq!(
        shop.refund(&usual, json!({})).problem(),
        "409 refund_window_passed"
    );
    assert_eq!(shop.refund(&remote, json!({})).ok()["amount"], 54_000);
}

#[test]
fn a_package_gives_back_its_unused_lessons_and_later_tickets() {
    let shop = Shop::open();
    let order = shop.buy("package");
    shop.pass(days(35));
    let quoted = shop.quote(&order)["amount"].clone();
    assert_eq!(quoted, 60_000);
    shop.use_lesson(&shop.held("tickets")[1], "l1").ok();
    assert_eq!(
        shop.refund(&order, json!({ "expected_amount": quoted }))
            .problem(),
        "409 quote_changed"
    );
    assert_eq!(shop.refund(&order, json!({})).ok()["amount"], 45_000);
    shop.settle();
    assert_eq!(
        (shop.status(&order), shop.statuses("tickets")),
        (
            "partially_refunded".into(),
            json!(["revoked", "revoked", "revoked"])
        )
    );
    let timeline = shop
        .api
        .list(&format!("/v1/orders/{}/timeline", id(&order)));
    assert!(
        timeline.iter().any(
            |entry| text(&entry["detail"]).ends_with("90,000 KRW × (1/2 + 1) / 3 = 45,000 KRW")
        )
    );
}

#[test]
fn a_refunded_subscription_ends_and_its_schedule_is_revoked() {
    let shop = Shop::open();
    let order = shop.subscribe();
    assert_eq!(shop.refund(&order, json!({})).ok()["amount"], 39_000);
    shop.settle();
    assert_eq!(shop.statuses("subscriptions"), json!(["canceled"]));
    assert_eq!(
        each(&shop.sandbox.schedules(), "status"),
        json!(["REVOKED"])
    );
}

#[test]
fn an_operator_chooses_the_amount_and_whether_access_ends() {
    let shop = Shop::open();
    let order = shop.buy("rust sql");
    shop.progress("rust", 80).ok();
    assert_eq!(
        shop.refund(&order, json!({ "amount": 30_000 })).ok()["item_amounts"],
        json!([20_000, 10_000])
    );
    shop.refund(
        &order,
        json!({ "amount": 1_000, "product_id": "rust", "end_access": true }),
    )
    .ok();
    shop.settle();
    let quote = shop.quote(&order);
    assert_eq!(
        fields(
            &quote,
            ["amount", "items/0/refundable", "items/0/refusal/code"]
        ),
        json!([40_000, 79_000, "access_ended"])
    );
    assert_eq!(
        fields(
            &shop.refunds(&order)[0],
            ["status", "cause", "reason", "created_by"]
        ),
        json!(["succeeded", "manual", "보상", "app"])
    );
}

#[test]
fn a_refund_of_nothing_or_a_bad_one_never_reaches_the_gateway() {
    let shop = Shop::open();
    let (trial, unpaid) = (shop.buy("trial"), shop.order("rust"));
    shop.use_lesson(&shop.held("tickets")[0], "l1").ok();
    let account = json!({ "bank": "088", "number": ACCOUNT_NUMBER, "holder": "테스트" });
    for (fields, problem) in [
        (json!({}), "409 nothing_to_refund"),
        (json!({ "amount": 0 }), "422 invalid_field amount"),
        (json!({ "amount": -1 }), "422 invalid_field amount"),
        (json!({ "amount": 5_001 }), "409 amount_not_refundable"),
        (
            json!({ "amount": 1, "reason": null }),
            "422 invalid_field reason",
        ),
        (
            json!({ "amount": 1, "mode": "policy" }),
            "422 invalid_field amount",
        ),
        (
            json!({ "amount": 1, "bank_account": account }),
            "422 invalid_field bank_account",
        ),
        (
            json!({ "product_id": "rust" }),
            "422 unknown_product product_id",
        ),
    ] {
        assert_eq!(shop.refund(&trial, fields).problem(), problem);
    }
    assert_eq!(
        shop.refund(&unpaid, json!({})).problem(),
        "409 order_not_paid"
    );
    shop.product("free", json!({ "kind": "course", "price": 0 }));
    assert_eq!(
        shop.refund(&shop.order("free"), json!({})).problem(),
        "409 nothing_to_refund"
    );
    assert_eq!(
        shop.progress("free", 101).problem(),
        "422 invalid_field percent"
    );
    assert_eq!(shop.progress("sql", 1).problem(), "404 not_found");
    shop.settle();
    assert_eq!(
        (
            shop.db.count("refunds"),
            shop.sandbox.calls("portone.cancel").len()
        ),
        (0, 0)
    );
}

#[test]
fn a_key_that_may_refund_by_policy_may_not_choose_the_amount() {
    let keys = format!(
        "[{{ name = 'app', key = '{API_KEY}', scopes = ['read', 'catalog', 'orders', 'refunds'] }}]"
    );
    let shop = Shop::build().set("api_keys", &keys).open();
    let order = shop.buy("rust");
    assert_eq!(
        shop.refund(&order, json!({ "amount": 1 })).problem(),
        "403 missing_scope"
    );
    shop.refund(&order, json!({})).ok();
}

#[test]
fn a_package_that_was_to_follow_a_refunded_one_is_shown_to_an_operator() {
    let shop = Shop::open();
    let (first, second) = (shop.buy("package"), shop.buy("package"));
    shop.refund(&first, json!({})).ok();
    shop.settle();
    shop.sandbox
        .assert_one_alert(&["access_orphaned", id(&second)]);
}
