//! What support does for a customer.

use crate::support::*;

fn act(shop: &Shop, path: &str, body: Value) -> Reply {
    let reply = shop.keyed().post(
        &format!("/v1/{path}"),
        with(&body, json!({ "reason": "고객 요청" })),
    );
    shop.settle();
    reply
}

fn on(shop: &Shop, kind: &str, resource: &Value, action: &str, body: Value) -> Reply {
    act(shop, &format!("{kind}/{}/{action}", id(resource)), body)
}

#[test]
fn access_is_given_extended_adjusted_and_revoked_each_with_its_actor_and_reason() {
    let shop = Shop::open();
    let give = |body| act(&shop, "customers/c1/entitlements", body);
    assert_eq!(
        give(json!({ "product_id": "package" })).problem(),
        "422 invalid_field valid_until"
    );
    let ticket = give(json!({ "product_id": "package", "valid_until": shop.now() + days(7) })).ok();
    let until = json!({ "valid_until": shop.now() + days(30) });
    for _ in 0..2 {
        on(&shop, "entitlements", &ticket, "extend", until.clone()).ok();
    }
    shop.pass(days(8));
    let adjust = |lessons: i32| {
        on(
            &shop,
            "tickets",
            &ticket,
            "adjustments",
            json!({ "lessons": lessons }),
        )
    };
    assert_eq!(adjust(-3).problem(), "409 no_lessons_left");
    assert_eq!(
        fields(&adjust(-1).ok(), ["lessons", "lessons_left"]),
        json!([2, 1])
    );
    assert_eq!(
        fields(&adjust(3).ok(), ["lessons", "lessons_left"]),
        json!([4, 4])
    );
    shop.use_lesson(&ticket, "l1").ok();
    for _ in 0..2 {
        assert_eq!(
            on(&shop, "entitlements", &ticket, "revoke", json!({})).ok()["status"],
            "revoked"
        );
    }
    assert_eq!(adjust(1).problem(), "409 access_ended");

    let (timeline, mut events) = (
        shop.api.list("/v1/customers/c1/timeline"),
        shop.api.list("/v1/events"),
    );
    events.retain(|event| event["type"] == "support_action.recorded");
    assert_eq!(
        each(&timeline, "kind"),
        json!([
            "access_given",
            "access_extended",
            "lessons_adjusted",
            "lessons_adjusted",
            "access_revoked"
        ])
    );
    assert_eq!(events.len(), timeline.len());
    for (entry, event) in timeline.iter().zip(&events) {
        assert!(entry["actor"] == "app" && text(&entry["detail"]).ends_with("고객 요청"));
        assert_eq!(
            fields(&event["data"], ["action", "actor", "reason"]),
            json!([entry["kind"], "app", "고객 요청"])
        );
    }

    give(json!({ "product_id": "rust" })).ok();
    assert_eq!(
        give(json!({ "product_id": "rust" })).problem(),
        "409 already_owned"
    );
    assert_eq!(
        shop.keyed()
            .post(
                "/v1/customers/c1/entitlements",
                json!({ "product_id": "sql" })
            )
            .problem(),
        "422 invalid_field reason"
    );
}

#[test]
fn a_revoked_ticket_is_not_refunded_and_a_subscription_ends_with_its_current_one() {
    let shop = Shop::open();
    let package = shop.buy("package");
    on(
        &shop,
        "entitlements",
        &shop.held("tickets")[2],
        "revoke",
        json!({}),
    )
    .ok();
    shop.use_lesson(&shop.held("tickets")[0], "l1").ok();
    assert_eq!(shop.quote(&package)["amount"], 45_000);

    let order = shop.subscribe();
    let ticket = shop
        .held("tickets")
        .into_iter()
        .find(|ticket| ticket["order_id"] == order["id"])
        .unwrap();
    on(&shop, "entitlements", &ticket, "revoke", json!({})).ok();
    assert_eq!(
        (shop.statuses("subscriptions"), shop.planned()),
        (json!(["canceled"]), (0, 0))
    );
}

#[test]
fn a_moved_billing_date_is_charged_once_and_becomes_the_billing_day() {
    let shop = Shop::open();
    shop.subscribe_by("portone");
    shop.declines("portone", 1);
    shop.renew();
    let at = chrono::SubsecRound::trunc_subsecs(shop.now() + days(10), 0);
    let moved = on(
        &shop,
        "subscriptions",
        &shop.subscription(),
        "billing-date",
        json!({ "at": at }),
    )
    .ok();
    assert_eq!(
        (
            &moved["status"],
            time(&moved["next_charge"]["at"]),
            shop.planned()
        ),
        (&json!("active"), at, (1, 1))
    );
    shop.pass(days(9));
    assert_eq!(
        (shop.takings().0, shop.statuses("tickets")),
        (1, json!(["active"]))
    );
    shop.renew();
    assert_eq!(
        (
            shop.takings().0,
            time(&shop.subscription()["current_period_end"])
        ),
        (2, at + chrono::Months::new(1))
    );
}

#[test]
fn a_moved_booking_keeps_its_ticket_alive() {
    let shop = Shop::open();
    shop.buy_with("trial", json!({ "lesson_at": shop.now() + days(1) }));
    let move_by = |days| {
        on(
            &shop,
            "bookings",
            &shop.held("bookings")[0],
            "move",
            json!({ "lesson_at": shop.now() + days }),
        )
    };
    assert_eq!(move_by(days(-1)).problem(), "422 invalid_field lesson_at");
    shop.pass_until(time(&move_by(days(60)).ok()["lesson_at"]));
    assert_eq!(shop.statuses("tickets"), json!(["active"]));
}

#[test]
fn an_offline_payment_meets_the_validators_is_booked_once_and_goes_back_by_transfer() {
    let shop = Shop::open();
    let order = shop.order("rust");
    let pay = |order, amount: i64| {
        on(
            &shop,
            "orders",
            order,
            "offline-payment",
            json!({ "amount": amount, "reference": "신한 0142" }),
        )
    };
    assert_eq!(
        (pay(&order, 90_000).problem(), shop.db.postings()),
        ("409 amount_mismatch".into(), 0)
    );
    for _ in 0..2 {
        assert_eq!(pay(&order, 100_000).ok()["status"], "paid");
    }
    assert_eq!(
        shop.db.balances(),
        ["bank 100000", "revenue -90909", "vat -9091"]
    );
    let other = shop.order("sql");
    assert_eq!(pay(&other, 50_000).problem(), "409 reference_used");

    // The buyer also pays in the tab that was still open, and no webhook comes.
    shop.sandbox.pay_silently(&order, json!({}));
    shop.pass(minutes(6));
    assert_eq!(
        (shop.takings(), shop.reconcile_day(shop.today()).0),
        ((1, 0), 0)
    );

    let refund = shop.refund(&order, json!({})).ok();
    shop.settle();
    assert_eq!(each(&shop.incidents(), "cause"), json!(["refund_stalled"]));
    shop.on_refund(&refund, "transfer", json!({ "reference": "신한 0143" }))
        .ok();
    assert_eq!(
        (shop.statuses("enrollments"), shop.db.balances()),
        (json!(["revoked"]), vec![])
    );
}

#[test]
fn a_stuck_order_can_be_failed_and_money_that_turns_up_later_goes_back() {
    let shop = Shop::open();
    let order = shop.order_at("toss", "rust");
    let fail = || {
        on(
            &shop,
            "orders",
            &order,
            "fail",
            json!({ "gateway_reference": "CS-7" }),
        )
    };
    assert_eq!(fail().problem(), "409 order_not_stuck");
    shop.sandbox.lose_all_webhooks();
    shop.sandbox.fault("toss.confirm", "drop_reply");
    shop.sandbox.outage("toss.get");
    assert_eq!(shop.pay(&order)["status"], "confirming");
    assert_eq!(
        fields(&fail().ok(), ["status", "next_action"]),
        json!(["failed", "new_order"])
    );
    shop.sandbox.mend();
    shop.pass(minutes(10));
    assert_eq!(
        (
            shop.status(&order),
            shop.takings(),
            shop.held("enrollments")
        ),
        ("refunded (order_closed)".into(), (1, 0), vec![])
    );
}

#[test]
fn transfers_without_a_cash_receipt_are_listed_until_one_is_issued() {
    let shop = Shop::open();
    shop.buy("trial");
    let orders = [("rust", "portone"), ("sql", "toss")].map(|(product, gateway)| {
        shop.pass(seconds(5));
        shop.buy_with(product, json!({ "method": "transfer", "gateway": gateway }))
    });
    let missing = || each(&shop.api.list("/v1/missing-cash-receipts"), "order_id");
    assert_eq!(missing(), json!([orders[1]["id"], orders[0]["id"]]));
    shop.sandbox
        .on_payment(&orders[1], "cash-receipt", json!({}));
    assert_eq!(missing(), json!([orders[0]["id"]]));
    shop.sandbox
        .on_payment(&orders[0], "cash-receipt", json!({}));
    assert_eq!(missing(), json!([]));
}

#[test]
fn erasing_a_customer_leaves_no_contact_or_card_and_all_of_their_money_records() {
    let shop = Shop::open();
    let create = || {
        shop.api
            .with("idempotency-key", "k")
            .post(
                "/v1/orders",
                json!({ "customer_id": "c1", "items": [{ "product_id": "rust" }] }),
            )
            .text
    };
    assert!(create().contains("buyer@example.com"));
    let order = shop.subscribe();
    assert_eq!(
        act(&shop, "customers/c1/erase", json!({})).problem(),
        "409 subscription_running"
    );
    shop.on_subscription("cancel", json!({})).ok();
    let books = shop.db.balances();
    act(&shop, "customers/c1/erase", json!({})).ok();
    shop.pass(hours(2));

    let shown = [
        "/v1/customers/c1",
        "/v1/customers/c1/payment-methods",
        "/v1/events",
    ]
    .map(|path| shop.api.get(path).text)
    .concat()
        + &create();
    for detail in [
        "테스트",
        "buyer@example.com",
        "01000000000",
        "400000*",
        "VISA",
    ] {
        assert!(!shown.contains(detail), "{detail}");
    }
    assert_eq!(
        (
            shop.db
                .count("payment_methods WHERE sealed_key IS NOT NULL"),
            shop.sandbox.calls("portone.delete_key").len()
        ),
        (0, 1)
    );
    assert_eq!(
        (shop.status(&order), shop.db.balances()),
        ("paid".into(), books)
    );
}

#[test]
fn what_support_gives_adds_nothing_to_a_refund_and_a_given_course_ends_as_a_bought_one() {
    let shop = Shop::open();
    let package = shop.buy("package");
    let ticket = &shop.held("tickets")[0];
    shop.use_lesson(ticket, "l1").ok();
    for lessons in [6, -2] {
        on(
            &shop,
            "tickets",
            ticket,
            "adjustments",
            json!({ "lessons": lessons }),
        )
        .ok();
        assert_eq!(shop.quote(&package)["amount"], 75_000);
    }
    on(
        &shop,
        "entitlements",
        ticket,
        "extend",
        json!({ "valid_until": shop.now() + days(90) }),
    )
    .ok();
    shop.product(
        "go",
        json!({ "kind": "course", "price": 1_000, "valid_days": 30 }),
    );
    act(
        &shop,
        "customers/c1/entitlements",
        json!({ "product_id": "go" }),
    )
    .ok();
    shop.pass(days(32));
    assert_eq!(
        (
            &shop.quote(&package)["amount"],
            shop.statuses("enrollments")
        ),
        (&json!(60_000), json!(["expired"]))
    );
}
