//! Orders and refunds, by date, product, learner and seller.

use super::marketplace;
use crate::support::*;

/// The given columns of each row.
fn file<const N: usize>(shop: &Shop, path: &str, columns: [&str; N]) -> Vec<String> {
    let file = shop.api.get(&format!("{path}&format=csv")).text;
    let mut lines = file
        .trim_start_matches('\u{feff}')
        .lines()
        .map(|line| line.split(',').collect::<Vec<_>>());
    let header = lines.next().unwrap();
    let places = columns.map(|name| {
        header
            .iter()
            .position(|column| *column == name)
            .expect(&file)
    });
    lines
        .map(|line| places.map(|at| line[at]).join(" "))
        .collect()
}

#[test]
fn each_filter_finds_its_orders_and_its_part_of_their_refunds() {
    let shop = marketplace();
    shop.instructor("kim", 70_000, json!({}));
    let both = shop.buy_with("rust kim", json!({ "learner_id": "c2" }));
    let slow = shop
        .try_order("sql", json!({ "expires_at": shop.noon_on("04-10") }))
        .ok();
    shop.go_to("04-03");
    shop.pay(&slow);
    shop.refund(&both, json!({ "product_id": "rust" })).ok();
    shop.settle();
    shop.go_to("04-04");
    shop.refund(&both, json!({ "amount": 20_000, "reason": "=보상" }))
        .ok();
    shop.settle();

    let third = format!("from={0}&to={0}", shop.date("04-03"));
    for (query, orders, refunds) in [
        (third.as_str(), json!([50_000]), json!([100_000])),
        ("learner_id=c2", json!([170_000]), json!([20_000, 100_000])),
        ("seller_id=kim", json!([170_000]), json!([20_000])),
        ("product_id=sql", json!([50_000]), json!([])),
        ("product_id=rust&seller_id=kim", json!([]), json!([])),
    ] {
        let amounts = ["orders", "refunds"]
            .map(|list| each(&shop.api.list(&format!("/v1/{list}?{query}")), "amount"));
        assert_eq!(amounts, [orders, refunds], "{query}");
    }
    assert_eq!(
        file(
            &shop,
            "/v1/orders?seller_id=kim",
            ["product_id", "amount", "refunded_amount"]
        ),
        ["kim 70000 20000"]
    );
    assert_eq!(
        file(
            &shop,
            "/v1/refunds?seller_id=kim",
            ["product_id", "amount", "reason"]
        ),
        ["kim 20000 '=보상"]
    );
    assert_eq!(
        shop.api
            .get("/v1/refunds?from=2027-02-01&to=2027-01-01")
            .problem(),
        "422 invalid_field to"
    );
}

#[test]
fn a_file_of_several_pages_has_each_order_once() {
    let shop = Shop::open().without_closing_audit();
    shop.order("rust");
    shop.kill();
    for (table, key) in [("orders", "id"), ("order_items", "order_id")] {
        // Each round doubles the rows, all with one time.
        for round in 0..11 {
            shop.db.run(&format!(
                "CREATE TABLE copies AS SELECT * FROM {table}; UPDATE copies SET {key} = {key} || '{round:x}';
                 INSERT INTO {table} SELECT * FROM copies; DROP TABLE copies"
            ));
        }
    }
    shop.restart();
    let ids = file(&shop, "/v1/orders?product_id=rust", ["order_id"]);
    assert_eq!(
        (
            ids.len(),
            ids.iter().collect::<std::collections::HashSet<_>>().len()
        ),
        (2_048, 2_048)
    );
}
