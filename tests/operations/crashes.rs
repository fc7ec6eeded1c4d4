//! Real processes and servers die under load. `bash .ci/crashes` sets up and runs the ignored ones.

use std::process::Command;
use std::sync::Mutex;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use crate::support::*;

const BUYERS_AT_ONCE: usize = 12;
const PAUSE: Duration = Duration::from_millis(20);

fn setting(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run `bash .ci/crashes`"))
}

/// As a client does: the same request again, until it is answered.
fn insist(request: impl Fn() -> Reply) -> Value {
    let started = Instant::now();
    loop {
        let reply = request();
        if reply.status != 0 && reply.status < 429 {
            return reply.ok();
        }
        assert!(
            started.elapsed() < Duration::from_secs(90),
            "the service has not come back: {reply:?}"
        );
        std::thread::sleep(PAUSE);
    }
}

/// Every fifth buyer pays at Toss. The others' browsers never come back, so all hangs on the webhook.
fn buy(shop: &Shop, number: usize) {
    let (customer, gateway) = (
        format!("b{number}"),
        if number.is_multiple_of(5) {
            "toss"
        } else {
            "portone"
        },
    );
    let details = json!({ "name": "테스트", "phone": "01000000000", "email": "buyer@example.com" });
    insist(|| {
        shop.api
            .put(&format!("/v1/customers/{customer}"), details.clone())
    });
    let body =
        json!({ "customer_id": customer, "items": [{ "product_id": "rust" }], "gateway": gateway });
    let order = insist(|| {
        shop.api
            .with("idempotency-key", &customer)
            .post("/v1/orders", body.clone())
    });
    if gateway == "toss" {
        let redirect = shop.sandbox.authenticate(&order, json!({}));
        insist(|| shop.confirm(&order, &redirect));
    } else {
        shop.sandbox.pay(&order);
    }
}

/// Spreads the `faults` evenly over the purchases, lets time pass, and compares the books.
fn survive(shop: &Shop, faults: &[(&str, &(dyn Fn() + Sync))]) {
    let [payments, count] =
        ["CRASH_PAYMENTS", "CRASH_FAULTS"].map(|name| setting(name).parse::<usize>().unwrap());
    let (next, striking, started) = (AtomicUsize::new(0), AtomicBool::new(true), Instant::now());
    std::thread::scope(|threads| {
        for _ in 0..BUYERS_AT_ONCE {
            threads.spawn(|| {
                // A few orders can fail unpaid, and they must not count.
                while next.load(SeqCst) < payments + payments / 100 || striking.load(SeqCst) {
                    buy(shop, next.fetch_add(1, SeqCst));
                }
            });
        }
        let struck = threads.spawn(|| {
            for (number, (_, fault)) in (1..=count).zip(faults.iter().cycle()) {
                let due = (next.load(SeqCst) + BUYERS_AT_ONCE).max(payments * number / (count + 1));
                until(|| next.load(SeqCst) >= due);
                fault();
            }
        });
        let struck = struck.join();
        striking.store(false, SeqCst);
        struck.unwrap();
    });
    let (orders, loaded) = (next.into_inner(), started.elapsed());
    let at_first = orders - shop.db.count("orders WHERE status = 'paid'");
    for span in [seconds(40), minutes(1), minutes(5), minutes(15)] {
        assert!(
            shop.try_pass(span) || (0..10).any(|_| shop.try_pass(seconds(1))),
            "the jobs do not drain"
        );
    }

    let mut taken: Vec<_> = shop
        .gateway_books()
        .into_iter()
        .map(|capture| [capture.order_id, capture.kept.to_string()])
        .collect();
    let mut granted = shop.db.rows(
        ["g.order_id", "o.amount"],
        "grants g JOIN orders o ON o.id = g.order_id WHERE g.revoked_at IS NULL",
    );
    taken.sort();
    granted.sort();
    assert!(
        taken == granted,
        "{} captures, and {} grants",
        taken.len(),
        granted.len()
    );
    let counts = [
        "orders",
        "refunds",
        "incidents",
        "orders WHERE status NOT IN ('paid', 'failed')",
    ]
    .map(|rows| shop.db.count(rows));
    assert_eq!(
        (
            counts,
            shop.db.count("events WHERE event_type = 'order.paid'")
        ),
        ([orders, 0, 0, 0], taken.len())
    );
    assert!(taken.len() >= payments);
    let kinds: Vec<_> = faults.iter().map(|(name, _)| name).collect();
    println!(
        "{orders} orders in {loaded:.0?} and {count} faults of {kinds:?}: {} captured, each granted once; {at_first} had been left to recovery",
        taken.len()
    );
}

fn run_script(function: &str) {
    assert!(
        Command::new("bash")
            .args(["-c", &format!("source .ci/servers.sh && {function}")])
            .status()
            .unwrap()
            .success()
    );
}

#[test]
#[ignore = "restarts PostgreSQL and Redis: run `bash .ci/crashes`"]
fn two_processes_on_postgresql_and_redis() {
    let shop = Shop::build().batching().open();
    let servers = Mutex::new(vec![
        shop.server.lock().unwrap().take().unwrap(),
        shop.spawn_server(),
    ]);
    let kill_the_older = || {
        let mut servers = servers.lock().unwrap();
        drop(servers.remove(0));
        servers.push(shop.spawn_server());
        shop.front
            .point_at_all(servers.iter().map(|server| server.url.as_str()));
    };
    survive(
        &shop,
        &[
            ("kill -9", &kill_the_older),
            ("COMMIT's answer lost", &|| shop.db.cut_after_a_commit()),
            ("Redis stopped", &|| run_script("restart_redis")),
            ("Redis flushed", &|| run_script("flush_redis")),
            ("PostgreSQL crashed", &|| run_script("crash_postgres")),
            ("connections silenced", &|| shop.db.silence()),
            ("failover", &|| run_script("fail_over_postgres")),
        ],
    );
}

#[test]
#[ignore = "fills a small disk: run `bash .ci/crashes`"]
fn one_process_on_sqlite() {
    let disk = tempfile::tempdir_in(setting("CRASH_DISK")).unwrap();
    let shop = Shop::build().batching().on_sqlite_in(disk.path()).open();
    let fill_the_disk = || {
        let (mut filler, errors) = (tempfile::tempfile_in(&disk).unwrap(), || {
            shop.log().matches("disk is full").count()
        });
        let before = errors();
        let filled = std::io::copy(&mut std::io::repeat(0), &mut filler).unwrap_err();
        assert_eq!(filled.kind(), std::io::ErrorKind::StorageFull);
        // The write-ahead log has room of its own, so the first error can take a while.
        until(|| errors() > before);
    };
    let stop_gently = || {
        let mut server = shop.server.lock().unwrap().take().unwrap();
        server.terminate();
        assert!(server.wait().success());
        shop.restart();
    };
    survive(
        &shop,
        &[
            ("kill -9", &|| shop.restart()),
            ("disk full", &fill_the_disk),
            ("SIGTERM", &stop_gently),
            ("Redis stopped", &|| run_script("restart_redis")),
            ("Redis flushed", &|| run_script("flush_redis")),
        ],
    );
}

#[test]
fn sigterm_under_load_leaves_nothing_to_recover() {
    let shop = Shop::build().batching().open();
    let mut server = shop.server.lock().unwrap().take().unwrap();
    let orders = (0..40).map(|number| {
        shop.customer(&format!("b{number}"));
        let order = shop
            .try_order(
                "rust",
                json!({ "customer_id": format!("b{number}"), "gateway": "toss" }),
            )
            .ok();
        (shop.sandbox.authenticate(&order, json!({})), order)
    });
    let orders: Vec<_> = orders.collect();
    shop.sandbox.fault_with(
        "toss.confirm",
        "hold_reply",
        json!({ "after": 10, "times": 30 }),
    );
    let answers = std::thread::scope(|threads| {
        let load = threads.spawn(|| {
            at_once(orders.len(), |at| {
                shop.confirm(&orders[at].1, &orders[at].0).status
            })
        });
        shop.sandbox.await_calls("toss.confirm", orders.len());
        server.terminate();
        until(|| shop.log().contains("finishing the work in hand"));
        shop.sandbox.release();
        load.join().unwrap()
    });
    assert!(server.wait().success());
    assert_eq!(
        (
            answers,
            shop.takings().0,
            shop.db.count("orders WHERE status = 'paid'")
        ),
        (vec![200; 40], 40, 40)
    );
    assert_eq!(shop.db.count("jobs WHERE lease IS NOT NULL"), 0);
}
