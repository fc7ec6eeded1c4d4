//! Databases from other versions. Each folder in `fixtures/databases` was written by a release, and
//! is never changed. `WRITE_FIXTURE=NAME cargo test upgrades`, on each database, adds one.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::*;

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/databases")
}

fn keyed_order(shop: &Shop) -> Value {
    let body =
        json!({ "customer_id": "c2", "items": [{ "product_id": "package" }], "coupon": "TEN" });
    shop.api
        .with("idempotency-key", "kept")
        .post("/v1/orders", body)
        .ok()
}

#[test]
fn the_story_behind_a_fixture_uses_every_table() {
    // Far ahead, since a test clock cannot be put back to before the real time.
    let shop = Shop::open();
    shop.pass_until("2100-04-01T12:00:00+09:00".parse().unwrap());
    shop.redeploy(
        Shop::build()
            .with_daily_books()
            .set("notices.optional", "['refunded']")
            .set("cash_receipts.route", "inicis"),
    );
    shop.pass_until_monday();
    shop.instructor(
        "kim",
        10_000,
        json!({ "kind": "freelancer", "payout_period": "day" }),
    );
    shop.api
        .put(
            "/v1/coupons/TEN",
            json!({ "percent_off": 10, "max_redemptions": 9 }),
        )
        .ok();
    shop.product(
        "rust",
        json!({ "kind": "course", "price": 100_000, "capacity": 5 }),
    );
    shop.pay(&keyed_order(&shop));
    shop.use_lesson(&shop.held_by("c2", "tickets")[0], "l1")
        .ok();
    let hold = json!({ "learner_id": "c2", "subject": "japanese", "until": shop.now() + days(2), "reason": "입원" });
    shop.keyed().post("/v1/holds", hold).ok();
    shop.subscribe_by("portone");
    shop.on_subscription("coupon", json!({ "coupon": "TEN" }))
        .ok();
    let cut = json!({ "product_id": "monthly", "price": 35_000, "from": shop.today() });
    shop.keyed().post("/v1/price-changes", cut).ok();
    shop.refund(&shop.sell("toss", "kim"), json!({ "amount": 1_000 }))
        .ok();
    shop.sandbox
        .on_payment(&shop.buy("rust"), "cancel", json!({ "amount": 500 }));
    shop.pass_days(4);
    shop.keyed().post("/v1/transfer-sheets", json!({}));
    let month = shop.today().format("%Y-%m");
    shop.pay_statement(&shop.statements("kim")[0], json!({}))
        .ok();
    let tax = json!({ "tax": "income_tax", "amount": 270, "reference": "H-1" });
    shop.api
        .post(&format!("/v1/withholding/{month}/payments"), tax)
        .ok();
    let receipt = json!({ "purpose": "personal", "number": RECEIPT_NUMBER });
    let transfer = shop
        .try_order(
            "sql",
            json!({ "method": "transfer", "cash_receipt": receipt }),
        )
        .ok();
    let terms = shop
        .api
        .get(&format!("/v1/orders/{}/terms", id(&transfer)))
        .ok();
    shop.on_order(
        &transfer,
        "agreement",
        json!({ "version": terms["version"] }),
    )
    .ok();
    shop.pay(&transfer);
    shop.read_deposits(&[(&transfer, 50_000, 900, shop.today() + days(3))]);
    shop.sell("toss", "kim");
    shop.sandbox.on_payment(&transfer, "tamper", json!({}));
    shop.reconcile_day(shop.today());
    let admin = shop.operator("admin");
    authenticator::enrol(
        &admin,
        &authenticator::code(&authenticator::scan(&admin), 0),
    );
    admin.upload(
        "/console/products",
        "load_products",
        "상품.csv",
        "이름,종류,가격\n".as_bytes(),
    );
    admin.log_in("admin", "wrong");
    shop.event_types();
    shop.kill();
    assert_eq!(
        shop.db
            .tables()
            .into_iter()
            .filter(|table| shop.db.count(table) == 0)
            .collect::<Vec<_>>(),
        [""; 0]
    );

    let Ok(name) = std::env::var("WRITE_FIXTURE") else {
        return;
    };
    let folder = fixtures().join(name);
    std::fs::create_dir_all(&folder).unwrap();
    let Some(url) = shop.db.postgres_url() else {
        return shop.db.run(&format!(
            "VACUUM INTO '{}'",
            folder.join("sqlite.db").display()
        ));
    };
    let dump = Command::new("pg_dump")
        .args(["--inserts", "--no-owner", url])
        .output()
        .unwrap();
    assert!(dump.status.success());
    let dump = String::from_utf8(dump.stdout).unwrap();
    let statements = dump.lines().filter(|line| {
        !line.is_empty()
            && !["--", "\\", "SET ", "SELECT pg_catalog.set_config"]
                .iter()
                .any(|start| line.starts_with(start))
    });
    std::fs::write(
        folder.join("postgres.sql"),
        statements.flat_map(|line| [line, "\n"]).collect::<String>(),
    )
    .unwrap();
}

#[test]
fn every_release_s_database_opens_whole() {
    let releases: Vec<_> = std::fs::read_dir(fixtures())
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(!releases.is_empty());
    for release in releases {
        let shop = Shop::build().prepare();
        shop.load_fixture(&release);
        // Jobs and sessions come and go.
        let kept: Vec<_> = shop
            .db
            .tables()
            .into_iter()
            .filter(|table| !["jobs", "sessions"].contains(&table.as_str()))
            .map(|table| (shop.db.count(&table), table))
            .collect();
        let balances = shop.db.balances();
        let events = shop.db.count("events");
        // The fixture's clock has run on since it was written, so it is put back as far as it goes.
        let written = shop
            .db
            .column("SELECT CAST(MAX(at) AS TEXT) FROM audit_log")
            .remove(0);
        let written: hanbeon::Timestamp = format!("{}Z", written[..19].replace(' ', "T"))
            .parse()
            .unwrap();
        let offset = (written + minutes(1) - shop.now()).num_milliseconds();
        shop.db.run(&format!(
            "UPDATE settings SET value = '{offset}' WHERE name = 'clock_offset_ms'"
        ));
        shop.restart();
        assert!(
            kept.iter()
                .all(|(rows, table)| shop.db.count(table) >= *rows)
                && shop.db.balances() == balances
        );
        let shown = shop.api.list("/v1/events?limit=500");
        assert!(shown.len() >= events && shown.iter().all(|event| event["data"] != json!({})));
        assert!(shop.run("doctor", &[]).1.contains("ok    encryption_keys"));
        assert_eq!(
            fields(&shop.get(&keyed_order(&shop)), ["status", "amount"]),
            json!(["paid", 81_000])
        );
        assert_eq!(
            (
                &shop.held_by("c2", "tickets")[0]["lessons_left"],
                &shop.subscription()["price"]
            ),
            (&json!(1), &json!(39_000))
        );
        for list in [
            "orders",
            "events",
            "incidents",
            "statements",
            "reconciliations",
            "ledger/entries",
            "customers/c1/payment-methods",
        ] {
            assert!(!shop.api.list(&format!("/v1/{list}")).is_empty(), "{list}");
        }
        let month = (shop.now().max(written) + hours(9)).format("%Y-%m");
        let mrr = shop
            .api
            .get(&format!("/v1/reports/{month}/subscriptions"))
            .ok();
        // The story's coupon and price cut start only with the next period.
        assert_eq!(mrr["mrr"], 39_000);
        assert_eq!(shop.api.list("/v1/transfer-sheets").len(), 1);
        // Later admins have a second factor, so their password alone must not let them in.
        let is_first = release.ends_with("0.1");
        let login = Visitor::of(&shop).log_in("admin", PASSWORD);
        assert_eq!(login.status, if is_first { 303 } else { 403 });
        let viewer = shop.operator("viewer").in_korean();
        // 0.1 kept its messages only in English.
        let [incident, line] = match is_first {
            true => [
                "was cancelled at the gateway",
                "lump_sum order of 81,000 KRW",
            ],
            false => ["취소", "주문, 81,000원"],
        };
        assert!(viewer.read("/console/incidents").contains(incident));
        let story = viewer.read(&format!("/console/orders/{}", id(&keyed_order(&shop))));
        assert!(story.contains(line), "{story}");
    }
}

#[test]
fn the_phone_numbers_and_unanswered_orders_of_0_1_are_rewritten() {
    let shop = Shop::build().prepare();
    shop.load_fixture("databases/0.1");
    // It stored a phone number's digits as they were typed.
    let phones = [
        ("821012345678", "01012345678"),
        ("8201012345678", "01012345678"),
        ("00821012345678", "01012345678"),
        ("8215880000", "15880000"),
        ("82345678", "82345678"),
        ("819012345678", "819012345678"),
    ];
    for (stored, _) in phones {
        shop.db.run(&format!(
            "INSERT INTO customers (id, phone, updated_at, updated_by)
             SELECT '{stored}', '{stored}', updated_at, updated_by FROM customers WHERE id = 'c1'"
        ));
    }
    // It left an order pending, with a flag, while its buyer was back and its gateway silent.
    shop.db.run(
        "CREATE TABLE copied AS SELECT * FROM orders WHERE order_type = 'course' AND customer_id = 'c1';
         UPDATE copied SET id = 'unanswered', status = 'pending', unanswered = TRUE, refunded_amount = 0;
         INSERT INTO orders SELECT * FROM copied;
         DROP TABLE copied",
    );
    shop.restart();
    assert_eq!(
        shop.db
            .column("SELECT id FROM orders WHERE status = 'confirming'"),
        ["unanswered"]
    );
    shop.db.run("DELETE FROM orders WHERE id = 'unanswered'");
    for (stored, domestic) in phones {
        let customer = shop.api.get(&format!("/v1/customers/{stored}")).ok();
        assert_eq!(customer["phone"], domestic);
    }
}

#[test]
fn erasing_reaches_a_card_s_event_that_0_1_wrote() {
    let shop = Shop::build().prepare();
    shop.load_fixture("databases/0.1");
    shop.db.run("UPDATE events SET customer_id = 'c2', position = NULL, sequence = NULL WHERE event_type = 'payment_method.added'");
    shop.restart();
    let stored = || {
        shop.db
            .count("events WHERE CAST(data AS TEXT) LIKE '%******%'")
    };
    assert_eq!(stored(), 1);
    shop.keyed()
        .post("/v1/customers/c2/erase", json!({ "reason": "탈퇴" }))
        .ok();
    let events = shop.api.list("/v1/events?limit=500");
    let card = events
        .iter()
        .find(|event| event["type"] == "payment_method.added")
        .unwrap();
    assert_eq!(
        (
            stored(),
            fields(card, ["data/masked_number", "data/gateway"])
        ),
        (0, json!([null, "portone"]))
    );
}

#[test]
fn processes_that_start_at_once_migrate_once() {
    let shop = Shop::build().prepare();
    let servers = at_once(4, |_| shop.spawn_server());
    assert!(
        servers
            .iter()
            .all(|server| Http::new(&server.url).get("/readyz").status == 200)
    );
    assert_eq!(
        shop.db.count("seaql_migrations"),
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/migrations"))
            .unwrap()
            .count()
            - 1
    );
}

#[test]
fn a_database_from_a_newer_version_is_refused_by_every_command() {
    let shop = Shop::open().without_closing_audit();
    shop.kill();
    shop.db
        .run("INSERT INTO seaql_migrations (version, applied_at) VALUES ('m9999_future', 0)");
    for name in [
        "serve",
        "audit",
        "rotate-keys",
        "billing activate",
        "doctor",
    ] {
        let (code, said) = shop.run(name, &[]);
        assert!(
            code != 0 && said.contains("a newer hanbeon has migrated this database (m9999_future)"),
            "{name}: {said}"
        );
    }
}

#[test]
fn a_running_server_stops_working_once_a_newer_version_has_migrated() {
    let shop = Shop::open();
    shop.db
        .run("INSERT INTO seaql_migrations VALUES ('m9999_future', 0)");
    until(|| shop.api.get("/v1/orders").status == 503);
    for reply in [shop.try_order("rust", json!({})), shop.api.get("/readyz")] {
        assert!(
            reply.status == 503 && reply.text.contains("a newer hanbeon"),
            "{reply:?}"
        );
    }
    assert_eq!(
        (shop.api.get("/healthz").status, shop.db.count("orders")),
        (200, 0)
    );
    shop.db
        .run("DELETE FROM seaql_migrations WHERE version = 'm9999_future'");
}
