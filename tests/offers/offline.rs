//! Cash, the card terminal, and one transfer for several orders.

use crate::support::*;

fn payment(amount: i64, method: &str, reference: &str) -> Value {
    json!({ "amount": amount, "method": method, "reference": reference, "reason": "데스크 수납" })
}

#[test]
fn each_method_has_its_account_and_its_row_and_goes_back_the_way_that_is_recorded() {
    let shop = shop_in_april();
    let orders = ["cash", "card_terminal", "transfer"].map(|method| {
        shop.product(method, json!({ "kind": "course", "price": 11_000 }));
        let order = shop.order(method);
        shop.on_order(&order, "offline-payment", payment(11_000, method, method))
            .ok();
        order
    });
    let again = shop.on_order(
        &orders[0],
        "offline-payment",
        payment(11_000, "transfer", "cash"),
    );
    assert_eq!(again.problem(), "409 reference_used");
    for (order, amount, method) in [
        (0, 1_100, "cash"),
        (0, 2_200, "transfer"),
        (1, 5_500, "card_terminal"),
    ] {
        let refund = shop
            .refund(&orders[order], json!({ "amount": amount }))
            .ok();
        shop.settle();
        let record = |method| {
            shop.on_refund(
                &refund,
                "transfer",
                json!({ "reference": "r", "method": method }),
            )
        };
        if order == 0 {
            assert_eq!(
                record("card_terminal").problem(),
                "422 invalid_field method"
            );
        }
        record(method).ok();
    }
    assert_eq!(
        shop.db.balances(),
        [
            "bank 8800",
            "cash 9900",
            "receivable:card_terminal 5500",
            "revenue -22000",
            "vat -2200"
        ]
    );
    let report = shop
        .api
        .get(&format!("/v1/reports/{}", shop.date("04")))
        .ok();
    let rows = report["methods"].as_array().unwrap();
    assert_eq!(
        each(rows, "method"),
        json!(["card_terminal", "cash", "transfer"])
    );
    assert_eq!(each(rows, "taxable"), json!([5_000, 7_000, 10_000]));
    assert_eq!(
        shop.try_order("rust", json!({ "method": "cash" }))
            .problem(),
        "422 invalid_field method"
    );
}

#[test]
fn a_company_s_transfer_pays_all_of_its_orders_once_or_none() {
    let shop = shop_in_april();
    shop.customer("company");
    let order = |learner, product| {
        let fields =
            json!({ "customer_id": "company", "learner_id": learner, "payment_request": {} });
        shop.try_order(product, fields).ok()
    };
    let orders = [
        order("c2", "rust"),
        order("c1", "package"),
        order("c1", "package"),
    ];
    let closed = shop
        .on_order(&order("c2", "sql"), "abandon", json!({}))
        .ok();
    let pay = |orders: &[Value], amount| {
        let joint = json!({ "order_ids": each(orders, "id"), "payment": payment(amount, "transfer", "T-1") });
        shop.api.post("/v1/offline-payments", joint)
    };
    assert_eq!(
        pay(&orders, 270_000).problem(),
        "422 amount_mismatch amount"
    );
    let refused = pay(
        &[&orders[..], std::slice::from_ref(&closed)].concat(),
        330_000,
    );
    assert!(refused.text.contains(id(&closed)));
    assert_eq!(
        (refused.problem().as_str(), shop.db.count("payments")),
        ("409 order_closed", 0)
    );
    for answer in at_once(3, |_| pay(&orders, 280_000).ok()) {
        assert_eq!(
            each(answer["data"].as_array().unwrap(), "status"),
            json!(["paid", "paid", "paid"])
        );
    }
    assert_eq!(pay(&orders[..1], 100_000).problem(), "409 reference_used");
    assert_eq!(shop.db.balances()[0], "bank 280000");
    assert_eq!(shop.tickets()[5], "09-01..10-01 2/2");
    let found = shop.operator("finance").read("/console/search?q=T-1");
    assert!(
        orders.iter().all(|order| found.contains(id(order))),
        "{found}"
    );
}

#[test]
fn an_order_for_a_card_can_be_paid_at_the_desk_and_one_that_has_lapsed_says_what_to_do() {
    let shop = shop_in_april();
    let order = shop
        .try_order("half-year", json!({ "method": "card" }))
        .ok();
    shop.on_order(&order, "offline-payment", payment(199_000, "cash", "r1"))
        .ok();
    let lapsed = shop.order("half-year");
    shop.pass(hours(25));
    let refused = shop.on_order(&lapsed, "offline-payment", payment(199_000, "cash", "r2"));
    assert!(refused.text.contains("make a new order"));
    assert_eq!(refused.problem(), "409 order_closed");
}
