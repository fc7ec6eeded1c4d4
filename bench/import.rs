//! Imports 20,000 and then 200,000 subscribers into SQLite, to show that memory does not follow the
//! file. Their keys are Toss's, which no call can check.

use std::io::{BufWriter, Write};

use serde_json::json;

use crate::site::{Server, Site};

pub fn run() {
    for rows in [20_000, 200_000] {
        let site = Site::on_sqlite();
        println!("{}", subscribers(&site, &site.serve(), rows));
    }
}

/// Gives the import's own report, with its time and memory.
pub fn subscribers(site: &Site, server: &Server, rows: u32) -> String {
    let plan = json!({ "name": "구독", "kind": "subscription", "price": 39_000, "currency": "KRW", "lessons": 8, "interval_months": 1 });
    server.call("PUT", "/v1/products/monthly", &plan);
    let paid_through = chrono::Utc::now().date_naive() + chrono::Days::new(10);
    let mut file = BufWriter::new(site.create("file.csv"));
    writeln!(
        file,
        "customer_id,product_id,price,billing_key,paid_through,key_kind,customer_key,name"
    )
    .unwrap();
    for n in 0..rows {
        writeln!(
            file,
            "u{n},monthly,39000,key{n},{paid_through},toss,c{n},구독자 {n}"
        )
        .unwrap();
    }
    file.flush().unwrap();
    site.measure(
        "import subscriptions file.csv",
        &format!("import: {rows} new, 0 updated, 0 unchanged"),
    )
}
