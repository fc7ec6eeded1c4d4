//! One month's books at 100,000 orders and at 1,000,000, each on a new database.

use std::time::Instant;

use serde_json::json;

use crate::growth::{self, Figures};
use crate::orders::Orders;
use crate::site::{Server, Site, merchant_call};

/// Two months back, so that its statements are due.
const MONTH: &str = "(date_trunc('month', now() AT TIME ZONE 'Asia/Seoul') - INTERVAL '2 months')";

pub fn run() {
    growth::compare(&[month]);
}

/// A seller has about 950 of its sales, so there are 100 sellers and 1,000.
fn month(site: &Site, size: u32) -> Figures {
    let (server, count) = (site.serve(), 100_000 * size);
    for n in 0..100 * size {
        let seller = json!({ "name": "강사", "platform_fee_bp": 1_000, "payout_period": "month" });
        server.call("PUT", &format!("/v1/sellers/s{n}"), &seller);
    }
    let time = format!("({MONTH} + n * INTERVAL '2 seconds') AT TIME ZONE 'Asia/Seoul'");
    Orders::sold_by(Some("s0"), &time, site, &server).remember(count);
    let drawing = growth::settle(site, &server) / 1e3;
    assert_eq!(site.count("statements"), 95 * size);
    site.tidy();
    drop(server);

    let month = site
        .texts(&format!("SELECT to_char({MONTH}, 'YYYY-MM')"))
        .remove(0);
    let statement = site
        .texts("SELECT id FROM statements WHERE seller_id = 's1'")
        .remove(0);
    let server = site.serve();
    let report = server.call("GET", &format!("/v1/reports/{month}"), &json!({}));
    assert_eq!(
        report["methods"][0]["sales"],
        i64::from(count / 20 * 19) * i64::from(crate::gateway::PRICE)
    );
    let seconds = |path: &str| download(&server, path).0;
    let mut figures = vec![
        ("s to draw up every seller's statement", drawing),
        (
            "ms for a seller's list of statements",
            1e3 * seconds("/v1/statements?seller_id=s1"),
        ),
        (
            "ms for one as the seller's file",
            1e3 * seconds(&format!("/v1/statements/{statement}?format=xlsx")),
        ),
        (
            "s for the month's report",
            seconds(&format!("/v1/reports/{month}")),
        ),
        (
            "s for the CSV of its orders",
            seconds("/v1/orders?format=csv"),
        ),
        (
            "  MB that the server has held by then",
            server.peak_megabytes(),
        ),
    ];
    let (took, megabytes) = download(&server, &format!("/v1/reports/{month}?format=xlsx"));
    figures.extend([
        ("s for the workbook", took),
        ("  its MB", megabytes),
        (
            "  MB that the server has held by then",
            server.peak_megabytes(),
        ),
    ]);
    figures
}

/// Its seconds and its megabytes.
fn download(server: &Server, path: &str) -> (f64, f64) {
    let started = Instant::now();
    let mut answer = server.send(merchant_call(
        "GET",
        &format!("http://{}{path}", server.address),
        &json!({}),
    ));
    assert!(answer.status().is_success(), "{path}");
    let bytes = std::io::copy(&mut answer.body_mut().as_reader(), &mut std::io::sink()).unwrap();
    (
        started.elapsed().as_secs_f64(),
        f64::from(u32::try_from(bytes).unwrap()) / 1e6,
    )
}
