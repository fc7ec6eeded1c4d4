//! A minute of payments at a constant rate, alone and then while 20,000 renewals fall due.

use std::time::Instant;

use crate::figures::{below, middle};
use crate::load::{Load, Timing};
use crate::orders::{Orders, webhook};
use crate::site::{Server, Site};
use crate::{cpu, import};

const RENEWALS: u32 = 20_000;
/// One round for each. Paying a period's renewal schedules the next one.
const PERIODS: [u32; 3] = [2, 3, 4];

pub fn beside_payments(site: &Site, server: &Server, orders: &mut Orders, rate: f64) {
    import::subscribers(site, server, RENEWALS);
    site.measure("billing activate", &format!("{RENEWALS} activated"));
    let rounds = PERIODS.map(|period| round(site, server, orders, rate, period));
    let mut p99s = rounds.map(|(alone, _)| alone);
    let mut ratios = rounds.map(|(alone, beside)| beside / alone);
    below("median p99, ms", middle(&mut p99s, |p99| p99), 25.0);
    below(
        "median p99 against that without",
        middle(&mut ratios, |ratio| ratio),
        2.0,
    );
}

/// Gives the p99 without renewals and with them.
fn round(site: &Site, server: &Server, orders: &mut Orders, rate: f64, period: u32) -> (f64, f64) {
    let due = format!("orders WHERE period = {period}");
    assert_eq!(site.count(&due), RENEWALS);
    let load = Load {
        connections: 256,
        arrivals: Some(rate),
    };
    let minute = |name: &str, numbers| {
        let (timing, stolen) = cpu::stolen(|| load.send(server.address, numbers, webhook));
        let Timing {
            rate,
            p50_ms,
            p99_ms,
        } = timing;
        println!(
            "{name:<28}{rate:>6.0}/s, p50 {p50_ms:.1} ms, p99 {p99_ms:.1} ms; the host took {stolen:.1}%"
        );
        p99_ms
    };
    let a_minute = format!("{:.0}", rate * 60.0).parse().unwrap();
    let mut prepare = || {
        let numbers = orders.pending(a_minute);
        site.tidy();
        numbers
    };
    let alone = minute("at half the rate", prepare());

    let numbers = prepare();
    site.run(&format!(
        "WITH moved AS (
           UPDATE orders SET due_at = now() + INTERVAL '1 second' + random() * INTERVAL '59 seconds'
           WHERE id IN (SELECT id FROM {due}) RETURNING id, gateway, due_at)
         UPDATE jobs SET run_at = due_at FROM moved WHERE key = 'watch:' || gateway || ':' || id"
    ));
    let started = Instant::now();
    let beside = minute("the same, renewals due", numbers);
    let during = site.count(&format!("{due} AND status = 'paid'"));
    site.wait_for_none(&format!("{due} AND status IN ('scheduled', 'confirming')"));
    assert_eq!(site.count(&format!("{due} AND status = 'paid'")), RENEWALS);
    println!(
        "  {during} renewed in that minute, all after {:.0?}",
        started.elapsed()
    );
    (alone, beside)
}
