//! Unused lessons that move to the next ticket.

use crate::support::*;

fn shop() -> Shop {
    let shop = shop_in_april();
    for id in ["monthly", "half-year"] {
        shop.amend(id, json!({ "carry_over": 2 }));
    }
    shop
}

#[test]
fn they_are_used_first_and_add_nothing_to_a_refund() {
    let shop = shop();
    shop.join(json!({}));
    shop.lessons(3);
    let renewal = shop.renewal();
    shop.go_to("05-01");
    assert_eq!(shop.tickets(), ["04-01..05-01 3/8", "05-01..06-01 10/10"]);
    shop.go_to("05-20");
    for (lessons, quote) in [(0, 39_000), (2, 39_000), (1, 34_125)] {
        shop.lessons(lessons);
        assert_eq!(shop.quote(&renewal)["amount"], quote);
    }
    let report = shop
        .api
        .get(&format!("/v1/reports/{}", shop.date("05")))
        .ok();
    assert_eq!(report["undelivered"][0]["amount"], 34_125);
    assert_eq!(shop.give_back(&renewal), 34_125);
}

#[test]
fn a_package_carries_month_by_month_and_a_lesson_that_is_given_back_late_follows() {
    let shop = shop();
    shop.amend("half-year", json!({ "ticket_count": 3 }));
    shop.buy("half-year");
    shop.lessons(6);
    shop.lesson("missed", None).ok();
    shop.go_to("05-02");
    assert_eq!(
        shop.tickets()[..2],
        ["04-01..05-01 0/8", "05-01..06-01 9/9"]
    );
    shop.lesson("carried", None).ok();
    for lesson in ["missed", "carried"] {
        shop.api
            .delete(&format!(
                "/v1/customers/c1/lessons/{lesson}?subject=english"
            ))
            .ok();
    }
    assert_eq!(shop.tickets()[1], "05-01..06-01 10/10");
    shop.go_to("06-02");
    assert_eq!(
        shop.tickets()[1..],
        ["05-01..06-01 8/10", "06-01..07-01 10/10"]
    );
}

#[test]
fn a_ticket_that_was_extended_or_held_keeps_them_until_it_ends() {
    let shop = shop();
    shop.amend("more", json!({ "valid_days": 5 }));
    shop.join(json!({}));
    shop.buy("more");
    shop.hold("04-04", json!({ "reason": "여행" })).ok();
    shop.go_to("05-04");
    shop.go_to("05-08");
    assert_eq!(shop.tickets(), ["04-01..05-09 8/8", "05-04..06-04 8/8"]);
    shop.go_to("05-09");
    assert_eq!(shop.tickets(), ["04-01..05-09 6/8", "05-04..06-04 10/10"]);
}

#[test]
fn a_period_and_its_upgrade_share_one_limit_and_spend_the_carried_lessons_first() {
    let shop = shop();
    shop.amend("plus", json!({ "carry_over": 3 }));
    shop.join(json!({}));
    shop.pass_until(shop.noon_on("05-01") + seconds(30));
    let upgrade = shop.upgrade_to("plus");
    shop.take_lessons(&shop.held("tickets")[2], 2);
    assert_eq!(shop.quote(&upgrade)["amount"], upgrade["amount"]);
    shop.lessons(9);
    shop.go_to("06-01");
    assert_eq!(
        shop.tickets()[1..],
        [
            "05-01..06-01 0/10",
            "05-01..06-01 4/8",
            "06-01..07-01 19/19"
        ]
    );
}

#[test]
fn they_wait_for_a_late_renewal_and_not_through_a_long_pause() {
    for (resumed_on, lessons) in [("05-25", 10), ("06-05", 8)] {
        let shop = shop();
        shop.join(json!({}));
        shop.on_subscription("pause", json!({})).ok();
        shop.go_to(resumed_on);
        shop.on_subscription("resume", json!({})).ok();
        assert_eq!(shop.held("tickets")[1]["lessons"], lessons);
    }
}

#[test]
fn subscribers_get_a_new_limit_with_their_next_period() {
    let shop = shop_in_april();
    shop.join(json!({}));
    shop.amend("monthly", json!({ "carry_over": 2 }));
    shop.go_to("04-02");
    shop.go_to("05-01");
    shop.go_to("06-01");
    assert_eq!(
        each(&shop.held("tickets"), "lessons_carried_in"),
        json!([0, 0, 2])
    );
}

#[test]
fn lessons_that_come_late_make_none_that_were_taken_before_them_free() {
    let shop = shop();
    shop.join(json!({}));
    shop.lessons(6);
    let ticket = shop.held("tickets")[0].clone();
    let extend = json!({ "valid_until": shop.noon_on("05-10"), "reason": "보상" });
    shop.keyed()
        .post(&format!("/v1/entitlements/{}/extend", id(&ticket)), extend)
        .ok();
    let renewal = shop.renewal();
    shop.go_to("05-02");
    let upgrade = shop.upgrade_to("plus");
    shop.take_lessons(&shop.held("tickets")[2], 2);
    shop.go_to("05-09");
    let quotes = || [&renewal, &upgrade].map(|order| shop.quote(order)["amount"].clone());
    let before = quotes();
    // 2 of the 16 lessons of the period and its upgrade.
    assert_eq!(before[0], 34_125);
    shop.go_to("05-10");
    assert_eq!(shop.held("tickets")[1]["lessons_carried_in"], 2);
    assert_eq!(quotes(), before);
}

#[test]
fn a_ticket_that_outlasts_the_next_month_carries_to_the_one_after() {
    let shop = shop();
    shop.amend("half-year", json!({ "ticket_count": 3 }));
    shop.buy("half-year");
    let extend = json!({ "valid_until": shop.noon_on("06-10"), "reason": "보상" });
    let path = format!("/v1/entitlements/{}/extend", id(&shop.held("tickets")[0]));
    shop.keyed().post(&path, extend).ok();
    shop.go_to("06-10");
    assert_eq!(
        shop.tickets(),
        ["04-01..06-10 6/8", "05-01..06-01 6/8", "06-01..07-01 12/12"]
    );
}
