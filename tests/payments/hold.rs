//! A bad deploy must not refund every buyer.

use crate::support::*;

fn pay_odd(shop: &Shop) -> Value {
    shop.product("odd", json!({ "kind": "faulty", "price": 7_000 }));
    let order = shop.order("odd");
    assert_eq!(shop.sandbox.pay(&order), json!([200]));
    order
}

fn holding_shop() -> Shop {
    Shop::build()
        .faulty("processor_fails")
        .set("on_error", "hold")
        .open()
}

#[test]
fn a_held_payment_is_booked_and_granted_once_the_bug_is_mended() {
    let shop = holding_shop();
    let order = pay_odd(&shop);
    shop.pass(days(2));
    assert_eq!(
        shop.on_order(&order, "abandon", json!({})).ok()["status"],
        "confirming"
    );
    assert_eq!(
        shop.db.balances(),
        ["receivable:portone 7000", "refunds_owed -7000"]
    );
    shop.sandbox
        .assert_one_alert(&[id(&order), "c1", "7,000 KRW", "no teacher is free"]);

    shop.redeploy(Shop::build().faulty("none"));
    shop.pass(hours(1));
    assert_eq!(
        (
            shop.status(&order),
            shop.incidents().len(),
            shop.sandbox.returned(&order)
        ),
        ("paid".into(), 0, 0)
    );
    assert_eq!(
        shop.db.balances(),
        ["receivable:portone 7000", "revenue -6364", "vat -636"]
    );
}

#[test]
fn a_rejection_is_refunded_even_on_hold() {
    let shop = holding_shop();
    let order = shop.order("rust");
    shop.sandbox
        .pay_with(&order, json!({ "totalAmount": 1_000 }));
    shop.settle();
    assert_eq!(shop.status(&order), "refunded (amount_mismatch)");
}

#[test]
fn a_held_payment_can_be_cancelled_in_the_console() {
    let shop = holding_shop();
    let order = pay_odd(&shop);
    shop.sandbox.on_payment(&order, "cancel", json!({}));
    assert_eq!(shop.status(&order), "refunded (canceled_at_gateway)");
    assert_eq!((shop.incidents().len(), shop.db.balances().len()), (0, 0));
}

#[test]
fn a_part_cancelled_while_held_is_not_earned_later() {
    let shop = holding_shop();
    let order = pay_odd(&shop);
    shop.sandbox
        .on_payment(&order, "cancel", json!({ "amount": 1_500 }));
    shop.redeploy(Shop::build().faulty("none"));
    shop.pass(hours(1));
    assert_eq!(shop.status(&order), "partially_refunded");
    assert_eq!(each(&shop.incidents(), "cause"), json!(["partial_cancel"]));
    assert_eq!(
        shop.db.balances(),
        ["receivable:portone 5500", "revenue -5000", "vat -500"]
    );
}

#[test]
fn after_five_errors_in_ten_minutes_the_brake_holds_and_later_lets_go() {
    let shop = Shop::build().faulty("processor_panics").open();
    let orders: Vec<_> = (0..7).map(|_| pay_odd_as_new_customer(&shop)).collect();
    shop.pass(minutes(11));
    let statuses: Vec<_> = orders.iter().map(|order| shop.get(order)).collect();
    assert_eq!(
        each(&statuses, "status"),
        json!([
            "refunded",
            "refunded",
            "refunded",
            "refunded",
            "refunded",
            "confirming",
            "confirming"
        ])
    );

    let later = pay_odd_as_new_customer(&shop);
    shop.settle();
    assert_eq!(shop.status(&later), "refunded (grant_failed)");
}

fn pay_odd_as_new_customer(shop: &Shop) -> Value {
    let customer = format!("c{}", rand::random::<u32>());
    shop.customer(&customer);
    shop.product("odd", json!({ "kind": "faulty", "price": 7_000 }));
    let order = shop
        .try_order("odd", json!({ "customer_id": customer }))
        .ok();
    shop.sandbox.pay(&order);
    order
}

#[test]
fn a_process_without_the_order_s_processor_holds_the_payment() {
    let shop = Shop::build().faulty("none").open();
    shop.product("odd", json!({ "kind": "faulty", "price": 7_000 }));
    let order = shop.order("odd");
    shop.redeploy(Shop::build());
    shop.sandbox.pay(&order);
    assert_eq!(shop.status(&order), "confirming");

    shop.redeploy(Shop::build().faulty("none"));
    shop.pass(minutes(5));
    assert_eq!(shop.status(&order), "paid");
}

#[test]
fn a_skip_that_leaves_money_undecided_is_an_incident() {
    let shop = Shop::build().faulty("validator_skips").open();
    let order = pay_odd(&shop);
    shop.pass(days(4));
    assert_eq!(
        (shop.status(&order), shop.sandbox.returned(&order)),
        ("confirming".into(), 0)
    );

    shop.redeploy(Shop::build().faulty("none"));
    shop.retry_incident("payment_held");
    assert_eq!(shop.status(&order), "paid");
}
