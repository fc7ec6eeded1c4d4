//! What support does to a subscription costs what its page said.

use crate::support::*;

const WHY: (&str, &str) = ("reason", "고객 요청");
const CUSTOMER: &str = "/console/customers/c1";

/// Confirms the action if its page says `words`, and gives the page that says how it went.
#[track_caller]
fn as_shown(
    shop: &Shop,
    support: &Visitor,
    action: &str,
    typed: &[(&str, &str)],
    words: &str,
) -> String {
    let (form, page) = support.review(CUSTOMER, action, typed);
    assert_has(main_of(&page.text), &[words]);
    let reply = support.send(form.unwrap(), &[]);
    shop.settle();
    support.read(reply.header("location"))
}

#[test]
fn a_change_of_plan_charges_the_difference_for_the_days_that_are_left() {
    let shop = shop_in_april();
    shop.join(json!({}));
    shop.go_to("04-16");
    let (support, before) = (shop.operator("support"), shop.takings().1);
    // 20,000 more a month, for 359 of its 720 hours, is 9,972.
    let page = as_shown(
        &shop,
        &support,
        "change_plan",
        &[("product_id", "plus")],
        "charged 9,972 KRW now",
    );
    assert_has(&page, &["The order is now paid"]);
    assert_eq!(
        (shop.takings().1 - before, shop.terms()),
        (9_972, "plus, then plus on 05-01 for 59000".to_owned())
    );
}

#[test]
fn a_hold_moves_the_ticket_and_the_next_charge_by_its_days() {
    let shop = shop_in_april();
    shop.join(json!({}));
    let (from, until) = (shop.date("04-10"), shop.date("04-17"));
    shop.operator("support").act(
        CUSTOMER,
        "hold",
        &[("hold_from", &from), ("until", &until), WHY],
    );
    shop.settle();
    assert_eq!(shop.tickets(), ["04-01..05-08 8/8"]);
    assert_eq!(shop.terms(), "monthly, then monthly on 05-08 for 39000");
}

#[test]
fn pay_now_reports_a_decline_and_then_the_payment() {
    let shop = shop_in_april();
    shop.subscribe_with(&shop.card("c1", "toss"), json!({}));
    shop.declines("toss", 2);
    shop.go_to("05-01");
    let support = shop.operator("support");
    for (outcome, taken) in [
        ("It was not paid", 39_000),
        ("Nothing is overdue now", 78_000),
    ] {
        assert_has(
            &as_shown(&shop, &support, "pay_now", &[WHY], "charged 39,000 KRW now"),
            &[outcome],
        );
        assert_eq!(shop.takings().1, taken);
    }
}

#[test]
fn a_resume_after_the_paid_period_charges_the_coupon_s_price() {
    let shop = shop_in_april();
    shop.join(json!({ "coupon": "HALF" }));
    shop.on_subscription("pause", json!({})).ok();
    shop.go_to("05-10");
    as_shown(
        &shop,
        &shop.operator("support"),
        "resume",
        &[WHY],
        "charged 19,500 KRW now",
    );
    shop.pass(minutes(5));
    assert_eq!(shop.takings(), (2, 39_000));
}
