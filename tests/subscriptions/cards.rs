//! Default, backup and deleted cards.

use crate::support::*;

on_every_kind_of_key!(
    a_new_default_card_takes_over_the_pending_renewal,
    a_key_that_its_gateway_deleted_is_noticed
);

fn roles(shop: &Shop) -> Value {
    each(&shop.api.list("/v1/customers/c1/payment-methods"), "role")
}

fn a_new_default_card_takes_over_the_pending_renewal(kind: &str) {
    let shop = Shop::open();
    shop.subscribe_by("portone");
    let (old, new) = (shop.renewal(), shop.card("c1", kind));
    let card = shop.add_card(&new, "default");
    assert_eq!(shop.add_card(&new, "default"), card);
    assert_eq!(
        (roles(&shop), shop.status(&old)),
        (json!(["spare", "default"]), "failed (withdrawn)".into())
    );
    assert_eq!(shop.planned(), (1, usize::from(kind == "portone")));
    assert_eq!(
        fields(&shop.renew(), ["status", "due_at", "gateway"]),
        json!(["paid", old["due_at"], card["gateway"]])
    );
    assert_eq!(shop.takings().0, 2);
}

fn a_key_that_its_gateway_deleted_is_noticed(kind: &str) {
    let shop = Shop::open();
    shop.pass_until_hour(12);
    let card = shop.card("c1", kind);
    shop.subscribe_with(&card, json!({}));
    shop.delete_at_gateway(&card);
    shop.settle();
    assert_eq!(shop.subscription()["status"], "active");
    // V1 sends no word of it, so it shows at the charge.
    assert_eq!(
        roles(&shop),
        if kind == "portone_v1" {
            json!(["default"])
        } else {
            json!([])
        }
    );

    let renewal = shop.renew();
    shop.pass(minutes(5));
    assert_eq!(
        (shop.status(&renewal), roles(&shop)),
        ("failed (card_deleted)".into(), json!([]))
    );
    assert_eq!(
        shop.db
            .column("SELECT kind FROM notices WHERE status = 'sent' ORDER BY kind"),
        ["card_deleted", "renewal_failed"]
    );
    shop.add_card(&shop.card("c1", kind), "default");
    assert_eq!(
        (shop.subscription()["status"].clone(), shop.takings().0),
        (json!("active"), 2)
    );
}

#[test]
fn a_card_that_a_subscription_renews_on_is_not_deleted() {
    let shop = Shop::open();
    shop.subscribe_by("portone");
    let path = |customer| {
        format!(
            "/v1/customers/{customer}/payment-methods/{}",
            text(&shop.subscription()["payment_method_id"])
        )
    };
    assert_eq!(
        shop.api.delete(&path("c1")).problem(),
        "409 payment_method_in_use"
    );
    assert_eq!(shop.api.delete(&path("c2")).problem(), "404 not_found");
    assert_eq!(
        shop.api
            .put(&path("c2"), json!({ "role": "default" }))
            .problem(),
        "422 invalid_payment_method payment_method"
    );
    shop.on_subscription("cancel", json!({})).ok();
    shop.api.delete(&path("c1")).ok();
}

#[test]
fn the_backup_at_another_gateway_pays_only_after_a_definite_no() {
    let shop = Shop::open();
    shop.subscribe_by("toss");
    shop.add_card(&shop.card("c1", "portone"), "backup");
    shop.sandbox.fault("toss.charge", "provider_error");
    let unknown = shop.renew();
    shop.pass(minutes(10));
    assert_eq!(
        (
            shop.status(&unknown),
            shop.sandbox.calls("portone.charge").len()
        ),
        ("confirming".into(), 0)
    );

    shop.declines("toss", 1);
    shop.pass(minutes(5));
    shop.pass(hours(1));
    assert_eq!(
        fields(&shop.subscription(), ["status", "failures"]),
        json!(["active", 0])
    );
    assert_eq!(
        (
            shop.sandbox.calls("portone.charge").len(),
            shop.takings().0,
            shop.messages().len()
        ),
        (1, 2, 0)
    );
    assert_eq!(shop.renewal()["gateway"], "toss");
}

#[test]
fn when_both_cards_decline_that_is_one_failure() {
    let shop = Shop::open();
    shop.subscribe_by("portone");
    shop.add_card(&shop.card("c1", "portone_v1"), "backup");
    shop.declines("portone", 1);
    shop.declines("portone_v1", 1);
    shop.renew();
    assert_eq!(
        (shop.subscription()["failures"].clone(), shop.planned()),
        (json!(1), (1, 1))
    );
}

#[test]
fn a_card_changed_while_the_retry_s_schedule_has_started_pays_the_period_once() {
    for (declines, payer) in [(1, "portone"), (2, "toss")] {
        let shop = Shop::open();
        shop.subscribe_by("portone");
        shop.declines("portone", declines);
        shop.renew();
        shop.sandbox.lose_all_webhooks();
        assert_eq!(shop.renew()["status"], "confirming");
        shop.add_card(&shop.card("c1", "toss"), "default");
        shop.pass(hours(1));
        assert_eq!(
            (
                shop.takings(),
                shop.api.list("/v1/orders?status=paid")[0]["gateway"].clone()
            ),
            ((2, 78_000), json!(payer))
        );
    }
}

#[test]
fn a_parent_s_new_card_takes_over_each_child_s_subscription() {
    let shop = Shop::open();
    let old = shop.card("c1", "portone");
    shop.subscribe_with(&old, json!({}));
    shop.subscribe_with(&old, json!({ "learner_id": "c2" }));
    let new = shop.add_card(&shop.card("c1", "toss"), "default");
    assert_eq!(
        (
            shop.held_by("c2", "subscriptions")[0]["payment_method_id"].clone(),
            shop.planned()
        ),
        (new["id"].clone(), (2, 0))
    );
}

#[test]
fn a_broken_backup_does_not_have_the_declined_card_charged_hourly() {
    let shop = Shop::open();
    shop.subscribe_by("portone");
    shop.add_card(&shop.card("c1", "toss"), "backup");
    shop.declines("portone", 1);
    shop.sandbox.fault_with(
        "toss.charge",
        "respond",
        json!({ "status": 400, "body": { "code": "NOT_MATCHES_CUSTOMER_KEY" } }),
    );
    let due = time(&shop.renew()["due_at"]);
    assert_eq!(
        each(
            &shop.api.list("/v1/subscriptions?status=past_due"),
            "failures"
        ),
        json!([1])
    );
    assert_eq!(time(&shop.renewal()["due_at"]), due + days(1));
}
