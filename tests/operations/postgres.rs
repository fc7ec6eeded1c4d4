//! PostgreSQL that hangs, is read-only, or stands behind PgBouncer. `.ci/run` starts one and includes these.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::thread::scope;

use crate::support::*;

fn is_ready(shop: &Shop) -> bool {
    shop.api.get("/readyz").status == 200
}

#[test]
#[ignore = "needs TEST_POSTGRES_URL"]
fn it_serves_again_when_its_connections_fall_silent_inside_transactions() {
    let shop = Shop::open();
    let customers: Vec<_> = (0..16).map(|number| format!("b{number}")).collect();
    customers.iter().for_each(|id| shop.customer(id));
    let order = |at: usize| {
        shop.try_order("rust", json!({ "customer_id": customers[at] }))
            .status
    };
    shop.db.run("BEGIN; LOCK TABLE orders");
    scope(|threads| {
        let silenced = threads.spawn(|| at_once(customers.len(), order));
        until(|| {
            shop.db
                .count("pg_locks WHERE NOT granted AND relation = 'orders'::regclass")
                >= 12
        });
        shop.db.silence();
        shop.db.run("ROLLBACK");
        // Within `until`'s 30 s, also for the learners whom those transactions had locked.
        until(|| (0..customers.len()).all(|at| order(at) == 201) && is_ready(&shop));
        assert!(silenced.join().unwrap().contains(&503));
    });
    shop.buy("sql");
}

#[test]
#[ignore = "needs TEST_POSTGRES_URL"]
fn a_locked_customer_holds_up_nobody_else() {
    let shop = Shop::open();
    let waiting = || {
        shop.db.count("pg_locks WHERE NOT granted AND pid IN (SELECT pid FROM pg_locks WHERE relation = 'customers'::regclass)")
    };
    shop.db
        .run("BEGIN; SELECT 1 FROM customers WHERE id = 'c1' FOR UPDATE");
    scope(|threads| {
        let blocked =
            threads.spawn(|| at_once(32, |_| shop.try_order("rust", json!({})).problem()));
        until(|| waiting() >= 12);
        shop.try_order("sql", json!({ "customer_id": "c2" })).ok();
        assert!(!blocked.is_finished());
        assert_eq!(blocked.join().unwrap(), ["503 busy"; 32]);
    });
    shop.db.run("ROLLBACK");
    shop.buy("rust");
}

#[test]
#[ignore = "needs TEST_POSTGRES_URL"]
fn it_is_ready_only_while_the_database_takes_writes() {
    let shop = Shop::open();
    shop.db.reconnect_read_only();
    until(|| shop.api.get("/readyz").text.contains("read-only"));
    assert_eq!(
        shop.try_order("rust", json!({})).problem(),
        "503 database_unavailable"
    );
    shop.db.set_read_only("off");
    until(|| is_ready(&shop));
    shop.buy("rust");
}

struct PgBouncer(Child);

impl Drop for PgBouncer {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// Puts PgBouncer with these `settings` before the shop's database, and gives the URL through it.
fn pgbouncer(shop: &Shop, settings: &str) -> (PgBouncer, String) {
    let mut url = url::Url::parse(shop.db.postgres_url().unwrap()).unwrap();
    let port = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    let (host, user) = (url.host_str().unwrap(), url.username());
    let ini = format!(
        "[databases]\n* = host={host} port={} user={user}\n\
         [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n{settings}\n",
        url.port().unwrap()
    );
    let is_root = Command::new("id").arg("-u").output().unwrap().stdout == b"0\n";
    let mut command = Command::new("pgbouncer");
    command.args(is_root.then_some(["-u", "nobody"]).into_iter().flatten());
    let child = PgBouncer(
        command
            .arg(shop.file("pgbouncer.ini", ini))
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    until(|| TcpStream::connect(("127.0.0.1", port)).is_ok());
    url.set_port(Some(port)).unwrap();
    (child, url.into())
}

#[test]
#[ignore = "needs TEST_POSTGRES_URL and pgbouncer"]
fn it_migrates_and_sells_behind_pgbouncer() {
    for settings in [
        "",
        "pool_mode = transaction\ndefault_pool_size = 4",
        "pool_mode = transaction\ndefault_pool_size = 4\nignore_startup_parameters = options,extra_float_digits",
    ] {
        let shop = Shop::build().prepare();
        let (_pgbouncer, url) = pgbouncer(&shop, settings);
        shop.redeploy(Shop::build().set("database_url", &url));
        shop.stock();
        at_once(8, |number| {
            let customer = format!("b{number}");
            shop.customer(&customer);
            shop.refund(
                &shop.buy_with("rust", json!({ "customer_id": customer })),
                json!({}),
            )
            .ok();
        });
        shop.subscribe_by("toss");
        shop.renew();
        assert_eq!(shop.takings(), (10, 78_000), "{settings}");
        assert!(
            shop.audit().status.success() && !shop.log().contains("database:"),
            "{}",
            shop.log()
        );
        shop.redeploy(Shop::build());
    }
}
