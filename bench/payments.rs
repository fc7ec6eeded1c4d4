//! Paid webhooks a second, against the rivals and under each kind of strain.

use std::ops::Range;

use hyper::Request;

use crate::figures::{at_least, below, middle};
use crate::load::{FLAT_OUT, Load, Timing};
use crate::orders::{MAX_HISTORY, Orders, order_id, webhook};
use crate::rivals::{self, BATCHED, ONE_BY_ONE, PGBENCH_STEP};
use crate::site::{API_KEY, Server, Site};
use crate::{cpu, indexes, renewals};

/// Polls and repeated webhooks against pgbench: 5 times a payment with a commit of its own, which makes 0.6.
const CHEAPER: f64 = 3.0;
/// The default `max_concurrency` of 512 calls, at 300 ms each, allows no more a second.
const SLOW_GATEWAY_LIMIT: f64 = 512.0 / 0.3;

pub struct Plan {
    history: u32,
    /// Each contender runs once a round, and the median counts.
    rounds: usize,
    /// The orders of one run. Node gets half.
    orders: u32,
    /// Node takes longer to warm up than a short run lasts.
    with_node: bool,
    strains: bool,
}

pub const QUICK: Plan = Plan {
    history: 5_000,
    rounds: 3,
    orders: 48 * PGBENCH_STEP,
    with_node: false,
    strains: false,
};
pub const FULL: Plan = Plan {
    history: 200_000,
    rounds: 5,
    orders: 125 * PGBENCH_STEP,
    with_node: true,
    strains: true,
};
pub const RATES: Plan = Plan {
    strains: false,
    ..FULL
};

pub fn run(plan: &Plan) {
    let site = Site::on_postgres();
    for setting in ["fsync", "synchronous_commit", "full_page_writes"] {
        assert_eq!(site.texts(&format!("SHOW {setting}")), ["on"], "{setting}");
    }
    let (server, peer) = (site.serve(), plan.with_node.then(|| rivals::node(&site)));
    let mut orders = Orders::new(&site, &server);
    orders.remember(plan.history);

    let small_site = Site::on_sqlite();
    let small_server = small_site.serve();
    let mut small_orders = Orders::new(&small_site, &small_server);

    // Connections open, statements are prepared, and Node compiles its code.
    for contender in [&server].into_iter().chain(&peer) {
        pay(contender, orders.pending(plan.orders));
    }
    pay(&small_server, small_orders.pending(plan.orders));
    let ([mut ours, mut on_sqlite, mut theirs], mut limits) =
        ([(); 3].map(|()| Vec::new()), [Vec::new(), Vec::new()]);
    for _ in 0..plan.rounds {
        for (rates, script) in limits.iter_mut().zip([ONE_BY_ONE, BATCHED]) {
            rates.push(rivals::pgbench(
                &site,
                &script,
                &orders.pending(plan.orders),
            ));
        }
        ours.push(pay(&server, orders.pending(plan.orders)));
        on_sqlite.push(pay(&small_server, small_orders.pending(plan.orders)));
        theirs.extend(
            peer.as_ref()
                .map(|peer| pay(peer, orders.pending(plan.orders / 2))),
        );
    }
    let [one_by_one, batched] = limits;
    let [limit, _] =
        [("pgbench", one_by_one), ("pgbench, batched", batched)].map(|(name, mut rates)| {
            let rate = middle(&mut rates, |rate| rate);
            println!(
                "{name:<28}{rate:>6.0}/s ({:.0} to {:.0})",
                rates[0],
                rates[plan.rounds - 1]
            );
            rate
        });
    let node = plan.with_node.then(|| median("Node peer", theirs));
    let rate = median("hanbeon on PostgreSQL", ours);
    below("peak memory, MB", server.peak_megabytes(), 100.0);
    at_least(
        "against PostgreSQL",
        median("hanbeon on SQLite", on_sqlite) / rate,
        1.0,
    );
    below("peak memory, MB", small_server.peak_megabytes(), 100.0);
    println!("SQLite: {}", small_orders.check());
    drop(small_server);

    if let Some(peer) = peer {
        for (name, contender) in [("hanbeon", &server), ("Node peer", &peer)] {
            let numbers = orders.pending(plan.orders);
            print!("{name}:");
            cpu::split(&site, contender, plan.orders, || pay(contender, numbers));
        }
        unhurried(&server, &peer, &mut orders);
    }
    if plan.strains {
        cheap_requests(plan, &server, &mut orders, limit);
        slow_gateway(plan, &site, &server, &mut orders, rate);
        renewals::beside_payments(&site, &server, &mut orders, rate / 2.0);
        drop(server);
        large_history(plan, &site, &mut orders, rate);
    }
    println!("PostgreSQL: {}", orders.check());
    at_least("against pgbench", rate / limit, 1.0);
    let vs_node = node.map(|node| {
        at_least("against the Node peer", rate / node, 2.5);
        format!(" vs_node={:.2}", rate / node)
    });
    println!(
        "vs_pgbench={:.2}{}",
        rate / limit,
        vs_node.unwrap_or_default()
    );
}

/// Only a payment that is alone, which any version can be measured for.
pub fn alone() {
    let site = Site::on_postgres();
    let server = site.serve();
    let mut orders = Orders::new(&site, &server);
    orders.remember(QUICK.history);
    pay(&server, orders.pending(QUICK.orders));
    one_at_a_time(&server, &mut orders);
    println!("PostgreSQL: {}", orders.check());
}

fn one_at_a_time(server: &Server, orders: &mut Orders) {
    let alone = Load {
        connections: 1,
        arrivals: None,
    };
    let runs = (0..3).map(|_| alone.send(server.address, orders.pending(1_000), webhook));
    median("one payment at a time", runs.collect());
}

/// A payment that is alone, and 300 a second on both servers in turn.
fn unhurried(server: &Server, peer: &Server, orders: &mut Orders) {
    one_at_a_time(server, orders);
    let steady = Load {
        arrivals: Some(300.0),
        ..FLAT_OUT
    };
    let mut pairs = [(); 3].map(|()| {
        [server, peer].map(|to| {
            steady
                .send(to.address, orders.pending(4_500), webhook)
                .p99_ms
        })
    });
    let [ours, theirs] = middle(&mut pairs, |[ours, theirs]| ours / theirs);
    println!("p99 at 300 a second: hanbeon {ours:.1} ms, the Node peer {theirs:.1} ms");
    below("against the Node peer's", ours / theirs, 0.5);
}

/// The two p99 figures, without the rest.
pub fn latency(plan: &Plan) {
    let site = Site::on_postgres();
    let server = site.serve();
    let mut orders = Orders::new(&site, &server);
    orders.remember(plan.history);
    pay(&server, orders.pending(plan.orders / 2));
    let runs = (0..plan.rounds).map(|_| pay(&server, orders.pending(plan.orders)));
    let rate = median("hanbeon on PostgreSQL", runs.collect());
    renewals::beside_payments(&site, &server, &mut orders, rate / 2.0);
    println!("PostgreSQL: {}", orders.check());
}

pub fn pay(server: &Server, numbers: Range<u32>) -> Timing {
    FLAT_OUT.send(server.address, numbers, webhook)
}

fn cheap_requests(plan: &Plan, server: &Server, orders: &mut Orders, pgbench: f64) {
    let numbers = orders.pending(plan.orders);
    let (first, count) = (numbers.start, plan.orders);
    let runs = |request: fn(u32) -> Request<String>| {
        let run = |_| {
            FLAT_OUT.send(server.address, 0..3 * count, move |n| {
                request(first + n % count)
            })
        };
        (0..plan.rounds).map(run).collect()
    };
    // A pending order is the dearest to show, since it comes with its checkout.
    at_least(
        "against pgbench",
        median("status polls", runs(|number| poll(&order_id(number)))) / pgbench,
        CHEAPER,
    );
    pay(server, numbers);
    at_least(
        "against pgbench",
        median("repeated webhooks", runs(webhook)) / pgbench,
        CHEAPER,
    );
}

pub fn poll(order_id: &str) -> Request<String> {
    Request::get(format!("/v1/orders/{order_id}"))
        .header("authorization", format!("Bearer {API_KEY}"))
        .body(String::new())
        .unwrap()
}

/// A connection held through the wait would allow 16 payments in 300 ms, or 53 a second.
fn slow_gateway(plan: &Plan, site: &Site, server: &Server, orders: &mut Orders, rate: f64) {
    let load = Load {
        connections: 1_000,
        arrivals: None,
    };
    site.gateway.answer_after_ms(300);
    let runs = (0..3).map(|_| load.send(server.address, orders.pending(2 * plan.orders), webhook));
    at_least(
        "against the paid rate, or what 512 calls at once allow",
        median("300 ms gateway, 1,000 open", runs.collect()) / rate.min(SLOW_GATEWAY_LIMIT),
        0.8,
    );
    site.gateway.answer_after_ms(0);
}

fn large_history(plan: &Plan, site: &Site, orders: &mut Orders, rate: f64) {
    orders.remember(MAX_HISTORY);
    let waiting = indexes::check(site, orders);
    let server = site.serve();
    pay(&server, waiting);
    let runs = (0..plan.rounds).map(|_| pay(&server, orders.pending(plan.orders)));
    at_least(
        "against 200,000 stored",
        median("2 million orders stored", runs.collect()) / rate,
        0.8,
    );
    let sizes = site.texts(
        "SELECT relname || ' ' || bytes FROM pg_stat_user_tables,
           LATERAL (SELECT pg_total_relation_size(relid) / (SELECT COUNT(*) FROM orders) AS bytes) each_order
         WHERE bytes > 20 ORDER BY bytes DESC",
    );
    println!("  bytes an order, with indexes: {}", sizes.join(", "));
    let each = sizes
        .iter()
        .filter_map(|size| size.split(' ').next_back()?.parse::<f64>().ok());
    below("in all", each.sum(), 4_000.0);
}

/// Prints the run with the median rate, and gives that rate.
pub fn median(name: &str, mut runs: Vec<Timing>) -> f64 {
    let Timing {
        rate,
        p50_ms,
        p99_ms,
    } = middle(&mut runs, |run| run.rate);
    let (least, most) = (runs[0].rate, runs[runs.len() - 1].rate);
    println!(
        "{name:<28}{rate:>6.0}/s ({least:.0} to {most:.0}), p50 {p50_ms:.1} ms, p99 {p99_ms:.1} ms"
    );
    rate
}
