//! What a customer can do by themselves.

use crate::support::*;

const PORTAL: &str = "/portal";

#[test]
fn a_subscriber_consents_cancels_and_thinks_again() {
    let shop = Shop::open();
    shop.subscribe_by("portone");
    shop.on_subscription("price", json!({ "price": 45_000 }))
        .ok();
    shop.pass(days(5));
    let buyer = shop.in_portal("c1");
    let page = buyer.read(PORTAL);
    assert!(
        ["39,000 KRW", "45,000 KRW", "VISA"]
            .iter()
            .all(|shown| page.contains(shown)),
        "{page}"
    );
    for (change, next_charge) in [
        ("/consent", json!(45_000)),
        ("/cancel", Value::Null),
        ("/keep", json!(45_000)),
    ] {
        assert_eq!(buyer.submit(PORTAL, change, &[]).status, 303);
        assert_eq!(
            shop.subscription()["next_charge"]["amount"],
            next_charge,
            "{change}"
        );
    }
    assert_eq!(shop.subscription()["consent"]["recorded_by"], "buyer");
    shop.pass(hours(1));
    assert_eq!(buyer.0.get(PORTAL).status, 404);
}

#[test]
fn a_refund_is_made_once_and_only_at_the_amount_that_was_shown() {
    let shop = Shop::open();
    let (buyer, order) = (shop.in_portal("c1"), shop.buy("package"));
    let receipt = format!("/portal/orders/{}", id(&order));
    let ask = |once, amount| {
        buyer.post(
            &receipt,
            &[
                ("once", once),
                ("product_id", "package"),
                ("amount", amount),
            ],
        )
    };
    assert_eq!(buyer.form(&receipt, "refund it").1["amount"], "90000");
    shop.use_lesson(&shop.held("tickets")[0], "l1").ok();
    assert!(ask("a", "90000").text.contains("amount has changed"));
    assert_eq!(at_once(3, |_| ask("b", "75000").status), [303; 3]);
    shop.settle();
    assert_eq!(
        (shop.sandbox.returned(&order), shop.refunds(&order).len()),
        (75_000, 1)
    );
}

#[test]
fn a_link_opens_nothing_of_another_customer() {
    let shop = Shop::open();
    let (buyer, order) = (shop.in_portal("c2"), shop.subscribe());
    shop.subscribe_with(&shop.card("c2", "portone"), json!({ "customer_id": "c2" }));
    let own_card_page = format!(
        "/portal/subscriptions/{}/card",
        id(&shop.held_by("c2", "subscriptions")[0])
    );
    assert!(!buyer.read(PORTAL).contains(id(&order)));
    let refund = [
        ("once", "a"),
        ("product_id", "monthly"),
        ("amount", "39000"),
    ];
    let statuses = [
        buyer.0.get(&format!("/portal/orders/{}", id(&order))),
        buyer.post(&format!("/portal/orders/{}", id(&order)), &refund),
        buyer.post(
            &format!("/portal/subscriptions/{}/cancel", id(&shop.subscription())),
            &[],
        ),
        buyer.post(
            &buyer.way_back(&own_card_page),
            &[("billingKey", &shop.sandbox.issue_key("c1"))],
        ),
        Http::new(&shop.portal_link("c2").replace("me.c2.", "me.c1.")).get(""),
    ];
    assert_eq!(
        statuses.map(|reply| reply.status),
        [404, 404, 404, 422, 404]
    );
}

#[test]
fn a_renewal_that_is_being_charged_is_not_offered_again() {
    let shop = Shop::open();
    shop.subscribe_by("toss");
    shop.declines("toss", 1);
    shop.renew();
    let buyer = shop.in_portal("c1");
    shop.sandbox.fault("toss.charge", "hold_reply");
    buyer.submit(PORTAL, "/pay\"", &[]);
    shop.sandbox.await_calls("toss.charge", 3);
    let page = buyer.read(PORTAL);
    assert!(
        page.contains("Checking your payment") && !page.contains("Pay now"),
        "{page}"
    );
    shop.sandbox.release();
    shop.settle();
    assert_eq!(shop.subscription()["status"], "active");
}

#[test]
fn it_leads_to_a_waiting_virtual_account_and_closes_with_an_erasure() {
    let shop = Shop::open();
    let (order, buyer) = (
        shop.pay(
            &shop
                .try_order("rust", json!({ "method": "virtual_account" }))
                .ok(),
        ),
        shop.in_portal("c1"),
    );
    assert!(buyer.read(PORTAL).contains(text(&order["checkout_url"])));
    shop.api
        .post("/v1/customers/c1/erase", json!({ "reason": "요청" }))
        .ok();
    assert_eq!(buyer.0.get(PORTAL).status, 404);
}

#[test]
fn a_link_s_token_is_in_no_later_page_and_another_site_cannot_post_with_its_cookie() {
    let shop = Shop::open();
    shop.subscribe();
    let cookie = Http::new(&shop.portal_link("c1"))
        .get("")
        .header("set-cookie")
        .to_owned();
    assert!(
        ["HttpOnly", "SameSite=Lax", "Path=/portal"]
            .iter()
            .all(|part| cookie.contains(part)),
        "{cookie}"
    );
    let (buyer, subscription) = (
        shop.in_portal("c1"),
        format!("/portal/subscriptions/{}", id(&shop.subscription())),
    );
    for page in [PORTAL, &format!("{subscription}/card")] {
        assert!(!buyer.read(page).contains("me.c1."), "{page}");
    }
    let old_browser = Visitor(buyer.0.with("origin", "https://blog.example.com"));
    assert_eq!(
        old_browser
            .post(&format!("{subscription}/cancel"), &[])
            .status,
        404
    );
    assert!(
        buyer
            .0
            .get("/portal/expired")
            .header("set-cookie")
            .starts_with("hanbeon_portal=;")
    );
    for (site, status) in [
        ("same-site", 404),
        ("cross-site", 404),
        ("same-origin", 303),
    ] {
        let from = Visitor(buyer.0.with("sec-fetch-site", site));
        assert_eq!(
            from.post(&format!("{subscription}/cancel"), &[]).status,
            status
        );
    }
}

#[test]
fn a_card_is_saved_although_its_window_comes_back_to_another_browser() {
    let shop = Shop::open();
    shop.subscribe_by("portone");
    let before = shop.subscription();
    let back = shop
        .in_portal("c1")
        .way_back(&format!("/portal/subscriptions/{}/card", id(&before)));
    let (stranger, card) = (Visitor::of(&shop), shop.card("c1", "portone"));
    let saved = stranger.post(
        &format!("{back}?billingKey={}", text(&card["billing_key"])),
        &[],
    );
    assert!(
        stranger
            .read(saved.header("location"))
            .contains("Your card is changed")
    );
    assert_ne!(
        shop.subscription()["payment_method_id"],
        before["payment_method_id"]
    );
    assert_eq!(
        stranger
            .0
            .get(&format!("/portal/{}", back.rsplit('/').nth(1).unwrap()))
            .status,
        404
    );
}
