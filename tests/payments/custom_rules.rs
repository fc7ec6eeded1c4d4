//! `examples/study_room.rs`, which uses the public API alone.

use crate::support::*;

#[test]
fn the_example_s_payment_type_is_granted_and_revoked_by_the_core() {
    let shop = Shop::build().example("study_room").open();
    shop.product(
        "room",
        json!({ "kind": "study_room", "price": 30_000, "valid_days": 14 }),
    );
    let order = shop.buy_with("room", json!({ "metadata": { "seat": "A7" } }));
    assert_eq!(
        fields(&shop.held("custom")[0], ["name", "status", "data/seat"]),
        json!(["study_room_pass", "active", "A7"])
    );

    shop.sandbox.on_payment(&order, "cancel", json!({}));
    assert_eq!(shop.statuses("custom"), json!(["revoked"]));
}

#[test]
fn the_example_s_validator_runs_before_the_order_and_on_the_payment() {
    let shop = Shop::build().example("study_room").open();
    shop.product(
        "advanced-rust",
        json!({ "kind": "course", "price": 200_000 }),
    );
    assert_eq!(
        shop.try_order("advanced-rust", json!({})).problem(),
        "409 level_test_needed"
    );

    shop.api
        .put("/v1/customers/c1", json!({ "level": "C1" }))
        .ok();
    let order = shop.order("advanced-rust");
    shop.customer("c1");
    shop.sandbox.pay(&shop.get(&order));
    shop.settle();
    assert_eq!(shop.status(&order), "refunded (level_test_needed)");
}
