//! Starting, stopping and the demo.

use std::process::Command;

use crate::support::*;

/// What a command that refuses to run says.
#[track_caller]
fn refusal(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn the_demo_plays_each_type_and_a_tampered_payment_and_its_curl_lines_work() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut demo = Process::start(
        command(HANBEON).args(["demo", "--port", "0", "--sandbox-port", "0"]),
        log.path(),
    );
    assert!(demo.url.starts_with("http://127.0.0.1:"));
    let output = demo.read_through("Ctrl-C");
    let lines: Vec<Vec<_>> = output
        .lines()
        .map(|line| line.split_whitespace().collect())
        .collect();
    let results: Vec<_> = lines
        .iter()
        .filter(|words| words.get(2) == Some(&"KRW") && words.len() > 3 && !words[0].ends_with(':'))
        .map(|words| [words[0], words[3]].join(" "))
        .collect();
    assert_eq!(
        results,
        [
            "course paid",
            "lump_sum paid",
            "trial paid",
            "first_billing paid",
            "billing paid",
            "course refunded"
        ],
        "{output}"
    );
    assert!(output.contains("[amount_mismatch]"), "{output}");

    let [pay, look] = lines
        .iter()
        .filter(|words| words.first() == Some(&"curl"))
        .collect::<Vec<_>>()
        .try_into()
        .unwrap();
    Http::new(pay[1])
        .send("POST", "", pay[3].trim_matches('\'').as_bytes())
        .ok();
    let held = Http::new(look[1])
        .bearer(look[5].trim_matches('\''))
        .get("")
        .ok();
    assert_eq!(held["enrollments"][0]["status"], "active");
    demo.terminate();
    assert!(demo.wait().success());
}

#[test]
fn sigterm_finishes_the_payment_in_hand_and_exits_0() {
    let shop = Shop::open();
    let order = shop.order("rust");
    let mut server = shop.server.lock().unwrap().take().unwrap();
    shop.sandbox.fault("portone.get", "hold_reply");
    std::thread::scope(|threads| {
        let webhook = threads.spawn(|| shop.sandbox.pay(&order));
        shop.sandbox.await_calls("portone.get", 1);
        server.terminate();
        until(|| shop.log().contains("finishing the work in hand"));
        shop.sandbox.release();
        assert_eq!(webhook.join().unwrap(), json!([200]));
    });
    assert!(server.wait().success());
    assert_eq!(shop.db.column("SELECT status FROM orders"), ["paid"]);
}

#[test]
fn a_bad_setting_stops_the_start_up_and_is_named() {
    let shop = Shop::open();
    for (variable, value, named) in [
        ("HANBEON_PORTONE__STORE", "x", "`portone.store`"),
        (
            "HANBEON_PORTONE__WEBHOOK_SECRETS",
            "['whsec_!']",
            "`portone.webhook_secrets`",
        ),
        (
            "HANBEON_ENCRYPTION_KEYS",
            "['c2hvcnQ=']",
            "`encryption_keys`",
        ),
        ("HANBEON_REDIS_URL", "localhost", "`redis_url`"),
        (
            "HANBEON_PORTONE__CHANNELS",
            "[{ name = 'a', key = 'k', tax = 'mixed' }, { name = 'b', key = 'k' }]",
            "one merchant id",
        ),
        (
            "HANBEON_ROUTES",
            "['inicis', 'nice']",
            "`routes`: may name each of these once: inicis, inicis-billing, kcp,",
        ),
        (
            "HANBEON_TOSS__SECRET_KEY",
            "live_sk_x",
            "`toss.secret_key`: must start with test_sk_",
        ),
        ("HANBEON_API_KEYS", "abc", "from HANBEON_API_KEYS"),
    ] {
        let said = refusal(shop.command("serve").env(variable, value));
        assert!(said.contains(named), "{said}");
    }
    let live = [
        ("HANBEON_MODE", "live"),
        ("HANBEON_TOSS__SECRET_KEY", "live_sk_x"),
        ("HANBEON_TOSS__CLIENT_KEY", "live_ck_x"),
        ("HANBEON_TOSS_PAYOUTS__SECRET_KEY", "live_sk_x"),
    ];
    assert!(refusal(shop.command("serve").envs(live)).contains("belongs to test mode"));
}

#[test]
fn commands_find_the_configuration_in_the_current_folder() {
    let folder = tempfile::tempdir().unwrap();
    let doctor = || {
        let output = command(HANBEON).arg("doctor").current_dir(&folder).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    assert!(doctor().contains("FAIL  configuration"));
    let init = command(HANBEON).arg("init").current_dir(&folder).output();
    assert!(init.unwrap().status.success());
    assert!(doctor().contains("ok    configuration"));
}

#[test]
fn a_clash_of_rule_names_stops_the_start_up() {
    let shop = Shop::build().faulty("none").open();
    assert!(
        refusal(shop.command("serve").env("FAULT", "name_clash"))
            .contains("two validators are registered as `amount`")
    );
}

#[test]
fn the_audit_does_not_pass_a_database_that_is_not_there() {
    let shop = Shop::open();
    let said = refusal(
        shop.command("audit")
            .env("HANBEON_DATABASE_URL", format!("{}_mistyped", shop.db.url)),
    );
    assert!(said.contains("cannot open the database"), "{said}");
}

#[test]
fn the_openapi_document_is_the_one_that_was_reviewed() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/openapi.json");
    let served = Shop::open().api.get("/openapi.json").ok();
    if std::env::var_os("UPDATE_OPENAPI").is_some() {
        std::fs::write(path, format!("{served:#}\n")).unwrap();
    }
    let reviewed: Value = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    assert!(
        served == reviewed,
        "the API changed: run the tests with UPDATE_OPENAPI=1, and review docs/openapi.json"
    );
    for reference in served.to_string().split("\"$ref\":\"#").skip(1) {
        let pointer = reference.split('"').next().unwrap();
        assert!(served.pointer(pointer).is_some(), "{pointer} leads nowhere");
    }
}
