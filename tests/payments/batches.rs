//! Payments that share a commit.

use crate::support::*;

const BUYERS: usize = 8;

/// One lane, in which the first webhook waits for the rest.
fn shop() -> Builder {
    Shop::build()
        .set("batch_linger_ms", "500")
        .set("database_connections", "8")
}

/// An order of `rust` for each of `b0` to `b7`.
fn orders(shop: &Shop) -> Vec<Value> {
    let order = |number| {
        let customer = format!("b{number}");
        shop.customer(&customer);
        shop.try_order("rust", json!({ "customer_id": customer }))
            .ok()
    };
    (0..BUYERS).map(order).collect()
}

fn pay_silently<'a>(shop: &Shop, orders: impl IntoIterator<Item = &'a Value>) {
    orders
        .into_iter()
        .for_each(|order| shop.sandbox.pay_silently(order, json!({})));
}

fn notify_at_once(shop: &Shop, orders: &[Value]) {
    at_once(orders.len(), |number| {
        shop.sandbox.notify(&orders[number], "Paid")
    });
}

/// Batches that were committed, their payments, and batches that failed.
fn counted(shop: &Shop) -> [usize; 3] {
    let metrics = shop.api.get("/metrics").text;
    ["batches", "batched_payments", "failed_batches"].map(|name| {
        let line = metrics
            .lines()
            .find_map(|line| line.strip_prefix(&format!("hanbeon_{name}_total ")));
        line.map_or(0, |count| count.parse().unwrap())
    })
}

fn paid(shop: &Shop) -> Vec<String> {
    shop.db
        .column("SELECT customer_id FROM orders WHERE status = 'paid' ORDER BY 1")
}

#[test]
fn payments_that_wait_together_share_a_commit_and_one_of_a_wrong_amount_goes_back_alone() {
    let shop = shop().open();
    let orders = orders(&shop);
    shop.sandbox
        .pay_silently(&orders[0], json!({ "totalAmount": 1_000 }));
    pay_silently(&shop, &orders[1..]);
    notify_at_once(&shop, &orders);
    let [batches, payments, failed] = counted(&shop);
    assert!(batches < payments, "{batches} batches");
    assert_eq!([payments, failed, paid(&shop).len()], [7, 0, 7]);
    shop.settle();
    assert_eq!(shop.sandbox.returned(&orders[0]), 1_000);
    assert!(
        shop.db
            .balances()
            .contains(&"receivable:portone 700000".to_owned())
    );

    let rows = shop
        .db
        .count(&format!("timeline WHERE order_id = '{}'", id(&orders[1])));
    let story = shop
        .api
        .get(&format!("/v1/orders/{}/timeline", id(&orders[1])))
        .ok();
    let kinds: Vec<_> = story["data"]
        .as_array()
        .unwrap()
        .iter()
        .map(|line| text(&line["kind"]))
        .collect();
    assert_eq!(
        (rows, &kinds[1..]),
        (2, &["webhook", "inquiry", "verdict", "payment", "paid"][..])
    );
}

/// The database refuses any further grant for `b0`.
fn poison(shop: &Shop) {
    shop.buy_with("sql", json!({ "customer_id": "b0" }));
    shop.db
        .run("CREATE UNIQUE INDEX poison ON grants (learner_id) WHERE learner_id = 'b0'");
}

#[test]
fn a_member_that_the_database_refuses_is_the_only_one_refunded() {
    let shop = shop().open();
    let orders = orders(&shop);
    poison(&shop);
    pay_silently(&shop, &orders);
    notify_at_once(&shop, &orders);
    shop.settle();
    let returned: Vec<_> = orders
        .iter()
        .map(|order| shop.sandbox.returned(order))
        .collect();
    assert_eq!(returned, [100_000, 0, 0, 0, 0, 0, 0, 0]);
    assert_eq!(
        [
            counted(&shop)[2],
            shop.db.count("grants WHERE product_id = 'rust'")
        ],
        [1, 7]
    );
}

#[test]
#[ignore = "needs TEST_POSTGRES_URL"]
fn a_batch_with_a_poisoned_and_a_locked_member_grants_the_rest() {
    let shop = shop().open();
    let orders = orders(&shop);
    poison(&shop);
    pay_silently(&shop, &orders);
    shop.db
        .run("BEGIN; SELECT 1 FROM customers WHERE id = 'b1' FOR UPDATE");
    std::thread::scope(|threads| {
        threads.spawn(|| notify_at_once(&shop, &orders));
        until(|| shop.db.count("grants WHERE product_id = 'rust'") == 6);
        assert_eq!(shop.status(&orders[1]), "pending");
        shop.db.run("ROLLBACK");
    });
    shop.pass(minutes(5));
    let returned: Vec<_> = orders
        .iter()
        .map(|order| shop.sandbox.returned(order))
        .collect();
    assert_eq!(returned, [100_000, 0, 0, 0, 0, 0, 0, 0]);
    assert_eq!(shop.db.count("grants WHERE product_id = 'rust'"), 7);
}

#[test]
fn each_member_is_judged_on_its_own_learner_payer_and_seller() {
    let shop = shop().open();
    shop.instructor("kim", 110_000, json!({ "kind": "freelancer" }));
    ["b0", "b1", "b2", "child"]
        .into_iter()
        .for_each(|id| shop.customer(id));
    let order = |product, fields| shop.try_order(product, fields).ok();
    let orders = [
        order("rust", json!({ "customer_id": "b0" })),
        order(
            "rust",
            json!({ "customer_id": "b0", "learner_id": "child" }),
        ),
        order("kim", json!({ "customer_id": "b1" })),
        order("rust", json!({ "customer_id": "b2" })),
        order("sql", json!({ "customer_id": "b0" })),
    ];
    pay_silently(&shop, &orders);
    shop.keyed()
        .post(
            "/v1/customers/b2/entitlements",
            json!({ "product_id": "rust", "reason": "선물" }),
        )
        .ok();
    notify_at_once(&shop, &orders);
    shop.settle();
    assert_eq!(
        orders.each_ref().map(|order| shop.sandbox.returned(order)),
        [0, 0, 0, 100_000, 0]
    );
    assert_eq!(
        shop.db.column("SELECT learner_id || ' ' || product_id FROM grants WHERE order_id IS NOT NULL ORDER BY 1"),
        ["b0 rust", "b0 sql", "b1 kim", "child rust"]
    );
    assert_eq!(shop.db.count("payments WHERE freelancers IS NOT NULL"), 1);
    assert!(counted(&shop)[1] >= 3);
}

#[test]
fn a_payment_that_is_alone_is_a_batch_of_one() {
    let shop = Shop::build().set("batch_linger_ms", "0").open();
    shop.buy("rust");
    assert_eq!(counted(&shop), [1, 1, 0]);
}

#[test]
fn an_order_that_cannot_be_read_spoils_nobody_else_s_read() {
    let shop = shop().open().without_closing_audit();
    let orders = orders(&shop);
    pay_silently(&shop, &orders);
    shop.db
        .run("UPDATE orders SET currency = '?' WHERE customer_id = 'b3'");
    notify_at_once(&shop, &orders);
    assert_eq!(paid(&shop), ["b0", "b1", "b2", "b4", "b5", "b6", "b7"]);
}
