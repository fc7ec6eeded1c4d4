//! Reading an old system's subscribers and access.

use chrono::Days;

use crate::support::*;

pub fn said(line: &str) -> (i32, String) {
    (0, format!("{line}\n"))
}

pub fn shop() -> Shop {
    let shop = Shop::build()
        .set("legacy_payment_prefixes", "['old-']")
        .open();
    shop.pass_until_hour(12);
    shop
}

#[test]
fn an_import_gives_access_bills_nobody_and_changes_nothing_the_second_time() {
    let shop = shop();
    let subscriber = shop.old_subscriber("m1", "portone", 10);
    let rows = [with(
        &subscriber.row(),
        json!({ "name": "김하나", "phone": "1000000000", "lessons_left": 3, "memo": "x" }),
    )];
    let note = "note: these columns are not read: memo";
    assert_eq!(
        shop.run("import subscriptions", &[&shop.sheet(&rows), "--dry-run"]),
        said(&format!(
            "{note}\ndry run: 1 new, 0 updated, 0 unchanged; nothing was written"
        ))
    );
    assert_eq!(
        shop.db.count("subscriptions") + shop.db.count("payment_methods"),
        0
    );

    assert_eq!(
        shop.import(&rows),
        said(&format!("{note}\nimport: 1 new, 0 updated, 0 unchanged"))
    );
    let events = shop.event_types();
    assert_eq!(
        shop.import(&rows),
        said(&format!("{note}\nimport: 0 new, 0 updated, 1 unchanged"))
    );
    assert_eq!(
        (&events, &shop.event_types()),
        (
            &json!([
                "payment_method.added",
                "access.imported",
                "subscription.imported"
            ]),
            &events
        )
    );

    let (subscription, ticket) = (
        &shop.held_by("m1", "subscriptions")[0],
        &shop.held_by("m1", "tickets")[0],
    );
    assert_eq!(
        fields(
            subscription,
            ["status", "price", "billed_externally", "next_charge"]
        ),
        json!(["active", 33_000, true, null])
    );
    assert_eq!(
        fields(ticket, ["status", "lessons", "lessons_left"]),
        json!(["active", 8, 3])
    );
    assert_eq!(
        time(&ticket["valid_until"]),
        time(&json!(format!(
            "{}T00:00:00+09:00",
            subscriber.paid_through + Days::new(1)
        )))
    );
    assert_eq!(
        fields(&shop.api.get("/v1/customers/m1").ok(), ["name", "phone"]),
        json!(["김하나", "01000000000"])
    );
    assert_eq!(shop.use_lesson(ticket, "l1").ok()["lessons_left"], 2);
    assert_eq!(
        shop.api
            .post(
                &format!("/v1/subscriptions/{}/pay", id(subscription)),
                json!({})
            )
            .problem(),
        "409 billed_externally"
    );
    assert_eq!((shop.planned().0, shop.old_schedules_waiting()), (0, 1));
}

#[test]
fn a_gateway_s_outage_stops_the_import_and_blames_no_row() {
    let shop = shop();
    shop.sandbox.outage("portone.get_key");
    let (code, output) = shop.import(&[shop.old_subscriber("m1", "portone", 10).row()]);
    assert!(code == 2 && !output.contains("line"), "{output}");
    assert_eq!(shop.db.count("subscriptions"), 0);
}

#[test]
fn the_old_system_s_last_payment_can_be_refunded_from_here() {
    let shop = shop();
    for kind in ["portone", "portone_v1"] {
        let (subscriber, payment) = (shop.old_subscriber(kind, kind, 27), format!("old-{kind}-1"));
        shop.old_payment(&subscriber, &payment);
        shop.sandbox.act(
            &format!("{kind}/payments/{payment}/cancel"),
            json!({ "amount": 1_000 }),
        );
        assert_eq!(
            shop.import(&[with(
                &subscriber.row(),
                json!({ "last_payment_id": payment, "lessons_left": 6 })
            )])
            .0,
            0
        );
        let order = json!({ "id": shop.held_by(kind, "tickets")[0]["order_id"] });
        assert_eq!(
            shop.refund(&order, json!({})).ok()["amount"],
            32_000 * 6 / 8
        );
        shop.settle();
        assert!(shop.captures().contains(&(payment, 33_000, 8_000)));
        assert_eq!(shop.held_by(kind, "subscriptions")[0]["status"], "canceled");
    }
    assert_eq!(
        (
            shop.db.postings(),
            shop.incidents(),
            shop.reconcile_day(shop.today()).0
        ),
        (0, vec![], 0)
    );
}

#[test]
fn tickets_and_enrollments_are_imported_once_even_after_they_are_revoked() {
    let shop = shop();
    let ticket = json!({ "customer_id": "c1", "product_id": "package", "valid_through": shop.today() + Days::new(40), "lessons": 20, "lessons_left": 12 });
    let rows = [
        json!({ "customer_id": "c1", "product_id": "rust", "progress": "35%" }),
        ticket.clone(),
    ];
    let import = |rows: &[Value]| shop.run("import access", &[&shop.sheet(rows)]);
    assert_eq!(import(&rows), said("import: 2 new, 0 updated, 0 unchanged"));
    assert_eq!(
        fields(
            &shop.held("tickets")[0],
            ["status", "lessons", "lessons_left"]
        ),
        json!(["active", 20, 12])
    );
    assert_eq!(shop.held("enrollments")[0]["progress"], 35);
    assert_eq!(
        shop.try_order("rust", json!({})).problem(),
        "409 already_owned"
    );

    shop.api
        .post(
            &format!(
                "/v1/entitlements/{}/revoke",
                id(&shop.held("enrollments")[0])
            ),
            json!({ "reason": "요청" }),
        )
        .ok();
    assert_eq!(import(&rows), said("import: 0 new, 0 updated, 2 unchanged"));
    let (code, output) = import(&[
        with(&ticket, json!({ "valid_through": shop.today() })),
        with(&ticket, json!({ "valid_through": null })),
    ]);
    assert!(
        code == 1
            && output.contains("line 2: product_id: the customer holds it")
            && output.contains("line 3: valid_through: is required"),
        "{output}"
    );
}

#[test]
fn an_end_that_moved_by_a_day_is_no_new_period_and_an_earlier_one_still_cancels() {
    let shop = shop();
    let subscriber = shop.old_subscriber("c1", "portone", 10);
    for days_later in [0, 1] {
        shop.import(&[with(
            &subscriber.row(),
            json!({ "paid_through": subscriber.paid_through + Days::new(days_later) }),
        )]);
    }
    assert_eq!(
        each(&shop.held("tickets"), "valid_until"),
        json!([shop.subscription()["current_period_end"]])
    );
    let (_, output) = shop.import(&[with(&subscriber.row(), json!({ "state": "cancelling" }))]);
    assert!(output.contains("only a cancel is taken"), "{output}");
    assert_eq!(shop.subscription()["cancel_at_period_end"], true);
}

#[test]
fn a_cancel_made_here_outlives_the_old_system_s_next_charge() {
    let shop = shop();
    let subscriber = shop.old_subscriber("c1", "portone", 10);
    shop.import(&[subscriber.row()]);
    shop.on_subscription("cancel", json!({ "immediately": true }))
        .ok();
    assert_eq!(
        shop.import(&[with(
            &subscriber.row(),
            json!({ "paid_through": subscriber.paid_through + Days::new(30) })
        )])
        .0,
        0
    );
    assert_eq!(
        (shop.run("billing activate", &[]).0, shop.planned()),
        (0, (0, 0))
    );
}

#[test]
fn a_last_payment_that_does_not_fit_the_period_or_the_price_is_not_adopted() {
    let shop = shop();
    let [stale, dear] = ["m1", "m2"].map(|id| shop.old_subscriber(id, "portone", 55));
    shop.old_payment(&stale, "old-m1-1");
    shop.pass(days(30));
    shop.old_payment(&dear, "old-m2-1");
    let (_, output) = shop.import(&[
        with(&stale.row(), json!({ "last_payment_id": "old-m1-1" })),
        with(
            &dear.row(),
            json!({ "last_payment_id": "old-m2-1", "price": 10_000 }),
        ),
    ]);
    assert!(
        output.contains("old-m1-1 was paid well before") && output.contains("old-m2-1 is for more"),
        "{output}"
    );
    assert_eq!(
        (shop.db.count("subscriptions"), shop.db.count("payments")),
        (2, 0)
    );
}
