//! The ways that lessons are sold, alone and together. Every figure was worked out by hand.

mod bundles;
mod carry_over;
mod catalogue;
mod coupons;
mod endings;
mod holds;
mod journey;
mod lessons;
mod offline;
mod payment_requests;
mod price_changes;
mod seats;
mod trials;

use crate::support::*;

impl Shop {
    /// Changes some fields of a product.
    fn amend(&self, id: &str, fields: Value) {
        let mut product = self.api.get(&format!("/v1/products/{id}")).ok();
        for shown in ["id", "current_price", "seats_left"] {
            product.as_object_mut().unwrap().remove(shown);
        }
        self.product(id, with(&product, fields));
    }

    /// `ten`: 10 lessons of English in 90 days, for 50,000.
    fn stock_pack(&self) {
        let pack = json!({ "kind": "lesson_pack", "price": 50_000, "lessons": 10, "valid_days": 90, "subject": "english" });
        self.product("ten", pack);
    }

    /// Holds `c1`'s English until a day such as `04-21`.
    fn hold(&self, until: &str, more: Value) -> Reply {
        let hold = json!({ "learner_id": "c1", "subject": "english", "until": self.date(until) });
        let reply = self.keyed().post("/v1/holds", with(&hold, more));
        self.settle();
        reply
    }

    fn end_hold(&self, hold: &Value) -> Value {
        let ended = self
            .api
            .post(&format!("/v1/holds/{}/end", id(hold)), json!({}))
            .ok();
        self.settle();
        ended
    }

    /// Takes a lesson of `c1`'s English now, or books it for noon on a day.
    fn lesson(&self, id: &str, day: Option<&str>) -> Reply {
        let lesson = json!({ "subject": "english", "lesson_at": day.map(|day| self.noon_on(day)) });
        self.api
            .put(&format!("/v1/customers/c1/lessons/{id}"), lesson)
    }

    fn lessons(&self, count: usize) {
        for _ in 0..count {
            self.lesson(&format!("l{}", rand::random::<u32>()), None)
                .ok();
        }
    }

    /// Whether `c1` may use it, why not, and the lessons left.
    fn access(&self, query: &str) -> Value {
        let answer = self
            .api
            .get(&format!("/v1/customers/c1/access?{query}"))
            .ok();
        fields(&answer, ["allowed", "reason", "lessons_left"])
    }
}
