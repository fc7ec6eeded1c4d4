//! Reconciles a settlement file of a million rows against a million payments on SQLite, and books
//! its deposits: `cargo bench --bench reconcile`. It reads its memory figure from Linux's `/proc`.

#![allow(clippy::unwrap_used, reason = "a benchmark fails by panicking")]

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use sea_orm::{ConnectionTrait, Database};

const ROWS: u64 = 1_000_000;

/// Scattered, as real ids are, so that neither table is read in order. `ID` says the same in SQL.
fn id(n: u64) -> String {
    format!("{:010}{n:010}", n * 2_654_435_761 % 4_294_967_296)
}
const ID: &str = "printf('%010d%010d', n * 2654435761 % 4294967296, n)";

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let url = format!("sqlite://{}", folder.path().join("bench.db").display());
    let hanbeon = |command: &str| {
        let mut process = Command::new(env!("CARGO_BIN_EXE_hanbeon"));
        process
            .arg(command)
            .current_dir(&folder)
            .stdout(Stdio::piped())
            .env_clear()
            .envs([
                ("HANBEON_LISTEN", "127.0.0.1:0"),
                ("HANBEON_PUBLIC_URL", "http://127.0.0.1"),
                ("HANBEON_MODE", "test"),
                ("HANBEON_DATABASE_URL", &url),
                (
                    "HANBEON_API_KEYS",
                    "[{ name = 'bench', key = '0123456789012345678901234' }]",
                ),
                (
                    "HANBEON_ENCRYPTION_KEYS",
                    "['MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=']",
                ),
            ]);
        process
    };
    // A server migrates the database before it says that it is listening.
    let mut server = hanbeon("serve").spawn().unwrap();
    BufReader::new(server.stdout.take().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap();
    server.kill().unwrap();
    server.wait().unwrap();

    let numbers = format!(
        "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {ROWS})"
    );
    let at = "'2026-01-01T00:00:00+00:00'";
    let rows = format!(
        "PRAGMA cache_size = -1000000;
         INSERT INTO customers (id, updated_at, updated_by) VALUES ('c', {at}, 'bench');
         {numbers} INSERT INTO orders (id, order_type, status, version, customer_id, learner_id, currency, amount, tax_free_amount,
             refunded_amount, by_schedule, withdrawn, needs_person, status_since, created_at, created_by)
         SELECT {ID}, 'course', 'paid', 1, 'c', 'c', 'KRW', 10000 + n, 0, 0, FALSE, FALSE, FALSE, {at}, {at}, 'bench' FROM numbers;
         {numbers} INSERT INTO payments (id, order_id, provider, gateway, transaction_id, decision, method, currency, amount,
             tax_free_amount, refunded_amount, booked, paid_at, created_at)
         SELECT 'pay_' || hex(randomblob(10)), {ID}, 'portone', 'portone', n, 'granted', 'card', 'KRW', 10000 + n, 0, 0, TRUE, {at}, {at} FROM numbers;"
    );
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let db = Database::connect(&url).await.unwrap();
        db.execute_unprepared(&rows).await.unwrap();
        db.close().await.unwrap();
    });
    let mut file = BufWriter::new(File::create(folder.path().join("file.csv")).unwrap());
    writeln!(file, "주문번호,금액,수수료,지급일").unwrap();
    (1..=ROWS).for_each(|n| writeln!(file, "{},{},200,2026.01.05", id(n), 10_000 + n).unwrap());
    drop(file);
    let map = "[columns]\norder_id = '주문번호'\namount = '금액'\nfee = '수수료'\ndeposit_date = '지급일'";
    std::fs::write(folder.path().join("map.toml"), map).unwrap();

    let started = Instant::now();
    let mut run = hanbeon("reconcile")
        .args(["--file", "file.csv", "--map", "map.toml"])
        .spawn()
        .unwrap();
    let mut peak = String::new();
    while run.try_wait().unwrap().is_none() {
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", run.id())).unwrap_or_default();
        peak = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:"))
            .map_or(peak, |size| size.trim().to_owned());
        std::thread::sleep(Duration::from_millis(50));
    }
    let (took, said) = (
        started.elapsed(),
        String::from_utf8(run.wait_with_output().unwrap().stdout).unwrap(),
    );
    assert_eq!(
        said,
        format!("reconcile: {ROWS} lines compared, 0 mended, 0 findings\n")
    );
    println!("{ROWS} rows in {took:.1?}, with a peak of {peak}");
}
