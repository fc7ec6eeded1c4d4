//! What only a real Redis can show. `.ci/run` starts one and includes these.

use std::thread::scope;

use crate::support::*;

fn server(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("set {variable}"))
}

fn ask<T: redis::FromRedisValue>(command: &[&str]) -> T {
    let mut connection = redis::Client::open(server("TEST_REDIS_URL"))
        .unwrap()
        .get_connection()
        .unwrap();
    redis::cmd(command[0])
        .arg(&command[1..])
        .query(&mut connection)
        .unwrap()
}

/// Pays a new order, and runs `meanwhile` with its lock's key while the inquiry is under way.
fn while_locked(shop: &Shop, meanwhile: impl FnOnce(&str)) -> String {
    let order = shop.order("rust");
    let key = format!("hanbeon:lock:portone:{}", id(&order));
    shop.sandbox.fault("portone.get", "hold_reply");
    scope(|threads| {
        threads.spawn(|| shop.sandbox.pay(&order));
        shop.sandbox.await_calls("portone.get", 1);
        meanwhile(&key);
        shop.sandbox.release();
    });
    assert_eq!(shop.status(&order), "paid");
    key
}

#[test]
#[ignore = "needs TEST_REDIS_URL"]
fn the_lock_expires_by_itself_and_is_released() {
    let key = while_locked(&Shop::open(), |key| {
        assert!((1..=60_000).contains(&ask::<i64>(&["PTTL", key])))
    });
    assert!(!ask::<bool>(&["EXISTS", &key]));
}

#[test]
#[ignore = "needs TEST_REDIS_URL"]
fn a_lock_that_another_has_taken_over_is_not_released() {
    let key = while_locked(&Shop::open(), |key| {
        ask(&["SET", key, "theirs", "PX", "60000"])
    });
    assert_eq!(ask::<String>(&["GET", &key]), "theirs");
}

#[test]
#[ignore = "needs TEST_REDIS_URL"]
fn a_dead_process_s_lock_does_not_stop_a_payment() {
    let shop = Shop::open();
    let order = shop.order("rust");
    ask::<()>(&[
        "SET",
        &format!("hanbeon:lock:portone:{}", id(&order)),
        "dead",
        "PX",
        "60000",
    ]);
    assert_eq!(shop.sandbox.pay(&order), json!([200]));
    assert_eq!(shop.status(&order), "paid");
}

#[test]
#[ignore = "needs TEST_REDIS_URL"]
fn redis_stopping_in_the_middle_does_not_stop_payments() {
    let (proxy, url) = Proxy::before(&server("TEST_REDIS_URL"));
    let shop = Shop::build().set("redis_url", &url).open();
    while_locked(&shop, |_| proxy.cut());
    shop.buy("sql");
}

#[test]
#[ignore = "needs TEST_REDISS_URL: the same server over TLS, trusted through SSL_CERT_FILE"]
fn the_lock_works_over_tls() {
    let shop = Shop::build()
        .set("redis_url", &server("TEST_REDISS_URL"))
        .open();
    while_locked(&shop, |key| assert!(ask::<bool>(&["EXISTS", key])));
}
