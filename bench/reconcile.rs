//! Reconciles a settlement file of a million rows against a million payments on SQLite, and books
//! its deposits.

use std::io::{BufWriter, Write};

use crate::site::Site;

const ROWS: u64 = 1_000_000;

/// Scattered, as real ids are, so that neither table is read in order. `ID` says the same in SQL.
fn id(n: u64) -> String {
    format!("{:010}{n:010}", n * 2_654_435_761 % 4_294_967_296)
}
const ID: &str = "printf('%010d%010d', n * 2654435761 % 4294967296, n)";

pub fn run() {
    let numbers = format!(
        "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {ROWS})"
    );
    let at = "'2026-01-01T00:00:00+00:00'";
    let rows = format!(
        "PRAGMA cache_size = -1000000;
         INSERT INTO customers (id, updated_at, updated_by) VALUES ('c', {at}, 'bench');
         {numbers} INSERT INTO orders (id, order_type, status, version, customer_id, learner_id, currency, amount, tax_free_amount,
             refunded_amount, by_schedule, withdrawn, needs_person, status_since, created_at, created_by)
         SELECT {ID}, 'course', 'paid', 1, 'c', 'c', 'KRW', 10000 + n, 0, 0, FALSE, FALSE, FALSE, {at}, {at}, 'bench' FROM numbers;
         {numbers} INSERT INTO payments (id, order_id, provider, gateway, transaction_id, decision, method, currency, amount,
             tax_free_amount, refunded_amount, booked, paid_at, created_at)
         SELECT 'pay_' || hex(randomblob(10)), {ID}, 'portone', 'portone', n, 'granted', 'card', 'KRW', 10000 + n, 0, 0, TRUE, {at}, {at} FROM numbers;"
    );
    let site = Site::on_sqlite();
    site.run(&rows);
    let mut file = BufWriter::new(site.create("file.csv"));
    writeln!(file, "주문번호,금액,수수료,지급일").unwrap();
    (1..=ROWS).for_each(|n| writeln!(file, "{},{},200,2026.01.05", id(n), 10_000 + n).unwrap());
    drop(file);
    let map = "[columns]\norder_id = '주문번호'\namount = '금액'\nfee = '수수료'\ndeposit_date = '지급일'";
    site.create("map.toml").write_all(map.as_bytes()).unwrap();

    let report = site.measure(
        "reconcile --file file.csv --map map.toml",
        &format!("reconcile: {ROWS} lines compared, 0 mended, 0 findings"),
    );
    println!("{report}");
}
