//! Upgrades, downgrades, price changes and consent.

use crate::support::*;

fn with_plans() -> Shop {
    let shop = Shop::open();
    for (id, price, lessons, interval_months) in [
        ("plus", 69_000, 12, 1),
        ("lite", 19_000, 4, 1),
        ("yearly", 390_000, 96, 12),
    ] {
        shop.product(
            id,
            json!({
                "kind": "subscription",
                "subject": "english",
                "price": price,
                "lessons": lessons,
                "interval_months": interval_months,
            }),
        );
    }
    shop
}

fn change(shop: &Shop, product: &str) -> Reply {
    shop.on_subscription("plan", json!({ "product_id": product }))
}

fn pass_half_the_period(shop: &Shop) {
    let [start, end] = ["current_period_start", "current_period_end"]
        .map(|field| time(&shop.subscription()[field]));
    shop.pass_until(start + (end - start) / 2);
}

#[test]
fn an_upgrade_is_prorated_and_the_next_renewal_is_at_its_price() {
    let shop = with_plans();
    shop.subscribe_by("portone");
    let due = shop.renewal()["due_at"].clone();
    pass_half_the_period(&shop);
    let answers = at_once(3, |_| change(&shop, "plus"));
    let [upgrade] = answers
        .iter()
        .map(|reply| &reply.body["upgrade"])
        .filter(|order| order.is_object())
        .collect::<Vec<_>>()
        .try_into()
        .unwrap();
    assert!((14_990..=15_000).contains(&upgrade["amount"].as_i64().unwrap()));
    assert_eq!(
        (each(&shop.held("tickets"), "lessons"), shop.takings().0),
        (json!([8, 2]), 2)
    );
    assert_eq!(
        fields(&shop.renew(), ["amount", "due_at", "status"]),
        json!([69_000, due, "paid"])
    );
}

#[test]
fn a_declined_upgrade_changes_nothing() {
    let shop = with_plans();
    shop.subscribe_by("toss");
    let before = shop.subscription();
    shop.declines("toss", 1);
    assert_eq!(change(&shop, "plus").ok()["upgrade"]["status"], "failed");
    assert_eq!(
        (shop.subscription(), shop.held("tickets").len()),
        (before, 1)
    );
}

#[test]
fn an_upgrade_that_is_only_learned_of_after_its_period_goes_back() {
    let shop = with_plans();
    shop.subscribe_by("toss");
    shop.sandbox.outage("toss.get");
    let upgrade = change(&shop, "plus").ok()["upgrade"].clone();
    assert_eq!(change(&shop, "lite").problem(), "409 payment_in_progress");
    shop.pass(days(32));
    shop.sandbox.mend();
    (0..2).for_each(|_| shop.pass(hours(1)));
    assert_eq!(
        (
            shop.status(&upgrade),
            shop.subscription()["product_id"].clone()
        ),
        ("refunded (period_over)".into(), json!("monthly"))
    );
}

#[test]
fn a_downgrade_or_another_interval_waits_for_the_period_s_end_and_can_be_undone() {
    let shop = with_plans();
    shop.subscribe_by("portone");
    assert_eq!(
        fields(
            &change(&shop, "lite").ok(),
            ["product_id", "next_charge/amount", "upgrade"]
        ),
        json!(["monthly", 19_000, null])
    );
    assert_eq!(
        change(&shop, "monthly").ok()["next_charge"]["amount"],
        39_000
    );
    assert_eq!(
        change(&shop, "rust").problem(),
        "422 invalid_field product_id"
    );

    change(&shop, "yearly").ok();
    let renewal = shop.renew();
    assert_eq!(
        (
            renewal["amount"].clone(),
            shop.subscription()["product_id"].clone()
        ),
        (json!(390_000), json!("yearly"))
    );
    assert!(
        (365..=366)
            .contains(&(time(&shop.renewal()["due_at"]) - time(&renewal["due_at"])).num_days())
    );
}

#[test]
fn a_subscriber_keeps_their_price_until_they_consent_to_a_rise() {
    let shop = Shop::open();
    shop.subscribe_by("portone");
    shop.product(
        "monthly",
        json!({ "kind": "subscription", "price": 45_000, "subject": "english" }),
    );
    assert_eq!(shop.renew()["amount"], 39_000);

    assert_eq!(
        shop.on_subscription("price", json!({ "price": 45_000 }))
            .ok()["consent_needed"]["amount"],
        45_000
    );
    shop.pass(days(2));
    assert_eq!(shop.notices(), json!(["consent_needed"]));
    assert_eq!(shop.renew()["amount"], 39_000, "silence is no consent");

    shop.pass(days(2));
    assert_eq!(
        shop.on_subscription("consent", json!({ "amount": 40_000 }))
            .problem(),
        "422 amount_mismatch amount"
    );
    assert_eq!(
        shop.on_subscription("consent", json!({ "amount": 45_000 }))
            .ok()["consent"]["recorded_by"],
        "app"
    );
    assert_eq!(
        [shop.renew(), shop.renew()].map(|order| order["amount"].clone()),
        [45_000, 45_000]
    );

    shop.on_subscription("price", json!({ "price": 30_000 }))
        .ok();
    assert_eq!(shop.renew()["amount"], 30_000);
}

#[test]
fn a_coupon_lasts_its_periods() {
    let shop = Shop::open();
    shop.api
        .put(
            "/v1/coupons/HALF",
            json!({ "percent_off": 50, "periods": 2, "max_redemptions": 1 }),
        )
        .ok();
    shop.subscribe_with(&shop.card("c1", "toss"), json!({ "coupon": "HALF" }));
    shop.api
        .put("/v1/coupons/HALF", json!({ "percent_off": 1 }))
        .ok();
    assert_eq!(
        [shop.renew(), shop.renew()].map(|order| order["amount"].clone()),
        [19_500, 39_000]
    );
}

#[test]
fn three_free_periods_open_without_a_charge_and_the_fourth_needs_recent_consent() {
    for consents in [true, false] {
        let shop = Shop::open();
        shop.api
            .put(
                "/v1/coupons/FREE",
                json!({ "percent_off": 100, "periods": 3 }),
            )
            .ok();
        shop.product(
            "monthly",
            json!({ "kind": "subscription", "price": 39_000, "interval_months": 2 }),
        );
        shop.subscribe_with(&shop.card("c1", "portone"), json!({ "coupon": "FREE" }));
        assert_eq!(
            [shop.renew(), shop.renew()].map(|order| fields(&order, ["status", "amount"])),
            [json!(["paid", 0]), json!(["paid", 0])]
        );
        assert_eq!((shop.takings().0, shop.planned()), (0, (0, 0)));
        assert_eq!(
            shop.on_subscription("consent", json!({ "amount": 39_000 }))
                .problem(),
            "409 consent_too_early"
        );
        assert!(shop.audit().status.success());

        shop.pass(days(40));
        if consents {
            shop.on_subscription("consent", json!({ "amount": 39_000 }))
                .ok();
        }
        shop.pass(days(25));
        let end = if consents {
            (json!(["active"]), (1, 39_000))
        } else {
            (json!(["canceled"]), (0, 0))
        };
        assert_eq!((shop.statuses("subscriptions"), shop.takings()), end);
    }
}

#[test]
fn free_months_do_not_become_free_years() {
    let shop = with_plans();
    shop.api
        .put(
            "/v1/coupons/FREE",
            json!({ "percent_off": 100, "periods": 3 }),
        )
        .ok();
    shop.subscribe_with(&shop.card("c1", "toss"), json!({ "coupon": "FREE" }));
    assert_eq!(
        fields(
            &change(&shop, "yearly").ok(),
            ["next_charge", "consent_needed/amount"]
        ),
        json!([null, 390_000])
    );
}

#[test]
fn a_refunded_upgrade_takes_its_plan_back() {
    let shop = with_plans();
    shop.subscribe_by("toss");
    let upgrade = change(&shop, "plus").ok()["upgrade"].clone();
    shop.refund(&upgrade, json!({})).ok();
    shop.settle();
    assert_eq!(
        fields(
            &shop.subscription(),
            ["status", "product_id", "next_charge/amount"]
        ),
        json!(["active", "monthly", 39_000])
    );
    assert_eq!(
        shop.on_subscription("price", json!({ "price": 50 }))
            .problem(),
        "422 amount_below_minimum price"
    );
}

#[test]
fn a_consent_that_a_pause_has_outlasted_is_given_anew() {
    let shop = Shop::open();
    shop.api
        .put("/v1/coupons/FREE", json!({ "percent_off": 100 }))
        .ok();
    shop.subscribe_with(&shop.card("c1", "toss"), json!({ "coupon": "FREE" }));
    shop.pass(days(2));
    shop.on_subscription("consent", json!({ "amount": 39_000 }))
        .ok();
    shop.on_subscription("pause", json!({})).ok();
    shop.pass(days(60));
    assert_eq!(
        shop.on_subscription("resume", json!({})).problem(),
        "409 consent_needed"
    );
    shop.on_subscription("consent", json!({ "amount": 39_000 }))
        .ok();
    shop.on_subscription("resume", json!({})).ok();
    assert_eq!(shop.takings(), (1, 39_000));
}
