//! Sellers are paid once, for what has been reconciled.

use super::reconcile_files::inicis_feed;
use crate::support::*;

fn on_monday(through_toss: bool) -> Shop {
    let shop = Shop::build().with_daily_books().open();
    shop.pass_until_monday();
    shop.seller("kim", 1_000_000, through_toss);
    shop
}

fn payouts(shop: &Shop) -> Value {
    shop.sandbox
        .http
        .list("/sandbox/toss/payouts")
        .iter()
        .map(|payout| fields(payout, ["amount/value", "status"]))
        .collect()
}

#[test]
fn a_day_s_sales_less_refunds_and_fees_are_paid_two_business_days_later_and_once() {
    let shop = on_monday(true);
    let orders = [(); 5].map(|()| shop.sell("toss", "kim"));
    shop.refund(&orders[0], json!({ "amount": 150_000 })).ok();
    shop.settle();
    shop.api
        .put(
            &format!("/v1/holidays/{}", shop.today() + days(1)),
            json!({}),
        )
        .ok();
    shop.pass_days(2);
    assert!(shop.statements("kim").is_empty());

    shop.pass_days(1);
    at_once(3, |_| {
        assert_eq!(
            shop.api.post("/v1/statements", json!({})).ok()["data"],
            json!([])
        )
    });
    let [statement] = shop.statements("kim").try_into().unwrap();
    let figures = fields(
        &statement,
        [
            "sales",
            "refunds",
            "gateway_fee",
            "platform_fee",
            "amount",
            "status",
        ],
    );
    assert_eq!(
        figures,
        json!([5_000_000, 150_000, 75_000, 50_000, 4_725_000, "paid"])
    );
    assert_eq!(payouts(&shop), json!([[4_725_000, "COMPLETED"]]));
    assert!(
        shop.db
            .balances()
            .iter()
            .all(|balance| !balance.starts_with("seller"))
    );
    assert_eq!(
        shop.api.list("/v1/events?limit=500").pop().unwrap()["type"],
        "payout.sent"
    );
    assert!(
        shop.api
            .get(&format!("/v1/statements/{}?format=csv", id(&statement)))
            .text
            .ends_with(",,total,4725000\r\n")
    );
}

#[test]
fn a_refund_after_the_payout_is_carried_and_deducted_from_the_next() {
    let shop = on_monday(true);
    let order = shop.sell("portone", "kim");
    shop.pass_days(2);
    shop.refund(&order, json!({ "amount": 400_000 })).ok();
    shop.settle();
    shop.pass_days(1);
    shop.sell("portone", "kim");
    shop.pass_days(4);
    let statements: Value = shop
        .statements("kim")
        .iter()
        .map(|statement| fields(statement, ["amount", "carried_in", "status"]))
        .collect();
    assert_eq!(
        statements,
        json!([
            [975_000, 0, "paid"],
            [-400_000, 0, "carried"],
            [575_000, -400_000, "paid"]
        ])
    );
}

#[test]
fn a_sale_that_is_unreconciled_or_that_the_pg_cancelled_is_not_paid_for() {
    let shop = on_monday(true);
    let [cancelled, sound] = [(); 2].map(|()| shop.sell("portone", "kim"));
    let feed = inicis_feed(&[
        ("A", id(&cancelled), 1_000_000),
        ("C", id(&cancelled), -1_000_000),
        ("A", id(&sound), 1_000_000),
    ]);
    assert_eq!(
        shop.reconcile(&["--inicis", "--file", &shop.file("feed.txt", feed)])
            .0,
        1
    );
    shop.sandbox.outage("portone.list");
    shop.pass_days(2);
    assert_eq!(payouts(&shop), json!([]));
    shop.sandbox.mend();
    shop.pass_days(1);
    assert_eq!(payouts(&shop), json!([[975_000, "COMPLETED"]]));
}

#[test]
fn a_payout_whose_call_goes_astray_is_made_once() {
    for effect in ["drop_reply", "drop_request"] {
        let shop = on_monday(true);
        shop.sell("toss", "kim");
        shop.sandbox.fault("toss.payout", effect);
        shop.pass_days(3);
        assert_eq!(
            (payouts(&shop), each(&shop.statements("kim"), "status")),
            (json!([[975_000, "COMPLETED"]]), json!(["paid"])),
            "{effect}"
        );
    }
}

#[test]
fn a_payout_that_never_reached_toss_and_is_too_old_to_send_again_waits_for_a_person() {
    let shop = on_monday(true);
    shop.sell("toss", "kim");
    shop.sandbox.outage("toss.payout");
    shop.pass_days(2);
    let status = || each(&shop.statements("kim"), "status");
    assert_eq!(status(), json!(["sending"]));
    shop.sandbox.mend();
    shop.pass(days(15));
    assert_eq!((status(), payouts(&shop)), (json!(["failed"]), json!([])));
    assert_eq!(each(&shop.incidents(), "cause"), json!(["payout_failed"]));
    shop.operator("finance").act(
        "/console/incidents",
        "retry_statement",
        &[("reason", "지급 내역 없음")],
    );
    shop.settle();
    shop.pass_days(3);
    assert_eq!(
        (payouts(&shop), shop.incidents().len()),
        (json!([[975_000, "COMPLETED"]]), 0)
    );
}

#[test]
fn a_failed_payout_waits_for_a_person_and_a_retry_for_toss_s_hours() {
    let shop = on_monday(true);
    shop.sell("toss", "kim");
    shop.sandbox.fault("toss.payout", "decline");
    shop.pass_days(2);
    assert_eq!(each(&shop.incidents(), "cause"), json!(["payout_failed"]));
    let queue = shop.operator("finance").read("/console/incidents");
    assert!(queue.contains("pay_statement") && queue.contains("retry_statement"));
    shop.pass_until_hour(16);
    shop.api
        .post(
            &format!("/v1/statements/{}/retry", id(&shop.statements("kim")[0])),
            json!({}),
        )
        .ok();
    shop.pass_days(1);
    assert_eq!(
        (payouts(&shop), shop.incidents().len()),
        (json!([[975_000, "FAILED"], [975_000, "COMPLETED"]]), 0)
    );
}

#[test]
fn a_statement_is_on_one_transfer_sheet_and_is_marked_paid_once() {
    let shop = on_monday(false);
    shop.sell("portone", "kim");
    shop.pass_days(2);
    let (statement, http) = (shop.statements("kim").remove(0), shop.keyed());
    let sheet = http.post("/v1/transfer-sheets", json!({})).text;
    assert!(
        sheet.starts_with("\u{feff}bank,")
            && sheet.contains("\r\n신한은행,110-00000000042,'=강사(),975000,kim,"),
        "{sheet}"
    );
    assert_eq!(http.post("/v1/transfer-sheets", json!({})).text, sheet);
    assert_eq!(
        shop.keyed()
            .post("/v1/transfer-sheets", json!({}))
            .text
            .lines()
            .count(),
        1
    );

    let record = |reference| {
        shop.api.post(
            &format!("/v1/statements/{}/transfer", id(&statement)),
            json!({ "reference": reference }),
        )
    };
    at_once(3, |_| record("0412").ok());
    assert_eq!(record("0413").problem(), "409 statement_not_payable");
    assert_eq!(shop.db.balances()[0], "bank -975000");
}

#[test]
fn holidays_that_run_out_are_warned_of_without_sellers_too() {
    let shop = Shop::open();
    assert_eq!(
        shop.api.list("/v1/holidays").pop().unwrap()["day"],
        "2028-12-25"
    );
    for holiday in shop.api.list("/v1/holidays") {
        shop.api
            .delete(&format!("/v1/holidays/{}", text(&holiday["day"])))
            .ok();
    }
    assert_eq!(
        shop.api.put("/v1/holidays/tomorrow", json!({})).problem(),
        "422 invalid_field day"
    );

    shop.api.post("/v1/statements", json!({})).ok();
    assert_eq!(
        each(&shop.incidents(), "cause"),
        json!(["holidays_run_out"])
    );
}

#[test]
fn a_restored_backup_finds_the_payout_that_it_has_forgotten() {
    let shop = on_monday(true);
    shop.sell("toss", "kim");
    shop.pass_days(1);
    shop.kill();
    let backup = shop.db.back_up();
    shop.restart();
    shop.pass_days(2);
    shop.kill();
    shop.db.restore(&backup);
    shop.restart();
    // Toss has forgotten the idempotency key by then.
    shop.pass(days(16));
    shop.pass_days(3);
    assert_eq!(
        (payouts(&shop), each(&shop.statements("kim"), "status")),
        (json!([[975_000, "COMPLETED"]]), json!(["paid"]))
    );
}

#[test]
fn a_forgotten_payout_of_another_amount_cannot_be_retried_into_a_second_one() {
    let shop = on_monday(true);
    shop.sell("toss", "kim");
    shop.pass_days(1);
    shop.kill();
    let backup = shop.db.back_up();
    shop.restart();
    shop.pass_days(2);
    shop.kill();
    shop.db.restore(&backup);
    shop.db.run(
        "UPDATE sellers SET platform_fee_bp = 0;
         INSERT INTO seller_terms (seller_id, gateway_fee_bp, platform_fee_bp, at, actor)
         SELECT id, gateway_fee_bp, 0, updated_at, updated_by FROM sellers",
    );
    shop.restart();
    shop.pass(days(16));
    shop.pass_days(3);
    let statement = &shop.statements("kim")[0];
    assert_eq!(statement["failure"]["code"], "payout_differs");
    let retry = format!("/v1/statements/{}/retry", id(statement));
    assert_eq!(
        shop.api.post(&retry, json!({})).problem(),
        "409 statement_not_payable"
    );
    assert_eq!(payouts(&shop), json!([[975_000, "COMPLETED"]]));
    let finance = shop.operator("finance");
    let its_own = format!("/console/settlements/{}", id(statement));
    for path in [&its_own, "/console/incidents"] {
        let page = finance.read(path);
        assert!(
            page.contains("pay_statement") && !page.contains("retry_statement"),
            "{path}"
        );
    }
}

#[test]
fn a_sale_is_paid_for_once_its_discrepancy_is_mended_and_closed() {
    let shop = on_monday(true);
    let order = shop.sell("portone", "kim");
    shop.sandbox
        .on_payment(&order, "tamper", json!({ "amount": 999_999 }));
    shop.pass_days(2);
    shop.api
        .post(
            &format!("/v1/incidents/{}/resolve", id(&shop.incidents()[0])),
            json!({ "note": "문의함" }),
        )
        .ok();
    shop.pass_days(1);
    assert_eq!(payouts(&shop), json!([]));
    shop.sandbox
        .on_payment(&order, "tamper", json!({ "amount": 1_000_000 }));
    shop.pass_days(1);
    assert_eq!(payouts(&shop), json!([[975_000, "COMPLETED"]]));
}
