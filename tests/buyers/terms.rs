//! The business's details, an order's terms, the agreement to them, and the result.

use super::{assert_reads, with_children};
use crate::support::*;

fn checkout(shop: &Shop, product: &str, more: Value) -> String {
    let order = shop.try_order(product, more).ok();
    Visitor::of(shop)
        .in_korean()
        .read(text(&order["checkout_url"]))
}

#[test]
fn every_page_says_who_the_business_is() {
    let shop = Shop::build().with_business().open();
    let (order, paid, buyer) = (
        shop.order("sql"),
        shop.buy("rust"),
        shop.in_portal("c1").in_korean(),
    );
    let pages = [
        text(&order["checkout_url"]),
        &format!("{}/return", text(&order["checkout_url"])),
        text(&paid["checkout_url"]),
        "/portal",
        "/portal/statement",
        "/portal/orders/none",
        "/pay/wrong",
    ];
    for page in pages {
        let html = buyer.0.get(page.trim_start_matches(&shop.api.url)).text;
        assert_reads(
            &html,
            &[
                "고객센터",
                "이용약관",
                "개인정보처리방침",
                "상호: 한번 어학원",
                "대표자: 예시",
                "123-45-67891",
                "02-000-0000",
            ],
        );
    }
}

#[test]
fn a_package_shows_whom_it_is_for_its_lessons_its_dates_and_its_refunds() {
    let shop = shop_in_april();
    with_children(&shop);
    assert_reads(
        &checkout(&shop, "package", json!({ "learner_id": "first" })),
        &[
            "수강생 서준",
            "매월 2회씩 3개월, 모두 6회",
            "4월 1일부터",
            "7월 1일까지",
            "4월 8일까지)에 수업을 듣지 않았다면 90,000원 전액",
            "1회당 15,000원씩",
        ],
    );
    let class = json!({ "kind": "course", "price": 600_000, "valid_days": 60, "refund_policy": "tuition", "starts_at": shop.noon_on("05-01") });
    shop.product("class", class);
    assert_reads(
        &checkout(&shop, "class rust", json!({})),
        &[
            "5월 1일부터",
            "6월 30일까지",
            "600,000원 전액",
            "200,000원",
            "150,000원",
            "한 달에 300,000원씩",
            "기한 없음",
            "10% 미만이면 100,000원 전액",
        ],
    );
}

#[test]
fn a_subscription_shows_each_coming_amount_and_date() {
    let shop = shop_in_april();
    assert_reads(
        &checkout(&shop, "monthly", json!({ "coupon": "HALF" })),
        &[
            "합계 19,500원",
            "결제할 때마다 8회",
            "5월 1일까지(마지막 날은 시작한 시각까지)",
            "5월 1일에 시작해",
            "9월 1일에 끝나는 5번의 결제는 쿠폰이 적용되어 매월 19,500원",
            "10월 1일부터 매월 39,000원",
            "‘구독 해지’",
        ],
    );
    shop.product("tried", json!({ "kind": "subscription", "price": 30_000, "lessons": 4, "trial_days": 10, "trial_lessons": 2 }));
    assert_reads(
        &checkout(&shop, "tried", json!({ "coupon": "HALF" })),
        &[
            "무료 체험 -30,000원",
            "체험 2회",
            "4월 11일까지",
            "4월 11일에 시작해",
            "9월 11일에 끝나는 6번",
            "15,000원",
            "10월 11일부터 매월 30,000원",
            "동의하지 않으시면 결제 없이 구독이 끝납니다",
            "15,000원 전액",
            "1회당 3,750원씩",
        ],
    );
}

#[test]
fn no_window_opens_without_the_box_and_the_terms_are_kept_as_they_were_shown() {
    let shop = shop_in_april();
    let (order, buyer) = (
        shop.try_order("package", json!({ "expires_at": shop.noon_on("04-20") }))
            .ok(),
        Visitor::of(&shop).in_korean(),
    );
    let page = text(&order["checkout_url"]);
    assert!(
        buyer
            .read(page)
            .contains(r#"<input type="checkbox" name="agreed" value="#)
            && !buyer.read(page).contains(r#"" checked>위의"#)
    );
    let yesterdays = buyer.form(page, "agreed").1["agreed"].clone();
    shop.go_to("04-02");
    for version in ["", &yesterdays] {
        let refused = buyer.open_window(page, "card", &[("agreed", version)]);
        assert_eq!(
            fields(&refused, ["field", "checkout"]),
            json!(["agreed", null])
        );
    }
    assert!(buyer.open_window(page, "card", &[])["checkout"].is_object());
    shop.go_to("04-03");
    shop.sandbox.pay(&order);
    assert_reads(
        &buyer.read(page),
        &[
            "결제가 완료되었습니다",
            "4월 3일부터",
            "계약 내용",
            "동의 일시",
            "4. 2. 13:00",
            "4월 3일부터",
            "4월 10일까지)에",
            "인쇄",
        ],
    );
    let kept = shop
        .api
        .get(&format!("/v1/orders/{}/terms", id(&order)))
        .ok();
    assert_eq!(
        (day(&kept["agreed_at"]).as_str(), &kept["recorded_by"]),
        ("04-02", &json!("buyer"))
    );
    assert!(kept["terms"].to_string().contains("4월 2일부터"), "{kept}");
}

#[test]
fn a_merchants_own_page_records_the_same() {
    let shop = shop_in_april();
    let order = shop.order("rust");
    let (path, browser) = (
        format!("/v1/orders/{}", id(&order)),
        Http::new(&shop.api.url).bearer(text(&order["client_token"])),
    );
    let shown = browser.get(&format!("{path}/terms?language=en")).ok();
    assert_eq!(
        fields(&shown, ["agreed_at", "terms/items/0/amount"]),
        json!([null, 100_000])
    );
    let agree = |language| {
        browser.post(
            &format!("{path}/agreement"),
            json!({ "version": shown["version"], "language": language }),
        )
    };
    assert_eq!(agree("ko").problem(), "409 terms_changed");
    let agreed = agree("en").ok();
    shop.pay(&order);
    assert_eq!(agree("en").ok(), agreed);
    let late = shop.on_order(&shop.buy("sql"), "agreement", json!({ "version": "x" }));
    assert_eq!(late.problem(), "409 order_closed");
}

#[test]
fn the_checkout_takes_a_number_for_a_cash_receipt() {
    let shop = Shop::build().set("cash_receipts.route", "inicis").open();
    let (order, buyer) = (shop.order("sql"), Visitor::of(&shop));
    let open = |number| {
        buyer.open_window(
            text(&order["checkout_url"]),
            "transfer",
            &[("purpose", "personal"), ("number", number)],
        )
    };
    assert_eq!(open("010")["field"], "number");
    shop.sandbox.pay(&open(RECEIPT_NUMBER));
    // Whoever was passed the link cannot send the receipt to themselves.
    let entered = Http::new(&text(&order["checkout_url"]).replace("/pay/", "/portal/")).get("");
    let cookie = entered.header("set-cookie").split(';').next().unwrap();
    let (page, other) = (
        format!("/portal/orders/{}/cash-receipt", id(&order)),
        [("purpose", "personal"), ("number", "01099998888")],
    );
    assert_eq!(
        Visitor(buyer.0.clone().with("cookie", cookie))
            .post(&page, &other)
            .status,
        404
    );
    shop.pass(minutes(11));
    assert_eq!(
        shop.standing_receipts(),
        [(RECEIPT_NUMBER.to_owned(), 50_000, 0)]
    );
}

#[test]
fn a_declined_first_charge_leads_to_the_same_order_again() {
    let shop = shop_in_april();
    let order = shop
        .try_order(
            "monthly",
            json!({ "coupon": "HALF", "reference": "app-7", "gateway": "toss" }),
        )
        .ok();
    shop.declines("toss", 1);
    shop.charge_to(&order, &shop.card("c1", "toss")).ok();
    let buyer = Visitor::of(&shop).in_korean();
    let [next, again] = [(); 2].map(|()| {
        buyer
            .submit(text(&order["checkout_url"]), "/again", &[])
            .header("location")
            .to_owned()
    });
    assert_eq!(next, again);
    assert_reads(&buyer.read(&next), &["19,500원 결제하기"]);
    assert_eq!(
        each(&shop.api.list("/v1/orders?status=pending"), "reference"),
        json!(["app-7"])
    );
}

#[test]
fn the_result_leads_to_that_purchase_in_the_portal_and_to_no_other() {
    let shop = shop_in_april();
    let (other, order) = (shop.buy("rust"), shop.join(json!({})));
    let result = Visitor::of(&shop)
        .in_korean()
        .read(text(&order["checkout_url"]));
    assert_reads(&result, &["다음 결제", "5월 1일", "39,000원", "결제 관리"]);
    let enter = |order: &Value| {
        Http::new(&text(&order["checkout_url"]).replace("/pay/", "/portal/")).get("")
    };
    assert!(result.contains("/portal/co."));
    assert_eq!(enter(&shop.order("sql")).status, 404);
    let entered = enter(&order);
    let holder = Visitor(Visitor::of(&shop).0.with(
        "cookie",
        entered.header("set-cookie").split(';').next().unwrap(),
    ));
    assert!(!holder.read("/portal").contains("rust"));
    let subscription = format!("/portal/subscriptions/{}", text(&order["subscription_id"]));
    let closed = [
        holder.0.get(&format!("/portal/orders/{}", id(&other))),
        holder.0.get("/portal/statement"),
        holder.0.get(&format!("{subscription}/card")),
        holder.0.get(&format!("{subscription}/plan")),
        holder.post(&format!("{subscription}/resume"), &[]),
    ];
    assert_eq!(closed.map(|reply| reply.status), [404; 5]);
    assert_eq!(holder.submit("/portal", "/cancel", &[]).status, 303);
    assert_eq!(shop.subscription()["cancel_at_period_end"], true);
}
