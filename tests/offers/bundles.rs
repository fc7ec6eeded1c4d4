//! Several courses at one price.

use crate::support::*;

/// 100,000 of our own, 50,000 tax-free, and 30,000 of a seller's, for 120,000.
fn with_bundle() -> Shop {
    let shop = Shop::open();
    shop.product(
        "sql",
        json!({ "kind": "course", "price": 50_000, "tax_free": true }),
    );
    shop.seller("kim", 30_000, false);
    shop.product(
        "all",
        json!({ "kind": "bundle", "price": 120_000, "includes": ["rust", "sql", "kim"] }),
    );
    shop
}

#[test]
fn each_course_has_its_share_its_seller_and_its_tax_and_goes_back_alone() {
    let shop = with_bundle();
    let order = shop.buy("all");
    let items = order["items"].as_array().unwrap();
    // 66,666.67, 33,333.33 and 20,000.
    assert_eq!(each(items, "amount"), json!([66_667, 33_333, 20_000]));
    assert_eq!(each(items, "bundle_id"), json!(["all", "all", "all"]));
    assert_eq!(
        fields(&order, ["amount", "tax_free_amount"]),
        json!([120_000, 33_333])
    );
    let refund = shop.refund(&order, json!({ "product_id": "rust" })).ok();
    shop.settle();
    assert_eq!(
        (&refund["amount"], shop.sandbox.returned(&order)),
        (&json!(66_667), 66_667)
    );
    assert_eq!(
        shop.db.balances(),
        [
            "receivable:portone 53333",
            "revenue_tax_free -33333",
            "seller:kim -20000"
        ]
    );
    let mut enrollments = shop.held("enrollments");
    enrollments.retain(|enrollment| enrollment["status"] == "revoked");
    assert_eq!(each(&enrollments, "product_id"), json!(["rust"]));
}

#[test]
fn a_coupon_lowers_the_bundle_and_not_its_courses() {
    let shop = with_bundle();
    for id in ["all", "rust"] {
        let coupon = json!({ "amount_off": 30_000, "product_ids": [id] });
        shop.api.put(&format!("/v1/coupons/{id}"), coupon).ok();
    }
    let order = shop.try_order("all", json!({ "coupon": "all" })).ok();
    assert_eq!(
        each(order["items"].as_array().unwrap(), "amount"),
        json!([50_000, 25_000, 15_000])
    );
    let refused = shop.try_order("all", json!({ "coupon": "rust" }));
    assert_eq!(refused.problem(), "422 coupon_not_applicable coupon");
}

#[test]
fn it_is_refused_if_any_of_its_courses_would_be() {
    let shop = with_bundle();
    let refusal = |products| shop.try_order(products, json!({})).problem();
    assert_eq!(refusal("sql all"), "422 invalid_field items[1].product_id");
    for (more, problem) in [
        (json!({ "on_sale": false }), "409 not_on_sale"),
        (json!({ "capacity": 0 }), "409 sold_out"),
        (
            json!({ "kind": "trial" }),
            "422 invalid_field items[0].product_id",
        ),
    ] {
        shop.product(
            "sql",
            with(&json!({ "kind": "course", "price": 50_000 }), more),
        );
        assert_eq!(refusal("all"), problem);
    }
    shop.product("sql", json!({ "kind": "course", "price": 50_000 }));
    shop.buy("rust");
    assert_eq!(refusal("all"), "409 already_owned");
}

#[test]
fn a_bundle_of_free_courses_is_spread_evenly() {
    let shop = Shop::open();
    for id in ["rust", "sql"] {
        shop.product(id, json!({ "kind": "course", "price": 0 }));
    }
    shop.product(
        "both",
        json!({ "kind": "bundle", "price": 10_001, "includes": ["rust", "sql"] }),
    );
    assert_eq!(
        each(shop.buy("both")["items"].as_array().unwrap(), "amount"),
        json!([5_001, 5_000])
    );
}
