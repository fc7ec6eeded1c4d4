//! Coupons: what they take off, and how their redemptions are held.

use crate::support::*;

fn coupon(shop: &Shop, fields: Value) {
    shop.api.put("/v1/coupons/SALE", fields).ok();
}

fn order(shop: &Shop, customer: &str, products: &str) -> Reply {
    shop.try_order(
        products,
        json!({ "customer_id": customer, "coupon": " sale" }),
    )
}

fn redemptions(shop: &Shop) -> Value {
    shop.api.get("/v1/coupons/Sale").ok()["redemptions"].clone()
}

#[test]
fn the_discount_is_spread_so_that_the_parts_add_up_tax_free_share_included() {
    let shop = Shop::open();
    shop.product(
        "exempt",
        json!({ "kind": "course", "price": 50_000, "tax_free": true }),
    );
    coupon(&shop, json!({ "amount_off": 10_001 }));
    let paid = shop.pay(&order(&shop, "c1", "rust sql exempt").ok());
    assert_eq!(
        each(paid["items"].as_array().unwrap(), "amount"),
        json!([94_999, 47_500, 47_500])
    );
    assert_eq!(
        fields(&paid, ["status", "coupon", "amount", "tax_free_amount"]),
        json!(["paid", "SALE", 189_999, 47_500])
    );
}

#[test]
fn a_coupon_worth_more_than_the_price_is_granted_without_a_gateway() {
    let shop = Shop::open();
    coupon(&shop, json!({ "amount_off": 70_000 }));
    assert_eq!(
        fields(&order(&shop, "c1", "sql").ok(), ["status", "amount"]),
        json!(["paid", 0])
    );
    shop.pass(hours(1));
    assert!(shop.sandbox.http.list("/sandbox/calls").is_empty());
    assert_eq!(
        (redemptions(&shop), shop.held("enrollments").len()),
        (json!(1), 1)
    );
}

#[test]
fn a_coupon_that_cannot_be_used_is_refused_by_name() {
    let shop = Shop::open();
    assert_eq!(
        order(&shop, "c1", "sql").problem(),
        "422 unknown_coupon coupon"
    );
    coupon(
        &shop,
        json!({ "amount_off": 49_950, "product_ids": ["sql"], "expires_at": shop.now() + days(1) }),
    );
    assert_eq!(
        order(&shop, "c1", "rust").problem(),
        "422 coupon_not_applicable coupon"
    );
    assert_eq!(
        order(&shop, "c1", "sql").problem(),
        "422 amount_below_minimum coupon"
    );
    assert_eq!(order(&shop, "c1", "rust sql").ok()["amount"], 100_050);
    shop.pass(days(1));
    assert_eq!(
        order(&shop, "c1", "rust sql").problem(),
        "422 coupon_expired coupon"
    );

    for (fields, field) in [
        (json!({}), "amount_off"),
        (json!({ "amount_off": 1, "percent_off": 1 }), "amount_off"),
        (json!({ "amount_off": -1 }), "amount_off"),
        (json!({ "percent_off": 101 }), "percent_off"),
        (
            json!({ "percent_off": 1, "product_ids": [] }),
            "product_ids",
        ),
        (
            json!({ "percent_off": 1, "expires_at": "2027-01-31" }),
            "expires_at",
        ),
    ] {
        assert_eq!(
            shop.api.put("/v1/coupons/BAD", fields).problem(),
            format!("422 invalid_field {field}")
        );
    }
}

#[test]
fn twenty_buyers_at_once_share_three_redemptions() {
    let shop = Shop::open();
    coupon(&shop, json!({ "percent_off": 10, "max_redemptions": 3 }));
    (0..20).for_each(|n| shop.customer(&format!("b{n}")));
    let (made, refused): (Vec<_>, Vec<_>) = at_once(20, |n| order(&shop, &format!("b{n}"), "rust"))
        .into_iter()
        .partition(|reply| reply.status == 201);
    assert_eq!(made.len(), 3);
    assert!(
        refused
            .into_iter()
            .all(|reply| reply.problem() == "409 coupon_exhausted")
    );
}

#[test]
fn a_redemption_comes_back_once_however_its_order_fails() {
    let shop = Shop::open();
    coupon(&shop, json!({ "percent_off": 10, "max_redemptions": 1 }));
    let superseded = order(&shop, "c1", "rust").ok();
    let abandoned = order(&shop, "c1", "rust").ok();
    assert_eq!(order(&shop, "c2", "rust").problem(), "409 coupon_exhausted");
    at_once(5, |_| shop.on_order(&abandoned, "abandon", json!({})).ok());
    shop.sandbox.pay(&superseded);
    assert_eq!(redemptions(&shop), 0);

    order(&shop, "c1", "rust").ok();
    shop.pass(hours(24));
    shop.pay(&order(&shop, "c2", "rust").ok());
    assert_eq!(order(&shop, "c1", "rust").problem(), "409 coupon_exhausted");
}

#[test]
fn the_limit_per_customer_goes_by_who_pays() {
    let shop = Shop::open();
    coupon(&shop, json!({ "percent_off": 10, "max_per_customer": 1 }));
    shop.pay(&order(&shop, "c1", "rust").ok());
    let for_child = shop.try_order("rust", json!({ "coupon": "SALE", "learner_id": "c2" }));
    assert_eq!(for_child.problem(), "409 coupon_already_used");
    order(&shop, "c2", "rust").ok();
}

#[test]
fn two_confirms_and_a_webhook_race_on_the_last_redemption_and_nothing_is_cancelled() {
    let shop = Shop::open();
    coupon(&shop, json!({ "percent_off": 10, "max_redemptions": 1 }));
    let order = shop
        .try_order("rust", json!({ "coupon": "SALE", "gateway": "toss" }))
        .ok();
    let redirect = shop.sandbox.authenticate(&order, json!({}));
    shop.sandbox.fault("toss.confirm", "webhook_first");
    at_once(2, |_| shop.confirm(&order, &redirect).ok());
    shop.settle();
    assert_eq!(
        (shop.status(&order), shop.sandbox.kept_by_toss(&order)),
        ("paid".into(), 90_000)
    );
    assert_eq!(redemptions(&shop), 1);
}

#[test]
fn a_cap_counts_the_orders_from_before_it_and_each_that_fails_once() {
    let shop = Shop::open();
    let put = |cap: Value| {
        shop.api
            .put(
                "/v1/coupons/CAP",
                json!({ "percent_off": 10, "max_redemptions": cap }),
            )
            .ok()
    };
    let order = |product| shop.try_order(product, json!({ "coupon": "CAP" }));
    put(Value::Null);
    let paid = shop.pay(&order("rust").ok());
    put(json!(2));
    let tampered = order("sql").ok();
    assert_eq!(order("package").status, 409);
    shop.on_order(&tampered, "abandon", json!({})).ok();
    shop.sandbox.pay(&tampered);
    shop.refund(&paid, json!({})).ok();
    shop.settle();
    order("package").ok();
    assert_eq!(
        (
            order("trial").status,
            &shop.api.get("/v1/coupons/CAP").ok()["redemptions"]
        ),
        (409, &json!(2))
    );
}
