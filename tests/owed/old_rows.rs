//! Rows of 0.1 get their history by a migration. Release 0.1 wrote `fixtures/stories/0.1`, and its
//! clock stands in April 2100. Each customer has one story, from the 1st of that month:
//!
//! | Customer | What they did |
//! |---|---|
//! | `imported` | Was imported at 33,000, and upgraded to `plus` |
//! | `coupon` | Subscribed at half price, upgraded to `plus` and then to `max`, and took 8 lessons on the first upgrade |
//! | `orphan` | Subscribed, upgraded, and had the period refunded |
//! | `package` | Subscribed, and bought `half-year` |
//! | `twice` | The same a month earlier, so April was paid for twice |
//! | `extended` | Bought a month in February, took 2 lessons, was given 3, and extended it after it had expired |
//!
//! Afterwards `monthly` was made tax-free.

use hanbeon::Timestamp;

use crate::support::*;

#[test]
fn the_rows_of_0_1_get_their_history_and_what_is_wrong_in_them_becomes_an_incident() {
    let shop = Shop::build().prepare();
    shop.load_fixture("stories/0.1");
    // The fixture's clock has run on since it was written, so it is put back.
    let april: Timestamp = "2100-04-02T12:00:00+09:00".parse().unwrap();
    shop.db.run(&format!(
        "UPDATE settings SET value = '{}' WHERE name = 'clock_offset_ms'",
        (april - shop.now()).num_milliseconds()
    ));
    shop.restart();
    shop.pass_until(april + seconds(30));

    let subscription = |customer| shop.held_by(customer, "subscriptions").pop().unwrap();
    let terms = |customer| {
        fields(
            &subscription(customer),
            ["product_id", "next_charge/amount"],
        )
    };
    let revoke = |ticket: &Value| {
        shop.api
            .post(
                &format!("/v1/entitlements/{}/revoke", id(ticket)),
                json!({ "reason": "요청" }),
            )
            .ok()
    };
    let order_of = |ticket: &Value| json!({ "id": ticket["order_id"] });

    revoke(&shop.held_by("imported", "tickets")[1]);
    assert_eq!(terms("imported"), json!(["monthly", 33_000]));

    let tickets = shop.held_by("coupon", "tickets");
    assert_eq!(
        fields(
            &shop.quote(&order_of(&tickets[0])),
            ["amount", "linked/0/amount", "linked/1/amount"]
        ),
        json!([14_625, 15_000, 30_000])
    );
    revoke(&tickets[2]);
    assert_eq!(subscription("coupon")["product_id"], "plus");
    revoke(&tickets[1]);
    assert_eq!(terms("coupon"), json!(["monthly", 19_500]));

    assert_eq!(day(&subscription("package")["next_charge"]["at"]), "11-01");
    let renewal = shop
        .api
        .list("/v1/orders?customer_id=package&status=scheduled")
        .pop()
        .unwrap();
    assert_eq!(
        (
            day(&renewal["due_at"]).as_str(),
            &renewal["tax_free_amount"]
        ),
        ("11-01", &json!(39_000))
    );

    let extended = &shop.held_by("extended", "tickets")[0];
    assert_eq!(
        fields(extended, ["status", "lessons_left"]),
        json!(["active", 9])
    );
    assert_eq!(
        shop.refund(&order_of(extended), json!({})).problem(),
        "409 nothing_to_refund"
    );

    let mut incidents: Vec<_> = shop
        .incidents()
        .iter()
        .map(|incident| {
            let order = shop.get(&json!({ "id": incident["order_id"] }));
            format!(
                "{} {} {}",
                text(&incident["cause"]),
                text(&order["customer_id"]),
                text(&order["type"])
            )
        })
        .collect();
    incidents.sort();
    assert_eq!(
        incidents,
        ["access_orphaned orphan upgrade", "paid_twice twice billing"]
    );
    let page = shop
        .operator("viewer")
        .in_korean()
        .read("/console/incidents");
    assert!(
        page.contains("이용 기간이 겹칩니다")
            && page.contains("이 주문의 이용 권한은 남아 있습니다"),
        "{page}"
    );
}
