//! Instalments that an order offers or fixes.

use crate::support::*;

fn order_with(shop: &Shop, product: &str, gateway: &str, installments: Value) -> Value {
    shop.try_order(
        product,
        json!({ "gateway": gateway, "installments": installments }),
    )
    .ok()
}

fn the_order_shows_the_months_that_were_chosen_or_fixed(gateway: &str) {
    let shop = Shop::open();
    for (product, plan, choice, months) in [
        (
            "rust",
            json!({ "up_to": 6 }),
            json!({ "installmentMonth": 4 }),
            4,
        ),
        ("sql", json!({ "fixed": 3 }), json!({}), 3),
    ] {
        let order = order_with(&shop, product, gateway, plan.clone());
        if gateway == "toss" {
            let redirect = shop.sandbox.authenticate(
                &with(
                    &order,
                    json!({ "checkout": with(&order["checkout"], choice) }),
                ),
                json!({}),
            );
            shop.confirm(&order, &redirect).ok();
        } else {
            shop.sandbox.pay_with(&order, choice);
        }
        assert_eq!(
            fields(
                &shop.get(&order),
                ["status", "installments", "installment_months"]
            ),
            json!(["paid", plan, months])
        );
        assert!(
            Visitor::of(&shop)
                .read(text(&order["checkout_url"]))
                .contains(&format!("{months} months"))
        );
    }
}

fn a_subscription_s_first_charge_can_be_split(gateway: &str) {
    let shop = Shop::open();
    shop.product("yearly", json!({ "kind": "subscription", "price": 360_000, "subject": "english", "interval_months": 12 }));
    let order = order_with(&shop, "yearly", gateway, json!({ "fixed": 12 }));
    let paid = shop.charge_to(&order, &shop.card("c1", gateway)).ok();
    assert_eq!(
        fields(&paid, ["status", "installment_months"]),
        json!(["paid", 12])
    );
}

on_every_gateway!(
    the_order_shows_the_months_that_were_chosen_or_fixed,
    a_subscription_s_first_charge_can_be_split
);

#[test]
fn a_fixed_plan_goes_only_where_it_holds() {
    let shop = Shop::build()
        .channels(&["nice", "kcp", "naverpay"])
        .without("toss")
        .open();
    assert_eq!(
        order_with(&shop, "rust", "portone", json!({ "up_to": 3 }))["route"],
        "nice"
    );
    let fixed = order_with(&shop, "rust", "portone", json!({ "fixed": 3 }));
    assert_eq!(
        Visitor::of(&shop).offers(text(&fixed["checkout_url"])),
        ["kcp card"]
    );
    let by_transfer = shop.try_order(
        "rust",
        json!({ "installments": { "fixed": 3 }, "method": "transfer" }),
    );
    assert_eq!(by_transfer.problem(), "422 no_route installments");
}

#[test]
fn below_50_000_won_an_offer_lapses_and_a_fixed_plan_is_refused() {
    let shop = Shop::open();
    shop.api
        .put("/v1/coupons/TEN", json!({ "percent_off": 10 }))
        .ok();
    let discounted = |plan| shop.try_order("sql", json!({ "coupon": "TEN", "installments": plan }));
    for plan in [
        json!({ "fixed": 3 }),
        json!({ "up_to": 1 }),
        json!({ "up_to": 13 }),
    ] {
        assert_eq!(discounted(plan).problem(), "422 invalid_field installments");
    }
    let order = discounted(json!({ "up_to": 6 })).ok();
    assert_eq!(
        fields(
            &shop.pay(&order),
            ["status", "amount", "installment_months"]
        ),
        json!(["paid", 45_000, null])
    );
}
