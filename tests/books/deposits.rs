//! What reaches the bank is booked on its own day.

use super::marketplace;
use crate::support::*;

#[test]
fn a_past_deposit_enters_the_stored_balances_and_one_to_come_waits_for_its_day() {
    let shop = marketplace();
    shop.redeploy(Shop::build().with_daily_books());
    let [first, second] = [(); 2].map(|()| shop.sell("portone", "rust"));
    shop.go_to("04-10");
    let read = || {
        shop.read_deposits(&[
            (&first, 100_000, 2_000, shop.date("04-05").parse().unwrap()),
            (&second, 100_000, 3_000, shop.date("04-15").parse().unwrap()),
        ])
    };
    assert!(read().starts_with("note: 1 lines"));
    read();
    let bank = |day| {
        shop.balances_on(day)
            .into_iter()
            .find(|row| row.starts_with("bank"))
            .unwrap_or_default()
    };
    assert_eq!(
        ["04-04", "04-05", "04-20"].map(bank),
        ["", "bank 98000", "bank 98000"]
    );
    shop.go_to("04-18");
    read();
    assert_eq!(
        ["04-14", "04-15", "04-20"].map(bank),
        ["bank 98000", "bank 195000", "bank 195000"]
    );
    assert_eq!(shop.incidents().len(), 0);
}

#[test]
fn a_past_refund_leaves_the_stored_balances_from_its_own_day() {
    let shop = marketplace();
    shop.redeploy(Shop::build().with_daily_books());
    let order = shop.sell("portone", "rust");
    shop.refund(&order, json!({ "amount": 40_000 })).ok();
    shop.go_to("04-10");
    let [sold, refunded] = ["04-05", "04-07"].map(|day| shop.date(day).parse().unwrap());
    shop.read_deposits(&[
        (&order, 100_000, 2_000, sold),
        (&order, -40_000, 800, refunded),
    ]);
    let bank = |day| shop.balances_on(day).remove(0);
    assert_eq!(
        ["04-06", "04-07", "04-09"].map(bank),
        ["bank 98000", "bank 58800", "bank 58800"]
    );
}

#[test]
fn a_gateway_whose_list_fails_holds_up_no_other() {
    let shop = Shop::build().with_daily_books().open();
    shop.pass_until_monday();
    shop.seller("kim", 100_000, false);
    shop.sandbox.outage("toss.list");
    for _ in 0..2 {
        shop.sell("portone", "kim");
        shop.sell("toss", "kim");
        shop.pass_days(1);
    }
    shop.sandbox.on_payment(
        &shop.sell("portone", "rust"),
        "tamper",
        json!({ "amount": 1 }),
    );
    shop.pass_days(1);
    assert_eq!(
        (
            each(&shop.statements("kim"), "sales"),
            shop.findings().len()
        ),
        (json!([100_000, 100_000]), 1)
    );
    shop.sandbox.mend();
    shop.pass_days(1);
    assert_eq!(shop.statements("kim").len(), 4);
}

#[test]
fn cash_is_banked_once() {
    let shop = marketplace();
    let paid = json!({ "amount": 50_000, "method": "card_terminal", "reference": "승인 1", "reason": "데스크" });
    shop.on_order(&shop.order("sql"), "offline-payment", paid)
        .ok();
    shop.go_to("04-05");
    let moved = json!({ "from": "receivable:card_terminal", "to": "bank", "amount": 50_000, "fee": 400, "reference": "카드사", "day": shop.date("04-03") });
    let once = shop.keyed();
    assert_eq!(
        [(); 2].map(|()| once.post("/v1/ledger/movements", moved.clone()).status),
        [204; 2]
    );
    assert_eq!(
        shop.balances_on("04-03"),
        ["bank 49600", "fees 400", "revenue -45455", "vat -4545"]
    );
    for (field, value) in [
        ("to", json!("revenue")),
        ("to", moved["from"].clone()),
        ("fee", json!(50_001)),
        ("day", json!(shop.date("04-06"))),
    ] {
        let refused = shop.keyed().post(
            "/v1/ledger/movements",
            with(&moved, json!({ field: value })),
        );
        assert_eq!(refused.problem(), format!("422 invalid_field {field}"));
    }
}
