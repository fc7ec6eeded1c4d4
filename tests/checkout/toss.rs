//! The confirm: money moves only when we ask, and we ask once.

use std::thread::scope;

use crate::support::*;

/// An order at Toss, and the body of its confirm.
fn authenticated(shop: &Shop, product: &str) -> (Value, Value) {
    let order = shop.order_at("toss", product);
    let redirect = shop.sandbox.authenticate(&order, json!({}));
    (order, redirect)
}

fn confirms(shop: &Shop) -> usize {
    shop.sandbox.calls("toss.confirm").len()
}

fn answer_next_confirm(shop: &Shop, status: u16, code: &str) {
    shop.sandbox.fault_with(
        "toss.confirm",
        "respond",
        json!({ "status": status, "body": { "code": code, "message": "메시지" } }),
    );
}

#[test]
fn fifty_confirms_in_two_processes_make_one_call() {
    let shop = Shop::open();
    let other = shop.spawn_server();
    let (order, redirect) = authenticated(&shop, "rust");
    let statuses = at_once(50, |n| {
        let url = if n % 2 == 0 {
            &shop.api.url
        } else {
            &other.url
        };
        let buyer = Http::new(url).bearer(text(&order["client_token"]));
        buyer
            .post(
                &format!("/v1/orders/{}/confirm", id(&order)),
                redirect.clone(),
            )
            .ok()["status"]
            .clone()
    });
    assert!(
        statuses
            .iter()
            .all(|status| status == "confirming" || status == "paid")
    );
    assert_eq!(shop.confirm(&order, &redirect).ok()["status"], "paid");
    assert_eq!((confirms(&shop), shop.held("enrollments").len()), (1, 1));
}

#[test]
fn a_wrong_amount_or_a_missing_key_is_refused_and_the_order_can_still_be_paid() {
    let shop = Shop::open();
    let (order, redirect) = authenticated(&shop, "rust");
    for (edit, problem) in [
        (json!({ "amount": 1_000 }), "422 amount_mismatch amount"),
        (json!({ "amount": null }), "422 invalid_field amount"),
        (
            json!({ "payment_key": null }),
            "422 invalid_field payment_key",
        ),
        (
            json!({ "payment_key": ".." }),
            "422 invalid_field payment_key",
        ),
    ] {
        assert_eq!(
            shop.confirm(&order, &with(&redirect, edit)).problem(),
            problem
        );
    }
    assert_eq!(confirms(&shop), 0);
    assert_eq!(shop.confirm(&order, &redirect).ok()["status"], "paid");
}

#[test]
fn a_failed_or_superseded_order_never_reaches_toss() {
    let shop = Shop::open();
    let (superseded, abandoned) = (authenticated(&shop, "rust"), authenticated(&shop, "rust"));
    shop.on_order(&abandoned.0, "abandon", json!({})).ok();
    for (order, redirect) in [superseded, abandoned] {
        assert_eq!(
            shop.confirm(&order, &redirect).ok()["next_action"],
            "new_order"
        );
    }
    assert!(shop.sandbox.http.list("/sandbox/calls").is_empty());
}

#[test]
fn what_a_rule_would_reject_is_never_charged() {
    let shop = Shop::build().example("study_room").open();
    shop.product("advanced-go", json!({ "kind": "course", "price": 9_000 }));
    shop.api
        .put("/v1/customers/c1", json!({ "level": "B1" }))
        .ok();
    let (order, redirect) = authenticated(&shop, "advanced-go");
    shop.customer("c1");
    assert_eq!(
        shop.confirm(&order, &redirect).ok()["failure"]["code"],
        "level_test_needed"
    );

    for (edit, code) in [
        (
            json!({ "amount": { "currency": "KRW", "value": 1_000 } }),
            "amount_mismatch",
        ),
        (json!({ "method": "MOBILE_PHONE" }), "method_not_allowed"),
        (json!({ "orderId": "another" }), "payment_mismatch"),
    ] {
        let order = shop
            .try_order("rust", json!({ "gateway": "toss", "method": "card" }))
            .ok();
        let redirect = with(
            &shop.sandbox.authenticate(&order, edit),
            json!({ "amount": 100_000 }),
        );
        assert_eq!(
            fields(
                &shop.confirm(&order, &redirect).ok(),
                ["status", "failure/code"]
            ),
            json!(["failed", code])
        );
    }
    assert_eq!(confirms(&shop), 0);
}

#[test]
fn errors_are_classed_by_their_code_and_not_by_their_status() {
    let shop = Shop::open();
    for (n, (status, code, result)) in [
        (403, "REJECT_CARD_COMPANY", "failed (declined)"),
        (400, "INVALID_STOPPED_CARD", "failed (declined)"),
        (404, "NOT_FOUND_PAYMENT_SESSION", "failed (declined)"),
        (400, "INVALID_REQUEST", "failed (gateway_error)"),
        (401, "UNAUTHORIZED_KEY", "failed (gateway_error)"),
        (400, "PROVIDER_ERROR", "confirming"),
        (400, "ALREADY_PROCESSED_PAYMENT", "confirming"),
        (409, "IDEMPOTENT_REQUEST_PROCESSING", "confirming"),
        (403, "A_CODE_FROM_NEXT_YEAR", "confirming"),
    ]
    .into_iter()
    .enumerate()
    {
        shop.product(
            &format!("p{n}"),
            json!({ "kind": "course", "price": 9_000 }),
        );
        let order = shop.order_at("toss", &format!("p{n}"));
        let reply = json!({ "order_id": order["id"], "times": 100, "status": status, "body": { "code": code } });
        shop.sandbox.fault_with("toss.confirm", "respond", reply);
        shop.pay(&order);
        assert_eq!(shop.status(&order), result, "{code}");
    }
    assert!(
        shop.incidents()
            .iter()
            .any(|incident| incident["cause"] == "request_refused")
    );
}

#[test]
fn an_unknown_result_is_polled_ever_more_slowly_and_resolved_after_a_restart() {
    let shop = Shop::open();
    let (order, redirect) = authenticated(&shop, "rust");
    shop.sandbox.fault("toss.confirm", "drop_reply");
    shop.sandbox.outage("toss.get");
    shop.sandbox.lose_all_webhooks();
    assert_eq!(shop.confirm(&order, &redirect).ok()["next_action"], "wait");
    shop.pass(seconds(14));
    assert_eq!(shop.get(&order)["poll_after_ms"], 16_000);
    assert_eq!(
        shop.try_order("rust", json!({})).problem(),
        "409 payment_in_progress"
    );

    shop.kill();
    shop.sandbox.mend();
    shop.restart();
    shop.pass(minutes(1));
    assert_eq!((shop.status(&order), confirms(&shop)), ("paid".into(), 1));
}

#[test]
fn a_confirm_that_never_arrived_is_sent_again_under_its_key() {
    let shop = Shop::open();
    let (order, redirect) = authenticated(&shop, "rust");
    shop.sandbox.fault("toss.confirm", "drop_request");
    shop.confirm(&order, &redirect).ok();
    shop.pass(seconds(3));
    assert_eq!(shop.status(&order), "paid");
    let keys = each(&shop.sandbox.calls("toss.confirm"), "idempotency_key");
    assert!(keys[0].is_string() && keys[0] == keys[1]);
}

#[test]
fn an_error_that_is_replayed_ends_unpaid_whether_or_not_toss_shows_the_payment() {
    for (hides, result) in [(false, "failed (declined)"), (true, "failed (not_charged)")] {
        let shop = Shop::open();
        shop.sandbox
            .act("toss/settings", json!({ "hides_unapproved": hides }));
        shop.sandbox.fault("toss.confirm", "provider_error");
        let order = shop.pay(&shop.order_at("toss", "rust"));
        shop.pass(minutes(9));
        assert_eq!(shop.status(&order), "confirming");
        shop.pass(minutes(6));
        assert_eq!(
            (shop.status(&order), shop.sandbox.kept_by_toss(&order)),
            (result.into(), 0)
        );
    }
}

#[test]
fn each_attempt_has_its_own_key_and_a_reply_about_another_order_is_not_ours() {
    let shop = Shop::open();
    shop.sandbox.fault("toss.confirm", "decline");
    assert_eq!(
        shop.pay(&shop.order_at("toss", "rust"))["failure"]["code"],
        "declined"
    );
    shop.buy_with("rust", json!({ "gateway": "toss" }));

    let theirs = shop.sandbox.calls("toss.confirm")[1]["reply"]["body"].clone();
    shop.sandbox.fault_with(
        "toss.confirm",
        "respond",
        json!({ "status": 200, "body": theirs, "times": 100 }),
    );
    let order = shop
        .try_order("rust", json!({ "gateway": "toss", "customer_id": "c2" }))
        .ok();
    assert_eq!(shop.pay(&order)["status"], "confirming");
    assert!(shop.held_by("c2", "enrollments").is_empty());
}

#[test]
fn another_order_s_paid_key_buys_nothing_even_if_toss_cannot_be_asked_first() {
    let shop = Shop::open();
    let (paid, redirect) = authenticated(&shop, "rust");
    shop.confirm(&paid, &redirect).ok();
    shop.sandbox.fault("toss.get_by_key", "drop_request");
    let order = shop
        .try_order("rust", json!({ "gateway": "toss", "customer_id": "c2" }))
        .ok();
    shop.confirm(&order, &redirect).ok();
    shop.pass(minutes(15));
    assert_eq!(
        [shop.status(&paid), shop.status(&order)],
        ["paid", "failed (not_charged)"]
    );
}

#[test]
fn a_second_tab_s_payment_does_not_hide_the_one_that_was_confirmed() {
    let shop = Shop::open();
    let (order, first_tab) = authenticated(&shop, "rust");
    let second_tab = shop.sandbox.authenticate(&order, json!({}));
    assert_eq!(shop.confirm(&order, &first_tab).ok()["status"], "paid");
    assert_eq!(shop.confirm(&order, &second_tab).ok()["status"], "paid");
    assert_eq!(shop.sandbox.kept_by_toss(&order), 100_000);
}

#[test]
fn a_buyer_who_never_returns_is_never_charged() {
    let shop = Shop::open();
    let (order, _) = authenticated(&shop, "rust");
    shop.pass(hours(23));
    assert_eq!(shop.status(&order), "pending");
    shop.pass(hours(1));
    assert_eq!(
        (shop.status(&order), confirms(&shop)),
        ("failed (expired)".into(), 0)
    );
}

#[test]
fn of_an_abandon_and_a_confirm_at_once_one_wins() {
    let shop = Shop::open();
    for n in 0..10 {
        shop.product(
            &format!("p{n}"),
            json!({ "kind": "course", "price": 9_000 }),
        );
        let (order, redirect) = authenticated(&shop, &format!("p{n}"));
        at_once(2, |who| match who {
            0 => shop.confirm(&order, &redirect).ok(),
            _ => shop.on_order(&order, "abandon", json!({})).ok(),
        });
        let end = (shop.status(&order), shop.sandbox.kept_by_toss(&order));
        assert!(
            [("paid".into(), 9_000), ("failed (abandoned)".into(), 0)].contains(&end),
            "{end:?}"
        );
    }
    assert!(shop.sandbox.calls("toss.cancel").is_empty());
}

#[test]
fn an_order_paid_at_both_gateways_keeps_one_payment_even_through_a_crash() {
    let shop = Shop::open();
    let (order, redirect) = authenticated(&shop, "rust");
    shop.sandbox.fault("toss.confirm", "hold_reply");
    shop.sandbox.fault("webhook", "lose");
    scope(|threads| {
        threads.spawn(|| shop.confirm(&order, &redirect));
        until(|| shop.sandbox.kept_by_toss(&order) > 0);
        shop.sandbox.act(
            "portone/pay",
            json!({ "paymentId": order["id"], "totalAmount": 100_000 }),
        );
        shop.kill();
    });
    shop.restart();
    shop.pass(minutes(2));
    assert_eq!(
        (shop.status(&order), shop.sandbox.kept_by_toss(&order)),
        ("paid".into(), 0)
    );
    assert_eq!(shop.statuses("enrollments"), json!(["active"]));
    shop.sandbox.assert_one_alert(&["duplicate_payment"]);
}

#[test]
fn our_own_fault_tells_the_operator_and_not_the_buyer() {
    let shop = Shop::open();
    answer_next_confirm(&shop, 400, "NOT_FOUND_TERMINAL_ID");
    let order = shop.pay(&shop.order_at("toss", "rust"));
    assert!(!order.to_string().contains("TERMINAL"));
    shop.settle();
    shop.sandbox
        .assert_one_alert(&["NOT_FOUND_TERMINAL_ID", id(&order)]);
}

#[test]
fn keys_that_are_no_keys_do_not_take_the_route_down() {
    let shop = Shop::open();
    for _ in 0..6 {
        let order = shop.order_at("toss", "rust");
        assert_eq!(
            shop.confirm(
                &order,
                &json!({ "payment_key": "confirm", "amount": 100_000 })
            )
            .ok()["status"],
            "failed"
        );
    }
    shop.pass(minutes(6));
    assert!(shop.incidents().is_empty());
}

#[test]
fn a_refusal_that_plainly_took_nothing_fails_the_order_at_once() {
    let shop = Shop::open();
    for code in [
        "EXCEED_MAX_CARD_INSTALLMENT_PLAN",
        "INVALID_CARD_INSTALLMENT_PLAN",
        "NOT_SUPPORTED_MONTHLY_INSTALLMENT_PLAN",
        "NOT_SUPPORTED_INSTALLMENT_PLAN_CARD_OR_MERCHANT",
        "EXCEED_MAX_ONE_DAY_WITHDRAW_AMOUNT",
        "EXCEED_MAX_ONE_TIME_WITHDRAW_AMOUNT",
        "INVALID_ACCOUNT_INFO_RE_REGISTER",
        "INVALID_AUTHORIZE_AUTH",
        "NOT_ALLOWED_POINT_USE",
        "REJECT_TOSSPAY_INVALID_ACCOUNT",
        "RESTRICTED_TRANSFER_ACCOUNT",
        "INVALID_UNREGISTERED_SUBMALL",
        "NOT_REGISTERED_BUSINESS",
    ] {
        let (order, redirect) = authenticated(&shop, "rust");
        answer_next_confirm(&shop, 400, code);
        assert_eq!(
            shop.confirm(&order, &redirect).ok()["next_action"],
            "new_order",
            "{code}"
        );
    }
}
