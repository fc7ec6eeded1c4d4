//! A refund is made once, whatever the gateway and other callers do meanwhile.

use crate::support::*;

on_every_gateway!(
    of_two_refunds_that_do_not_both_fit_one_reaches_the_gateway,
    ours_whose_webhook_beats_its_reply_and_the_console_s_are_each_booked_once,
    ours_that_timed_out_unsent_is_told_from_the_console_s_and_still_goes_out,
    a_lost_reply_is_not_cancelled_again_after_the_key_s_lifetime,
    the_cancel_names_its_amount_tax_free_share_and_balance,
    a_virtual_account_s_refund_succeeds_when_its_transfer_does,
    a_failed_transfer_is_never_cancelled_a_second_time,
    a_failed_transfer_is_not_hidden_by_a_later_one,
    a_later_cancel_completes_no_transfer_of_ours,
);

fn bought_at(shop: &Shop, gateway: &str, products: &str) -> Value {
    shop.buy_with(products, json!({ "gateway": gateway }))
}

fn cancels(shop: &Shop, gateway: &str) -> Vec<Value> {
    shop.sandbox.calls(&format!("{gateway}.cancel"))
}

fn of_two_refunds_that_do_not_both_fit_one_reaches_the_gateway(gateway: &str) {
    let shop = Shop::open();
    let order = bought_at(&shop, gateway, "rust");
    let statuses = at_once(8, |_| {
        shop.refund(&order, json!({ "amount": 60_000 })).status
    });
    assert_eq!(statuses.iter().filter(|&&status| status == 201).count(), 1);
    shop.settle();
    assert_eq!(
        (cancels(&shop, gateway).len(), shop.sandbox.returned(&order)),
        (1, 60_000)
    );
}

fn ours_whose_webhook_beats_its_reply_and_the_console_s_are_each_booked_once(gateway: &str) {
    let shop = Shop::open();
    let order = bought_at(&shop, gateway, "sql");
    shop.settle();
    shop.sandbox
        .fault_with("webhook", "duplicate", json!({ "times": 2 }));
    shop.sandbox
        .fault(&format!("{gateway}.cancel"), "webhook_first");
    shop.refund(&order, json!({ "amount": 10_000 })).ok();
    shop.settle();
    assert_eq!(
        shop.sandbox
            .on_payment(&order, "cancel", json!({ "amount": 10_000 })),
        json!([200, 200])
    );
    assert_eq!(
        each(&shop.refunds(&order), "cause"),
        json!(["manual", "gateway"])
    );
    assert_eq!(shop.db.balances()[0], format!("receivable:{gateway} 30000"));
}

fn ours_that_timed_out_unsent_is_told_from_the_console_s_and_still_goes_out(gateway: &str) {
    let shop = Shop::open();
    let order = bought_at(&shop, gateway, "sql");
    shop.sandbox.outage(&format!("{gateway}.cancel"));
    shop.refund(&order, json!({ "amount": 10_000 })).ok();
    shop.settle();
    shop.sandbox
        .on_payment(&order, "cancel", json!({ "amount": 10_000 }));
    assert_eq!(
        each(&shop.refunds(&order), "status"),
        json!(["pending", "succeeded"])
    );
    shop.sandbox.mend();
    shop.pass(minutes(1));
    assert_eq!(
        (
            shop.get(&order)["refunded_amount"].clone(),
            shop.sandbox.returned(&order)
        ),
        (json!(20_000), 20_000)
    );
}

fn a_lost_reply_is_not_cancelled_again_after_the_key_s_lifetime(gateway: &str) {
    let shop = Shop::open();
    let order = bought_at(&shop, gateway, "sql");
    shop.sandbox.lose_all_webhooks();
    shop.sandbox
        .fault(&format!("{gateway}.cancel"), "hold_reply");
    shop.refund(&order, json!({ "amount": 10_000 })).ok();
    until(|| shop.sandbox.returned(&order) > 0);
    shop.restart();
    shop.pass(days(16));
    assert_eq!(
        (
            cancels(&shop, gateway).len(),
            shop.get(&order)["refunded_amount"].clone()
        ),
        (1, json!(10_000))
    );
}

fn the_cancel_names_its_amount_tax_free_share_and_balance(gateway: &str) {
    let shop = Shop::open();
    shop.product(
        "exempt",
        json!({ "kind": "course", "price": 50_000, "tax_free": true }),
    );
    let order = bought_at(&shop, gateway, "rust exempt");
    shop.refund(&order, json!({ "amount": 3_000 })).ok();
    shop.settle();
    shop.refund(&order, json!({ "product_id": "exempt" })).ok();
    shop.settle();
    let names = match gateway {
        "toss" => ["cancelAmount", "taxFreeAmount", "refundableAmount"],
        _ => ["amount", "taxFreeAmount", "currentCancellableAmount"],
    };
    let sent: Value = cancels(&shop, gateway)
        .iter()
        .map(|call| fields(&call["body"], names))
        .collect();
    assert_eq!(
        sent,
        json!([[3_000, 1_000, 150_000], [49_000, 49_000, 147_000]])
    );
}

/// A paid virtual account, and the fields that name a bank account for its refund.
fn deposited(shop: &Shop, gateway: &str) -> (Value, Value) {
    let order = shop
        .try_order(
            "rust",
            json!({ "gateway": gateway, "method": "virtual_account" }),
        )
        .ok();
    shop.pay(&order);
    shop.sandbox.on_payment(&order, "deposit", json!({}));
    (
        order,
        json!({ "bank_account": { "bank": "004", "number": "110-0000-0000-042", "holder": "테스트" } }),
    )
}

fn a_virtual_account_s_refund_succeeds_when_its_transfer_does(gateway: &str) {
    let shop = Shop::open();
    let (order, account) = deposited(&shop, gateway);
    assert_eq!(shop.quote(&order)["needs_bank_account"], true);
    assert_eq!(
        shop.refund(&order, json!({})).problem(),
        "422 bank_account_required bank_account"
    );
    shop.refund(&order, account).ok();
    shop.pass(hours(2));
    let sent = cancels(&shop, gateway)[0]["body"].to_string();
    assert!(
        sent.contains(ACCOUNT_NUMBER)
            && sent.contains(if gateway == "toss" {
                "\"06\""
            } else {
                "KOOKMIN"
            })
    );
    assert!(!shop.db.column("SELECT sealed_account FROM refunds")[0].contains(ACCOUNT_NUMBER));
    assert_eq!(
        (
            shop.status(&order),
            shop.held("enrollments")[0]["frozen"].clone()
        ),
        ("paid".into(), json!(true))
    );

    shop.sandbox
        .on_payment(&order, "finish-cancel", json!({ "status": "SUCCEEDED" }));
    shop.pass(hours(2));
    assert_eq!(
        (shop.status(&order), shop.statuses("enrollments")),
        ("refunded".into(), json!(["revoked"]))
    );
    assert_eq!(shop.db.count("refunds WHERE sealed_account IS NOT NULL"), 0);
}

fn a_failed_transfer_is_never_cancelled_a_second_time(gateway: &str) {
    let shop = Shop::open();
    let (order, account) = deposited(&shop, gateway);
    let refund = shop
        .refund(&order, with(&account, json!({ "amount": 10_000 })))
        .ok();
    shop.settle();
    shop.sandbox
        .on_payment(&order, "finish-cancel", json!({ "status": "FAILED" }));
    shop.pass(minutes(5));
    shop.retry_incident("refund_stalled");
    assert_eq!(
        (
            shop.refunds(&order)[0]["failure"]["code"].clone(),
            cancels(&shop, gateway).len()
        ),
        (json!("balance_differs"), 1)
    );

    shop.on_refund(&refund, "transfer", json!({ "reference": "0412" }))
        .ok();
    assert_eq!(each(&shop.incidents(), "cause"), json!(["cancel_failed"]));
    shop.sandbox
        .on_payment(&order, "finish-cancel", json!({ "status": "SUCCEEDED" }));
    shop.on_order(&order, "sync", json!({})).ok();
    assert_eq!(
        each(&shop.incidents(), "cause"),
        json!(["refunded_twice", "cancel_failed"])
    );
}

fn a_failed_transfer_is_not_hidden_by_a_later_one(gateway: &str) {
    let shop = Shop::open();
    let (order, _) = deposited(&shop, gateway);
    for (amount, status) in [(30_000, "FAILED"), (70_000, "SUCCEEDED")] {
        shop.sandbox
            .on_payment(&order, "cancel", json!({ "amount": amount }));
        shop.sandbox
            .on_payment(&order, "finish-cancel", json!({ "status": status }));
        shop.pass(minutes(5));
    }
    assert_eq!(
        each(&shop.refunds(&order), "status"),
        json!(["failed", "succeeded"])
    );
}

fn a_later_cancel_completes_no_transfer_of_ours(gateway: &str) {
    let shop = Shop::open();
    let (order, account) = deposited(&shop, gateway);
    let refund = shop
        .refund(&order, with(&account, json!({ "amount": 60_000 })))
        .ok();
    let finish = |status| {
        shop.sandbox
            .on_payment(&order, "finish-cancel", json!({ "status": status }));
        shop.pass(minutes(10));
    };
    shop.settle();
    shop.sandbox
        .on_payment(&order, "cancel", json!({ "amount": 10_000 }));
    assert_eq!(
        each(&shop.refunds(&order), "status"),
        json!(["pending", "pending"])
    );
    finish("FAILED");
    shop.sandbox
        .on_payment(&order, "cancel", json!({ "amount": 5_000 }));
    finish("SUCCEEDED");
    shop.on_refund(&refund, "retry", json!({})).ok();
    shop.settle();
    assert_eq!(
        fields(&shop.refunds(&order)[0], ["status", "failure/code"]),
        json!(["pending", "balance_differs"])
    );
}

#[test]
fn a_pending_refund_freezes_what_it_covers_and_nothing_else() {
    let shop = Shop::open();
    let (package, courses) = (shop.buy("package"), shop.buy("rust sql"));
    shop.sandbox.outage("portone.cancel");
    shop.refund(&package, json!({})).ok();
    shop.refund(&courses, json!({ "product_id": "sql" })).ok();
    let ticket = shop.held("tickets").remove(0);
    assert_eq!(
        fields(&ticket, ["status", "frozen"]),
        json!(["active", true])
    );
    assert_eq!(
        shop.use_lesson(&ticket, "l1").problem(),
        "409 ticket_frozen"
    );
    assert_eq!(shop.progress("sql", 50).problem(), "409 enrollment_frozen");
    shop.progress("rust", 50).ok();
    assert_eq!(
        shop.refund(&package, json!({})).problem(),
        "409 refund_pending"
    );
}

#[test]
fn a_lesson_that_races_a_refund_is_paid_for_or_refused() {
    let shop = Shop::open();
    for n in 0..6 {
        let customer = format!("r{n}");
        shop.customer(&customer);
        let order = shop.buy_with("package", json!({ "customer_id": customer }));
        let ticket = shop.held_by(&customer, "tickets").remove(0);
        let replies = at_once(2, |who| {
            if who == 0 {
                shop.refund(&order, json!({}))
            } else {
                shop.use_lesson(&ticket, "l1")
            }
        });
        let end = (
            replies[0].body["amount"].as_i64().unwrap(),
            replies[1].status,
        );
        assert!([(90_000, 409), (75_000, 200)].contains(&end), "{end:?}");
    }
}

#[test]
fn a_repeated_request_is_one_refund() {
    let shop = Shop::open();
    let (order, http) = (shop.buy("rust"), shop.keyed());
    let body = json!({ "mode": "manual", "amount": 1_000, "reason": "보상" });
    let answers = at_once(6, |_| {
        http.post(&format!("/v1/orders/{}/refunds", id(&order)), body.clone())
            .ok()
    });
    assert!(answers.iter().all(|answer| *answer == answers[0]));
    assert_eq!(shop.refunds(&order).len(), 1);
}

#[test]
fn a_console_cancel_that_leaves_no_room_fails_ours_and_gives_its_access_back() {
    let shop = Shop::open();
    let order = shop.buy("rust");
    shop.sandbox.outage("portone.cancel");
    shop.refund(&order, json!({})).ok();
    shop.sandbox
        .on_payment(&order, "cancel", json!({ "amount": 10_000 }));
    assert_eq!(
        fields(&shop.refunds(&order)[0], ["status", "failure/code"]),
        json!(["failed", "overtaken"])
    );
    assert_eq!(
        fields(&shop.held("enrollments")[0], ["status", "frozen"]),
        json!(["active", false])
    );
    assert_eq!(each(&shop.incidents(), "cause"), json!(["partial_cancel"]));
}
