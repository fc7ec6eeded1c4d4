//! A judge of amounts. A small model works out what one learner should have paid, should hold and
//! should be charged next, from the rules in the manual alone. A seeded mix of all that can happen
//! to that learner is played on it and on the real service, and they are compared after every step.
//!
//! `MODEL_SEEDS=1..200` runs other seeds.

mod billing;
mod catalogue;
mod compare;
mod deeds;
mod holds;
mod learner;
mod lessons;
mod offer_deeds;
mod refunds;

use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use self::deeds::{DEEDS, Play};
use self::learner::Learner;
use crate::support::*;

const STEPS: usize = 80;
/// Between steps, so that no two things happen at nearly the same time of day.
const MINUTES_A_STEP: i64 = 7;

/// Prints what was played, and how to play it again, if the run fails.
struct Story(u64, Vec<String>);

impl Drop for Story {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!(
                "{}\nReplay it with: MODEL_SEEDS={1}..{1} cargo test model",
                self.1.join("\n"),
                self.0
            );
        }
    }
}

fn play(seed: u64) {
    let shop = Shop::build()
        .batching()
        .set("cancel_window_days", "3650")
        .open();
    shop.pass_until_hour(6);
    shop.pass(days(i64::try_from(seed * 37 % 365).unwrap()));
    catalogue::stock(&shop);
    let gateway = if seed.is_multiple_of(2) {
        "portone"
    } else {
        "toss"
    };
    let mut play = Play {
        shop: &shop,
        rng: StdRng::seed_from_u64(seed),
        gateway,
        model: Learner::new(shop.now()),
    };
    let mut story = Story(seed, Vec::new());
    let deeds = [DEEDS, offer_deeds::DEEDS].concat();
    while story.1.len() < STEPS {
        let (name, _, deed) = deeds.choose_weighted(&mut play.rng, |deed| deed.1).unwrap();
        play.model.now = shop.now();
        story
            .1
            .push(format!("{} {name}", play.model.now.format("%F %R")));
        let Some(what) = deed(&mut play) else {
            story.1.pop();
            continue;
        };
        story.1.last_mut().unwrap().push_str(&format!(": {what}"));
        play.wait(minutes(MINUTES_A_STEP));
        compare::all(&shop, &mut play.model);
    }
    assert!(
        play.model.orders.len() >= 2,
        "the run did too little to prove anything"
    );
}

/// Two tests share the seeds, so that they run side by side.
fn play_every_other(remainder: u64) {
    let seeds = std::env::var("MODEL_SEEDS").unwrap_or_else(|_| "1..4".to_owned());
    let (first, last) = seeds.split_once("..").expect("MODEL_SEEDS is FIRST..LAST");
    let seeds =
        (first.parse().unwrap()..=last.parse().unwrap()).filter(|seed: &u64| seed % 2 == remainder);
    let failed: Vec<_> = seeds
        .filter(|&seed| std::panic::catch_unwind(|| play(seed)).is_err())
        .collect();
    assert_eq!(failed, [0; 0], "these seeds disagree");
}

#[test]
fn the_service_and_the_model_agree_at_portone() {
    play_every_other(0);
}

#[test]
fn the_service_and_the_model_agree_at_toss() {
    play_every_other(1);
}
