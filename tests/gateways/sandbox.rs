//! What the sandbox promises to merchants, beyond what the other tests lean on.

use crate::support::*;

#[test]
fn a_webhook_is_retried_five_times_under_one_id() {
    let shop = Shop::build()
        .set("portone.webhook_secrets", "['whsec_d3Jvbmc=']")
        .open();
    shop.sandbox.pay(&shop.order("rust"));
    for wait in [1, 4, 16, 64, 256, 10_000] {
        shop.pass(minutes(wait));
    }
    let attempts = shop.sandbox.http.list("/sandbox/webhooks");
    assert_eq!(
        each(&attempts, "status"),
        json!([401, 401, 401, 401, 401, 401])
    );
    assert!(
        attempts
            .iter()
            .all(|attempt| attempt["id"] == attempts[0]["id"])
    );
}

#[test]
fn an_idempotency_key_must_be_quoted_and_replays_for_three_hours() {
    let shop = Shop::open();
    let order = shop.buy("rust");
    let cancel = |key: &str| {
        let api = shop.sandbox.portone().with("idempotency-key", key);
        api.post(
            &format!("/payments/{}/cancel", id(&order)),
            json!({ "reason": "r", "amount": 10 }),
        )
        .status
    };
    assert_eq!(
        [
            cancel("0123456789abcdef"),
            cancel("\"0123456789abcdef\""),
            cancel("\"0123456789abcdef\"")
        ],
        [400, 200, 200]
    );
    assert_eq!(shop.sandbox.returned(&order), 10);
    shop.pass(hours(3));
    cancel("\"0123456789abcdef\"");
    assert_eq!(shop.sandbox.returned(&order), 20);
}

#[test]
fn a_delayed_reply_can_outlast_the_client() {
    let shop = Shop::build().set("portone.timeout_ms", "200").open();
    shop.sandbox
        .fault_with("portone.get", "delay", json!({ "ms": 60_000 }));
    assert_eq!(shop.sandbox.pay(&shop.order("rust")), json!([503]));
}

#[test]
fn wrong_credentials_and_faults_that_could_never_fire_are_refused() {
    let shop = Shop::open();
    assert_eq!(
        shop.sandbox.http.get("/payments/x").body["type"],
        "UNAUTHORIZED"
    );
    for (operation, effect) in [
        ("portone.gte", "drop_reply"),
        ("portone.get", "lose"),
        ("webhook", "decline"),
        ("webhook", "explode"),
    ] {
        assert_eq!(
            shop.sandbox
                .http
                .post(
                    "/sandbox/faults",
                    json!({ "operation": operation, "effect": effect })
                )
                .status,
            400
        );
    }
}
