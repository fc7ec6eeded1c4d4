//! More deeds: packs, holds, bookings, coupons for subscribers, plan-wide prices and restarts.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::catalogue::{COUPONS, PACKS};
use super::deeds::{Deed, Play};
use super::holds::Hold;
use crate::support::*;

/// Each with its weight.
pub const DEEDS: &[(&str, u32, Deed)] = &[
    ("buy a pack", 3, buy_pack),
    ("hold", 8, hold),
    ("end the hold", 10, end_hold),
    ("book lessons", 7, book),
    ("cancel a booking", 2, cancel_booking),
    ("add a coupon", 4, add_coupon),
    ("change the plan's price", 3, change_price_for_all),
    ("restart after failing", 40, restart),
];

fn buy_pack(play: &mut Play) -> Option<String> {
    let pack = PACKS.choose(&mut play.rng)?;
    let starts_at = play.later_start();
    play.buy(
        json!({ "product_id": pack.id, "starts_at": starts_at }),
        json!({}),
    );
    play.model.buy_pack(pack, starts_at);
    Some(format!("{} from {starts_at:?}", pack.id))
}

fn hold(play: &mut Play) -> Option<String> {
    play.model.open_hold().is_none().then_some(())?;
    let (ahead, length) = (play.one_of(&[0, 0, 5, 25])?, play.one_of(&[3, 10, 35])?);
    let (from, until) = (
        play.midnight_in(ahead).max(play.model.now),
        play.midnight_in(ahead + length),
    );
    let renews = play
        .model
        .running()
        .and_then(|own| own.next_charge())
        .is_some();
    let moves = !(play
        .model
        .find(|pass| pass.ended_at.is_none() && from < pass.until && pass.from < until))
    .is_empty();
    (renews || moves).then_some(())?;
    let asked = json!({ "learner_id": "c1", "subject": "english", "from": from, "until": until, "reason": "요청" });
    let id = id(&play.shop.keyed().post("/v1/holds", asked).ok()).to_owned();
    play.model.place_hold(Hold { id, from, until });
    Some(format!("in {ahead} days for {length}"))
}

fn end_hold(play: &mut Play) -> Option<String> {
    let path = format!("/v1/holds/{}/end", play.model.open_hold()?.id);
    play.shop.api.post(&path, json!({})).ok();
    play.model.end_hold();
    Some(String::new())
}

fn book(play: &mut Play) -> Option<String> {
    let first = play.model.now + days(play.one_of(&[1, 6, 20, 40])?) + minutes(3);
    let mut tickets = Vec::new();
    for time in (0..3).map(|later| first + days(later)) {
        let Some(&at) = play.model.usable_at(time).first() else {
            continue;
        };
        let lesson = format!("b{}", play.rng.random::<u32>());
        let path = format!("/v1/customers/c1/lessons/{lesson}");
        let ticket = play
            .shop
            .api
            .put(&path, json!({ "subject": "english", "lesson_at": time }))
            .ok();
        assert_eq!(
            id(&ticket),
            play.model.passes[at].id,
            "which ticket it is booked on"
        );
        play.model.passes[at].booked.push((time, lesson));
        tickets.push(at);
    }
    (!tickets.is_empty()).then(|| format!("from {first} on passes {tickets:?}"))
}

fn cancel_booking(play: &mut Play) -> Option<String> {
    let at = play.pass(|pass| !pass.booked.is_empty())?;
    let (_, lesson) = play.model.passes[at].booked.pop()?;
    let path = format!("/v1/customers/c1/lessons/{lesson}?subject=english");
    play.shop.api.delete(&path).ok();
    Some(format!("on pass {at}"))
}

fn add_coupon(play: &mut Play) -> Option<String> {
    let (coupon, subscription) = (COUPONS.choose(&mut play.rng)?, play.model.running()?);
    let (terms, period) = (subscription.terms, subscription.periods);
    let plan = terms.next.map_or(terms.plan, |(plan, ..)| plan);
    let is_running = terms.coupon.is_some_and(|own| own.code == coupon.code);
    (coupon.covers(plan) && !is_running).then_some(())?;
    let asked = json!({ "coupon": coupon.code, "replace": true });
    play.shop.on_subscription("coupon", asked).ok();
    if terms.coupon_after < period {
        subscription.before_coupon = Some(terms);
    }
    subscription.change_terms(|terms| {
        if coupon.covers(terms.next.map_or(terms.plan, |(plan, ..)| plan)) {
            (terms.coupon, terms.coupon_after) = (Some(coupon), period);
        }
    });
    Some(coupon.code.to_owned())
}

fn change_price_for_all(play: &mut Play) -> Option<String> {
    let (change, ahead) = (play.one_of(&[-6_000, 4_000])?, play.one_of(&[0, 20, 45])?);
    let from = play.midnight_in(ahead);
    let subscription = play
        .model
        .running()
        .filter(|own| own.can_be_repriced() && !own.has_cut_due_before(from))?;
    let (plan, price) = (subscription.terms.plan, subscription.terms.price + change);
    let asked = json!({ "product_id": plan.id, "price": price, "from": from });
    play.shop.keyed().post("/v1/price-changes", asked).ok();
    subscription.reprice(change, Some(from));
    play.model.takes_newcomers_until = play.model.takes_newcomers_until.max(from);
    Some(format!("{price} in {ahead} days"))
}

fn restart(play: &mut Play) -> Option<String> {
    let now = play.model.now;
    let failed = (play.model.subscriptions.last_mut())
        .filter(|own| own.status == "failed" && !own.stopped)?;
    let card = play.shop.card("c1", play.gateway);
    play.shop
        .on_subscription("restart", json!({ "payment_method": card }))
        .ok();
    (failed.status, failed.retry_at) = ("past_due", Some(now));
    Some(String::new())
}
