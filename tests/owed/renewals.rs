//! When a renewal is charged, which days it buys, and on what terms.

use chrono::Datelike;

use crate::support::*;

/// The days of the subscription's latest ticket.
fn last_ticket(shop: &Shop) -> [String; 2] {
    let ticket = shop
        .held("tickets")
        .into_iter()
        .rfind(|ticket| ticket["subscription_id"].is_string())
        .unwrap();
    [day(&ticket["valid_from"]), day(&ticket["valid_until"])]
}

#[test]
fn a_renewal_waits_for_a_package_and_comes_back_when_that_is_refunded() {
    let shop = shop_in_april();
    shop.join(json!({}));
    shop.pass(days(10));
    let package = shop.buy("half-year");
    assert_eq!(shop.terms(), "monthly, then monthly on 11-01 for 39000");
    assert_eq!(shop.give_back(&package), 199_000);
    assert_eq!(shop.terms(), "monthly, then monthly on 05-01 for 39000");

    let package = shop.buy("half-year");
    shop.settle();
    shop.pass(days(60));
    assert_eq!(shop.takings().0, 3);
    // 10 June: May has gone, and no lesson of June was taken.
    assert_eq!(shop.give_back(&package), 165_834);
    shop.settle();
    assert_eq!(
        (last_ticket(&shop), shop.terms().as_str()),
        (
            ["06-10", "07-10"].map(String::from),
            "monthly, then monthly on 07-10 for 39000"
        )
    );
}

#[test]
fn a_subscription_that_resumes_during_a_package_waits_for_its_end() {
    let shop = shop_in_april();
    shop.join(json!({}));
    shop.on_subscription("pause", json!({})).ok();
    shop.pass(days(70));
    shop.buy("half-year");
    shop.on_subscription("resume", json!({})).ok();
    assert_eq!(
        (shop.terms().as_str(), shop.takings().0),
        ("monthly, then monthly on 12-10 for 39000", 2)
    );
    shop.renew();
    assert_eq!(last_ticket(&shop), ["12-10", "01-10"]);
}

#[test]
fn a_renewal_that_is_charged_beside_a_package_all_the_same_goes_back() {
    let shop = shop_in_april();
    shop.join(json!({}));
    let renewal = shop.renewal();
    shop.sandbox.outage("portone.revoke_schedules");
    shop.buy("half-year");
    shop.pass_until(time(&renewal["due_at"]));
    shop.sandbox.mend();
    shop.pass(hours(1));
    assert_eq!(shop.status(&renewal), "refunded (duplicate_payment)");
    assert_eq!(
        (shop.terms().as_str(), shop.planned()),
        ("monthly, then monthly on 11-01 for 39000", (1, 1))
    );
}

#[test]
fn a_renewal_that_is_over_three_days_late_buys_a_whole_period_from_that_day() {
    for (declines, ticket, next) in [
        (3, ["05-01", "06-01"], "06-01"),
        (4, ["05-05", "06-05"], "06-05"),
    ] {
        let shop = shop_in_april();
        shop.join(json!({}));
        shop.declines("portone", declines);
        (0..=declines).for_each(|_| drop(shop.renew()));
        assert_eq!(last_ticket(&shop), ticket);
        assert_eq!(
            shop.terms(),
            format!("monthly, then monthly on {next} for 39000")
        );
    }
}

#[test]
fn an_earlier_billing_date_sells_no_day_twice_and_takes_back_only_free_days() {
    let shop = shop_in_april();
    shop.join(json!({}));
    let end = time(&shop.subscription()["current_period_end"]);
    for (by, until) in [(31, "06-01"), (5, "05-06"), (-10, "05-01")] {
        shop.on_subscription(
            "billing-date",
            json!({ "at": end + days(by), "reason": "급여일" }),
        )
        .ok();
        assert_eq!(last_ticket(&shop), ["04-01", until]);
    }
    shop.renew();
    assert_eq!(
        (last_ticket(&shop), shop.terms().as_str()),
        (
            ["05-01", "06-01"].map(String::from),
            "monthly, then monthly on 05-21 for 39000"
        )
    );
}

#[test]
fn a_dispute_or_a_chargeback_stops_the_billing_until_a_person_restarts_it() {
    for (action, body) in [
        ("dispute", json!({})),
        ("cancel", json!({ "chargeback": true })),
        ("cancel", json!({ "chargeback": true, "amount": 9_000 })),
    ] {
        let shop = shop_in_april();
        let first = shop.join(json!({}));
        shop.renew();
        shop.sandbox.on_payment(&first, action, body);
        shop.settle();
        assert!(
            shop.incidents()
                .iter()
                .any(|incident| incident["cause"] == "billing_stopped")
        );
        shop.pass(days(40));
        assert_eq!(
            (shop.takings().0, shop.statuses("subscriptions")),
            (2, json!(["past_due"]))
        );

        shop.on_subscription("pay", json!({})).ok();
        shop.on_order(&first, "sync", json!({})).ok();
        assert_eq!(shop.terms(), "monthly, then monthly on 07-10 for 39000");
    }
}

#[test]
fn an_old_period_that_is_cancelled_in_the_console_stops_the_billing_only_where_it_could_be_a_chargeback()
 {
    for (gateway, is_stopped) in [("portone", false), ("toss", true)] {
        let shop = shop_in_april();
        let first = shop.subscribe_with(&shop.card("c1", gateway), json!({}));
        shop.renew();
        shop.sandbox.on_payment(&first, "cancel", json!({}));
        shop.on_order(&first, "sync", json!({})).ok();
        assert_eq!(shop.subscription()["billing_stopped"], is_stopped);
    }
}

#[test]
fn a_renewal_takes_its_product_s_tax_status_and_seller_and_keeps_its_price_and_lessons() {
    let shop = shop_in_april();
    shop.seller("kim", 10_000, false);
    shop.join(json!({}));
    let plan = json!({ "kind": "subscription", "price": 45_000, "subject": "english", "lessons": 4, "tax_free": true });
    shop.product("monthly", plan.clone());
    shop.settle();
    assert_eq!(
        fields(&shop.renew(), ["amount", "tax_free_amount"]),
        json!([39_000, 39_000])
    );
    shop.product("monthly", with(&plan, json!({ "seller_id": "kim" })));
    shop.settle();
    shop.renew();
    assert_eq!(each(&shop.held("tickets"), "lessons"), json!([8, 8, 8]));
    assert_eq!(
        shop.db.balances(),
        [
            "receivable:portone 117000",
            "revenue -35455",
            "revenue_tax_free -39000",
            "seller:kim -39000",
            "vat -3545"
        ]
    );
}

#[test]
fn a_billing_date_that_was_moved_behind_a_package_comes_back_with_its_refund() {
    let shop = shop_in_april();
    shop.join(json!({}));
    let package = shop.buy("half-year");
    let at = time(&shop.subscription()["next_charge"]["at"]) + days(3);
    shop.on_subscription("billing-date", json!({ "at": at, "reason": "급여일" }))
        .ok();
    assert_eq!(shop.terms(), "monthly, then monthly on 11-04 for 39000");
    assert_eq!(shop.give_back(&package), 199_000);
    assert_eq!(shop.terms(), "monthly, then monthly on 05-01 for 39000");
}

#[test]
fn another_billing_system_is_told_of_a_package_s_days_and_a_person_hears_if_it_charges_them() {
    let shop = shop_in_april();
    let subscriber = shop.old_subscriber("c1", "portone", 19);
    assert_eq!(shop.import(&[subscriber.row()]).0, 0);
    assert_eq!(
        shop.try_order("half-year", json!({})).problem(),
        "409 already_owned"
    );
    assert_eq!(shop.run("billing activate", &[]).0, 0);
    let package = shop.buy("half-year");

    assert_eq!(shop.run("billing pause", &[]).0, 0);
    let path = format!("{}.csv", shop.file("export", ""));
    assert_eq!(shop.run("export subscriptions", &[&path]).0, 0);
    let year = shop.now().year();
    assert!(
        std::fs::read_to_string(&path)
            .unwrap()
            .contains(&format!(",{year}-10-20,"))
    );
    assert_eq!(
        shop.run("import subscriptions", &[&path]).1,
        "import: 0 new, 0 updated, 1 unchanged\n"
    );

    let renewed = with(
        &subscriber.row(),
        json!({ "paid_through": format!("{year}-05-20") }),
    );
    assert_eq!(shop.import(&[renewed]).0, 0);
    assert_eq!(
        fields(&shop.incidents()[0], ["cause", "order_id"]),
        json!(["paid_twice", package["id"]])
    );
    shop.give_back(&package);
    assert_eq!(
        each(&shop.incidents(), "cause"),
        json!(["billing_stopped", "paid_twice"])
    );
}

#[test]
fn a_dispute_of_a_payment_that_is_partly_refunded_stops_the_billing_too() {
    let shop = shop_in_april();
    let first = shop.join(json!({}));
    shop.refund(&first, json!({ "amount": 3_000 })).ok();
    shop.settle();
    shop.sandbox.on_payment(&first, "dispute", json!({}));
    shop.settle();
    assert_eq!(
        (shop.terms().as_str(), shop.incidents().len()),
        ("monthly, then nothing", 2)
    );
}
