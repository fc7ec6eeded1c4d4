//! Cancels, pauses, and the charges that race them.

use crate::support::*;

on_every_kind_of_key!(
    a_cancel_keeps_the_paid_period_and_can_be_undone,
    a_cancel_while_the_charge_is_in_flight_is_refunded_and_nothing_renews
);

fn a_cancel_keeps_the_paid_period_and_can_be_undone(kind: &str) {
    let shop = Shop::open();
    shop.subscribe_by(kind);
    let canceling = shop.on_subscription("cancel", json!({})).ok();
    assert_eq!(
        (
            fields(
                &canceling,
                ["status", "cancel_at_period_end", "next_charge"]
            ),
            shop.planned()
        ),
        (json!(["active", true, null]), (0, 0))
    );
    shop.on_subscription("undo-cancel", json!({})).ok();
    assert_eq!(shop.renew()["status"], "paid");

    let end = time(&shop.on_subscription("cancel", json!({})).ok()["current_period_end"]);
    shop.pass_until(end - minutes(1));
    assert_eq!(
        (shop.statuses("subscriptions"), shop.statuses("tickets")),
        (json!(["active"]), json!(["expired", "active"]))
    );
    shop.pass(days(40));
    assert_eq!(
        (shop.statuses("subscriptions"), shop.takings().0),
        (json!(["canceled"]), 2)
    );
    assert_eq!(
        shop.on_subscription("undo-cancel", json!({})).problem(),
        "409 subscription_ended"
    );
}

fn a_cancel_while_the_charge_is_in_flight_is_refunded_and_nothing_renews(kind: &str) {
    let shop = Shop::open();
    shop.subscribe_by(kind);
    shop.sandbox.lose_all_webhooks();
    shop.sandbox.fault(&format!("{kind}.charge"), "hold_reply");
    let due = time(&shop.renewal()["due_at"]);
    std::thread::scope(|threads| {
        threads.spawn(|| shop.pass_until(due));
        until(|| shop.takings().0 == 2);
        shop.api
            .post(
                &format!("/v1/subscriptions/{}/cancel", id(&shop.subscription())),
                json!({}),
            )
            .ok();
        shop.sandbox.release();
    });
    shop.pass(minutes(10));
    shop.pass(days(40));
    assert_eq!(
        (
            shop.statuses("subscriptions"),
            shop.planned(),
            shop.takings()
        ),
        (json!(["canceled"]), (0, 0), (2, 39_000))
    );
}

#[test]
fn a_cancel_now_leaves_the_ticket_and_a_new_subscription_follows_it() {
    let shop = Shop::open();
    shop.subscribe_by("portone");
    assert_eq!(
        shop.on_subscription("cancel", json!({ "immediately": true }))
            .ok()["status"],
        "canceled"
    );
    assert_eq!(shop.planned(), (0, 0));
    shop.subscribe_by("toss");
    assert_eq!(shop.statuses("tickets"), json!(["active", "upcoming"]));
}

#[test]
fn a_past_due_subscriber_gains_no_period_by_cancelling_or_pausing() {
    let shop = Shop::open();
    shop.subscribe_by("portone");
    shop.declines("portone", 1);
    shop.renew();
    assert_eq!(
        shop.on_subscription("pause", json!({})).problem(),
        "409 subscription_past_due"
    );
    assert_eq!(
        shop.on_subscription("cancel", json!({})).ok()["status"],
        "canceled"
    );
    assert_eq!(
        (shop.statuses("tickets"), shop.planned()),
        (json!(["expired"]), (0, 0))
    );
}

#[test]
fn a_short_pause_keeps_the_billing_day_and_a_long_one_starts_a_new_one() {
    let shop = Shop::open();
    shop.subscribe_by("portone");
    let due = shop.renewal()["due_at"].clone();
    assert_eq!(
        shop.on_subscription("pause", json!({})).ok()["status"],
        "paused"
    );
    assert_eq!(
        (shop.planned(), shop.statuses("tickets")),
        ((0, 0), json!(["active"]))
    );
    shop.on_subscription("resume", json!({})).ok();
    assert_eq!(shop.renewal()["due_at"], due);

    shop.on_subscription("pause", json!({ "until": shop.now() + days(70) }))
        .ok();
    shop.pass(days(69));
    assert_eq!(shop.takings().0, 1);
    shop.pass(days(1));
    let resumed = shop.subscription();
    assert!((shop.now() - time(&resumed["current_period_start"])).abs() < minutes(5));
    assert_eq!(
        (resumed["status"].clone(), shop.takings().0, shop.planned()),
        (json!("active"), 2, (1, 1))
    );
}

#[test]
fn no_renewal_overtakes_a_pending_refund_and_a_withdrawn_one_brings_it_back() {
    let shop = Shop::open();
    let order = shop.subscribe_by("portone");
    shop.sandbox.fault("portone.cancel", "decline");
    let refund = shop.refund(&order, json!({})).ok();
    shop.settle();
    shop.pass(days(35));
    assert_eq!((shop.planned(), shop.takings().0), ((0, 0), 1));
    assert!(shop.audit().status.success());
    shop.on_refund(&refund, "withdraw", json!({ "reason": "계속 수강" }))
        .ok();
    shop.settle();
    assert_eq!((shop.planned(), shop.takings().0), ((1, 1), 2));
}
