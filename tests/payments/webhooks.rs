//! What a webhook gets, and what it may decide.

use crate::support::*;

#[test]
fn a_payment_is_granted_booked_and_announced_before_its_webhook_is_answered() {
    let shop = Shop::build().live().open();
    let order = shop.order("rust sql");
    assert_eq!(
        fields(&order, ["status", "amount", "next_action"]),
        json!(["pending", 150_000, "pay"])
    );

    assert_eq!(shop.sandbox.pay(&order), json!([200]));

    let paid = shop.get(&order);
    assert_eq!(
        fields(&paid, ["status", "next_action", "checkout"]),
        json!(["paid", "none", null])
    );
    assert!(paid["paid_at"].is_string() && paid["receipt_url"].is_string());
    assert_eq!(shop.statuses("enrollments"), json!(["active", "active"]));
    assert_eq!(
        shop.db.balances(),
        ["receivable:portone 150000", "revenue -136364", "vat -13636"]
    );
    assert_eq!(
        shop.event_types(),
        json!(["access.granted", "access.granted", "order.paid"])
    );
    let timeline = shop
        .api
        .list(&format!("/v1/orders/{}/timeline", id(&order)));
    assert_eq!(
        each(&timeline, "kind"),
        json!([
            "created", "webhook", "inquiry", "verdict", "payment", "paid"
        ])
    );
    assert_eq!(
        each(&timeline, "actor"),
        json!(["app", "system", "system", "system", "system", "system"])
    );
}

#[test]
fn every_body_version_is_read() {
    let shop = Shop::open();
    for format in ["2024-04-25", "2024-01-01", "2024-01-01-form"] {
        shop.sandbox
            .act("portone/webhook-format", json!({ "format": format }));
        shop.buy("package");
    }
    assert_eq!(shop.held("tickets").len(), 9);
}

#[test]
fn any_of_several_secrets_will_do_and_no_other() {
    let shop = Shop::open();
    let current = shop.sandbox.tables["portone"]["webhook_secrets"][0].to_string();
    shop.redeploy(Shop::build().set(
        "portone.webhook_secrets",
        &format!("['whsec_b2xk', {current}]"),
    ));
    shop.buy("rust");

    shop.redeploy(Shop::build().set("portone.webhook_secrets", "['whsec_b2xk']"));
    let order = shop.order("sql");
    assert_eq!(shop.sandbox.pay(&order), json!([401]));
    assert_eq!(shop.status(&order), "pending");
}

#[test]
fn unsigned_stale_and_unreadable_webhooks_are_refused_without_an_inquiry() {
    let shop = Shop::open();
    let body =
        json!({ "type": "Transaction.Paid", "data": { "paymentId": shop.order("rust")["id"] } });
    let signed = |age, body: &str| shop.signed_webhook(&shop.api.url, "m", age, body).problem();

    assert_eq!(
        shop.api.post("/webhooks/portone", body.clone()).problem(),
        "401 invalid_signature"
    );
    assert_eq!(signed(600, &body.to_string()), "401 invalid_signature");
    assert_eq!(signed(-600, &body.to_string()), "401 invalid_signature");
    for unreadable in [
        "{",
        "{}",
        r#"{"type":"Transaction.Paid"}"#,
        r#"{"payment_id":"a\u0000","status":"Paid"}"#,
    ] {
        assert_eq!(
            signed(0, unreadable),
            "400 unreadable_webhook",
            "{unreadable}"
        );
    }
    assert_eq!(shop.sandbox.calls("portone.get").len(), 0);
}

#[test]
fn an_event_that_we_ignore_costs_no_inquiry() {
    let shop = Shop::open();
    let order = shop.order("rust");
    for event in ["Ready", "SomethingNew"] {
        assert_eq!(shop.sandbox.notify(&order, event), json!([200]));
    }
    let key_event = r#"{"type":"BillingKey.Issued","data":{"billingKey":"billing-key-1"}}"#;
    assert_eq!(
        shop.signed_webhook(&shop.api.url, "m", 0, key_event).status,
        200
    );
    assert_eq!(shop.sandbox.calls("portone.get").len(), 0);
}

#[test]
fn a_webhook_s_type_and_query_decide_nothing() {
    let shop = Shop::open();
    let order = shop.order("rust");
    assert_eq!(shop.paid_webhook(&shop.api.url, "m", &order), 200);
    assert_eq!(shop.status(&order), "pending");

    shop.sandbox.pay_silently(&order, json!({}));
    shop.sandbox.notify(&order, "Failed");
    assert_eq!(
        each(&shop.held("enrollments"), "product_id"),
        json!(["rust"])
    );
    assert_eq!(shop.held_by("c2", "enrollments").len(), 0);
}

#[test]
fn a_declined_attempt_leaves_the_order_pending_and_is_never_refunded() {
    let shop = Shop::open();
    let order = shop.order("rust");
    assert_eq!(
        shop.sandbox.pay_with(
            &order,
            json!({ "outcome": "decline", "totalAmount": 1_000 })
        ),
        json!([200])
    );
    shop.settle();
    assert_eq!(shop.status(&order), "pending");
    assert_eq!(
        (
            shop.sandbox.calls("portone.cancel").len(),
            shop.db.count("payments")
        ),
        (0, 0)
    );
}

#[test]
fn a_first_attempt_s_failure_arriving_after_the_second_s_payment_changes_nothing() {
    let shop = Shop::open();
    let order = shop.order("rust");
    shop.sandbox.fault("webhook", "reorder");
    shop.sandbox
        .pay_with(&order, json!({ "outcome": "decline" }));
    shop.sandbox.pay(&order);

    assert_eq!(
        each(&shop.sandbox.http.list("/sandbox/webhooks"), "event"),
        json!(["Paid", "Failed"])
    );
    assert_eq!(shop.status(&order), "paid");
}

#[test]
fn a_payment_for_no_order_is_an_incident_once_and_never_cancelled() {
    let shop = Shop::open();
    let stranger = json!({ "id": "legacy-1", "gateway": "portone", "checkout": { "paymentId": "legacy-1", "totalAmount": 9_900 } });
    assert_eq!(shop.sandbox.notify(&stranger, "Paid"), json!([200]));
    assert_eq!(shop.incidents().len(), 0);

    assert_eq!(shop.sandbox.pay(&stranger), json!([200]));
    let [incident] = shop.incidents().try_into().unwrap();
    let resolved = shop
        .api
        .post(
            &format!("/v1/incidents/{}/resolve", id(&incident)),
            json!({ "note": "the old system's" }),
        )
        .ok();
    assert_eq!(
        fields(&resolved, ["cause", "status", "resolved_by"]),
        json!(["unknown_payment", "resolved", "app"])
    );

    shop.sandbox.notify(&stranger, "Paid");
    shop.settle();
    shop.sandbox.assert_one_alert(&["legacy-1", "9,900 KRW"]);
    assert_eq!(
        (shop.incidents().len(), shop.sandbox.returned(&stranger)),
        (0, 0)
    );
}

#[test]
fn another_installation_s_money_is_left_alone_with_an_incident() {
    for edits in [json!({ "live": true }), json!({ "storeId": "store-other" })] {
        let shop = Shop::open();
        let order = shop.order("rust");
        assert_eq!(
            shop.sandbox
                .pay_with(&order, with(&edits, json!({ "totalAmount": 1_000 }))),
            json!([200])
        );
        shop.pass(minutes(10));

        assert_eq!(shop.status(&order), "pending");
        assert_eq!(each(&shop.incidents(), "cause"), json!(["foreign_payment"]));
        assert_eq!((shop.sandbox.returned(&order), shop.db.postings()), (0, 0));
        shop.sandbox.assert_one_alert(&[id(&order)]);
    }
}

#[test]
fn with_the_gateway_down_nothing_is_decided_and_a_job_takes_over() {
    let shop = Shop::open();
    let order = shop.order("rust");
    shop.sandbox.pay_silently(&order, json!({}));
    shop.sandbox.outage("portone.get");
    assert_eq!(shop.paid_webhook(&shop.api.url, "m", &order), 503);
    assert_eq!(shop.status(&order), "pending");

    shop.sandbox.mend();
    shop.pass(minutes(1));
    assert_eq!(
        (shop.status(&order), shop.sandbox.returned(&order)),
        ("paid".into(), 0)
    );
}

#[test]
fn with_the_database_down_nothing_is_decided_and_the_retry_grants() {
    let shop = Shop::open();
    let order = shop.order("rust");
    assert_eq!(
        shop.db.during_outage(|| shop.sandbox.pay(&order)),
        json!([503])
    );
    assert_eq!(shop.status(&order), "pending");

    shop.pass(minutes(2));
    assert_eq!(
        (shop.status(&order), shop.sandbox.returned(&order)),
        ("paid".into(), 0)
    );
}

#[test]
fn an_answer_about_another_order_is_not_believed() {
    let shop = Shop::open();
    let (paid, order) = (
        shop.buy_with("rust", json!({ "customer_id": "c2" })),
        shop.order("rust"),
    );
    let theirs = shop
        .sandbox
        .portone()
        .get(&format!("/payments/{}", id(&paid)))
        .ok();
    shop.sandbox.fault_with(
        "portone.get",
        "respond",
        json!({ "status": 200, "body": theirs }),
    );

    assert_eq!(shop.sandbox.notify(&order, "Paid"), json!([503]));
    assert_eq!(shop.status(&order), "pending");
}

#[test]
fn a_slow_inquiry_gets_a_503_and_the_work_goes_on() {
    let shop = Shop::build().set("portone.answer_within_ms", "200").open();
    let order = shop.order("rust");
    shop.sandbox.fault("portone.get", "hold_reply");
    assert_eq!(shop.sandbox.pay(&order), json!([503]));

    shop.sandbox.await_calls("portone.get", 1);
    shop.sandbox.release();
    until(|| shop.status(&order) == "paid");
    assert_eq!(shop.sandbox.calls("portone.get").len(), 1);
}

#[test]
fn a_dispute_is_an_incident_and_leaves_the_access() {
    let shop = Shop::open();
    let order = shop.buy("rust");
    shop.sandbox.on_payment(&order, "dispute", json!({}));
    assert_eq!(
        each(&shop.incidents(), "cause"),
        json!(["payment_disputed"])
    );
    assert_eq!(shop.statuses("enrollments"), json!(["active"]));
}
