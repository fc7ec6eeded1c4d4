//! MRR, and how it moved. Every figure was worked out by hand.

use crate::support::*;

/// The opening figure, the six movements and the closing figure, which they must add up to.
fn mrr(shop: &Shop, span: &str) -> [i64; 8] {
    let (report, moved) = (
        report(shop, span),
        [
            "new",
            "upgraded",
            "downgraded",
            "cancelled",
            "failed",
            "returned",
        ],
    );
    let parts = [&report["opening_mrr"]]
        .into_iter()
        .chain(moved.map(|name| &report["movements"][name]))
        .chain([&report["mrr"]]);
    let parts: [i64; 8] = parts
        .map(|part| part.as_i64().unwrap())
        .collect::<Vec<_>>()
        .try_into()
        .unwrap();
    assert_eq!(parts[..7].iter().sum::<i64>(), parts[7]);
    parts
}

fn report(shop: &Shop, span: &str) -> Value {
    shop.api
        .get(&format!("/v1/reports/{}/subscriptions", shop.date(span)))
        .ok()
}

#[test]
fn an_upgrade_a_downgrade_a_cancel_and_a_return_each_move_it_in_their_month() {
    let shop = shop_in_april();
    shop.join(json!({ "coupon": "HALF" }));
    shop.upgrade_to("plus");
    shop.on_subscription("plan", json!({ "product_id": "light" }))
        .ok();
    // The sandbox's clock moves first, so in one jump the renewal would be booked in April.
    shop.pass_until(shop.noon_on("05-01") - hours(2));
    shop.go_to("05-01");
    shop.on_subscription("cancel", json!({ "reason": "이사" }))
        .ok();
    let may = mrr(&shop, "05");
    shop.go_to("06-02");
    shop.join(json!({}));
    assert_eq!(mrr(&shop, "04"), [0, 19_500, 10_000, 0, 0, 0, 0, 29_500]);
    assert_eq!(
        [may, mrr(&shop, "05")],
        [[29_500, 0, 0, -15_000, 0, 0, 0, 14_500]; 2]
    );
    assert_eq!(
        mrr(&shop, "06"),
        [14_500, 0, 0, 0, -14_500, 0, 39_000, 39_000]
    );
    assert_eq!(
        report(&shop, "06")["cancel_reasons"],
        json!([{ "reason": "이사", "count": 1 }])
    );
    assert_eq!(
        mrr(&shop, "Q2"),
        [0, 19_500, 10_000, -15_000, -14_500, 0, 39_000, 39_000]
    );
}

#[test]
fn a_year_counts_by_the_month_a_pause_as_nothing_and_a_refund_as_a_cancel() {
    let shop = shop_in_april();
    shop.product(
        "monthly",
        json!({ "kind": "subscription", "price": 400_000, "interval_months": 12, "lessons": 8 }),
    );
    let order = shop.join(json!({}));
    for action in ["pause", "resume"] {
        shop.on_subscription(action, json!({})).ok();
    }
    shop.give_back(&order);
    assert_eq!(
        mrr(&shop, "04"),
        [0, 33_333, 0, -33_333, -33_333, 0, 33_333, 0]
    );
}

#[test]
fn dunning_keeps_it_until_the_last_retry_and_says_what_it_recovered() {
    let shop = shop_in_april();
    shop.redeploy(Shop::build().set("dunning.retries", "1"));
    shop.subscribe_with(&shop.card("c1", "toss"), json!({}));
    for (declines, days) in [
        (1, ["05-01", "05-02", "05-03"]),
        (2, ["06-01", "06-02", "06-03"]),
    ] {
        shop.declines("toss", declines);
        days.into_iter().for_each(|day| shop.go_to(day));
    }
    assert_eq!(
        [mrr(&shop, "05"), mrr(&shop, "06")],
        [
            [39_000, 0, 0, 0, 0, 0, 0, 39_000],
            [39_000, 0, 0, 0, 0, -39_000, 0, 0]
        ]
    );
    assert_eq!(
        report(&shop, "Q2")["dunning"],
        json!({ "declined": 2, "declined_amount": 78_000, "recovered": 1, "recovered_amount": 39_000 })
    );
}

#[test]
fn a_trial_counts_from_its_first_charge() {
    let shop = shop_in_april();
    shop.product(
        "monthly",
        json!({ "kind": "subscription", "price": 30_000, "lessons": 4, "trial_days": 10 }),
    );
    shop.go_to("04-25");
    shop.subscribe_with(&shop.card("c2", "toss"), json!({ "customer_id": "c2" }));
    shop.join(json!({}));
    shop.on_subscription("consent", json!({ "amount": 30_000 }))
        .ok();
    shop.go_to("05-05");
    shop.go_to("05-06");
    assert_eq!(
        [mrr(&shop, "04"), mrr(&shop, "05")],
        [[0; 8], [0, 30_000, 0, 0, 0, 0, 0, 30_000]]
    );
    assert_eq!(
        report(&shop, "Q2")["trials"],
        json!({ "started": 2, "converted": 1, "lapsed": 1, "conversion_percent": 50 })
    );
}
