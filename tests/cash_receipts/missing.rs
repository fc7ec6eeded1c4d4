//! Where hanbeon issues none, and where someone else has.

use super::{issuing_at, with_number};
use crate::support::*;

fn record(shop: &Shop, order: &Value, reference: &str) -> Reply {
    shop.on_order(
        order,
        "cash-receipt/elsewhere",
        json!({ "reference": reference, "reason": "세금계산서" }),
    )
}

#[test]
fn without_the_table_there_is_one_incident_a_day_until_each_is_recorded() {
    let shop = shop_in_april();
    let large = shop.transfer("rust", json!({}));
    let asked = shop.pay_in_cash("trial", with_number());
    shop.transfer("sql", json!({}));
    let in_window = shop.transfer("rust", json!({ "customer_id": "c2" }));
    shop.sandbox
        .on_payment(&in_window, "cash-receipt", json!({}));
    shop.go_to("04-02");
    shop.sandbox.assert_one_alert(&[
        "cash_receipts_missing",
        "2 cash payments",
        id(&large),
        id(&asked),
    ]);
    shop.operator("finance").act(
        &format!("/console/orders/{}", id(&large)),
        "record_cash_receipt",
        &[("reference", "H-1"), ("reason", "홈택스")],
    );
    shop.go_to("04-03");
    let [today] = shop.incidents().try_into().unwrap();
    assert!(!text(&today["summary"]).contains(id(&large)), "{today}");
    record(&shop, &asked, "H-2").ok();
    shop.go_to("04-04");
    assert_eq!(shop.sandbox.alerts().len(), 2);
}

#[test]
fn a_table_that_is_added_later_issues_none_for_earlier_payments() {
    let shop = shop_in_april();
    let order = shop.transfer("rust", json!({}));
    shop.redeploy(Shop::build().set("cash_receipts.route", "inicis"));
    let (page, number) = (
        format!("/portal/orders/{}/cash-receipt", id(&order)),
        [("purpose", "personal"), ("number", RECEIPT_NUMBER)],
    );
    assert_eq!(shop.in_portal("c1").post(&page, &number).status, 409);
    shop.go_to("04-04");
    assert_eq!(
        (shop.standing_receipts(), shop.causes()),
        (vec![], json!(["cash_receipts_missing"]))
    );
}

#[test]
fn a_tax_invoice_takes_the_receipts_place_and_its_refund_is_for_a_person() {
    let shop = issuing_at("portone");
    let order = shop.transfer("rust", json!({}));
    for _ in 0..2 {
        record(&shop, &order, "T-1").ok();
    }
    assert_eq!(
        record(&shop, &order, "T-2").problem(),
        "409 cash_receipt_issued"
    );
    shop.go_to("04-04");
    assert_eq!(shop.standing_receipts(), []);
    assert_eq!(shop.api.list("/v1/missing-cash-receipts").len(), 0);
    shop.refund(&order, json!({ "amount": 30_000 })).ok();
    shop.settle();
    shop.sandbox
        .assert_one_alert(&["cash_receipt_stands", "T-1", "70,000"]);
}
