//! A PG that needs a name, a phone number or an e-mail address that the customer lacks.

use crate::support::*;

fn shop_with_a_bare_customer() -> Shop {
    let shop = Shop::open();
    shop.api
        .put("/v1/customers/c1", json!({ "name": "김민지" }))
        .ok();
    shop
}

#[test]
fn the_api_names_what_is_missing_before_any_call() {
    let shop = shop_with_a_bare_customer();
    assert_eq!(
        shop.order("rust")["buyer_details_needed"],
        json!(["phone", "email"])
    );
    assert_eq!(
        shop.order_at("toss", "sql")["buyer_details_needed"],
        json!([])
    );
    let order = shop.order("monthly");
    let key = shop.sandbox.issue_key("c1");
    for refused in [
        shop.charge(&order, &key),
        shop.api.post("/v1/customers/c1/card-checkout", json!({})),
    ] {
        assert_eq!(
            refused.problem(),
            "422 buyer_details_required customer.phone"
        );
    }
    assert_eq!(
        (
            shop.status(&order),
            shop.sandbox.calls("portone.charge").len()
        ),
        ("pending".into(), 0)
    );
    shop.customer("c1");
    assert_eq!(shop.charge(&order, &key).ok()["status"], "paid");
}

#[test]
fn the_page_asks_for_them_and_renewals_still_have_them_after_the_app_replaces_the_customer() {
    let shop = shop_with_a_bare_customer();
    let (buyer, order) = (Visitor::of(&shop), shop.order("monthly"));
    let page = text(&order["checkout_url"]);
    let (_, asked) = buyer.form(page, "offer");
    assert_eq!(
        asked.keys().collect::<Vec<_>>(),
        ["agreed", "email", "offer", "phone"]
    );
    let open =
        |phone, email| buyer.open_window(page, "card", &[("phone", phone), ("email", email)]);
    for (phone, email, named) in [
        ("010", "minji@example.com", "phone number"),
        ("010-1234-567", "minji@example.com", "phone number"),
        ("01000000000", "minji@naver", "e-mail"),
    ] {
        let answer = open(phone, email);
        assert!(text(&answer["problem"]).contains(named), "{answer}");
    }
    open("01000000000", "minji@example.con");
    assert_eq!(buyer.form(page, "offer").1["email"], "minji@example.con");
    let checkout = &open("01000000000", "minji@example.com")["checkout"];
    assert_eq!(
        checkout["customer"],
        json!({ "customerId": "c1", "fullName": "김민지", "phoneNumber": "01000000000", "email": "minji@example.com" })
    );
    let key = shop.sandbox.key_from(checkout, "pc");
    buyer.come_back(page, &format!("billingKey={key}"));
    assert_eq!(shop.status(&order), "paid");

    shop.api
        .put("/v1/customers/c1", json!({ "name": "김민지" }))
        .ok();
    shop.settle();
    assert_eq!(
        [
            shop.renew()["status"].clone(),
            shop.renew()["status"].clone()
        ],
        ["paid", "paid"]
    );
}

#[test]
fn staff_find_a_customer_by_what_they_typed_until_it_is_erased() {
    let shop = shop_with_a_bare_customer();
    let order = shop.order("rust");
    let typed = [
        ("phone", "+82 10-7654-3210"),
        ("email", "typed@example.com"),
    ];
    let window = Visitor::of(&shop).open_window(text(&order["checkout_url"]), "card", &typed);
    assert_eq!(window["checkout"]["customer"]["phoneNumber"], "01076543210");
    let staff = shop.operator("support");
    let found = staff.0.get("/console/search?q=010-7654-3210");
    assert!(
        staff
            .read(found.header("location"))
            .contains("typed@example.com")
    );
    shop.pass(days(2));
    let kept = || shop.db.count("customers WHERE typed_contact IS NOT NULL");
    assert_eq!(kept(), 1);
    shop.api
        .post("/v1/customers/c1/erase", json!({ "reason": "본인 요청" }))
        .ok();
    assert_eq!(kept(), 0);
}

#[test]
fn an_import_names_the_column_that_a_subscriber_s_renewals_would_lack() {
    let shop = shop_with_a_bare_customer();
    let row = with(
        &shop.old_subscriber("c1", "portone", 10).row(),
        json!({ "name": "" }),
    );
    let import = |row: &Value| shop.import(std::slice::from_ref(row));
    let (code, said) = import(&with(&row, json!({ "email": "" })));
    assert!(
        code == 1 && said.contains("line 2: email: is missing"),
        "{said}"
    );
    assert_eq!(import(&row).0, 0);
}

#[test]
fn a_renewal_that_cannot_be_booked_is_told_of_at_once_and_charged_once_that_is_mended() {
    let shop = Shop::open();
    shop.subscribe_by("portone");
    shop.api
        .put(
            "/v1/customers/c1",
            json!({ "name": "김민지", "email": "minji@example.com" }),
        )
        .ok();
    assert_eq!(shop.renew()["status"], "paid");
    shop.sandbox
        .assert_one_alert(&["cannot be booked", "phone", "c1"]);
    let (code, said) = shop.run("doctor", &[]);
    assert!(
        code == 1 && said.contains("1 cannot renew without the customer's `phone`"),
        "{said}"
    );

    let refused = shop.renew();
    assert_eq!(
        fields(&refused, ["status", "failure/code"]),
        json!(["failed", "gateway_error"])
    );
    for _ in 0..3 {
        shop.pass(minutes(61));
    }
    assert_eq!(shop.sandbox.alerts().len(), 2);
    shop.customer("c1");
    shop.pass(hours(2));
    shop.pass(minutes(10));
    assert_eq!((shop.takings(), shop.planned()), ((3, 117_000), (1, 1)));
    assert_eq!(shop.subscription()["status"], "active");
    assert!(
        shop.incidents()
            .iter()
            .all(|open| open["cause"] != "request_refused")
    );
}
