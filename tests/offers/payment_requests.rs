//! Orders with a deadline of their own, and those that are sent to their customer.

use crate::support::*;

fn request(shop: &Shop, product: &str, more: Value) -> Reply {
    let reply = shop.try_order(product, with(&json!({ "payment_request": {} }), more));
    shop.settle();
    reply
}

#[test]
fn an_order_fails_at_its_own_deadline_and_its_link_lasts_as_long() {
    let shop = shop_in_april();
    let until = |product, end| shop.try_order(product, json!({ "expires_at": end }));
    for end in [shop.now(), shop.now() + days(91)] {
        assert_eq!(until("rust", end).problem(), "422 invalid_field expires_at");
    }
    let brief = until("sql", shop.now() + minutes(2)).ok();
    let long = until("rust", shop.noon_on("05-20")).ok();
    shop.pass(minutes(2) + seconds(5));
    assert_eq!(shop.status(&brief), "failed (expired)");
    shop.go_to("05-19");
    assert_eq!(shop.status(&long), "pending");
    assert_eq!(Http::new(text(&long["checkout_url"])).get("").status, 200);
    shop.go_to("05-20");
    assert_eq!(shop.status(&long), "failed (expired)");
}

#[test]
fn a_virtual_account_lasts_until_that_deadline() {
    let shop = shop_in_april();
    let fields = json!({ "gateway": "toss", "method": "virtual_account", "expires_at": shop.noon_on("04-30") });
    let order = request(&shop, "rust", fields).ok();
    assert_eq!(day(&shop.pay(&order)["expires_at"]), "04-30");
    shop.go_to("04-29");
    assert_eq!(
        shop.notices(),
        json!(["payment_request", "payment_reminder"])
    );
    shop.sandbox.on_payment(&order, "deposit", json!({}));
    assert_eq!(shop.status(&order), "paid");
}

#[test]
fn a_request_carries_its_link_and_is_repeated_twice_while_it_is_unpaid() {
    let shop = shop_in_april();
    let order = request(&shop, "package", json!({})).ok();
    let paid = request(&shop, "sql", json!({ "customer_id": "c2" })).ok();
    request(
        &shop,
        "rust",
        json!({ "payment_request": { "reminders": 0 } }),
    )
    .ok();
    shop.pay(&paid);
    let sent = shop.messages()[0]["text"].clone();
    assert!(
        text(&sent).contains("90,000원") && text(&sent).contains("4월 8일 12:00까지"),
        "{sent}"
    );
    assert_eq!(text(&sent).lines().last(), order["checkout_url"].as_str());
    assert!(!shop.api.get("/v1/events").text.contains("/pay/"));
    for (day, count) in [
        ("04-03", 3),
        ("04-04", 4),
        ("04-06", 4),
        ("04-07", 5),
        ("04-09", 5),
    ] {
        shop.go_to(day);
        assert_eq!(shop.messages().len(), count, "{day}");
    }
    assert_eq!(shop.status(&order), "failed (expired)");
}

#[test]
fn it_waits_for_the_morning_unless_that_is_too_late() {
    let shop = Shop::open();
    shop.pass_until_hour(22);
    request(&shop, "rust", json!({})).ok();
    request(&shop, "sql", json!({ "expires_at": shop.now() + hours(1) })).ok();
    assert_eq!(shop.messages().len(), 1);
    shop.pass_until_hour(9);
    assert_eq!(shop.messages().len(), 2);
}

#[test]
fn two_requests_are_both_owed_and_only_an_order_of_the_same_thing_takes_their_place() {
    let shop = shop_in_april();
    shop.amend("half-year", json!({ "ticket_count": 1 }));
    shop.stock_pack();
    let [april, may] = [(); 2].map(|()| request(&shop, "half-year", json!({})).ok());
    shop.order("ten");
    for order in [&april, &may] {
        assert_eq!(shop.pay(order)["status"], "paid");
    }
    assert_eq!(shop.tickets(), ["04-01..05-01 8/8", "05-01..06-01 8/8"]);
    let [june, july] = [(); 2].map(|()| request(&shop, "half-year", json!({})).ok());
    let statuses = || [&june, &july].map(|order| shop.status(order));
    shop.try_order(
        "half-year",
        json!({ "customer_id": "c2", "learner_id": "c1" }),
    )
    .ok();
    assert_eq!(statuses(), ["pending", "pending"]);
    shop.order("half-year");
    assert_eq!(statuses(), ["failed (superseded)", "pending"]);
    shop.on_order(&july, "abandon", json!({})).ok();
    assert_eq!(shop.status(&july), "failed (withdrawn)");
}

#[test]
fn a_request_that_could_not_be_sent_is_refused() {
    let shop = Shop::open();
    let thrice = request(
        &shop,
        "rust",
        json!({ "payment_request": { "reminders": 3 } }),
    );
    assert_eq!(
        thrice.problem(),
        "422 invalid_field payment_request.reminders"
    );
    shop.api.put("/v1/customers/c1", json!({})).ok();
    assert_eq!(
        request(&shop, "rust", json!({})).problem(),
        "422 buyer_details_required customer.phone"
    );
    assert_eq!(shop.db.count("orders"), 0);
}

#[test]
fn a_request_says_whom_and_when_it_is_for_and_keeps_the_name_out_of_its_event() {
    let shop = shop_in_april();
    shop.api
        .put("/v1/customers/kid", json!({ "name": "서준" }))
        .ok();
    let item = json!({ "product_id": "half-year", "starts_at": shop.noon_on("05-01") });
    let midnight = shop.noon_on("04-25") + hours(12);
    request(
        &shop,
        "",
        json!({ "learner_id": "kid", "items": [item], "expires_at": midnight }),
    )
    .ok();
    let sent = shop.messages()[0]["text"].clone();
    for part in ["서준 님의", "5월 1일 시작", "4월 25일 23:59까지"] {
        assert!(text(&sent).contains(part), "{sent}");
    }
    assert!(!text(&shop.events("notice.due")[0]["text"]).contains("서준"));
}

#[test]
fn a_request_for_a_trial_lesson_lapses_when_the_lesson_begins() {
    let shop = shop_in_april();
    shop.product(
        "taster",
        json!({ "kind": "trial", "price": 5_000, "subject": "english" }),
    );
    let order = request(
        &shop,
        "taster",
        json!({ "lesson_at": shop.noon_on("04-03") }),
    )
    .ok();
    assert_eq!(day(&order["expires_at"]), "04-03");
}
