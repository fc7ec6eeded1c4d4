//! Listing, fetching, sending back and patching what the merchant names.

use crate::support::*;

const EDITED: [&str; 5] = [
    "/v1/products/course",
    "/v1/products/plan",
    "/v1/customers/c1",
    "/v1/coupons/WELCOME",
    "/v1/sellers/kim",
];

/// Each of [`EDITED`] has a value in most of its fields.
fn furnished() -> Shop {
    let (shop, end) = (Shop::open(), "2999-01-01T00:00:00Z");
    let account = json!({ "bank": "088", "number": ACCOUNT_NUMBER, "holder": "김강사" });
    shop.api.put("/v1/sellers/kim", json!({ "name": "김강사", "kind": "freelancer", "platform_fee_bp": 3_000, "bank_account": account })).ok();
    let sale = json!({ "price": 70_000, "from": "2020-01-01T00:00:00Z", "until": end });
    shop.product("course", json!({ "kind": "course", "price": 80_000, "seller_id": "kim", "tax_free": true, "valid_days": 90, "capacity": 5, "sale": sale }));
    shop.product("plan", json!({ "kind": "subscription", "price": 39_000, "subject": "english", "lessons": 8, "trial_days": 7 }));
    shop.api.put("/v1/coupons/welcome", json!({ "percent_off": 10, "product_ids": ["course"], "expires_at": end, "max_redemptions": 9 })).ok();
    shop.buy_with("course", json!({ "coupon": "WELCOME" }));
    shop
}

/// Every page of a list, by one field of its rows.
fn paged(shop: &Shop, list: &str, field: &str) -> Value {
    let (mut rows, mut after) = (Vec::new(), json!(""));
    while let Some(cursor) = after.as_str() {
        let page = shop.api.get(&format!("{list}&limit=2&after={cursor}")).ok();
        rows.extend(page["data"].as_array().unwrap().clone());
        after = page["next_cursor"].clone();
    }
    each(&rows, field)
}

#[test]
fn what_get_gives_can_be_put_back_but_not_under_another_id() {
    let shop = furnished();
    for path in EDITED {
        let fetched = shop.api.get(path).ok();
        assert_eq!(shop.api.put(path, fetched.clone()).ok(), fetched);
        assert_eq!(shop.api.patch(path, json!({})).ok(), fetched);
        let field = if path.contains("coupons") {
            "code"
        } else {
            "id"
        };
        assert_eq!(
            shop.api.put(&format!("{path}2"), fetched).problem(),
            format!("422 invalid_field {field}")
        );
    }
    assert_eq!(shop.db.count("sellers WHERE sealed_account IS NOT NULL"), 1);
}

#[test]
fn a_default_scope_that_is_put_back_follows_its_subject_and_is_not_copied() {
    let shop = Shop::open();
    let mut plan = shop.api.get("/v1/products/monthly").ok();
    plan["subject"] = json!("violin");
    assert_eq!(
        shop.api.put("/v1/products/monthly", plan).ok()["scope"],
        "violin"
    );
    let mut copy = shop.api.get("/v1/products/rust").ok();
    copy["id"] = json!("rust2");
    assert_eq!(
        shop.api.put("/v1/products/rust2", copy).problem(),
        "422 invalid_field scope"
    );
}

#[test]
fn a_lookup_whose_value_was_lost_lists_nobody() {
    let shop = Shop::open();
    for (list, field) in [
        ("customers", "email"),
        ("customers", "phone"),
        ("orders", "customer_id"),
        ("entitlements", "learner_id"),
    ] {
        assert_eq!(
            shop.api.get(&format!("/v1/{list}?{field}=")).problem(),
            format!("422 invalid_field {field}")
        );
    }
}

#[test]
fn a_patch_changes_only_what_is_sent() {
    let shop = furnished();
    let patches = [
        json!({ "price": 90_000 }),
        json!({ "lessons": 12 }),
        json!({ "level": "B2" }),
        json!({ "percent_off": 20 }),
        json!({ "gateway_fee_bp": 150 }),
    ];
    for (path, patch) in EDITED.into_iter().zip(patches) {
        let expected = with(&shop.api.get(path).ok(), patch.clone());
        assert_eq!(shop.api.patch(path, patch.clone()).ok(), expected);
        assert_eq!(shop.api.get(path).ok(), expected);
        assert_eq!(shop.api.patch(&format!("{path}2"), patch).status, 404);
        assert_eq!(
            shop.api.patch(path, json!({ "nmae": null })).problem(),
            "422 invalid_field nmae"
        );
    }
}

#[test]
fn null_clears_a_field_and_a_default_follows_what_it_rests_on() {
    let shop = furnished();
    let patch = |at: usize, fields| shop.api.patch(EDITED[at], fields);
    let course = patch(0, json!({ "seller_id": null, "sale": { "price": 60_000 } })).ok();
    assert_eq!(
        fields(
            &course,
            ["seller_id", "current_price", "sale/from", "seats_left"]
        ),
        json!([null, 60_000, "2020-01-01T00:00:00Z", 4])
    );
    let plan = patch(1, json!({ "subject": "japanese", "trial_days": null })).ok();
    assert_eq!(
        fields(&plan, ["scope", "trial_lessons"]),
        json!(["japanese", null])
    );
    assert_eq!(
        fields(&patch(2, json!({ "email": null })).ok(), ["email", "phone"]),
        json!([null, "01000000000"])
    );
    assert_eq!(
        patch(4, json!({ "bank_account": null })).ok()["has_bank_account"],
        false
    );

    let refused = [
        (0, json!({ "price": 1 })),
        (0, json!({ "name": null })),
        (3, json!({ "amount_off": 500 })),
        (4, json!({ "has_bank_account": true })),
    ];
    assert_eq!(
        refused.map(|(at, fields)| patch(at, fields).body["field"].clone()),
        ["sale.price", "name", "amount_off", "has_bank_account"]
    );
}

#[test]
fn patches_of_different_fields_at_once_all_stay() {
    let shop = furnished();
    for round in 1..=5 {
        let sent = [
            (0, "price", json!(80_000 + round)),
            (0, "valid_days", json!(round)),
            (0, "capacity", json!(10 + round)),
            (2, "level", json!(format!("L{round}"))),
            (2, "name", json!(format!("이름 {round}"))),
            (3, "percent_off", json!(round)),
            (3, "periods", json!(round)),
            (4, "gateway_fee_bp", json!(round)),
            (4, "platform_fee_bp", json!(round)),
        ];
        at_once(sent.len(), |n| {
            shop.api
                .patch(EDITED[sent[n].0], json!({ sent[n].1: sent[n].2 }))
                .ok()
        });
        for (at, field, value) in sent {
            assert_eq!(shop.api.get(EDITED[at]).ok()[field], value, "{field}");
        }
    }
}

#[test]
fn a_patched_plan_reaches_its_subscribers_and_a_code_stays_single_use() {
    let shop = furnished();
    shop.subscribe_by("toss");
    shop.api
        .patch(
            "/v1/products/monthly",
            json!({ "tax_free": true, "price": 45_000 }),
        )
        .ok();
    shop.settle();
    assert_eq!(
        fields(&shop.renewal(), ["amount", "tax_free_amount"]),
        json!([39_000, 39_000])
    );

    let batch = shop
        .keyed()
        .post(
            "/v1/coupon-batches",
            json!({ "count": 3, "coupon": { "percent_off": 5 } }),
        )
        .ok();
    let code = shop
        .api
        .patch(
            &format!("/v1/coupons/{}", text(&batch["codes"][0])),
            json!({ "percent_off": 7 }),
        )
        .ok();
    assert_eq!(
        fields(&code, ["batch_id", "max_redemptions"]),
        json!([batch["id"], 1])
    );
    assert_eq!(
        paged(
            &shop,
            &format!("/v1/coupons?batch_id={}", id(&batch)),
            "code"
        ),
        batch["codes"]
    );
}

#[test]
fn a_product_of_0_1_with_a_field_that_its_kind_ignores_can_be_edited() {
    let shop = Shop::open();
    let stored = shop
        .db
        .column("SELECT CAST(product AS TEXT) FROM products WHERE id = 'package'")
        .concat();
    shop.db.run(&format!(
        "UPDATE products SET product = '{}' WHERE id = 'package'",
        with(&stored.parse().unwrap(), json!({ "valid_days": 30 }))
    ));
    let path = "/v1/products/package";
    shop.api
        .put(path, shop.api.patch(path, json!({ "price": 95_000 })).ok())
        .ok();
    assert_eq!(
        shop.api.patch(path, json!({ "valid_days": 60 })).problem(),
        "422 invalid_field valid_days"
    );
}

#[test]
fn products_customers_and_sellers_are_listed_and_filtered() {
    let shop = furnished();
    shop.api
        .patch("/v1/products/sql", json!({ "on_sale": false }))
        .ok();
    shop.api
        .patch(
            "/v1/customers/c2",
            json!({ "email": "Other@example.com", "phone": "010-0000-0002" }),
        )
        .ok();
    for (list, ids) in [
        (
            "products?",
            json!([
                "course", "monthly", "package", "plan", "rust", "sql", "trial"
            ]),
        ),
        (
            "products?kind=course&on_sale=true",
            json!(["course", "rust"]),
        ),
        ("products?on_sale=false", json!(["sql"])),
        (
            "products?subject=english",
            json!(["monthly", "plan", "trial"]),
        ),
        ("products?seller_id=kim", json!(["course"])),
        ("customers?", json!(["c1", "c2"])),
        ("customers?email=other@EXAMPLE.com", json!(["c2"])),
        ("customers?phone=%2B82-10-0000-0002", json!(["c2"])),
        ("sellers?", json!(["kim"])),
    ] {
        assert_eq!(paged(&shop, &format!("/v1/{list}"), "id"), ids, "{list}");
    }
    assert_eq!(
        shop.api.list("/v1/products")[0],
        shop.api.get(EDITED[0]).ok()
    );
}

#[test]
fn a_learner_s_entitlements_are_filtered_and_paged() {
    let shop = Shop::open();
    let (package, course) = (shop.buy("package"), shop.buy("rust"));
    let kinds = |filter: &str| {
        paged(
            &shop,
            &format!("/v1/entitlements?learner_id=c1&{filter}"),
            "kind",
        )
    };
    assert_eq!(
        kinds(""),
        json!(["enrollment", "ticket", "ticket", "ticket"])
    );
    assert_eq!(kinds("status=active"), json!(["enrollment", "ticket"]));
    assert_eq!(
        kinds("status=upcoming&subject=japanese&kind=ticket"),
        json!(["ticket", "ticket"])
    );
    assert_eq!(
        kinds(&format!("order_id={}", id(&course))),
        json!(["enrollment"])
    );
    assert_eq!(
        kinds(&format!("order_id={}&product_id=rust", id(&package))),
        json!([])
    );
    let ticket = &shop.held("tickets")[0];
    assert_eq!(
        shop.api
            .get(&format!("/v1/entitlements/{}", id(ticket)))
            .ok(),
        *ticket
    );
    assert_eq!(
        shop.api.get("/v1/entitlements").problem(),
        "422 invalid_field learner_id"
    );
}
