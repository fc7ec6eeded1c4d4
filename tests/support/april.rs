//! A shop whose days are known, for tests whose dates and amounts are worked out by hand.

use chrono::Datelike;
use hanbeon::Timestamp;

use super::*;

/// On 1 April at noon, so that a period has 30 days. `monthly` is 39,000 for 8 lessons.
pub fn shop_in_april() -> Shop {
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
pub fn day(moment: &Value) -> String {
    let moment: Timestamp = time(moment);
    (moment + hours(9)).format("%m-%d").to_string()
}

impl Shop {
    /// Noon in Seoul on a day of this year, such as `04-11`.
    pub fn noon_on(&self, day: &str) -> Timestamp {
        format!("{}T12:00:00+09:00", self.date(day))
            .parse()
            .unwrap()
    }

    /// A day such as `04-11` with this year before it.
    pub fn date(&self, day: &str) -> String {
        format!("{}-{day}", self.today().year())
    }

    /// To one o'clock, so that what falls due at noon has happened.
    pub fn go_to(&self, day: &str) {
        self.pass_until(self.noon_on(day) + minutes(1));
        self.pass(minutes(59));
    }

    /// The days of each of `c1`'s tickets that is in force, and its lessons: `04-01..05-01 6/8`.
    pub fn tickets(&self) -> Vec<String> {
        let mut tickets = self.held("tickets");
        tickets.retain(|ticket| ticket["status"] != "revoked");
        let show = |ticket: &Value| {
            let (from, until) = (day(&ticket["valid_from"]), day(&ticket["valid_until"]));
            format!(
                "{from}..{until} {}/{}",
                ticket["lessons_left"], ticket["lessons"]
            )
        };
        tickets.iter().map(show).collect()
    }

    /// The `data` of each event of this type.
    pub fn events(&self, event_type: &str) -> Vec<Value> {
        let events = self.api.list("/v1/events?limit=500").into_iter();
        let wanted = events.filter(|event| event["type"] == event_type);
        wanted.map(|event| event["data"].clone()).collect()
    }

    /// Subscribes, and lets a few seconds pass so that no upgrade is for a whole period.
    pub fn join(&self, fields: Value) -> Value {
        let order = self.subscribe_with(&self.card("c1", "portone"), fields);
        self.pass(seconds(5));
        order
    }

    #[track_caller]
    pub fn upgrade_to(&self, plan: &str) -> Value {
        let order = self
            .on_subscription("plan", json!({ "product_id": plan }))
            .ok()["upgrade"]
            .clone();
        assert_eq!(order["status"], "paid");
        order
    }

    /// Gives the amount.
    #[track_caller]
    pub fn give_back(&self, order: &Value) -> Value {
        let refund = self.refund(order, json!({})).ok();
        self.settle();
        refund["amount"].clone()
    }

    /// The plan, and the next charge's plan, day and amount.
    pub fn terms(&self) -> String {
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

    pub fn take_lessons(&self, ticket: &Value, count: usize) {
        for number in 0..count {
            self.use_lesson(ticket, &format!("{}-{number}", id(ticket)))
                .ok();
        }
    }
}
