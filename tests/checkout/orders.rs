//! Creating and finding orders.

use crate::support::*;

fn rust_for(customer: &str) -> Value {
    json!({ "customer_id": customer, "items": [{ "product_id": "rust" }] })
}

#[test]
fn the_same_key_and_request_replay_the_first_answer_even_after_a_restart() {
    let shop = Shop::open();
    let api = shop.keyed();
    let first = api.post("/v1/orders", rust_for("c1")).ok();
    shop.sandbox.pay(&first);
    shop.restart();

    let again = api.send(
        "POST",
        "/v1/orders",
        br#"{ "items": [{"product_id": "rust"}], "customer_id": "c1" }"#,
    );
    assert_eq!((again.status, again.body), (201, first));
    assert_eq!(
        api.post("/v1/orders", rust_for("c2")).problem(),
        "422 idempotency_key_reused Idempotency-Key"
    );
    assert!(
        !shop.db.column("SELECT sealed_answer FROM idempotency_keys")[0].contains("client_token")
    );
}

#[test]
fn one_key_sent_twenty_times_at_once_makes_one_order() {
    let shop = Shop::open();
    let api = shop.keyed();
    let orders = at_once(20, |_| api.post("/v1/orders", rust_for("c1")).ok());
    assert!(orders.iter().all(|order| *order == orders[0]));
    assert_eq!(shop.db.count("orders"), 1);
}

#[test]
fn a_key_is_required_and_a_refused_request_does_not_use_it_up() {
    let shop = Shop::open();
    for api in [
        shop.api.clone(),
        shop.api.with("idempotency-key", &"k".repeat(256)),
    ] {
        assert_eq!(
            api.post("/v1/orders", rust_for("c1")).problem(),
            "400 idempotency_key_required Idempotency-Key"
        );
    }
    let api = shop.keyed();
    assert_eq!(
        api.post("/v1/orders", rust_for("c3")).problem(),
        "422 unknown_customer customer_id"
    );
    shop.customer("c3");
    api.post("/v1/orders", rust_for("c3")).ok();
}

#[test]
fn a_new_order_supersedes_only_its_own_learner_s_scope() {
    let shop = Shop::open();
    let (basket, english) = (shop.order("rust sql"), shop.order("monthly"));
    let other_learner = shop.try_order("sql", json!({ "learner_id": "c2" })).ok();
    shop.order("sql");
    assert_eq!(
        [&basket, &english, &other_learner].map(|order| shop.status(order)),
        ["failed (superseded)", "pending", "pending"]
    );
    shop.order("trial");
    assert_eq!(shop.status(&english), "failed (superseded)");
}

#[test]
fn of_ten_orders_at_once_in_one_scope_one_stays_open() {
    let shop = Shop::open();
    at_once(10, |n| {
        shop.try_order(
            "rust",
            json!({ "customer_id": (["c1", "c2"][n % 2]), "learner_id": "c1" }),
        )
        .ok()
    });
    assert_eq!(shop.api.list("/v1/orders?status=pending").len(), 1);
}

#[test]
fn what_a_learner_owns_cannot_be_ordered_again() {
    let shop = Shop::open();
    shop.buy("trial");
    shop.buy("rust");
    shop.subscribe();
    for products in ["trial", "sql rust", "monthly"] {
        assert_eq!(
            shop.try_order(products, json!({})).problem(),
            "409 already_owned",
            "{products}"
        );
    }
    shop.try_order("rust", json!({ "learner_id": "c2" })).ok();
}

#[test]
fn an_order_keeps_the_price_that_it_was_made_at() {
    let shop = Shop::open();
    let order = shop.order("rust");
    shop.product("rust", json!({ "kind": "course", "price": 1 }));
    shop.sandbox.pay(&order);
    assert_eq!(
        fields(&shop.get(&order), ["status", "items/0/amount"]),
        json!(["paid", 100_000])
    );
}

#[test]
fn a_free_order_is_granted_without_a_gateway() {
    let shop = Shop::open();
    shop.product("taster", json!({ "kind": "trial", "price": 0 }));
    assert_eq!(
        fields(&shop.order("taster"), ["status", "gateway"]),
        json!(["paid", null])
    );
    shop.pass(days(1));
    assert_eq!(
        (
            shop.statuses("tickets"),
            shop.sandbox.http.list("/sandbox/calls").len()
        ),
        (json!(["active"]), 0)
    );
}

#[test]
fn the_list_filters_and_pages_newest_first() {
    let shop = Shop::open();
    let ids: Vec<_> = (0..5)
        .map(|n| {
            shop.try_order("package", json!({ "reference": format!("cart {n}") }))
                .ok()["id"]
                .clone()
        })
        .collect();
    shop.try_order("rust", json!({ "customer_id": "c2" })).ok();

    let page = shop
        .api
        .get("/v1/orders?customer_id=c1&status=failed&after=&limit=3")
        .ok();
    assert_eq!(
        each(page["data"].as_array().unwrap(), "id"),
        json!([ids[3], ids[2], ids[1]])
    );
    let rest = shop
        .api
        .get(&format!(
            "/v1/orders?customer_id=c1&status=failed&after={}",
            text(&page["next_cursor"])
        ))
        .ok();
    assert_eq!(
        fields(&rest, ["data/0/id", "data/1", "next_cursor"]),
        json!([ids[0], null, null])
    );
    assert_eq!(
        each(&shop.api.list("/v1/orders?reference=cart%202"), "id"),
        json!([ids[2]])
    );
}
