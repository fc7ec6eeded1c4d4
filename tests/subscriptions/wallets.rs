//! Subscriptions that are paid by Kakao Pay, Naver Pay or Toss Pay.

use crate::support::*;

fn portal_card_page(shop: &Shop) -> String {
    format!("/portal/subscriptions/{}/card", id(&shop.subscription()))
}

fn card_in_use(shop: &Shop) -> Value {
    let wanted = shop.subscription()["payment_method_id"].clone();
    let cards = shop.api.list("/v1/customers/c1/payment-methods");
    cards.into_iter().find(|card| card["id"] == wanted).unwrap()
}

#[test]
fn a_subscriber_moves_to_each_wallet_in_the_portal_and_renews_once_by_it() {
    let shop = Shop::open();
    shop.subscribe_by("portone");
    for (method, route) in [
        ("kakao_pay", "kakaopay-billing"),
        ("naver_pay", "naverpay"),
        ("toss_pay", "tosspay-billing"),
    ] {
        let (buyer, page) = (shop.in_portal("c1"), portal_card_page(&shop));
        let key = shop
            .sandbox
            .key_from(&buyer.open_window(&page, method, &[])["checkout"], "phone");
        assert_eq!(
            buyer
                .post(&buyer.way_back(&page), &[("billingKey", &key)])
                .status,
            303
        );
        shop.settle();
        assert_eq!(card_in_use(&shop)["method"], method);
        assert_eq!(
            fields(&shop.renew(), ["status", "route"]),
            json!(["paid", route])
        );
    }
    assert_eq!((shop.takings(), shop.planned()), ((4, 156_000), (1, 1)));
}

#[test]
fn a_toss_pay_key_starts_its_subscription_once_whether_or_not_the_browser_comes_back() {
    let shop = Shop::open();
    let (buyer, order) = (Visitor::of(&shop), shop.order("monthly"));
    let page = text(&order["checkout_url"]);
    let key = shop.sandbox.key_from(
        &buyer.open_window(page, "toss_pay", &[])["checkout"],
        "phone",
    );
    assert_eq!(shop.status(&order), "paid");
    assert_eq!(
        buyer.come_back(page, &format!("billingKey={key}")),
        page.trim_start_matches(&shop.api.url)
    );
    assert_eq!(shop.takings(), (1, 39_000));
}

#[test]
fn a_key_from_a_window_that_we_did_not_open_is_not_taken() {
    let shop = Shop::open();
    shop.subscribe_by("portone");
    let ours = shop
        .in_portal("c1")
        .open_window(&portal_card_page(&shop), "toss_pay", &[])["checkout"]
        .clone();
    let for_another = with(&ours, json!({ "customer": { "customerId": "c2" } }));
    for checkout in [
        with(&ours, json!({ "issueId": "a".repeat(32) })),
        for_another,
    ] {
        shop.sandbox.key_from(&checkout, "phone");
    }
    assert_eq!(shop.db.count("payment_methods"), 1);
    shop.sandbox.key_from(&ours, "phone");
    assert_eq!(card_in_use(&shop)["method"], "toss_pay");
}

#[test]
fn a_card_that_is_changed_at_the_gateway_is_shown_anew() {
    let shop = Shop::open();
    let card = shop.card("c1", "portone");
    shop.subscribe_with(&card, json!({}));
    shop.sandbox.act(
        &format!("portone/billing-keys/{}/update", text(&card["billing_key"])),
        json!({}),
    );
    assert!(text(&card_in_use(&shop)["masked_number"]).ends_with("9999"));
}

#[test]
fn a_late_webhook_does_not_undo_a_newer_choice_of_card() {
    let shop = Shop::open();
    shop.subscribe_by("portone");
    let window = shop
        .in_portal("c1")
        .open_window(&portal_card_page(&shop), "toss_pay", &[]);
    shop.sandbox
        .fault_with("portone.get_key", "respond", json!({ "status": 503 }));
    shop.sandbox.key_from(&window["checkout"], "phone");
    shop.pass(seconds(5));
    let newer = shop.add_card(&shop.card("c1", "portone"), "default");
    shop.pass(minutes(5));
    assert_eq!(
        (shop.db.count("payment_methods"), &card_in_use(&shop)["id"]),
        (3, &newer["id"])
    );
}

#[test]
fn a_webhook_that_races_the_app_s_own_request_leaves_the_role_that_it_gave() {
    let shop = Shop::open();
    shop.subscribe_by("portone");
    let window = shop
        .api
        .post(
            "/v1/customers/c1/card-checkout",
            json!({ "method": "toss_pay" }),
        )
        .ok();
    shop.sandbox
        .fault_with("portone.get_key", "respond", json!({ "status": 503 }));
    let card = json!({ "type": "portone", "billing_key": shop.sandbox.key_from(&window["checkout"], "phone") });
    shop.sandbox
        .fault_with("portone.get_key", "hold_reply", json!({ "after": 1 }));
    let asked_before = shop.sandbox.calls("portone.get_key").len();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            shop.sandbox
                .act("clock", json!({ "to": shop.now() + minutes(2) }))
        });
        shop.sandbox
            .await_calls("portone.get_key", asked_before + 2);
        shop.api
            .post(
                "/v1/customers/c1/payment-methods",
                json!({ "payment_method": card, "role": "backup" }),
            )
            .ok();
        shop.sandbox.release();
    });
    assert_eq!(shop.db.count("payment_methods WHERE role = 'backup'"), 1);
}

#[test]
fn of_two_keys_whose_webhooks_are_late_the_later_one_pays() {
    let shop = Shop::open();
    shop.subscribe_by("portone");
    shop.sandbox.fault_with(
        "portone.get_key",
        "respond",
        json!({ "status": 503, "times": 2 }),
    );
    for _ in 0..2 {
        let window = shop
            .in_portal("c1")
            .open_window(&portal_card_page(&shop), "toss_pay", &[]);
        shop.sandbox.key_from(&window["checkout"], "phone");
        shop.pass(seconds(20));
    }
    for _ in 0..2 {
        shop.pass(seconds(30));
    }
    let saved = shop
        .db
        .column("SELECT id FROM payment_methods ORDER BY created_at");
    assert_eq!(
        (saved.len(), id(&card_in_use(&shop))),
        (3, saved[2].as_str())
    );
}
