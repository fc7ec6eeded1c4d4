//! A minute of payments at a constant rate, alone and then while 20,000 renewals fall due.

use std::time::Instant;

use crate::import;
use crate::load::Load;
use crate::orders::Orders;
use crate::payments::{below, webhook};
use crate::site::{Server, Site};

const RENEWALS: u32 = 20_000;
/// The first renewal of each subscription, which its second follows once it is paid.
const DUE: &str = "orders WHERE period = 2";

pub fn beside_payments(site: &Site, server: &Server, orders: &mut Orders, rate: f64) {
    import::subscribers(site, server, RENEWALS);
    site.measure("billing activate", &format!("{RENEWALS} activated"));
    assert_eq!(site.count(DUE), RENEWALS);

    let load = Load {
        connections: 256,
        arrivals: Some(rate),
    };
    let a_minute = format!("{:.0}", rate * 60.0).parse().unwrap();
    let mut prepare = || {
        let numbers = orders.pending(a_minute);
        site.tidy();
        numbers
    };
    let alone = load.send(server.address, prepare(), webhook);
    println!(
        "{:<28}{:>6.0}/s, p50 {:.1} ms",
        "at half the rate", alone.rate, alone.p50_ms
    );
    below("p99, ms", alone.p99_ms, 25.0);

    let numbers = prepare();
    site.run(&format!(
        "WITH moved AS (
           UPDATE orders SET due_at = now() + INTERVAL '1 second' + random() * INTERVAL '59 seconds'
           WHERE id IN (SELECT id FROM {DUE}) RETURNING id, gateway, due_at)
         UPDATE jobs SET run_at = due_at FROM moved WHERE key = 'watch:' || gateway || ':' || id"
    ));
    let started = Instant::now();
    let beside = load.send(server.address, numbers, webhook);
    let during = site.count(&format!("{DUE} AND status = 'paid'"));
    site.wait_for_none(&format!("{DUE} AND status IN ('scheduled', 'confirming')"));
    assert_eq!(site.count(&format!("{DUE} AND status = 'paid'")), RENEWALS);
    println!(
        "{:<28}{:>6.0}/s, p50 {:.1} ms, p99 {:.1} ms; {during} renewed in that minute, all after {:.0?}",
        "the same, renewals due",
        beside.rate,
        beside.p50_ms,
        beside.p99_ms,
        started.elapsed(),
    );
    below(
        "p99 against that without",
        beside.p99_ms / alone.p99_ms,
        2.0,
    );
}
