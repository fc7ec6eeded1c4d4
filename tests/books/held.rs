//! Every won that a seller is owed is on a statement or held for a reason, and a sheet pays it once.

use super::marketplace;
use super::reconcile_files::inicis_feed;
use crate::support::*;

/// The unpaid statements and then the held amounts, each with its reason. They must add up to the balance.
fn owed(shop: &Shop) -> Value {
    let owed = shop.api.get("/v1/sellers/kim/balance").ok();
    let rows = || {
        ["statements", "held"]
            .into_iter()
            .flat_map(|list| owed[list].as_array().unwrap())
    };
    assert_eq!(
        owed["balance"],
        rows()
            .map(|row| row["amount"].as_i64().unwrap())
            .sum::<i64>()
    );
    rows()
        .map(|row| {
            json!([
                row["amount"],
                row.get("reason").unwrap_or(&row["held"]["reason"])
            ])
        })
        .collect()
}

fn new_sheet(shop: &Shop) -> Reply {
    shop.keyed().post("/v1/transfer-sheets", json!({}))
}

/// The amounts in its file, and why it has none.
fn download(shop: &Shop, sheet: &Reply) -> String {
    let file = shop
        .api
        .get(&format!("{}?format=csv", sheet.header("location")));
    let amounts = file
        .text
        .lines()
        .skip(1)
        .map(|line| line.split(',').nth(3).unwrap());
    amounts.collect::<Vec<_>>().join(" ") + file.header("hanbeon-empty-because")
}

fn close_incident(shop: &Shop) {
    let incident = shop
        .incidents()
        .into_iter()
        .find(|incident| incident["cause"] == "discrepancy")
        .unwrap();
    shop.api
        .post(
            &format!("/v1/incidents/{}/resolve", id(&incident)),
            json!({ "note": "문의함" }),
        )
        .ok();
}

#[test]
fn a_sale_that_its_gateway_never_confirms_is_shown_and_can_be_released_to_the_next_month() {
    let shop = marketplace();
    shop.instructor("kim", 100_000, json!({}));
    shop.sell_confirmed("kim");
    let doubted = shop.sell("portone", "kim");
    shop.sandbox
        .on_payment(&doubted, "tamper", json!({ "amount": 99_999 }));
    assert_eq!(shop.reconcile_day(shop.today()).0, 1);
    assert_eq!(
        owed(&shop),
        json!([[100_000, "not_due"], [100_000, "discrepancy"]])
    );
    assert_eq!(
        shop.on_order(&doubted, "release", json!({ "reason": "입금 확인" }))
            .problem(),
        "409 statement_not_payable"
    );
    close_incident(&shop);
    shop.draw_up_on("05-08");
    assert_eq!(
        owed(&shop),
        json!([[100_000, null], [100_000, "unconfirmed"]])
    );

    shop.operator("finance").act(
        "/console/sellers/kim",
        "release_sale",
        &[("reason", "입금 확인")],
    );
    assert_eq!(shop.draw_up_on("05-09").len(), 0);
    assert_eq!(each(&shop.draw_up_on("06-08"), "amount"), json!([100_000]));
    // Two months are one transfer.
    let sheet = new_sheet(&shop);
    assert_eq!(download(&shop, &sheet), "200000");
    let pay =
        |amount: i64| shop.pay_statement(&shop.statements("kim")[1], json!({ "amount": amount }));
    assert_eq!(pay(100_000).problem(), "422 invalid_field amount");
    for _ in 0..2 {
        pay(200_000).ok();
    }
    assert_eq!(
        (
            owed(&shop),
            download(&shop, &sheet).as_str(),
            shop.incidents().len()
        ),
        (json!([]), "all_paid", 0)
    );
}

#[test]
fn a_month_waits_five_days_for_a_reconciliation_that_is_behind() {
    let shop = marketplace();
    shop.redeploy(Shop::build().set("books.payout_business_days", "0"));
    shop.instructor("kim", 100_000, json!({}));
    shop.sell_confirmed("kim");
    shop.go_to("04-30");
    shop.sell("portone", "kim");
    assert_eq!(shop.draw_up_on("05-02").len(), 0);
    assert_eq!(
        owed(&shop),
        json!([[100_000, "not_due"], [100_000, "unreconciled"]])
    );
    assert_eq!(each(&shop.draw_up_on("05-06"), "amount"), json!([100_000]));
}

#[test]
fn a_sheet_says_whom_it_leaves_out_and_its_file_has_only_what_is_still_to_be_paid() {
    let shop = marketplace();
    shop.instructor("kim", 100_000, json!({ "bank_account": null }));
    shop.instructor("lee", 70_000, json!({}));
    shop.instructor("park", 30_000, json!({}));
    assert_eq!(download(&shop, &new_sheet(&shop)), "nothing_due");
    for seller in ["kim", "lee", "park"] {
        shop.sell_confirmed(seller);
    }
    shop.draw_up_on("05-08");
    let tab = shop.keyed();
    let sheet = tab.post("/v1/transfer-sheets", json!({}));
    let record = shop.api.get(sheet.header("location")).ok();
    assert_eq!(
        fields(&record, ["left_out/0/seller_id", "left_out/0/reason"]),
        json!(["kim", "no_account"])
    );
    assert_eq!(
        (download(&shop, &sheet).as_str(), owed(&shop)),
        ("70000 30000", json!([[100_000, "no_account"]]))
    );
    assert_eq!(download(&shop, &new_sheet(&shop)), "all_held");

    shop.pay_statement(&shop.statements("lee")[0], json!({}))
        .ok();
    assert_eq!(download(&shop, &sheet), "30000");
    assert!(
        !tab.post("/v1/transfer-sheets", json!({}))
            .text
            .contains("70000")
    );
    let moved = json!({ "bank": "004", "number": "99900000001", "holder": "예금주" });
    shop.instructor("park", 30_000, json!({ "bank_account": moved }));
    assert_eq!(download(&shop, &sheet), "all_held");
    shop.api
        .post(
            &format!("/v1/statements/{}/retry", id(&shop.statements("park")[0])),
            json!({}),
        )
        .ok();
    shop.instructor("kim", 100_000, json!({}));
    assert_eq!(
        [download(&shop, &new_sheet(&shop)), download(&shop, &sheet)],
        ["100000 30000", "all_paid"]
    );

    let file = format!("/console/sheets/{}/file", id(&record));
    assert_eq!(
        ["finance", "support"].map(|role| shop.operator(role).0.get(&file).status),
        [200, 403]
    );
}

#[test]
fn the_console_shows_and_records_a_due_statement_less_the_refunds_since() {
    let shop = marketplace();
    shop.instructor("kim", 100_000, json!({}));
    let order = shop.sell_confirmed("kim");
    let page = format!("/console/settlements/{}", id(&shop.draw_up_on("05-08")[0]));
    shop.refund(&order, json!({ "amount": 30_000 })).ok();
    shop.settle();
    let finance = shop.operator("finance");
    for shown in [
        &page,
        "/console/settlements",
        "/console/sellers/kim",
        &finance.action_page(&page, "pay_statement"),
    ] {
        assert_has(&finance.read(shown), &["70,000 KRW"]);
    }
    // It is transferred, and a sale raises the balance again before that is recorded.
    shop.sell_confirmed("kim");
    finance.act(
        &page,
        "pay_statement",
        &[("reference", "0508"), ("amount", "70000")],
    );
    assert_eq!(
        fields(&shop.statements("kim")[0], ["status", "amount"]),
        json!(["paid", 70_000])
    );

    let next = shop.draw_up_on("06-08").remove(0);
    assert_eq!(next["amount"], 100_000);
    shop.refund(&order, json!({ "amount": 10_000 })).ok();
    shop.settle();
    shop.operator("admin").act(
        &format!("/console/settlements/{}", id(&next)),
        "pay_statement",
        &[("reference", "0608")],
    );
    assert_eq!(
        fields(
            &shop.api.get(&format!("/v1/statements/{}", id(&next))).ok(),
            ["status", "amount"]
        ),
        json!(["paid", 90_000])
    );
}

#[test]
fn a_statement_under_an_open_discrepancy_says_so_and_cannot_be_recorded_as_paid() {
    let shop = marketplace();
    shop.instructor("kim", 100_000, json!({}));
    let order = shop.sell_confirmed("kim");
    let statement = shop.draw_up_on("05-08").remove(0);
    let sheet = new_sheet(&shop);
    let feed = shop.file("feed.txt", inicis_feed(&[("C", id(&order), -100_000)]));
    assert_eq!(shop.reconcile(&["--inicis", "--file", &feed]).0, 1);
    assert_eq!(
        (owed(&shop), download(&shop, &sheet).as_str()),
        (json!([[100_000, "discrepancy"]]), "all_held")
    );
    for amount in [None, Some(100_000)] {
        assert_eq!(
            shop.pay_statement(&statement, json!({ "amount": amount }))
                .problem(),
            "409 statement_not_payable"
        );
    }
    close_incident(&shop);
    assert_eq!(
        shop.pay_statement(&statement, json!({})).ok()["status"],
        "paid"
    );
}

#[test]
fn toss_pays_only_from_what_it_has_settled() {
    let shop = Shop::build().with_daily_books().open();
    shop.pass_until_monday();
    shop.instructor(
        "kim",
        100_000,
        json!({ "payout_period": "day", "toss_seller_id": "toss-kim", "platform_fee_bp": 1_000 }),
    );
    shop.sell("toss", "kim");
    shop.pass_days(2);
    assert_eq!(owed(&shop), json!([[90_000, "toss_balance_short"]]));
    shop.pass_days(1);
    assert_eq!(owed(&shop), json!([]));
    assert_eq!(
        shop.db.balances(),
        [
            "balance:toss 6700",
            "fees 3300",
            "revenue -9091",
            "vat -909"
        ]
    );

    // PortOne's sales never reach that balance.
    shop.sell("portone", "kim");
    shop.pass_days(11);
    shop.sandbox
        .assert_one_alert(&["payout_failed", "90,000", "6,700"]);
    shop.pay_statement(&shop.statements("kim")[1], json!({}))
        .ok();
    shop.fund_payouts(1_000_000);
    shop.pass_days(1);
    assert_eq!(
        (
            shop.sandbox.calls("toss.payout").len(),
            shop.incidents().len()
        ),
        (1, 0)
    );
}

#[test]
fn two_payouts_do_not_both_count_on_one_balance() {
    let shop = Shop::build().with_daily_books().open();
    shop.pass_until_monday();
    for seller in ["kim", "lee"] {
        shop.seller(seller, 100_000, true);
        shop.sell("portone", seller);
    }
    shop.fund_payouts(150_000);
    shop.pass_days(3);
    assert_eq!(
        (
            shop.sandbox.calls("toss.payout").len(),
            shop.incidents().len()
        ),
        (1, 0)
    );
}

#[test]
fn a_sheet_does_not_offer_money_that_has_been_refunded_since() {
    let shop = marketplace();
    shop.instructor("kim", 100_000, json!({}));
    let order = shop.sell_confirmed("kim");
    let statement = shop.draw_up_on("05-08").remove(0);
    let sheet = new_sheet(&shop);
    shop.refund(&order, json!({ "amount": 40_000 })).ok();
    shop.settle();
    assert_eq!(
        (owed(&shop), download(&shop, &sheet).as_str()),
        (
            json!([[100_000, "refunded_since"], [-40_000, "not_due"]]),
            "all_held"
        )
    );
    shop.api
        .post(
            &format!("/v1/statements/{}/retry", id(&statement)),
            json!({}),
        )
        .ok();
    assert_eq!(download(&shop, &new_sheet(&shop)), "60000");
}

#[test]
fn an_incident_about_the_wait_for_toss_s_balance_does_not_hide_a_later_failure() {
    let shop = Shop::build().with_daily_books().open();
    shop.pass_until_monday();
    shop.instructor(
        "kim",
        100_000,
        json!({ "payout_period": "day", "toss_seller_id": "toss-kim" }),
    );
    shop.sell("portone", "kim");
    shop.pass_days(11);
    let waiting = shop.incidents();
    shop.fund_payouts(1_000_000);
    shop.sandbox.fault("toss.payout", "decline");
    // Toss pays out on no weekend.
    shop.pass_days(4);
    let failed = shop.incidents();
    assert_eq!(
        [each(&waiting, "cause"), each(&failed, "cause")],
        [(); 2].map(|()| json!(["payout_failed"]))
    );
    assert_ne!(waiting[0]["id"], failed[0]["id"]);
    assert_eq!(shop.sandbox.alerts().len(), 2);
}
