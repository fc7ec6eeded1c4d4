//! Refunds that wait for a person.

use crate::support::*;

fn refused(shop: &Shop, order: &Value) -> Value {
    shop.sandbox.fault("portone.cancel", "decline");
    let refund = shop.refund(order, json!({})).ok();
    shop.settle();
    assert_eq!(each(&shop.incidents(), "cause"), json!(["refund_stalled"]));
    refund
}

#[test]
fn a_refused_phone_payment_is_closed_by_a_recorded_transfer() {
    let shop = Shop::open();
    let order = shop.order("rust");
    shop.sandbox.pay_with(
        &order,
        json!({ "payMethod": "MOBILE", "productType": "DIGITAL" }),
    );
    let refund = refused(&shop, &order);
    for _ in 0..2 {
        let made = shop
            .on_refund(&refund, "transfer", json!({ "reference": "신한 0412" }))
            .ok();
        assert_eq!(
            fields(&made, ["status", "transfer_reference"]),
            json!(["succeeded", "신한 0412"])
        );
    }
    assert_eq!(
        shop.on_refund(&refund, "transfer", json!({ "reference": "another" }))
            .problem(),
        "409 refund_not_stalled"
    );
    shop.pass(days(1));
    assert_eq!(
        (shop.status(&order), shop.statuses("enrollments")),
        ("refunded".into(), json!(["revoked"]))
    );
    assert_eq!(
        shop.db.balances(),
        ["bank -100000", "receivable:portone 100000"]
    );
    assert_eq!(
        (
            shop.incidents().len(),
            shop.sandbox.calls("portone.cancel").len()
        ),
        (0, 1)
    );

    assert_eq!(
        shop.sandbox.on_payment(&order, "cancel", json!({})),
        json!([200])
    );
    assert_eq!(each(&shop.incidents(), "cause"), json!(["refunded_twice"]));
}

#[test]
fn a_transfer_is_not_recorded_for_a_refund_that_the_gateway_may_make_or_has_made() {
    let shop = Shop::open();
    let order = shop.buy("rust");
    let refund = refused(&shop, &order);
    shop.sandbox.lose_all_webhooks();
    shop.sandbox.on_payment(&order, "cancel", json!({}));
    assert_eq!(
        shop.on_refund(&refund, "transfer", json!({ "reference": "1" }))
            .problem(),
        "409 refund_not_stalled"
    );

    shop.sandbox.mend();
    shop.sandbox.outage("portone.cancel");
    let unknown = shop.refund(&shop.buy("sql"), json!({})).ok();
    assert_eq!(
        shop.on_refund(&unknown, "transfer", json!({ "reference": "1" }))
            .problem(),
        "409 refund_not_stalled"
    );
}

#[test]
fn a_withdrawn_refund_gives_the_access_and_the_amount_back() {
    let shop = Shop::open();
    let order = shop.buy("package");
    let refund = refused(&shop, &order);
    assert_eq!(
        shop.on_refund(&refund, "withdraw", json!({ "reason": "계속 수강" }))
            .ok()["status"],
        "failed"
    );
    assert_eq!(
        (shop.quote(&order)["amount"].clone(), shop.incidents().len()),
        (json!(90_000), 0)
    );
    shop.use_lesson(&shop.held("tickets")[0], "l1").ok();
}

#[test]
fn a_payment_past_the_cancel_window_goes_to_the_gateway_only_on_a_person_s_word() {
    let shop = Shop::open();
    let order = shop.buy("rust");
    shop.pass(days(89));
    shop.refund(&order, json!({ "amount": 1_000 })).ok();
    shop.pass(days(2));
    let late = shop.refund(&order, json!({ "amount": 2_000 })).ok();
    shop.settle();
    assert_eq!(
        (
            shop.refunds(&order)[1]["failure"]["code"].clone(),
            shop.sandbox.returned(&order)
        ),
        (json!("cancel_window_passed"), 1_000)
    );
    shop.on_refund(&late, "retry", json!({})).ok();
    shop.settle();
    assert_eq!(shop.sandbox.returned(&order), 3_000);
}

#[test]
fn an_automatic_refund_of_a_deposit_goes_on_once_it_has_the_bank_account() {
    let shop = Shop::open();
    let order = shop
        .try_order("rust", json!({ "method": "virtual_account" }))
        .ok();
    shop.sandbox
        .pay_silently(&order, json!({ "totalAmount": 1_000 }));
    shop.sandbox.on_payment(&order, "deposit", json!({}));
    shop.settle();
    let refund = shop.refunds(&order).remove(0);
    assert_eq!(
        shop.on_refund(&refund, "withdraw", json!({ "reason": "x" }))
            .problem(),
        "409 refund_is_owed"
    );
    let retry = |bank| {
        shop.on_refund(
            &refund,
            "retry",
            json!({
                "bank_account": { "bank": bank, "number": ACCOUNT_NUMBER, "holder": "테스트" },
            }),
        )
    };
    assert_eq!(
        retry("신한").problem(),
        "422 invalid_field bank_account.bank"
    );
    retry("088").ok();
    shop.settle();
    assert_eq!(shop.get(&order)["next_action"], "wait");
    shop.sandbox
        .on_payment(&order, "finish-cancel", json!({ "status": "SUCCEEDED" }));
    shop.pass(minutes(5));
    assert_eq!(
        (shop.status(&order), shop.incidents().len()),
        ("refunded (amount_mismatch)".into(), 0)
    );
}

#[test]
fn every_bank_is_one_that_portone_knows() {
    // `.ci/run` checks these requests against PortOne's list of banks.
    let shop = Shop::open();
    let order = shop
        .try_order("rust", json!({ "method": "virtual_account" }))
        .ok();
    shop.pay(&order);
    shop.sandbox.on_payment(&order, "deposit", json!({}));
    let banks = shop.api.list("/v1/banks");
    shop.sandbox
        .fault_with("portone.cancel", "decline", json!({ "times": banks.len() }));
    for bank in &banks {
        let account = json!({ "bank": bank["code"], "number": ACCOUNT_NUMBER, "holder": "테스트" });
        shop.refund(&order, json!({ "amount": 100, "bank_account": account }))
            .ok();
    }
    // The job steps back for a moment when so many refunds move the order under it.
    shop.sandbox.await_calls("portone.cancel", banks.len());
    shop.settle();
    let sent: std::collections::BTreeSet<_> = shop
        .sandbox
        .calls("portone.cancel")
        .iter()
        .map(|call| call["body"]["refundAccount"]["bank"].to_string())
        .collect();
    assert_eq!(sent.len(), banks.len());
}

#[test]
fn a_refund_that_is_pending_for_three_business_days_alerts_again_once() {
    let shop = Shop::open();
    // A Friday, and the Monday after it is made a holiday.
    shop.pass_until(time(&json!("2100-01-01T10:00:00+09:00")));
    shop.db
        .run("INSERT INTO holidays (day) VALUES ('2100-01-04')");
    refused(&shop, &shop.buy("rust"));
    shop.pass(days(6) - minutes(1));
    assert_eq!(shop.sandbox.alerts().len(), 1);
    shop.pass(minutes(2));
    shop.pass(days(1));
    let alerts = shop.sandbox.alerts();
    assert!(
        alerts.len() == 2 && alerts[1].contains("3 business days"),
        "{alerts:?}"
    );
}

#[test]
fn a_console_cancel_of_a_stalled_refund_s_amount_settles_that_refund() {
    let shop = Shop::open();
    let order = shop.buy("rust sql");
    shop.sandbox.fault("portone.cancel", "decline");
    shop.refund(&order, json!({ "product_id": "sql" })).ok();
    shop.settle();
    shop.sandbox
        .on_payment(&order, "cancel", json!({ "amount": 50_000 }));
    let [refund] = shop.refunds(&order).try_into().unwrap();
    assert_eq!(
        fields(&refund, ["status", "item_amounts"]),
        json!(["succeeded", [0, 50_000]])
    );
    assert_eq!(
        (shop.incidents().len(), shop.quote(&order)["amount"].clone()),
        (0, json!(100_000))
    );
}

#[test]
fn a_policy_does_not_count_on_a_refund_that_may_yet_be_withdrawn() {
    let shop = Shop::open();
    let order = shop.buy("rust");
    shop.sandbox.fault("portone.cancel", "decline");
    shop.refund(&order, json!({ "amount": 30_000 })).ok();
    assert_eq!(
        shop.refund(&order, json!({})).problem(),
        "409 refund_pending"
    );
}

#[test]
fn a_transfer_that_toss_never_reports_ends_after_five_business_days() {
    let shop = Shop::open();
    shop.pass_until_monday();
    shop.sandbox
        .http
        .post("/sandbox/toss/settings", json!({ "silent_refunds": true }))
        .ok();
    let order = shop
        .try_order(
            "sql",
            json!({ "gateway": "toss", "method": "virtual_account" }),
        )
        .ok();
    shop.pay(&order);
    shop.sandbox.on_payment(&order, "deposit", json!({}));
    shop.pass(minutes(10));
    let account = json!({ "bank": "088", "number": ACCOUNT_NUMBER, "holder": "테스트" });
    shop.refund(&order, json!({ "bank_account": account })).ok();
    shop.settle();
    shop.pass_days(6);
    assert_eq!(each(&shop.refunds(&order), "status"), json!(["pending"]));
    assert_eq!(each(&shop.incidents(), "cause"), json!(["refund_overdue"]));
    shop.pass_days(2);
    assert_eq!(
        (shop.status(&order), shop.incidents().len()),
        ("refunded".into(), 0)
    );
    assert_eq!(shop.sandbox.calls("toss.cancel").len(), 1);
}

#[test]
fn a_cancel_that_toss_puts_off_is_tried_again_and_then_goes_to_a_person() {
    for code in ["NOT_AVAILABLE_BANK", "EXCEED_CANCEL_LIMIT"] {
        let shop = Shop::open();
        let refused_for = |product, times| {
            let order = shop.buy_with(product, json!({ "gateway": "toss" }));
            shop.sandbox.fault_with(
                "toss.cancel",
                "refuse",
                json!({ "code": code, "times": times }),
            );
            shop.refund(&order, json!({})).ok();
            shop.settle();
            for _ in 0..4 {
                shop.pass(minutes(61));
            }
            order
        };
        assert_eq!(shop.status(&refused_for("sql", 1)), "refunded");
        let order = refused_for("rust", 100);
        assert!(text(&shop.refunds(&order)[0]["failure"]["message"]).contains(code));
        shop.sandbox.mend();
        shop.retry_incident("refund_stalled");
        assert_eq!(
            (shop.status(&order), shop.takings()),
            ("refunded".into(), (2, 0))
        );
    }
}

#[test]
fn a_cancel_that_is_answered_with_an_unknown_code_for_days_goes_to_a_person() {
    let shop = Shop::open();
    shop.pass_until_monday();
    let order = shop.buy_with("rust", json!({ "gateway": "toss" }));
    shop.sandbox.fault_with(
        "toss.cancel",
        "refuse",
        json!({ "code": "A_NEW_CODE", "times": 100_000 }),
    );
    let refund = shop.refund(&order, json!({})).ok();
    shop.pass_days(4);
    assert_eq!(
        shop.refunds(&order)[0]["failure"]["code"],
        "cancel_unanswered"
    );
    shop.on_refund(&refund, "transfer", json!({ "reference": "신한 0412" }))
        .ok();
    assert_eq!(shop.status(&order), "refunded");
}
