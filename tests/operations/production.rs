//! Metrics, logs, card numbers, and the commands that set a server up.

use crate::support::*;

const OLD_KEY: &str = "MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=";
const NEW_KEY: &str = "ZmVkY2JhOTg3NjU0MzIxMGZlZGNiYTk4NzY1NDMyMTA=";

#[test]
fn metrics_count_outcomes_and_show_what_is_stuck() {
    let shop = Shop::build().faulty("processor_fails").open();
    shop.product("odd", json!({ "kind": "faulty", "price": 7_000 }));
    shop.sandbox.notify(&shop.buy("rust"), "Paid");
    shop.pay(&shop.order("odd"));
    shop.sandbox.outage("toss.get");
    shop.pay(&shop.order_at("toss", "sql"));
    shop.pass(minutes(2));
    let metrics = shop.api.get("/metrics").text;
    let value = |name: &str| -> f64 {
        let line = metrics
            .lines()
            .find_map(|line| line.strip_prefix(&format!("hanbeon_{name} ")));
        line.unwrap_or_else(|| panic!("{name} in {metrics}"))
            .parse()
            .unwrap()
    };
    let ones = [
        r#"payments_total{gateway="portone",outcome="granted"}"#,
        r#"payments_total{gateway="portone",outcome="rejected"}"#,
        r#"breaker_state{route="inicis",state="closed"}"#,
        "grant_failures_total",
        "unknown_orders",
    ];
    assert_eq!(ones.map(value), [1.0; 5]);
    assert!(value("oldest_unknown_order_seconds") >= 120.0);
    assert!(value(r#"sync_seconds_count{gateway="toss",outcome="gateway_error"}"#) >= 1.0);
    assert_eq!(value(r#"job_lag_seconds{lane="local"}"#), 0.0);
    assert_eq!(
        ["/metrics", "/healthz", "/readyz"].map(|path| Http::new(&shop.api.url).get(path).status),
        [401, 200, 200]
    );
}

#[test]
fn log_lines_are_json_with_the_request_and_the_order() {
    let shop = Shop::open();
    let order = shop.order_at("toss", "rust");
    shop.sandbox.lose_all_webhooks();
    let redirect = shop.sandbox.authenticate(&order, json!({}));
    let reply = shop
        .api
        .with("x-request-id", "trace-7")
        .post(&format!("/v1/orders/{}/confirm", id(&order)), redirect);
    assert_eq!(reply.header("x-request-id"), "trace-7");
    let lines: Vec<Value> = shop
        .log()
        .lines()
        .map(|line| line.parse().unwrap())
        .collect();
    let moved = lines
        .iter()
        .find(|line| line["message"] == "order moved")
        .unwrap();
    assert_eq!(
        fields(moved, ["spans/0/request_id", "order_id", "status"]),
        json!(["trace-7", order["id"], "paid"])
    );
}

#[test]
fn a_card_number_is_refused_in_a_request_and_masked_when_a_gateway_says_one() {
    let shop = Shop::open();
    let (order, admin) = (shop.buy("rust"), shop.operator("admin"));
    let said = "카드 4111-1111-1111-1111 로 환불";
    assert_eq!(
        shop.api
            .put("/v1/customers/c1", json!({ "name": said }))
            .problem(),
        "422 card_number name"
    );
    assert_eq!(
        shop.refund(&order, json!({ "amount": 1, "reason": said }))
            .problem(),
        "422 card_number reason"
    );
    for (metadata, field) in [
        (
            json!({ "a": [{ "card_id": 4_111_111_111_111_111_i64 }] }),
            "metadata.a[0].card_id",
        ),
        (json!({ said: 1 }), "metadata"),
    ] {
        assert_eq!(
            shop.try_order("sql", json!({ "metadata": metadata }))
                .problem(),
            format!("422 card_number {field}")
        );
    }
    assert_eq!(
        admin
            .try_to(
                &format!("/console/orders/{}", id(&order)),
                "refund",
                &[("amount", "1"), ("reason", said)]
            )
            .status,
        422
    );
    shop.try_order("sql", json!({ "reference": "4111111111111112" }))
        .ok();

    shop.sandbox
        .on_payment(&order, "cancel", json!({ "amount": 1_000, "reason": said }));
    shop.api
        .with("x-request-id", "4111111111111111")
        .put("/v1/customers/c2", json!({}))
        .ok();
    shop.settle();
    shop.sandbox.assert_one_alert(&["카드 [card number] 로"]);
    assert!(shop.log().contains(r#""request_id":"[card number]""#));
}

#[test]
fn init_writes_a_private_configuration_with_fresh_keys_that_serves() {
    let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let run = |at: usize, arguments: &str| {
        let mut hanbeon = command(HANBEON);
        hanbeon
            .args(arguments.split(' '))
            .current_dir(&folders[at])
            .env("HANBEON_LISTEN", "127.0.0.1:0");
        hanbeon
    };
    assert_eq!(
        [0, 1, 0].map(|at| run(at, "init").output().unwrap().status.code().unwrap()),
        [0, 0, 2]
    );
    let [first, second] = folders
        .each_ref()
        .map(|folder| std::fs::read_to_string(folder.path().join("hanbeon.toml")).unwrap());
    assert_eq!(
        first
            .lines()
            .zip(second.lines())
            .filter(|(one, other)| one != other)
            .count(),
        2
    );
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(
            &folders[0].path().join("hanbeon.toml").metadata().unwrap()
        ) & 0o777,
        0o600
    );

    let said = String::from_utf8(
        run(0, "doctor --config hanbeon.toml")
            .output()
            .unwrap()
            .stdout,
    )
    .unwrap();
    assert!(
        said.contains("will create it") && said.contains("FAIL  routes: no order can be paid"),
        "{said}"
    );
    let server = Process::start(
        &mut run(0, "serve --config hanbeon.toml"),
        &folders[0].path().join("log"),
    );
    assert_eq!(Http::new(&server.url).get("/readyz").status, 200);
}

#[test]
fn the_doctor_names_each_part_that_fails_and_what_to_check() {
    let shop = Shop::open();
    shop.subscribe();
    let (code, said) = shop.run("doctor", &[]);
    assert!(code == 0 && said.matches("ok  ").count() >= 8, "{said}");
    let nowhere = Proxy::new();
    for (variable, value, failure) in [
        (
            "PORTONE__API_SECRET",
            "wrong",
            "portone: PortOne answered UNAUTHORIZED; check the keys under [portone]",
        ),
        ("PORTONE_V1__API_SECRET", "wrong", "portone_v1: "),
        (
            "TOSS__SECRET_KEY",
            "test_sk_wrong",
            "toss: Toss answered UNAUTHORIZED_KEY",
        ),
        (
            "TOSS_PAYOUTS__SECRET_KEY",
            "test_sk_wrong",
            "toss_payouts: ",
        ),
        ("SOLAPI__API_SECRET", "wrong", "solapi: "),
        (
            "REDIS_URL",
            &format!("redis://{}", nowhere.address),
            "redis: ",
        ),
        (
            "DATABASE_URL",
            "sqlite:///no/such/folder/x.db",
            "database: cannot open",
        ),
        (
            "ENCRYPTION_KEYS",
            &format!("['{NEW_KEY}']"),
            "encryption_keys: a stored secret does not open",
        ),
        ("MODE", "staging", "configuration: setting `mode`"),
    ] {
        let output = shop
            .command("doctor")
            .env(format!("HANBEON_{variable}"), value)
            .output()
            .unwrap();
        let said = String::from_utf8(output.stdout).unwrap();
        assert!(
            output.status.code() == Some(1)
                && said.matches("FAIL").count() == 1
                && said.contains(&format!("FAIL  {failure}")),
            "{said}"
        );
    }
}

#[test]
fn after_a_rotation_everything_works_without_the_old_key() {
    let shop = Shop::open();
    shop.subscribe_by("toss");
    shop.seller("kim", 1_000, false);
    let create = || {
        shop.api
            .with("idempotency-key", "k")
            .post(
                "/v1/orders",
                json!({ "customer_id": "c2", "items": [{ "product_id": "rust" }] }),
            )
            .ok()
    };
    let answer = create();

    shop.redeploy(Shop::build().set("encryption_keys", &format!("['{NEW_KEY}']")));
    assert!(shop.log().contains("put back the key that sealed it"));
    shop.redeploy(Shop::build().set("encryption_keys", &format!("['{NEW_KEY}', '{OLD_KEY}']")));
    assert!(
        shop.run("doctor", &[])
            .1
            .contains("4 values still need an earlier key")
    );
    for moved in [4, 0] {
        assert!(
            shop.run("rotate-keys", &[])
                .1
                .starts_with(&format!("rotate-keys: {moved} values"))
        );
    }
    shop.redeploy(Shop::build().set("encryption_keys", &format!("['{NEW_KEY}']")));
    assert_eq!(
        (create(), &shop.renew()["status"]),
        (answer, &json!("paid"))
    );
}

#[cfg(unix)]
#[test]
fn sqlite_s_files_are_private_whether_they_are_new_or_not() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir().unwrap();
    let shop = Shop::open();
    let files = ["", "-wal", "-shm"].map(|suffix| folder.path().join(format!("new.db{suffix}")));
    shop.edit_config(|config| {
        config["database_url"] = format!("sqlite://{}", files[0].display()).into()
    });
    for _ in 0..2 {
        shop.restart();
        for file in &files {
            assert_eq!(
                file.metadata().unwrap().permissions().mode() & 0o777,
                0o600,
                "{}",
                file.display()
            );
            std::fs::set_permissions(file, PermissionsExt::from_mode(0o644)).unwrap();
        }
    }
}
