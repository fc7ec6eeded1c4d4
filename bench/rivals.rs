//! What hanbeon is held against. Both work on its tables, so its audit checks their rows too.

use std::ops::Range;
use std::process::{Command, Stdio};

use crate::gateway::{STORE_ID, WEBHOOK_SECRET};
use crate::site::{Server, Site, from_run};

pub struct Script {
    file: &'static str,
    clients: u32,
    payments_a_commit: u32,
}

/// With as many connections as hanbeon's pool has.
pub const ONE_BY_ONE: Script = Script {
    file: "limit.sql",
    clients: 16,
    payments_a_commit: 1,
};
pub const BATCHED: Script = Script {
    file: "batched.sql",
    clients: 4,
    payments_a_commit: 16,
};
/// Either script pays a multiple of this.
pub const PGBENCH_STEP: u32 = 64;

/// Pays the orders, and gives the rate.
pub fn pgbench(site: &Site, script: &Script, numbers: &Range<u32>) -> f64 {
    let notes = site
        .texts("SELECT CAST(notes AS TEXT) FROM timeline_paid WHERE kind = 'paid'")
        .remove(0);
    let event = |kind| {
        let sql =
            format!("SELECT CAST(packed AS TEXT) FROM events_paid WHERE event_type = '{kind}'");
        site.texts(&sql).remove(0)
    };
    let each = (numbers.end - numbers.start) / script.clients / script.payments_a_commit;
    let output = Command::new("pgbench")
        .args(["--no-vacuum", "--protocol=prepared", "--jobs=1"])
        .args([
            format!("--file=bench/{}", script.file),
            format!("--client={}", script.clients),
            format!("--transactions={each}"),
        ])
        .args([
            format!("--define=next={}", numbers.start),
            format!("--define=clients={}", script.clients),
            format!("--define=notes={notes}"),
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
    rate.split(' ').next().unwrap().parse::<f64>().unwrap() * f64::from(script.payments_a_commit)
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
