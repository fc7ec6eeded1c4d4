//! Work that must not slow down as data grows, each on a new database at 1 and at 10 times the size.

use std::ops::Range;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::console::{self, Console};
use crate::figures::middle;
use crate::load::FLAT_OUT;
use crate::orders::{EVERY_15_SECONDS, Orders};
use crate::site::{Server, Site, merchant_call};
use crate::{import, indexes};

/// What was measured, and its value.
pub type Figures = Vec<(&'static str, f64)>;

pub fn run() {
    compare(&[capped_coupon, rush, open_orders, late_renewals, books]);
}

pub fn compare(measures: &[fn(&Site, u32) -> Figures]) {
    println!("{:<56}{:>9}{:>9}{:>7}", "", "1 ×", "10 ×", "ratio");
    for measure in measures {
        let [small, large] = [1, 10].map(|size| {
            let site = Site::on_postgres();
            let figures = measure(&site, size);
            site.run("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
            figures
        });
        for ((what, small), (_, large)) in small.into_iter().zip(large) {
            let ratio = if small > 0.0 {
                format!("{:.2}", large / small)
            } else {
                String::new()
            };
            println!("{what:<56}{small:>9.1}{large:>9.1}{ratio:>7}");
        }
    }
}

fn course() -> Value {
    json!({ "name": "강의", "kind": "course", "price": 99_000 })
}

fn milliseconds<T>(work: impl FnOnce() -> T) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64() * 1e3
}

/// 2,000 and 20,000 redemptions.
fn capped_coupon(site: &Site, size: u32) -> Figures {
    const PAIRS: u32 = 7;
    const BATCH: u32 = 400;
    let (server, redeemed) = (site.serve(), 2_000 * size);
    server.call("PUT", "/v1/products/course", &course());
    server.call(
        "PUT",
        "/v1/coupons/OPENING",
        &json!({ "percent_off": 10, "max_redemptions": 100_000 }),
    );
    FLAT_OUT.send(server.address, 0..redeemed + PAIRS * 2 * BATCH, |n| {
        merchant_call("PUT", &format!("/v1/customers/c{n}"), &json!({}))
    });
    let order = |customers: Range<u32>, coupon: Option<&'static str>| {
        FLAT_OUT.send(server.address, customers, move |n| {
            let order = json!({ "customer_id": format!("c{n}"), "items": [{ "product_id": "course" }], "coupon": coupon });
            merchant_call("POST", "/v1/orders", &order)
        })
    };
    order(0..redeemed, Some("OPENING"));
    site.tidy();
    // The host's speed drifts, so each batch has one without the coupon beside it.
    let batch = |n: u32, coupon| {
        let first = redeemed + n * BATCH;
        order(first..first + BATCH, coupon).rate
    };
    let mut pairs: Vec<_> = (0..PAIRS)
        .map(|pair| (batch(2 * pair, Some("OPENING")), batch(2 * pair + 1, None)))
        .collect();
    assert_eq!(
        site.count("orders WHERE coupon = 'OPENING'"),
        redeemed + PAIRS * BATCH
    );
    let (capped, _) = middle(&mut pairs, |(capped, _)| capped);
    let (with, without) = middle(&mut pairs, |(with, without)| with / without);
    vec![
        ("orders a second with a capped coupon", capped),
        ("  as % of those without", 100.0 * with / without),
    ]
}

/// 1,000 and 10,000 seats.
fn rush(site: &Site, size: u32) -> Figures {
    const LAST: u32 = 600;
    let (server, seats) = (site.serve(), 1_000 * size);
    let mut class = course();
    class["capacity"] = seats.into();
    server.call("PUT", "/v1/products/class", &class);
    FLAT_OUT.send(server.address, 0..seats, |n| {
        merchant_call("PUT", &format!("/v1/customers/c{n}"), &json!({}))
    });
    let order = |n| json!({ "customer_id": format!("c{n}"), "items": [{ "product_id": "class" }] });
    let rush = |buyers| {
        FLAT_OUT.send(server.address, buyers, move |n| {
            merchant_call("POST", "/v1/orders", &order(n))
        })
    };
    rush(0..seats - LAST);
    site.tidy();
    let rate = rush(seats - LAST..seats).rate;
    assert_eq!([site.count("orders"), site.count("seats")], [seats; 2]);
    vec![("orders a second for the last 600 seats", rate)]
}

/// One learner with 50 and 500 open orders, each for another course.
fn open_orders(site: &Site, size: u32) -> Figures {
    let (server, open) = (site.serve(), 50 * size);
    server.call("PUT", "/v1/customers/c", &json!({}));
    let order = |n| {
        server.call("PUT", &format!("/v1/products/course{n}"), &course());
        let order =
            json!({ "customer_id": "c", "items": [{ "product_id": format!("course{n}") }] });
        milliseconds(|| server.call("POST", "/v1/orders", &order))
    };
    for n in 0..open {
        order(n);
    }
    // Otherwise the plans may be those for the empty tables of a second ago.
    site.tidy();
    let mut last: Vec<_> = (open..open + 21).map(order).collect();
    vec![(
        "ms for an order beside the learner's open ones",
        middle(&mut last, |time| time),
    )]
}

/// 200 and 2,000 renewals, which fell due while the server ran and are taken up 70 seconds late.
fn late_renewals(site: &Site, size: u32) -> Figures {
    let (server, renewals) = (site.serve(), 200 * size);
    import::subscribers(site, &server, renewals);
    site.measure("billing activate", &format!("{renewals} activated"));
    site.run("UPDATE subscriptions SET current_period_end = now(); UPDATE orders SET due_at = now() WHERE period = 2");
    std::thread::sleep(Duration::from_secs(70));
    site.gateway.take_calls();
    site.run("UPDATE jobs SET run_at = now() WHERE key IN (SELECT 'watch:' || gateway || ':' || id FROM orders WHERE period = 2)");
    site.wait_for_none("orders WHERE period = 2 AND status <> 'paid'");
    vec![(
        "gateway calls for a late renewal",
        f64::from(site.gateway.take_calls()) / f64::from(renewals),
    )]
}

/// 20 sellers with 20,000 settled sales, and 200 with 200,000. Twenty more have 1,000 new ones.
fn books(site: &Site, size: u32) -> Figures {
    let (server, settled) = (site.serve(), 20_000 * size);
    for n in 0..20 * size + 20 {
        server.call(
            "PUT",
            &format!("/v1/sellers/s{n}"),
            &json!({ "name": "강사", "platform_fee_bp": 1_000 }),
        );
    }
    let mut orders = Orders::sold_by(Some("s0"), EVERY_15_SECONDS, site, &server);
    orders.remember(settled);
    settle(site, &server);
    orders.remember(settled + 1_000);
    let statements = settle(site, &server);
    store_balances(site);
    let audit = milliseconds(|| orders.check());
    drop(server);
    let mut figures = vec![
        ("ms to draw up statements for 1,000 new sales", statements),
        ("ms for the audit", audit),
    ];
    figures.extend(overview(site));
    figures
}

/// As the nightly job would have, a day ago.
pub fn store_balances(site: &Site) {
    site.run("INSERT INTO snapshots (until, account, currency, balance)
         SELECT now() - INTERVAL '1 day', account, currency, SUM(amount) FROM ledger_entries WHERE posted_at < now() - INTERVAL '1 day' GROUP BY 2, 3");
}

/// Takes every sale as reconciled, and times its statements.
pub fn settle(site: &Site, server: &Server) -> f64 {
    site.run("INSERT INTO marks (id, mark) SELECT id, 'reconciled' FROM payments ON CONFLICT DO NOTHING;
         INSERT INTO unsettled_postings (account, posting_id, payment_id)
         SELECT account, posting_id, payment_id FROM ledger_entries e WHERE account LIKE 'seller:%' AND payment_id IS NOT NULL
         AND NOT EXISTS (SELECT 1 FROM statement_lines WHERE entry_id = e.id) ON CONFLICT DO NOTHING");
    site.tidy();
    let took = milliseconds(|| server.call("POST", "/v1/statements", &json!({})));
    // The sale that the others were copied from was made today, so it is not due.
    assert_eq!(site.count("unsettled_postings"), 1);
    took
}

/// The five weeks that it shows hold the same 5,000 payments, all of one day.
fn overview(site: &Site) -> Figures {
    site.run(
        "UPDATE payments SET paid_at = now() WHERE id IN (SELECT id FROM payments LIMIT 5000)",
    );
    site.tidy();
    console::add_operator(site);
    let scanned = || indexes::rows_scanned(site).values().sum::<f64>();
    let (before, server) = (scanned(), site.serve());
    let console = Console::log_in(&server);
    let mut times = [(); 5].map(|()| console.time("").as_secs_f64() * 1e3);
    drop(server);
    vec![
        ("ms for the overview", middle(&mut times, |time| time)),
        ("rows of large tables that it scans", scanned() - before),
    ]
}
