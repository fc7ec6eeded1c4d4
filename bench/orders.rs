//! Makes orders by the thousand. hanbeon itself makes a pending, a paid and a failed one, and SQL
//! copies their rows, each copy for a customer of its own.

use std::ops::Range;

use hyper::Request;
use serde_json::json;

use crate::gateway::{PRICE, paid_webhook};
use crate::load::FLAT_OUT;
use crate::site::{Server, Site};

/// Orders of the past have the numbers below this, and those that the benchmark pays the rest.
pub const MAX_HISTORY: u32 = 2_000_000;
/// When past order number `n` was made, in SQL.
pub const EVERY_15_SECONDS: &str = "now() - (2000000 - n) * INTERVAL '15 seconds'";
/// Past this many orders it is quicker to build the indexes anew.
const BULK: usize = 100_000;

/// Scattered, as real ids are. [`TAG`], and `limit.sql`, say the same in SQL.
pub fn order_id(number: u32) -> String {
    format!(
        "benchmark{}",
        10_000_000_000 + u64::from(number) * 2_654_435_761 % (1 << 32)
    )
}
const TAG: &str = "CAST(10000000000 + n * 2654435761 % 4294967296 AS TEXT)";

/// Each table, and the column by which its rows belong to a customer's one order.
const TABLES: [(&str, &str); 9] = [
    ("customers", "id = 'CUSTOMER'"),
    ("orders", "id = 'ORDER'"),
    ("order_items", "order_id = 'ORDER'"),
    ("payments", "order_id = 'ORDER'"),
    ("grants", "order_id = 'ORDER'"),
    ("timeline", "order_id = 'ORDER'"),
    ("events", "customer_id = 'CUSTOMER'"),
    (
        "ledger_entries",
        "payment_id IN (SELECT id FROM payments WHERE order_id = 'ORDER')",
    ),
    ("jobs", "key = 'watch:portone:ORDER'"),
];

/// What copies one order's rows, once `NUMBERS` is filled in.
struct Template(String);

pub struct Orders<'a> {
    site: &'a Site,
    pending: Template,
    paid: Template,
    failed: Template,
    history: u32,
    next: u32,
}

impl<'a> Orders<'a> {
    pub fn new(site: &'a Site, server: &Server) -> Self {
        Self::sold_by(None, EVERY_15_SECONDS, site, server)
    }

    /// With a seller, `s0`, each copy is a sale of one of `s0` to `s19`, or after each 20,000 of the next twenty.
    pub fn sold_by(seller: Option<&str>, past: &str, site: &'a Site, server: &Server) -> Self {
        let course = json!({ "name": "강의", "kind": "course", "price": PRICE, "currency": "KRW", "valid_days": 365, "seller_id": seller });
        server.call("PUT", "/v1/products/course", &course);
        let [pending, paid, failed] = ["pending", "paid", "failed"].map(|customer| {
            server.call("PUT", &format!("/v1/customers/{customer}"), &json!({ "name": "수강생" }));
            let new = json!({ "customer_id": customer, "items": [{ "product_id": "course" }], "gateway": "portone" });
            server.call("POST", "/v1/orders", &new)["id"].as_str().unwrap().to_owned()
        });
        let webhook_for = paid.clone();
        FLAT_OUT.send(server.address, 0..1, move |_| paid_webhook(&webhook_for));
        server.call("POST", &format!("/v1/orders/{failed}/abandon"), &json!({}));
        // Otherwise the sweep would hear from the gateway that they are paid, and change them.
        site.run("UPDATE jobs SET run_at = '2100-01-01T00:00:00+00:00'");
        Self {
            pending: Template::of(site, "pending", &pending, None),
            paid: Template::of(site, "paid", &paid, Some(past)),
            failed: Template::of(site, "failed", &failed, Some(past)),
            site,
            history: 0,
            next: MAX_HISTORY,
        }
    }

    /// `count` new orders that wait for their payment.
    pub fn pending(&mut self, count: u32) -> Range<u32> {
        let numbers = self.next..self.next + count;
        self.next = numbers.end;
        self.pending.copy(self.site, &numbers, "TRUE");
        if self.site.is_postgres() {
            // As autovacuum would have, had they not all come at once.
            self.site.run("VACUUM ANALYZE jobs");
        }
        numbers
    }

    /// Fills the past up to `total` orders. One in twenty has failed.
    pub fn remember(&mut self, total: u32) {
        let (site, numbers) = (self.site, self.history..total);
        self.history = total;
        let mut rebuild = Vec::new();
        if numbers.len() > BULK {
            let indexes = "FROM pg_indexes WHERE schemaname = 'public'
                AND indexname NOT IN (SELECT conname FROM pg_constraint) AND indexname <> 'payments_by_order'";
            rebuild = site.texts(&format!("SELECT indexdef {indexes}"));
            site.run(
                &site
                    .texts(&format!("SELECT 'DROP INDEX ' || indexname {indexes}"))
                    .join(";"),
            );
        }
        self.paid.copy(site, &numbers, "n % 20 > 0");
        self.failed.copy(site, &numbers, "n % 20 = 0");
        rebuild.iter().for_each(|index| site.run(index));
        site.tidy();
    }

    /// Ends the benchmark unless every order that was to be paid is paid, and the books agree.
    pub fn check(&self) -> String {
        let expected = self.next - MAX_HISTORY + self.history - self.history.div_ceil(20);
        let paid = self
            .site
            .count("orders WHERE id LIKE 'benchmark%' AND status = 'paid'");
        assert_eq!(paid, expected, "orders that are paid");
        let audit = self.site.command("audit").output().unwrap();
        let said = String::from_utf8(audit.stdout).unwrap();
        assert!(audit.status.success(), "{said}");
        format!(
            "all {} orders sent are paid; {}",
            self.next - MAX_HISTORY,
            said.trim()
        )
    }
}

impl Template {
    fn of(site: &Site, customer: &str, order: &str, past: Option<&str>) -> Self {
        let mut sql = String::new();
        for (table, rows) in TABLES
            .into_iter()
            .filter(|(table, _)| past.is_none() || *table != "jobs")
        {
            let rows = rows.replace("CUSTOMER", customer).replace("ORDER", order);
            // Not temporary: the pool replaces its connection after half an hour.
            let kept = format!("{table}_{customer}");
            site.run(&format!(
                "CREATE TABLE {kept} AS SELECT * FROM {table} WHERE {rows}"
            ));
            let Some(row) = site.rows(&format!("SELECT * FROM {kept}")).pop() else {
                continue;
            };
            let (columns, values): (Vec<_>, Vec<_>) = (row.column_names().into_iter())
                .filter_map(|column| {
                    Some((column.clone(), copied(site, table, &column, order, past)?))
                })
                .unzip();
            sql += &format!(
                "NUMBERS INSERT INTO {table} ({}) SELECT {} FROM tags CROSS JOIN {kept};",
                columns.join(", "),
                values.join(", ")
            );
            if site.is_postgres() {
                site.run(&format!("ANALYZE {kept}"));
            }
        }
        Self(sql)
    }

    fn copy(&self, site: &Site, Range { start, end }: &Range<u32>, only: &str) {
        let numbers = format!(
            "WITH RECURSIVE numbers (n) AS (SELECT CAST({start} AS BIGINT) UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {end}),
             tags AS (SELECT n, {TAG} AS tag FROM numbers WHERE {only})"
        );
        // The originals have passed the foreign keys' checks.
        let quickly = if site.is_postgres() {
            "SET LOCAL session_replication_role = replica;"
        } else {
            ""
        };
        let begin = if site.is_postgres() {
            "BEGIN"
        } else {
            "BEGIN IMMEDIATE"
        };
        site.run(&format!(
            "{begin}; {quickly} {} COMMIT",
            self.0.replace("NUMBERS", &numbers)
        ));
    }
}

/// A column's value in the copy, or `None` where the database numbers the rows.
fn copied(
    site: &Site,
    table: &str,
    column: &str,
    order: &str,
    past: Option<&str>,
) -> Option<String> {
    let renamed = |text: &str| format!("REPLACE({text}, '{order}', 'benchmark' || tag)");
    Some(match (table, column) {
        ("timeline" | "ledger_entries", "id") | ("events", "serial") => return None,
        ("timeline", "customer_id") => column.to_owned(),
        // 10 family names and 400 given names, so that each name has 500 namesakes among 2 million.
        ("customers", "name") => [
            "'김이박최정강조윤장임', n % 10",
            "'민서지하도예수시준현유주은채연우승태소윤', n / 10 % 20",
            "'준연우윤현아은원호진서영희수민빈율린훈경', n / 200 % 20",
        ]
        .map(|syllable| {
            format!(
                "SUBSTR({} + 1 AS INTEGER), 1)",
                syllable.replace(", ", ", CAST(")
            )
        })
        .join(" || "),
        ("customers", "phone") => "'0100' || SUBSTR(tag, 5)".to_owned(),
        ("customers", "email") => "tag || '@example.com'".to_owned(),
        ("customers", "id") | (_, "customer_id" | "learner_id") => "'customer' || tag".to_owned(),
        ("orders", "id") | ("jobs", "key") | (_, "order_id" | "transaction_id") => renamed(column),
        // The prefix, the tag, and enough of the rest to tell two events apart. They sort before new ids.
        (_, "id" | "payment_id" | "posting_id") => {
            format!("SUBSTR({column}, 1, 4) || tag || SUBSTR({column}, 16)")
        }
        ("jobs", "payload") if site.is_postgres() => {
            format!("CAST({} AS JSONB)", renamed("CAST(payload AS TEXT)"))
        }
        ("jobs", "payload") => renamed(column),
        ("ledger_entries", "account") => {
            "REPLACE(account, 'seller:s0', 'seller:s' || (n / 20000 * 20 + n % 20))".to_owned()
        }
        (_, "created_at" | "status_since" | "paid_at" | "posted_at" | "at")
            if let Some(time) = past.filter(|_| site.is_postgres()) =>
        {
            format!("CASE WHEN {column} IS NOT NULL THEN {time} END")
        }
        _ => column.to_owned(),
    })
}

pub fn webhook(number: u32) -> Request<String> {
    paid_webhook(&order_id(number))
}
