//! Thirty days on every gateway, with each kind of discrepancy planted.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::reconcile_files::inicis_feed;
use crate::support::*;

#[test]
fn exactly_what_was_planted_is_found_and_every_seller_is_paid_once() {
    let (shop, mut random) = (
        Shop::build().with_daily_books().open(),
        StdRng::seed_from_u64(6),
    );
    shop.pass_until_monday();
    shop.seller("kim", 77_777, true);
    shop.seller("lee", 123_400, false);
    let (mut orders, mut planted) = (Vec::new(), Vec::new());
    for day in 0..30 {
        for gateway in ["portone", "portone_v1", "toss"] {
            orders.push(shop.sell(gateway, ["rust", "kim", "lee"].choose(&mut random).unwrap()));
        }
        shop.settle();
        let order = orders.swap_remove(random.random_range(0..orders.len()));
        match day % 3 {
            0 => drop(
                shop.refund(&order, json!({ "amount": random.random_range(1..70_000) }))
                    .ok(),
            ),
            1 => drop(shop.sandbox.on_payment(&order, "cancel", json!({}))),
            _ => {
                shop.sandbox.fault("webhook", "lose");
                shop.sandbox.on_payment(&order, "cancel", json!({}));
            }
        }
        shop.settle();
        let mut plant = |kind: &str, tampering: Value| {
            let order = shop.sell("portone", "rust");
            shop.sandbox.on_payment(&order, "tamper", tampering);
            planted.push(format!("{kind}:{}", id(&order)));
        };
        match day {
            5 => plant("missing_at_gateway", json!({})),
            12 => plant("amounts_differ", json!({ "amount": 100_001 })),
            19 => {
                shop.sandbox.pay_silently(
                    &json!({ "checkout": { "paymentId": "stranger", "totalAmount": 9_900 } }),
                    json!({}),
                );
                planted.push("missing_in_ledger:stranger".to_owned());
            }
            26 => {
                let order = shop.sell("portone", "rust");
                let feed = inicis_feed(&[("A", id(&order), 100_000), ("C", id(&order), -100_000)]);
                assert_eq!(
                    shop.reconcile(&["--inicis", "--file", &shop.file("feed.txt", feed)])
                        .0,
                    1
                );
                planted.push(format!("missing_in_ledger:{}", id(&order)));
            }
            _ => {}
        }
        shop.pass_days(1);
    }
    // Enough to cover any day that was carried.
    for _ in 0..3 {
        shop.sell("toss", "kim");
        shop.sell("toss", "lee");
    }
    shop.pass_days(7);
    for row in shop
        .keyed()
        .post("/v1/transfer-sheets", json!({}))
        .text
        .lines()
        .skip(1)
    {
        shop.api
            .post(
                &format!(
                    "/v1/statements/{}/transfer",
                    row.rsplit(',').next().unwrap()
                ),
                json!({ "reference": "sheet" }),
            )
            .ok();
    }

    planted.sort();
    assert_eq!((shop.findings(), shop.incidents().len()), (planted, 4));
    assert_eq!(
        shop.db
            .column("SELECT CAST(SUM(mended) AS TEXT) FROM reconciliations"),
        ["10"]
    );
    let trial = shop.api.list("/v1/ledger/trial-balance");
    let total = trial.last().unwrap();
    assert!(total["debit"] == total["credit"] && total["debit"] != 0);
    assert!(
        shop.db
            .balances()
            .iter()
            .all(|balance| !balance.starts_with("seller")),
        "{:?}",
        shop.db.balances()
    );

    let sorted = |mut amounts: Vec<i64>| (amounts.sort_unstable(), amounts).1;
    let owed = shop
        .statements("kim")
        .iter()
        .filter_map(|statement| statement["amount"].as_i64())
        .filter(|&amount| amount > 0)
        .collect();
    let sent = shop
        .sandbox
        .http
        .list("/sandbox/toss/payouts")
        .iter()
        .map(|payout| payout["amount"]["value"].as_i64().unwrap())
        .collect();
    assert_eq!(sorted(owed), sorted(sent));
    assert!(
        shop.statements("lee")
            .iter()
            .all(|statement| ["paid", "carried"].contains(&text(&statement["status"])))
    );
}
