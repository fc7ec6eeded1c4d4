//! Sellers' statements and closed months, after what they were worked out from has changed.

use chrono::Datelike;

use crate::support::*;

fn fee_of_kim(shop: &Shop, platform_fee_bp: u32, through_toss: bool) {
    let account = json!({ "bank": "088", "number": ACCOUNT_NUMBER, "holder": "강사" });
    let payee = if through_toss {
        json!({ "toss_seller_id": "toss-kim" })
    } else {
        json!({ "bank_account": account })
    };
    shop.api
        .put(
            "/v1/sellers/kim",
            with(
                &payee,
                json!({ "name": "강사", "platform_fee_bp": platform_fee_bp }),
            ),
        )
        .ok();
    shop.product(
        "kim",
        json!({ "kind": "course", "price": 100_000, "seller_id": "kim" }),
    );
}

fn marketplace(platform_fee_bp: u32, through_toss: bool) -> Shop {
    let shop = Shop::build().with_daily_books().open();
    shop.fund_payouts(1_000_000);
    shop.pass_until_monday();
    fee_of_kim(&shop, platform_fee_bp, through_toss);
    shop
}

fn amounts_on_the_sheet(shop: &Shop) -> Vec<String> {
    let sheet = shop.keyed().post("/v1/transfer-sheets", json!({})).text;
    sheet
        .lines()
        .skip(1)
        .map(|line| line.split(',').nth(3).unwrap().to_owned())
        .collect()
}

fn statements(shop: &Shop) -> Value {
    shop.statements("kim")
        .iter()
        .map(|row| fields(row, ["status", "carried_in", "set_off", "amount"]))
        .collect()
}

#[test]
fn each_sale_is_settled_at_the_fee_of_its_own_time() {
    let shop = marketplace(1_000, false);
    shop.sell("portone", "kim");
    fee_of_kim(&shop, 2_000, false);
    shop.sell("toss", "kim");
    shop.pass_days(1);
    fee_of_kim(&shop, 3_000, false);
    shop.pass_days(1);
    assert_eq!(
        fields(&shop.statements("kim")[0], ["platform_fee", "amount"]),
        json!([30_000, 170_000])
    );
}

#[test]
fn a_refund_is_set_off_before_the_sheet_is_made_and_is_deducted_only_once() {
    let shop = marketplace(1_000, false);
    let refunded = shop.sell("portone", "kim");
    shop.sell("portone", "kim");
    shop.pass_days(2);
    shop.give_back(&refunded);
    let transfer = format!("/v1/statements/{}/transfer", id(&shop.statements("kim")[0]));
    assert_eq!(
        shop.api
            .post(&transfer, json!({ "reference": "T1" }))
            .problem(),
        "409 statement_not_payable"
    );
    assert_eq!(amounts_on_the_sheet(&shop), ["80000"]);
    shop.api.post(&transfer, json!({ "reference": "T1" })).ok();

    shop.pass_days(1);
    shop.sell("portone", "kim");
    shop.pass_days(4);
    assert_eq!(
        statements(&shop),
        json!([
            ["paid", 0, 100_000, 80_000],
            ["carried", 100_000, 0, 0],
            ["due", 0, 0, 90_000]
        ])
    );
}

#[test]
fn toss_is_not_asked_to_pay_for_a_sale_that_has_been_refunded() {
    let shop = marketplace(0, true);
    let order = shop.sell("toss", "kim");
    shop.pass_days(1);
    shop.give_back(&order);
    shop.pass_days(3);
    assert_eq!(shop.sandbox.calls("toss.payout").len(), 0);
    assert_eq!(
        statements(&shop),
        json!([["carried", 0, 100_000, 0], ["carried", 100_000, 0, 0]])
    );
}

#[test]
fn a_statement_waits_for_a_pending_refund_and_is_paid_if_that_is_withdrawn() {
    let shop = marketplace(0, false);
    let order = shop.sell("portone", "kim");
    shop.pass_days(2);
    shop.sandbox.fault("portone.cancel", "decline");
    shop.give_back(&order);
    assert_eq!(amounts_on_the_sheet(&shop), [""; 0]);
    shop.on_refund(
        &shop.refunds(&order)[0],
        "withdraw",
        json!({ "reason": "합의" }),
    )
    .ok();
    assert_eq!(amounts_on_the_sheet(&shop), ["100000"]);
}

#[test]
fn a_month_that_has_ended_keeps_its_figures_and_lists_later_records_apart() {
    let shop = shop_in_april();
    let report = |month: &str| {
        shop.api
            .get(&format!("/v1/reports/{}-{month}", shop.now().year()))
            .ok()
    };
    shop.product(
        "eight",
        json!({ "kind": "lump_sum", "price": 80_000, "lessons": 8 }),
    );
    shop.buy_with("trial", json!({}));
    shop.pass(days(19));
    let order = shop.buy("eight");
    let [trial, ticket] = shop.held("tickets").try_into().unwrap();
    shop.take_lessons(&ticket, 4);
    shop.product(
        "week",
        json!({ "kind": "trial", "price": 7_000, "valid_days": 7 }),
    );
    shop.buy("week");
    let (expired, paid_at) = (shop.held("tickets").pop().unwrap(), shop.now());
    shop.pass(days(13));
    let april = report("04");
    assert_eq!(april["undelivered"][0]["amount"], 40_000 + 5_000);

    let as_support = |path: String, body| {
        shop.keyed()
            .post(&path, with(&body, json!({ "reason": "요청" })))
            .ok()
    };
    shop.api
        .delete(&format!("/v1/tickets/{}/lessons/{0}-0", id(&ticket)))
        .ok();
    as_support(
        format!("/v1/tickets/{}/adjustments", id(&ticket)),
        json!({ "lessons": -2 }),
    );
    as_support(
        format!("/v1/tickets/{}/adjustments", id(&trial)),
        json!({ "lessons": 3 }),
    );
    as_support(
        format!("/v1/entitlements/{}/extend", id(&expired)),
        json!({ "valid_until": shop.now() + days(9) }),
    );
    as_support(
        format!("/v1/orders/{}/offline-payment", id(&shop.order("sql"))),
        json!({ "amount": 50_000, "reference": "T1", "paid_at": paid_at }),
    );
    shop.give_back(&order);

    let figures = |report: &Value| fields(report, ["methods", "undelivered"]);
    assert_eq!(figures(&report("04")), figures(&april));
    let later = report("04")["recorded_later"].as_array().unwrap().clone();
    assert_eq!(
        (each(&later, "kind"), each(&later, "amount")),
        (
            json!(["lesson_given_back", "sale"]),
            json!([10_000, 50_000])
        )
    );
    assert_eq!(report("05")["about_earlier_months"], json!(later));
}

#[test]
fn a_transfer_that_was_made_before_a_set_off_is_recorded_and_deducted_later() {
    let shop = marketplace(0, false);
    let order = shop.sell("portone", "kim");
    shop.pass_days(2);
    shop.give_back(&order);
    assert_eq!(amounts_on_the_sheet(&shop), [""; 0]);
    let path = format!("/v1/statements/{}/transfer", id(&shop.statements("kim")[0]));
    let record = |won: i64| {
        shop.api
            .post(&path, json!({ "reference": "T1", "amount": won }))
    };
    assert_eq!(record(100_001).problem(), "422 invalid_field amount");
    assert_eq!(record(100_000).ok(), record(100_000).ok());
    assert!(shop.db.balances().contains(&"seller:kim 100000".to_owned()));

    shop.pass_days(1);
    shop.sell("portone", "kim");
    shop.sell("portone", "kim");
    shop.pass_days(4);
    assert_eq!(amounts_on_the_sheet(&shop), ["100000"]);
}

#[test]
fn a_payout_that_a_backup_has_forgotten_is_found_although_its_sale_is_refunded() {
    let shop = marketplace(0, true);
    let order = shop.sell("toss", "kim");
    shop.pass_days(1);
    shop.kill();
    let backup = shop.db.back_up();
    shop.restart();
    shop.pass_days(2);
    shop.kill();
    shop.db.restore(&backup);
    shop.sandbox.outage("toss.list_payouts");
    shop.restart();
    shop.pass(seconds(1));
    shop.give_back(&order);
    shop.api.post("/v1/statements", json!({})).ok();
    assert_eq!(statements(&shop)[0], json!(["carried", 0, 100_000, 0]));
    shop.sandbox.mend();
    shop.pass_days(2);
    assert_eq!(statements(&shop)[0], json!(["paid", 0, 0, 100_000]));
    assert!(shop.db.balances().contains(&"seller:kim 100000".to_owned()));
}
