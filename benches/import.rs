//! Imports 20,000 and then 200,000 subscribers into SQLite, to show that memory does not follow the
//! file: `cargo bench --bench import`. Their keys are Toss's, which no call can check.

#![allow(clippy::unwrap_used, reason = "a benchmark fails by panicking")]

mod support;

const PRODUCT: &str = r#"INSERT INTO products VALUES ('monthly', '{"id": "monthly", "name": "구독", "kind": "subscription",
    "price": 39000, "currency": "KRW", "tax_free": false, "scope": "monthly", "lessons": 8, "interval_months": 1,
    "ticket_count": 1, "refund_policy": "lessons"}', '2026-01-01T00:00:00+00:00', 'bench')"#;

fn main() {
    let paid_through = chrono::Utc::now().date_naive() + chrono::Days::new(10);
    for rows in [20_000, 200_000] {
        let site = support::Site::new(PRODUCT);
        let header =
            "customer_id,product_id,price,billing_key,paid_through,key_kind,customer_key,name\n"
                .to_owned();
        let lines = (0..rows)
            .map(|n| format!("u{n},monthly,39000,key{n},{paid_through},toss,c{n},구독자 {n}\n"));
        std::fs::write(
            site.folder.path().join("file.csv"),
            [header].into_iter().chain(lines).collect::<String>(),
        )
        .unwrap();
        site.measure(
            "import subscriptions file.csv",
            &format!("import: {rows} new, 0 updated, 0 unchanged"),
        );
    }
}
