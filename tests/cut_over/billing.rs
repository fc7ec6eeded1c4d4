//! Taking billing over from an old system, and handing it back.

use chrono::{Days, Months};

use crate::support::*;

macro_rules! on_both_versions {
    ($($test:ident),+ $(,)?) => {
        mod portone { $(#[test] fn $test() { super::$test("portone") })+ }
        mod portone_v1 { $(#[test] fn $test() { super::$test("portone_v1") })+ }
    };
}

on_both_versions!(
    a_schedule_for_something_else_holds_its_customer_back,
    a_job_finishes_an_activation_that_was_interrupted,
    activation_revokes_the_old_schedule_and_only_then_books_ours,
    a_charge_made_since_the_export_holds_activation_back_until_a_fresh_one,
    the_way_back_revokes_our_schedules_and_exports_a_file_that_the_import_reads,
);

fn imported(kind: &'static str) -> (Shop, Subscriber) {
    let shop = Shop::build()
        .set("legacy_payment_prefixes", "['old-']")
        .open();
    shop.pass_until_hour(12);
    let subscriber = shop.old_subscriber("c1", kind, 3);
    assert_eq!(shop.import(&[subscriber.row()]).0, 0);
    (shop, subscriber)
}

fn activate(shop: &Shop) -> (i32, String) {
    shop.run("billing activate", &[])
}

fn activation_revokes_the_old_schedule_and_only_then_books_ours(kind: &'static str) {
    let (shop, _) = imported(kind);
    shop.sandbox
        .fault(&format!("{kind}.revoke_schedules"), "drop_request");
    assert_eq!(
        (
            activate(&shop).0,
            shop.old_schedules_waiting(),
            shop.planned().0
        ),
        (2, 1, 0)
    );
    shop.sandbox
        .fault(&format!("{kind}.revoke_schedules"), "drop_reply");
    assert_eq!(
        (
            activate(&shop).0,
            shop.old_schedules_waiting(),
            shop.planned().0
        ),
        (2, 0, 0)
    );

    assert_eq!(
        activate(&shop),
        (
            0,
            "billing: 1 activated, 0 held back; 0 billed externally\n".into()
        )
    );
    assert_eq!(
        activate(&shop),
        (
            0,
            "billing: 0 activated, 0 held back; 0 billed externally\n".into()
        )
    );
    // Once for each run that tried.
    assert_eq!(
        shop.db
            .count("timeline WHERE detail LIKE '%schedule for old-%being revoked%'"),
        2
    );
    assert_eq!(shop.renew()["status"], "paid");
    shop.pass(days(1));
    assert_eq!(
        (shop.takings(), shop.statuses("tickets")),
        ((1, 33_000), json!(["expired", "active"]))
    );
}

fn a_charge_made_since_the_export_holds_activation_back_until_a_fresh_one(kind: &'static str) {
    let (shop, mut subscriber) = imported(kind);
    shop.pass(days(4));
    subscriber.paid_through = subscriber.paid_through + Months::new(1);
    shop.old_schedule(&subscriber, "old-c1-3");
    assert_eq!(
        (
            shop.takings().0,
            shop.incidents(),
            shop.reconcile_day(shop.today()).0
        ),
        (1, vec![], 0)
    );

    assert!(
        activate(&shop)
            .1
            .contains("c1: the paid period of monthly is over")
    );
    let (code, output) = shop.run("billing activate", &["--overdue"]);
    assert!(
        code == 1 && output.contains("the old system has charged old-c1-2"),
        "{output}"
    );
    assert_eq!((shop.old_schedules_waiting(), shop.planned().0), (1, 0));

    assert_eq!(
        shop.import(&[with(
            &subscriber.row(),
            json!({ "last_payment_id": "old-c1-2" })
        )])
        .1,
        "import: 0 new, 1 updated, 0 unchanged\n"
    );
    assert_eq!((activate(&shop).0, shop.old_schedules_waiting()), (0, 0));
    assert_eq!(
        (shop.renew()["status"].as_str(), shop.takings().0),
        (Some("paid"), 2)
    );

    subscriber.paid_through = subscriber.paid_through + Months::new(3);
    assert!(
        shop.import(&[subscriber.row()])
            .1
            .contains("which is billed here")
    );
}

fn the_way_back_revokes_our_schedules_and_exports_a_file_that_the_import_reads(kind: &'static str) {
    let (shop, subscriber) = imported(kind);
    activate(&shop);
    let renewal = shop.renew();
    shop.kill();
    assert_eq!(
        shop.run("billing pause", &[]),
        (
            0,
            "billing: 1 paused, 0 with a charge under way; 1 billed externally\n".into()
        )
    );
    assert_eq!(shop.planned(), (0, 0));
    shop.restart();

    let path = format!("{}.csv", shop.file("export", ""));
    let (code, output) = shop.run("export subscriptions", &[&path]);
    assert!(
        code == 0 && output.contains("holds billing keys") && !output.contains("still billed here"),
        "{output}"
    );
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&std::fs::metadata(&path).unwrap()) & 0o777,
        0o600
    );
    let exported = std::fs::read_to_string(&path).unwrap();
    let paid_through = subscriber.paid_through + Days::new(1) + Months::new(1) - Days::new(1);
    assert!(
        exported.contains(&format!(
            "c1,monthly,33000,{},{paid_through},{kind},",
            subscriber.key
        )) && exported.contains(id(&renewal)),
        "{exported}"
    );
    assert_eq!(shop.run("export subscriptions", &[&path]).0, 2);
    assert_eq!(
        shop.run("import subscriptions", &[&path]).1,
        "import: 0 new, 0 updated, 1 unchanged\n"
    );

    assert_eq!(activate(&shop).0, 0);
    assert_eq!(
        (shop.renew()["status"].as_str(), shop.takings().0),
        (Some("paid"), 2)
    );
}

#[test]
fn each_state_is_taken_over_as_it_stood() {
    let (shop, _) = imported("portone");
    let row = |id, fields| with(&shop.old_subscriber(id, "portone", 3).row(), fields);
    let (yesterday, resumes) = (shop.today() - Days::new(1), shop.today() + Days::new(10));
    let rows = [
        row(
            "due",
            json!({ "state": "past_due", "paid_through": yesterday }),
        ),
        row(
            "paused",
            json!({ "state": "paused", "paused_until": resumes }),
        ),
        row("leaving", json!({ "state": "cancelling" })),
    ];
    assert_eq!(shop.import(&rows).0, 0);
    shop.on_subscription("cancel", json!({ "immediately": true }))
        .ok();
    assert_eq!((activate(&shop).0, shop.old_schedules_waiting()), (0, 0));

    let statuses = || {
        ["c1", "due", "paused", "leaving"]
            .map(|id| shop.held_by(id, "subscriptions")[0]["status"].clone())
    };
    shop.pass(days(5));
    assert_eq!(
        (statuses(), shop.takings().0),
        (
            ["canceled", "active", "paused", "canceled"].map(Value::from),
            1
        )
    );
    shop.pass(days(5));
    assert_eq!((&statuses()[2], shop.takings().0), (&json!("active"), 2));
}

#[test]
fn a_toss_subscriber_goes_out_by_export_and_comes_into_another_database() {
    let shop = Shop::open();
    shop.subscribe_by("toss");
    let path = format!("{}.csv", shop.file("export", ""));
    assert!(
        shop.run("export subscriptions", &[&path])
            .1
            .contains("1 are still billed here")
    );
    shop.kill();
    let elsewhere = format!("sqlite://{path}.db");
    shop.redeploy(Shop::build().set("database_url", &elsewhere));
    shop.product(
        "monthly",
        json!({ "kind": "subscription", "price": 1_000, "subject": "english" }),
    );
    shop.api
        .post("/v1/test/clock", json!({ "to": shop.now() }))
        .ok();

    assert_eq!(
        shop.run("import subscriptions", &[&path]).1,
        "import: 1 new, 0 updated, 0 unchanged\n"
    );
    assert_eq!(activate(&shop).0, 0);
    shop.api
        .post("/v1/test/clock", json!({ "to": shop.renewal()["due_at"] }))
        .ok();
    assert_eq!(shop.takings(), (2, 78_000));
}

#[test]
fn a_schedule_on_a_key_that_a_later_file_replaced_is_revoked_too() {
    let (shop, mut subscriber) = imported("portone");
    subscriber.key = shop.sandbox.issue_key("c1");
    assert_eq!(shop.import(&[subscriber.row()]).0, 0);
    assert_eq!((activate(&shop).0, shop.old_schedules_waiting()), (0, 0));
}

#[test]
fn a_pause_that_is_over_is_overdue_and_an_overdue_charge_buys_a_whole_period() {
    let (shop, _) = imported("portone");
    let long_ago = json!({ "state": "paused", "paid_through": shop.today() - Days::new(25), "paused_until": shop.today() - Days::new(2) });
    shop.import(&[with(
        &shop.old_subscriber("m1", "portone", 3).row(),
        long_ago,
    )]);
    assert!(
        activate(&shop)
            .1
            .contains("m1: the paid period of monthly is over")
    );
    let late = json!({ "state": "past_due", "paid_through": shop.today() - Days::new(25) });
    shop.import(&[with(&shop.old_subscriber("m2", "portone", 3).row(), late)]);
    activate(&shop);
    shop.pass(minutes(1));
    assert!(
        time(&shop.held_by("m2", "subscriptions")[0]["current_period_end"]) > shop.now() + days(27)
    );
}

fn a_schedule_for_something_else_holds_its_customer_back(kind: &'static str) {
    // A second child's on the same day, and one in the middle of the period.
    for days_later in [0, 15] {
        let (shop, mut subscriber) = imported(kind);
        subscriber.paid_through = subscriber.paid_through + Days::new(days_later);
        shop.old_schedule(&subscriber, "old-other");
        let (code, output) = activate(&shop);
        assert!(
            code == 1
                && output.contains("c1: ")
                && output.contains("fits no imported subscription"),
            "{output}"
        );
        assert_eq!((shop.old_schedules_waiting(), shop.planned().0), (2, 0));
    }
    let (shop, subscriber) = imported(kind);
    shop.import(&[with(&subscriber.row(), json!({ "price": 30_000 }))]);
    assert_eq!((activate(&shop).0, shop.old_schedules_waiting()), (1, 1));
}

#[test]
fn a_pause_calls_off_an_activation_that_was_interrupted() {
    let (shop, _) = imported("portone");
    shop.sandbox
        .fault("portone.revoke_schedules", "drop_request");
    assert_eq!(
        (activate(&shop).0, shop.run("billing pause", &[]).0),
        (2, 0)
    );
    shop.pass(minutes(11));
    assert_eq!((shop.old_schedules_waiting(), shop.planned().0), (1, 0));
}

fn a_job_finishes_an_activation_that_was_interrupted(kind: &'static str) {
    let (shop, _) = imported(kind);
    shop.sandbox
        .fault(&format!("{kind}.revoke_schedules"), "drop_reply");
    assert_eq!(
        (
            activate(&shop).0,
            shop.old_schedules_waiting(),
            shop.planned().0
        ),
        (2, 0, 0)
    );
    shop.pass(minutes(11));
    assert_eq!(
        (shop.renew()["status"].as_str(), shop.takings()),
        (Some("paid"), (1, 33_000))
    );
}
