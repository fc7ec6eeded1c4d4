//! What hanbeon is held against. Both work on its tables, so its audit checks their rows too.

use std::ops::Range;
use std::process::{Command, Stdio};

use crate::gateway::{STORE_ID, WEBHOOK_SECRET};
use crate::site::{Server, Site, from_run};

/// As many as hanbeon's pool has.
pub const PGBENCH_CLIENTS: u32 = 16;

/// Pays the orders with `limit.sql`, and gives the rate.
pub fn pgbench(site: &Site, numbers: &Range<u32>) -> f64 {
    let event = |kind| {
        let sql = format!("SELECT CAST(data AS TEXT) FROM events_paid WHERE event_type = '{kind}'");
        site.texts(&sql).remove(0)
    };
    let each = (numbers.end - numbers.start) / PGBENCH_CLIENTS;
    let output = Command::new("pgbench")
        .args([
            "--no-vacuum",
            "--protocol=prepared",
            "--jobs=1",
            "--file=bench/limit.sql",
        ])
        .args([
            format!("--client={PGBENCH_CLIENTS}"),
            format!("--transactions={each}"),
        ])
        .args([
            format!("--define=next={}", numbers.start),
            format!("--define=clients={PGBENCH_CLIENTS}"),
            format!("--define=granted={}", event("access.granted")),
            format!("--define=paid={}", event("order.paid")),
        ])
        .arg(&site.database_url)
        .stderr(Stdio::inherit())
        .output()
        .unwrap();
    let said = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{said}");
    let (_, rate) = said.split_once("tps = ").unwrap();
    rate.split(' ').next().unwrap().parse().unwrap()
}

pub fn node(site: &Site) -> Server {
    Server::start(Command::new("node").arg("bench/peer/server.js").envs([
        ("NODE_ENV", "production"),
        ("DATABASE_URL", &site.database_url),
        ("REDIS_URL", &from_run("REDIS_URL")),
        ("PORTONE_URL", &site.gateway.url()),
        ("PORTONE_STORE_ID", STORE_ID),
        ("PORTONE_WEBHOOK_SECRET", WEBHOOK_SECRET),
    ]))
}
