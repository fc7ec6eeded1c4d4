//! The console does only what it has shown, and says what became of it.

use crate::support::*;

const WHY: (&str, &str) = ("reason", "고객 요청");
const CUSTOMER: &str = "/console/customers/c1";

fn page_of(order: &Value) -> String {
    format!("/console/orders/{}", id(order))
}

#[track_caller]
fn assert_says(html: &str, words: &[&str]) {
    assert_has(main_of(html), words);
}

#[test]
fn an_action_that_met_an_expired_login_is_reported_as_not_run() {
    let shop = Shop::open();
    shop.subscribe_by("toss");
    let support = shop.operator("support");
    let page = support.act(CUSTOMER, "adjust", &[("change", "1"), WHY]);
    let form = support.review(&page, "cancel", &[WHY]).0.unwrap();
    shop.pass(hours(9));
    let (target, fields) = support.form(support.send(form, &[]).header("location"), "password");
    let logged_in = support.send(
        (target, fields),
        &[("name", "support"), ("password", PASSWORD)],
    );
    let again = Visitor(support.0.with(
        "cookie",
        logged_in.header("set-cookie").split(';').next().unwrap(),
    ));
    let page = again.read(logged_in.header("location"));
    assert_says(&page, &["That was not run"]);
    assert!(!page.contains("done.") && shop.subscription()["next_charge"].is_object());
}

#[test]
fn a_refund_that_is_submitted_again_shows_the_first_and_is_not_made() {
    let shop = Shop::open();
    let (order, finance) = (shop.buy("rust"), shop.operator("finance"));
    let form = finance
        .review(&page_of(&order), "refund", &[("amount", "20,000"), WHY])
        .0
        .unwrap();
    let page = finance
        .send(form.clone(), &[])
        .header("location")
        .to_owned();
    shop.settle();
    assert_says(&finance.read(&page), &["20,000 KRW has been refunded"]);
    assert_says(
        &finance.send(form, &[("once", "another")]).text,
        &[
            "20,000 KRW was refunded already",
            "This would be a second refund",
        ],
    );
    shop.settle();
    assert_eq!(shop.sandbox.returned(&order), 20_000);
}

#[test]
fn what_was_only_requested_or_came_to_nothing_is_not_called_done() {
    let shop = Shop::open();
    let (order, finance) = (shop.buy("rust"), shop.operator("finance"));
    shop.sandbox
        .fault_with("portone.cancel", "decline", json!({ "times": 9 }));
    shop.refund(&order, json!({})).ok();
    shop.settle();
    let page = finance.act("/console/incidents", "retry_refund", &[]);
    shop.settle();
    assert_says(&finance.read(&page), &["100,000 KRW has not been refunded"]);
    assert_says(
        &finance.read(&finance.act("/console/settlements", "settle", &[])),
        &["Nothing was due"],
    );
}

#[test]
fn a_refund_ends_access_only_to_the_item_that_was_chosen() {
    let shop = Shop::open();
    let both = json!({ "items": [{ "product_id": "rust" }, { "product_id": "sql" }] });
    let (order, finance) = (shop.buy_with("rust", both), shop.operator("finance"));
    let typed = [("amount", "10000"), ("end_access", "yes"), WHY];
    assert_eq!(
        finance.try_to(&page_of(&order), "refund", &typed).status,
        422
    );
    finance.act(
        &page_of(&order),
        "refund",
        &[&typed[..], &[("product_id", "sql")]].concat(),
    );
    shop.settle();
    let mut kept = shop.held("enrollments");
    kept.retain(|enrollment| enrollment["status"] == "active");
    assert_eq!(
        (each(&kept, "product_id"), shop.sandbox.returned(&order)),
        (json!(["rust"]), 10_000)
    );
}

#[test]
fn a_mistaken_extension_can_be_taken_back_and_what_was_sold_cannot() {
    let shop = shop_in_april();
    shop.join(json!({}));
    let support = shop.operator("support");
    let move_to = |day: String| {
        support
            .try_to(
                CUSTOMER,
                "extend",
                &[("valid_until", &format!("{day}T15:00")), WHY],
            )
            .status
    };
    assert_eq!(
        [
            "2072-05-10".to_owned(),
            shop.date("05-10"),
            shop.date("04-20")
        ]
        .map(move_to),
        [303, 303, 422]
    );
    assert_eq!(shop.tickets(), ["04-01..05-10 8/8"]);
}

#[test]
fn an_older_tab_cannot_undo_an_edit_and_a_default_scope_follows_its_subject() {
    let shop = Shop::open();
    let (admin, page) = (
        shop.operator("admin"),
        "/console/actions/save_product?id=rust",
    );
    let older = admin.form(page, "/save_product\"");
    admin.act(
        page,
        "save_product",
        &[("price", "120000"), ("subject", "코딩")],
    );
    assert_eq!(admin.send(older, &[("name", "새 이름")]).status, 409);
    assert_eq!(
        fields(&shop.api.get("/v1/products/rust").ok(), ["price", "scope"]),
        json!([120_000, "코딩"])
    );
}

#[test]
fn the_overview_s_figures_lead_to_lists_that_add_up_to_them() {
    let shop = Shop::open();
    shop.refund(&shop.buy("rust"), json!({ "amount": 7_000 }))
        .ok();
    shop.sandbox
        .pay_with(&shop.order("sql"), json!({ "totalAmount": 1_000 }));
    shop.settle();
    let viewer = shop.operator("viewer");
    for (list, total) in [
        ("/console/payments", "100,000 KRW"),
        ("/console/refunds", "7,000 KRW"),
    ] {
        assert_says(&viewer.read("/console"), &[list, total]);
        let page = viewer.read(list);
        assert_eq!(
            (
                page.matches(total).count(),
                page.matches("href=\"/console/orders/").count()
            ),
            (2, 1),
            "{list}"
        );
    }
}

#[test]
fn a_refund_that_was_refused_is_not_logged_as_a_refund() {
    let shop = Shop::build()
        .set("console.support_refund_cap", "30000")
        .open();
    let order = shop.buy("rust");
    let support = shop.operator("support");
    let (form, _) = support.review(&page_of(&order), "refund", &[("amount", "20000"), WHY]);
    shop.operator("finance")
        .act(&page_of(&order), "refund", &[("amount", "40000"), WHY]);
    assert_eq!(support.send(form.unwrap(), &[]).status, 409);
    assert_eq!(
        shop.db.column(
            "SELECT actor || ' ' || action FROM audit_log WHERE action LIKE 'refu%' ORDER BY id"
        ),
        ["operator:finance refund", "operator:support refused"]
    );
}

#[test]
fn a_subscription_whose_card_was_erased_is_not_revived() {
    let shop = Shop::open();
    shop.subscribe_by("toss");
    let support = shop.operator("support");
    for action in ["cancel", "erase"] {
        support.act(CUSTOMER, action, &[WHY]);
    }
    shop.settle();
    assert_eq!(shop.on_subscription("undo-cancel", json!({})).status, 409);
    assert!(shop.subscription()["next_charge"].is_null());
}

#[test]
fn the_desk_finds_a_person_by_name_and_takes_their_cash() {
    let shop = Shop::open();
    let support = shop.operator("support");
    let customer = support.act(
        "/console/search?q=nobody",
        "save_customer",
        &[("name", "김하늘"), ("phone", "010-1234-9876")],
    );
    for text in ["김하", "하늘", "김 하늘", "9876"] {
        let query = serde_urlencoded::to_string([("q", text)]).unwrap();
        assert!(
            customer.starts_with(
                support
                    .0
                    .get(&format!("/console/search?{query}"))
                    .header("location")
            ),
            "{text}"
        );
    }
    shop.api
        .put("/v1/coupons/NEW10", json!({ "percent_off": 10 }))
        .ok();
    for (coupon, words) in [
        ("NEW1O", "없는 쿠폰입니다"),
        ("NEW10", "45,000원의 결제 대기 주문"),
    ] {
        let typed = [("product_id", "sql"), ("coupon", coupon)];
        assert_has(
            &support
                .in_korean()
                .review(&customer, "make_order", &typed)
                .1
                .text,
            &[words],
        );
    }
    let order = support.act(&customer, "make_order", &[("product_id", "sql")]);
    let too_much = [
        ("amount", "500,000"),
        ("method", "cash"),
        ("reference", "데스크 1"),
        WHY,
    ];
    assert_eq!(
        support
            .review(&order, "offline_payment", &too_much)
            .1
            .status,
        409
    );
    let paid = support.act(
        &order,
        "offline_payment",
        &[
            ("amount", "50,000"),
            ("method", "cash"),
            ("reference", "데스크 1"),
            WHY,
        ],
    );
    assert_says(&support.read(&paid), &["The order is now paid", "김하늘"]);
    assert_eq!(shop.db.balances()[0], "cash 50000");
    assert_has(
        &support.read(&support.act(&order, "refund_by_policy", &[])),
        &["pay it back yourself, and record that on its incident"],
    );
}

#[test]
fn a_double_click_does_it_once_and_says_so() {
    let shop = shop_in_april();
    shop.join(json!({}));
    let support = shop.operator("support");
    let form = support
        .review(CUSTOMER, "adjust", &[("change", "2"), WHY])
        .0
        .unwrap();
    let [_, second] = [(); 2].map(|()| support.send(form.clone(), &[]));
    assert_says(
        &support.read(second.header("location")),
        &["was not run again"],
    );
    assert_eq!(shop.tickets(), ["04-01..05-01 10/10"]);

    let form = support.form(
        &support.action_page("/console/orders", "save_customer"),
        "name=\"new_id\"",
    );
    assert_eq!(
        [(); 2].map(|()| support.send(form.clone(), &[("name", "김하늘")]).status),
        [303, 409]
    );
}

#[test]
fn of_two_operators_who_confirm_the_same_refund_together_one_makes_it() {
    let shop = Shop::open();
    let (order, operators) = (
        shop.buy("rust"),
        ["finance", "admin"].map(|role| shop.operator(role)),
    );
    let forms = operators.each_ref().map(|operator| {
        operator
            .review(&page_of(&order), "refund", &[("amount", "20000"), WHY])
            .0
            .unwrap()
    });
    at_once(2, |n| operators[n].send(forms[n].clone(), &[]).status);
    shop.settle();
    assert_eq!(shop.sandbox.returned(&order), 20_000);
}

#[test]
fn a_change_of_kind_lists_what_the_product_loses() {
    let shop = Shop::open();
    shop.product(
        "pack",
        json!({ "kind": "lesson_pack", "price": 9_000, "lessons": 10, "valid_days": 90 }),
    );
    let (_, page) = shop.operator("admin").review(
        "/console/actions/save_product?id=pack&kind=course",
        "save_product",
        &[],
    );
    assert_says(&page.text, &["Lessons: 10 → none", "Refund policy: "]);
}

#[test]
fn free_days_that_are_used_are_not_taken_out_of_a_paid_extension() {
    let shop = shop_in_april();
    for (name, kind, days) in [("rust", "course", 10), ("more", "extension", 30)] {
        shop.product(
            name,
            json!({ "kind": kind, "price": 9_000, "valid_days": days, "subject": "rust" }),
        );
    }
    shop.buy("rust");
    let path = format!(
        "/v1/entitlements/{}/extend",
        id(&shop.held("enrollments")[0])
    );
    let move_to = |day| {
        shop.api
            .post(
                &path,
                json!({ "valid_until": shop.noon_on(day), "reason": "정정" }),
            )
            .status
    };
    assert_eq!(move_to("04-21"), 200);
    shop.buy("more");
    shop.go_to("04-25");
    assert_eq!(move_to("05-12"), 422);
}

#[test]
fn what_would_be_refused_is_refused_before_it_is_promised() {
    let shop = Shop::build()
        .set("console.support_refund_cap", "30000")
        .open();
    shop.product(
        "class",
        json!({ "kind": "course", "price": 50_000, "capacity": 1 }),
    );
    let order = shop.try_order("class", json!({ "customer_id": "c2" })).ok();
    let paid = json!({ "amount": 50_000, "method": "cash", "reference": "1", "reason": "데스크" });
    shop.on_order(&order, "offline-payment", paid).ok();
    shop.refund(&order, json!({ "amount": 5_000 })).ok();
    shop.subscribe_by("toss");
    let (support, order_page) = (
        shop.operator("support"),
        format!("/console/orders/{}", id(&order)),
    );
    let admin = shop.operator("admin").in_korean();
    assert!(admin.read("/console/products").contains("정원 1 / 1"));
    for (operator, page, action, typed) in [
        (
            &admin,
            "/console/customers/c1",
            "make_order",
            &[("product_id", "class")][..],
        ),
        (&admin, "/console/customers/c1", "erase", &[WHY]),
        (&support, &order_page, "refund", &[("amount", "40000"), WHY]),
    ] {
        assert_eq!(
            operator.review(page, action, typed).1.status,
            409,
            "{action}"
        );
    }
    let retry = admin.read(&admin.action_page("/console/incidents", "retry_refund"));
    assert!(!retry.contains("환불을 다시 요청합니다"), "{retry}");

    // A preview closes no order and takes no seat.
    shop.product(
        "class",
        json!({ "kind": "course", "price": 50_000, "capacity": 2 }),
    );
    let open = shop.order("class");
    assert_eq!(
        admin
            .review(
                "/console/customers/c1",
                "make_order",
                &[("product_id", "class")]
            )
            .1
            .status,
        200
    );
    assert_eq!(
        (shop.status(&open).as_str(), shop.db.count("seats")),
        ("pending", 2)
    );
}

#[test]
fn a_new_end_is_previewed_in_days_of_the_calendar() {
    let shop = Shop::open();
    shop.product(
        "class",
        json!({ "kind": "course", "price": 50_000, "valid_days": 60 }),
    );
    shop.buy("class");
    let end: hanbeon::Timestamp = text(&shop.held_by("c1", "enrollments")[0]["valid_until"])
        .parse()
        .unwrap();
    let later = (end + days(9) + hours(9))
        .format("%Y-%m-%dT%H:%M")
        .to_string();
    let (_, preview) = shop.operator("admin").in_korean().review(
        "/console/customers/c1",
        "extend",
        &[("valid_until", &later), WHY],
    );
    assert!(preview.text.contains("(+9일)"), "{}", preview.text);
}
