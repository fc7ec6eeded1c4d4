//! The test's hands on the sandbox: the buyer, the gateway's console and the faults.

use std::path::Path;

use super::{HANBEON, Http, Process, Value, command, each, id, json, text, until, with};

pub struct Sandbox {
    pub http: Http,
    /// The configuration that it printed.
    pub tables: toml::Table,
    _process: Process,
}

impl Sandbox {
    pub fn start(service_url: &str, live: bool, log: &Path) -> Self {
        let mut command = command(HANBEON);
        command
            .args([
                "sandbox",
                "--listen",
                "127.0.0.1:0",
                "--service",
                service_url,
            ])
            .args(live.then_some("--live"));
        let mut process = Process::start(&mut command, log);
        let tables = process.read_through("webhook_url").parse().unwrap();
        Self {
            http: Http::new(&process.url),
            tables,
            _process: process,
        }
    }

    /// PortOne's API, with its credentials.
    pub fn portone(&self) -> Http {
        self.http.with(
            "authorization",
            &format!(
                "PortOne {}",
                self.tables["portone"]["api_secret"].as_str().unwrap()
            ),
        )
    }

    /// Gives the statuses with which the resulting webhooks were answered.
    #[track_caller]
    pub fn act(&self, path: &str, body: Value) -> Value {
        each(
            self.http.post(&format!("/sandbox/{path}"), body).ok()["webhooks"]
                .as_array()
                .unwrap(),
            "status",
        )
    }

    #[track_caller]
    pub fn pay(&self, order: &Value) -> Value {
        self.pay_with(order, json!({}))
    }

    /// The buyer edits the checkout before paying.
    #[track_caller]
    pub fn pay_with(&self, order: &Value, edits: Value) -> Value {
        // A checkout of ours is held to its PG's rules. One that a test has made up is not.
        let device = order["checkout"].get("storeId").map(|_| "pc");
        let checkout = with(&order["checkout"], json!({ "device": device }));
        self.act("portone/pay", with(&checkout, edits))
    }

    /// The buyer pays, and the webhook is lost.
    pub fn pay_silently(&self, order: &Value, edits: Value) {
        self.fault("webhook", "lose");
        assert_eq!(self.pay_with(order, edits), json!([]));
    }

    #[track_caller]
    pub fn on_payment(&self, order: &Value, action: &str, body: Value) -> Value {
        self.act(
            &format!(
                "{}/payments/{}/{action}",
                text(&order["gateway"]),
                id(order)
            ),
            body,
        )
    }

    #[track_caller]
    pub fn notify(&self, order: &Value, event: &str) -> Value {
        self.on_payment(order, "notify", json!({ "event": event }))
    }

    /// The buyer edits Toss's request and finishes its window. Gives the body of the confirm.
    pub fn authenticate(&self, order: &Value, edits: Value) -> Value {
        let request = with(&order["checkout"]["request"], edits);
        let redirect = self
            .http
            .post(
                "/sandbox/toss/authenticate",
                with(&order["checkout"], json!({ "request": request })),
            )
            .ok();
        json!({ "payment_key": redirect["paymentKey"], "amount": redirect["amount"] })
    }

    /// What Toss holds for the order, over all payments that were made under its id.
    pub fn kept_by_toss(&self, order: &Value) -> i64 {
        let payments = self.http.list("/sandbox/toss/payments");
        let taken = |payment: &&Value| {
            payment["orderId"] == order["id"]
                && ["DONE", "PARTIAL_CANCELED"].contains(&text(&payment["status"]))
        };
        payments
            .iter()
            .filter(taken)
            .map(|payment| payment["balanceAmount"].as_i64().unwrap())
            .sum()
    }

    pub fn issue_key(&self, customer: &str) -> String {
        let issued = self.http.post(
            "/sandbox/portone/billing-keys",
            json!({ "customer": { "customerId": customer } }),
        );
        text(&issued.ok()["billingKey"]).to_owned()
    }

    /// The buyer registers a card or a wallet in PortOne's window, on a `pc` or a `phone`.
    #[track_caller]
    pub fn key_from(&self, checkout: &Value, device: &str) -> String {
        let request = with(checkout, json!({ "device": device }));
        text(
            &self
                .http
                .post("/sandbox/portone/billing-keys", request)
                .ok()["billingKey"],
        )
        .to_owned()
    }

    pub fn fault(&self, operation: &str, effect: &str) {
        self.fault_with(operation, effect, json!({}));
    }

    pub fn fault_with(&self, operation: &str, effect: &str, details: Value) {
        self.act(
            "faults",
            with(
                &details,
                json!({ "operation": operation, "effect": effect }),
            ),
        );
    }

    /// Every `operation` fails until [`Self::mend`].
    pub fn outage(&self, operation: &str) {
        self.fault_with(
            operation,
            "respond",
            json!({ "status": 503, "body": "upstream down", "times": 100_000 }),
        );
    }

    pub fn lose_all_webhooks(&self) {
        self.fault_with("webhook", "lose", json!({ "times": 100_000 }));
    }

    pub fn mend(&self) {
        self.http.delete("/sandbox/faults").ok();
    }

    pub fn release(&self) {
        self.http.post("/sandbox/release", json!({})).ok();
    }

    pub fn calls(&self, operation: &str) -> Vec<Value> {
        self.http
            .list("/sandbox/calls")
            .into_iter()
            .filter(|call| call["operation"] == operation)
            .collect()
    }

    #[track_caller]
    pub fn await_calls(&self, operation: &str, count: usize) {
        until(|| self.calls(operation).len() >= count);
    }

    /// How much of the order's payment has gone back.
    pub fn returned(&self, order: &Value) -> i64 {
        if order["gateway"] == "toss" {
            let payments = self.http.list("/sandbox/toss/payments");
            let payment = payments
                .iter()
                .rfind(|payment| payment["orderId"] == order["id"])
                .unwrap();
            return payment["totalAmount"].as_i64().unwrap()
                - payment["balanceAmount"].as_i64().unwrap();
        }
        let payments = self.http.list("/sandbox/portone/payments");
        payments
            .iter()
            .find(|payment| payment["id"] == order["id"])
            .unwrap()["amount"]["cancelled"]
            .as_i64()
            .unwrap()
    }

    pub fn schedules(&self) -> Vec<Value> {
        self.http.list("/sandbox/portone/schedules")
    }

    pub fn alerts(&self) -> Vec<String> {
        self.http
            .list("/sandbox/slack")
            .iter()
            .map(|message| text(&message["text"]).to_owned())
            .collect()
    }

    /// Asserts that there has been one alert, with all of `words`.
    #[track_caller]
    pub fn assert_one_alert(&self, words: &[&str]) {
        let alerts = self.alerts();
        assert!(
            matches!(&alerts[..], [alert] if words.iter().all(|word| alert.contains(word))),
            "{words:?} in {alerts:#?}"
        );
    }
}
