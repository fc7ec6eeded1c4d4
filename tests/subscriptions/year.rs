//! 200 subscribers through 13 months of declines, new cards, cancels and lost webhooks.

use std::collections::{BTreeMap, BTreeSet};

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::support::*;

const KINDS: [&str; 3] = ["portone", "portone_v1", "toss"];
const SUBSCRIBERS: usize = 200;

#[test]
fn each_period_is_charged_exactly_once() {
    let (shop, mut random) = (Shop::open(), StdRng::seed_from_u64(5));
    shop.pass_until_hour(12);
    let customers: Vec<_> = (0..SUBSCRIBERS).map(|n| format!("y{n}")).collect();
    let mut subscriptions = Vec::new();
    for (n, customer) in customers.iter().enumerate() {
        shop.customer(customer);
        let order = shop
            .try_order("monthly", json!({ "customer_id": customer }))
            .ok();
        subscriptions.push(
            text(
                &shop
                    .charge_to(&order, &shop.card(customer, KINDS[n % 3]))
                    .ok()["subscription_id"],
            )
            .to_owned(),
        );
    }
    shop.settle();

    // How many periods each subscriber who cancels has had by then.
    let mut canceled = BTreeMap::new();
    let last = format!("/v1/subscriptions/{}", subscriptions[SUBSCRIBERS - 1]);
    for periods in 1..=13 {
        for _ in 0..8 {
            let n = random.random_range(0..SUBSCRIBERS - 1);
            let path = format!("/v1/subscriptions/{}", subscriptions[n]);
            if canceled.contains_key(&subscriptions[n]) {
            } else if random.random_bool(0.3) {
                shop.api.post(&format!("{path}/cancel"), json!({})).ok();
                canceled.insert(subscriptions[n].clone(), periods);
            } else {
                let card = shop.card(&customers[n], KINDS.choose(&mut random).unwrap());
                shop.api
                    .post(
                        &format!("{path}/payment-method"),
                        json!({ "payment_method": card }),
                    )
                    .ok();
            }
        }
        shop.settle();
        shop.sandbox.fault_with(
            "webhook",
            "lose",
            json!({ "times": random.random_range(0..40) }),
        );
        for kind in KINDS {
            shop.sandbox.fault_with(
                &format!("{kind}.charge"),
                "drop_reply",
                json!({ "times": 2 }),
            );
            shop.declines(kind, random.random_range(0..8));
        }
        shop.pass_until(time(&shop.api.get(&last).ok()["current_period_end"]));
        shop.pass(minutes(20));
        shop.sandbox.mend();
        shop.declines(KINDS[periods % 3], 2);
        while shop.db.count("subscriptions WHERE status = 'past_due'")
            + shop.db.count("orders WHERE status = 'confirming'")
            > 0
        {
            shop.pass(days(1));
            shop.pass(minutes(20));
        }
    }

    let captures = shop.captures();
    assert!(
        captures
            .iter()
            .all(|&(_, taken, kept)| taken == 39_000 && kept == taken)
    );
    let granted = shop.db.column("SELECT order_id FROM grants");
    assert_eq!(
        captures
            .iter()
            .map(|(order, ..)| order)
            .collect::<BTreeSet<_>>(),
        granted.iter().collect()
    );
    assert_eq!(captures.len(), granted.len());
    for subscription in &subscriptions {
        let expected: Vec<_> = (1..=*canceled.get(subscription).unwrap_or(&14))
            .map(|period| period.to_string())
            .collect();
        assert_eq!(shop.db.column(&format!("SELECT CAST(period AS TEXT) AS n FROM grants WHERE subscription_id = '{subscription}' ORDER BY period")), expected);
    }
    assert!(canceled.len() > 10 && shop.db.count("orders WHERE status = 'failed'") > 150);
    assert_eq!(
        (shop.planned().0, shop.incidents()),
        (SUBSCRIBERS - canceled.len(), vec![])
    );
}
