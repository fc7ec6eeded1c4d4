//! What finance does with a shop.

use chrono::{Datelike, NaiveDate};

use super::*;

impl Shop {
    /// In Seoul.
    pub fn today(&self) -> NaiveDate {
        (self.now() + hours(9)).date_naive()
    }

    /// Goes to noon on a Monday of a week without holidays.
    pub fn pass_until_monday(&self) {
        self.db
            .run("DELETE FROM holidays; INSERT INTO holidays (day) VALUES ('2999-01-01')");
        self.pass_until_hour(12);
        self.pass(days(
            7 - i64::from(self.today().weekday().num_days_from_monday()),
        ));
    }

    /// The exit code, and what it printed.
    pub fn reconcile(&self, arguments: &[&str]) -> (i32, String) {
        self.run("reconcile", arguments)
    }

    pub fn reconcile_day(&self, day: NaiveDate) -> (i32, String) {
        self.reconcile(&["--date", &day.to_string()])
    }

    /// The subjects of the open discrepancies, in order.
    pub fn findings(&self) -> Vec<String> {
        self.db.column(
            "SELECT subject FROM incidents WHERE cause = \
             'discrepancy' AND resolved_at IS NULL ORDER BY subject",
        )
    }

    /// A new customer buys `product`.
    pub fn sell(&self, gateway: &str, product: &str) -> Value {
        let customer = format!("b{}", rand::random::<u64>());
        self.customer(&customer);
        match gateway {
            "portone_v1" => {
                let order = self
                    .try_order(product, json!({ "customer_id": customer }))
                    .ok();
                assert_eq!(
                    self.charge_to(&order, &self.card(&customer, gateway)).ok()["status"],
                    "paid"
                );
                with(&order, json!({ "gateway": gateway }))
            }
            _ => self.buy_with(
                product,
                json!({ "customer_id": customer, "gateway": gateway }),
            ),
        }
    }

    /// A seller with fees of 1.5% and 1.0%, and a course of theirs by the same id.
    pub fn seller(&self, id: &str, price: i64, through_toss: bool) {
        self.fund_payouts(1_000_000_000);
        let payee = match through_toss {
            true => json!({ "toss_seller_id": format!("toss-{id}") }),
            false => {
                json!({
                    "bank_account": { "bank": "088", "number": ACCOUNT_NUMBER, "holder": "=강사()" },
                })
            }
        };
        self.api
            .put(
                &format!("/v1/sellers/{id}"),
                with(
                    &payee,
                    json!({ "name": "강사", "gateway_fee_bp": 150, "platform_fee_bp": 100 }),
                ),
            )
            .ok();
        self.product(
            id,
            json!({ "kind": "course", "price": price, "seller_id": id }),
        );
    }

    /// Gives the balance at Toss so much beside what its sales bring.
    pub fn fund_payouts(&self, won: u32) {
        self.sandbox
            .act("toss/settings", json!({ "opening_balance": won }));
    }

    /// A seller who is paid monthly by bank transfer, and a course of theirs by the same id.
    pub fn instructor(&self, id: &str, price: i64, terms: Value) {
        let account = json!({ "bank": "088", "number": ACCOUNT_NUMBER, "holder": "예금주" });
        let usual = json!({ "name": format!("={id} 강사"), "payout_period": "month", "bank_account": account });
        self.api
            .put(&format!("/v1/sellers/{id}"), with(&usual, terms))
            .ok();
        self.product(
            id,
            json!({ "kind": "course", "price": price, "seller_id": id }),
        );
    }

    /// Sells by card, and has today's reconciliation confirm it.
    pub fn sell_confirmed(&self, product: &str) -> Value {
        let order = self.sell("portone", product);
        assert_eq!(self.reconcile_day(self.today()).0, 0);
        order
    }

    /// Goes to a day such as `05-08`, and gives the statements that are drawn up then.
    pub fn draw_up_on(&self, day: &str) -> Vec<Value> {
        self.go_to(day);
        let made = self.api.post("/v1/statements", json!({})).ok();
        made["data"].as_array().unwrap().clone()
    }

    pub fn pay_statement(&self, statement: &Value, more: Value) -> Reply {
        self.api.post(
            &format!("/v1/statements/{}/transfer", id(statement)),
            with(&json!({ "reference": "T-1" }), more),
        )
    }

    /// Reads a PG's file, each of whose lines has an order, its amount, its fee and the day of its deposit.
    pub fn read_deposits(&self, lines: &[(&Value, i64, i64, NaiveDate)]) -> String {
        let line = |(order, amount, fee, day): &(&Value, i64, i64, NaiveDate)| {
            format!("{},{amount},{fee},{day}\n", id(order))
        };
        let file = self.file(
            "pg.csv",
            format!(
                "id,won,fee,day\n{}",
                lines.iter().map(line).collect::<String>()
            ),
        );
        let map = self.file(
            "pg.toml",
            "[columns]\norder_id = 'id'\namount = 'won'\nfee = 'fee'\ndeposit_date = 'day'",
        );
        let (code, said) = self.reconcile(&["--file", &file, "--map", &map]);
        assert_eq!(code, 0, "{said}");
        said
    }

    /// The accounts that are not empty at the end of a day such as `06-30`.
    pub fn balances_on(&self, day: &str) -> Vec<String> {
        let all = self
            .api
            .list(&format!("/v1/ledger/balances?day={}", self.date(day)));
        let mut shown: Vec<_> = all
            .iter()
            .filter(|row| row["balance"] != 0)
            .map(|row| format!("{} {}", text(&row["account"]), row["balance"]))
            .collect();
        shown.sort();
        shown
    }

    /// Oldest first.
    pub fn statements(&self, seller: &str) -> Vec<Value> {
        let mut statements = self
            .api
            .list(&format!("/v1/statements?limit=500&seller_id={seller}"));
        statements.sort_by_key(|statement| statement["day"].to_string());
        statements
    }

    /// Passes `count` days, stopping at each night's reconciliation and each morning's payouts.
    pub fn pass_days(&self, count: usize) {
        for _ in 0..count {
            self.pass_until_hour(2);
            self.pass_until_hour(10);
            self.pass_until_hour(12);
        }
    }
}
