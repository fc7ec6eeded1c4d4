//! Holds, and what they move.

use crate::support::*;

fn shop() -> Shop {
    let shop = shop_in_april();
    for id in ["monthly", "half-year"] {
        shop.amend(id, json!({ "hold_days": 10 }));
    }
    shop.stock_pack();
    shop
}

fn by_support() -> Value {
    json!({ "reason": "입원" })
}

fn the_ticket_and_the_billing_day_move_and_no_lesson_is_taken(key: &str) {
    let shop = shop();
    shop.subscribe_with(&shop.card("c1", key), json!({}));
    shop.go_to("04-11");
    let hold = shop.hold("04-16", json!({})).ok();
    assert_eq!(fields(&hold, ["status", "days"]), json!(["active", 5]));
    assert_eq!(shop.tickets(), ["04-01..05-06 8/8"]);
    assert_eq!(shop.terms(), "monthly, then monthly on 05-06 for 39000");
    assert_eq!(shop.lesson("l1", None).problem(), "409 on_hold");
    assert_eq!(shop.access("subject=english"), json!([false, "on_hold", 0]));
    shop.lesson("l1", Some("04-16")).ok();
    shop.go_to("05-05");
    assert_eq!(shop.takings(), (1, 39_000));
    shop.go_to("05-06");
    assert_eq!(shop.tickets(), ["04-01..05-06 7/8", "05-06..06-06 8/8"]);
    for event in ["hold.created", "hold.started", "hold.ended"] {
        assert_eq!(
            each(&shop.events(event), "id"),
            json!([hold["id"]]),
            "{event}"
        );
    }
}

on_every_kind_of_key!(the_ticket_and_the_billing_day_move_and_no_lesson_is_taken);

#[test]
fn a_buyer_has_hold_days_for_each_period_and_support_may_give_more() {
    let shop = shop();
    assert_eq!(
        shop.hold("04-05", json!({})).problem(),
        "409 nothing_to_hold"
    );
    shop.join(json!({}));
    assert_eq!(
        shop.hold("04-01", json!({})).problem(),
        "422 invalid_field until"
    );
    let backdated = shop.hold("04-05", json!({ "from": shop.date("03-31") }));
    assert_eq!(backdated.problem(), "422 invalid_field from");
    let first = shop
        .hold("04-11", json!({ "from": shop.date("04-01") }))
        .ok();
    assert_eq!(shop.hold("04-20", by_support()).problem(), "409 on_hold");
    shop.go_to("04-08");
    shop.end_hold(&first);
    // 7 are used. A pack's days do not hold the subscription.
    shop.amend("ten", json!({ "hold_days": 30 }));
    shop.buy("ten");
    assert_eq!(
        shop.hold("04-12", json!({})).problem(),
        "409 hold_days_exceeded"
    );
    shop.hold("04-11", json!({})).ok();
    shop.go_to("04-11");
    shop.hold("05-01", by_support()).ok();
    assert_eq!(shop.terms(), "monthly, then monthly on 05-31 for 39000");
    assert_eq!(
        each(&shop.events("support_action.recorded"), "reason"),
        json!(["입원"])
    );
    shop.go_to("05-31");
    shop.hold("06-10", json!({})).ok();
}

#[test]
fn ending_it_early_takes_the_unused_days_back_from_all_that_was_bought_meanwhile() {
    let shop = shop();
    shop.amend("half-year", json!({ "ticket_count": 2 }));
    shop.join(json!({}));
    shop.go_to("04-11");
    let hold = shop.hold("04-21", json!({})).ok();
    shop.go_to("04-14");
    shop.buy("ten");
    shop.buy("half-year");
    assert_eq!(
        shop.tickets(),
        [
            "04-01..05-11 8/8",
            "04-14..07-20 10/10",
            "05-11..06-11 8/8",
            "06-11..07-11 8/8"
        ]
    );
    shop.go_to("04-16");
    for _ in 0..2 {
        assert_eq!(
            fields(&shop.end_hold(&hold), ["status", "days"]),
            json!(["ended", 5])
        );
    }
    assert_eq!(
        shop.tickets(),
        [
            "04-01..05-06 8/8",
            "04-14..07-15 10/10",
            "05-06..06-06 8/8",
            "06-06..07-06 8/8"
        ]
    );
    assert_eq!(shop.terms(), "monthly, then monthly on 07-06 for 39000");
    shop.lesson("l1", None).ok();
}

#[test]
fn one_that_begins_after_the_next_renewal_moves_that_period() {
    let shop = shop();
    shop.join(json!({}));
    let far = shop.hold("06-15", json!({ "from": shop.date("06-10") }));
    assert_eq!(far.problem(), "409 hold_days_exceeded");
    let hold = shop
        .hold("05-15", json!({ "from": shop.date("05-10") }))
        .ok();
    assert_eq!(shop.terms(), "monthly, then monthly on 05-01 for 39000");
    shop.go_to("05-01");
    assert_eq!(shop.tickets(), ["04-01..05-01 8/8", "05-01..06-06 8/8"]);
    assert_eq!(shop.terms(), "monthly, then monthly on 06-06 for 39000");
    assert_eq!(shop.planned(), (1, 1));
    assert_eq!(shop.end_hold(&hold)["status"], "canceled");
    assert_eq!(shop.terms(), "monthly, then monthly on 06-01 for 39000");
    assert_eq!(shop.events("hold.canceled").len(), 1);
}

#[test]
fn a_package_with_a_start_of_its_own_gives_way_to_a_period_that_is_held() {
    let shop = shop();
    shop.amend(
        "half-year",
        json!({ "ticket_count": 1, "starts_at": shop.noon_on("06-04") }),
    );
    shop.join(json!({}));
    shop.buy("half-year");
    shop.hold(
        "05-20",
        json!({ "from": shop.date("05-10"), "reason": "여행" }),
    )
    .ok();
    shop.go_to("05-01");
    assert_eq!(
        shop.tickets()[1..],
        ["05-01..06-11 8/8", "06-11..07-11 8/8"]
    );
    assert_eq!(shop.terms(), "monthly, then monthly on 07-11 for 39000");
    shop.end_hold(&shop.events("hold.created")[0]);
    assert_eq!(
        shop.tickets()[1..],
        ["05-01..06-01 8/8", "06-04..07-04 8/8"]
    );
}

#[test]
fn the_refund_clock_stands_still() {
    let shop = shop();
    let course = json!({ "kind": "course", "price": 300_000, "valid_days": 30, "subject": "english", "hold_days": 20 });
    shop.product("online", course.clone());
    shop.product(
        "class",
        with(&course, json!({ "refund_policy": "tuition" })),
    );
    let order = shop.buy("online class");
    shop.go_to("04-08");
    shop.hold("04-28", json!({})).ok();
    // Days 7, 7, 7, 8, 9 and 10 of 30.
    for (day, quotes) in [
        ("04-09", json!([300_000, 200_000])),
        ("04-25", json!([300_000, 200_000])),
        ("04-28", json!([300_000, 200_000])),
        ("04-29", json!([null, 200_000])),
        ("04-30", json!([null, 200_000])),
        ("05-01", json!([null, 150_000])),
    ] {
        shop.go_to(day);
        let quote = shop.quote(&order);
        assert_eq!(
            each(quote["items"].as_array().unwrap(), "amount"),
            quotes,
            "{day}"
        );
    }
    assert_eq!(day(&shop.held("enrollments")[0]["valid_until"]), "05-21");
}

#[test]
fn an_upgrade_is_priced_over_the_days_that_were_sold() {
    let shop = shop();
    shop.join(json!({}));
    shop.hold("04-11", json!({})).ok();
    let held = shop
        .on_subscription("plan", json!({ "product_id": "max" }))
        .ok();
    assert!(held["upgrade"].is_null());
    shop.go_to("04-26");
    // 20,000 for 359 hours of 720.
    assert_eq!(shop.upgrade_to("plus")["amount"], 9_972);
    assert_eq!(shop.tickets(), ["04-01..05-11 8/8", "04-26..05-11 4/4"]);
}

#[test]
fn an_extension_is_lengthened_whether_it_is_bought_before_the_hold_is_placed_or_after() {
    for is_bought_first in [true, false] {
        let shop = shop();
        shop.amend("half-year", json!({ "ticket_count": 1 }));
        shop.amend("more", json!({ "refund_policy": "remote" }));
        shop.amend("ten", json!({ "valid_days": 45 }));
        let ticket = shop.buy("half-year");
        shop.buy("ten");
        let item = json!({ "product_id": "more", "entitlement_id": shop.held("tickets")[0]["id"] });
        assert_eq!(shop.held("tickets")[0]["order_id"], ticket["id"]);
        let extend = || shop.buy_with("", json!({ "items": [item] }));
        let early = is_bought_first.then(extend);
        let hold = shop
            .hold(
                "05-20",
                json!({ "from": shop.date("05-10"), "reason": "여행" }),
            )
            .ok();
        let extension = early.unwrap_or_else(extend);
        assert_eq!(shop.tickets()[0], "04-01..06-10 8/8");
        shop.go_to("05-15");
        shop.end_hold(&hold);
        assert_eq!(shop.tickets()[0], "04-01..06-05 8/8");
        shop.go_to("05-20");
        // 14 of its 30 days are gone.
        assert_eq!(shop.give_back(&extension), 4_800);
        assert_eq!(shop.tickets()[0], "04-01..05-20 8/8");
    }
}

#[test]
fn it_waits_for_a_charge_that_is_under_way() {
    let shop = shop();
    shop.subscribe_with(&shop.card("c1", "toss"), json!({}));
    shop.sandbox.outage("toss.charge");
    shop.pass_until(shop.noon_on("05-01") + minutes(1));
    assert_eq!(
        shop.hold("05-05", by_support()).problem(),
        "409 payment_in_progress"
    );
    shop.sandbox.mend();
    shop.pass(minutes(5));
    shop.hold("05-05", json!({})).ok();
}

#[test]
fn a_class_keeps_its_own_start_and_gains_only_the_days_that_it_loses() {
    for (until, during, after) in [
        ("04-15", "04-20..05-20", "04-20..05-20"),
        ("04-25", "04-20..05-25", "04-20..05-22"),
    ] {
        let shop = shop();
        shop.amend(
            "ten",
            json!({ "valid_days": 30, "hold_days": 30, "starts_at": shop.noon_on("04-20") }),
        );
        shop.product("running", json!({ "kind": "course", "price": 1_000, "valid_days": 60, "subject": "english", "hold_days": 30 }));
        shop.buy("running");
        shop.buy("ten");
        let hold = shop.hold(until, json!({})).ok();
        assert_eq!(shop.tickets(), [format!("{during} 10/10")]);
        shop.go_to("04-22");
        shop.end_hold(&hold);
        assert_eq!(shop.tickets(), [format!("{after} 10/10")]);
    }
}

#[test]
fn a_class_can_be_held_before_it_starts_if_the_hold_reaches_it() {
    let shop = shop();
    shop.amend(
        "ten",
        json!({ "hold_days": 30, "starts_at": shop.noon_on("04-20") }),
    );
    shop.buy("ten");
    assert_eq!(
        shop.hold("04-15", json!({})).problem(),
        "409 nothing_to_hold"
    );
    shop.hold("04-25", json!({})).ok();
    assert_eq!(shop.tickets(), ["04-20..07-24 10/10"]);
}

#[test]
fn a_buyers_hold_ends_when_the_purchase_that_allowed_it_is_refunded() {
    let shop = shop();
    shop.product(
        "online",
        json!({ "kind": "course", "price": 1_000, "valid_days": 30, "subject": "english" }),
    );
    shop.amend("ten", json!({ "hold_days": 30 }));
    shop.buy("online");
    let pack = shop.buy("ten");
    shop.hold("04-30", json!({})).ok();
    shop.go_to("04-03");
    assert_eq!(shop.give_back(&pack), 50_000);
    assert_eq!(each(&shop.events("hold.ended"), "days"), json!([2]));
    assert_eq!(day(&shop.held("enrollments")[0]["valid_until"]), "05-03");
}

#[test]
fn an_upgrade_buys_no_hold_days_for_its_period() {
    let shop = shop();
    shop.amend("plus", json!({ "hold_days": 30 }));
    shop.join(json!({}));
    shop.upgrade_to("plus");
    assert_eq!(
        shop.hold("04-20", json!({})).problem(),
        "409 hold_days_exceeded"
    );
}

#[test]
fn an_extension_that_takes_a_refunded_ones_place_meets_the_hold() {
    let shop = shop();
    shop.amend("half-year", json!({ "ticket_count": 1 }));
    shop.buy("half-year");
    let item = json!({ "product_id": "more", "entitlement_id": shop.held("tickets")[0]["id"] });
    let [first, _] = [(); 2].map(|()| shop.buy_with("", json!({ "items": [item] })));
    shop.hold(
        "05-20",
        json!({ "from": shop.date("05-10"), "reason": "여행" }),
    )
    .ok();
    assert_eq!(shop.tickets(), ["04-01..07-10 8/8"]);
    assert_eq!(shop.give_back(&first), 9_000);
    assert_eq!(shop.tickets(), ["04-01..06-10 8/8"]);
}

#[test]
fn a_billing_date_that_support_put_after_a_package_moves_with_that() {
    let shop = shop();
    shop.amend("half-year", json!({ "ticket_count": 1 }));
    shop.join(json!({}));
    shop.buy("half-year");
    let moved = json!({ "at": shop.noon_on("06-10"), "reason": "보상" });
    shop.on_subscription("billing-date", moved).ok();
    shop.go_to("05-10");
    shop.hold("05-15", json!({})).ok();
    assert_eq!(shop.tickets()[1], "05-01..06-15 8/8");
    assert_eq!(shop.terms(), "monthly, then monthly on 06-15 for 39000");
}

#[test]
fn one_that_is_cancelled_leaves_the_31st_the_billing_day() {
    let shop = shop();
    shop.pass_until(shop.noon_on("05-31"));
    shop.join(json!({}));
    let hold = shop
        .hold("06-15", json!({ "from": shop.date("06-10") }))
        .ok();
    shop.end_hold(&hold);
    shop.go_to("06-30");
    assert_eq!(shop.terms(), "monthly, then monthly on 07-31 for 39000");
}

#[test]
fn a_deposit_that_comes_again_keeps_no_days_of_a_hold_that_was_cancelled_meanwhile() {
    let shop = shop();
    let order = shop
        .try_order(
            "ten",
            json!({ "method": "virtual_account", "gateway": "toss" }),
        )
        .ok();
    shop.pay(&order);
    shop.sandbox.on_payment(&order, "deposit", json!({}));
    let hold = shop
        .hold(
            "04-20",
            json!({ "from": shop.date("04-10"), "reason": "여행" }),
        )
        .ok();
    shop.sandbox.on_payment(&order, "reverse", json!({}));
    shop.end_hold(&hold);
    shop.sandbox.on_payment(&order, "deposit", json!({}));
    assert_eq!(shop.tickets(), ["04-01..06-30 10/10"]);
}
