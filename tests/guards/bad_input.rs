//! Bad input gets a 4xx with a code and the field's name, and changes nothing.

use crate::support::*;

#[test]
fn a_bad_product_is_refused_by_field() {
    let shop = Shop::open();
    let good = json!({ "name": "n", "kind": "course", "price": 1 });
    for (edits, problem) in [
        (json!({ "price": -1 }), "invalid_field price"),
        (json!({ "price": i64::MAX }), "invalid_field price"),
        (json!({ "price": u64::MAX }), "invalid_field price"),
        (json!({ "price": 1.5 }), "invalid_field price"),
        (json!({ "price": "1000" }), "invalid_field price"),
        (
            json!({ "kind": "subscription", "price": 0 }),
            "invalid_field price",
        ),
        (json!({ "name": "a\u{0}b" }), "invalid_field name"),
        (json!({ "name": " " }), "invalid_field name"),
        (json!({ "kind": "billing" }), "invalid_field kind"),
        (json!({ "currency": "won" }), "invalid_field currency"),
        (json!({ "currency": "EUR" }), "invalid_field currency"),
        (json!({ "ticket_count": 0 }), "invalid_field ticket_count"),
        (json!({ "lessons": -1 }), "invalid_field lessons"),
        (json!({ "pirce": 1 }), "invalid_field pirce"),
        (json!({ "seller_id": "nobody" }), "unknown_seller seller_id"),
    ] {
        assert_eq!(
            shop.api
                .put("/v1/products/rust", with(&good, edits.clone()))
                .problem(),
            format!("422 {problem}"),
            "{edits}"
        );
    }
    assert_eq!(
        shop.api
            .put(
                "/v1/products/rust",
                json!({ "name": "n", "kind": "course" })
            )
            .problem(),
        "422 invalid_field price"
    );
    assert_eq!(shop.api.get("/v1/products/rust").ok()["price"], 100_000);
}

#[test]
fn a_bad_order_is_refused_by_field_and_supersedes_nothing() {
    let shop = Shop::open();
    shop.product(
        "dear",
        json!({ "kind": "course", "price": 1_000_000_000_000_i64 }),
    );
    shop.product(
        "dollars",
        json!({ "kind": "course", "price": 100, "currency": "USD" }),
    );
    let waiting = shop.order("rust");
    let deep = (0..17).fold(json!(1), |inner, _| json!({ "a": inner }));
    for (products, edits, problem) in [
        (
            "rust",
            json!({ "customer_id": "nobody" }),
            "unknown_customer customer_id",
        ),
        (
            "rust",
            json!({ "learner_id": "nobody" }),
            "unknown_customer learner_id",
        ),
        (
            "rust nothing",
            json!({}),
            "unknown_product items[1].product_id",
        ),
        ("rust rust", json!({}), "invalid_field items[1].product_id"),
        ("rust trial", json!({}), "invalid_field items[1].product_id"),
        ("rust dear", json!({}), "invalid_field items[1].product_id"),
        (
            "rust dollars",
            json!({}),
            "invalid_field items[1].product_id",
        ),
        ("rust", json!({ "items": [] }), "invalid_field items"),
        (
            "rust",
            json!({ "items": [{}] }),
            "invalid_field items[0].product_id",
        ),
        ("rust", json!({ "amount": 1 }), "invalid_field amount"),
        (
            "rust",
            json!({ "gateway": "paypal" }),
            "invalid_field gateway",
        ),
        (
            "rust",
            json!({ "metadata": { "notes": ["\u{0}"] } }),
            "invalid_field metadata.notes[0]",
        ),
        (
            "rust",
            json!({ "metadata": deep }),
            "invalid_field metadata",
        ),
        (
            "rust",
            json!({ "lesson_at": shop.now() + days(1) }),
            "invalid_field lesson_at",
        ),
        (
            "trial",
            json!({ "lesson_at": shop.now() - days(1) }),
            "invalid_field lesson_at",
        ),
        (
            "trial",
            json!({ "lesson_at": "tomorrow" }),
            "invalid_field lesson_at",
        ),
        (
            "monthly",
            json!({ "method": "virtual_account" }),
            "invalid_field method",
        ),
    ] {
        assert_eq!(
            shop.try_order(products, edits.clone()).problem(),
            format!("422 {problem}"),
            "{products} {edits}"
        );
    }
    assert_eq!(
        (
            shop.status(&waiting),
            shop.db.count("orders"),
            shop.db.count("idempotency_keys")
        ),
        ("pending".into(), 1, 1)
    );
}

#[test]
fn a_body_that_is_no_json_object_or_too_large_is_refused() {
    let shop = Shop::open();
    for body in [
        &b"{\"name\":"[..],
        b"[]",
        b"\xff\xfe",
        b"{\"name\":\"a\0\"}",
        &[b'['; 10_000],
    ] {
        assert_eq!(
            shop.api.send("PUT", "/v1/customers/c9", body).problem(),
            "400 malformed_json body"
        );
    }
    let padded = |size: usize| [b"{}".to_vec(), vec![b' '; size - 2]].concat();
    assert_eq!(
        shop.api
            .send("PUT", "/v1/customers/c9", &padded(256 * 1024 + 1))
            .problem(),
        "413 body_too_large body"
    );
    assert_eq!(
        shop.api
            .send("POST", "/webhooks/portone", &padded(256 * 1024 + 1))
            .problem(),
        "413 body_too_large body"
    );
    assert_eq!(shop.api.get("/v1/customers/c9").problem(), "404 not_found");
    shop.api
        .send("PUT", "/v1/customers/c9", &padded(256 * 1024))
        .ok();
}

#[test]
fn bad_paths_and_queries_are_refused() {
    let shop = Shop::open();
    for (path, problem) in [
        ("/v1/orders/nosuchorder", "404 not_found"),
        ("/v1/orders/x", "404 not_found"),
        ("/v1/refunds/rf_none", "404 not_found"),
        ("/v1/customers/nobody/entitlements", "404 not_found"),
        ("/v1/customers/a%00b", "422 invalid_field id"),
        ("/v1/customers/%ff", "422 invalid_field id"),
        ("/v1/orders?status=lost", "422 invalid_field status"),
        (
            "/v1/orders?customer_id=%00",
            "422 invalid_field customer_id",
        ),
        ("/v1/orders?customer=c1", "422 invalid_field customer"),
        ("/v1/orders?limit=-1", "422 invalid_field limit"),
        ("/v1/orders?after=nothing", "422 invalid_field after"),
        ("/v1/events?after=nothing", "422 invalid_field after"),
        ("/v2/orders", "404 not_found"),
        ("/v1/offline-payments", "405 method_not_allowed"),
    ] {
        assert_eq!(shop.api.get(path).problem(), problem, "{path}");
    }
    assert_eq!(
        shop.charge(&shop.order("monthly"), "..").problem(),
        "422 invalid_field payment_method.billing_key"
    );
}

#[test]
fn a_customer_s_text_stays_text_and_a_put_replaces_all_of_it() {
    let shop = Shop::open();
    let name = "김'); DROP TABLE orders; -- <b>😀";
    shop.api
        .put(
            "/v1/customers/c1",
            json!({ "name": name, "phone": "010-1234 5678" }),
        )
        .ok();
    assert_eq!(
        fields(
            &shop.api.get("/v1/customers/c1").ok(),
            ["name", "phone", "email"]
        ),
        json!([name, "01012345678", null])
    );
    assert_eq!(
        shop.order_at("toss", "rust")["checkout"]["request"]["customerName"],
        name
    );
    assert_eq!(
        shop.api
            .put("/v1/customers/c1", json!({ "phone": "call me" }))
            .problem(),
        "422 invalid_field phone"
    );
}
