//! What happens to the learner, on the service and in the model. A deed that cannot be done as
//! things stand gives `None`, and otherwise what it did.

use hanbeon::Timestamp;
use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use super::catalogue::{self, COUPONS, EXTENSIONS, PACKAGES, PLANS};
use super::learner::{Kind, Learner, Pass, SALE_OFF};
use crate::support::*;

pub type Deed = fn(&mut Play) -> Option<String>;

/// Each with its weight.
pub const DEEDS: &[(&str, u32, Deed)] = &[
    ("wait", 22, wait),
    ("subscribe", 30, subscribe),
    ("change plan", 16, change_plan),
    ("set a price", 4, set_price),
    ("consent", 8, consent),
    ("change the catalogue", 3, change_catalogue),
    ("pause or resume", 3, pause_or_resume),
    ("cancel or undo that", 2, cancel_or_undo),
    ("decline", 4, decline),
    ("restart the billing", 12, restart),
    ("move the billing date", 3, move_billing_date),
    ("buy a package", 3, buy_package),
    ("buy an extension", 6, buy_extension),
    ("take lessons", 14, take_lessons),
    ("give a lesson back", 3, give_back),
    ("adjust lessons", 3, adjust),
    ("give days", 2, give_days),
    ("revoke", 2, revoke),
    ("refund by policy", 10, refund_by_policy),
    ("refund by hand", 3, refund_by_hand),
    ("charge back", 2, charge_back),
    ("dispute", 2, dispute),
];

pub struct Play<'a> {
    pub shop: &'a Shop,
    pub rng: StdRng,
    pub gateway: &'static str,
    pub model: Learner,
}

impl Play<'_> {
    /// Stops at each moment at which the model expects something, so that no charge is late by a jump.
    pub fn wait(&mut self, span: TimeDelta) {
        let end = self.shop.now() + span;
        self.model.look_at_lessons();
        self.model.look_at_packages();
        self.shop.settle();
        while let Some(at) = self.model.next_event().filter(|&at| at < end) {
            self.shop
                .pass((at - self.shop.now()).max(TimeDelta::zero()) + seconds(8));
            self.model.now = self.shop.now();
            self.model.look_at_lessons();
            self.model.reach_event();
            self.model.look_at_lessons();
        }
        self.shop.pass_until(end);
        self.model.now = self.shop.now();
        self.model.look_at_lessons();
    }

    /// The midnight in Seoul that starts a day.
    pub fn midnight_in(&self, count: i64) -> Timestamp {
        let day = self.shop.today() + days(count);
        format!("{day}T00:00:00+09:00").parse().unwrap()
    }

    /// Mostly none.
    pub fn later_start(&mut self) -> Option<Timestamp> {
        let ahead = self.one_of(&[None, None, None, Some(12), Some(50)])??;
        Some(self.model.now + days(ahead))
    }

    pub fn one_of<T: Copy>(&mut self, all: &[T]) -> Option<T> {
        all.choose(&mut self.rng).copied()
    }

    /// One of the last few that are `wanted`.
    pub fn pass(&mut self, wanted: impl Fn(&Pass) -> bool) -> Option<usize> {
        let found = self.model.find(wanted);
        self.one_of(&found[found.len().saturating_sub(4)..])
    }

    /// One of the last few that have money left.
    fn order(&mut self) -> Option<(usize, Value)> {
        let orders = self
            .model
            .orders
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, order)| order.returned < order.paid);
        let at = self.one_of(&orders.map(|(at, _)| at).take(4).collect::<Vec<_>>())?;
        Some((
            at,
            json!({ "id": self.model.orders[at].id, "gateway": self.gateway }),
        ))
    }

    pub fn buy(&self, item: Value, more: Value) {
        self.shop.buy_with(
            "",
            with(&more, json!({ "items": [item], "gateway": self.gateway })),
        );
    }

    fn as_support(&self, path: String, body: Value) {
        self.shop
            .keyed()
            .post(
                &format!("/v1/{path}"),
                with(&body, json!({ "reason": "요청" })),
            )
            .ok();
    }

    fn stop_billing(&mut self, order: usize) {
        if let Some(at) = self.model.orders[order].subscription {
            let subscription = &mut self.model.subscriptions[at];
            subscription.stopped |= subscription.status != "canceled";
        }
    }
}

fn wait(play: &mut Play) -> Option<String> {
    let count = play.one_of(&[1, 2, 4, 9, 16, 33])?;
    play.wait(days(count));
    Some(format!("{count} days"))
}

fn subscribe(play: &mut Play) -> Option<String> {
    // The model does not follow a plan-wide price to those who join later.
    (play.model.running().is_none() && play.model.takes_newcomers_until < play.model.now)
        .then_some(())?;
    let plan = PLANS[..4].choose(&mut play.rng)?;
    let coupon = COUPONS
        .get(play.rng.random_range(0..6))
        .filter(|coupon| coupon.covers(plan));
    let order = play
        .shop
        .try_order(
            plan.id,
            json!({ "coupon": coupon.map(|coupon| coupon.code), "gateway": play.gateway }),
        )
        .ok();
    play.shop
        .charge_to(&order, &play.shop.card("c1", play.gateway))
        .ok();
    play.model.subscribe(plan, coupon);
    Some(format!(
        "{} with {:?}",
        plan.id,
        coupon.map(|coupon| coupon.code)
    ))
}

fn change_plan(play: &mut Play) -> Option<String> {
    play.model.running()?;
    let plan = PLANS.choose(&mut play.rng)?;
    let answer = play
        .shop
        .on_subscription("plan", json!({ "product_id": plan.id }))
        .ok();
    let is_upgrade = play.model.change_plan(plan);
    assert_eq!(
        answer["upgrade"].is_object(),
        is_upgrade,
        "whether {} is an upgrade",
        plan.id
    );
    Some(format!("{}, upgrade {is_upgrade}", plan.id))
}

fn set_price(play: &mut Play) -> Option<String> {
    let change = play.one_of(&[-6_000, 4_000])?;
    let subscription = play
        .model
        .running()
        .filter(|running| running.can_be_repriced())?;
    let price = subscription.terms.price + change;
    play.shop
        .on_subscription("price", json!({ "price": price }))
        .ok();
    subscription.reprice(change, None);
    Some(price.to_string())
}

fn consent(play: &mut Play) -> Option<String> {
    let now = play.model.now;
    let subscription = play
        .model
        .running()
        .filter(|running| running.renews_at() - days(30) <= now)?;
    let (amount, price) = subscription.rise()?;
    play.shop
        .on_subscription("consent", json!({ "amount": amount }))
        .ok();
    subscription.consent = Some((amount, price, now));
    Some(amount.to_string())
}

fn change_catalogue(play: &mut Play) -> Option<String> {
    let plan = PLANS.choose(&mut play.rng)?;
    let (price, tax_free) = (
        plan.price + play.one_of(&[0, 23_000])?,
        play.rng.random_bool(0.5),
    );
    let on_sale_until = play.model.now + days(play.one_of(&[0, 15])?);
    let sale = json!({ "price": price - SALE_OFF, "until": on_sale_until });
    catalogue::put(
        play.shop,
        plan,
        json!({ "price": price, "tax_free": tax_free, "sale": sale }),
    );
    play.model
        .listed
        .insert(plan.id, (price, tax_free, on_sale_until));
    Some(format!(
        "{} at {price}, tax-free {tax_free}, on sale until {on_sale_until}",
        plan.id
    ))
}

fn pause_or_resume(play: &mut Play) -> Option<String> {
    let now = play.model.now;
    let subscription = play
        .model
        .running()
        .filter(|running| running.status != "past_due")?;
    let (action, status) = if subscription.status == "paused" {
        ("resume", "active")
    } else {
        ("pause", "paused")
    };
    // A resume would be refused, or could outlast the consent.
    (status == "paused" || subscription.has_paid).then_some(())?;
    play.shop.on_subscription(action, json!({})).ok();
    subscription.status = status;
    if status == "active" && subscription.renews_at() < now {
        subscription.bill_at(now);
    }
    Some(action.to_owned())
}

fn cancel_or_undo(play: &mut Play) -> Option<String> {
    let (now, subscription) = (play.model.now, play.model.running()?);
    let action = if subscription.cancelled {
        "undo-cancel"
    } else {
        "cancel"
    };
    play.shop.on_subscription(action, json!({})).ok();
    subscription.cancelled = !subscription.cancelled;
    if subscription.period_end() <= now {
        subscription.status = "canceled";
    }
    Some(action.to_owned())
}

/// The card declines until the renewal has failed a few times.
fn decline(play: &mut Play) -> Option<String> {
    let (due, ..) = play.model.running()?.next_charge()?;
    let late = play.one_of(&[0, 2, 3, 8, 15])?;
    let span = days((due - play.model.now).num_days() + 1 + late);
    play.shop.declines(play.gateway, 100);
    play.model.card_declines = true;
    play.wait(span);
    play.shop.sandbox.mend();
    play.model.card_declines = false;
    Some(format!("for {late} days"))
}

fn restart(play: &mut Play) -> Option<String> {
    let (now, subscription) = (
        play.model.now,
        play.model.running().filter(|running| running.stopped)?,
    );
    play.shop.on_subscription("pay", json!({})).ok();
    subscription.stopped = false;
    if subscription.renews_at() <= now && subscription.status != "paused" {
        subscription.retry_at = Some(now);
    }
    Some(String::new())
}

fn move_billing_date(play: &mut Play) -> Option<String> {
    let (now, by) = (play.model.now, days(play.one_of(&[-9, -4, 6])?));
    let subscription = play
        .model
        .running()
        .filter(|running| running.status == "active" && running.waits_until.is_none())?;
    let (before, ticket) = (subscription.period_end(), subscription.ticket);
    let at =
        Some(before + by).filter(|&at| now.max(play.model.passes[ticket].from) + days(1) < at)?;
    let asked = time(&play.shop.subscription()["current_period_end"]) + by;
    play.shop
        .on_subscription("billing-date", json!({ "at": asked, "reason": "요청" }))
        .ok();
    play.model.running()?.bill_at(at);
    for pass in play.model.with_all_above(ticket) {
        let Pass {
            kind,
            sold_until,
            until,
            ..
        } = play.model.passes[pass];
        let is_extended = !play.model.extensions_of(pass).is_empty();
        let end = at.max(sold_until);
        if kind != Kind::Extension && (until < end || (until == before && !is_extended)) {
            play.model.move_end(pass, end - until);
        }
    }
    Some(format!("by {} days", by.num_days()))
}

fn buy_package(play: &mut Play) -> Option<String> {
    let replaces = play.rng.random_bool(0.3) && play.model.running().is_some();
    let is_past_due = play
        .model
        .running()
        .is_some_and(|running| running.status == "past_due");
    (replaces || !is_past_due).then_some(())?;
    let (package, starts_at) = (PACKAGES.choose(&mut play.rng)?, play.later_start());
    let item = json!({ "product_id": package.id, "starts_at": starts_at });
    play.buy(item, json!({ "replaces_subscription": replaces }));
    if replaces {
        play.model.running()?.status = "canceled";
    }
    play.model.buy_package(package, starts_at);
    Some(format!(
        "{} from {starts_at:?}, replacing {replaces}",
        package.id
    ))
}

fn buy_extension(play: &mut Play) -> Option<String> {
    let (ticket, extension) = (
        play.pass(Pass::is_ticket)?,
        EXTENSIONS.choose(&mut play.rng)?,
    );
    play.buy(
        json!({ "product_id": extension.id, "entitlement_id": play.model.passes[ticket].id }),
        json!({}),
    );
    play.model.buy_extension(extension, ticket);
    Some(format!("{} on pass {ticket}", extension.id))
}

fn take_lessons(play: &mut Play) -> Option<String> {
    let now = play.model.now;
    let at = play.one_of(&play.model.usable_at(now))?;
    let ticket = &mut play.model.passes[at];
    let count = play.rng.random_range(1..=ticket.free_lessons(now).min(5));
    for _ in 0..count {
        let lesson = format!("l{}", play.rng.random::<u32>());
        play.shop
            .use_lesson(&json!({ "id": ticket.id }), &lesson)
            .ok();
        ticket.take(now, lesson);
    }
    Some(format!("{count} on pass {at}"))
}

fn give_back(play: &mut Play) -> Option<String> {
    let at = play.pass(|pass| pass.is_ticket() && !pass.lesson_ids.is_empty())?;
    let ticket = &mut play.model.passes[at];
    play.shop
        .api
        .delete(&format!(
            "/v1/tickets/{}/lessons/{}",
            ticket.id,
            ticket.lesson_ids.pop()?
        ))
        .ok();
    play.model.give_lesson_back(at);
    Some(format!("on pass {at}"))
}

fn adjust(play: &mut Play) -> Option<String> {
    let (now, count) = (play.model.now, play.one_of(&[-2, -1, 1, 3])?);
    let at = play.pass(|pass| pass.is_ticket() && pass.free_lessons(now) + count >= 0)?;
    play.as_support(
        format!("tickets/{}/adjustments", play.model.passes[at].id),
        json!({ "lessons": count }),
    );
    play.model.passes[at].change(now, |lessons| {
        (lessons.left, lessons.added) = (lessons.left + count, lessons.added + count)
    });
    Some(format!("{count} on pass {at}"))
}

fn give_days(play: &mut Play) -> Option<String> {
    let at = play.pass(Pass::is_ticket)?;
    let ticket = play
        .shop
        .held("tickets")
        .into_iter()
        .find(|ticket| ticket["id"] == play.model.passes[at].id)?;
    play.as_support(
        format!("entitlements/{}/extend", id(&ticket)),
        json!({ "valid_until": time(&ticket["valid_until"]) + days(5) }),
    );
    play.model.move_end(at, days(5));
    Some(format!("on pass {at}"))
}

fn revoke(play: &mut Play) -> Option<String> {
    let at = play.pass(|pass| pass.ended_at.is_none())?;
    play.as_support(
        format!("entitlements/{}/revoke", play.model.passes[at].id),
        json!({}),
    );
    play.model.end(at);
    Some(format!("pass {at}"))
}

fn refund_by_policy(play: &mut Play) -> Option<String> {
    let (at, order) = play.order()?;
    let &(_, amount) = play.model.quote(at).first()?;
    play.shop
        .refund(&order, json!({ "expected_amount": amount }))
        .ok();
    play.model.refund_by_policy(at);
    Some(format!("{amount} of order {at}"))
}

fn refund_by_hand(play: &mut Play) -> Option<String> {
    let ((at, order), ends_access) = (play.order()?, play.rng.random_bool(0.4));
    let amount = (play.model.orders[at].paid - play.model.orders[at].returned).min(3_000);
    play.shop
        .refund(
            &order,
            json!({ "amount": amount, "end_access": ends_access }),
        )
        .ok();
    play.model.orders[at].returned += amount;
    if ends_access {
        play.model.end_order(at);
    }
    Some(format!(
        "{amount} of order {at}, ending its access {ends_access}"
    ))
}

fn charge_back(play: &mut Play) -> Option<String> {
    let (at, order) = play.order()?;
    play.shop
        .sandbox
        .on_payment(&order, "cancel", json!({ "chargeback": true }));
    play.shop.on_order(&order, "sync", json!({})).ok();
    play.model.orders[at].returned = play.model.orders[at].paid;
    play.model.end_order(at);
    play.stop_billing(at);
    Some(format!("order {at}"))
}

fn dispute(play: &mut Play) -> Option<String> {
    let (at, order) = play
        .order()
        .filter(|&(at, _)| play.gateway == "portone" && !play.model.orders[at].disputed)?;
    play.shop.sandbox.on_payment(&order, "dispute", json!({}));
    play.model.orders[at].disputed = true;
    play.stop_billing(at);
    Some(format!("order {at}"))
}
