//! What a parent sees and does in the portal.

use super::{assert_reads, with_children};
use crate::support::*;

fn parent(shop: &Shop) -> Visitor {
    shop.in_portal("c1").in_korean()
}

/// The page that a form leads to, once its jobs have run.
#[track_caller]
fn outcome(shop: &Shop, reply: &Reply) -> String {
    assert_eq!(reply.status, 303, "{}", reply.text);
    shop.settle();
    parent(shop).read(reply.header("location"))
}

#[test]
fn each_child_is_named_with_what_they_hold_and_only_what_this_parent_paid_for() {
    let shop = shop_in_april();
    with_children(&shop);
    for child in ["first", "second"] {
        shop.join(json!({ "learner_id": child }));
    }
    shop.take_lessons(&shop.held_by("first", "tickets")[0], 3);
    shop.buy_with("sql", json!({ "customer_id": "c2", "learner_id": "first" }));
    let page = parent(&shop).read("/portal");
    assert_reads(
        &page,
        &[
            "하린 · 상품 monthly",
            "수강생 하린의 구독을 해지",
            "서준 · 상품 monthly",
            "서준 · 수강권",
            "5월 1일 12:00까지",
            "8회 중 5회 남음",
            "하린 · 수강권",
            "8회 중 8회 남음",
        ],
    );
    assert!(!page.contains("sql"));
}

#[test]
fn every_movement_of_money_is_listed_newest_first() {
    let shop = shop_in_april();
    let refunded = shop.buy("rust");
    shop.go_to("04-02");
    let abandoned = shop.order("sql");
    shop.on_order(&abandoned, "abandon", json!({})).ok();
    shop.sandbox.pay(&abandoned);
    shop.settle();
    shop.go_to("04-03");
    shop.refund(&refunded, json!({ "amount": 30_000 })).ok();
    shop.settle();
    shop.go_to("04-04");
    shop.try_order("package", json!({ "payment_request": {} }))
        .ok();
    shop.sandbox.outage("toss.get");
    shop.sandbox.lose_all_webhooks();
    assert_eq!(
        shop.pay(&shop.order_at("toss", "trial"))["status"],
        "confirming"
    );
    assert_reads(
        &parent(&shop).read("/portal"),
        &[
            "결제할 내역",
            "4월 11일 13:00 90,000원 결제 요청",
            "결제 내역",
            "5,000원 결제 확인 중",
            "4월 3일 -30,000원 환불 완료",
            "-50,000원 환불 완료",
            "50,000원 결제 후 자동 취소",
            "4월 1일 100,000원 결제 완료",
        ],
    );
    shop.sandbox.mend();
}

#[test]
fn a_hold_is_placed_within_its_days_and_ended() {
    let shop = shop_in_april();
    shop.product("monthly", json!({ "kind": "subscription", "price": 39_000, "lessons": 8, "subject": "english", "hold_days": 10 }));
    shop.join(json!({}));
    let form = "/portal/holds?learner_id=c1&subject=english";
    let hold = |until| parent(&shop).submit(form, "until", &[("until", &shop.date(until))]);
    let refused = hold("04-20");
    assert_eq!(refused.status, 422);
    assert!(
        refused
            .text
            .contains(&format!(r#"name="until" value="{}""#, shop.date("04-20")))
    );
    assert_reads(&refused.text, &["다시 시작하는 날", "10일", "홀딩하기"]);
    assert_reads(
        &outcome(&shop, &hold("04-11")),
        &[
            "홀딩을 신청했습니다",
            "다음 결제",
            "5월 11일",
            "홀딩 중",
            "4월 10일까지",
        ],
    );
    let end = parent(&shop).form("/portal", "/end").0;
    assert_eq!(
        [
            shop.in_portal("c2").0.get(form),
            shop.in_portal("c2").post(&end, &[])
        ]
        .map(|reply| reply.status),
        [404; 2]
    );
    shop.go_to("04-04");
    assert_reads(
        &outcome(&shop, &parent(&shop).post(&end, &[])),
        &["홀딩을 끝냈습니다", "다음 결제", "5월 4일"],
    );
}

#[test]
fn a_subject_that_two_people_pay_for_is_held_by_neither() {
    let shop = shop_in_april();
    with_children(&shop);
    shop.product("pack", json!({ "kind": "lesson_pack", "price": 50_000, "lessons": 5, "valid_days": 60, "subject": "english", "hold_days": 10 }));
    shop.buy_with("pack", json!({ "learner_id": "first" }));
    let form = "/portal/holds?learner_id=first&subject=english";
    assert_eq!(parent(&shop).0.get(form).status, 200);
    shop.buy_with(
        "pack",
        json!({ "customer_id": "c2", "learner_id": "first" }),
    );
    assert_eq!(parent(&shop).0.get(form).status, 404);
    assert!(!parent(&shop).read("/portal").contains("홀딩 신청"));
}

#[test]
fn a_plan_is_changed_for_no_more_than_was_shown() {
    let shop = shop_in_april();
    shop.subscribe_with(&shop.card("c1", "toss"), json!({ "coupon": "HALF" }));
    shop.go_to("04-16");
    let (buyer, page) = (
        parent(&shop),
        format!("/portal/subscriptions/{}/plan", id(&shop.subscription())),
    );
    // Half of 20,000, for 359 hours of 720.
    assert_reads(
        &buyer.read(&page),
        &[
            "상품 light",
            "14,500원",
            "지금 결제 0원",
            "상품 plus",
            "29,500원",
            "지금 결제 4,986원",
        ],
    );
    let choose = |plan: &str, typed| buyer.submit(&page, &format!("value=\"{plan}\""), typed);
    assert_reads(
        &outcome(&shop, &choose("light", &[])),
        &["다음 결제부터 상품 light", "14,500원"],
    );
    for stale in [&[("amount", "4000")], &[("price", "49000")]] {
        assert_reads(&choose("plus", stale).text, &["내용이 바뀌었습니다"]);
    }
    shop.declines("toss", 1);
    assert_reads(
        &outcome(&shop, &choose("plus", &[])),
        &["요금제를 바꾸지 않았습니다"],
    );
    let page = outcome(&shop, &choose("plus", &[]));
    assert_reads(&page, &["요금제가 바뀌었습니다", "상품 plus"]);
    let upgrade = shop.api.list("/v1/orders?status=paid").remove(0);
    let receipt = buyer.read(&format!("/portal/orders/{}", id(&upgrade)));
    assert!(receipt.contains("남은 기간의 차액") && !receipt.contains("할인"));
}

#[test]
fn a_paused_subscription_says_when_charging_restarts_and_is_resumed() {
    let shop = shop_in_april();
    shop.join(json!({}));
    shop.on_subscription("pause", json!({ "until": shop.noon_on("06-15") }))
        .ok();
    shop.go_to("05-10");
    assert_reads(
        &parent(&shop).read("/portal"),
        &[
            "결제가 다시 시작되는 날",
            "6월 15일 39,000원",
            "바로 결제되는 금액: 39,000원",
        ],
    );
    let resumed = parent(&shop).submit("/portal", "/resume", &[]);
    assert_reads(
        &outcome(&shop, &resumed),
        &["구독이 이어집니다", "다음 결제", "6월 10일"],
    );
}

#[test]
fn a_new_card_that_is_declined_is_not_called_a_success() {
    let shop = shop_in_april();
    shop.subscribe_with(&shop.card("c1", "portone"), json!({}));
    shop.declines("portone", 2);
    shop.go_to("05-01");
    let card_page = format!("/portal/subscriptions/{}/card", id(&shop.subscription()));
    for words in [
        "밀린 결제가 승인되지 않았습니다",
        "결제 수단을 변경했습니다",
    ] {
        let buyer = parent(&shop);
        let saved = buyer.post(
            &buyer.way_back(&card_page),
            &[("billingKey", &shop.sandbox.issue_key("c1"))],
        );
        shop.pass(minutes(1));
        assert_reads(&outcome(&shop, &saved), &[words]);
    }
}

#[test]
fn a_refund_that_the_bank_refuses_says_so_and_takes_another_account() {
    let shop = shop_in_april();
    let order = shop.pay(
        &shop
            .try_order(
                "rust",
                json!({ "method": "virtual_account", "gateway": "toss" }),
            )
            .ok(),
    );
    shop.sandbox.on_payment(&order, "deposit", json!({}));
    let (buyer, receipt) = (parent(&shop), format!("/portal/orders/{}", id(&order)));
    let send = |marker, number| {
        buyer.submit(
            &receipt,
            marker,
            &[("bank", "088"), ("number", number), ("holder", "테스트")],
        )
    };
    let mistaken = send("환불하기", "12");
    assert_eq!(mistaken.status, 422);
    for kept in [
        r#"value="088" selected"#,
        r#"value="12""#,
        r#"value="테스트""#,
        "<details open>",
    ] {
        assert!(mistaken.text.contains(kept), "{kept}");
    }
    assert_reads(&mistaken.text, &["계좌번호", "숫자 6~20자리", "예금주"]);
    shop.sandbox.fault("toss.cancel", "decline");
    assert_reads(
        &outcome(&shop, &send("환불하기", "110000000000")),
        &["환불 거절됨", "다시 입력해 주세요"],
    );
    assert_reads(&buyer.read("/portal"), &["-100,000원 환불 거절됨"]);
    assert_reads(
        &outcome(&shop, &send("refund_id", ACCOUNT_NUMBER)),
        &["환불 진행 중"],
    );
    assert_eq!(
        shop.sandbox.calls("toss.cancel")[1]["body"]["refundReceiveAccount"]["accountNumber"],
        ACCOUNT_NUMBER
    );
}

#[test]
fn a_years_statement_is_for_one_learner_and_leaves_out_what_went_back() {
    let shop = shop_in_april();
    with_children(&shop);
    let year = shop.date("")[..4].to_owned();
    let course = shop.buy_with("rust", json!({ "learner_id": "first" }));
    shop.buy_with("package", json!({ "learner_id": "first" }));
    shop.buy_with("sql", json!({ "learner_id": "second" }));
    shop.refund(&course, json!({ "amount": 30_000 })).ok();
    shop.settle();
    // The first minute of the next year in Seoul, and not yet in UTC.
    shop.pass_until(shop.noon_on("12-31") + hours(12) + minutes(1));
    shop.buy_with("sql", json!({ "learner_id": "first" }));
    let statement = parent(&shop).read(&format!("/portal/statement?year={year}&learner_id=first"));
    assert_reads(
        &statement,
        &[
            "교육비 납입 내역",
            "수강생 서준",
            "70,000원 환불 30,000원 제외",
            "90,000원",
            "납입 합계 160,000원",
        ],
    );
    let strangers = shop
        .in_portal("c2")
        .read(&format!("/portal/statement?year={year}&learner_id=first"));
    assert!(!strangers.contains("서준"));
}

#[test]
fn signing_out_ends_the_visit() {
    let shop = Shop::open();
    let left = parent(&shop).submit("/portal", "sign-out", &[]);
    assert!(left.header("set-cookie").starts_with("hanbeon_portal=;"));
}
