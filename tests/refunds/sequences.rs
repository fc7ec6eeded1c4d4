//! Any sequence of refunds, on any discounted order, returns at most what was paid, and exactly
//! that once every item has gone back.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::support::*;

on_every_gateway!(refunds_never_exceed_the_payment_and_add_up_to_it);

fn number(value: &Value) -> i64 {
    value.as_i64().unwrap()
}

/// One to four courses, some tax-free, under a random coupon.
fn random_order(shop: &Shop, gateway: &str, random: &mut StdRng) -> Value {
    let name = format!("s{}", random.random::<u32>());
    let products: Vec<_> = (0..random.random_range(1..=4))
        .map(|at| format!("{name}-{at}"))
        .collect();
    for product in &products {
        shop.product(
            product,
            json!({
                "kind": "course",
                "price": random.random_range(20_000..100_000),
                "tax_free": random.random_bool(0.5),
            }),
        );
    }
    let coupon = match random.random() {
        true => json!({ "percent_off": random.random_range(1..=99) }),
        false => json!({ "amount_off": random.random_range(1..19_000) }),
    };
    shop.api.put(&format!("/v1/coupons/{name}"), coupon).ok();
    shop.buy_with(
        &products.join(" "),
        json!({ "gateway": gateway, "coupon": name }),
    )
}

/// An amount that may be too large, one item, or a cancel in the console.
fn random_refund(shop: &Shop, order: &Value, random: &mut StdRng) {
    let product = &order["items"].as_array().unwrap().choose(random).unwrap()["product_id"];
    let amount = random.random_range(1..=number(&order["amount"]) * 2 / 3);
    let status = match random.random_range(0..4) {
        0 => shop.refund(order, json!({ "product_id": product })).status,
        1 => shop.refund(order, json!({ "amount": amount })).status,
        2 => {
            shop.refund(
                order,
                json!({ "amount": amount / 2 + 1, "product_id": product }),
            )
            .status
        }
        _ => {
            let cancel = json!({
                "amount": amount / 2 + 1,
                "taxFreeAmount": random.random_range(0..=1) * (amount / 2 + 1),
            });
            shop.sandbox
                .http
                .post(
                    &format!(
                        "/sandbox/{}/payments/{}/cancel",
                        text(&order["gateway"]),
                        id(order)
                    ),
                    cancel,
                )
                .status
        }
    };
    assert!(status < 500);
}

fn refunds_never_exceed_the_payment_and_add_up_to_it(gateway: &str) {
    let shop = Shop::open();
    for seed in 0..12 {
        let random = &mut StdRng::seed_from_u64(seed);
        let order = random_order(&shop, gateway, random);
        let returned = |field: &str| {
            let counted = shop
                .refunds(&order)
                .into_iter()
                .filter(|refund| refund["status"] != "failed");
            counted.map(|refund| number(&refund[field])).sum::<i64>()
        };
        for _ in 0..random.random_range(1..6) {
            random_refund(&shop, &order, random);
            assert!(
                ["amount", "tax_free_amount"]
                    .iter()
                    .all(|field| returned(field) <= number(&order[field])),
                "seed {seed}"
            );
        }
        shop.pass(minutes(1));
        shop.refund(&order, json!({}));
        let left = number(&order["amount"]) - returned("amount");
        if left > 0 {
            shop.refund(&order, json!({ "amount": left })).ok();
        }
        shop.pass(minutes(1));
        assert_eq!(
            shop.status(&order),
            "refunded",
            "seed {seed}: {:#?}",
            shop.refunds(&order)
        );
        assert_eq!(
            returned("tax_free_amount"),
            number(&order["tax_free_amount"]),
            "seed {seed}"
        );
        assert_eq!(
            (shop.sandbox.returned(&order), shop.db.balances()),
            (number(&order["amount"]), vec![]),
            "seed {seed}"
        );
    }
}
