//! A product's fields, packs, sales and start dates.

use crate::support::*;

#[test]
fn a_field_that_the_kind_does_not_use_is_refused_unless_it_has_its_default() {
    let shop = Shop::open();
    let put = |kind: &str, more: Value| {
        let product = json!({ "name": "상품", "kind": kind, "price": 1_000 });
        shop.api.put("/v1/products/p", with(&product, more))
    };
    let until = shop.now();
    for (kind, more, field) in [
        ("lump_sum", json!({ "valid_days": 90 }), "valid_days"),
        ("course", json!({ "lessons": 3 }), "lessons"),
        ("course", json!({ "includes": ["rust", "sql"] }), "includes"),
        ("subscription", json!({ "ticket_count": 2 }), "ticket_count"),
        ("trial", json!({ "interval_months": 2 }), "interval_months"),
        (
            "extension",
            json!({ "valid_days": 5, "capacity": 5 }),
            "capacity",
        ),
        ("lesson_pack", json!({ "lessons": 5 }), "valid_days"),
        ("lesson_pack", json!({ "valid_days": 5 }), "lessons"),
        ("subscription", json!({ "carry_over": 2 }), "lessons"),
        ("course", json!({ "hold_days": 2 }), "valid_days"),
        ("trial", json!({ "carry_over": 2 }), "carry_over"),
        ("bundle", json!({}), "includes"),
        (
            "bundle",
            json!({ "includes": ["rust", "rust"] }),
            "includes",
        ),
        (
            "bundle",
            json!({ "includes": ["rust", "monthly"] }),
            "includes",
        ),
        (
            "bundle",
            json!({ "includes": ["rust", "sql"], "tax_free": true }),
            "tax_free",
        ),
        (
            "course",
            json!({ "sale": { "price": 1_001, "until": until } }),
            "sale.price",
        ),
        (
            "subscription",
            json!({ "sale": { "price": 0, "until": until } }),
            "sale.price",
        ),
        (
            "course",
            json!({ "sale": { "price": 5, "from": until, "until": until } }),
            "sale.until",
        ),
    ] {
        assert_eq!(
            put(kind, more).problem(),
            format!("422 invalid_field {field}"),
            "{kind}"
        );
    }
    let defaults = json!({ "lessons": 0, "interval_months": 1, "ticket_count": 1, "valid_days": null, "includes": [] });
    put("course", defaults).ok();
}

#[test]
fn a_pack_is_usable_at_once_and_delays_neither_a_renewal_nor_a_package() {
    let shop = shop_in_april();
    shop.stock_pack();
    shop.join(json!({}));
    shop.go_to("04-11");
    let order = shop.buy("ten");
    assert_eq!(shop.tickets(), ["04-01..05-01 8/8", "04-11..07-10 10/10"]);
    assert_eq!(shop.terms(), "monthly, then monthly on 05-01 for 39000");
    shop.buy("half-year");
    assert_eq!(shop.tickets()[2], "05-01..06-01 8/8");
    shop.take_lessons(&shop.held("tickets")[1], 3);
    assert_eq!(shop.give_back(&order), 35_000);
}

#[test]
fn a_product_that_is_not_on_sale_takes_no_new_order_and_its_subscribers_renew() {
    let shop = shop_in_april();
    shop.join(json!({}));
    let open = shop.order("rust");
    for (id, kind) in [
        ("monthly", "subscription"),
        ("plus", "subscription"),
        ("rust", "course"),
    ] {
        let subject = (kind == "subscription").then_some("english");
        shop.product(
            id,
            json!({ "kind": kind, "price": 99_000, "subject": subject, "on_sale": false }),
        );
        let refused = shop.try_order(id, json!({ "customer_id": "c2" }));
        assert_eq!(refused.problem(), "409 not_on_sale");
    }
    let change = shop.on_subscription("plan", json!({ "product_id": "plus" }));
    assert_eq!(change.problem(), "409 not_on_sale");
    assert_eq!(shop.pay(&open)["status"], "paid");
    assert_eq!(
        fields(&shop.renew(), ["status", "amount"]),
        json!(["paid", 39_000])
    );
}

#[test]
fn an_order_keeps_the_sale_s_price_and_a_coupon_lowers_that() {
    let shop = shop_in_april();
    let sale = |price| json!({ "price": price, "from": shop.noon_on("04-02"), "until": shop.noon_on("04-03") });
    shop.product(
        "rust",
        json!({ "kind": "course", "price": 100_000, "sale": sale(70_000) }),
    );
    shop.product(
        "monthly",
        json!({ "kind": "subscription", "price": 39_000, "sale": sale(30_000) }),
    );
    assert_eq!(shop.order("rust")["amount"], 100_000);
    shop.go_to("04-02");
    assert_eq!(
        shop.api.get("/v1/products/rust").ok()["current_price"],
        70_000
    );
    assert_eq!(shop.join(json!({}))["amount"], 30_000);
    let order = shop.try_order("rust", json!({ "coupon": "HALF" })).ok();
    shop.pass_until(shop.noon_on("04-03") + minutes(1));
    assert_eq!(
        fields(&shop.pay(&order), ["status", "amount"]),
        json!(["paid", 35_000])
    );
    let late = shop.try_order("rust", json!({ "customer_id": "c2" })).ok();
    assert_eq!(late["amount"], 100_000);
    assert_eq!(shop.terms(), "monthly, then monthly on 05-02 for 30000");
}

#[test]
fn access_and_the_refund_clock_start_at_starts_at() {
    let shop = shop_in_april();
    let course = json!({ "kind": "course", "price": 300_000, "valid_days": 30, "starts_at": shop.noon_on("05-01") });
    shop.product("online", course.clone());
    shop.product(
        "class",
        with(&course, json!({ "refund_policy": "tuition" })),
    );
    let order = shop.buy("online class");
    let quotes = || each(shop.quote(&order)["items"].as_array().unwrap(), "amount");
    let enrollment = &shop.held("enrollments")[0];
    assert_eq!(
        (text(&enrollment["status"]), day(&enrollment["valid_until"])),
        ("upcoming", "05-31".into())
    );
    shop.go_to("04-30");
    assert_eq!(quotes(), json!([300_000, 300_000]));
    shop.go_to("05-08");
    assert_eq!(quotes(), json!([300_000, 200_000]));
    shop.go_to("05-11");
    assert_eq!(quotes(), json!([null, 150_000]));
}

#[test]
fn an_item_may_start_later_and_a_subscription_fills_the_time_before_it() {
    let shop = shop_in_april();
    let starting = |product: &str, day: &str| json!({ "items": [{ "product_id": product, "starts_at": shop.noon_on(day) }] });
    shop.product(
        "class",
        json!({ "kind": "course", "price": 1_000, "starts_at": shop.noon_on("05-01") }),
    );
    for (product, day) in [("class", "04-20"), ("rust", "03-01"), ("more", "04-20")] {
        let refused = shop.try_order("", starting(product, day));
        assert_eq!(refused.problem(), "422 invalid_field items[0].starts_at");
    }
    shop.buy_with("", starting("half-year", "06-15"));
    shop.join(json!({}));
    assert_eq!(
        shop.tickets()[..2],
        ["04-01..05-01 8/8", "06-15..07-15 8/8"]
    );
    shop.go_to("05-01");
    // June would run into the package.
    assert_eq!(shop.terms(), "monthly, then monthly on 12-15 for 39000");
}

#[test]
fn the_console_keeps_a_product_s_sale_and_seats_when_its_price_changes() {
    let shop = Shop::open();
    let sale = json!({ "price": 5_000, "from": null, "until": "2090-01-01T00:00:00Z" });
    shop.product(
        "go",
        json!({ "kind": "course", "price": 9_000, "capacity": 5, "on_sale": false, "sale": sale }),
    );
    shop.operator("admin").act(
        "/console/actions/save_product?id=go",
        "save_product",
        &[("price", "8000")],
    );
    assert_eq!(
        fields(
            &shop.api.get("/v1/products/go").ok(),
            ["price", "capacity", "on_sale", "sale"]
        ),
        json!([8_000, 5, false, sale])
    );
}

#[test]
fn a_sale_changes_what_an_upgrade_costs_and_never_which_plan_is_the_larger() {
    let shop = shop_in_april();
    let sale = |price| json!({ "sale": { "price": price, "until": shop.noon_on("04-20") } });
    shop.amend("monthly", sale(19_000));
    shop.amend("plus", sale(49_000));
    shop.join(json!({}));
    let smaller = shop
        .on_subscription("plan", json!({ "product_id": "light" }))
        .ok();
    assert!(smaller["upgrade"].is_null());
    assert_eq!(shop.upgrade_to("plus")["amount"], 29_999);
}
