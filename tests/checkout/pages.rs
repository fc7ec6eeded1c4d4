//! The hosted checkout and its result. `.ci/conformance/browser.test.js` runs their scripts.

use crate::support::*;

fn url(order: &Value) -> &str {
    text(&order["checkout_url"])
}

#[test]
fn a_return_url_must_be_on_a_configured_origin() {
    let shop = Shop::build()
        .set("pages.return_origins", "['https://app.example.com']")
        .open();
    for foreign in [
        "https://app.example.com.evil.example/",
        "https://app.example.com@evil.example/",
        "http://app.example.com/",
        "https://app.example.com:8443/",
        "//app.example.com",
        "javascript:alert(1)",
        "blob:https://app.example.com/x",
    ] {
        assert_eq!(
            shop.try_order("rust", json!({ "return_url": foreign }))
                .problem(),
            "422 invalid_field return_url",
            "{foreign}"
        );
    }
    let order = shop.buy_with(
        "rust",
        json!({ "return_url": "https://app.example.com/done?cart=1" }),
    );
    let page = Visitor::of(&shop).read(url(&order));
    assert!(
        page.contains(&format!(
            "href=\"https://app.example.com/done?cart=1&amp;order_id={}\"",
            id(&order)
        )),
        "{page}"
    );
}

#[test]
fn a_checkout_link_opens_its_own_page_alone_and_expires() {
    let keys = format!(
        "[{{ name = 'app', key = '{API_KEY}' }}, {{ name = 'bi', key = 'r{API_KEY}', scopes = ['read'] }}]"
    );
    let shop = Shop::build().set("api_keys", &keys).open();
    let (order, other) = (shop.order("rust"), shop.order("sql"));
    let (token, path) = (
        url(&order).rsplit('/').next().unwrap(),
        format!("/v1/orders/{}", id(&order)),
    );
    assert_eq!(shop.get(&order)["checkout_url"], order["checkout_url"]);
    assert_eq!(
        shop.api.bearer(&format!("r{API_KEY}")).get(&path).ok()["checkout_url"],
        Value::Null
    );
    assert_eq!(shop.api.bearer(token).get(&path).status, 401);
    let open = |path: String| Visitor::of(&shop).0.get(&path);
    for wrong in [
        format!("/pay/{}", token.replace(id(&order), id(&other))),
        format!("/portal/{token}"),
        format!("/pay/{}", text(&order["client_token"])),
    ] {
        assert!(open(wrong).text.contains("wrong or has expired"));
    }
    shop.pass(days(15));
    assert_eq!(open(format!("/pay/{token}")).status, 404);
}

#[test]
fn the_page_follows_the_order_and_offers_a_payment_only_while_it_is_pending() {
    let shop = Shop::open();
    let (buyer, order) = (Visitor::of(&shop), shop.order_at("toss", "rust"));
    assert!(buyer.read(url(&order)).contains("Pay 100,000 KRW"));
    assert!(
        Http::new(url(&order))
            .get("")
            .text
            .contains("100,000원 결제하기")
    );
    assert!(
        Http::new(url(&order))
            .get("?lang=en")
            .header("set-cookie")
            .starts_with("lang=en;")
    );

    shop.sandbox.lose_all_webhooks();
    shop.sandbox.outage("toss.get");
    shop.pay(&order);
    for (wait, title) in [
        (seconds(1), "Checking your payment"),
        (minutes(11), "do not know the result yet"),
    ] {
        shop.pass(wait);
        let page = buyer.read(url(&order));
        assert!(
            page.contains(title) && !page.contains("<form") && !page.contains("Order again"),
            "{page}"
        );
    }
    shop.sandbox.mend();
    shop.pass(minutes(10));
    assert!(buyer.read(url(&order)).contains("Payment complete"));

    let deposit = shop
        .try_order("sql", json!({ "method": "virtual_account" }))
        .ok();
    let account = shop.pay(&deposit)["deposit"].clone();
    assert!(
        buyer
            .read(url(&deposit))
            .contains(text(&account["account_number"]))
    );
}

#[test]
fn an_edited_redirect_confirms_nothing() {
    let shop = Shop::open();
    let order = shop.order_at("toss", "rust");
    let key = shop.sandbox.authenticate(
        &order,
        json!({ "amount": { "currency": "KRW", "value": 100 } }),
    )["payment_key"]
        .clone();
    let answer = Visitor::of(&shop)
        .post(
            &format!(
                "{}/return?paymentKey={}&amount=100",
                url(&order),
                text(&key)
            ),
            &[],
        )
        .ok();
    assert!(text(&answer["page"]).ends_with("?unpaid"));
    assert_eq!(
        (
            shop.status(&order),
            shop.sandbox.calls("toss.confirm").len()
        ),
        ("pending".into(), 0)
    );
}

#[test]
fn only_a_page_that_opens_a_real_gateway_s_window_loads_its_sdk() {
    let shop = Shop::build().without("sandbox").open();
    for (gateway, product, sdk) in [
        ("portone", "rust", "https://cdn.portone.io/"),
        ("toss", "sql", "https://js.tosspayments.com/"),
    ] {
        let order = shop.order_at(gateway, product);
        let checkout = Http::new(url(&order)).get("");
        assert!(checkout.text.contains(sdk) && checkout.text.matches("src=\"http").count() == 1);
        assert!(
            checkout
                .header("content-security-policy")
                .contains("frame-ancestors 'none'")
        );
        shop.pay(&order);
        let result = Http::new(url(&order)).get("");
        assert!(
            result
                .header("content-security-policy")
                .starts_with("default-src 'none'")
                && !result.text.contains(sdk)
        );
    }
}

#[test]
fn at_portone_only_an_inquiry_can_say_that_nothing_was_paid() {
    let shop = Shop::open();
    let (buyer, old) = (Visitor::of(&shop), shop.order("rust"));
    let come_back = |order: &Value| {
        buyer
            .post(&format!("{}/return?code=FAILURE_TYPE_PG", url(order)), &[])
            .ok()
    };
    let order = shop.order("rust");
    assert!(text(&come_back(&order)["page"]).ends_with("?unpaid"));

    for (order, outcome) in [(&old, "refunded"), (&order, "Payment complete")] {
        shop.sandbox.pay_silently(order, json!({}));
        shop.sandbox.outage("portone.get");
        assert_eq!(come_back(order)["next_action"], "wait");
        let page = buyer.read(url(order));
        assert!(
            page.contains("Checking your payment") && !page.contains("<form"),
            "{page}"
        );
        shop.sandbox.mend();
        come_back(order);
        shop.pass(minutes(1));
        assert!(buyer.read(url(order)).contains(outcome));
    }
}

#[test]
fn a_billing_key_that_is_posted_starts_the_subscription_once() {
    let shop = Shop::open();
    let (buyer, order) = (Visitor::of(&shop), shop.order("monthly"));
    let page = text(&order["checkout_url"]);
    let key = shop
        .sandbox
        .key_from(&buyer.open_window(page, "card", &[])["checkout"], "pc");
    let back = buyer.way_back(page);
    for _ in 0..2 {
        let reply = buyer.post(&back, &[("billingKey", &key)]);
        assert!(
            reply.status == 303 && page.ends_with(reply.header("location")),
            "{reply:?}"
        );
    }
    assert_eq!(
        (shop.status(&order), shop.takings()),
        ("paid".into(), (1, 39_000))
    );
}
