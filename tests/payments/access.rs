//! What each type of order grants, and using it.

use crate::support::*;

fn lesson(ticket: &Value, lesson_id: &str) -> String {
    format!("/v1/tickets/{}/lessons/{lesson_id}", id(ticket))
}

#[test]
fn a_lump_sum_is_a_chain_of_monthly_tickets_that_a_second_one_continues() {
    let shop = Shop::open();
    shop.buy("package");
    shop.buy("package");
    let tickets = shop.held("tickets");
    assert_eq!(
        each(&tickets, "status"),
        json!([
            "active", "upcoming", "upcoming", "upcoming", "upcoming", "upcoming"
        ])
    );
    for pair in tickets.windows(2) {
        assert_eq!(
            fields(&pair[1], ["previous_ticket_id", "valid_from"]),
            fields(&pair[0], ["id", "valid_until"])
        );
    }
    shop.pass_until(time(&tickets[0]["valid_until"]));
    assert_eq!(
        each(&shop.held("tickets")[..3], "status"),
        json!(["expired", "active", "upcoming"])
    );
}

#[test]
fn a_trial_s_booking_goes_when_its_payment_does() {
    let shop = Shop::open();
    let lesson_at = (shop.now() + days(2))
        .format("%Y-%m-%dT10:00:00Z")
        .to_string();
    let order = shop.buy_with("trial", json!({ "lesson_at": lesson_at }));
    assert_eq!(
        fields(
            &shop.held("bookings")[0],
            ["status", "lesson_at", "order_id"]
        ),
        json!(["booked", lesson_at, order["id"]])
    );

    shop.sandbox.on_payment(&order, "cancel", json!({}));
    assert_eq!(
        (shop.statuses("bookings"), shop.statuses("tickets")),
        (json!(["canceled"]), json!(["revoked"]))
    );
    assert_eq!(
        shop.api
            .put(&lesson(&shop.held("tickets")[0], "l1"), json!({}))
            .problem(),
        "409 ticket_not_active"
    );
}

#[test]
fn what_a_parent_buys_belongs_to_the_child_at_the_child_s_level() {
    let shop = Shop::open();
    shop.api
        .put("/v1/customers/child", json!({ "level": "A1" }))
        .ok();
    shop.buy_with(
        "package",
        json!({ "learner_id": "child", "lesson_settings": { "minutes": 25 } }),
    );
    assert_eq!(
        fields(
            &shop.held_by("child", "tickets")[0],
            ["level", "lesson_settings/minutes"]
        ),
        json!(["A1", 25])
    );
    assert_eq!(shop.held("tickets").len(), 0);
}

#[test]
fn a_lesson_is_used_once_and_given_back_once() {
    let shop = Shop::open();
    shop.buy("package");
    let path = lesson(&shop.held("tickets")[0], "l1");
    let used = at_once(5, |_| shop.api.put(&path, json!({})).ok());
    assert_eq!(each(&used, "lessons_left"), json!([1, 1, 1, 1, 1]));
    let given_back = at_once(5, |_| shop.api.delete(&path).ok());
    assert_eq!(each(&given_back, "lessons_left"), json!([2, 2, 2, 2, 2]));
    assert_eq!(shop.api.put(&path, json!({})).ok()["lessons_left"], 1);
}

#[test]
fn a_ticket_never_goes_below_zero() {
    let shop = Shop::open();
    shop.buy("package");
    let ticket = &shop.held("tickets")[0];
    let mut answers = at_once(6, |n| {
        shop.api
            .put(&lesson(ticket, &format!("l{n}")), json!({}))
            .status
    });
    answers.sort_unstable();
    assert_eq!(answers, [200, 200, 409, 409, 409, 409]);
    assert_eq!(
        shop.api.delete(&lesson(ticket, "never-used")).ok()["lessons_left"],
        0
    );
    assert_eq!(
        shop.api.put(&lesson(ticket, "more"), json!({})).problem(),
        "409 no_lessons_left"
    );
}

#[test]
fn a_ticket_is_used_only_within_its_time() {
    let shop = Shop::open();
    shop.buy("package");
    shop.pass(days(35));
    let answers: Vec<_> = shop
        .held("tickets")
        .iter()
        .map(|ticket| shop.api.put(&lesson(ticket, "l1"), json!({})).status)
        .collect();
    assert_eq!(answers, [409, 200, 409]);
}
