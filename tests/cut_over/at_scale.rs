//! 2,000 subscribers move in, in two batches with a crash between, and two months pass.

use std::collections::BTreeMap;
use std::process::Stdio;

use chrono::{Days, Months};

use crate::support::*;

const SUBSCRIBERS: u64 = 2_000;

#[test]
fn each_period_is_charged_once() {
    let shop = Shop::build()
        .set("legacy_payment_prefixes", "['old-']")
        .open();
    shop.pass_until_hour(12);
    let kind = |n| if n % 4 == 0 { "portone_v1" } else { "portone" };
    let subscribers: Vec<_> = (0..SUBSCRIBERS)
        .map(|n| shop.old_subscriber(&format!("m{n:04}"), kind(n), n % 25))
        .collect();
    assert_eq!(
        shop.import(&subscribers.iter().map(Subscriber::row).collect::<Vec<_>>())
            .1,
        "import: 2000 new, 0 updated, 0 unchanged\n"
    );
    assert_eq!(
        shop.run("billing activate", &["--limit", "800"]).1,
        "billing: 800 activated, 0 held back; 1200 billed externally\n"
    );

    // It dies, and the server with it, just after PortOne has revoked a schedule.
    shop.sandbox.fault_with(
        "portone.revoke_schedules",
        "hold_reply",
        json!({ "after": 100 }),
    );
    let mut second = shop
        .command("billing activate")
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    shop.sandbox
        .await_calls("portone.revoke_schedules", 600 + 101);
    second.kill().unwrap();
    second.wait().unwrap();
    shop.restart();
    shop.sandbox.release();
    assert!(shop.db.count("subscriptions WHERE billed_externally") > shop.old_schedules_waiting());
    assert_eq!(
        (
            shop.run("billing activate", &[]).0,
            shop.old_schedules_waiting()
        ),
        (0, 0)
    );

    // The crashed server's leases end first.
    shop.pass(minutes(1));
    let last_day = shop.today() + Months::new(2);
    while shop.today() < last_day {
        shop.pass(days(1));
    }
    let mut charges = BTreeMap::new();
    for (order_id, taken, kept) in shop.captures() {
        assert_eq!((taken, kept), (33_000, 33_000));
        *charges
            .entry(format!(
                "sub_{}",
                order_id.rsplit_once('R').expect(&order_id).0
            ))
            .or_insert(0) += 1;
    }
    let ids = shop
        .db
        .column("SELECT id FROM subscriptions ORDER BY customer_id");
    for (subscriber, id) in subscribers.iter().zip(&ids) {
        let due = (0..3).filter(|&months| {
            subscriber.paid_through + Days::new(1) + Months::new(months) <= last_day
        });
        assert_eq!(charges[id], due.count(), "{}", subscriber.id);
    }
    assert_eq!(
        shop.db.count("grants WHERE payment_id IS NOT NULL"),
        charges.values().sum::<usize>()
    );
    assert_eq!(
        (ids.len(), shop.planned(), shop.incidents()),
        (2_000, (2_000, 1_500), vec![])
    );
}
