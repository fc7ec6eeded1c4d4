//! What the model's learner can buy. All of it is of one subject.

use crate::support::*;

#[derive(Debug, PartialEq)]
pub struct Offer {
    pub id: &'static str,
    pub price: i64,
    pub lessons: i64,
    /// A package's months, or a pack's or an extension's days.
    pub length: i64,
    pub policy: &'static str,
}

pub const TRIAL_LESSONS: i64 = 2;

impl Offer {
    pub fn carry_over(&self) -> i64 {
        match self.id {
            "quarter" => 1,
            "monthly" | "native" => 2,
            "plus" => 5,
            _ => 0,
        }
    }

    pub fn trial_days(&self) -> Option<i64> {
        (self.id == "native").then_some(10)
    }
}

const fn offer(
    id: &'static str,
    price: i64,
    lessons: i64,
    length: i64,
    policy: &'static str,
) -> Offer {
    Offer {
        id,
        price,
        lessons,
        length,
        policy,
    }
}

pub const PLANS: &[Offer] = &[
    offer("light", 29_000, 4, 1, "lessons"),
    offer("monthly", 39_000, 8, 1, "lessons"),
    offer("native", 49_000, 8, 1, "lessons"),
    offer("plus", 59_000, 16, 1, "lessons"),
    offer("max", 99_000, 32, 1, "tuition"),
];
pub const PACKAGES: &[Offer] = &[
    offer("quarter", 100_000, 4, 3, "lessons"),
    offer("term", 120_000, 8, 2, "tuition"),
];
pub const PACKS: &[Offer] = &[
    offer("ten", 50_000, 10, 45, "lessons"),
    offer("five", 30_000, 5, 30, "tuition"),
];
pub const EXTENSIONS: &[Offer] = &[
    offer("ten-more", 9_000, 0, 10, "course"),
    offer("twenty-more", 15_000, 0, 20, "remote"),
];

#[derive(Debug)]
pub struct Coupon {
    pub code: &'static str,
    pub periods: i64,
    /// The one plan that it is for, if it is not for all.
    pub only: Option<&'static str>,
    pub lowered: fn(i64) -> i64,
}

pub const COUPONS: &[Coupon] = &[
    Coupon {
        code: "HALF",
        periods: 3,
        only: None,
        lowered: |price| price - price / 2,
    },
    Coupon {
        code: "MONTHLY",
        periods: 4,
        only: Some("monthly"),
        lowered: |price| price - 5_000,
    },
    Coupon {
        code: "FREE",
        periods: 1,
        only: None,
        lowered: |_| 0,
    },
];

impl Coupon {
    pub fn covers(&self, plan: &Offer) -> bool {
        self.only.is_none_or(|id| id == plan.id)
    }
}

pub fn put(shop: &Shop, offer: &Offer, more: Value) {
    let own = match offer {
        _ if PLANS.contains(offer) => json!({
            "kind": "subscription", "lessons": offer.lessons,
            "trial_days": offer.trial_days(), "trial_lessons": offer.trial_days().map(|_| TRIAL_LESSONS),
        }),
        _ if PACKS.contains(offer) => {
            json!({ "kind": "lesson_pack", "lessons": offer.lessons, "valid_days": offer.length })
        }
        _ if PACKAGES.contains(offer) => {
            json!({ "kind": "lump_sum", "lessons": offer.lessons, "ticket_count": offer.length })
        }
        _ => json!({ "kind": "extension", "valid_days": offer.length }),
    };
    let shared = json!({ "price": offer.price, "subject": "english", "refund_policy": offer.policy, "carry_over": offer.carry_over() });
    shop.product(offer.id, with(&with(&shared, own), more));
}

pub fn stock(shop: &Shop) {
    for offer in [PLANS, PACKAGES, PACKS, EXTENSIONS].into_iter().flatten() {
        put(shop, offer, json!({}));
    }
    shop.api
        .put("/v1/coupons/FREE", json!({ "percent_off": 100 }))
        .ok();
    shop.api
        .put(
            "/v1/coupons/HALF",
            json!({ "percent_off": 50, "periods": 3 }),
        )
        .ok();
    shop.api
        .put(
            "/v1/coupons/MONTHLY",
            json!({ "amount_off": 5_000, "periods": 4, "product_ids": ["monthly"] }),
        )
        .ok();
}
