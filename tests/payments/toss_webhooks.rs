//! Toss's webhooks are unsigned: a hint, and one that anybody can give.

use crate::support::*;

fn hint(shop: &Shop, order_id: &str) -> u16 {
    let body = json!({ "eventType": "PAYMENT_STATUS_CHANGED", "data": { "orderId": order_id, "status": "DONE", "totalAmount": 100_000 } });
    Http::new(&shop.api.url).post("/webhooks/toss", body).status
}

#[test]
fn a_forged_webhook_grants_nothing() {
    let shop = Shop::open();
    let order = shop.order_at("toss", "rust");
    shop.sandbox.authenticate(&order, json!({}));
    assert_eq!(
        (hint(&shop, id(&order)), shop.status(&order)),
        (200, "pending".into())
    );
    assert!(shop.sandbox.calls("toss.confirm").is_empty());
}

#[test]
fn other_events_and_other_gateways_orders_cost_no_inquiry() {
    let shop = Shop::open();
    let post = |body| shop.api.post("/webhooks/toss", body);
    assert_eq!(
        post(json!({ "eventType": "METHOD_UPDATED", "data": [] })).status,
        200
    );
    assert_eq!(
        post(json!({ "orderId": "../../cancel" })).problem(),
        "400 unreadable_webhook"
    );
    assert_eq!(post(json!("text")).problem(), "400 unreadable_webhook");
    assert_eq!(hint(&shop, id(&shop.order_at("portone", "rust"))), 200);
    assert!(shop.sandbox.http.list("/sandbox/calls").is_empty());
}

#[test]
fn a_flood_reaches_toss_as_a_trickle_and_crowds_out_no_real_news() {
    let shop = Shop::open();
    let (noisy, real) = (
        shop.order_at("toss", "sql"),
        shop.buy_with("rust", json!({ "gateway": "toss" })),
    );
    let answers = at_once(8, |thread| {
        let flood = |n| {
            [
                hint(&shop, &format!("stranger{thread}x{n}")),
                hint(&shop, id(&noisy)),
            ]
        };
        (0..25).flat_map(flood).collect::<Vec<_>>()
    });
    assert!(
        answers
            .concat()
            .iter()
            .all(|status| [200, 503].contains(status))
    );
    assert!(shop.sandbox.calls("toss.get").len() < 50, "of 400 hints");
    assert_eq!(
        shop.sandbox.on_payment(&real, "cancel", json!({})),
        json!([200])
    );
    assert_eq!(shop.status(&real), "refunded");
}
