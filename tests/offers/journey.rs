//! One learner, through all that a tutoring company sells.

use crate::support::*;

fn a_trial_a_month_a_carry_over_a_hold_a_pack_a_package_and_a_refund(gateway: &str) {
    let shop = shop_in_april();
    shop.amend("monthly", json!({ "price": 120_000, "trial_days": 7, "trial_lessons": 1, "carry_over": 2, "hold_days": 14 }));
    shop.amend("half-year", json!({ "price": 330_000, "ticket_count": 3 }));
    shop.stock_pack();

    // 1 April: a week's trial. Nothing is charged, and nothing will be without consent.
    assert_eq!(
        shop.subscribe_with(&shop.card("c1", gateway), json!({}))["amount"],
        0
    );
    assert_eq!(shop.terms(), "monthly, then nothing");
    shop.lessons(1);
    shop.go_to("04-02");
    shop.on_subscription("consent", json!({ "amount": 120_000 }))
        .ok();

    // 8 April: the first paid month, of whose 8 lessons 5 are taken.
    shop.go_to("04-08");
    assert_eq!(shop.takings(), (1, 120_000));
    shop.lessons(5);
    assert_eq!(shop.tickets(), ["04-01..04-08 0/1", "04-08..05-08 3/8"]);

    // 8 May: 2 of the 3 are carried over. Of the next 3 lessons only one is paid for: 120,000 × 7/8.
    let may = shop.renewal();
    shop.go_to("05-08");
    assert_eq!(
        shop.tickets()[1..],
        ["04-08..05-08 1/8", "05-08..06-08 10/10"]
    );
    shop.lessons(3);
    assert_eq!(shop.quote(&may)["amount"], 105_000);

    // 15 May: a hold of 10 days.
    shop.go_to("05-15");
    shop.hold("05-25", json!({})).ok();
    assert_eq!(shop.terms(), "monthly, then monthly on 06-18 for 120000");
    assert_eq!(shop.lesson("held", None).problem(), "409 on_hold");

    // 26 May: a pack of 10 for 90 days. Of 9 lessons the month, which ends first, gives its 7.
    shop.go_to("05-26");
    let pack = shop.buy_with("ten", json!({ "gateway": gateway }));
    shop.lessons(9);
    assert_eq!(
        shop.tickets()[2..],
        ["05-08..06-18 0/10", "05-26..08-24 8/10"]
    );

    // 10 June: a package of 3 months takes the subscription's place, from the end of its month.
    shop.go_to("06-10");
    let package = shop.buy_with(
        "half-year",
        json!({ "gateway": gateway, "replaces_subscription": true }),
    );
    assert_eq!(shop.subscription()["status"], "canceled");
    shop.go_to("06-20");
    shop.lessons(2);
    assert_eq!(
        shop.tickets()[3..],
        [
            "05-26..08-24 8/10",
            "06-18..07-18 6/8",
            "07-18..08-18 8/8",
            "08-18..09-18 8/8"
        ]
    );

    // 25 June: 330,000 × (6/8 + 2) / 3, and 50,000 × 8/10.
    shop.go_to("06-25");
    assert_eq!(
        [shop.give_back(&package), shop.give_back(&pack)],
        [302_500, 40_000]
    );

    // Two months of 120,000, two lessons of 5,000 and two of 13,750 are kept, and nothing more is charged.
    shop.go_to("09-20");
    assert_eq!(shop.takings(), (4, 277_500));
    assert_eq!(shop.access("subject=english"), json!([false, "expired", 0]));
    assert_eq!(shop.incidents(), [Value::Null; 0]);
}

on_every_gateway!(a_trial_a_month_a_carry_over_a_hold_a_pack_a_package_and_a_refund);
