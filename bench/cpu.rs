//! Where the cores go, as Linux counts it.

use crate::site::{Server, Site, from_run};

/// Runs `work`, which makes `requests` requests, and prints what one costs each program.
pub fn split<T>(site: &Site, server: &Server, requests: u32, work: impl FnOnce() -> T) -> T {
    let redis = std::fs::read_to_string(format!("{}/redis.pid", from_run("SCRATCH"))).unwrap();
    let programs = [
        ("server", server.process_ids()),
        (
            "PostgreSQL",
            site.texts("SELECT CAST(pid AS TEXT) FROM pg_stat_activity"),
        ),
        ("Redis", vec![redis.trim().to_owned()]),
        ("clients and gateway", vec!["self".to_owned()]),
    ];
    let before = programs
        .each_ref()
        .map(|(_, ids)| ids.iter().map(|id| used_ms(id)).collect::<Vec<_>>());
    let result = work();
    let costs = programs.iter().zip(before).map(|((name, ids), before)| {
        let used = ids.iter().zip(before);
        let used: f64 = used
            .filter_map(|(id, then)| Some(used_ms(id)? - then?))
            .sum();
        format!("{name} {:.2}", used / f64::from(requests))
    });
    println!("  CPU ms each: {}", costs.collect::<Vec<_>>().join(", "));
    result
}

/// User and system time, which come in hundredths of a second. `None` once the process has ended.
fn used_ms(process: &str) -> Option<f64> {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let fields = stat.rsplit_once(')')?.1.split_whitespace();
    let ticks = fields.skip(11).take(2);
    Some(ticks.map(|n| n.parse::<f64>().unwrap() * 10.0).sum())
}

/// Runs `work`, and gives the percentage of the cores' time that a virtual machine's host kept back.
pub fn stolen<T>(work: impl FnOnce() -> T) -> (T, f64) {
    // The first line's eight counters make up all the time, and the last of them is the host's.
    let ticks = || {
        let stat = std::fs::read_to_string("/proc/stat").unwrap();
        let counters = stat.split_whitespace().skip(1).take(8);
        let counters: Vec<f64> = counters.map(|n| n.parse().unwrap()).collect();
        (counters[7], counters.iter().sum::<f64>())
    };
    let (before, result, after) = (ticks(), work(), ticks());
    (result, 100.0 * (after.0 - before.0) / (after.1 - before.1))
}
