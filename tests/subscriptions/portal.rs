//! What a customer can do by themselves.

use crate::support::*;

fn link(shop: &Shop, customer: &str) -> String {
    text(
        &shop
            .api
            .post(&format!("/v1/customers/{customer}/portal-link"), json!({}))
            .ok()["url"],
    )
    .to_owned()
}

#[test]
fn a_subscriber_consents_cancels_and_thinks_again() {
    let shop = Shop::open();
    shop.subscribe_by("portone");
    shop.on_subscription("price", json!({ "price": 45_000 }))
        .ok();
    shop.pass(days(5));
    let (buyer, portal) = (Visitor::of(&shop), link(&shop, "c1"));
    let page = buyer.read(&portal);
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
        assert_eq!(buyer.submit(&portal, change, &[]).status, 303);
        assert_eq!(
            shop.subscription()["next_charge"]["amount"],
            next_charge,
            "{change}"
        );
    }
    assert_eq!(shop.subscription()["consent"]["recorded_by"], "buyer");
    shop.pass(hours(1));
    assert_eq!(Http::new(&portal).get("").status, 404);
}

#[test]
fn a_refund_is_made_once_and_only_at_the_amount_that_was_shown() {
    let shop = Shop::open();
    let (buyer, order) = (Visitor::of(&shop), shop.buy("package"));
    let receipt = format!("{}/orders/{}", link(&shop, "c1"), id(&order));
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
    let (buyer, order, portal) = (Visitor::of(&shop), shop.subscribe(), link(&shop, "c2"));
    assert!(!buyer.read(&portal).contains(id(&order)));
    let refund = [
        ("once", "a"),
        ("product_id", "monthly"),
        ("amount", "39000"),
    ];
    let statuses = [
        Http::new(&portal).get(&format!("/orders/{}", id(&order))),
        buyer.post(&format!("{portal}/orders/{}", id(&order)), &refund),
        buyer.post(
            &format!("{portal}/subscriptions/{}/cancel", id(&shop.subscription())),
            &[],
        ),
        buyer.post(
            &format!(
                "{portal}/subscriptions/{}/card/return?billingKey={}",
                id(&shop.subscription()),
                shop.sandbox.issue_key("c1")
            ),
            &[],
        ),
        Http::new(&portal.replace("me.c2.", "me.c1.")).get(""),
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
    let (buyer, portal) = (Visitor::of(&shop), link(&shop, "c1"));
    shop.sandbox.fault("toss.charge", "hold_reply");
    buyer.submit(&portal, "/pay\"", &[]);
    shop.sandbox.await_calls("toss.charge", 3);
    let page = buyer.read(&portal);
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
    let (order, portal) = (
        shop.pay(
            &shop
                .try_order("rust", json!({ "method": "virtual_account" }))
                .ok(),
        ),
        link(&shop, "c1"),
    );
    assert!(
        Visitor::of(&shop)
            .read(&portal)
            .contains(text(&order["checkout_url"]))
    );
    shop.api
        .post("/v1/customers/c1/erase", json!({ "reason": "요청" }))
        .ok();
    assert_eq!(Http::new(&portal).get("").status, 404);
}
