//! The console's buttons, pressed on the pages that show them.

use crate::support::*;

const WHY: (&str, &str) = ("reason", "고객 요청");
const INCIDENTS: &str = "/console/incidents";

fn page_of(order: &Value) -> String {
    format!("/console/orders/{}", id(order))
}

fn in_seoul(time: hanbeon::Timestamp) -> String {
    (time + hours(9)).format("%Y-%m-%dT%H:%M").to_string()
}

#[test]
fn support_s_cap_is_on_all_of_an_order_s_manual_refunds_together() {
    let shop = Shop::build()
        .set("console.support_refund_cap", "30000")
        .open();
    let (order, support, finance) = (
        shop.buy("rust"),
        shop.operator("support"),
        shop.operator("finance"),
    );
    let refund = |operator: &Visitor, amount| {
        operator
            .try_to(&page_of(&order), "refund", &[("amount", amount), WHY])
            .status
    };
    let statuses = at_once(3, |_| refund(&support, "20000"));
    assert_eq!(
        (
            statuses.iter().filter(|&&status| status == 303).count(),
            refund(&support, "20000"),
            refund(&support, "10000"),
            refund(&finance, "40000")
        ),
        (1, 409, 303, 303)
    );
    shop.settle();
    support.act(&page_of(&order), "refund_by_policy", &[]);
    shop.settle();
    assert_eq!(shop.sandbox.returned(&order), 100_000);
}

#[test]
fn a_held_payment_is_granted_or_refunded_from_the_queue() {
    let shop = Shop::build()
        .faulty("processor_fails")
        .set("on_error", "hold")
        .open();
    shop.product("odd", json!({ "kind": "faulty", "price": 7_000 }));
    let orders = ["c1", "c2"].map(|customer| {
        shop.pay(
            &shop
                .try_order("odd", json!({ "customer_id": customer }))
                .ok(),
        )
    });
    let support = shop.operator("support");
    support.act(&page_of(&orders[0]), "refund_held", &[WHY]);
    shop.pass(hours(3));
    shop.redeploy(Shop::build().faulty("none"));
    support.act(INCIDENTS, "retry_grant", &[]);
    assert_eq!(
        orders.each_ref().map(|order| shop.status(order)),
        ["refunded (grant_failed)", "paid"]
    );
    assert_eq!((shop.takings(), shop.incidents().len()), ((2, 7_000), 0));
}

#[test]
fn a_refund_of_a_desk_s_payment_is_withdrawn_or_paid_by_transfer_and_never_retried() {
    let shop = Shop::open();
    let (order, finance) = (shop.order("rust"), shop.operator("finance"));
    finance.act(
        &page_of(&order),
        "offline_payment",
        &[
            ("amount", "100000"),
            ("method", "transfer"),
            ("reference", "신한 1"),
            WHY,
        ],
    );
    for (action, typed) in [
        ("withdraw_refund", WHY),
        ("record_transfer", ("reference", "신한 2")),
    ] {
        finance.act(&page_of(&order), "refund_by_policy", &[]);
        shop.settle();
        assert_eq!(finance.try_to(INCIDENTS, "retry_refund", &[]).status, 409);
        finance.act(INCIDENTS, action, &[typed]);
    }
    assert_eq!(
        (
            each(&shop.refunds(&order), "status"),
            shop.incidents().len()
        ),
        (json!(["failed", "succeeded"]), 0)
    );
}

#[test]
fn a_stuck_order_is_synced_or_failed_and_a_refused_notice_is_sent_again() {
    let shop = Shop::build().set("notices.optional", "['paid']").open();
    let ([lost, stuck], support) = (
        ["rust", "sql"].map(|product| shop.order_at("toss", product)),
        shop.operator("support"),
    );
    shop.sandbox.lose_all_webhooks();
    shop.sandbox
        .fault_with("toss.get", "drop_request", json!({ "times": 4 }));
    shop.sandbox.fault_with(
        "toss.confirm",
        "drop_request",
        json!({ "order_id": stuck["id"], "times": 9 }),
    );
    shop.sandbox
        .fault_with("solapi.send", "respond", json!({ "status": 401 }));
    shop.pay(&stuck);
    support.act(
        &page_of(&stuck),
        "fail_order",
        &[("reference", "CS-7"), WHY],
    );
    assert!(
        support
            .read(&page_of(&stuck))
            .contains("the result is unknown")
    );
    shop.pay(&lost);
    shop.sandbox.mend();
    shop.sandbox
        .fault_with("solapi.send", "respond", json!({ "status": 401 }));
    support.act(&page_of(&lost), "sync", &[]);
    shop.settle();
    assert_eq!(
        (
            shop.status(&stuck),
            shop.status(&lost),
            shop.messages().len()
        ),
        ("failed (not_charged)".into(), "paid".into(), 0)
    );
    support.act(INCIDENTS, "resend", &[]);
    shop.settle();
    assert_eq!(shop.messages().len(), 1);
}

#[test]
fn a_customer_s_page_has_the_support_actions() {
    let shop = Shop::open();
    shop.subscribe_by("toss");
    let (support, later) = (shop.operator("support"), in_seoul(shop.now() + days(60)));
    let act = |action, typed: &[(&str, &str)]| {
        support.act("/console/customers/c1", action, &[typed, &[WHY]].concat());
        shop.settle();
    };
    act("adjust", &[("change", "-3")]);
    act("extend", &[("valid_until", &later)]);
    act("move_billing_date", &[("at", &later)]);
    assert_eq!(
        (
            &shop.held("tickets")[0]["lessons_left"],
            in_seoul(time(&shop.renewal()["due_at"]))
        ),
        (&json!(5), later.clone())
    );
    for (action, is_charged) in [
        ("pause", false),
        ("resume", true),
        ("cancel", false),
        ("undo_cancel", true),
    ] {
        act(action, &[]);
        assert_eq!(
            shop.subscription()["next_charge"].is_object(),
            is_charged,
            "{action}"
        );
    }
    act("revoke", &[]);
    act("give", &[("product_id", "rust")]);
    shop.buy_with("trial", json!({ "lesson_at": shop.now() + days(1) }));
    act("move_booking", &[("lesson_at", &later)]);
    act("erase", &[]);
    assert_eq!(
        (shop.statuses("subscriptions"), shop.statuses("enrollments")),
        (json!(["canceled"]), json!(["active"]))
    );
    assert_eq!(
        (
            in_seoul(time(&shop.held("bookings")[0]["lesson_at"])),
            &shop.api.get("/v1/customers/c1").ok()["name"]
        ),
        (later, &Value::Null)
    );
}

#[test]
fn editing_a_product_or_a_coupon_keeps_what_was_not_touched() {
    let shop = Shop::open();
    let admin = shop.operator("admin");
    admin.act(
        "/console/products",
        "save_product",
        &[
            ("new_id", "go"),
            ("name", "Go"),
            ("price", "9000"),
            ("valid_days", "30"),
        ],
    );
    shop.api
        .put(
            "/v1/coupons/A",
            json!({
                "percent_off": 10,
                "product_ids": ["go", "rust"],
                "expires_at": "2030-01-01T00:00:00Z",
            }),
        )
        .ok();
    for (kind, id, field) in [("products", "go", "price"), ("coupons", "A", "periods")] {
        let read = || shop.api.get(&format!("/v1/{kind}/{id}")).ok();
        let before = read();
        let action = format!("save_{}", kind.trim_end_matches('s'));
        admin.act(
            &format!("/console/actions/{action}?id={id}"),
            &action,
            &[(field, "500")],
        );
        let mut expected = with(&before, json!({ field: 500 }));
        if kind == "products" {
            expected["current_price"] = json!(500);
        }
        assert_eq!(read(), expected);
    }
    for (id, price, why) in [("x", "-1", "Must be from 0"), ("rust", "1", "Is taken")] {
        let refused = admin.try_to(
            "/console/products",
            "save_product",
            &[("new_id", id), ("name", "X"), ("price", price)],
        );
        assert_eq!(refused.status, 422);
        assert_has(main_of(&refused.text), &[why, "value=\"X\""]);
    }
}

#[test]
fn finance_reconciles_settles_and_records_a_transfer() {
    let shop = Shop::open();
    shop.pass_until_monday();
    shop.seller("kim", 1_000_000, false);
    shop.sell("portone", "kim");
    shop.sandbox
        .on_payment(&shop.sell("portone", "rust"), "tamper", json!({}));
    let day = shop.today().to_string();
    shop.pass(days(2));
    let (finance, support) = (shop.operator("finance"), shop.operator("support"));
    finance.act("/console/reconciliation", "reconcile", &[("day", &day)]);
    let csrf = &support.form("/console", "log_out").1["csrf"];
    assert_eq!(
        support
            .post(
                "/console/actions/resolve",
                &[
                    ("csrf", csrf),
                    ("id", id(&shop.incidents()[0])),
                    ("note", "x")
                ]
            )
            .status,
        403
    );
    finance.act(INCIDENTS, "resolve", &[("note", "확인함")]);
    finance.act("/console/settlements", "settle", &[]);
    let sheet = finance.act("/console/settlements", "export_sheet", &[]);
    assert!(
        finance
            .read(&format!("{}/file", sheet.split('?').next().unwrap()))
            .contains(",975000,")
    );
    let statement = format!("/console/settlements/{}", id(&shop.statements("kim")[0]));
    finance.act(&statement, "retry_statement", &[WHY]);
    finance.act(&statement, "pay_statement", &[("reference", "0412")]);
    assert_eq!(
        (shop.db.balances()[0].as_str(), shop.incidents().len()),
        ("bank -975000", 0)
    );
}

#[test]
fn an_operator_changes_their_password_and_logs_out() {
    let shop = Shop::open();
    let (viewer, admin) = (shop.operator("viewer"), shop.operator("admin"));
    let change = |old, new| {
        viewer
            .try_to(
                "/console/account",
                "change_password",
                &[
                    ("password", old),
                    ("new_password", new),
                    ("new_password_again", new),
                ],
            )
            .status
    };
    assert_eq!(
        [
            change("wrong", "another long password"),
            change(PASSWORD, "short"),
            change(PASSWORD, "another long password")
        ],
        [422, 422, 303]
    );
    assert_eq!(
        [PASSWORD, "another long password"]
            .map(|password| viewer.log_in("viewer", password).status),
        [403, 303]
    );
    admin.submit("/console", "log_out", &[]);
    assert_eq!(
        [viewer, admin].map(|operator| operator.0.get("/console").status),
        [303; 2]
    );
}

#[test]
fn support_cannot_send_a_stalled_refund_to_another_account() {
    let shop = Shop::open();
    let order = shop.pay(
        &shop
            .try_order("sql", json!({ "method": "virtual_account" }))
            .ok(),
    );
    shop.sandbox.on_payment(&order, "deposit", json!({}));
    shop.sandbox.fault("portone.cancel", "decline");
    shop.refund(
        &order,
        json!({ "bank_account": { "bank": "088", "number": ACCOUNT_NUMBER, "holder": "테스트" } }),
    )
    .ok();
    shop.settle();
    let redirect = |role| {
        shop.operator(role)
            .try_to(
                INCIDENTS,
                "retry_refund",
                &[("bank", "004"), ("number", "123456789"), ("holder", "다른")],
            )
            .status
    };
    assert_eq!(["support", "finance"].map(redirect), [409, 303]);
    assert_eq!(
        shop.db
            .column("SELECT actor FROM timeline WHERE kind = 'refund_account_set'"),
        ["operator:finance"]
    );
}
