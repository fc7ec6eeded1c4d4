//! The system that a merchant is moving away from.

use chrono::{Days, NaiveDate};

use super::{Shop, Value, hours, json, text};

pub struct Subscriber {
    pub id: String,
    pub kind: &'static str,
    pub key: String,
    pub paid_through: NaiveDate,
}

impl Subscriber {
    pub fn row(&self) -> Value {
        json!({
            "customer_id": self.id,
            "product_id": "monthly",
            "price": 33_000,
            "billing_key": self.key,
            "paid_through": self.paid_through,
            "key_kind": self.kind,
            "name": "테스트",
            "phone": super::shop::PHONE,
            "email": "buyer@example.com",
        })
    }
}

impl Shop {
    /// The old system's subscriber, at 33,000 won, whose next charge it has booked.
    pub fn old_subscriber(&self, id: &str, kind: &'static str, days_left: u64) -> Subscriber {
        let key = match kind {
            "portone" => self.sandbox.issue_key(id),
            _ => text(&self.card(id, kind)["customer_uid"]).to_owned(),
        };
        let subscriber = Subscriber {
            id: id.into(),
            kind,
            key,
            paid_through: self.today() + Days::new(days_left),
        };
        self.old_schedule(&subscriber, &format!("old-{id}-2"));
        subscriber
    }

    /// At 09:00 on the day after the last one that is paid for.
    pub fn old_schedule(&self, subscriber: &Subscriber, payment_id: &str) {
        let at = subscriber
            .paid_through
            .and_hms_opt(0, 0, 0)
            .unwrap()
            .and_utc()
            + hours(24);
        if subscriber.kind == "portone" {
            let body = json!({ "payment": old_charge(subscriber), "timeToPay": at });
            self.sandbox
                .portone()
                .post(&format!("/payments/{payment_id}/schedule"), body)
                .ok();
            return;
        }
        let (http, keys) = (&self.sandbox.http, &self.sandbox.tables["portone_v1"]);
        let token = http
            .post(
                "/iamport/users/getToken",
                json!({ "imp_key": keys["api_key"], "imp_secret": keys["api_secret"] }),
            )
            .ok();
        let schedule = json!({
            "merchant_uid": payment_id,
            "schedule_at": at.timestamp(),
            "amount": 33_000,
            "currency": "KRW",
            "name": "구독",
        });
        let body = json!({ "customer_uid": subscriber.key, "schedules": [schedule] });
        assert_eq!(
            http.bearer(text(&token["response"]["access_token"]))
                .post("/iamport/subscribe/payments/schedule", body)
                .ok()["code"],
            0
        );
    }

    /// The old system charges now.
    pub fn old_payment(&self, subscriber: &Subscriber, payment_id: &str) {
        if subscriber.kind == "portone" {
            self.sandbox
                .portone()
                .post(
                    &format!("/payments/{payment_id}/billing-key"),
                    old_charge(subscriber),
                )
                .ok();
        } else {
            self.sandbox.act(
                "portone_v1/pay",
                json!({
                    "merchant_uid": payment_id,
                    "amount": 33_000,
                    "customer_uid": subscriber.key,
                }),
            );
        }
        self.settle();
    }

    /// How many of its schedules are still waiting.
    pub fn old_schedules_waiting(&self) -> usize {
        let v2 =
            self.sandbox.schedules().into_iter().filter(|it| {
                it["status"] == "SCHEDULED" && text(&it["paymentId"]).starts_with("old-")
            });
        v2.count()
            + self
                .sandbox
                .http
                .list("/sandbox/portone_v1/schedules")
                .iter()
                .filter(|it| it["schedule_status"] == "scheduled")
                .count()
    }

    /// A CSV with every field of any of `rows`.
    pub fn sheet(&self, rows: &[Value]) -> String {
        let columns: std::collections::BTreeSet<_> = rows
            .iter()
            .flat_map(|row| row.as_object().unwrap().keys())
            .collect();
        let mut csv = csv::Writer::from_writer(Vec::new());
        csv.write_record(&columns).unwrap();
        for row in rows {
            let cell = |column: &&String| match &row[column.as_str()] {
                Value::Null => String::new(),
                Value::String(text) => text.clone(),
                other => other.to_string(),
            };
            csv.write_record(columns.iter().map(cell)).unwrap();
        }
        self.file("sheet.csv", csv.into_inner().unwrap())
    }

    pub fn import(&self, rows: &[Value]) -> (i32, String) {
        self.run("import subscriptions", &[&self.sheet(rows)])
    }
}

fn old_charge(subscriber: &Subscriber) -> Value {
    json!({
        "billingKey": subscriber.key,
        "orderName": "구독",
        "amount": { "total": 33_000 },
        "currency": "KRW",
    })
}
