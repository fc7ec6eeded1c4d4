//! What buyers, operators, banks and time do. Any request may be refused or go unanswered.

use std::cell::RefCell;

use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use crate::support::*;

const CUSTOMERS: u32 = 24;
const WINDOWS: &[&str] = &["portone", "toss"];
const ALL: &[&str] = &["portone", "toss", "portone_v1"];

pub struct Deed {
    pub name: &'static str,
    pub weight: u32,
    pub gateways: &'static [&'static str],
    /// Those that it can lead to.
    pub calls: &'static [&'static str],
    pub play: fn(&mut Step),
}

#[rustfmt::skip]
pub const DEEDS: &[Deed] = &[
    Deed { name: "buy", weight: 24, gateways: WINDOWS, calls: &["get", "confirm", "confirm", "cancel"], play: buy },
    Deed { name: "pay in an old tab", weight: 3, gateways: WINDOWS, calls: &["get", "cancel"], play: pay_in_an_old_tab },
    Deed { name: "deposit", weight: 6, gateways: WINDOWS, calls: &["get", "confirm", "close_account"], play: deposit },
    Deed { name: "transfer for a receipt", weight: 7, gateways: WINDOWS, calls: &["issue_receipt", "cancel_receipt"], play: transfer },
    Deed { name: "overtake an inquiry", weight: 2, gateways: WINDOWS, calls: &["cancel"], play: overtake },
    Deed { name: "pay a seller", weight: 2, gateways: &["toss"], calls: &["payout"], play: pay_a_seller },
    Deed { name: "subscribe", weight: 12, gateways: ALL, calls: &["charge", "charge", "get", "schedule", "issue_key"], play: subscribe },
    Deed { name: "change a subscription", weight: 10, gateways: ALL, calls: &["charge", "schedule", "revoke_schedules"], play: change_subscription },
    Deed { name: "refund", weight: 14, gateways: ALL, calls: &["cancel", "cancel", "get"], play: refund },
    Deed { name: "cancel in the console", weight: 5, gateways: ALL, calls: &["get"], play: cancel_in_the_console },
    Deed { name: "take a lesson", weight: 3, gateways: ALL, calls: &["get"], play: take_a_lesson },
    Deed { name: "hold", weight: 4, gateways: ALL, calls: &["schedule", "revoke_schedules", "get"], play: hold },
    Deed { name: "work on an incident", weight: 5, gateways: ALL, calls: &["cancel", "get"], play: work_on_an_incident },
    Deed { name: "wait", weight: 10, gateways: ALL, calls: &["get", "list", "payout", "cancel"], play: wait },
    Deed { name: "wait for a renewal", weight: 6, gateways: ALL, calls: &["charge", "charge", "get", "schedule", "payout"], play: wait_for_a_renewal },
];

pub struct Step<'a> {
    pub shop: &'a Shop,
    pub rng: StdRng,
    pub gateway: &'static str,
    /// The order of each deposit that a bank has taken back.
    pub reversed: &'a RefCell<Vec<String>>,
}

pub fn set_up(shop: &Shop) {
    shop.pass_until_monday();
    shop.seller("kim", 80_000, true);
    shop.product(
        "free-of-vat",
        json!({ "kind": "course", "price": 33_333, "tax_free": true }),
    );
    shop.product(
        "premium",
        json!({ "kind": "subscription", "price": 59_000, "subject": "english", "lessons": 12, "trial_days": 3, "carry_over": 2 }),
    );
    shop.product("pack", json!({ "kind": "lesson_pack", "price": 50_000, "subject": "english", "lessons": 10, "valid_days": 60 }));
    shop.product(
        "class",
        json!({ "kind": "course", "price": 70_000, "capacity": 3 }),
    );
    shop.product(
        "both",
        json!({ "kind": "bundle", "price": 88_000, "includes": ["class", "free-of-vat"] }),
    );
    shop.api
        .put(
            "/v1/coupons/TEN",
            json!({ "percent_off": 10, "max_redemptions": 8, "periods": 2 }),
        )
        .ok();
    (0..CUSTOMERS).for_each(|n| shop.customer(&format!("s{n}")));
}

fn bank_account() -> Value {
    json!({ "bank": "088", "number": ACCOUNT_NUMBER, "holder": "테스트" })
}

impl Step<'_> {
    fn one_of<T: Clone>(&mut self, all: &[T]) -> T {
        all.choose(&mut self.rng).unwrap().clone()
    }

    /// One of the last few rows, if there is any.
    fn recent<const N: usize>(&mut self, columns: [&str; N], from: &str) -> Option<[String; N]> {
        let (rows, back) = (
            self.shop.db.rows(columns, from),
            self.rng.random_range(0..6),
        );
        rows.iter().rev().cycle().nth(back).cloned()
    }

    fn is_at_gateway(&self) -> String {
        format!("REPLACE(gateway, '_billing', '') = '{}'", self.gateway)
    }

    fn order(&mut self, products: &str, fields: Value) -> Option<Value> {
        let (customer, coupon) = (
            self.rng.random_range(0..CUSTOMERS),
            self.rng.random_ratio(1, 6).then_some("TEN"),
        );
        let fields = with(
            &fields,
            json!({
                "customer_id": format!("s{customer}"),
                "coupon": coupon,
                "gateway": self.gateway.trim_end_matches("_v1"),
            }),
        );
        Some(self.shop.try_order(products, fields))
            .filter(|reply| reply.status == 201)
            .map(|reply| reply.body)
    }

    fn at_gateway(&self, order_id: &str, action: &str, body: Value) -> bool {
        self.shop
            .sandbox
            .http
            .post(
                &format!("/sandbox/{}/payments/{order_id}/{action}", self.gateway),
                body,
            )
            .status
            == 200
    }

    /// Goes through the window, and comes back `clicks` times at once.
    fn pay(&self, order: &Value, amount: &Value, clicks: usize) {
        let (shop, mut redirect) = (self.shop, json!({}));
        if self.gateway == "toss" {
            redirect = shop.sandbox.authenticate(
                order,
                json!({
                    "amount": { "currency": "KRW", "value": amount },
                    "taxFreeAmount": order["tax_free_amount"].as_i64().min(amount.as_i64()),
                }),
            );
        } else {
            shop.sandbox.http.post(
                "/sandbox/portone/pay",
                with(&order["checkout"], json!({ "totalAmount": amount })),
            );
        }
        at_once(clicks, |_| shop.confirm(order, &redirect));
    }

    fn card(&self, customer: &str) -> Option<Value> {
        if self.gateway == "portone_v1" {
            return Some(self.shop.card(customer, self.gateway));
        }
        let window = self
            .shop
            .api
            .post(
                &format!("/v1/customers/{customer}/card-checkout"),
                json!({ "gateway": self.gateway }),
            )
            .body;
        let issued = self
            .shop
            .sandbox
            .http
            .post(
                &format!("/sandbox/{}/billing-keys", self.gateway),
                window.get("checkout")?.clone(),
            )
            .ok();
        Some(match self.gateway {
            "toss" => json!({ "type": "toss", "auth_key": issued["authKey"] }),
            _ => json!({ "type": "portone", "billing_key": issued["billingKey"] }),
        })
    }

    fn virtual_account(&mut self) -> Option<Value> {
        let product = self.one_of(&["rust", "package", "kim", "class"]);
        let order = self.order(product, json!({ "method": "virtual_account" }))?;
        self.pay(&order, &order["amount"], 1);
        Some(order)
    }
}

fn buy(step: &mut Step) {
    let products = step.one_of(&[
        "rust",
        "sql",
        "package",
        "package",
        "trial",
        "kim",
        "kim",
        "sql free-of-vat",
        "pack",
        "class",
        "both",
    ]);
    let Some(order) = step.order(products, json!({})) else {
        return;
    };
    match step.rng.random_range(0..10) {
        0 => step.pay(&order, &json!(1_000), 1),
        1 => drop(step.shop.on_order(&order, "abandon", json!({}))),
        2 => {}
        3 => step.pay(&order, &order["amount"], 0),
        4 => std::thread::scope(|threads| {
            let shop = step.shop;
            let order = &order;
            threads.spawn(move || shop.on_order(order, "abandon", json!({})));
            step.pay(order, &order["amount"], 1);
        }),
        5 | 6 => step.pay(&order, &order["amount"], 3),
        _ => step.pay(&order, &order["amount"], 1),
    }
}

/// Its order has been abandoned, or a newer one has been paid.
fn pay_in_an_old_tab(step: &mut Step) {
    let Some(old) = step.order("package", json!({})) else {
        return;
    };
    let newer = step.shop.try_order(
        "package",
        json!({ "customer_id": old["customer_id"], "gateway": step.gateway }),
    );
    if newer.status == 201 {
        step.pay(&newer.body, &newer.body["amount"], 1);
    }
    step.pay(&old, &old["amount"], 1);
}

fn deposit(step: &mut Step) {
    let Some(order) = step.virtual_account() else {
        return;
    };
    // A bank reverses a deposit within minutes.
    for action in step.one_of(&[
        &[][..],
        &["deposit"],
        &["deposit"],
        &["deposit", "reverse"],
        &["deposit", "reverse", "deposit"],
    ]) {
        if step.at_gateway(id(&order), action, json!({})) && *action == "reverse" {
            step.reversed.borrow_mut().push(id(&order).to_owned());
        }
    }
}

/// And sometimes takes part of it back once the receipt is issued.
fn transfer(step: &mut Step) {
    let products = step.one_of(&["rust", "package", "sql free-of-vat"]);
    let number = (step.rng.random_bool(0.7))
        .then(|| json!({ "purpose": "personal", "number": RECEIPT_NUMBER }));
    let Some(order) = step.order(
        products,
        json!({ "method": "transfer", "cash_receipt": number }),
    ) else {
        return;
    };
    step.pay(&order, &order["amount"], 1);
    if step.rng.random_bool(0.2) {
        step.at_gateway(id(&order), "cash-receipt", json!({}));
    }
    step.shop.try_pass(minutes(11));
    if step.rng.random_bool(0.5) {
        step.shop.refund(&order, json!({ "amount": 7_000 }));
        step.shop.try_pass(minutes(1));
    }
}

/// One process reads "unpaid", another books the deposit, and then the first one commits.
fn overtake(step: &mut Step) {
    let (shop, operation) = (step.shop, format!("{}.get", step.gateway));
    let Some(order) = step.virtual_account() else {
        return;
    };
    let mut other = shop.spawn_server();
    shop.sandbox.mend();
    shop.sandbox
        .fault_with(&operation, "hold_reply", json!({ "order_id": order["id"] }));
    std::thread::scope(|threads| {
        let slow = threads.spawn(|| {
            Http::new(&other.url)
                .bearer(API_KEY)
                .post(&format!("/v1/orders/{}/sync", id(&order)), json!({}))
        });
        until(|| slow.is_finished() || shop.sandbox.http.get("/sandbox/held").ok()["calls"] != 0);
        step.at_gateway(id(&order), "deposit", json!({}));
        shop.sandbox.mend();
        shop.sandbox.release();
    });
    other.terminate();
    assert!(other.wait().success());
}

fn subscribe(step: &mut Step) {
    let plan = step.one_of(&["monthly", "monthly", "premium"]);
    let Some(order) = step.order(plan, json!({})) else {
        return;
    };
    let Some(card) = step.card(text(&order["customer_id"])) else {
        return;
    };
    at_once(step.rng.random_range(1..=2), |_| {
        step.shop.charge_to(&order, &card)
    });
    // Having heard nothing, the buyer tries again.
    step.shop.charge_to(&order, &card);
}

fn change_subscription(step: &mut Step) {
    let Some([id, customer, card_id]) = step.recent(
        ["id", "customer_id", "payment_method_id"],
        "subscriptions WHERE status <> 'canceled' ORDER BY created_at",
    ) else {
        return;
    };
    let (api, path, card) = (
        &step.shop.api,
        format!("/v1/subscriptions/{id}"),
        step.card(&customer),
    );
    let post = |action: &str, body| drop(api.post(&format!("{path}/{action}"), body));
    match step.rng.random_range(0..15) {
        0 => post(
            "cancel",
            json!({ "immediately": step.rng.random_bool(0.3) }),
        ),
        1 => post("pause", json!({ "until": step.shop.now() + days(40) })),
        2 => ["resume", "undo-cancel"]
            .into_iter()
            .for_each(|action| post(action, json!({}))),
        3 => post("pay", json!({})),
        4 | 5 => post("payment-method", json!({ "payment_method": card })),
        6 => drop(api.post(
            &format!("/v1/customers/{customer}/payment-methods"),
            json!({ "payment_method": card, "role": "backup" }),
        )),
        7 | 8 => post(
            "plan",
            json!({ "product_id": step.one_of(&["premium", "monthly"]) }),
        ),
        9 => {
            api.put(&format!("{path}/price"), json!({ "price": 61_000 }));
            post("consent", json!({ "amount": 61_000 }));
        }
        10 => post(
            "billing-date",
            json!({ "at": step.shop.now() + days(3), "reason": "요청" }),
        ),
        11 => post("coupon", json!({ "coupon": "TEN" })),
        12 => post("consent", json!({ "amount": 59_000 })),
        13 => post("restart", json!({ "payment_method": card })),
        _ => drop(api.delete(&format!(
            "/v1/customers/{customer}/payment-methods/{card_id}"
        ))),
    }
}

fn refund(step: &mut Step) {
    let paid = format!(
        "payments WHERE decision = 'granted' AND \
         refunded_amount < amount AND {} ORDER BY created_at",
        step.is_at_gateway()
    );
    let Some([id, amount, method]) = step.recent(["order_id", "amount", "method"], &paid) else {
        return;
    };
    let (amount, account) = (
        amount.parse::<i64>().unwrap(),
        json!({ "bank_account": (method == "virtual_account").then(bank_account) }),
    );
    let asked = step.one_of(&[
        json!({}),
        json!({}),
        json!({ "amount": 1_000 }),
        json!({ "amount": amount * 6 / 10 }),
        json!({ "amount": amount, "end_access": true }),
    ]);
    at_once(step.rng.random_range(1..=2), |_| {
        step.shop
            .refund(&json!({ "id": id }), with(&asked, account.clone()))
    });
}

fn cancel_in_the_console(step: &mut Step) {
    let taken = format!(
        "payments WHERE refunded_amount < amount AND {} ORDER BY created_at",
        step.is_at_gateway()
    );
    let Some([id]) = step.recent(["order_id"], &taken) else {
        return;
    };
    let form = step.one_of(&[
        json!({}),
        json!({ "amount": 1_000 }),
        json!({ "amount": 2_000, "pending": true }),
    ]);
    if step.at_gateway(&id, "cancel", form.clone()) && form["pending"] == true {
        let status = step.one_of(&["SUCCEEDED", "FAILED"]);
        step.at_gateway(&id, "finish-cancel", json!({ "status": status }));
    }
}

fn take_a_lesson(step: &mut Step) {
    let Some([id]) = step.recent(
        ["id"],
        "grants WHERE kind = 'ticket' AND previous_id IS NULL ORDER BY created_at",
    ) else {
        return;
    };
    step.shop
        .use_lesson(&json!({ "id": id }), &step.rng.random::<u16>().to_string());
}

/// Books a lesson that the hold will cancel, and sometimes thinks better of the hold.
fn hold(step: &mut Step) {
    let tickets = "grants WHERE kind = 'ticket' AND revoked_at IS NULL ORDER BY created_at";
    let Some([learner, subject]) = step.recent(["learner_id", "subject"], tickets) else {
        return;
    };
    let (shop, lesson) = (step.shop, step.rng.random::<u16>());
    shop.api.put(
        &format!("/v1/customers/{learner}/lessons/{lesson}"),
        json!({ "subject": subject, "lesson_at": shop.now() + days(2) }),
    );
    let asked = json!({ "learner_id": learner, "subject": subject, "until": shop.now() + days(5), "reason": "요청" });
    let placed = shop.keyed().post("/v1/holds", asked);
    if placed.status == 201 && step.rng.random_bool(0.4) {
        shop.api
            .post(&format!("/v1/holds/{}/end", id(&placed.body)), json!({}));
    }
}

fn work_on_an_incident(step: &mut Step) {
    let Some([id, cause, subject]) = step.recent(
        ["id", "cause", "subject"],
        "incidents WHERE resolved_at IS NULL AND cause <> 'partial_cancel' ORDER BY opened_at",
    ) else {
        return;
    };
    let (path, body) = match (cause.as_str(), step.rng.random_range(0..4)) {
        ("refund_stalled", 0) => (
            format!("refunds/{subject}/transfer"),
            json!({ "reference": id }),
        ),
        ("refund_stalled", 1) => (
            format!("refunds/{subject}/withdraw"),
            json!({ "reason": "합의" }),
        ),
        ("refund_stalled", 2) => (
            format!("refunds/{subject}/retry"),
            json!({ "bank_account": bank_account() }),
        ),
        ("payout_failed", _) => (format!("statements/{subject}/retry"), json!({})),
        ("renewal_failed", _) => (format!("subscriptions/{subject}/pay"), json!({})),
        _ => (format!("incidents/{id}/retry"), json!({})),
    };
    step.shop.api.post(&format!("/v1/{path}"), body);
}

fn pay_a_seller(step: &mut Step) {
    if let Some(order) = step.order("kim", json!({})) {
        step.pay(&order, &order["amount"], 1);
    }
    for _ in 0..3 {
        let half_past_ten_in_seoul = (step.shop.today() + days(1))
            .and_hms_opt(1, 30, 0)
            .unwrap()
            .and_utc();
        step.shop.try_pass(half_past_ten_in_seoul - step.shop.now());
    }
}

fn wait(step: &mut Step) {
    let span = step.one_of(&[
        minutes(2),
        minutes(6),
        minutes(20),
        hours(2),
        days(1),
        days(1),
        days(3),
    ]);
    step.shop.try_pass(span);
}

fn wait_for_a_renewal(step: &mut Step) {
    let mut renewals = step.shop.api.get("/v1/orders?status=scheduled").body["data"]
        .as_array()
        .cloned()
        .unwrap_or_default();
    renewals.retain(|renewal| step.gateway.starts_with(text(&renewal["gateway"])));
    if let Some(due) = renewals
        .iter()
        .map(|renewal| time(&renewal["due_at"]))
        .min()
    {
        step.shop.try_pass((due - step.shop.now()).max(seconds(1)));
    }
}
