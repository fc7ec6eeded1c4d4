//! Routes that answer, and still fail their buyers.

use crate::support::*;

fn order_of(shop: &Shop, buyer: usize) -> Value {
    let customer = format!("h{buyer}");
    shop.customer(&customer);
    shop.try_order("rust", json!({ "customer_id": customer }))
        .ok()
}

/// Twelve buyers come one after another. Gives how many of them were sent to KG Inicis.
fn sent_to_inicis(shop: &Shop, in_its_window: Value) -> usize {
    let is_at_inicis = |buyer: &usize| {
        let order = order_of(shop, *buyer);
        if order["route"] == "inicis" {
            shop.sandbox.pay_with(&order, in_its_window.clone());
        } else {
            assert_eq!(shop.pay(&order)["status"], "paid");
        }
        order["route"] == "inicis"
    };
    (0..12).filter(is_at_inicis).count()
}

#[test]
fn answers_that_cannot_be_read_take_a_route_out_of_service() {
    for body in [
        "<html>점검 중</html>",
        r#"{"status": "PAID", "amount": "much"}"#,
    ] {
        let shop = Shop::build().channels(&["inicis"]).open();
        shop.sandbox.fault_with(
            "portone.get",
            "respond",
            json!({ "status": 200, "body": body, "times": 100_000 }),
        );
        assert_eq!(sent_to_inicis(&shop, json!({})), 5, "{body}");
        shop.settle();
        shop.sandbox.assert_one_alert(&["inicis"]);
        shop.sandbox.mend();
        shop.pass(minutes(20));
        assert_eq!(shop.db.count("orders WHERE status = 'paid'"), 12);
        assert_eq!(order_of(&shop, 12)["route"], "inicis");
    }
}

#[test]
fn a_field_that_is_not_needed_may_hold_anything() {
    let shop = Shop::open();
    let order = shop.order("rust");
    shop.sandbox.pay_silently(&order, json!({}));
    let payment = shop
        .sandbox
        .portone()
        .get(&format!("/payments/{}", id(&order)))
        .ok();
    let odd = json!({ "disputes": null, "cancellations": null, "receiptUrl": 7, "cashReceipt": [], "customer": "?" });
    shop.sandbox.fault_with(
        "portone.get",
        "respond",
        json!({ "status": 200, "body": with(&payment, odd).to_string() }),
    );
    assert_eq!(shop.sandbox.notify(&order, "Paid"), json!([200]));
    assert_eq!(shop.status(&order), "paid");
}

#[test]
fn a_pg_that_fails_every_buyer_in_its_window_gives_way_until_a_buyer_gets_through() {
    let shop = Shop::build().channels(&["inicis", "kcp"]).open();
    let earlier = order_of(&shop, 99);
    assert_eq!(
        sent_to_inicis(
            &shop,
            json!({ "outcome": "decline", "pgMessage": "가맹점 정보 오류" })
        ),
        5
    );
    shop.settle();
    shop.sandbox
        .assert_one_alert(&["inicis", "가맹점 정보 오류"]);
    assert_eq!(
        Visitor::of(&shop).offers(text(&earlier["checkout_url"]))[0],
        "kcp card"
    );

    shop.pass(minutes(6));
    let (probe, next) = (order_of(&shop, 20), order_of(&shop, 21));
    assert_eq!(
        each(&[probe.clone(), next], "route"),
        json!(["inicis", "kcp"])
    );
    shop.pay(&probe);
    assert_eq!(order_of(&shop, 22)["route"], "inicis");
}

#[test]
fn declines_never_close_the_only_route_and_closed_windows_count_for_nothing() {
    let only = Shop::build().channels(&["inicis"]).without("toss").open();
    assert_eq!(sent_to_inicis(&only, json!({ "outcome": "decline" })), 12);
    let first = Shop::build().channels(&["inicis", "kcp"]).open();
    assert_eq!(
        sent_to_inicis(
            &first,
            json!({ "outcome": "decline", "pgMessage": "사용자가 결제를 취소하셨습니다" })
        ),
        12
    );
}

#[test]
fn a_window_that_opens_for_nobody_gives_way_too() {
    let shop = Shop::build()
        .channels(&["inicis-billing", "kcp-billing"])
        .open();
    let try_to_subscribe = |n| {
        let customer = format!("s{n}");
        shop.customer(&customer);
        let order = shop
            .try_order("monthly", json!({ "customer_id": customer }))
            .ok();
        Visitor::of(&shop).come_back(
            text(&order["checkout_url"]),
            "code=BadRequest&message=wrong+channel",
        );
        order["route"] == "inicis-billing"
    };
    assert_eq!(
        (0..7).map(try_to_subscribe).collect::<Vec<_>>(),
        [true, true, true, true, true, false, false]
    );
    shop.settle();
    shop.sandbox
        .assert_one_alert(&["inicis-billing", "wrong channel"]);
}

#[test]
fn with_cards_down_an_order_goes_by_the_method_that_is_left() {
    let shop = Shop::build()
        .channels(&["inicis", "kakaopay"])
        .without("toss")
        .open();
    let order = shop.order("rust");
    shop.sandbox.outage("portone.get");
    for _ in 0..5 {
        shop.confirm(&order, &json!({})).ok();
    }
    assert_eq!(
        fields(&shop.order("sql"), ["route", "checkout/payMethod"]),
        json!(["kakaopay", "EASY_PAY"])
    );
    assert_eq!(
        shop.try_order("trial", json!({ "method": "card" }))
            .problem(),
        "503 no_healthy_route"
    );
}
