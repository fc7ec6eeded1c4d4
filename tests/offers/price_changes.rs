//! A new price for all of a plan's subscribers.

use crate::support::*;

fn subscribe(shop: &Shop, customer: &str) -> String {
    shop.customer(customer);
    let order = shop.subscribe_with(
        &shop.card(customer, "toss"),
        json!({ "customer_id": customer }),
    );
    format!("/v1/subscriptions/{}", text(&order["subscription_id"]))
}

fn change(shop: &Shop, price: i64, from: &str) -> Value {
    let change = json!({ "product_id": "monthly", "price": price, "from": shop.date(from) });
    let change = shop.keyed().post("/v1/price-changes", change).ok();
    shop.settle();
    change
}

/// Each subscriber's status, by customer.
fn statuses(shop: &Shop, change: &Value, query: &str) -> Value {
    let mut all = shop.api.list(&format!(
        "/v1/price-changes/{}/subscriptions{query}",
        id(change)
    ));
    all.sort_by_key(|member| text(&member["customer_id"]).to_owned());
    each(&all, "status")
}

#[test]
fn a_rise_is_charged_from_its_date_to_those_who_consent_and_the_others_are_told_twice() {
    let shop = shop_in_april();
    let [agrees, silent] = ["c1", "c2"].map(|customer| subscribe(&shop, customer));
    shop.amend("monthly", json!({ "price": 50_000 }));
    let cheaper = subscribe(&shop, "c3");
    assert_eq!(
        shop.api
            .get("/v1/products/monthly/price-change-preview?price=45000")
            .ok(),
        json!({
            "rises": 2, "cuts": 1, "unchanged": 0, "difference": 7_000,
            "prices": [{ "price": 39_000, "subscribers": 2 }, { "price": 50_000, "subscribers": 1 }],
        })
    );
    let change = change(&shop, 45_000, "06-01");
    let next = || {
        json!(
            [&agrees, &silent, &cheaper]
                .map(|path| shop.api.get(path).ok()["next_charge"]["amount"].clone())
        )
    };
    assert_eq!(next(), json!([39_000, 39_000, 50_000]));
    let consent = || {
        shop.api
            .post(&format!("{agrees}/consent"), json!({ "amount": 45_000 }))
    };
    assert_eq!(consent().problem(), "409 no_consent_needed");
    shop.go_to("05-01");
    assert_eq!(shop.notices(), json!([]));
    shop.go_to("05-02");
    consent().ok();
    assert_eq!(
        statuses(&shop, &change, ""),
        json!(["consented", "not_consented", "scheduled"])
    );
    assert_eq!(
        statuses(&shop, &change, "?status=consented"),
        json!(["consented"])
    );
    assert_eq!(next(), json!([45_000, 39_000, 45_000]));
    for day in [
        "05-25", "06-01", "06-02", "06-25", "07-01", "07-02", "07-25",
    ] {
        shop.go_to(day);
    }
    assert_eq!(
        statuses(&shop, &change, ""),
        json!(["in_effect", "not_consented", "in_effect"])
    );
    let told = shop.db.column("SELECT customer_id FROM notices ORDER BY 1");
    assert_eq!(told, ["c1", "c2", "c2"]);
    // Two months at the old prices, and two at the new.
    assert_eq!(shop.takings(), (12, 2 * 128_000 + 2 * 129_000));
}

#[test]
fn it_reaches_those_who_join_before_its_date_and_those_who_stay_after_all() {
    let shop = shop_in_april();
    let [stays, leaves] = ["c1", "c2"].map(|customer| subscribe(&shop, customer));
    let choose = |path: &str, plan| {
        shop.api
            .post(&format!("{path}/plan"), json!({ "product_id": plan }))
            .ok()
    };
    choose(&stays, "light");
    choose(&leaves, "light");
    let change = change(&shop, 35_000, "04-20");
    assert_eq!(statuses(&shop, &change, ""), json!(["waiting", "waiting"]));
    choose(&stays, "monthly");
    subscribe(&shop, "c3");
    shop.go_to("04-20");
    subscribe(&shop, "c4");
    shop.go_to("05-01");
    shop.go_to("05-03");
    assert_eq!(
        statuses(&shop, &change, ""),
        json!(["in_effect", "replaced", "in_effect"])
    );
}

#[test]
fn a_later_change_takes_its_place_and_one_to_the_old_price_undoes_it() {
    let shop = shop_in_april();
    subscribe(&shop, "c1");
    let first = change(&shop, 30_000, "04-01");
    assert_eq!(shop.terms(), "monthly, then monthly on 05-01 for 30000");
    change(&shop, 39_000, "04-01");
    assert_eq!(shop.terms(), "monthly, then monthly on 05-01 for 39000");
    assert_eq!(statuses(&shop, &first, ""), json!(["replaced"]));
    for (fields, field) in [
        (json!({ "from": shop.date("03-31") }), "from"),
        (json!({ "product_id": "rust" }), "product_id"),
        (json!({ "price": 99 }), "price"),
    ] {
        let sound = json!({ "product_id": "monthly", "price": 1_000, "from": shop.date("05-01") });
        let refused = shop.keyed().post("/v1/price-changes", with(&sound, fields));
        assert_eq!(refused.problem(), format!("422 invalid_field {field}"));
    }
}

#[test]
fn one_whose_upgrade_is_refunded_gets_the_price_that_they_missed() {
    let shop = shop_in_april();
    shop.join(json!({}));
    let upgrade = shop.upgrade_to("plus");
    change(&shop, 35_000, "04-01");
    shop.give_back(&upgrade);
    assert_eq!(shop.terms(), "monthly, then monthly on 05-01 for 35000");
}

#[test]
fn choosing_another_plan_and_staying_after_all_keeps_the_new_price() {
    let shop = shop_in_april();
    shop.join(json!({}));
    change(&shop, 35_000, "04-01");
    for plan in ["light", "monthly"] {
        shop.on_subscription("plan", json!({ "product_id": plan }))
            .ok();
    }
    assert_eq!(shop.terms(), "monthly, then monthly on 05-01 for 35000");
}

#[test]
fn one_who_is_moving_to_the_plan_gets_its_cut_from_their_first_period() {
    let shop = shop_in_april();
    shop.join(json!({}));
    shop.on_subscription("plan", json!({ "product_id": "light" }))
        .ok();
    let cut = json!({ "product_id": "light", "price": 25_000, "from": shop.date("04-15") });
    shop.keyed().post("/v1/price-changes", cut).ok();
    shop.settle();
    assert_eq!(shop.terms(), "monthly, then light on 05-01 for 25000");
}

#[test]
fn a_later_change_does_not_take_back_a_cut_that_is_due_before_it() {
    let shop = shop_in_april();
    shop.join(json!({}));
    change(&shop, 35_000, "04-01");
    change(&shop, 30_000, "06-01");
    assert_eq!(shop.terms(), "monthly, then monthly on 05-01 for 35000");
    shop.go_to("05-01");
    shop.go_to("05-02");
    assert_eq!(shop.terms(), "monthly, then monthly on 06-01 for 30000");
}

#[test]
fn a_consent_is_to_the_price_as_well_as_to_what_a_coupon_leaves_of_it() {
    let shop = shop_in_april();
    shop.join(json!({ "coupon": "HALF" }));
    change(&shop, 50_000, "04-01");
    let needed = || fields(&shop.subscription()["consent_needed"], ["amount", "price"]);
    assert_eq!(needed(), json!([25_000, 50_000]));
    let asked = shop.events("notice.due").pop().unwrap();
    assert!(text(&asked["text"]).contains("50,000원으로"), "{asked}");
    shop.on_subscription("consent", json!({ "amount": 25_000 }))
        .ok();
    // A larger coupon needs no new consent, and hides no further rise.
    shop.api
        .put("/v1/coupons/MOST", json!({ "percent_off": 75 }))
        .ok();
    shop.on_subscription("coupon", json!({ "coupon": "MOST", "replace": true }))
        .ok();
    assert_eq!(shop.terms(), "monthly, then monthly on 05-01 for 12500");
    change(&shop, 100_000, "04-01");
    assert_eq!(needed(), json!([25_000, 100_000]));
    assert_eq!(shop.terms(), "monthly, then monthly on 05-01 for 9750");
}
