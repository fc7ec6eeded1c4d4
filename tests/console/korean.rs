//! What staff read is put into their language where it is shown.

use crate::support::*;

#[test]
fn one_timeline_reads_in_korean_and_in_english() {
    let shop = Shop::open();
    let order = shop.buy("package");
    shop.use_lesson(&shop.held("tickets")[0], "l1").ok();
    shop.refund(&order, json!({})).ok();
    shop.settle();

    let (admin, page) = (
        shop.operator("admin"),
        format!("/console/orders/{}", id(&order)),
    );
    assert_has(
        &admin.in_korean().read(&page),
        &[
            "패키지 수강권 주문, 90,000원",
            "수강권 3건을 지급했습니다",
            "수업 l1, 1회 남음",
            "90,000원 × 환불 비율 (1/2 + 2) / 3 = 75,000원",
            "사유: 환불 정책에 따른 환불",
            "수강권 3건을 회수했습니다",
        ],
    );
    assert_has(
        &admin.read(&page),
        &[
            "package order of 90,000 KRW",
            "granted 3 tickets",
            "90,000 KRW × (1/2 + 2) / 3 = 75,000 KRW",
        ],
    );
}

#[test]
fn an_incident_and_its_alert_are_korean_by_default_and_the_api_s_stays_english() {
    let shop = Shop::open();
    shop.edit_config(|config| drop(config["slack"].as_table_mut().unwrap().remove("language")));
    shop.restart();
    shop.sandbox
        .on_payment(&shop.buy("rust"), "cancel", json!({ "amount": 500 }));
    shop.settle();

    let korean = "고객 c1의 결제 100,000원 가운데 일부(500원)가 결제사에서 취소되었습니다";
    shop.sandbox
        .assert_one_alert(&["확인이 필요합니다: 결제사에서 부분 취소", korean]);
    assert_has(
        &shop
            .operator("viewer")
            .in_korean()
            .read("/console/incidents"),
        &[&korean.replace("c1", "테스트")],
    );
    assert!(
        text(&shop.incidents()[0]["summary"])
            .starts_with("500 KRW of customer c1's 100,000 KRW was cancelled")
    );
}

#[test]
fn a_time_in_a_message_is_seoul_s() {
    let shop = Shop::open();
    shop.buy("package");
    let path = format!("/v1/entitlements/{}/extend", id(&shop.held("tickets")[0]));
    shop.api
        .post(
            &path,
            json!({ "valid_until": "2999-01-31T15:30:00Z", "reason": "보상" }),
        )
        .ok();
    assert_has(
        &shop
            .operator("viewer")
            .in_korean()
            .read("/console/customers/c1"),
        &["2999. 2. 1. 00:30까지 연장"],
    );
}
