//! How a subscription ends, and how a failed one comes back.

use crate::support::*;

const ENDING: [&str; 2] = ["status", "cancel_reason"];

#[test]
fn a_cancel_keeps_its_time_and_reason_until_it_is_undone() {
    let shop = shop_in_april();
    shop.join(json!({}));
    let cancel = |body| shop.on_subscription("cancel", body).ok();
    cancel(json!({ "reason": "비쌈" }));
    let undone = shop.on_subscription("undo-cancel", json!({})).ok();
    assert_eq!(
        fields(&undone, ["canceled_at", "cancel_reason"]),
        json!([null, null])
    );
    shop.go_to("04-10");
    cancel(json!({ "reason": "이사" }));
    shop.go_to("04-20");
    cancel(json!({}));
    shop.go_to("05-01");
    let ended = shop.events("subscription.canceled").pop().unwrap();
    assert_eq!(fields(&ended, ENDING), json!(["canceled", "이사"]));
    assert_eq!(
        [day(&ended["canceled_at"]), day(&ended["ended_at"])],
        ["04-10", "05-01"]
    );
}

#[test]
fn a_package_ends_the_subscription_that_it_replaces_only_once_it_is_paid() {
    let shop = shop_in_april();
    let replacing =
        |product, which| shop.try_order(product, json!({ "replaces_subscription": which }));
    let refused = "422 invalid_field replaces_subscription";
    assert_eq!(replacing("half-year", json!(true)).problem(), refused);
    let own = shop.join(json!({}))["subscription_id"].clone();
    assert_eq!(
        replacing("half-year", json!("sub_other")).problem(),
        refused
    );
    assert_eq!(replacing("rust", own.clone()).problem(), refused);
    let order = replacing("half-year", own).ok();
    assert_eq!(shop.terms(), "monthly, then monthly on 05-01 for 39000");
    shop.pay(&order);
    shop.settle();
    assert_eq!(
        fields(&shop.subscription(), ENDING),
        json!(["canceled", "replaced_by_package"])
    );
    assert_eq!(
        shop.tickets()[..2],
        ["04-01..05-01 8/8", "05-01..06-01 8/8"]
    );
    assert_eq!(shop.give_back(&order), 199_000);
    assert_eq!(shop.planned(), (0, 0));
}

#[test]
fn a_package_can_replace_a_subscription_that_is_past_due() {
    let shop = shop_in_april();
    shop.subscribe_with(&shop.card("c1", "toss"), json!({}));
    shop.declines("toss", 100);
    shop.go_to("05-01");
    assert_eq!(
        shop.try_order("half-year", json!({})).problem(),
        "409 already_owned"
    );
    shop.buy_with("half-year", json!({ "replaces_subscription": true }));
    shop.settle();
    assert_eq!(
        (shop.tickets()[1].as_str(), shop.planned()),
        ("05-01..06-01 8/8", (0, 0))
    );
}

/// The subscription fails on 2 May.
fn failed() -> Shop {
    let shop = shop_in_april();
    shop.redeploy(
        Shop::build()
            .set("dunning.retries", "1")
            .set("notices.optional", "['subscription_failed']"),
    );
    shop.subscribe_with(&shop.card("c1", "toss"), json!({}));
    shop.declines("toss", 2);
    shop.go_to("05-01");
    shop.go_to("05-02");
    assert_eq!(shop.subscription()["status"], "failed");
    shop
}

fn restart(shop: &Shop, gateway: &str) -> Reply {
    shop.on_subscription(
        "restart",
        json!({ "payment_method": shop.card("c1", gateway) }),
    )
}

#[test]
fn a_restart_tries_the_new_card_once_and_buys_a_whole_period_at_the_old_price() {
    let shop = failed();
    shop.amend("monthly", json!({ "price": 50_000 }));
    shop.go_to("05-20");
    shop.declines("toss", 1);
    assert_eq!(restart(&shop, "toss").ok()["status"], "past_due");
    assert_eq!(
        (&shop.subscription()["status"], shop.planned()),
        (&json!("failed"), (0, 0))
    );
    for _ in 0..2 {
        restart(&shop, "portone").ok();
    }
    assert_eq!(
        fields(&shop.subscription(), ["status", "ended_at", "failures"]),
        json!(["active", null, 0])
    );
    assert_eq!(shop.tickets()[1], "05-20..06-20 8/8");
    assert_eq!(shop.takings(), (2, 78_000));
}

#[test]
fn the_last_notice_leads_the_buyer_to_a_restart() {
    let shop = failed();
    let last = shop.messages().pop().unwrap();
    let link = text(&last["text"]).lines().last().unwrap();
    assert!(
        Http::new(link)
            .get("")
            .header("set-cookie")
            .starts_with("hanbeon_portal=me.c1.")
    );
    let buyer = shop.in_portal("c1");
    let card_page = format!("/portal/subscriptions/{}/card", id(&shop.subscription()));
    assert!(buyer.read("/portal").contains(&card_page));
    assert!(buyer.read(&card_page).contains("39,000 KRW"));
    let key = shop.sandbox.issue_key("c1");
    assert_eq!(
        buyer
            .post(&buyer.way_back(&card_page), &[("billingKey", &key)])
            .status,
        303
    );
    shop.settle();
    assert_eq!(shop.terms(), "monthly, then monthly on 06-01 for 39000");
}

#[test]
fn there_is_no_restart_without_a_seat_off_sale_or_after_another_subscription() {
    let shop = failed();
    for (fields, problem) in [
        (json!({ "capacity": 0 }), "409 sold_out"),
        (
            json!({ "capacity": null, "on_sale": false }),
            "409 not_on_sale",
        ),
    ] {
        shop.amend("monthly", fields);
        assert_eq!(restart(&shop, "toss").problem(), problem);
    }
    shop.amend("monthly", json!({ "on_sale": true }));
    let path = format!("/v1/subscriptions/{}/restart", id(&shop.subscription()));
    let first = || {
        shop.api
            .post(&path, json!({ "payment_method": shop.card("c1", "toss") }))
    };
    shop.join(json!({}));
    assert_eq!(first().problem(), "409 already_owned");
    shop.on_subscription("cancel", json!({ "immediately": true }))
        .ok();
    assert_eq!(first().problem(), "409 subscription_ended");
    assert_eq!(restart(&shop, "toss").problem(), "409 subscription_ended");
}

#[test]
fn there_is_no_restart_after_a_chargeback_or_once_billing_has_been_handed_back() {
    let shop = failed();
    let first = shop.api.list("/v1/orders?status=paid").remove(0);
    shop.sandbox
        .on_payment(&first, "cancel", json!({ "chargeback": true }));
    shop.on_order(&first, "sync", json!({})).ok();
    assert_eq!(restart(&shop, "toss").problem(), "409 subscription_ended");

    let shop = failed();
    assert_eq!(shop.run("billing pause", &[]).0, 0);
    assert_eq!(restart(&shop, "toss").problem(), "409 subscription_ended");
}

#[test]
fn one_that_is_free_so_far_is_exported_as_ending_unless_it_has_consent() {
    let shop = shop_in_april();
    shop.api
        .put(
            "/v1/coupons/FREE",
            json!({ "percent_off": 100, "periods": 2 }),
        )
        .ok();
    shop.join(json!({ "coupon": "FREE" }));
    let path = format!("{}.csv", shop.file("export", ""));
    shop.run("export subscriptions", &[&path]);
    assert!(
        std::fs::read_to_string(path)
            .unwrap()
            .contains("cancelling")
    );
}
