//! Subscriptions that start with free days.

use crate::support::*;

fn with_trial(days: u32) -> Shop {
    let shop = shop_in_april();
    shop.amend(
        "monthly",
        json!({ "trial_days": days, "trial_lessons": 2, "hold_days": 5, "carry_over": 2 }),
    );
    shop
}

fn consent(shop: &Shop, amount: i64) -> Reply {
    shop.on_subscription("consent", json!({ "amount": amount }))
}

fn with_consent_the_first_paid_period_starts_when_it_ends(key: &str) {
    let shop = with_trial(14);
    let order = shop.subscribe_with(&shop.card("c1", key), json!({ "coupon": "HALF" }));
    assert_eq!(
        fields(&order, ["amount", "items/0/trial_days"]),
        json!([0, 14])
    );
    assert_eq!(
        fields(&shop.subscription(), ["trial", "coupon/periods_left"]),
        json!([true, 6])
    );
    assert_eq!(
        shop.hold("04-03", json!({})).problem(),
        "409 hold_days_exceeded"
    );
    consent(&shop, 19_500).ok();
    shop.go_to("04-06");
    assert_eq!(shop.notices(), json!(["consent_needed"]));
    // Told 8 days before, though consent is on file.
    shop.go_to("04-07");
    let told = shop.events("notice.due").pop().unwrap();
    assert_eq!(told["kind"], "free_period_ending");
    assert!(
        ["4월 15일", "19,500원"]
            .iter()
            .all(|words| text(&told["text"]).contains(words)),
        "{told}"
    );
    assert_eq!(shop.takings(), (0, 0));
    shop.go_to("04-15");
    assert_eq!(shop.takings(), (1, 19_500));
    assert_eq!(shop.tickets(), ["04-01..04-15 2/2", "04-15..05-15 8/8"]);
    assert_eq!(
        fields(&shop.subscription(), ["trial", "coupon/periods_left"]),
        json!([false, 5])
    );
}

on_every_kind_of_key!(with_consent_the_first_paid_period_starts_when_it_ends);

#[test]
fn without_consent_it_ends_unpaid_and_the_subject_has_no_second_trial() {
    let shop = with_trial(7);
    shop.amend("light", json!({ "trial_days": 7, "scope": "other" }));
    let rival = shop.order("light");
    shop.pass_until_hour(23);
    shop.join(json!({}));
    // At once, though it is night.
    assert_eq!(shop.notices(), json!(["free_period_ending"]));
    shop.on_subscription("cancel", json!({ "immediately": true }))
        .ok();
    let card = shop.card("c1", "portone");
    assert_eq!(
        shop.charge_to(&rival, &card).ok()["failure"]["code"],
        "already_owned"
    );
    let again = shop.order("light");
    assert_eq!(
        fields(&again, ["amount", "items/0/trial_days"]),
        json!([29_000, null])
    );

    shop.subscribe_with(&shop.card("c2", "toss"), json!({ "customer_id": "c2" }));
    for day in ["04-06", "04-07", "04-09"] {
        shop.go_to(day);
    }
    assert_eq!(
        shop.notices(),
        json!(["free_period_ending", "free_period_ending", "consent_needed"])
    );
    assert_eq!(shop.held_by("c2", "subscriptions")[0]["status"], "canceled");
    assert_eq!(shop.takings(), (0, 0));
}

#[test]
fn a_dearer_plan_waits_for_its_end_and_needs_consent_anew() {
    let shop = with_trial(7);
    shop.join(json!({}));
    consent(&shop, 39_000).ok();
    let change = shop
        .on_subscription("plan", json!({ "product_id": "plus" }))
        .ok();
    assert_eq!(
        fields(&change, ["upgrade", "next_charge", "consent_needed/amount"]),
        json!([null, null, 59_000])
    );
    consent(&shop, 59_000).ok();
    shop.go_to("04-08");
    assert_eq!(shop.terms(), "plus, then plus on 05-08 for 59000");
}

#[test]
fn a_free_month_that_follows_it_does_not_spare_the_consent() {
    let shop = with_trial(7);
    shop.api
        .put("/v1/coupons/FREE", json!({ "percent_off": 100 }))
        .ok();
    shop.join(json!({}));
    shop.on_subscription("coupon", json!({ "coupon": "FREE" }))
        .ok();
    shop.go_to("04-08");
    assert_eq!(shop.tickets()[1], "04-08..05-08 8/8");
    assert_eq!(shop.terms(), "monthly, then nothing");
    assert_eq!(shop.subscription()["consent_needed"]["amount"], 39_000);
}

#[test]
fn the_checkout_says_that_it_is_free_and_a_package_starts_at_once() {
    let shop = with_trial(7);
    let url = shop.order("monthly")["checkout_url"].clone();
    let page = Http::new(text(&url)).get("").text;
    assert!(
        page.contains("무료 체험 기간") && page.contains("4월 8일까지"),
        "{page}"
    );
    shop.join(json!({}));
    consent(&shop, 39_000).ok();
    shop.buy("half-year");
    assert_eq!(shop.tickets()[1], "04-01..05-01 8/8");
    assert_eq!(shop.subscription()["consent_needed"]["amount"], 39_000);
    shop.go_to("04-09");
    assert_eq!(shop.takings(), (1, 199_000));
}
