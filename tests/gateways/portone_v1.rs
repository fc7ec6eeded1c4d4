//! What only PortOne's V1 API needs: tokens, unsigned webhooks, and order ids that can be paid twice.

use crate::support::*;

const V1: &str = "portone_v1";

fn imp_uids(shop: &Shop) -> Vec<Value> {
    shop.sandbox
        .http
        .list("/sandbox/portone_v1/payments")
        .iter()
        .map(|payment| payment["imp_uid"].clone())
        .collect()
}

#[test]
fn a_401_gets_one_refresh_and_one_retry_and_records_no_decline() {
    for (times, result) in [(1, "paid"), (2, "failed (gateway_error)")] {
        let shop = Shop::open();
        shop.sandbox.fault_with(
            "portone_v1.charge",
            "respond",
            json!({ "status": 401, "times": times }),
        );
        let order = shop
            .charge_to(&shop.order("monthly"), &shop.card("c1", V1))
            .ok();
        assert_eq!(
            (
                shop.status(&order),
                shop.sandbox.calls("portone_v1.charge").len()
            ),
            (result.into(), 2)
        );
        let [first, second] = shop.sandbox.calls("portone_v1.token").try_into().unwrap();
        assert_eq!(
            first["reply"]["body"]["response"]["access_token"],
            second["reply"]["body"]["response"]["access_token"]
        );
    }
}

#[test]
fn a_webhook_that_pairs_our_order_with_another_s_payment_changes_neither() {
    let shop = Shop::open();
    let paid = shop.subscribe_with(&shop.card("c2", V1), json!({ "customer_id": "c2" }));
    shop.declines(V1, 1);
    let declined = shop
        .charge_to(&shop.order("monthly"), &shop.card("c1", V1))
        .ok();
    let pending = shop.order("rust");
    for order in [&declined, &pending] {
        let form = format!(
            "imp_uid={}&merchant_uid={}&status=paid",
            text(&imp_uids(&shop)[0]),
            id(order)
        );
        assert_eq!(
            shop.api
                .send("POST", "/webhooks/portone-v1", form.as_bytes())
                .status,
            200
        );
    }
    shop.settle();
    assert_eq!(
        [&paid, &declined, &pending].map(|order| shop.status(order)),
        ["paid", "failed (declined)", "pending"]
    );
    assert_eq!(shop.takings(), (1, 39_000));
    assert_eq!(
        shop.api
            .post(
                "/webhooks/portone-v1",
                json!({ "imp_uid": "..", "merchant_uid": "x" })
            )
            .problem(),
        "400 unreadable_webhook"
    );
}

#[test]
fn of_two_payments_under_one_order_id_only_the_extra_goes_back() {
    let shop = Shop::open();
    let card = shop.card("c1", V1);
    let order = shop.subscribe_with(&card, json!({}));
    shop.sandbox.fault("portone_v1.cancel", "decline");
    shop.sandbox.act(
        "portone_v1/pay",
        json!({
            "merchant_uid": order["id"],
            "amount": 39_000,
            "customer_uid": card["customer_uid"],
        }),
    );
    shop.settle();
    assert_eq!(each(&shop.incidents(), "cause"), json!(["refund_stalled"]));

    shop.sandbox.act(
        &format!("portone_v1/payments/{}/cancel", text(&imp_uids(&shop)[1])),
        json!({}),
    );
    shop.settle();
    assert_eq!(
        (shop.status(&order), shop.statuses("tickets")),
        ("paid".into(), json!(["active"]))
    );
    assert_eq!((shop.takings(), shop.incidents().len()), ((2, 39_000), 0));
}

#[test]
fn a_refund_carries_its_checksum_and_goes_through_the_payment_s_own_api() {
    let shop = Shop::open();
    let order = shop.subscribe_by(V1);
    shop.add_card(&shop.card("c1", "portone"), "default");
    for amount in [9_000, 1_000] {
        shop.refund(&order, json!({ "amount": amount })).ok();
    }
    shop.settle();
    let sent: Value = shop
        .sandbox
        .calls("portone_v1.cancel")
        .iter()
        .map(|call| fields(&call["body"], ["amount", "checksum"]))
        .collect();
    assert_eq!(sent, json!([[9_000, 39_000], [1_000, 30_000]]));
}

#[test]
fn a_v1_payment_that_v2_also_shows_is_one_payment() {
    let shop = Shop::open();
    let order = shop.subscribe_by(V1);
    shop.sandbox.pay_silently(
        &json!({ "checkout": { "paymentId": order["id"], "totalAmount": 39_000 } }),
        json!({}),
    );
    let in_v2 = shop
        .sandbox
        .portone()
        .get(&format!("/payments/{}", id(&order)))
        .ok();
    let body = with(
        &in_v2,
        json!({ "version": "V1", "transactionId": imp_uids(&shop)[0] }),
    );
    shop.sandbox.fault_with(
        "portone.get",
        "respond",
        json!({ "status": 200, "body": body }),
    );
    assert_eq!(shop.sandbox.notify(&order, "Paid"), json!([200]));
    assert_eq!(
        (shop.db.count("payments"), shop.db.count("refunds")),
        (1, 0)
    );
}

#[test]
fn only_the_merchant_can_vouch_for_a_key_that_names_nobody_and_only_once() {
    let shop = Shop::open();
    shop.sandbox.act(
        "portone_v1/billing-keys",
        json!({ "customer_uid": "user_7" }),
    );
    let (order, card) = (
        shop.order("monthly"),
        json!({ "type": V1, "customer_uid": "user_7" }),
    );
    let buyer = shop.api.bearer(text(&order["client_token"]));
    assert_eq!(
        buyer
            .post(
                &format!("/v1/orders/{}/charge", id(&order)),
                json!({ "payment_method": card })
            )
            .status,
        422
    );
    assert_eq!(shop.charge_to(&order, &card).ok()["status"], "paid");
    assert_eq!(
        shop.charge_to(
            &shop
                .try_order("monthly", json!({ "customer_id": "c2" }))
                .ok(),
            &card
        )
        .status,
        422
    );
}
