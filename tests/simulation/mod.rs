//! A seeded random mix of all that buyers, operators and time do, with faults, against the real
//! service. `SIMULATION_SEEDS=1..100` runs other seeds.
//!
//! A seed fixes each step's deed and fault. It does not fix how threads interleave, so a race can
//! take a few replays to come back.

mod checker;
mod deeds;
mod faults;

use std::cell::RefCell;

use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use self::deeds::{DEEDS, Step};
use self::faults::Fault;
use crate::support::*;

const STEPS: u64 = 150;

/// Prints what was played, and how to play it again, if the run fails.
struct Story {
    seed: u64,
    lines: Vec<String>,
}

impl Drop for Story {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!(
                "{}\nReplay it with: SIMULATION_SEEDS={1}..{1} cargo test simulation",
                self.lines.join("\n"),
                self.seed
            );
        }
    }
}

#[test]
fn every_won_ends_once_whatever_happens() {
    let seeds = std::env::var("SIMULATION_SEEDS").unwrap_or_else(|_| "1..3".to_owned());
    let (first, last) = seeds
        .split_once("..")
        .expect("SIMULATION_SEEDS is FIRST..LAST");
    (first.parse().unwrap()..=last.parse().unwrap()).for_each(simulate);
}

/// What the seeds leave to chance: each call that changes something, and the inquiry, meets each fault.
#[test]
fn a_crash_or_a_failed_write_at_every_boundary_loses_nothing() {
    let shop = Shop::build().batching().with_daily_books().open();
    deeds::set_up(&shop);
    let (reversed, mut seeds) = (RefCell::default(), 0..);
    let boundaries = [
        ("buy", "portone.get toss.get toss.confirm"),
        (
            "subscribe",
            "portone.charge toss.charge portone_v1.charge toss.issue_key portone.schedule",
        ),
        ("wait for a renewal", "toss.charge portone_v1.charge"),
        ("change a subscription", "portone.revoke_schedules"),
        ("refund", "portone.cancel toss.cancel portone_v1.cancel"),
        ("pay a seller", "toss.payout"),
    ];
    for (name, operations) in boundaries {
        let deed = DEEDS.iter().find(|deed| deed.name == name).unwrap();
        for operation in operations.split(' ') {
            let (gateway, write) = (
                operation.split('.').next().unwrap(),
                if name == "pay a seller" {
                    "UPDATE ON statements"
                } else {
                    "UPDATE ON orders"
                },
            );
            for fault in [
                Fault::CrashBefore(operation.into()),
                Fault::CrashAfter(operation.into()),
                Fault::WriteFailsAfter(operation.into(), write),
            ] {
                let mut attempt = |seed| {
                    fault.during(&shop, || {
                        (deed.play)(&mut Step {
                            shop: &shop,
                            rng: StdRng::seed_from_u64(seed),
                            gateway,
                            reversed: &reversed,
                        })
                    })
                };
                assert!(
                    seeds.by_ref().take(40).any(&mut attempt),
                    "{fault:?} never struck"
                );
                Fault::None.during(&shop, || {
                    shop.try_pass(minutes(2));
                });
            }
        }
    }
    calm_down(&shop);
    assert_eq!(checker::check(&shop, &reversed.borrow()), [""; 0]);
    assert!(
        shop.db.count("statements WHERE status = 'paid'") > 0
            && shop.db.count("grants WHERE period = 2") > 0
    );
}

fn simulate(seed: u64) {
    let mut story = Story {
        seed,
        lines: Vec::new(),
    };
    let issuer = if seed.is_multiple_of(2) {
        "inicis"
    } else {
        "toss_direct"
    };
    let shop = Shop::build()
        .batching()
        .with_daily_books()
        .set("cash_receipts.route", issuer)
        .open();
    deeds::set_up(&shop);
    let (reversed, mut struck) = (RefCell::default(), 0);
    for number in 0..STEPS {
        // Each step has its own generator, so one that goes differently changes no other's choices.
        let mut rng = StdRng::seed_from_u64(seed * STEPS + number);
        let deed = DEEDS.choose_weighted(&mut rng, |deed| deed.weight).unwrap();
        let gateway = *deed.gateways.choose(&mut rng).unwrap();
        let fault = Fault::choose(&mut rng, gateway, deed.calls);
        story
            .lines
            .push(format!("{number} {} at {gateway}: {fault:?}", deed.name));
        struck += u32::from(fault.during(&shop, || {
            (deed.play)(&mut Step {
                shop: &shop,
                rng,
                gateway,
                reversed: &reversed,
            })
        }));
    }
    calm_down(&shop);
    let (captures, breaches) = (
        shop.gateway_books(),
        checker::check(&shop, &reversed.borrow()),
    );
    assert!(breaches.is_empty(), "{breaches:#?}");
    assert!(
        captures.len() >= 20 && struck > 0,
        "the run did too little to prove anything"
    );
    println!(
        "seed {seed}: {} captures, {} refunds, {} cash receipts, {struck} crashes or failed writes around a call",
        captures.len(),
        shop.db.count("refunds"),
        shop.db.count("cash_receipts WHERE sent_at IS NOT NULL")
    );
}

/// The faults stop, the banks finish their transfers, and a week goes by.
fn calm_down(shop: &Shop) {
    shop.sandbox.mend();
    for span in [minutes(1), minutes(6), minutes(30), hours(1), hours(7)]
        .into_iter()
        // Short enough not to jump over Toss's hours for a payout.
        .chain([hours(5); 34])
        .chain([minutes(20); 3])
    {
        for [gateway, id] in shop.db.rows(
            ["provider", "order_id"],
            "payments WHERE id IN (SELECT payment_id FROM refunds WHERE status = 'pending')",
        ) {
            shop.sandbox.http.post(
                &format!("/sandbox/{gateway}/payments/{id}/finish-cancel"),
                json!({ "status": "SUCCEEDED" }),
            );
        }
        shop.pass(span);
    }
}
