//! Freelancers, their tax, and the fees that a refund gives back.

use super::{marketplace, numbers, sheets};
use crate::support::*;

fn with_freelancer(price: i64) -> Shop {
    let shop = marketplace();
    shop.instructor("kim", price, json!({ "kind": "freelancer" }));
    shop
}

fn taxed(statement: &Value) -> Value {
    fields(statement, ["set_off", "income_tax", "local_tax", "amount"])
}

#[test]
fn tax_is_withheld_when_the_transfer_is_made_and_owed_until_its_payment_is_recorded() {
    let shop = with_freelancer(123_456);
    shop.sell_confirmed("kim");
    let statement = shop.draw_up_on("05-08").remove(0);
    assert_eq!(taxed(&statement), json!([0, 3_700, 370, 119_386]));
    let path = format!("/v1/withholding/{}", shop.date("05"));
    let owed = || {
        fields(
            &shop.api.get(&path).ok(),
            ["income_tax_owed", "local_tax_owed"],
        )
    };
    assert_eq!(owed(), json!([0, 0]));
    for early_or_late in ["05-07", "05-09"] {
        assert_eq!(
            shop.pay_statement(&statement, json!({ "paid_on": shop.date(early_or_late) }))
                .problem(),
            "422 invalid_field paid_on"
        );
    }
    let paid = shop.pay_statement(&statement, json!({})).ok();
    assert_eq!(
        fields(&paid, ["reference", "account", "paid_by"]),
        json!(["T-1", "신한은행 ****0042 예금주", "app"])
    );
    assert_eq!(owed(), json!([3_700, 370]));

    let file = sheets(
        &shop
            .api
            .get(&format!("/v1/statements/{}?format=xlsx", id(&paid))),
    );
    assert_eq!(
        ["매출", "소득세(3%)", "지방소득세", "이체액"].map(|label| numbers(&file["정산서"], label)),
        ["123456", "-3700", "-370", "119386"]
    );

    shop.go_to("06-09");
    shop.redeploy(Shop::build().with_daily_books());
    shop.pass(minutes(1));
    shop.sandbox.assert_one_alert(&["withholding_due", "4,070"]);
    let pay = |tax, amount, reference| {
        shop.api.post(
            &format!("{path}/payments"),
            json!({ "tax": tax, "amount": amount, "reference": reference }),
        )
    };
    at_once(3, |_| pay("income_tax", 3_700, "H-1").ok());
    assert_eq!(
        pay("income_tax", 1, "H-2").problem(),
        "422 invalid_field amount"
    );
    assert_eq!((owed(), shop.incidents().len()), (json!([0, 370]), 1));
    let page = format!("/console/books/{}", shop.date("05"));
    shop.operator("finance")
        .act(&page, "pay_tax", &[("reference", "W-1")]);
    assert_eq!((owed(), shop.incidents().len()), (json!([0, 0]), 0));
    let june = sheets(
        &shop
            .api
            .get(&format!("/v1/reports/{}?format=xlsx", shop.date("06"))),
    );
    let payments = june.values().flatten().filter(|row| {
        row.iter().any(|cell| {
            ["H-1", "W-1"]
                .iter()
                .any(|reference| cell.to_string().ends_with(reference))
        })
    });
    assert_eq!(
        payments.map(|row| row[4].to_string()).collect::<Vec<_>>(),
        ["3700", "370"]
    );
    assert_eq!(
        shop.balances_on("06-09"),
        [
            "bank -123456",
            "instructor_costs 123456",
            "receivable:portone 123456",
            "revenue -112233",
            "vat -11223"
        ]
    );
}

#[test]
fn a_refund_before_the_transfer_lowers_the_tax_unless_the_money_had_left() {
    for (transferred, paid, next) in [
        (None, json!([40_000, 1_800, 180, 58_020]), 0),
        (Some(96_700), json!([0, 3_000, 300, 96_700]), -40_000),
    ] {
        let shop = with_freelancer(100_000);
        let order = shop.sell_confirmed("kim");
        let statement = shop.draw_up_on("05-08").remove(0);
        shop.refund(&order, json!({ "amount": 40_000 })).ok();
        shop.settle();
        assert!(
            shop.keyed()
                .post("/v1/transfer-sheets", json!({}))
                .text
                .contains(",58020,")
        );
        assert_eq!(
            taxed(
                &shop
                    .pay_statement(&statement, json!({ "amount": transferred }))
                    .ok()
            ),
            paid
        );
        assert_eq!(taxed(&shop.draw_up_on("06-08")[0]), json!([0, 0, 0, next]));
    }
}

#[test]
fn a_sale_keeps_the_kind_that_its_seller_had_when_it_was_paid() {
    let shop = with_freelancer(110_000);
    let as_freelancer = shop.sell_confirmed("kim");
    shop.instructor("kim", 110_000, json!({}));
    shop.sell_confirmed("kim");
    shop.refund(&as_freelancer, json!({ "amount": 55_000 }))
        .ok();
    shop.settle();
    let statements: Value = shop
        .draw_up_on("05-08")
        .iter()
        .map(|row| fields(row, ["kind", "amount"]))
        .collect();
    assert_eq!(
        statements,
        json!([["business", 110_000], ["freelancer", 53_190]])
    );
    assert_eq!(
        shop.balances_on("05-08"),
        [
            "instructor_costs 55000",
            "receivable:portone 165000",
            "revenue -50000",
            "seller:kim -165000",
            "vat -5000"
        ]
    );
}

#[test]
fn a_business_gets_both_fees_back_with_their_vat() {
    let shop = marketplace();
    shop.instructor(
        "lee",
        99_999,
        json!({ "gateway_fee_bp": 330, "platform_fee_bp": 1_000, "refund_returns_fees": true }),
    );
    let order = shop.sell_confirmed("lee");
    shop.draw_up_on("05-08");
    shop.instructor("lee", 99_999, json!({}));
    shop.refund(&order, json!({ "amount": 99_999 })).ok();
    shop.settle();
    assert_eq!(
        fields(
            &shop.draw_up_on("06-08")[0],
            ["gateway_fee", "platform_fee", "amount"]
        ),
        json!([-3_299, -9_999, -86_701])
    );
    assert_eq!(shop.balances_on("06-08"), [""; 0]);
}

#[test]
fn toss_sends_a_freelancer_what_is_left_after_tax() {
    let shop = marketplace();
    shop.fund_payouts(1_000_000);
    shop.instructor(
        "kim",
        123_456,
        json!({ "kind": "freelancer", "toss_seller_id": "toss-kim" }),
    );
    shop.sell_confirmed("kim");
    shop.draw_up_on("05-08");
    shop.pass_days(3);
    assert_eq!(
        shop.sandbox.http.list("/sandbox/toss/payouts")[0]["amount"]["value"],
        119_386
    );
    assert_eq!(shop.balances_on("05-31")[0], "balance:toss -119386");
}
