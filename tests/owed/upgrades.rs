//! Upgrades, and what refunding one or its period does.

use crate::support::*;

#[test]
fn a_refunded_upgrade_brings_back_an_imported_price() {
    let shop = shop_in_april();
    assert_eq!(
        shop.import(&[shop.old_subscriber("c1", "portone", 19).row()])
            .0,
        0
    );
    assert_eq!(shop.run("billing activate", &[]).0, 0);
    shop.give_back(&shop.upgrade_to("plus"));
    assert_eq!(shop.terms(), "monthly, then monthly on 04-21 for 33000");
}

#[test]
fn a_coupon_lowers_an_upgrade_that_it_covers_and_outlives_its_refund() {
    let shop = shop_in_april();
    shop.join(json!({ "coupon": "HALF" }));
    let upgrade = shop.upgrade_to("plus");
    assert_eq!(
        (&upgrade["amount"], shop.terms().as_str()),
        (&json!(9_999), "plus, then plus on 05-01 for 29500")
    );
    shop.give_back(&upgrade);
    assert_eq!(shop.terms(), "monthly, then monthly on 05-01 for 19500");
    shop.on_subscription("plan", json!({ "product_id": "light" }))
        .ok();
    assert_eq!(shop.terms(), "monthly, then light on 05-01 for 14500");
}

#[test]
fn a_refunded_upgrade_brings_back_a_promised_cut_and_a_coupon_that_it_had_ended() {
    let shop = shop_in_april();
    shop.api
        .put(
            "/v1/coupons/OWN",
            json!({ "amount_off": 5_000, "periods": 3, "product_ids": ["monthly"] }),
        )
        .ok();
    shop.join(json!({ "coupon": "OWN" }));
    shop.on_subscription("price", json!({ "price": 30_000 }))
        .ok();
    let upgrade = shop.upgrade_to("plus");
    shop.on_subscription("price", json!({ "price": 50_000 }))
        .ok();
    assert_eq!(
        (&upgrade["amount"], shop.terms().as_str()),
        (&json!(19_999), "plus, then plus on 05-01 for 50000")
    );
    shop.give_back(&upgrade);
    assert_eq!(shop.terms(), "monthly, then monthly on 05-01 for 25000");
}

#[test]
fn a_coupon_does_not_follow_to_another_interval() {
    let shop = shop_in_april();
    shop.product("yearly", json!({ "kind": "subscription", "price": 390_000, "subject": "english", "interval_months": 12 }));
    shop.join(json!({ "coupon": "HALF" }));
    shop.on_subscription("plan", json!({ "product_id": "yearly" }))
        .ok();
    assert_eq!(shop.terms(), "monthly, then yearly on 05-01 for 390000");
}

#[test]
fn a_plan_that_is_cheaper_in_the_catalogue_is_no_upgrade_from_an_old_price() {
    let shop = shop_in_april();
    shop.join(json!({}));
    shop.product(
        "monthly",
        json!({ "kind": "subscription", "price": 65_000, "subject": "english", "lessons": 8 }),
    );
    assert_eq!(
        shop.on_subscription("plan", json!({ "product_id": "plus" }))
            .ok()["upgrade"],
        Value::Null
    );
    assert_eq!(shop.terms(), "monthly, then plus on 05-01 for 59000");
}

#[test]
fn a_period_goes_back_with_its_upgrades_by_their_pooled_lessons() {
    let shop = shop_in_april();
    let period = shop.join(json!({}));
    let (plus, max) = (shop.upgrade_to("plus"), shop.upgrade_to("max"));
    let tickets = shop.held("tickets");
    shop.take_lessons(&tickets[1], 8);
    assert_eq!(
        shop.use_lesson(&tickets[0], &format!("{}-0", id(&tickets[1])))
            .problem(),
        "409 lesson_already_taken"
    );

    // 8 of 32 are used.
    let quote = shop.quote(&period);
    assert_eq!(
        fields(
            &quote,
            [
                "amount",
                "linked/0/order_id",
                "linked/0/amount",
                "linked/1/order_id",
                "linked/1/amount"
            ]
        ),
        json!([29_250, plus["id"], 15_000, max["id"], 30_000])
    );
    let receipt = shop
        .in_portal("c1")
        .in_korean()
        .read(&format!("/portal/orders/{}", id(&period)));
    assert!(
        receipt.contains("요금제 변경 주문(상품 plus)도 함께 끝나고, 15,000원이 따로 환불됩니다.")
            && receipt.contains("모두 합해 74,250원"),
        "{receipt}"
    );

    shop.give_back(&period);
    assert_eq!(shop.takings(), (3, 9_750 + 4_999 + 9_999));
    assert_eq!(
        (shop.statuses("tickets"), shop.statuses("subscriptions")),
        (
            json!(["revoked", "revoked", "revoked"]),
            json!(["canceled"])
        )
    );
    assert_eq!((shop.incidents().len(), shop.planned()), (0, (0, 0)));
}

#[test]
fn an_upgrade_that_goes_back_alone_leaves_just_the_lessons_that_stay_paid_for() {
    for taken_from in [0, 1] {
        let shop = shop_in_april();
        let period = shop.join(json!({}));
        let upgrade = shop.upgrade_to("plus");
        shop.take_lessons(&shop.held("tickets")[taken_from], 8);
        assert_eq!(shop.give_back(&upgrade), 10_000);
        assert_eq!(
            (
                &shop.held("tickets")[0]["lessons_left"],
                &shop.quote(&period)["amount"]
            ),
            (&json!(4), &json!(19_500))
        );
    }
}

#[test]
fn lessons_from_before_an_upgrade_do_not_lower_its_own_refund() {
    let shop = shop_in_april();
    shop.join(json!({}));
    shop.take_lessons(&shop.held("tickets")[0], 4);
    assert_eq!(shop.give_back(&shop.upgrade_to("plus")), 19_999);
    assert_eq!(shop.held("tickets")[0]["lessons_left"], 4);
}

#[test]
fn an_upgrade_ends_with_its_period_however_that_ends_and_its_money_is_an_incident() {
    let endings: [fn(&Shop, &Value); 3] = [
        |shop, period| drop(shop.sandbox.on_payment(period, "cancel", json!({}))),
        |shop, period| {
            drop(
                shop.refund(period, json!({ "amount": 1_000, "end_access": true }))
                    .ok(),
            )
        },
        |shop, _| {
            drop(
                shop.api
                    .post(
                        &format!("/v1/entitlements/{}/revoke", id(&shop.held("tickets")[0])),
                        json!({ "reason": "부정 사용" }),
                    )
                    .ok(),
            )
        },
    ];
    for end in endings {
        let shop = shop_in_april();
        let period = shop.join(json!({}));
        let upgrade = shop.upgrade_to("plus");
        end(&shop, &period);
        shop.settle();
        assert_eq!(shop.statuses("tickets"), json!(["revoked", "revoked"]));
        shop.sandbox.assert_one_alert(&[
            "access_orphaned",
            id(&upgrade),
            "We still hold 19,999 KRW",
        ]);
    }
}

#[test]
fn a_linked_refund_that_is_withdrawn_still_ends_its_access_and_tells_a_person() {
    let shop = shop_in_april();
    let period = shop.join(json!({}));
    let upgrade = shop.upgrade_to("plus");
    shop.sandbox.fault_with(
        "portone.cancel",
        "decline",
        json!({ "order_id": upgrade["id"] }),
    );
    shop.give_back(&period);
    assert_eq!(each(&shop.held("tickets"), "frozen"), json!([false, true]));
    shop.on_refund(
        &shop.refunds(&upgrade)[0],
        "withdraw",
        json!({ "reason": "합의" }),
    )
    .ok();
    assert_eq!(
        (shop.statuses("tickets"), each(&shop.incidents(), "cause")),
        (json!(["revoked", "revoked"]), json!(["access_orphaned"]))
    );
}

#[test]
fn neither_a_renewal_nor_another_change_overtakes_an_upgrade_s_refund() {
    let shop = shop_in_april();
    let period = shop.join(json!({}));
    let upgrade = shop.upgrade_to("plus");
    shop.sandbox.fault("portone.cancel", "decline");
    shop.give_back(&upgrade);
    assert_eq!(shop.planned(), (0, 0));
    assert_eq!(
        shop.refund(&period, json!({})).problem(),
        "409 refund_pending"
    );
    assert_eq!(
        shop.on_subscription("plan", json!({ "product_id": "max" }))
            .problem(),
        "409 refund_pending"
    );
    shop.retry_incident("refund_stalled");
    assert_eq!(shop.renew()["amount"], 39_000);
}

#[test]
fn an_upgrade_makes_no_used_lesson_refundable() {
    let shop = shop_in_april();
    let period = shop.join(json!({}));
    shop.take_lessons(&shop.held("tickets")[0], 4);
    shop.upgrade_to("plus");
    let amounts = || fields(&shop.quote(&period), ["amount", "linked/0/amount"]);
    assert_eq!(amounts(), json!([19_500, 19_999]));
    // Half of the 12 that were left.
    shop.take_lessons(&shop.held("tickets")[1], 6);
    assert_eq!(amounts(), json!([9_750, 10_000]));
}

#[test]
fn upgrading_and_refunding_again_and_again_gives_no_lesson_away() {
    let shop = shop_in_april();
    let period = shop.join(json!({}));
    shop.pass(days(27));
    for _ in 0..3 {
        let upgrade = shop.upgrade_to("plus");
        let ticket = shop.held("tickets").pop().unwrap();
        assert_eq!(ticket["lessons"], 1);
        shop.take_lessons(&ticket, 1);
        assert_eq!(shop.give_back(&upgrade), 1_999);
    }
    assert_eq!(shop.quote(&period)["amount"], 39_000 * 5 / 8);
}

/// Asks for a refund that the gateway refuses, and withdraws it.
fn withdraw_a_refund(shop: &Shop, order: &Value) {
    shop.sandbox.fault_with(
        "portone.cancel",
        "decline",
        json!({ "order_id": order["id"] }),
    );
    shop.give_back(order);
    shop.on_refund(
        &shop.refunds(order)[0],
        "withdraw",
        json!({ "reason": "합의" }),
    )
    .ok();
}

#[test]
fn a_period_bears_its_share_when_only_its_upgrade_s_refund_goes_through() {
    let shop = shop_in_april();
    let period = shop.join(json!({}));
    shop.upgrade_to("plus");
    shop.take_lessons(&shop.held("tickets")[1], 8);
    withdraw_a_refund(&shop, &period);
    assert_eq!(shop.held("tickets")[0]["lessons_left"], 4);
    assert_eq!(shop.give_back(&period), 19_500);
    assert_eq!(shop.takings().1, 19_500 + 9_999);
}

#[test]
fn a_lesson_that_is_given_back_finds_the_ticket_that_has_borne_it() {
    for is_withdrawn in [true, false] {
        let shop = shop_in_april();
        let period = shop.join(json!({}));
        let upgrade = shop.upgrade_to("plus");
        let ticket = shop.held("tickets").pop().unwrap();
        shop.take_lessons(&ticket, 8);
        if is_withdrawn {
            withdraw_a_refund(&shop, &upgrade);
        } else {
            shop.give_back(&upgrade);
        }
        for number in 0..8 {
            shop.api
                .delete(&format!("/v1/tickets/{}/lessons/{0}-{number}", id(&ticket)))
                .ok();
        }
        assert_eq!(each(&shop.held("tickets"), "lessons_left"), json!([8, 8]));
        assert_eq!(shop.quote(&period)["amount"], 39_000);
    }
}
