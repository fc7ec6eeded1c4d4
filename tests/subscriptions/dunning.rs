//! A renewal that fails is retried daily, and only the card's own failures count.

use crate::support::*;

on_every_kind_of_key!(
    fourteen_daily_retries_and_then_it_has_failed,
    a_late_recovery_clears_it_all_and_keeps_the_billing_day
);

fn standing(shop: &Shop) -> Value {
    fields(&shop.subscription(), ["status", "failures"])
}

fn fourteen_daily_retries_and_then_it_has_failed(kind: &str) {
    let shop = Shop::open();
    shop.subscribe_by(kind);
    shop.declines(kind, 100);
    let first = time(&shop.renew()["due_at"]);
    assert_eq!(
        (standing(&shop), shop.statuses("tickets")),
        (json!(["past_due", 1]), json!(["expired"]))
    );
    for day in 1..=14 {
        assert_eq!(time(&shop.renew()["due_at"]), first + days(day));
    }
    shop.pass(days(40));
    assert_eq!(
        (standing(&shop), shop.planned()),
        (json!(["failed", 15]), (0, 0))
    );
    assert_eq!(each(&shop.messages(), "type"), json!(["ATA", "ATA", "LMS"]));
    assert!(shop.incidents().is_empty());
    shop.sandbox.mend();
    shop.subscribe_by(kind);
}

fn a_late_recovery_clears_it_all_and_keeps_the_billing_day(kind: &str) {
    let shop = Shop::open();
    shop.subscribe_by(kind);
    shop.declines(kind, 3);
    let attempts = [(); 4].map(|()| shop.renew());
    assert_eq!(
        (standing(&shop), shop.takings().0),
        (json!(["active", 0]), 2)
    );
    let ticket = shop.held("tickets").remove(1);
    assert_eq!(
        (&ticket["valid_from"], &ticket["valid_until"]),
        (&attempts[0]["due_at"], &shop.renewal()["due_at"])
    );
}

#[test]
fn it_starts_once_and_alike_whoever_finds_the_failure() {
    for finder in ["webhook", "sweep", "operator"] {
        let shop = Shop::open();
        shop.subscribe_by("portone");
        shop.declines("portone", 1);
        if finder != "webhook" {
            shop.sandbox.fault("webhook", "lose");
        }
        let renewal = shop.renew();
        match finder {
            "sweep" => shop.pass(minutes(5)),
            "operator" => drop(shop.on_order(&renewal, "sync", json!({})).ok()),
            _ => {}
        }
        assert_eq!(standing(&shop), json!(["past_due", 1]), "{finder}");
        shop.sandbox.notify(&renewal, "Failed");
        shop.on_order(&renewal, "sync", json!({})).ok();
        shop.pass(hours(1));
        assert_eq!(
            (standing(&shop), shop.planned(), shop.messages().len()),
            (json!(["past_due", 1]), (1, 1), 1),
            "{finder}"
        );
        assert_eq!(
            time(&shop.renewal()["due_at"]),
            time(&renewal["due_at"]) + days(1)
        );
    }
}

#[test]
fn the_figures_are_settings() {
    let shop = Shop::build()
        .set("dunning.retries", "1")
        .set("dunning.retry_every_hours", "72")
        .set("dunning.alimtalk_on", "[]")
        .set("dunning.sms_on", "[1]")
        .open();
    shop.subscribe_by("toss");
    shop.declines("toss", 2);
    let (first, second) = (shop.renew(), shop.renew());
    assert_eq!(time(&second["due_at"]) - time(&first["due_at"]), days(3));
    assert_eq!(
        (standing(&shop), shop.notices()),
        (json!(["failed", 2]), json!(["check_card"]))
    );
}

#[test]
fn toss_gets_the_original_customer_key_and_a_mismatch_alerts_and_uses_no_attempt() {
    let shop = Shop::open();
    shop.subscribe_by("toss");
    shop.api
        .put(
            "/v1/customers/c1",
            json!({ "name": "새 이름", "phone": "01000000000" }),
        )
        .ok();
    let keys = "['QUJDREVGR0hJSktMTU5PUFFSU1RVVldYWVowMTIzNDU=', 'MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=']";
    shop.redeploy(Shop::build().set("encryption_keys", keys));
    shop.sandbox.fault_with(
        "toss.charge",
        "respond",
        json!({ "status": 400, "body": { "code": "NOT_MATCHES_CUSTOMER_KEY" } }),
    );
    assert_eq!(shop.status(&shop.renew()), "failed (gateway_error)");
    assert_eq!(
        (standing(&shop), shop.messages().len()),
        (json!(["active", 0]), 0)
    );
    assert!(
        shop.sandbox
            .alerts()
            .iter()
            .any(|alert| alert.contains("NOT_MATCHES_CUSTOMER_KEY"))
    );

    shop.pass(hours(1) + minutes(1));
    assert_eq!(shop.takings().0, 2);
    let sent: Vec<_> = shop
        .sandbox
        .calls("toss.charge")
        .iter()
        .map(|call| call["body"]["customerKey"].clone())
        .collect();
    assert!(sent.len() == 3 && sent.iter().all(|key| *key == sent[0]));
}

#[test]
fn an_outage_of_days_alerts_and_uses_no_attempt() {
    let shop = Shop::open();
    shop.subscribe_by("toss");
    shop.sandbox.outage("toss.charge");
    shop.renew();
    for _ in 0..6 {
        shop.pass(hours(12));
    }
    assert_eq!(
        (standing(&shop), shop.messages().len()),
        (json!(["active", 0]), 0)
    );
    let subjects = || {
        shop.incidents()
            .into_iter()
            .filter(|incident| incident["cause"] == "renewal_failed")
            .map(|incident| incident["subject"].clone())
            .collect::<Value>()
    };
    assert_eq!(
        subjects(),
        json!([shop.subscription()["id"], "toss_billing"])
    );
    shop.sandbox.mend();
    (0..3).for_each(|_| shop.pass(hours(13)));
    assert_eq!(subjects(), json!([]));
    assert_eq!(
        (shop.takings().0, shop.statuses("tickets")),
        (2, json!(["expired", "active"]))
    );
}

#[test]
fn with_a_lost_reply_the_retry_job_and_pay_now_both_wait_for_the_inquiry() {
    let shop = Shop::open();
    shop.subscribe_by("portone_v1");
    shop.declines("portone_v1", 1);
    shop.renew();
    shop.sandbox.lose_all_webhooks();
    shop.sandbox.fault("portone_v1.charge", "hold_reply");
    let due = time(&shop.renewal()["due_at"]);
    std::thread::scope(|threads| {
        threads.spawn(|| shop.pass_until(due));
        until(|| shop.takings().0 == 2);
        at_once(4, |_| {
            shop.api
                .post(
                    &format!("/v1/subscriptions/{}/pay", id(&shop.subscription())),
                    json!({}),
                )
                .ok()
        });
        shop.sandbox.release();
    });
    shop.pass(hours(2));
    assert_eq!(
        (standing(&shop), shop.takings().0),
        (json!(["active", 0]), 2)
    );
}

#[test]
fn a_try_that_the_subscriber_asks_for_uses_no_retry_and_moves_none() {
    let shop = Shop::open();
    shop.subscribe_by("portone");
    shop.declines("portone", 3);
    let due = time(&shop.renew()["due_at"]);
    shop.pass(hours(3));
    for _ in 0..2 {
        shop.on_subscription("pay", json!({})).ok();
    }
    assert_eq!(
        (standing(&shop), time(&shop.renewal()["due_at"])),
        (json!(["past_due", 1]), due + days(1))
    );
    shop.on_subscription("pay", json!({})).ok();
    assert_eq!(
        (standing(&shop), shop.planned(), shop.takings().0),
        (json!(["active", 0]), (1, 1), 2)
    );
}

#[test]
fn a_past_due_customer_cannot_buy_the_subject_again_but_can_change_the_card() {
    let shop = Shop::open();
    shop.product(
        "english-3",
        json!({ "kind": "lump_sum", "price": 90_000, "subject": "english" }),
    );
    shop.subscribe_by("portone");
    shop.declines("portone", 1);
    shop.renew();
    assert_eq!(
        at_once(3, |n| shop
            .try_order(["monthly", "monthly", "english-3"][n], json!({}))
            .problem()),
        ["409 already_owned"; 3]
    );
    shop.on_subscription(
        "payment-method",
        json!({ "payment_method": shop.card("c1", "portone") }),
    )
    .ok();
    assert_eq!(
        (standing(&shop), shop.planned()),
        (json!(["active", 0]), (1, 1))
    );
}

#[test]
fn a_database_that_refuses_writes_causes_no_call_and_no_second_charge() {
    for (change, calls) in [("UPDATE ON orders", 1), ("INSERT ON payments", 2)] {
        let shop = Shop::open();
        shop.subscribe_by("portone_v1");
        shop.db.refuse(change);
        shop.renew();
        (0..4).for_each(|_| shop.pass(minutes(10)));
        assert_eq!(
            shop.sandbox.calls("portone_v1.charge").len(),
            calls,
            "{change}"
        );
        shop.db.stop_refusing();
        shop.pass(minutes(30));
        assert_eq!(
            (shop.takings(), shop.held("tickets").len()),
            ((2, 78_000), 2),
            "{change}"
        );
    }
}

#[test]
fn a_renewal_that_cannot_be_honoured_is_not_charged_in_a_loop() {
    let shop = Shop::open();
    shop.subscribe_by("toss");
    shop.sandbox
        .fault_with("toss.charge", "alter_amount", json!({ "amount": 500 }));
    shop.renew();
    shop.pass(days(3));
    assert_eq!(
        (
            shop.subscription()["billing_stopped"].clone(),
            shop.takings()
        ),
        (json!(true), (2, 39_000))
    );
    shop.on_subscription("pay", json!({})).ok();
    assert_eq!(
        (standing(&shop), shop.incidents().len()),
        (json!(["active", 0]), 0)
    );
}

#[test]
fn stray_money_under_a_renewal_s_id_does_not_stop_the_subscription() {
    let shop = Shop::open();
    shop.subscribe_by("portone");
    shop.sandbox.act(
        "portone/pay",
        json!({ "paymentId": shop.renewal()["id"], "totalAmount": 100 }),
    );
    shop.settle();
    assert_eq!(
        (standing(&shop), shop.planned()),
        (json!(["active", 0]), (1, 1))
    );
    assert_eq!(shop.renew()["status"], "paid");
}

#[test]
fn a_validator_s_own_declined_is_not_held_against_the_card() {
    let shop = Shop::open();
    shop.subscribe_by("toss");
    shop.redeploy(Shop::build().faulty("validator_declines"));
    assert_eq!(shop.status(&shop.renew()), "failed (declined)");
    assert_eq!(
        fields(&shop.subscription(), ["failures", "billing_stopped"]),
        json!([0, true])
    );
    assert_eq!(each(&shop.incidents(), "cause"), json!(["renewal_failed"]));
}
