//! Quotes after extensions, support's help and cancels at the gateway.

use crate::support::*;

fn one_month(shop: &Shop) -> Value {
    shop.product(
        "one",
        json!({ "kind": "lump_sum", "price": 39_000, "lessons": 8 }),
    );
    shop.buy("one")
}

#[test]
fn an_extension_makes_nothing_refundable_that_had_expired() {
    for days_before_it in [25, 40] {
        let shop = shop_in_april();
        let ticket = one_month(&shop);
        shop.pass(days(days_before_it));
        shop.buy("more");
        shop.pass(days(41 - days_before_it));
        assert_eq!(
            shop.refund(&ticket, json!({})).problem(),
            "409 nothing_to_refund"
        );
    }
}

#[test]
fn an_extension_is_used_up_by_its_days_or_by_what_was_learnt_in_them() {
    let shop = shop_in_april();
    shop.product(
        "more",
        json!({ "kind": "extension", "price": 9_000, "valid_days": 30, "refund_policy": "remote" }),
    );
    one_month(&shop);
    let ticket = &shop.held("tickets")[0];
    shop.take_lessons(ticket, 4);
    shop.pass(days(40));
    let extension = shop.buy("more");
    shop.use_lesson(ticket, "fifth").ok();
    assert_eq!(shop.quote(&extension)["amount"], 6_750);
    shop.pass(days(15));
    assert_eq!(shop.quote(&extension)["amount"], 4_500);

    // The 15 days that go back are taken off, and the second extension's 30 begin at once.
    shop.buy("more");
    shop.give_back(&extension);
    assert_eq!(day(&shop.held("tickets")[0]["valid_until"]), "06-25");
}

#[test]
fn progress_uses_up_an_enrollment_s_extension() {
    let shop = shop_in_april();
    shop.product(
        "go",
        json!({ "kind": "course", "price": 60_000, "valid_days": 30 }),
    );
    shop.buy("go");
    shop.progress("go", 50).ok();
    shop.pass(days(31));
    let extension = shop.buy("more");
    shop.progress("go", 54).ok();
    assert_eq!(shop.quote(&extension)["amount"], 9_000);
    shop.progress("go", 55).ok();
    assert_eq!(
        shop.refund(&extension, json!({})).problem(),
        "409 too_much_used"
    );
}

#[test]
fn an_extension_goes_back_with_its_ticket_to_the_account_that_it_needs_whatever_its_own_policy() {
    let shop = shop_in_april();
    shop.product(
        "more",
        json!({ "kind": "extension", "price": 9_000, "valid_days": 30, "refund_policy": "none" }),
    );
    let ticket = one_month(&shop);
    let extension = shop
        .try_order("more", json!({ "method": "virtual_account" }))
        .ok();
    shop.pay(&extension);
    shop.sandbox.on_payment(&extension, "deposit", json!({}));
    assert_eq!(
        fields(
            &shop.quote(&ticket),
            ["amount", "linked/0/amount", "needs_bank_account"]
        ),
        json!([39_000, 9_000, true])
    );
    assert_eq!(
        shop.refund(&ticket, json!({})).problem(),
        "422 bank_account_required bank_account"
    );
    assert_eq!(shop.db.count("refunds"), 0);

    shop.refund(
        &ticket,
        json!({ "bank_account": { "bank": "088", "number": ACCOUNT_NUMBER, "holder": "테스트" } }),
    )
    .ok();
    shop.settle();
    shop.sandbox.on_payment(
        &extension,
        "finish-cancel",
        json!({ "status": "SUCCEEDED" }),
    );
    shop.pass(minutes(5));
    assert_eq!(
        (
            shop.takings(),
            shop.statuses("extensions"),
            shop.incidents().len()
        ),
        ((2, 0), json!(["revoked"]), 0)
    );
}

#[test]
fn an_expired_enrollment_is_not_extended_beside_a_newer_one() {
    let shop = shop_in_april();
    shop.product(
        "go",
        json!({ "kind": "course", "price": 60_000, "valid_days": 30 }),
    );
    shop.buy("go");
    shop.pass(days(31));
    shop.buy("go");
    let item = json!({ "product_id": "more", "entitlement_id": shop.held("enrollments")[0]["id"] });
    assert_eq!(
        shop.try_order("more", json!({ "items": [item] })).problem(),
        "409 already_owned"
    );
}

#[test]
fn tuition_goes_by_the_time_that_has_passed() {
    let shop = shop_in_april();
    shop.product(
        "academy",
        json!({ "kind": "course", "price": 500_000, "valid_days": 60, "refund_policy": "tuition" }),
    );
    let order = shop.buy("academy");
    let quotes = [0, 9, 6, 15, 28].map(|count| {
        shop.pass(days(count) + hours(1));
        shop.quote(&order)["amount"].clone()
    });
    assert_eq!(
        json!(quotes),
        json!([500_000, 416_667, 250_000, 250_000, null])
    );
}

#[test]
fn moving_an_expired_trial_s_booking_does_not_make_it_refundable() {
    let shop = shop_in_april();
    shop.product(
        "trial",
        json!({ "kind": "trial", "price": 5_000, "valid_days": 2 }),
    );
    let order = shop.buy_with("trial", json!({ "lesson_at": shop.now() + days(1) }));
    shop.pass(days(3));
    let moved = json!({ "lesson_at": shop.now() + days(2), "reason": "요청" });
    shop.api
        .post(
            &format!("/v1/bookings/{}/move", id(&shop.held("bookings")[0])),
            moved,
        )
        .ok();
    assert_eq!(shop.statuses("tickets"), json!(["active"]));
    assert_eq!(
        shop.refund(&order, json!({})).problem(),
        "409 nothing_to_refund"
    );
}

fn two_courses(shop: &Shop) -> Value {
    shop.seller("kim", 120_000, false);
    shop.product("go", json!({ "kind": "course", "price": 150_000 }));
    shop.buy("kim go")
}

#[test]
fn a_partial_cancel_at_the_gateway_is_assigned_before_any_item_is_quoted() {
    let shop = shop_in_april();
    let order = two_courses(&shop);
    shop.sandbox
        .on_payment(&order, "cancel", json!({ "amount": 120_000 }));
    assert_eq!(
        shop.refund(&order, json!({ "product_id": "go" })).problem(),
        "409 cancel_unassigned"
    );

    let path = format!("/v1/incidents/{}/resolve", id(&shop.incidents()[0]));
    let resolve = |more| {
        shop.api
            .post(&path, with(&json!({ "note": "첫 강의 취소" }), more))
    };
    assert_eq!(resolve(json!({})).problem(), "422 invalid_field product_id");
    assert_eq!(
        resolve(json!({ "product_id": "rust" })).problem(),
        "422 unknown_product product_id"
    );
    for amounts in [
        json!([120_000]),
        json!([130_000, -10_000]),
        json!([60_000, 50_000]),
    ] {
        assert_eq!(
            resolve(json!({ "item_amounts": amounts })).problem(),
            "422 invalid_field item_amounts"
        );
    }
    resolve(json!({ "product_id": "kim" })).ok();
    assert_eq!(
        shop.db.balances(),
        ["receivable:portone 150000", "revenue -136364", "vat -13636"]
    );
    assert_eq!(shop.give_back(&order), 150_000);
    assert_eq!(
        (shop.takings().1, shop.statuses("enrollments")),
        (0, json!(["revoked", "revoked"]))
    );
}

#[test]
fn one_unassigned_cancel_makes_room_for_another_and_the_console_assigns_both() {
    let shop = shop_in_april();
    let order = two_courses(&shop);
    for amount in [30_000, 120_000] {
        shop.sandbox
            .on_payment(&order, "cancel", json!({ "amount": amount }));
    }
    let support = shop.operator("support");
    support.act(
        "/console/incidents",
        "assign_cancel",
        &[("note", "첫 강의"), ("amount_0", "120000")],
    );
    support.act(
        "/console/incidents",
        "assign_cancel",
        &[("note", "보상"), ("amount_1", "30,000")],
    );
    assert_eq!(
        each(&shop.refunds(&order), "item_amounts"),
        json!([[0, 30_000], [120_000, 0]])
    );
    assert_eq!(shop.quote(&order)["amount"], 120_000);
}

#[test]
fn a_deposit_that_comes_again_takes_later_days_if_its_own_were_sold_meanwhile() {
    let shop = shop_in_april();
    shop.product(
        "other-cart",
        json!({ "kind": "lump_sum", "price": 39_000, "subject": "japanese", "scope": "other" }),
    );
    let order = shop
        .try_order(
            "package",
            json!({ "method": "virtual_account", "gateway": "toss" }),
        )
        .ok();
    shop.pay(&order);
    for action in ["deposit", "reverse"] {
        shop.sandbox.on_payment(&order, action, json!({}));
    }
    shop.buy("other-cart");
    shop.sandbox.on_payment(&order, "deposit", json!({}));
    let starts: Vec<_> = shop
        .held("tickets")
        .iter()
        .map(|ticket| day(&ticket["valid_from"]))
        .collect();
    assert_eq!(starts, ["04-01", "05-01", "06-01", "07-01"]);
}
