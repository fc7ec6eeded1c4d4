//! Holds the service, and the gateway's books, to the model.

use hanbeon::Timestamp;

use super::learner::{Kind, Learner, Pass};
use crate::support::*;

/// The service's clock runs on while a step is played.
#[track_caller]
fn assert_about(what: &str, service: &Value, model: Timestamp) {
    assert!(
        (time(service) - model).abs() < seconds(15),
        "{what}: {service}, and the model has {model}"
    );
}

pub fn all(shop: &Shop, model: &mut Learner) {
    money(shop, model);
    let held = shop.api.get("/v1/customers/c1/entitlements").ok();
    passes(&held, model);
    no_day_is_sold_twice(model);
    subscription(&held, model);
    let access = shop.api.get("/v1/customers/c1/access?subject=english").ok();
    assert_eq!(
        access["entitlement"]["id"].as_str(),
        (model.usable_at(model.now).first()).map(|&at| model.passes[at].id.as_str()),
        "the ticket that can be used: {access}"
    );
    quotes(shop, model);
}

fn money(shop: &Shop, model: &mut Learner) {
    let mut paid = shop.api.list("/v1/orders?customer_id=c1&limit=500");
    paid.retain(|order| order["paid_at"].is_string());
    paid.sort_by_key(|order| time(&order["paid_at"]));
    let captures = shop.gateway_books();
    let charged = model.orders.iter().filter(|order| order.paid > 0);
    assert_eq!(
        [paid.len(), captures.len()],
        [model.orders.len(), charged.count()],
        "how many orders and payments there are"
    );
    for (order, expected) in paid.iter().zip(&mut model.orders) {
        let capture = captures
            .iter()
            .find(|capture| capture.order_id == id(order));
        let (total, kept) = capture.map_or((0, 0), |capture| (capture.total, capture.kept));
        // An upgrade is priced by the second, and the model's clock is not the service's.
        if expected.id.is_empty()
            && order["type"] == "upgrade"
            && (total - expected.paid).abs() <= 1
        {
            expected.paid = total;
        }
        expected.id = id(order).to_owned();
        assert_eq!(
            (
                text(&order["items"][0]["product_id"]),
                total,
                total - kept,
                order["tax_free_amount"] != 0
            ),
            (
                expected.offer.id,
                expected.paid,
                expected.returned,
                expected.tax_free && expected.paid > 0
            ),
            "the plan, amount, refunds and tax status of {order}"
        );
    }
}

fn passes(held: &Value, model: &mut Learner) {
    let all: Vec<_> = ["tickets", "extensions"]
        .iter()
        .flat_map(|kind| held[kind].as_array().unwrap())
        .collect();
    assert_eq!(all.len(), model.passes.len(), "how many passes there are");
    for order in 0..model.orders.len() {
        let theirs = all
            .iter()
            .filter(|pass| pass["order_id"] == model.orders[order].id);
        for (pass, at) in theirs.zip(model.find(|pass| pass.order == order)) {
            let expected = &mut model.passes[at];
            expected.id = id(pass).to_owned();
            assert_eq!(
                pass["status"] == "revoked",
                expected.ended_at.is_some(),
                "whether pass {at} has ended: {pass}"
            );
            if expected.ended_at.is_none() {
                assert_about(
                    &format!("the start of pass {at}"),
                    &pass["valid_from"],
                    expected.from,
                );
                assert_about(
                    &format!("the end of pass {at}"),
                    &pass["valid_until"],
                    expected.until,
                );
                let left =
                    (expected.kind != Kind::Extension).then(|| expected.free_lessons(model.now));
                assert_eq!(
                    pass["lessons_left"].as_i64(),
                    left,
                    "the lessons left on pass {at}"
                );
            }
        }
    }
}

fn no_day_is_sold_twice(model: &Learner) {
    let mut queue = model.find(Pass::is_queued);
    queue.sort_by_key(|&at| model.passes[at].from);
    for pair in queue.windows(2) {
        let (end, start) = (model.passes[pair[0]].sold_until, model.passes[pair[1]].from);
        assert!(end <= start, "passes {pair:?} share {start}..{end}");
    }
}

fn subscription(held: &Value, model: &Learner) {
    let all = held["subscriptions"].as_array().unwrap();
    assert_eq!(all.len(), model.subscriptions.len());
    let Some((subscription, expected)) = all.last().zip(model.subscriptions.last()) else {
        return;
    };
    assert_eq!(subscription["status"], expected.status, "{subscription}");
    if expected.is_running() {
        let (charge, terms) = (expected.next_charge(), &expected.terms);
        assert_eq!(
            fields(
                subscription,
                [
                    "product_id",
                    "price",
                    "next_charge/product_id",
                    "next_charge/amount"
                ]
            ),
            json!([
                terms.plan.id,
                terms.price,
                charge.map(|charge| charge.1.id),
                charge.map(|charge| charge.3)
            ]),
            "{subscription}"
        );
        if let Some((at, ..)) = charge {
            assert_about("the next charge", &subscription["next_charge"]["at"], at);
        }
    }
}

fn quotes(shop: &Shop, model: &Learner) {
    for (at, order) in model.orders.iter().enumerate().rev().take(6) {
        let quote = shop.quote(&json!({ "id": order.id }));
        let own = quote["amount"]
            .as_i64()
            .map(|amount| (order.id.as_str(), amount));
        let linked = quote["linked"].as_array().unwrap().iter().map(|linked| {
            (
                text(&linked["order_id"]),
                linked["amount"].as_i64().unwrap(),
            )
        });
        let expected = model
            .quote(at)
            .into_iter()
            .map(|(order, amount)| (model.orders[order].id.as_str(), amount));
        assert_eq!(
            own.into_iter().chain(linked).collect::<Vec<_>>(),
            expected.collect::<Vec<_>>(),
            "the quote of order {at}: {quote}"
        );
    }
}
