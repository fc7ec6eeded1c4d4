//! Lessons by subject, lessons booked ahead, and whether a learner may use something.

use crate::support::*;

fn cancelled(shop: &Shop) -> Value {
    each(&shop.events("lesson.canceled"), "lesson_id")
}

#[test]
fn a_lesson_comes_from_the_ticket_that_ends_first_and_counts_once() {
    let shop = shop_in_april();
    shop.stock_pack();
    assert_eq!(shop.lesson("l1", None).problem(), "409 ticket_not_active");
    shop.buy("ten");
    shop.pass(seconds(2));
    shop.join(json!({}));
    at_once(4, |_| shop.lesson("l1", None).ok());
    assert_eq!(shop.tickets(), ["04-01..06-30 10/10", "04-01..05-01 7/8"]);
    shop.lessons(8);
    assert_eq!(shop.access("subject=english"), json!([true, null, 9]));
    assert_eq!(
        shop.access("product_id=monthly"),
        json!([false, "no_lessons_left", 0])
    );
    shop.go_to("05-02");
    assert_eq!(shop.lesson("l1", None).ok()["status"], "expired");
    let back = |lesson| {
        shop.api.delete(&format!(
            "/v1/customers/c1/lessons/{lesson}?subject=english"
        ))
    };
    for _ in 0..2 {
        assert_eq!(back("l1").ok()["lessons_left"], 1);
    }
    assert_eq!(back("l2").problem(), "404 not_found");
}

#[test]
fn the_answer_names_the_obstacle_that_is_nearest_to_a_yes() {
    let shop = shop_in_april();
    shop.amend(
        "rust",
        json!({ "valid_days": 10, "starts_at": shop.noon_on("04-05") }),
    );
    let reason = || shop.access("product_id=rust")[1].clone();
    assert_eq!(reason(), "not_owned");
    shop.give_back(&shop.buy("rust"));
    assert_eq!(reason(), "revoked");
    let order = shop.buy("rust");
    assert_eq!(reason(), "upcoming");
    let at = |day| format!("subject=rust&at={}T03:00:00Z", shop.date(day));
    assert_eq!(shop.access(&at("04-05")), json!([true, null, 0]));
    assert_eq!(shop.access(&at("04-15"))[1], "expired");
    shop.go_to("04-05");
    shop.sandbox.outage("portone.cancel");
    shop.refund(&order, json!({})).ok();
    assert_eq!(reason(), "frozen");
    assert_eq!(
        shop.api.get("/v1/customers/c1/access").problem(),
        "422 invalid_field subject"
    );
}

#[test]
fn a_lesson_is_booked_on_the_ticket_that_is_valid_then_and_can_be_moved() {
    let shop = shop_in_april();
    shop.amend("half-year", json!({ "ticket_count": 2 }));
    shop.buy("half-year");
    let on_first = format!("/v1/tickets/{}/lessons/l1", id(&shop.held("tickets")[0]));
    let too_late = shop
        .api
        .put(&on_first, json!({ "lesson_at": shop.noon_on("05-10") }));
    assert_eq!(too_late.problem(), "409 ticket_not_active");
    assert_eq!(
        shop.lesson("l1", Some("03-31")).problem(),
        "422 invalid_field lesson_at"
    );
    shop.lesson("l1", Some("05-10")).ok();
    assert_eq!(
        shop.lesson("l1", Some("06-10")).problem(),
        "409 ticket_not_active"
    );
    assert_eq!(shop.tickets(), ["04-01..05-01 8/8", "05-01..06-01 7/8"]);
    shop.lesson("l1", Some("04-10")).ok();
    assert_eq!(shop.tickets(), ["04-01..05-01 7/8", "05-01..06-01 8/8"]);
    assert_eq!(day(&shop.held("booked_lessons")[0]["lesson_at"]), "04-10");
    shop.go_to("04-10");
    shop.lesson("l1", Some("05-10")).ok();
    assert_eq!(
        (
            shop.tickets()[1].as_str(),
            shop.held("booked_lessons").len()
        ),
        ("05-01..06-01 8/8", 0)
    );
}

#[test]
fn a_booking_is_not_used_until_its_time_and_is_cancelled_by_a_refund() {
    let shop = shop_in_april();
    shop.stock_pack();
    let order = shop.buy("ten");
    for (lesson, day) in [("l1", "04-10"), ("l2", "05-10"), ("l3", "05-20")] {
        shop.lesson(lesson, Some(day)).ok();
    }
    assert_eq!(shop.quote(&order)["amount"], 50_000);
    shop.go_to("05-11");
    assert_eq!(shop.give_back(&order), 40_000);
    assert_eq!(cancelled(&shop), json!(["l3"]));
    let april = shop
        .api
        .get(&format!("/v1/reports/{}", shop.date("04")))
        .ok();
    assert_eq!(
        fields(&april, ["undelivered/0/amount", "recorded_later"]),
        json!([45_000, []])
    );
}

#[test]
fn a_booking_is_cancelled_when_its_ticket_no_longer_covers_it() {
    let shop = shop_in_april();
    shop.amend("half-year", json!({ "ticket_count": 2 }));
    shop.buy("half-year");
    let extension = shop.buy("more");
    for (lesson, day) in [
        ("held", "04-03"),
        ("kept", "04-20"),
        ("moved-off", "05-02"),
        ("extended", "06-20"),
    ] {
        shop.lesson(lesson, Some(day)).ok();
    }
    shop.hold("04-06", json!({ "reason": "여행" })).ok();
    assert_eq!(cancelled(&shop), json!(["held", "moved-off"]));
    shop.give_back(&extension);
    assert_eq!(cancelled(&shop)[2], "extended");
    assert_eq!(shop.tickets(), ["04-01..05-06 7/8", "05-06..06-06 8/8"]);
}

#[test]
fn a_period_that_must_bear_an_upgrade_s_lessons_gives_up_its_last_bookings() {
    let shop = shop_in_april();
    shop.join(json!({}));
    for n in 11..19 {
        shop.lesson(&format!("l{n}"), Some(&format!("04-{n}"))).ok();
    }
    let upgrade = shop.upgrade_to("plus");
    shop.lessons(4);
    // 4 of 16 are used: 2 of the upgrade's 8, and 2 of the period's.
    assert_eq!(shop.give_back(&upgrade), 15_000);
    assert_eq!(cancelled(&shop), json!(["l18", "l17"]));
    assert_eq!(shop.tickets(), ["04-01..05-01 0/8"]);
}

#[test]
fn an_upgrade_that_adds_no_lessons_is_not_a_ticket_without_a_limit() {
    let shop = shop_in_april();
    shop.amend("plus", json!({ "lessons": 8 }));
    shop.amend("max", json!({ "lessons": 0 }));
    shop.join(json!({}));
    shop.upgrade_to("plus");
    assert_eq!(shop.access("product_id=plus"), json!([true, null, 8]));
    shop.lessons(8);
    assert_eq!(
        shop.access("subject=english"),
        json!([false, "no_lessons_left", 0])
    );
    shop.upgrade_to("max");
    assert_eq!(shop.access("subject=english"), json!([true, null, 0]));
}
