//! Who gets a receipt, and when.

use super::{STAND_IN, issuing_at, with_number};
use crate::support::*;

fn a_number_gets_one_whatever_the_amount_and_a_card_none(gateway: &str) {
    let shop = issuing_at(gateway);
    let order = shop.transfer("trial", with_number());
    let by_card = shop.buy_with("rust", with_number());
    shop.wait_for_the_tax_office();
    assert_eq!(shop.receipts(&order), ["issued 5000"]);
    assert_eq!(shop.receipts(&by_card), [""; 0]);
    assert_eq!(
        shop.standing_receipts(),
        [(RECEIPT_NUMBER.to_owned(), 5_000, 0)]
    );
    assert_eq!(
        each(&shop.events("cash_receipt.issued"), "purpose"),
        json!(["personal"])
    );
}

fn without_a_number_100000_won_goes_to_the_stand_in_on_day_2(gateway: &str) {
    let shop = issuing_at(gateway);
    let (large, small) = (
        shop.transfer("rust", json!({})),
        shop.pay_in_cash("sql", json!({})),
    );
    shop.go_to("04-02");
    assert_eq!(shop.standing_receipts(), []);
    shop.pass_until(shop.noon_on("04-03") - hours(2));
    assert_eq!(
        shop.standing_receipts(),
        [(STAND_IN.to_owned(), 100_000, 0)]
    );
    shop.go_to("04-05");
    assert_eq!(
        [shop.receipts(&large), shop.receipts(&small)],
        [["issued 100000"], ["waiting 50000"]]
    );
    assert_eq!(shop.causes(), json!([]));

    let ask = |order: &Value| {
        let number = json!({ "purpose": "business", "number": "123-45-67891" });
        shop.api
            .put(&format!("/v1/orders/{}/cash-receipt", id(order)), number)
    };
    assert_eq!(ask(&large).problem(), "409 cash_receipt_issued");
    ask(&small).ok();
    shop.wait_for_the_tax_office();
    assert_eq!(
        shop.standing_receipts()[1],
        ("1234567891".to_owned(), 50_000, 0)
    );
}

fn none_is_issued_beside_the_gateways_own(gateway: &str) {
    let shop = issuing_at(gateway);
    let order = shop.transfer("rust", with(&with_number(), json!({ "gateway": gateway })));
    shop.sandbox.on_payment(&order, "cash-receipt", json!({}));
    shop.go_to("04-04");
    assert_eq!(shop.receipts(&order), ["by_gateway 100000"]);
    assert_eq!(shop.standing_receipts(), []);
}

fn whatever_becomes_of_the_call_one_is_issued(gateway: &str) {
    for effect in ["drop_request", "drop_reply", "hold_reply"] {
        let shop = issuing_at(gateway);
        let (operation, order) = (
            format!("{gateway}.issue_receipt"),
            shop.transfer("rust", with_number()),
        );
        shop.sandbox.fault(&operation, effect);
        if effect == "hold_reply" {
            std::thread::scope(|threads| {
                threads.spawn(|| shop.try_pass(minutes(11)));
                shop.sandbox.await_calls(&operation, 1);
                shop.kill();
            });
            shop.sandbox.release();
            shop.restart();
        }
        shop.pass(minutes(11));
        shop.wait_for_the_tax_office();
        assert_eq!(shop.receipts(&order), ["issued 100000"], "{effect}");
        assert_eq!(shop.standing_receipts().len(), 1, "{effect}");
    }
}

fn a_refusal_is_an_incident_and_the_stand_in_steps_in_before_day_5(gateway: &str) {
    let shop = issuing_at(gateway);
    shop.sandbox
        .fault(&format!("{gateway}.issue_receipt"), "decline");
    let order = shop.pay_in_cash("rust", with_number());
    // PortOne says no at once, and Toss after a day and a half.
    if gateway == "toss" {
        shop.pass(hours(37));
    }
    assert_eq!(shop.causes(), json!(["cash_receipt_failed"]));
    assert_eq!(shop.receipts(&order), ["failed 100000", "waiting 100000"]);
    shop.go_to("04-03");
    assert_eq!(
        shop.standing_receipts(),
        [(STAND_IN.to_owned(), 100_000, 0)]
    );
    shop.wait_for_the_tax_office();
    assert_eq!(shop.causes(), json!([]));
}

on_every_gateway!(
    a_number_gets_one_whatever_the_amount_and_a_card_none,
    without_a_number_100000_won_goes_to_the_stand_in_on_day_2,
    none_is_issued_beside_the_gateways_own,
    whatever_becomes_of_the_call_one_is_issued,
    a_refusal_is_an_incident_and_the_stand_in_steps_in_before_day_5,
);

#[test]
fn a_gateway_that_stays_silent_is_an_incident_on_day_4() {
    let shop = issuing_at("portone");
    for operation in ["portone.issue_receipt", "portone.get_receipt"] {
        shop.sandbox.outage(operation);
    }
    shop.pay_in_cash("rust", json!({}));
    shop.go_to("04-03");
    assert_eq!(shop.causes(), json!([]));
    shop.pass_until(shop.noon_on("04-05") + hours(4));
    assert_eq!(shop.causes(), json!(["cash_receipt_failed"]));
}

#[test]
fn a_corrected_number_is_tried_at_once() {
    let shop = issuing_at("portone");
    shop.sandbox.fault("portone.issue_receipt", "decline");
    let order = shop.pay_in_cash("sql", with_number());
    let number = json!({ "purpose": "personal", "number": "010-2222-3333" });
    shop.api
        .put(&format!("/v1/orders/{}/cash-receipt", id(&order)), number)
        .ok();
    shop.settle();
    assert_eq!(
        shop.standing_receipts(),
        [("01022223333".to_owned(), 50_000, 0)]
    );
}

#[test]
fn one_transfer_for_several_orders_counts_as_a_whole() {
    let shop = issuing_at("portone");
    let orders =
        ["c1", "c2"].map(|learner| shop.try_order("sql", json!({ "learner_id": learner })).ok());
    let payment = json!({ "amount": 100_000, "reference": "회사", "reason": "단체" });
    let joint = json!({ "order_ids": each(&orders, "id"), "payment": payment });
    shop.api.post("/v1/offline-payments", joint).ok();
    shop.go_to("04-03");
    assert_eq!(
        orders.map(|order| shop.receipts(&order)),
        [["issued 50000"], ["issued 50000"]]
    );
}

#[test]
fn a_route_that_would_tax_it_wrongly_issues_none() {
    let shop = shop_in_april();
    shop.product(
        "book",
        json!({ "kind": "course", "price": 22_000, "tax_free": true }),
    );
    shop.redeploy(
        Shop::build()
            .set("cash_receipts.route", "toss_direct")
            .set("toss.tax", "taxable"),
    );
    shop.pay_in_cash("book", with_number());
    assert_eq!(
        (shop.causes(), shop.standing_receipts()),
        (json!(["cash_receipt_failed"]), vec![])
    );
}

#[test]
fn a_number_that_does_not_suit_its_purpose_is_refused() {
    let shop = Shop::open();
    let wrong = json!({ "cash_receipt": { "purpose": "personal", "number": "900101-1234567" } });
    assert_eq!(
        shop.try_order("rust", wrong).problem(),
        "422 invalid_field cash_receipt.number"
    );
    let path = format!("/v1/orders/{}/cash-receipt", id(&shop.buy("rust")));
    assert_eq!(
        shop.api
            .put(&path, with_number()["cash_receipt"].clone())
            .problem(),
        "409 no_cash_payment"
    );
}
