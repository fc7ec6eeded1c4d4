//! A product's `capacity`.

use crate::support::*;

fn limit(shop: &Shop, id: &str, capacity: Option<u32>) {
    shop.amend(id, json!({ "capacity": capacity }));
}

fn left(shop: &Shop, id: &str) -> Value {
    shop.api.get(&format!("/v1/products/{id}")).ok()["seats_left"].clone()
}

#[test]
fn a_seat_is_held_while_the_order_is_open_and_freed_by_a_failure_or_a_refund() {
    let shop = Shop::open();
    limit(&shop, "rust", Some(1));
    let other = || shop.try_order("rust", json!({ "customer_id": "c2" }));
    shop.order("rust");
    assert_eq!(other().problem(), "409 sold_out");
    // A buyer's second order takes the seat of their first.
    let lapsed = shop.order("rust");
    shop.pass(hours(25));
    assert_eq!(left(&shop, "rust"), 1);
    let paid = shop.buy("rust sql");
    assert_eq!(other().problem(), "409 sold_out");
    shop.give_back_item(&paid, "sql");
    shop.refund(&paid, json!({ "amount": 1_000 })).ok();
    shop.settle();
    assert_eq!(left(&shop, "rust"), 0);
    shop.give_back_item(&paid, "rust");
    other().ok();
    // An old tab gets no seat.
    shop.sandbox.pay(&lapsed);
    shop.settle();
    assert_eq!(
        (shop.sandbox.returned(&lapsed), left(&shop, "rust")),
        (100_000, json!(0))
    );
}

impl Shop {
    fn give_back_item(&self, order: &Value, product: &str) {
        self.refund(order, json!({ "product_id": product })).ok();
        self.settle();
    }
}

#[test]
fn a_rush_in_two_processes_sells_each_seat_once() {
    let shop = Shop::open();
    limit(&shop, "rust", Some(7));
    limit(&shop, "sql", Some(7));
    shop.api
        .put(
            "/v1/coupons/A",
            json!({ "percent_off": 10, "max_redemptions": 99 }),
        )
        .ok();
    let second = shop.spawn_server();
    (0..30).for_each(|n| shop.customer(&format!("u{n}")));
    let statuses = at_once(30, |n| {
        let mut api = shop.keyed();
        if n % 2 == 0 {
            api.url.clone_from(&second.url);
        }
        let mut items = [
            json!({ "product_id": "rust" }),
            json!({ "product_id": "sql" }),
        ];
        items.rotate_left(n / 2 % 2);
        let order = json!({ "customer_id": format!("u{n}"), "items": items, "coupon": "A" });
        api.post("/v1/orders", order).status
    });
    let count = |status| statuses.iter().filter(|&&own| own == status).count();
    assert_eq!([count(201), count(409)], [7, 23]);
}

#[test]
fn a_capacity_that_is_set_later_counts_those_who_have_a_seat_already() {
    let shop = Shop::open();
    shop.customer("c3");
    shop.give_back(&shop.buy("rust"));
    shop.buy("rust");
    let open = shop.try_order("rust", json!({ "customer_id": "c2" })).ok();
    let gift = json!({ "product_id": "rust", "reason": "장학" });
    let give = || {
        shop.keyed()
            .post("/v1/customers/c3/entitlements", gift.clone())
            .ok()
    };
    let given = give();
    limit(&shop, "rust", Some(4));
    shop.pass(minutes(2));
    assert_eq!(left(&shop, "rust"), 1);
    shop.on_order(&open, "abandon", json!({})).ok();
    let revoke = format!("/v1/entitlements/{}/revoke", id(&given));
    shop.api.post(&revoke, json!({ "reason": "종료" })).ok();
    assert_eq!(left(&shop, "rust"), 3);
    give();
    assert_eq!(left(&shop, "rust"), 2);
    limit(&shop, "rust", None);
    assert_eq!(
        (left(&shop, "rust"), shop.db.count("seats")),
        (Value::Null, 0)
    );
}

#[test]
fn a_deposit_that_the_bank_takes_back_keeps_its_seat() {
    let shop = Shop::open();
    limit(&shop, "rust", Some(1));
    let order = shop
        .try_order(
            "rust",
            json!({ "gateway": "toss", "method": "virtual_account" }),
        )
        .ok();
    shop.pay(&order);
    for action in ["deposit", "reverse", "deposit"] {
        shop.sandbox.on_payment(&order, action, json!({}));
        assert_eq!(left(&shop, "rust"), 0, "{action}");
    }
}

#[test]
fn a_subscriber_s_seat_follows_their_plan_and_is_freed_at_the_end() {
    let shop = shop_in_april();
    let plans = ["light", "monthly", "plus"];
    plans.iter().for_each(|plan| limit(&shop, plan, Some(1)));
    let all_left = || json!(plans.map(|plan| left(&shop, plan)));
    let change = |plan| shop.on_subscription("plan", json!({ "product_id": plan }));
    shop.join(json!({}));
    let other = shop.try_order("plus", json!({ "customer_id": "c2" })).ok();
    assert_eq!(change("plus").problem(), "409 sold_out");
    shop.on_order(&other, "abandon", json!({})).ok();
    shop.upgrade_to("plus");
    assert_eq!(all_left(), json!([1, 0, 0]));
    change("light").ok();
    assert_eq!(all_left(), json!([0, 0, 0]));
    shop.go_to("05-01");
    assert_eq!(all_left(), json!([0, 1, 1]));
    shop.on_subscription("cancel", json!({})).ok();
    assert_eq!(all_left(), json!([0, 1, 1]));
    shop.go_to("06-01");
    assert_eq!(all_left(), json!([1, 1, 1]));
}

#[test]
fn an_upgrade_keeps_the_old_plans_seat_for_as_long_as_a_refund_could_return_to_it() {
    let shop = shop_in_april();
    limit(&shop, "monthly", Some(1));
    shop.join(json!({}));
    shop.upgrade_to("plus");
    assert_eq!(left(&shop, "monthly"), 0);
    // Counted anew.
    limit(&shop, "monthly", None);
    limit(&shop, "monthly", Some(1));
    assert_eq!(left(&shop, "monthly"), 0);
    shop.go_to("05-01");
    assert_eq!(left(&shop, "monthly"), 1);
}
