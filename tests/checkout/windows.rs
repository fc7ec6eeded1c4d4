//! From the checkout's button to the buyer's return: which windows are offered, and what is known
//! of an order while its gateway is silent.

use crate::support::*;

fn page(order: &Value) -> &str {
    text(&order["checkout_url"])
}

/// The buyer pays in the window, and neither the webhook nor an inquiry gets through.
fn pay_in_the_dark(shop: &Shop, order: &Value) {
    let window = Visitor::of(shop).open_window(page(order), "card", &[]);
    shop.sandbox.pay_silently(&window, json!({}));
    shop.sandbox.outage("portone.get");
}

#[track_caller]
fn assert_unknown_until_the_gateway_answers(shop: &Shop, order: &Value) {
    for wait in [seconds(1), seconds(30), hours(25)] {
        let shown = Visitor::of(shop).read(page(order));
        assert!(!shown.contains("<form"), "{shown}");
        assert_eq!(
            fields(&shop.get(order), ["status", "next_action"]),
            json!(["confirming", "wait"])
        );
        assert_eq!(
            shop.try_order("rust", json!({})).problem(),
            "409 payment_in_progress"
        );
        shop.pass(wait);
    }
    shop.sandbox.mend();
    shop.pass(hours(6));
    assert_eq!(
        (shop.status(order), shop.takings()),
        ("paid".into(), (1, 100_000))
    );
}

#[test]
fn the_checkout_offers_each_method_on_the_first_route_that_has_it() {
    let shop = Shop::build()
        .channels(&["inicis-billing", "inicis", "kcp", "kakaopay"])
        .without("toss")
        .open();
    let (buyer, order) = (Visitor::of(&shop), shop.order("rust"));
    assert_eq!(
        buyer.offers(page(&order)),
        [
            "inicis card",
            "inicis transfer",
            "inicis virtual_account",
            "kakaopay kakao_pay"
        ]
    );
    shop.sandbox
        .pay(&buyer.open_window(page(&order), "kakao_pay", &[]));
    assert_eq!(
        fields(&shop.get(&order), ["status", "route"]),
        json!(["paid", "kakaopay"])
    );
    let by_transfer = shop.try_order("sql", json!({ "method": "transfer" })).ok();
    assert_eq!(buyer.offers(page(&by_transfer)), ["inicis transfer"]);
}

#[test]
fn a_buyer_may_change_gateway_unless_the_first_one_has_taken_their_money() {
    let shop = Shop::build().channels(&["inicis"]).open();
    let (buyer, order) = (Visitor::of(&shop), shop.order("rust"));
    buyer.open_window(page(&order), "card", &[]);
    let at_toss = buyer.open_window(page(&order), "kakao_pay", &[]);
    assert_eq!(at_toss["gateway"], "toss");
    let redirect = shop.sandbox.authenticate(&at_toss, json!({}));
    buyer.come_back(
        page(&order),
        &format!(
            "paymentKey={}&amount=100000",
            text(&redirect["payment_key"])
        ),
    );
    assert_eq!(
        fields(&shop.get(&order), ["status", "gateway"]),
        json!(["paid", "toss"])
    );

    let paid = shop.order("sql");
    let (target, form) = buyer.form(page(&paid), "offer");
    shop.sandbox
        .pay_silently(&buyer.open_window(page(&paid), "card", &[]), json!({}));
    assert_eq!(
        buyer
            .post(
                &target,
                &[
                    ("offer", "toss_direct kakao_pay"),
                    ("agreed", &form["agreed"])
                ]
            )
            .ok(),
        json!({})
    );
    assert_eq!(
        (shop.status(&paid), shop.takings()),
        ("paid".into(), (2, 150_000))
    );

    let pinned = shop.order_at("portone", "trial");
    assert!(
        buyer
            .offers(page(&pinned))
            .iter()
            .all(|offer| offer.starts_with("inicis "))
    );
}

#[test]
fn an_order_is_unknown_from_the_buyer_s_return() {
    let shop = Shop::open();
    let order = shop.order("rust");
    pay_in_the_dark(&shop, &order);
    Visitor::of(&shop).read(&format!("{}/return?paymentId={}", page(&order), id(&order)));
    assert_unknown_until_the_gateway_answers(&shop, &order);
}

#[test]
fn the_back_button_is_a_return_too() {
    let shop = Shop::open();
    let order = shop.order("rust");
    pay_in_the_dark(&shop, &order);
    assert_unknown_until_the_gateway_answers(&shop, &order);
}

#[test]
fn an_app_s_confirm_is_a_return_even_while_its_inquiry_hangs() {
    let shop = Shop::build().set("portone.answer_within_ms", "200").open();
    let order = shop.order("rust");
    shop.sandbox.pay_silently(&order, json!({}));
    shop.sandbox.fault("portone.get", "hold_request");
    assert_eq!(
        shop.confirm(&order, &json!({})).body["status"],
        "confirming"
    );
    assert_eq!(
        shop.try_order("rust", json!({})).problem(),
        "409 payment_in_progress"
    );
    shop.sandbox.release();
    until(|| shop.status(&order) == "paid");
}

#[test]
fn the_gateway_is_asked_before_an_order_is_superseded_and_when_its_link_is_opened() {
    let shop = Shop::open();
    let order = shop.order("rust");
    shop.sandbox.pay_silently(&order, json!({}));
    assert_eq!(
        shop.try_order("rust", json!({})).problem(),
        "409 already_owned"
    );
    assert_eq!(shop.status(&order), "paid");

    let order = shop.order("sql");
    shop.sandbox.pay_silently(&order, json!({}));
    assert!(
        Visitor::of(&shop)
            .read(page(&order))
            .contains("Payment complete")
    );
}

#[test]
fn if_the_buyer_never_returned_a_silent_gateway_stops_no_new_order() {
    let shop = Shop::open();
    let first = shop.order("rust");
    pay_in_the_dark(&shop, &first);
    let second = shop.order_at("toss", "rust");
    assert_eq!(shop.status(&first), "failed (superseded)");
    shop.pay(&second);
    shop.sandbox.mend();
    shop.pass(hours(1));
    assert_eq!(
        (shop.status(&second), shop.takings()),
        ("paid".into(), (2, 100_000))
    );
}

#[test]
fn an_sdk_s_error_is_shown_as_text_and_kept_on_the_order() {
    let shop = Shop::open();
    let buyer = Visitor::of(&shop);
    for gateway in ["portone", "toss"] {
        let order = shop.order_at(gateway, "rust");
        buyer.open_window(page(&order), "card", &[]);
        let message = "<b>channelKey</b>가 올바르지 않습니다";
        let query =
            serde_urlencoded::to_string([("code", "BadRequest"), ("message", message)]).unwrap();
        let shown = buyer.read(&buyer.come_back(page(&order), &query));
        assert!(
            shown.contains("&lt;b&gt;channelKey&lt;/b&gt;가 올바르지 않습니다")
                && shown.contains("<form"),
            "{shown}"
        );
        assert_eq!(
            fields(&shop.get(&order), ["status", "window_error"]),
            json!(["pending", { "code": "BadRequest", "message": message }])
        );
    }
    let order = shop.order("sql");
    let error = json!({ "code": "FAILURE_TYPE_PG", "message": "한도 초과" });
    assert_eq!(
        fields(
            &shop.confirm(&order, &json!({ "error": error })).ok(),
            ["status", "window_error"]
        ),
        json!(["pending", error])
    );
    assert_eq!(shop.pay(&order)["status"], "paid");
}

#[test]
fn a_web_view_names_its_app_and_may_be_led_back_into_it() {
    let shop = Shop::build()
        .set("pages.app_schemes", "['hanbeonapp']")
        .open();
    let in_app = json!({ "app_scheme": "hanbeonapp://", "return_url": "hanbeonapp://paid" });
    let order = shop.try_order("rust", in_app.clone()).ok();
    assert_eq!(order["checkout"]["appScheme"], "hanbeonapp://");
    shop.pay(&order);
    let link = format!("href=\"hanbeonapp://paid?order_id={}\"", id(&order));
    assert!(Visitor::of(&shop).read(page(&order)).contains(&link));
    let at_toss = shop
        .try_order("sql", with(&in_app, json!({ "gateway": "toss" })))
        .ok();
    assert_eq!(
        at_toss["checkout"]["request"]["card"]["appScheme"],
        "hanbeonapp://"
    );
    for (field, value) in [
        ("return_url", "otherapp://paid"),
        ("app_scheme", "javascript:"),
        ("app_scheme", "my app"),
    ] {
        assert_eq!(
            shop.try_order("sql", json!({ field: value })).problem(),
            format!("422 invalid_field {field}")
        );
    }
}

/// Opens a window at PortOne, and then one at Toss. Gives both.
fn open_two_windows(shop: &Shop, order: &Value, at_portone: &str) -> [Value; 2] {
    [at_portone, "kakao_pay"].map(|method| Visitor::of(shop).open_window(page(order), method, &[]))
}

#[test]
fn a_window_that_was_left_open_at_another_gateway_is_asked_about_before_anything_is_paid_again() {
    let shop = Shop::build().channels(&["inicis"]).open();
    let paid_in_the_old_window = |product| {
        let order = shop.order(product);
        let [at_portone, at_toss] = open_two_windows(&shop, &order, "card");
        shop.sandbox.pay_silently(&at_portone, json!({}));
        (order, at_toss)
    };
    paid_in_the_old_window("rust");
    assert_eq!(
        shop.try_order("rust", json!({})).problem(),
        "409 already_owned"
    );
    let (order, _) = paid_in_the_old_window("sql");
    assert!(
        Visitor::of(&shop)
            .read(page(&order))
            .contains("Payment complete")
    );
    let (order, at_toss) = paid_in_the_old_window("trial");
    assert_eq!(
        shop.confirm(&order, &shop.sandbox.authenticate(&at_toss, json!({})))
            .ok()["status"],
        "paid"
    );
    assert_eq!(shop.takings(), (3, 155_000));
}

#[test]
fn an_account_from_a_window_that_was_left_open_is_closed_once_the_order_is_paid_elsewhere() {
    for refusals in [0, 100] {
        let shop = Shop::build().channels(&["inicis"]).open();
        if refusals > 0 {
            let refusal =
                json!({ "status": 502, "body": { "type": "PG_PROVIDER" }, "times": refusals });
            shop.sandbox
                .fault_with("portone.close_account", "respond", refusal);
        }
        let order = shop.order("rust");
        let [at_portone, at_toss] = open_two_windows(&shop, &order, "virtual_account");
        shop.sandbox.pay(&at_portone);
        shop.confirm(&order, &shop.sandbox.authenticate(&at_toss, json!({})))
            .ok();
        shop.pass(seconds(5));
        assert_eq!(
            (
                shop.status(&order),
                shop.sandbox.calls("portone.close_account").len()
            ),
            ("paid".into(), 1)
        );
    }
}

#[test]
fn a_saved_card_is_not_charged_for_what_the_window_has_taken() {
    let shop = Shop::open();
    let order = shop.order("rust");
    shop.sandbox.pay_silently(&order, json!({}));
    assert_eq!(
        shop.charge_to(&order, &shop.card("c1", "toss")).ok()["status"],
        "paid"
    );
    assert_eq!(
        (shop.takings(), shop.sandbox.calls("toss.charge").len()),
        ((1, 100_000), 0)
    );
}
