//! Faults that hit everybody reach a person early, and once.

use crate::support::*;

fn causes(shop: &Shop) -> Value {
    each(&shop.incidents(), "cause")
}

fn subscribe(shop: &Shop, gateway: &str, customers: u32) {
    for number in 1..=customers {
        let customer = format!("c{number}");
        shop.customer(&customer);
        shop.subscribe_with(
            &shop.card(&customer, gateway),
            json!({ "customer_id": customer }),
        );
    }
}

#[test]
fn a_route_that_declines_every_renewal_fails_no_subscription_even_if_resolved_too_soon() {
    for gateway in ["portone", "toss"] {
        let shop = Shop::build()
            .set("dunning.retries", "3")
            .set("dunning.alimtalk_on", "[1]")
            .set("dunning.sms_on", "[2]")
            .open();
        shop.pass_until_hour(12);
        subscribe(&shop, gateway, 6);
        shop.declines(gateway, 1_000);
        shop.pass_until(time(&shop.subscription()["current_period_end"]) + minutes(1));
        shop.pass(hours(2));
        (0..7).for_each(|_| shop.pass(days(1)));
        assert_eq!(
            shop.db
                .count("subscriptions WHERE status = 'past_due' AND failures <= 1"),
            6
        );
        shop.sandbox
            .assert_one_alert(&["decline_surge", "6 of its last 6"]);

        shop.api
            .post(
                &format!("/v1/incidents/{}/resolve", id(&shop.incidents()[0])),
                json!({ "note": "카드 문제" }),
            )
            .ok();
        (0..5).for_each(|_| shop.pass(days(1)));
        // The first retries after that counted, and showed that it goes on.
        assert_eq!(
            (
                shop.db
                    .count("subscriptions WHERE status = 'past_due' AND failures <= 2"),
                causes(&shop)
            ),
            (6, json!(["decline_surge"]))
        );

        shop.sandbox.mend();
        shop.pass(days(1));
        assert_eq!(shop.db.count("subscriptions WHERE status = 'active'"), 6);
    }
}

#[test]
fn renewals_declined_together_at_night_alert_at_once_and_no_subscriber_is_told() {
    let shop = Shop::open();
    shop.pass_until_hour(23);
    subscribe(&shop, "portone", 16);
    shop.declines("portone", 1_000);
    let due = time(&shop.subscription()["current_period_end"]);
    shop.pass_until(due - minutes(1));
    // The gateway's clock moves first, so the declines arrive before they are due here.
    shop.pass(minutes(10));
    assert_eq!(causes(&shop), json!(["decline_surge"]));
    shop.pass_until_hour(9);
    assert_eq!(
        shop.db
            .count("notices WHERE kind = 'renewal_failed' AND status = 'skipped'"),
        shop.db.count("subscriptions WHERE failures = 1")
    );
    assert_eq!(shop.notices(), json!([]));
}

#[test]
fn a_backlog_of_one_cause_is_summed_up_and_holds_up_no_dispute() {
    let shop = Shop::open();
    let disputed = shop.buy("rust");
    shop.sandbox.fault("slack.post", "hold_request");
    for number in 0..8 {
        let product = format!("p{number}");
        shop.product(&product, json!({ "kind": "course", "price": 9_000 }));
        shop.sandbox
            .pay_with(&shop.order(&product), json!({ "totalAmount": 1_000 }));
        shop.sandbox.await_calls("slack.post", 1);
    }
    shop.sandbox.on_payment(&disputed, "dispute", json!({}));
    shop.sandbox.release();
    shop.settle();
    let alerts = shop.sandbox.alerts();
    assert!(
        matches!(&alerts[..], [_, sum, dispute] if sum.contains("6 more alerts") && dispute.contains("payment_disputed")),
        "{alerts:#?}"
    );
}

#[test]
fn a_missing_encryption_key_is_named_and_uses_up_no_charge() {
    let shop = Shop::open();
    shop.subscribe_by("toss");
    let renewal = shop.renewal();
    shop.redeploy(Shop::build().set(
        "encryption_keys",
        "['QUJDREVGR0hJSktMTU5PUFFSU1RVVldYWVowMTIzNDU=']",
    ));
    shop.pass_until(time(&renewal["due_at"]));
    (0..3).for_each(|_| shop.pass(hours(5)));
    assert_eq!(
        (shop.status(&renewal), causes(&shop)),
        ("scheduled".into(), json!(["encryption_key_missing"]))
    );
    shop.product(
        "dearer",
        json!({ "kind": "subscription", "price": 59_000, "subject": "math" }),
    );
    let (order, card) = (
        shop.order("dearer"),
        json!({ "type": "saved", "id": shop.subscription()["payment_method_id"] }),
    );
    assert_eq!(
        (shop.charge_to(&order, &card).problem(), shop.status(&order)),
        ("503 encryption_key_missing".into(), "pending".into())
    );

    shop.redeploy(Shop::build());
    shop.pass(minutes(11));
    assert_eq!(
        (shop.status(&renewal), shop.takings()),
        ("paid".into(), (2, 78_000))
    );
}

#[test]
fn an_order_that_cannot_be_read_stops_neither_its_list_nor_the_day_s_reconciliation() {
    let shop = Shop::open();
    shop.pass_until_hour(12);
    let [good, bad] = ["rust", "sql"].map(|product| shop.buy(product));
    shop.sandbox.lose_all_webhooks();
    shop.sandbox.on_payment(&bad, "cancel", json!({}));
    shop.db.run(&format!(
        r#"UPDATE orders SET metadata = '{{"limit": 1e999}}' WHERE id = '{}'"#,
        id(&bad)
    ));
    assert_eq!(
        each(&shop.api.list("/v1/orders?limit=1"), "id"),
        json!([good["id"]])
    );
    let (code, output) = shop.reconcile_day(shop.today());
    assert!(code == 0, "{output}");
    until(|| causes(&shop) == json!(["row_unreadable"]));
}

fn marketplace() -> Shop {
    let shop = Shop::build().with_daily_books().open();
    shop.pass_until_monday();
    shop.seller("kim", 100_000, false);
    shop
}

#[test]
fn a_day_that_a_fast_clock_has_closed_is_closed_again() {
    let shop = marketplace();
    shop.sell("portone", "kim");
    shop.kill();
    // What a clock leaves that was in the next night for a moment.
    let (today, midnight) = (
        shop.today(),
        (shop.today() + days(1))
            .and_hms_opt(0, 0, 0)
            .unwrap()
            .and_utc()
            - hours(9),
    );
    shop.db.run(&format!(
        "DELETE FROM settings WHERE name = 'reconciled_through';
         INSERT INTO settings VALUES ('reconciled_through', '{today}');
         INSERT INTO snapshots VALUES ('{}', 'seller:kim', 'KRW', -100000)",
        midnight.to_rfc3339()
    ));
    shop.restart();
    shop.pass(minutes(1));
    shop.sell("portone", "kim");
    shop.pass_days(2);
    assert_eq!(
        (
            fields(&shop.statements("kim")[0], ["sales", "set_off"]),
            causes(&shop)
        ),
        (json!([200_000, 0]), json!([]))
    );
}

#[test]
fn a_sale_that_stays_unreconciled_is_asked_about_again_and_then_reported() {
    let shop = marketplace();
    shop.sell("portone", "kim");
    shop.pass_days(1);
    shop.db.run("DELETE FROM marks");
    shop.sandbox.outage("portone.get");
    shop.pass_days(6);
    let is_reported = || {
        shop.incidents()
            .iter()
            .any(|incident| incident["cause"] == "sales_unreconciled")
    };
    assert!(is_reported());
    shop.sandbox.mend();
    shop.pass_days(1);
    assert_eq!(
        (&shop.statements("kim")[0]["sales"], is_reported()),
        (&json!(100_000), false)
    );
}
