//! Routes whose merchant ids are taxable, tax-free or mixed.

use crate::support::*;

fn stock(shop: &Shop) {
    shop.product(
        "book",
        json!({ "kind": "course", "price": 22_000, "tax_free": true, "name": "교재" }),
    );
    shop.product(
        "academy",
        json!({ "kind": "subscription", "price": 80_000, "subject": "maths", "tax_free": true }),
    );
}

#[test]
fn an_order_takes_a_route_whose_contract_fits_and_one_that_fits_none_is_refused_by_name() {
    let shop = Shop::build()
        .channels(&["inicis-taxable", "kcp-tax-free"])
        .without("toss")
        .open();
    stock(&shop);
    let refused = shop.try_order("rust book", json!({}));
    let detail = text(&refused.body["detail"]).to_owned();
    assert!(
        detail.contains("교재 (`book`, tax-free)") && detail.contains("`rust`, taxable"),
        "{detail}"
    );
    assert_eq!(refused.problem(), "422 no_route items");
    for (product, route, price) in [
        ("rust", "inicis-taxable", 100_000),
        ("book", "kcp-tax-free", 22_000),
    ] {
        let order = shop.buy(product);
        assert_eq!(order["route"], route);
        shop.refund(&order, json!({ "amount": 2_000 })).ok();
        shop.refund(&order, json!({ "amount": price - 2_000 })).ok();
        shop.settle();
        assert_eq!(shop.sandbox.returned(&order), price);
    }
    assert_eq!(shop.incidents().len(), 0);
}

#[test]
fn toss_s_contract_is_followed_too() {
    let shop = Shop::build()
        .set("routes", "['toss_direct', 'inicis']")
        .set("toss.tax", "taxable")
        .open();
    stock(&shop);
    let routes = ["rust", "book"].map(|product| shop.order(product)["route"].clone());
    assert_eq!(routes, ["toss_direct", "inicis"]);
}

#[test]
fn another_tax_free_share_is_granted_with_one_incident_and_can_be_refunded() {
    let channels = "[{ name = 'inicis', key = 'channel-key-inicis-taxable' }]";
    let shop = Shop::build().set("portone.channels", channels).open();
    shop.sandbox
        .http
        .post("/sandbox/toss/settings", json!({ "tax": "tax_free" }))
        .ok();
    stock(&shop);
    for (gateway, product, price) in [("portone", "book", 22_000), ("toss", "sql", 50_000)] {
        let orders = ["t1", "t2", "t3"].map(|buyer| {
            shop.customer(buyer);
            shop.buy_with(product, json!({ "customer_id": buyer, "gateway": gateway }))
        });
        shop.refund(&orders[0], json!({ "amount": 2_000 })).ok();
        shop.settle();
        assert_eq!(shop.sandbox.returned(&orders[0]), 2_000);
        shop.refund(&orders[0], json!({ "amount": price - 2_000 }))
            .ok();
        shop.sandbox.on_payment(&orders[1], "cancel", json!({}));
        shop.settle();
        assert_eq!(
            orders.map(|order| shop.status(&order)),
            ["refunded", "refunded", "paid"]
        );
    }
    assert_eq!(
        each(&shop.incidents(), "cause"),
        json!(["tax_mismatch", "tax_mismatch"])
    );
    assert_eq!(shop.takings(), (6, 72_000));
}

#[test]
fn a_wallet_that_is_reported_as_a_card_is_granted() {
    let shop = Shop::open();
    let order = shop
        .try_order("rust", json!({ "method": "kakao_pay" }))
        .ok();
    shop.sandbox
        .pay_with(&order, json!({ "reportedAsCard": true }));
    assert_eq!(
        (shop.status(&order), shop.sandbox.alerts().len()),
        ("paid".into(), 0)
    );
}

#[test]
fn a_card_pays_only_for_subscriptions_that_its_contract_fits() {
    let shop = Shop::build()
        .channels(&["inicis-billing-taxable", "kcp-billing-tax-free"])
        .without("toss")
        .open();
    stock(&shop);
    let (english, maths) = (shop.order("monthly"), shop.order("academy"));
    let [taxable, tax_free] =
        [&english, &maths].map(|order| shop.sandbox.key_from(&order["checkout"], "phone"));
    assert_eq!(shop.charge(&maths, &taxable).status, 422);
    assert_eq!(shop.takings(), (0, 0));
    shop.charge(&english, &taxable).ok();
    shop.charge(&maths, &tax_free).ok();
    let before = shop.held("subscriptions");

    let window = |body| shop.api.post("/v1/customers/c1/card-checkout", body);
    assert_eq!(window(json!({})).problem(), "422 no_route subscription_id");
    let of_maths = |subscriptions: &[Value]| {
        subscriptions
            .iter()
            .position(|held| held["product_id"] == "academy")
            .unwrap()
    };
    let at = of_maths(&before);
    let key = shop.sandbox.key_from(
        &window(json!({ "subscription_id": before[at]["id"] })).ok()["checkout"],
        "pc",
    );
    let card = shop.add_card(&json!({ "type": "portone", "billing_key": key }), "default");
    let after = shop.held("subscriptions");
    assert_eq!(after[at]["payment_method_id"], card["id"]);
    assert_eq!(
        after[1 - at]["payment_method_id"],
        before[1 - at]["payment_method_id"]
    );

    shop.pass(days(32));
    assert_eq!(shop.takings(), (4, 2 * (39_000 + 80_000)));
    assert_eq!(shop.incidents().len(), 0);
}
