//! Coupons on running subscriptions, for new customers, and in batches.

use crate::support::*;

fn put(shop: &Shop, code: &str, coupon: Value) {
    shop.api.put(&format!("/v1/coupons/{code}"), coupon).ok();
}

fn add(shop: &Shop, code: &str) -> Reply {
    shop.on_subscription("coupon", json!({ "coupon": code }))
}

#[test]
fn a_free_month_for_a_subscriber_ends_without_consent_and_is_announced() {
    let shop = shop_in_april();
    put(
        &shop,
        "FRIEND",
        json!({ "percent_off": 100, "max_redemptions": 2, "max_per_customer": 1 }),
    );
    shop.join(json!({}));
    for code in ["FRIEND", "friend"] {
        assert_eq!(
            add(&shop, code).ok()["coupon"],
            json!({ "code": "FRIEND", "periods_left": 1 })
        );
    }
    assert_eq!(add(&shop, "HALF").problem(), "409 coupon_running");
    assert_eq!(shop.api.get("/v1/coupons/FRIEND").ok()["redemptions"], 1);
    shop.go_to("05-01");
    assert_eq!(shop.terms(), "monthly, then monthly on 06-01 for 39000");
    assert_eq!(add(&shop, "FRIEND").problem(), "409 coupon_already_used");
    shop.go_to("05-24");
    assert_eq!(shop.notices(), json!(["discount_ending"]));
    shop.go_to("06-01");
    assert_eq!(shop.takings(), (2, 78_000));
    shop.customer("c3");
    let order = |customer| {
        shop.try_order(
            "rust",
            json!({ "customer_id": customer, "coupon": "FRIEND" }),
        )
    };
    order("c2").ok();
    assert_eq!(order("c3").problem(), "409 coupon_exhausted");
}

#[test]
fn it_lowers_only_later_periods_and_outlives_an_upgrade_s_refund() {
    let shop = shop_in_april();
    put(&shop, "STAY", json!({ "amount_off": 9_000, "periods": 2 }));
    put(&shop, "TINY", json!({ "amount_off": 38_950 }));
    shop.join(json!({}));
    assert_eq!(
        add(&shop, "TINY").problem(),
        "422 amount_below_minimum coupon"
    );
    add(&shop, "HALF").ok();
    let upgrade = shop.upgrade_to("plus");
    assert_eq!(upgrade["amount"], 19_999);
    shop.on_subscription("coupon", json!({ "coupon": "STAY", "replace": true }))
        .ok();
    assert_eq!(shop.terms(), "plus, then plus on 05-01 for 50000");
    shop.give_back(&upgrade);
    let amounts = [(); 3].map(|()| shop.renew()["amount"].clone());
    assert_eq!(amounts, [30_000, 30_000, 39_000]);
}

#[test]
fn a_new_customer_gets_one_welcome_from_its_start_on() {
    let shop = shop_in_april();
    for code in ["A", "B"] {
        put(
            &shop,
            code,
            json!({ "percent_off": 10, "new_customers_only": true, "starts_at": shop.noon_on("04-02") }),
        );
    }
    let order = |product, code| shop.try_order(product, json!({ "coupon": code }));
    assert_eq!(
        order("rust", "A").problem(),
        "422 coupon_not_started coupon"
    );
    shop.go_to("04-02");
    order("rust", "A").ok();
    assert_eq!(order("sql", "B").problem(), "409 not_a_new_customer");
    // It takes the first order's place.
    let open = order("rust", "B").ok();
    shop.on_order(&open, "abandon", json!({})).ok();
    shop.give_back(&shop.buy("trial"));
    assert_eq!(order("sql", "A").problem(), "409 not_a_new_customer");
}

#[test]
fn each_code_of_a_batch_is_used_once_and_the_limit_for_a_customer_spans_them() {
    let shop = Shop::open();
    let terms = json!({ "amount_off": 10_000, "max_per_customer": 1 });
    let make = |api: &Http, count| {
        api.post(
            "/v1/coupon-batches",
            json!({ "count": count, "prefix": "fair-", "coupon": terms }),
        )
    };
    let api = shop.keyed();
    assert_eq!(make(&api, 1_001).problem(), "422 invalid_field count");
    let batch = make(&api, 1_000).ok();
    assert_eq!(make(&api, 1_000).ok(), batch);
    assert_eq!(shop.db.count("coupons"), 1_000);
    let codes = batch["codes"].as_array().unwrap();
    assert!(
        codes
            .iter()
            .all(|code| text(code).starts_with("FAIR-") && text(code).len() == 17)
    );
    let order = |customer, product, at: usize| {
        shop.try_order(
            product,
            json!({ "customer_id": customer, "coupon": codes[at] }),
        )
    };
    assert_eq!(order("c1", "rust", 0).ok()["amount"], 90_000);
    assert_eq!(order("c2", "rust", 0).problem(), "409 coupon_exhausted");
    assert_eq!(order("c1", "sql", 1).problem(), "409 coupon_already_used");
    let read = shop
        .api
        .get(&format!("/v1/coupon-batches/{}", id(&batch)))
        .ok();
    assert_eq!(read, with(&batch, json!({ "redeemed": [codes[0]] })));
}

#[test]
fn an_upgrade_is_priced_with_the_coupon_that_its_period_was_paid_with() {
    let shop = shop_in_april();
    shop.join(json!({ "coupon": "HALF" }));
    shop.api
        .put("/v1/coupons/KEEP", json!({ "amount_off": 1_000 }))
        .ok();
    shop.on_subscription("coupon", json!({ "coupon": "KEEP", "replace": true }))
        .ok();
    // Half of 20,000, for all but a few seconds.
    assert_eq!(shop.upgrade_to("plus")["amount"], 9_999);
}

#[test]
fn one_for_the_upgraded_plan_alone_does_not_cost_the_old_coupon_if_the_upgrade_is_refunded() {
    let shop = shop_in_april();
    shop.join(json!({ "coupon": "HALF" }));
    let upgrade = shop.upgrade_to("plus");
    shop.api
        .put(
            "/v1/coupons/PLUS",
            json!({ "percent_off": 60, "product_ids": ["plus"] }),
        )
        .ok();
    shop.on_subscription("coupon", json!({ "coupon": "PLUS", "replace": true }))
        .ok();
    shop.give_back(&upgrade);
    assert_eq!(shop.terms(), "monthly, then monthly on 05-01 for 19500");
}

#[test]
fn it_may_not_leave_too_little_of_the_old_price_while_a_rise_waits() {
    let shop = shop_in_april();
    shop.join(json!({}));
    shop.on_subscription("price", json!({ "price": 45_000 }))
        .ok();
    shop.api
        .put("/v1/coupons/NEARLY", json!({ "amount_off": 38_950 }))
        .ok();
    let refused = shop.on_subscription("coupon", json!({ "coupon": "NEARLY" }));
    assert_eq!(refused.problem(), "422 amount_below_minimum coupon");
}
