//! A marketplace's second quarter. Every figure was worked out by hand.

use calamine::Data;

use super::{marketplace, numbers, sheets};
use crate::support::*;

fn terms(shop: &Shop, kims_fee_bp: u32) {
    shop.instructor("kim", 110_000, json!({ "kind": "freelancer", "platform_fee_bp": kims_fee_bp, "refund_returns_fees": true }));
    shop.instructor(
        "lee",
        200_000,
        json!({ "gateway_fee_bp": 300, "platform_fee_bp": 1_000 }),
    );
}

fn refund(shop: &Shop, order: &Value, amount: i64) {
    shop.refund(order, json!({ "amount": amount })).ok();
    shop.settle();
}

fn transferred_on(shop: &Shop, order: &Value, day: &str) {
    let paid = json!({ "amount": order["amount"], "reference": order["id"], "reason": "입금", "paid_at": shop.noon_on(day) });
    shop.on_order(order, "offline-payment", paid).ok();
}

fn figures(statements: &[Value]) -> Value {
    let names = [
        "seller_id",
        "sales",
        "refunds",
        "gateway_fee",
        "platform_fee",
        "carried_in",
        "income_tax",
        "local_tax",
        "amount",
    ];
    statements
        .iter()
        .map(|statement| fields(statement, names))
        .collect()
}

fn report(shop: &Shop, span: &str) -> Value {
    shop.api
        .get(&format!("/v1/reports/{}", shop.date(span)))
        .ok()
}

fn methods(shop: &Shop, span: &str) -> Value {
    let names = [
        "method",
        "sales",
        "refunds",
        "net",
        "taxable",
        "vat",
        "tax_free",
        "for_sellers",
    ];
    let report = report(shop, span);
    report["methods"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| fields(row, names))
        .collect()
}

/// Ends on 8 July, with June's statement drawn up.
fn play(shop: &Shop) {
    terms(shop, 3_000);
    shop.product(
        "book",
        json!({ "name": "=1+1", "kind": "course", "price": 30_000, "tax_free": true }),
    );
    shop.go_to("04-02");
    shop.buy("package");
    let [kept, returned, lees] = ["kim", "kim", "lee"].map(|product| shop.sell_confirmed(product));
    shop.go_to("04-10");
    refund(shop, &returned, 110_000);
    shop.go_to("04-20");
    transferred_on(shop, &shop.order("lee"), "04-20");
    let late = shop
        .try_order("kim", json!({ "expires_at": shop.noon_on("05-10") }))
        .ok();
    assert_eq!(shop.draw_up_on("04-30"), [json!(null); 0]);
    shop.go_to("05-02");
    let april = report(shop, "04");
    transferred_on(shop, &late, "04-30");

    let aprils = shop.draw_up_on("05-08");
    assert_eq!(
        figures(&aprils),
        json!([
            ["kim", 220_000, 110_000, 0, 33_000, 0, 2_310, 230, 74_460],
            ["lee", 400_000, 0, 6_000, 40_000, 0, 0, 0, 354_000]
        ])
    );
    assert_eq!(
        shop.keyed()
            .post("/v1/transfer-sheets", json!({}))
            .text
            .lines()
            .count(),
        3
    );
    for statement in &aprils {
        shop.pay_statement(statement, json!({})).ok();
    }
    shop.go_to("05-12");
    terms(shop, 2_000);
    shop.buy_with("book", json!({ "method": "transfer" }));
    let cheaper = shop.sell_confirmed("kim");
    shop.go_to("05-15");
    refund(shop, &kept, 55_000);
    refund(shop, &lees, 50_000);

    let mays = shop.draw_up_on("06-08");
    assert_eq!(
        figures(&mays),
        json!([
            ["kim", 220_000, 55_000, 0, 38_500, 0, 3_790, 370, 122_340],
            ["lee", 0, 50_000, 0, 0, 0, 0, 0, -50_000]
        ])
    );
    for (tax, amount) in [("income_tax", 2_310), ("local_tax", 230)] {
        let paid = json!({ "tax": tax, "amount": amount, "reference": "납부 1" });
        shop.api
            .post(
                &format!("/v1/withholding/{}/payments", shop.date("05")),
                paid,
            )
            .ok();
    }
    let junes = shop.sell_confirmed("lee");
    shop.go_to("06-12");
    shop.read_deposits(&[(&junes, 200_000, 4_400, shop.date("06-11").parse().unwrap())]);

    shop.go_to("07-02");
    shop.pay_statement(&mays[0], json!({ "paid_on": shop.date("06-30") }))
        .ok();
    shop.read_deposits(&[(
        &cheaper,
        110_000,
        2_420,
        shop.date("05-15").parse().unwrap(),
    )]);
    assert_eq!(
        figures(&shop.draw_up_on("07-08")),
        json!([["lee", 200_000, 0, 6_000, 20_000, -50_000, 0, 0, 124_000]])
    );
    assert_eq!(
        fields(&report(shop, "04"), ["methods", "undelivered"]),
        fields(&april, ["methods", "undelivered"])
    );
}

#[test]
fn the_reports_the_ledger_and_the_workbook_agree_with_figures_by_hand() {
    let shop = marketplace();
    play(&shop);
    assert_eq!(
        methods(&shop, "04"),
        json!([
            [
                "card", 510_000, 110_000, 400_000, 181_818, 18_182, 0, 200_000
            ],
            ["transfer", 200_000, 0, 200_000, 0, 0, 0, 200_000]
        ])
    );
    assert_eq!(
        methods(&shop, "05"),
        json!([
            ["card", 110_000, 105_000, 5_000, 50_000, 5_000, 0, -50_000],
            ["commission", 40_000, 0, 40_000, 36_364, 3_636, 0, 0],
            ["transfer", 140_000, 0, 140_000, 100_000, 10_000, 30_000, 0]
        ])
    );
    assert_eq!(
        methods(&shop, "06"),
        json!([["card", 200_000, 0, 200_000, 0, 0, 0, 200_000]])
    );
    for span in ["Q2", "H1"] {
        assert_eq!(
            methods(&shop, span),
            json!([
                [
                    "card", 820_000, 215_000, 605_000, 231_818, 23_182, 0, 350_000
                ],
                ["commission", 40_000, 0, 40_000, 36_364, 3_636, 0, 0],
                [
                    "transfer", 340_000, 0, 340_000, 100_000, 10_000, 30_000, 200_000
                ]
            ])
        );
    }
    let late = |month, list: &str| -> Value {
        let report = report(&shop, month);
        report[list]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| fields(row, ["kind", "amount"]))
            .collect()
    };
    assert_eq!(
        [
            late("04", "recorded_later"),
            late("05", "about_earlier_months")
        ],
        [(); 2].map(|()| json!([["sale", 110_000]]))
    );
    assert_eq!(
        late("07", "about_earlier_months"),
        json!([["payout", 126_500], ["deposit", 110_000]])
    );
    let balances = [
        "bank 59840",
        "fees 820",
        "instructor_costs 203500",
        "receivable:portone 325000",
        "revenue -368182",
        "revenue_tax_free -30000",
        "seller:lee -150000",
        "vat -36818",
        "withheld:income_tax -3790",
        "withheld:local_tax -370",
    ];
    assert_eq!(shop.balances_on("06-30"), balances);

    let book = sheets(
        &shop
            .api
            .get(&format!("/v1/reports/{}?format=xlsx", shop.date("Q2"))),
    );
    for (sheet, label, expected) in [
        ("요약", "총매출 합계", "1200000 518182 51818 30000 600000"),
        ("매출", "합계", "1200000 518182 51818 30000 600000"),
        ("환불", "합계", "215000 150000 15000 0 50000"),
        ("요약", "순매출 합계", "985000 368182 36818 30000 550000"),
        ("요약", "보통예금", "0 59840 59840"),
        ("요약", "합계", "0 0 0"),
        ("수수료와 입금", "소계", "200000 -1600 195600"),
        ("수수료와 입금", "합계", "310000 820 303180"),
        ("현금영수증", "합계", "340000 0 0"),
        (
            "지급과 원천징수",
            "소계",
            "620000 110000 79000 0 431000 2310 230 428460",
        ),
        (
            "지급과 원천징수",
            "합계",
            "840000 165000 117500 0 557500 6100 600 550800",
        ),
        ("미제공 수업", "합계", "30000"),
    ] {
        assert_eq!(numbers(&book[sheet], label), expected, "{sheet} {label}");
    }
    let (total, rows) = book["매출"][1..].split_last().unwrap();
    let sum: f64 = rows
        .iter()
        .map(|row| calamine::DataType::get_float(&row[9]).unwrap())
        .sum();
    assert_eq!((rows.len(), &Data::Float(sum)), (10, &total[9]));
    assert!(rows.iter().any(|row| row[5] == *"=1+1"));

    let filing = shop
        .api
        .get(&format!("/v1/withholding/{}?format=csv", shop.date("06")))
        .text;
    let year = &shop.date("")[..4];
    assert_eq!(
        filing.lines().nth(1).unwrap(),
        format!("{year}06,{year}05,kim,'=kim 강사,,,1,126500,3,3790,370,122340")
    );
}
