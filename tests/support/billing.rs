//! Cards and subscriptions, for each kind of billing key: `portone`, `portone_v1` or `toss`.

use super::*;

impl Shop {
    /// The buyer registers a card at the gateway. Gives the `payment_method` that names it.
    pub fn card(&self, customer: &str, kind: &str) -> Value {
        let issue = |body| {
            self.sandbox
                .http
                .post(&format!("/sandbox/{kind}/billing-keys"), body)
                .ok()
        };
        if kind == "portone_v1" {
            return json!({ "type": kind, "customer_uid": issue(json!({ "customer_id": customer }))["customer_uid"] });
        }
        let window = self
            .api
            .post(
                &format!("/v1/customers/{customer}/card-checkout"),
                json!({ "gateway": kind }),
            )
            .ok();
        let issued = issue(with(&window["checkout"], json!({ "device": "phone" })));
        match kind {
            "toss" => json!({ "type": kind, "auth_key": issued["authKey"] }),
            _ => json!({ "type": kind, "billing_key": issued["billingKey"] }),
        }
    }

    /// The card's issuer deletes its key.
    pub fn delete_at_gateway(&self, card: &Value) {
        let key = ["billing_key", "customer_uid", "auth_key"]
            .iter()
            .find_map(|field| card[field].as_str())
            .unwrap();
        self.sandbox.act(
            &format!("{}/billing-keys/{key}/delete", text(&card["type"])),
            json!({}),
        );
    }

    pub fn charge_to(&self, order: &Value, card: &Value) -> Reply {
        self.on_order(order, "charge", json!({ "payment_method": card }))
    }

    /// `c1` subscribes at noon in Seoul. Gives the paid order.
    #[track_caller]
    pub fn subscribe_by(&self, kind: &str) -> Value {
        self.pass_until_hour(12);
        self.subscribe_with(&self.card("c1", kind), json!({}))
    }

    #[track_caller]
    pub fn subscribe_with(&self, card: &Value, fields: Value) -> Value {
        let order = self
            .charge_to(&self.try_order("monthly", fields).ok(), card)
            .ok();
        assert_eq!(order["status"], "paid");
        self.settle();
        order
    }

    /// Goes to the next time that it is `hour` o'clock in Seoul.
    pub fn pass_until_hour(&self, hour: u32) {
        let today = (self.now() + hours(9))
            .date_naive()
            .and_hms_opt(hour, 0, 0)
            .unwrap()
            .and_utc()
            - hours(9);
        self.pass_until(if today > self.now() + seconds(5) {
            today
        } else {
            today + days(1)
        });
    }

    /// `c1`'s latest.
    pub fn subscription(&self) -> Value {
        self.held("subscriptions").pop().unwrap()
    }

    /// Acts on `c1`'s subscription, and waits for what follows at once.
    pub fn on_subscription(&self, action: &str, body: Value) -> Reply {
        let path = format!("/v1/subscriptions/{}/{action}", id(&self.subscription()));
        let reply = if action == "price" {
            self.api.put(&path, body)
        } else {
            self.api.post(&path, body)
        };
        self.settle();
        reply
    }

    pub fn add_card(&self, card: &Value, role: &str) -> Value {
        let added = self
            .api
            .post(
                "/v1/customers/c1/payment-methods",
                json!({ "payment_method": card, "role": role }),
            )
            .ok();
        self.settle();
        added
    }

    pub fn declines(&self, kind: &str, times: u32) {
        self.sandbox.fault_with(
            &format!("{kind}.charge"),
            "decline",
            json!({ "times": times }),
        );
    }

    /// The order id and the amount of each payment that a gateway has taken, and how much of it it keeps.
    pub fn captures(&self) -> Vec<(String, i64, i64)> {
        self.gateway_books()
            .into_iter()
            .map(|capture| (capture.order_id, capture.total, capture.kept))
            .collect()
    }

    /// How many payments the gateways have taken, and how much of them they keep.
    pub fn takings(&self) -> (usize, i64) {
        let captures = self.captures();
        (captures.len(), captures.iter().map(|(.., kept)| kept).sum())
    }

    /// Renewals that are open here, and schedules that are waiting at PortOne.
    pub fn planned(&self) -> (usize, usize) {
        let waiting = self
            .sandbox
            .schedules()
            .iter()
            .filter(|schedule| schedule["status"] == "SCHEDULED")
            .count();
        (
            self.db
                .count("orders WHERE period IS NOT NULL AND status IN ('scheduled', 'confirming')"),
            waiting,
        )
    }

    pub fn messages(&self) -> Vec<Value> {
        self.sandbox.http.list("/sandbox/solapi")
    }

    /// The kind of each `notice.due` event.
    pub fn notices(&self) -> Value {
        let events = self
            .api
            .list("/v1/events?limit=500")
            .into_iter()
            .filter(|event| event["type"] == "notice.due");
        events.map(|event| event["data"]["kind"].clone()).collect()
    }
}
