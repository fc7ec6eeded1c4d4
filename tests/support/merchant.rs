//! What the merchant's app does with a shop.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hmac::{Hmac, KeyInit, Mac};

use super::shop::PHONE;
use super::{Http, Reply, Shop, Value, each, id, json, text, time, with};

impl Shop {
    pub fn stock(&self) {
        self.product("rust", json!({ "kind": "course", "price": 100_000 }));
        self.product("sql", json!({ "kind": "course", "price": 50_000 }));
        self.product(
            "monthly",
            json!({ "kind": "subscription", "price": 39_000, "subject": "english", "lessons": 8 }),
        );
        self.product(
            "package",
            json!({
                "kind": "lump_sum",
                "price": 90_000,
                "subject": "japanese",
                "lessons": 2,
                "ticket_count": 3,
            }),
        );
        self.product(
            "trial",
            json!({ "kind": "trial", "price": 5_000, "subject": "english" }),
        );
        self.customer("c1");
        self.customer("c2");
    }

    #[track_caller]
    pub fn product(&self, id: &str, fields: Value) {
        self.api
            .put(
                &format!("/v1/products/{id}"),
                with(&json!({ "name": format!("상품 {id}") }), fields),
            )
            .ok();
    }

    pub fn customer(&self, id: &str) {
        self.api
            .put(
                &format!("/v1/customers/{id}"),
                json!({ "name": "테스트", "email": "buyer@example.com", "phone": PHONE }),
            )
            .ok();
    }

    /// The API under a new idempotency key.
    pub fn keyed(&self) -> Http {
        self.api
            .with("idempotency-key", &rand::random::<u64>().to_string())
    }

    /// `products` are separated by spaces. The customer is `c1` unless `fields` says otherwise.
    pub fn try_order(&self, products: &str, fields: Value) -> Reply {
        let items: Vec<_> = products
            .split(' ')
            .map(|product| json!({ "product_id": product }))
            .collect();
        self.keyed().post(
            "/v1/orders",
            with(&json!({ "customer_id": "c1", "items": items }), fields),
        )
    }

    #[track_caller]
    pub fn order(&self, products: &str) -> Value {
        self.try_order(products, json!({})).ok()
    }

    #[track_caller]
    pub fn buy(&self, products: &str) -> Value {
        self.buy_with(products, json!({}))
    }

    #[track_caller]
    pub fn buy_with(&self, products: &str, fields: Value) -> Value {
        let order = self.try_order(products, fields).ok();
        assert_eq!(self.pay(&order)["status"], "paid");
        order
    }

    #[track_caller]
    pub fn order_at(&self, gateway: &str, products: &str) -> Value {
        self.try_order(products, json!({ "gateway": gateway })).ok()
    }

    /// The buyer goes through the order's own gateway. Gives the order as it is then.
    #[track_caller]
    pub fn pay(&self, order: &Value) -> Value {
        if order["gateway"] == "toss" {
            return self
                .confirm(order, &self.sandbox.authenticate(order, json!({})))
                .ok();
        }
        self.sandbox.pay(order);
        self.get(order)
    }

    pub fn confirm(&self, order: &Value, redirect: &Value) -> Reply {
        self.on_order(order, "confirm", redirect.clone())
    }

    pub fn on_order(&self, order: &Value, action: &str, body: Value) -> Reply {
        self.api
            .post(&format!("/v1/orders/{}/{action}", id(order)), body)
    }

    pub fn charge(&self, order: &Value, billing_key: &str) -> Reply {
        self.on_order(
            order,
            "charge",
            json!({ "payment_method": { "type": "portone", "billing_key": billing_key } }),
        )
    }

    /// Gives the paid order, once its renewal has been registered.
    #[track_caller]
    pub fn subscribe(&self) -> Value {
        let order = self
            .charge(&self.order("monthly"), &self.sandbox.issue_key("c1"))
            .ok();
        assert_eq!(order["status"], "paid");
        self.settle();
        order
    }

    /// The one renewal that is waiting.
    #[track_caller]
    pub fn renewal(&self) -> Value {
        let [renewal] = self
            .api
            .list("/v1/orders?status=scheduled")
            .try_into()
            .unwrap();
        renewal
    }

    /// Lets the waiting renewal fall due, and gives it as it is then.
    #[track_caller]
    pub fn renew(&self) -> Value {
        let renewal = self.renewal();
        self.pass_until(time(&renewal["due_at"]));
        self.get(&renewal)
    }

    #[track_caller]
    pub fn get(&self, order: &Value) -> Value {
        self.api.get(&format!("/v1/orders/{}", id(order))).ok()
    }

    /// Such as `paid`, or `failed (expired)`.
    #[track_caller]
    pub fn status(&self, order: &Value) -> String {
        let order = self.get(order);
        let why = order["failure"]["code"]
            .as_str()
            .map(|code| format!(" ({code})"));
        format!("{}{}", text(&order["status"]), why.unwrap_or_default())
    }

    /// `c1`'s entitlements of one kind.
    pub fn held(&self, kind: &str) -> Vec<Value> {
        self.held_by("c1", kind)
    }

    pub fn held_by(&self, learner: &str, kind: &str) -> Vec<Value> {
        self.api
            .get(&format!("/v1/customers/{learner}/entitlements"))
            .ok()[kind]
            .as_array()
            .unwrap()
            .clone()
    }

    pub fn statuses(&self, kind: &str) -> Value {
        each(&self.held(kind), "status")
    }

    pub fn quote(&self, order: &Value) -> Value {
        self.api
            .get(&format!("/v1/orders/{}/refund-quote", id(order)))
            .ok()
    }

    /// By policy, or manual if `fields` has an `amount`.
    pub fn refund(&self, order: &Value, fields: Value) -> Reply {
        let mode = match fields.get("amount") {
            Some(_) => json!({ "mode": "manual", "reason": "보상" }),
            None => json!({ "mode": "policy" }),
        };
        self.keyed().post(
            &format!("/v1/orders/{}/refunds", id(order)),
            with(&mode, fields),
        )
    }

    pub fn on_refund(&self, refund: &Value, action: &str, body: Value) -> Reply {
        self.api
            .post(&format!("/v1/refunds/{}/{action}", id(refund)), body)
    }

    pub fn progress(&self, product: &str, percent: u8) -> Reply {
        self.api.put(
            &format!("/v1/customers/c1/enrollments/{product}/progress"),
            json!({ "percent": percent }),
        )
    }

    pub fn use_lesson(&self, ticket: &Value, lesson: &str) -> Reply {
        self.api.put(
            &format!("/v1/tickets/{}/lessons/{lesson}", id(ticket)),
            json!({}),
        )
    }

    pub fn refunds(&self, order: &Value) -> Vec<Value> {
        self.api.list(&format!("/v1/orders/{}/refunds", id(order)))
    }

    pub fn incidents(&self) -> Vec<Value> {
        self.api.list("/v1/incidents?status=open")
    }

    /// Runs the action of the one open incident, which must have this cause.
    #[track_caller]
    pub fn retry_incident(&self, cause: &str) {
        let open = self.incidents();
        assert_eq!(each(&open, "cause"), json!([cause]));
        self.api
            .post(&format!("/v1/incidents/{}/retry", id(&open[0])), json!({}))
            .ok();
        self.settle();
    }

    pub fn event_types(&self) -> Value {
        each(&self.api.list("/v1/events"), "type")
    }

    /// Posts `body` to `server` as PortOne would have `age` seconds ago.
    pub fn signed_webhook(&self, server: &str, message_id: &str, age: i64, body: &str) -> Reply {
        let secret = self.sandbox.tables["portone"]["webhook_secrets"][0]
            .as_str()
            .unwrap();
        let key = BASE64_STANDARD
            .decode(secret.trim_start_matches("whsec_"))
            .unwrap();
        let sent = (chrono::Utc::now().timestamp() - age).to_string();
        let mac = Hmac::<sha2::Sha256>::new_from_slice(&key)
            .unwrap()
            .chain_update(format!("{message_id}.{sent}.{body}"));
        let signature = format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes()));
        let http = Http::new(server)
            .with("webhook-id", message_id)
            .with("webhook-timestamp", &sent);
        http.with("webhook-signature", &signature).send(
            "POST",
            "/webhooks/portone?userId=c2&productId=sql",
            body.as_bytes(),
        )
    }

    /// Tells `server` that the order is paid, and gives its answer's status.
    pub fn paid_webhook(&self, server: &str, message_id: &str, order: &Value) -> u16 {
        let body = json!({ "type": "Transaction.Paid", "data": { "paymentId": order["id"] } });
        self.signed_webhook(server, message_id, 0, &body.to_string())
            .status
    }
}
