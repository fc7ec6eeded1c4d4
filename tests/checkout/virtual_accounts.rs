//! An account number is not money.

use chrono::SubsecRound;

use crate::support::*;

fn awaiting_deposit(shop: &Shop, edits: Value) -> Value {
    let order = shop
        .try_order("rust", json!({ "method": "virtual_account" }))
        .ok();
    shop.sandbox.pay_with(&order, edits);
    assert_eq!(shop.status(&order), "awaiting_deposit");
    order
}

#[test]
fn access_comes_with_the_deposit_and_not_with_the_account() {
    let shop = Shop::open();
    let order = awaiting_deposit(&shop, json!({}));
    let shown = shop.on_order(&order, "abandon", json!({})).ok();
    assert_eq!(
        fields(&shown, ["next_action", "deposit/bank", "deposit/bank_name"]),
        json!(["deposit", "088", "신한은행"])
    );
    assert_eq!((shop.held("enrollments").len(), shop.db.postings()), (0, 0));

    shop.sandbox.on_payment(&order, "deposit", json!({}));
    assert_eq!(
        (shop.status(&order), shop.held("enrollments").len()),
        ("paid".into(), 1)
    );
}

#[test]
fn the_account_s_own_deadline_fails_the_order_and_closes_it() {
    let shop = Shop::open();
    let order = awaiting_deposit(
        &shop,
        json!({ "virtualAccount": { "accountExpiry": { "dueDate": shop.now().trunc_subsecs(0) + days(3) } } }),
    );
    shop.pass(hours(71));
    assert_eq!(shop.status(&order), "awaiting_deposit");
    shop.pass(hours(1));
    assert_eq!(
        (
            shop.status(&order),
            shop.sandbox.calls("portone.close_account").len()
        ),
        ("failed (expired)".into(), 1)
    );

    shop.pass(hours(1));
    assert_eq!(
        (shop.status(&order), shop.db.postings()),
        ("failed (expired)".into(), 0)
    );
}

#[test]
fn a_new_order_supersedes_one_awaiting_a_deposit_and_closes_its_account() {
    let shop = Shop::open();
    let old = awaiting_deposit(&shop, json!({}));
    shop.order("rust");
    shop.settle();
    assert_eq!(shop.status(&old), "failed (superseded)");
    assert_eq!(
        shop.sandbox.calls("portone.close_account")[0]["reply"]["status"],
        200
    );
}

#[test]
fn an_account_that_an_old_tab_opens_for_a_failed_order_is_closed() {
    let shop = Shop::open();
    let order = shop
        .try_order("rust", json!({ "method": "virtual_account" }))
        .ok();
    shop.on_order(&order, "abandon", json!({})).ok();
    shop.sandbox.pay(&order);
    shop.settle();
    assert_eq!(
        (
            shop.status(&order),
            shop.sandbox.calls("portone.close_account").len()
        ),
        ("failed (abandoned)".into(), 1)
    );
}

#[test]
fn a_deposit_that_cannot_be_honoured_needs_a_person() {
    let shop = Shop::open();
    let order = shop
        .try_order("rust", json!({ "method": "virtual_account" }))
        .ok();
    shop.sandbox
        .pay_silently(&order, json!({ "totalAmount": 1_000 }));
    shop.sandbox.on_payment(&order, "deposit", json!({}));
    shop.settle();
    assert_eq!(
        fields(&shop.get(&order), ["status", "next_action"]),
        json!(["refunding", "contact_support"])
    );
    assert_eq!(
        shop.refunds(&order)[0]["failure"]["code"],
        "refund_account_needed"
    );
    assert_eq!(each(&shop.incidents(), "cause"), json!(["refund_stalled"]));
}

#[test]
fn an_account_that_could_not_be_closed_is_watched_until_its_deadline() {
    let shop = Shop::open();
    let due = json!({ "virtualAccount": { "accountExpiry": { "dueDate": shop.now().trunc_subsecs(0) + days(14) } } });
    let old = awaiting_deposit(&shop, due);
    let refusal = json!({ "status": 502, "body": { "type": "PG_PROVIDER", "pgCode": "1", "pgMessage": "점검" } });
    shop.sandbox
        .fault_with("portone.close_account", "respond", refusal);
    shop.order("rust");
    shop.pass(days(4));
    shop.sandbox.lose_all_webhooks();
    shop.sandbox.on_payment(&old, "deposit", json!({}));
    shop.pass(hours(6));
    assert_eq!(shop.status(&old), "refunding (order_closed)");
}

#[test]
fn an_account_whose_deposit_would_be_rejected_is_closed_at_once() {
    let shop = Shop::open();
    let order = shop.try_order("rust", json!({ "method": "card" })).ok();
    shop.sandbox
        .pay_with(&order, json!({ "payMethod": "VIRTUAL_ACCOUNT" }));
    shop.settle();
    assert_eq!(
        (
            shop.status(&order),
            shop.sandbox.calls("portone.close_account").len()
        ),
        ("failed (method_not_allowed)".into(), 1)
    );
}

#[test]
fn a_buyer_cannot_keep_an_order_open_for_months() {
    let shop = Shop::open();
    let order = awaiting_deposit(
        &shop,
        json!({ "virtualAccount": { "accountExpiry": { "dueDate": shop.now().trunc_subsecs(0) + days(89) } } }),
    );
    shop.pass(days(8));
    assert_eq!(shop.status(&order), "failed (expired)");
}
