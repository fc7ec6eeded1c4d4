//! The main job at each PG behind PortOne, under that PG's own rules.

use crate::support::*;

/// Too long for most PGs, with symbols that some refuse and a syllable that EUC-KR lacks.
const AWKWARD_NAME: &str = "[특가] 똠얌꿍 영어 회화 1:1 & 그룹, 주 2회 (50%+α) 🎉 원어민 선생님과 함께하는 겨울 방학 집중 과정";
/// Longer than some PGs take, and with a symbol that others refuse.
const BUYER: &str = "academy:student-0123456789";

struct Pg {
    name: &'static str,
    /// What its window takes.
    methods: &'static [&'static str],
    /// What it issues billing keys for.
    keys: &'static [&'static str],
}

const CARD_AND_BANK: &[&str] = &["card", "transfer", "virtual_account"];

fn shop_at(channels: &[&str]) -> Shop {
    open(Shop::build().channels(channels))
}

fn open(builder: Builder) -> Shop {
    let shop = builder.without("toss").open();
    let buyer = json!({ "name": "황보알렉산드리아마리아나 학생", "phone": "+82 (0)10-0000-0000", "email": "kim_a+pay@example.com" });
    shop.api.put(&format!("/v1/customers/{BUYER}"), buyer).ok();
    shop
}

fn stock(shop: &Shop, id: &str, fields: Value) {
    shop.product(id, with(&fields, json!({ "name": AWKWARD_NAME })));
}

fn order(shop: &Shop, products: &str, method: &str) -> Value {
    shop.try_order(products, json!({ "customer_id": BUYER, "method": method }))
        .ok()
}

/// Refunds `amount`, and gives all that has gone back of the order's payment.
fn refund(shop: &Shop, order: &Value, amount: i64) -> i64 {
    let account = (order["method"] == "virtual_account")
        .then(|| json!({ "bank": "088", "number": ACCOUNT_NUMBER, "holder": "테스트" }));
    let refund = shop
        .refund(order, json!({ "amount": amount, "bank_account": account }))
        .ok();
    shop.settle();
    if account.is_some() {
        shop.sandbox
            .on_payment(order, "finish-cancel", json!({ "status": "SUCCEEDED" }));
        shop.pass(hours(2));
    }
    let made = shop
        .refunds(order)
        .into_iter()
        .find(|made| made["id"] == refund["id"]);
    assert_eq!(made.unwrap()["status"], "succeeded");
    shop.sandbox.returned(order)
}

/// Two courses in one order, refunded in two parts.
fn buy_and_refund(shop: &Shop, method: &str, device: &str) {
    let (first, second) = (format!("{method}-1"), format!("{method}-2"));
    stock(shop, &first, json!({ "kind": "course", "price": 70_000 }));
    stock(shop, &second, json!({ "kind": "course", "price": 30_000 }));
    let order = order(shop, &format!("{first} {second}"), method);
    shop.sandbox.pay_with(&order, json!({ "device": device }));
    if method == "virtual_account" {
        assert_eq!(shop.status(&order), "awaiting_deposit");
        shop.sandbox.on_payment(&order, "deposit", json!({}));
    }
    assert_eq!(shop.status(&order), "paid", "{method}");
    assert_eq!(refund(shop, &order, 25_000), 25_000);
    assert_eq!(refund(shop, &order, 75_000), 100_000);
}

/// Gives the renewal.
fn subscribe_and_renew(shop: &Shop, method: &str, device: &str, plan: Value) -> Value {
    let plan = with(
        &plan,
        json!({ "kind": "subscription", "price": 39_000, "subject": method }),
    );
    stock(shop, method, plan);
    let first = order(shop, method, method);
    let key = shop.sandbox.key_from(&first["checkout"], device);
    assert_eq!(shop.charge(&first, &key).ok()["status"], "paid", "{method}");
    shop.settle();
    assert_eq!(shop.planned(), (1, 1));
    let renewal = shop.renew();
    assert_eq!(
        fields(&renewal, ["status", "amount"]),
        json!(["paid", 39_000])
    );
    renewal
}

fn end_subscription(shop: &Shop, renewal: &Value) {
    let subscription = text(&renewal["subscription_id"]);
    shop.api
        .post(
            &format!("/v1/subscriptions/{subscription}/cancel"),
            json!({}),
        )
        .ok();
    shop.settle();
    assert_eq!(shop.planned(), (0, 0));
}

fn main_job(pg: &Pg, device: &str) {
    let shop = shop_at(&[pg.name, &format!("{}-billing", pg.name)]);
    for method in pg.methods {
        buy_and_refund(&shop, method, device);
    }
    for (method, plan) in pg.keys.iter().flat_map(|method| {
        [json!({}), json!({ "interval_months": 3, "tax_free": true })].map(|plan| (method, plan))
    }) {
        let renewal = subscribe_and_renew(&shop, method, device, plan);
        assert_eq!(refund(&shop, &renewal, 9_000), 9_000);
        end_subscription(&shop, &renewal);
        shop.pass(days(95));
    }
    let plans = 2 * pg.keys.len();
    assert_eq!(
        shop.takings(),
        (
            pg.methods.len() + 2 * plans,
            i64::try_from(plans).unwrap() * (39_000 + 30_000)
        )
    );
    assert_eq!(shop.incidents(), [json!(null); 0]);
}

macro_rules! at_every_pg {
    ($($name:ident: $methods:expr, $keys:expr;)+) => {$(
        mod $name {
            use super::*;
            const PG: Pg = Pg { name: stringify!($name), methods: $methods, keys: $keys };
            #[test] fn on_a_phone() { main_job(&PG, "phone") }
            #[test] fn on_a_pc() { main_job(&PG, "pc") }
        }
    )+};
}

at_every_pg! {
    inicis: CARD_AND_BANK, &["card"];
    kcp: CARD_AND_BANK, &["card"];
    toss: CARD_AND_BANK, &["card"];
    nice: CARD_AND_BANK, &["kakao_pay", "naver_pay"];
    smartro: CARD_AND_BANK, &["card"];
    ksnet: CARD_AND_BANK, &["card"];
    kpn: CARD_AND_BANK, &["card"];
    kakaopay: &["kakao_pay"], &["kakao_pay"];
    naverpay: &["naver_pay"], &["naver_pay"];
    tosspay: &["toss_pay"], &["toss_pay"];
}

#[test]
fn a_channel_that_names_no_pg_is_sent_what_most_pgs_accept() {
    for pg in ["inicis", "kcp", "ksnet"] {
        let channels = format!(
            "[{{ name = 'a', key = 'channel-key-{pg}-taxable', use = 'payments' }}, \
              {{ name = 'b', key = 'channel-key-{pg}-billing-taxable' }}]"
        );
        let shop = open(Shop::build().set("portone.channels", &channels));
        buy_and_refund(&shop, "card", "phone");
        subscribe_and_renew(&shop, "card", "phone", json!({}));
    }
}

#[test]
fn a_wallet_inside_a_pg_s_window_is_offered_only_where_the_channel_lists_it() {
    let channels = "[{ name = 'kcp', key = 'channel-key-kcp', pg = 'kcp', tax = 'mixed' }, \
        { name = 'nice', key = 'channel-key-nice', pg = 'nice', tax = 'mixed', use = 'payments', methods = ['naver_pay', 'toss_pay'] }]";
    let shop = open(Shop::build().set("portone.channels", channels));
    let by_kakao = shop.try_order("rust", json!({ "method": "kakao_pay" }));
    assert_eq!(by_kakao.problem(), "422 no_route method");
    for method in ["naver_pay", "toss_pay"] {
        buy_and_refund(&shop, method, "pc");
    }
}

#[test]
fn a_small_amount_goes_to_a_pg_that_takes_it() {
    let shop = shop_at(&["kcp", "inicis"]);
    shop.product("cheap", json!({ "kind": "course", "price": 500 }));
    let order = shop.order("cheap");
    shop.sandbox.pay_with(&order, json!({ "device": "phone" }));
    assert_eq!(
        fields(&shop.get(&order), ["route", "status"]),
        json!(["inicis", "paid"])
    );
}

#[test]
fn a_channel_is_used_only_for_what_its_contract_allows() {
    let shop = shop_at(&["kcp-billing", "inicis"]);
    let routes = ["rust", "monthly"].map(|product| shop.order(product)["route"].clone());
    assert_eq!(routes, ["inicis", "kcp-billing"]);

    shop.redeploy(Shop::build().channels(&["inicis"]));
    assert_eq!(
        shop.try_order("monthly", json!({})).problem(),
        "422 no_route items"
    );

    let impossible =
        "[{ name = 'a', key = 'k', pg = 'nice', use = 'subscriptions', methods = ['card'] }]";
    let refused = shop
        .command("doctor")
        .env("HANBEON_PORTONE__CHANNELS", impossible)
        .output()
        .unwrap();
    let said = String::from_utf8(refused.stdout).unwrap();
    assert!(
        said.contains("portone.channels[0].methods") && said.contains("card"),
        "{said}"
    );
}

#[test]
fn a_subscriber_s_price_cannot_go_below_their_pg_s_minimum() {
    let shop = shop_at(&["kcp-billing"]);
    shop.subscribe_by("portone");
    assert_eq!(
        shop.on_subscription("price", json!({ "price": 999 }))
            .problem(),
        "422 amount_below_minimum price"
    );
    shop.on_subscription("price", json!({ "price": 1_000 }))
        .ok();
    assert_eq!(
        fields(&shop.renew(), ["status", "amount"]),
        json!(["paid", 1_000])
    );
}

#[test]
fn a_renewal_on_a_channel_that_is_gone_fails_when_it_is_due() {
    let shop = Shop::open();
    let gone = json!({ "status": 404, "body": { "type": "CHANNEL_NOT_FOUND" }, "times": 100 });
    shop.sandbox.fault_with("portone.schedule", "respond", gone);
    shop.subscribe_by("portone");
    shop.sandbox
        .assert_one_alert(&["cannot be booked", "CHANNEL_NOT_FOUND"]);
    assert_eq!(
        fields(&shop.renew(), ["status", "failure/code"]),
        json!(["failed", "gateway_error"])
    );
}
