//! Shows from PostgreSQL's own counters that the sweep, job claims and the console's lists read no
//! large table from end to end.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::console::{self, Console};
use crate::figures::below;
use crate::orders::{Orders, order_id};
use crate::site::Site;

const WAITING: u32 = 20_000;
const SWEPT: u32 = 1_000;

/// No server may be running. Gives the orders that it leaves unpaid.
pub fn check(site: &Site, orders: &mut Orders) -> Range<u32> {
    let numbers = orders.pending(WAITING);
    let swept = numbers.start..numbers.start + SWEPT;
    let keys: Vec<_> = swept
        .clone()
        .map(|n| format!("'watch:portone:{}'", order_id(n)))
        .collect();
    let jobs = format!("key IN ({})", keys.join(","));
    site.run(&format!(
        "UPDATE jobs SET run_at = now() WHERE {jobs}; ANALYZE jobs"
    ));
    crate::growth::store_balances(site);
    console::add_operator(site);

    let before = rows_scanned(site);
    let server = site.serve();
    site.wait_for_none(
        "(SELECT 1 FROM jobs WHERE run_at <= now() AND lane = 'orders:portone' LIMIT 1) due",
    );
    let (took, page) = Console::log_in(&server).browse().into_iter().max().unwrap();
    drop(server);
    println!("{SWEPT} orders swept, and the console's lists; the slowest, {page}, took {took:.0?}");
    let mut scanned = 0.0;
    for (table, after) in rows_scanned(site) {
        let rows = after - before.get(&table).unwrap_or(&0.0);
        if rows > 0.0 {
            println!("{rows} rows of {table} were read in sequence");
        }
        scanned += rows;
    }
    below(
        "rows of large tables read by sequential scans",
        scanned,
        10_000.0,
    );
    swept.end..numbers.end
}

/// By table. A connection reports its counts when it ends, if not before.
pub fn rows_scanned(site: &Site) -> BTreeMap<String, f64> {
    site.wait_for_none(
        "pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()",
    );
    site.run("SELECT pg_stat_force_next_flush()");
    let sql = "SELECT CAST(pg_class.relname AS TEXT), CAST(seq_tup_read AS FLOAT8) FROM pg_stat_user_tables JOIN pg_class ON oid = relid WHERE reltuples >= 10000";
    site.rows(sql)
        .iter()
        .map(|row| row.try_get_many_by_index().unwrap())
        .collect()
}
