//! The chain of renewals.

use chrono::Datelike;

use crate::support::*;

#[test]
fn each_renewal_grants_the_next_ticket_and_registers_the_next_charge() {
    let shop = Shop::open();
    shop.api
        .put("/v1/customers/c1", json!({ "level": "B1", "name": "테스트", "phone": "01000000000", "email": "buyer@example.com" }))
        .ok();
    let first = shop.subscribe();
    let settings = json!({ "lesson_settings": { "days": ["tue"] } });
    shop.api
        .put(
            &format!(
                "/v1/subscriptions/{}/lesson-settings",
                text(&first["subscription_id"])
            ),
            settings,
        )
        .ok();
    shop.product(
        "monthly",
        json!({ "kind": "subscription", "price": 99_000, "subject": "english", "lessons": 1 }),
    );
    assert_eq!(
        fields(&shop.renewal(), ["type", "next_action"]),
        json!(["billing", "none"])
    );

    assert_eq!(shop.renew()["status"], "paid");
    let [old, new] = shop.held("tickets").try_into().unwrap();
    assert_eq!(
        fields(&new, ["previous_ticket_id", "valid_from"]),
        fields(&old, ["id", "valid_until"])
    );
    assert_eq!(
        fields(&new, ["status", "level", "lessons", "lesson_settings/days"]),
        json!(["active", "B1", 8, ["tue"]])
    );
    assert_eq!(
        shop.held("subscriptions")[0]["current_period_end"],
        new["valid_until"]
    );
    let schedules = shop.sandbox.schedules();
    assert_eq!(
        fields(&schedules[1], ["status", "totalAmount", "timeToPay"]),
        json!(["SCHEDULED", 39_000, new["valid_until"]])
    );
}

#[test]
fn the_billing_day_is_kept_in_seoul() {
    let shop = Shop::open();
    shop.pass_until(time(&json!(format!(
        "{}-03-31T00:30:00+09:00",
        shop.now().year() + 1
    ))));
    shop.subscribe();
    let due = [(); 3].map(|()| {
        (time(&shop.renew()["due_at"]) + hours(9))
            .format("%m-%d %H:%M")
            .to_string()
    });
    assert_eq!(due, ["04-30 00:30", "05-31 00:30", "06-30 00:30"]);
}

#[test]
fn a_lost_renewal_webhook_does_not_break_the_chain() {
    let shop = Shop::open();
    shop.subscribe();
    shop.sandbox.lose_all_webhooks();
    let renewal = shop.renew();
    assert_eq!(renewal["status"], "confirming");
    shop.pass(minutes(5));
    assert_eq!(shop.status(&renewal), "paid");
    assert_eq!(
        each(&shop.sandbox.schedules(), "status"),
        json!(["SUCCEEDED", "SCHEDULED"])
    );
}

#[test]
fn a_schedule_whose_reply_is_lost_is_found_and_not_made_twice() {
    let shop = Shop::open();
    shop.sandbox.fault("portone.schedule", "drop_reply");
    shop.sandbox.fault("portone.list_schedules", "drop_request");
    shop.subscribe();
    shop.pass(minutes(1));
    assert_eq!(
        shop.sandbox.calls("portone.schedule")[1]["reply"]["status"],
        409
    );
    assert_eq!(
        json!(
            shop.db
                .column("SELECT schedule_id FROM orders WHERE period = 2")
        ),
        each(&shop.sandbox.schedules(), "id")
    );
}

#[test]
fn a_schedule_that_could_not_be_registered_in_time_is_charged_late() {
    let shop = Shop::open();
    shop.sandbox.outage("portone.schedule");
    shop.subscribe();
    let renewal = shop.renew();
    shop.pass(hours(2));
    assert_eq!(shop.status(&renewal), "confirming");

    shop.sandbox.mend();
    shop.pass(hours(1));
    shop.pass(minutes(3));
    assert_eq!(
        (
            shop.status(&renewal),
            &shop.held("tickets")[1]["valid_from"]
        ),
        ("paid".into(), &renewal["due_at"])
    );
}

#[test]
fn a_scheduled_renewal_is_never_expired_superseded_or_abandoned() {
    let shop = Shop::open();
    shop.subscribe();
    let renewal = shop.renewal();
    shop.buy("trial");
    shop.on_order(&renewal, "abandon", json!({})).ok();
    shop.pass(days(20));
    assert_eq!(shop.status(&renewal), "scheduled");
}

#[test]
fn a_schedule_revoked_in_the_console_fails_its_renewal() {
    let shop = Shop::open();
    shop.subscribe();
    let query = format!(
        "requestBody=%7B%22scheduleIds%22:%5B%22{}%22%5D%7D",
        id(&shop.sandbox.schedules()[0])
    );
    shop.sandbox
        .portone()
        .delete(&format!("/payment-schedules?{query}"))
        .ok();
    let renewal = shop.renew();
    shop.pass(minutes(5));
    assert_eq!(
        (shop.status(&renewal), shop.statuses("subscriptions")),
        ("failed (schedule_revoked)".into(), json!(["past_due"]))
    );
}

#[test]
fn cancelling_the_current_period_s_payment_ends_the_subscription_and_its_schedule() {
    let shop = Shop::open();
    let first = shop.subscribe();
    let second = shop.renew();
    shop.sandbox.on_payment(&first, "cancel", json!({}));
    assert_eq!(
        shop.statuses("subscriptions"),
        json!(["active"]),
        "an earlier period's refund ends only that period"
    );

    let third = shop.renewal();
    shop.sandbox.on_payment(&second, "cancel", json!({}));
    shop.settle();
    assert_eq!(
        (shop.statuses("subscriptions"), shop.status(&third)),
        (json!(["canceled"]), "failed (withdrawn)".into())
    );
    assert_eq!(
        each(&shop.sandbox.schedules(), "status"),
        json!(["SUCCEEDED", "REVOKED"])
    );
    shop.subscribe();
}

#[test]
fn a_charge_that_runs_after_the_subscription_ended_goes_back() {
    let shop = Shop::open();
    let first = shop.subscribe();
    shop.sandbox.outage("portone.revoke_schedules");
    shop.sandbox.on_payment(&first, "cancel", json!({}));
    let renewal = shop.renew();
    assert_eq!(
        (shop.status(&renewal), shop.sandbox.returned(&renewal)),
        ("refunded (subscription_ended)".into(), 39_000)
    );
    assert_eq!(shop.sandbox.schedules().len(), 1);
}

#[test]
fn a_second_payment_for_a_paid_period_goes_back_alone() {
    let shop = Shop::open();
    let first = shop.subscribe();
    shop.db.run("UPDATE orders SET period = 1 WHERE period = 2");
    let renewal = shop.renew();
    assert_eq!(
        (shop.status(&renewal), shop.sandbox.returned(&renewal)),
        ("refunded (duplicate_payment)".into(), 39_000)
    );
    let grants_of = |order| {
        shop.db
            .count(&format!("grants WHERE order_id = '{}'", id(order)))
    };
    assert_eq!(
        (shop.status(&first), grants_of(&first), grants_of(&renewal)),
        ("paid".into(), 1, 0)
    );
}
