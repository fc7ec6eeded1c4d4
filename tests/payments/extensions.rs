//! Products that add time to what a learner holds.

use crate::support::*;

/// `c1` holds a 30-day course. Gives the enrollment's end.
fn enrolled(shop: &Shop) -> hanbeon::Timestamp {
    shop.product(
        "toeic",
        json!({ "kind": "course", "price": 80_000, "valid_days": 30 }),
    );
    for (id, valid_days) in [("week", 7), ("month", 30)] {
        shop.product(
            id,
            json!({
                "kind": "extension",
                "price": 9_000,
                "subject": "toeic",
                "valid_days": valid_days,
            }),
        );
    }
    shop.buy("toeic");
    end(shop)
}

fn end(shop: &Shop) -> hanbeon::Timestamp {
    time(&shop.held("enrollments")[0]["valid_until"])
}

fn extend(shop: &Shop, product: &str, entitlement: &Value) -> Reply {
    shop.try_order(
        product,
        json!({ "items": [{ "product_id": product, "entitlement_id": entitlement["id"] }] }),
    )
}

#[test]
fn a_past_extension_blocks_no_later_one_and_a_cancelled_one_takes_only_its_own_days() {
    let shop = Shop::open();
    let first_end = enrolled(&shop);
    let first = shop.buy("week");
    shop.buy("week");
    shop.buy("month");
    assert_eq!(end(&shop), first_end + days(44));
    shop.sandbox.on_payment(&first, "cancel", json!({}));
    assert_eq!(end(&shop), first_end + days(37));
    assert_eq!(
        shop.statuses("extensions"),
        json!(["revoked", "upcoming", "upcoming"])
    );
    assert_eq!(
        shop.held("extensions")[0]["entitlement_id"],
        shop.held("enrollments")[0]["id"]
    );
}

#[test]
fn different_extensions_of_one_entitlement_share_a_scope() {
    let shop = Shop::open();
    enrolled(&shop);
    let week = shop.order("week");
    let month = shop.order_at("toss", "month");
    assert_eq!(shop.status(&week), "failed (superseded)");
    shop.sandbox.outage("toss.confirm");
    assert_eq!(shop.pay(&month)["status"], "confirming");
    assert_eq!(
        shop.try_order("week", json!({})).problem(),
        "409 payment_in_progress"
    );
}

#[test]
fn extensions_of_different_tickets_do_not_compete() {
    let shop = Shop::open();
    shop.product(
        "any",
        json!({ "kind": "extension", "price": 9_000, "valid_days": 5 }),
    );
    shop.buy("package");
    let before = shop.held("tickets");
    let orders = [0, 2].map(|at| extend(&shop, "any", &before[at]).ok());
    assert!(
        orders
            .iter()
            .all(|order| shop.pay(order)["status"] == "paid")
    );
    let after = shop.held("tickets");
    let added = [0, 1, 2]
        .map(|at| (time(&after[at]["valid_until"]) - time(&before[at]["valid_until"])).num_days());
    assert_eq!(added, [5, 0, 5]);

    shop.buy("trial");
    assert_eq!(
        shop.try_order("any", json!({})).problem(),
        "422 invalid_field items[0].entitlement_id"
    );
}

#[test]
fn an_expired_enrollment_gets_all_its_days_from_today() {
    let shop = Shop::open();
    enrolled(&shop);
    shop.pass(days(40));
    shop.buy("week");
    assert_eq!((end(&shop) - shop.now() + hours(1)).num_days(), 7);
}

#[test]
fn only_the_learner_s_own_entitlement_of_that_subject_can_be_extended() {
    let shop = Shop::open();
    enrolled(&shop);
    shop.buy("package");
    shop.buy_with("toeic", json!({ "customer_id": "c2" }));
    for wrong in [
        &shop.held("tickets")[0],
        &shop.held_by("c2", "enrollments")[0],
        &json!({ "id": "nothing" }),
    ] {
        assert_eq!(
            extend(&shop, "week", wrong).problem(),
            "409 nothing_to_extend"
        );
    }
}

#[test]
fn an_extension_paid_after_its_enrollment_was_revoked_goes_back() {
    let shop = Shop::open();
    enrolled(&shop);
    let course = shop.api.list("/v1/orders").remove(0);
    let order = shop.order("week");
    shop.sandbox.on_payment(&course, "cancel", json!({}));
    shop.pay(&order);
    shop.settle();
    assert_eq!(shop.status(&order), "refunded (nothing_to_extend)");
}

#[test]
fn an_extension_whose_enrollment_is_cancelled_at_the_gateway_is_shown_to_an_operator() {
    let shop = Shop::open();
    enrolled(&shop);
    let course = shop.api.list("/v1/orders").remove(0);
    let extension = shop.buy("week");
    shop.sandbox.on_payment(&course, "cancel", json!({}));
    shop.settle();
    shop.sandbox
        .assert_one_alert(&["access_orphaned", id(&extension)]);
}

#[test]
fn an_extension_s_days_cannot_be_used_while_it_is_being_refunded() {
    let shop = Shop::open();
    let first_end = enrolled(&shop);
    let order = shop.buy("week");
    shop.sandbox.fault("portone.cancel", "decline");
    let refund = shop.refund(&order, json!({})).ok();
    shop.settle();
    assert_eq!(end(&shop), first_end);
    shop.on_refund(&refund, "withdraw", json!({ "reason": "계속 수강" }))
        .ok();
    assert_eq!(end(&shop), first_end + days(7));
    shop.refund(&order, json!({})).ok();
    shop.settle();
    assert_eq!(
        (shop.status(&order), end(&shop)),
        ("refunded".into(), first_end)
    );
}
