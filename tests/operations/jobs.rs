//! The job runner and the test clock.

use crate::support::*;

fn tamper(shop: &Shop, product: &str) -> Value {
    let order = shop.order(product);
    shop.sandbox
        .pay_with(&order, json!({ "totalAmount": 1_000 }));
    order
}

#[test]
fn a_job_out_of_attempts_is_one_incident_and_is_not_dropped() {
    let shop = Shop::open();
    shop.sandbox.outage("portone.cancel");
    let order = tamper(&shop, "rust");
    for _ in 0..14 {
        shop.pass(hours(1));
    }
    assert_eq!(
        shop.sandbox
            .alerts()
            .iter()
            .filter(|alert| alert.contains("job_failed") && alert.contains(id(&order)))
            .count(),
        1
    );

    shop.sandbox.mend();
    shop.retry_incident("job_failed");
    assert_eq!(
        (shop.status(&order), shop.incidents().len()),
        ("refunded (amount_mismatch)".into(), 0)
    );
}

#[test]
fn a_slack_that_hangs_holds_up_no_refund() {
    let shop = Shop::open();
    shop.sandbox.fault("slack.post", "hold_request");
    let orders = [tamper(&shop, "rust"), tamper(&shop, "sql")];
    until(|| {
        orders
            .iter()
            .all(|order| shop.get(order)["status"] == "refunded")
    });
    assert_eq!(shop.sandbox.alerts().len(), 0);

    shop.sandbox.release();
    shop.settle();
    assert_eq!(shop.sandbox.alerts().len(), 2);
}

#[test]
fn an_alert_survives_slack_s_outage_and_its_rate_limit() {
    let shop = Shop::open();
    for status in [500, 429] {
        shop.sandbox
            .fault_with("slack.post", "respond", json!({ "status": status }));
    }
    let order = tamper(&shop, "rust");
    for _ in 0..3 {
        shop.pass(minutes(1));
    }
    shop.sandbox.assert_one_alert(&[id(&order)]);
}

#[test]
fn a_dead_slack_webhook_is_an_incident_that_holds_the_alert() {
    let shop = Shop::open();
    shop.sandbox.fault_with(
        "slack.post",
        "respond",
        json!({ "status": 410, "body": "channel_is_archived", "times": 100 }),
    );
    let order = tamper(&shop, "rust");
    shop.settle();
    let [incident] = shop.incidents().try_into().unwrap();
    assert!(
        text(&incident["summary"]).contains(id(&order)),
        "{incident}"
    );
    assert_eq!(shop.sandbox.calls("slack.post").len(), 1);
}

#[test]
fn two_processes_run_each_job_once() {
    let shop = Shop::open();
    let _second = shop.spawn_server();
    for n in 0..20 {
        shop.product(
            &format!("p{n}"),
            json!({ "kind": "course", "price": 1_000 }),
        );
        shop.order(&format!("p{n}"));
    }
    shop.pass(minutes(6));
    assert_eq!(shop.sandbox.calls("portone.get").len(), 20);
}

#[test]
fn the_test_clock_keeps_running_survives_a_restart_and_never_goes_back() {
    let shop = Shop::open();
    shop.pass(days(365));
    let before = shop.now() - minutes(1);
    shop.restart();
    let created = ["rust", "sql"].map(|product| time(&shop.order(product)["created_at"]));
    assert!(
        before < created[0] && created[0] < created[1],
        "{created:?}"
    );
    for to in [json!(before), json!("9999-01-01T00:00:00Z")] {
        assert_eq!(
            shop.api
                .post("/v1/test/clock", json!({ "to": to }))
                .problem(),
            "422 invalid_field to"
        );
    }
}

#[test]
fn there_is_no_test_clock_in_live_mode() {
    let shop = Shop::build().live().open();
    assert_eq!(
        shop.api
            .post("/v1/test/clock", json!({ "to": shop.now() + days(1) }))
            .problem(),
        "404 not_found"
    );
}
