//! The right amount where purchases depend on each other. Every figure was worked out by hand.

mod access;
mod books;
mod old_rows;
mod renewals;
mod upgrades;

use chrono::Datelike;
use hanbeon::Timestamp;

use crate::support::*;

/// On 1 April at noon, so that a period has 30 days. `monthly` is 39,000 for 8 lessons.
fn shop_in_april() -> Shop {
    let shop = Shop::open();
    shop.pass_until(
        format!("{}-04-01T12:00:00+09:00", shop.now().year() + 1)
            .parse()
            .unwrap(),
    );
    for (id, price, lessons) in [
        ("light", 29_000, 4),
        ("plus", 59_000, 16),
        ("max", 99_000, 32),
    ] {
        shop.product(id, json!({ "kind": "subscription", "price": price, "lessons": lessons, "subject": "english" }));
    }
    shop.product("half-year", json!({ "kind": "lump_sum", "price": 199_000, "lessons": 8, "ticket_count": 6, "subject": "english" }));
    shop.product(
        "more",
        json!({ "kind": "extension", "price": 9_000, "valid_days": 30 }),
    );
    shop.api
        .put(
            "/v1/coupons/HALF",
            json!({ "percent_off": 50, "periods": 6 }),
        )
        .ok();
    shop
}

/// Such as `04-01`, in Seoul.
fn day(moment: &Value) -> String {
    let moment: Timestamp = time(moment);
    (moment + hours(9)).format("%m-%d").to_string()
}

impl Shop {
    /// Subscribes, and lets a few seconds pass so that no upgrade is for a whole period.
    fn join(&self, fields: Value) -> Value {
        let order = self.subscribe_with(&self.card("c1", "portone"), fields);
        self.pass(seconds(5));
        order
    }

    #[track_caller]
    fn upgrade_to(&self, plan: &str) -> Value {
        let order = self
            .on_subscription("plan", json!({ "product_id": plan }))
            .ok()["upgrade"]
            .clone();
        assert_eq!(order["status"], "paid");
        order
    }

    /// Gives the amount.
    #[track_caller]
    fn give_back(&self, order: &Value) -> Value {
        let refund = self.refund(order, json!({})).ok();
        self.settle();
        refund["amount"].clone()
    }

    /// The plan, and the next charge's plan, day and amount.
    fn terms(&self) -> String {
        let subscription = self.subscription();
        let next = &subscription["next_charge"];
        match next["product_id"].as_str() {
            Some(plan) => format!(
                "{}, then {plan} on {} for {}",
                text(&subscription["product_id"]),
                day(&next["at"]),
                next["amount"]
            ),
            None => format!("{}, then nothing", text(&subscription["product_id"])),
        }
    }

    fn take_lessons(&self, ticket: &Value, count: usize) {
        for number in 0..count {
            self.use_lesson(ticket, &format!("{}-{number}", id(ticket)))
                .ok();
        }
    }
}
