//! What a refund does to a receipt.

use super::{STAND_IN, issuing_at, with_number};
use crate::support::*;

fn give_back(shop: &Shop, order: &Value, asked: Value) {
    shop.refund(order, asked).ok();
    shop.settle();
    shop.wait_for_the_tax_office();
    shop.wait_for_the_tax_office();
}

fn the_receipt_follows_each_refund_whatever_becomes_of_its_cancel(gateway: &str) {
    let shop = issuing_at(gateway);
    let order = shop.transfer("rust", with_number());
    shop.wait_for_the_tax_office();
    for (effect, amount, left) in [
        ("drop_reply", 30_000, 70_000),
        ("drop_request", 30_000, 40_000),
    ] {
        shop.sandbox
            .fault(&format!("{gateway}.cancel_receipt"), effect);
        give_back(&shop, &order, json!({ "amount": amount }));
        assert_eq!(
            shop.standing_receipts(),
            [(RECEIPT_NUMBER.to_owned(), left, 0)],
            "{effect}"
        );
    }
    // Toss cancels a part. PortOne cancels all, and issues the rest.
    let expected: &[_] = match gateway {
        "toss" => &["issued 40000"],
        _ => &["canceled 0", "canceled 0", "issued 40000"],
    };
    assert_eq!(shop.receipts(&order), expected);
    give_back(&shop, &order, json!({ "amount": 40_000 }));
    assert_eq!(
        (shop.standing_receipts(), shop.causes()),
        (vec![], json!([]))
    );
}

fn a_mixed_receipt_is_issued_anew_and_after_an_erasure_to_the_stand_in(gateway: &str) {
    let shop = issuing_at(gateway);
    shop.product(
        "book",
        json!({ "kind": "course", "price": 22_000, "tax_free": true }),
    );
    let order = shop.transfer("sql book", with_number());
    shop.wait_for_the_tax_office();
    assert_eq!(
        shop.standing_receipts(),
        [(RECEIPT_NUMBER.to_owned(), 72_000, 22_000)]
    );
    shop.api
        .post("/v1/customers/c1/erase", json!({ "reason": "요청" }))
        .ok();
    assert_eq!(shop.db.count("cash_receipt_numbers"), 0);
    give_back(&shop, &order, json!({ "product_id": "sql" }));
    assert_eq!(
        shop.standing_receipts(),
        [(STAND_IN.to_owned(), 22_000, 22_000)]
    );
}

fn a_cancel_that_fails_is_left_to_a_person(gateway: &str) {
    let shop = issuing_at(gateway);
    let order = shop.transfer("rust", with_number());
    shop.wait_for_the_tax_office();
    let operation = format!("{gateway}.cancel_receipt");
    shop.sandbox.fault(&operation, "decline");
    give_back(&shop, &order, json!({ "amount": 30_000 }));
    shop.sandbox
        .assert_one_alert(&["cash_receipt_stands", "70,000"]);
    assert_eq!(shop.sandbox.calls(&operation).len(), 1);
}

on_every_gateway!(
    the_receipt_follows_each_refund_whatever_becomes_of_its_cancel,
    a_mixed_receipt_is_issued_anew_and_after_an_erasure_to_the_stand_in,
    a_cancel_that_fails_is_left_to_a_person,
);

#[test]
fn a_refund_before_the_issue_lowers_it_and_one_during_the_issue_waits_for_it() {
    let shop = issuing_at("toss");
    let order = shop.transfer("rust", json!({}));
    shop.refund(&order, json!({ "amount": 30_000 })).ok();
    shop.settle();
    shop.go_to("04-03");
    assert_eq!(shop.receipts(&order), ["issuing 70000"]);
    give_back(&shop, &order, json!({ "amount": 70_000 }));
    assert_eq!(
        (shop.receipts(&order), shop.standing_receipts()),
        (vec!["canceled 0".to_owned()], vec![])
    );
}

#[test]
fn a_deposit_that_is_reversed_and_made_again_ends_with_one() {
    let shop = issuing_at("portone");
    let asked = with(
        &with_number(),
        json!({ "gateway": "toss", "method": "virtual_account" }),
    );
    let order = shop.pay(&shop.try_order("rust", asked).ok());
    for (action, standing) in [("deposit", 1), ("reverse", 0), ("deposit", 1)] {
        shop.sandbox.on_payment(&order, action, json!({}));
        shop.pass(minutes(11));
        assert_eq!(shop.standing_receipts().len(), standing, "{action}");
    }
}

#[test]
fn a_gateways_own_that_outlasts_a_full_refund_is_an_incident() {
    let shop = issuing_at("portone");
    let order = shop.transfer("rust", with_number());
    shop.sandbox.on_payment(&order, "cash-receipt", json!({}));
    shop.pass(minutes(11));
    give_back(&shop, &order, json!({}));
    assert_eq!(shop.causes(), json!(["cash_receipt_stands"]));
}

#[test]
fn a_gateways_own_is_an_incident_after_a_part_goes_back_or_a_refund_in_the_first_minutes() {
    for (wait, amount) in [(11, 30_000), (1, 30_000), (1, 100_000)] {
        let shop = issuing_at("portone");
        let order = shop.transfer("rust", with_number());
        shop.sandbox.on_payment(&order, "cash-receipt", json!({}));
        shop.pass(minutes(wait));
        give_back(&shop, &order, json!({ "amount": amount }));
        assert_eq!(
            (shop.causes(), shop.standing_receipts()),
            (json!(["cash_receipt_stands"]), vec![]),
            "{wait} {amount}"
        );
    }
}
