//! Buyers are told once, in the daytime, and only what is still true.

use crate::support::*;

fn telling(optional: &str) -> Shop {
    Shop::build()
        .set("notices.optional", optional)
        .set("business_name", "한번 어학원")
        .open()
}

fn failing_at(shop: &Shop, hour: u32) {
    shop.pass_until_hour(hour);
    shop.subscribe_with(&shop.card("c1", "toss"), json!({}));
    shop.declines("toss", 1);
    shop.renew();
}

#[test]
fn a_failure_at_night_is_told_at_eight_by_alimtalk() {
    let shop = Shop::open();
    failing_at(&shop, 21);
    shop.pass(hours(10) + minutes(55));
    assert!(shop.messages().is_empty());
    shop.pass(minutes(5));
    let [message] = shop.messages().try_into().unwrap();
    let variables = &message["kakaoOptions"]["variables"];
    assert_eq!(
        fields(variables, ["#{name}", "#{product}", "#{amount}"]),
        json!(["테스트", "상품 monthly", "39,000원"])
    );
    let opened = Http::new(text(&variables["#{link}"])).get("");
    assert!(
        opened
            .header("set-cookie")
            .starts_with("hanbeon_portal=me.c1.")
    );
    assert!(!shop.api.get("/v1/events").text.contains("/portal/"));
    assert!(message["from"].is_string() && message["text"].is_null());
}

#[test]
fn one_that_was_paid_before_the_morning_is_not_told() {
    let shop = Shop::open();
    failing_at(&shop, 2);
    shop.on_subscription("pay", json!({})).ok();
    shop.pass(hours(8));
    assert_eq!((shop.messages().len(), shop.notices()), (0, json!([])));
}

#[test]
fn whatever_becomes_of_the_call_the_buyer_is_told_once() {
    for effect in ["drop_reply", "drop_request"] {
        let shop = Shop::open();
        shop.sandbox.fault("solapi.send", effect);
        shop.sandbox.fault("solapi.list", "drop_request");
        failing_at(&shop, 10);
        (0..4).for_each(|_| shop.pass(minutes(6)));
        assert_eq!(
            (shop.messages().len(), shop.notices()),
            (1, json!(["renewal_failed"])),
            "{effect}"
        );
    }
}

#[test]
fn an_empty_balance_a_blocked_account_or_a_wrong_button_alerts_and_the_notice_goes_later() {
    for code in ["1030", "2063", "1046"] {
        let shop = Shop::open();
        shop.sandbox.fault_with(
            "solapi.send",
            "respond",
            json!({ "status": 200, "body": { "failedMessageList": [{ "statusCode": code }] } }),
        );
        failing_at(&shop, 10);
        shop.sandbox.assert_one_alert(&["notices_refused", code]);
        shop.pass(minutes(61));
        assert_eq!(shop.messages().len(), 1);
    }
}

#[test]
fn a_text_keeps_a_roman_numeral_and_is_sent_in_spite_of_a_rare_syllable() {
    let shop = telling("['paid']");
    shop.product(
        "rust",
        json!({ "name": "수학Ⅱ 똠방", "kind": "course", "price": 100_000 }),
    );
    shop.buy("rust");
    shop.settle();
    assert_eq!(
        each(&shop.messages(), "text"),
        json!(["[한번 어학원] 수학Ⅱ ?방 100,000원 결제가 완료되었습니다."])
    );
}

#[test]
fn without_solapi_or_a_phone_number_the_event_still_goes_out() {
    let (without_solapi, without_phone) = (Shop::build().without("solapi").open(), Shop::open());
    without_phone.api.put("/v1/customers/c1", json!({})).ok();
    for shop in [without_solapi, without_phone] {
        failing_at(&shop, 10);
        assert_eq!(
            (shop.notices(), shop.messages().len()),
            (json!(["renewal_failed"]), 0)
        );
    }
}

#[test]
fn payments_and_refunds_are_told_only_on_request() {
    for (optional, told) in [
        ("[]", vec![]),
        (
            "['paid', 'refunded']",
            vec![
                "[한번 어학원] 러스트  100,000원 결제가 완료되었습니다.",
                "[한번 어학원] 러스트  1,000원 환불이 완료되었습니다.",
            ],
        ),
    ] {
        let shop = telling(optional);
        shop.product(
            "rust",
            json!({ "name": "러스트 🦀", "kind": "course", "price": 100_000 }),
        );
        let order = shop.buy("rust");
        shop.settle();
        shop.refund(&order, json!({ "amount": 1_000 })).ok();
        shop.settle();
        assert_eq!(each(&shop.messages(), "text"), json!(told));
    }
}

#[test]
fn a_result_that_is_unknown_for_ten_minutes_is_told_and_so_is_its_outcome() {
    let shop = telling("['result_unknown']");
    shop.buy_with("sql", json!({ "gateway": "toss" }));
    shop.sandbox.outage("toss.get");
    shop.sandbox.lose_all_webhooks();
    shop.pay(&shop.order_at("toss", "rust"));
    shop.pass(minutes(9));
    assert_eq!(shop.notices(), json!([]));
    shop.pass(minutes(1));
    shop.sandbox.mend();
    shop.pass(minutes(10));
    assert_eq!(shop.notices(), json!(["result_unknown", "result_paid"]));
}
