//! Toss with the payment widget's keys.

use crate::support::*;

fn widget() -> Builder {
    Shop::build()
        .without("portone")
        .set("toss.client_key", "test_gck_sandbox")
        .set("toss.secret_key", "test_gsk_sandbox")
}

#[test]
fn the_widget_is_offered_once_and_takes_whichever_method_is_chosen_in_it() {
    let shop = widget()
        .set("toss.api_secret_key", "test_sk_sandbox")
        .open();
    for (product, method, price) in [("rust", "CARD", 100_000), ("sql", "TRANSFER", 50_000)] {
        let order = shop.order(product);
        assert_eq!(
            Visitor::of(&shop).offers(text(&order["checkout_url"])),
            ["toss_direct card"]
        );
        let window = json!({ "checkout": with(&order["checkout"], json!({ "method": method })) });
        let redirect = with(
            &shop.sandbox.authenticate(&window, json!({})),
            json!({ "payment_type": "NORMAL" }),
        );
        assert_eq!(shop.confirm(&order, &redirect).ok()["status"], "paid");
        shop.refund(&order, json!({ "amount": 10_000 })).ok();
        shop.settle();
        assert_eq!(shop.sandbox.kept_by_toss(&order), price - 10_000);
    }
    assert_eq!(
        shop.try_order("monthly", json!({})).problem(),
        "422 no_route items"
    );
    let (code, said) = shop.reconcile_day(shop.today());
    assert_eq!(code, 0, "{said}");
}

#[test]
fn subscriptions_beside_the_widget_use_the_billing_keys_and_each_payment_is_counted_once() {
    let shop = widget()
        .set("toss.api_secret_key", "test_sk_sandbox")
        .open();
    shop.edit_config(|config| {
        drop(config.insert("toss_billing".into(), shop.sandbox.tables["toss"].clone()))
    });
    shop.restart();
    shop.subscribe_by("toss");
    shop.buy("rust");
    let (code, said) = shop.reconcile_day(shop.today());
    assert_eq!(code, 0, "{said}");
    assert_eq!(shop.renew()["status"], "paid");
    assert_eq!((shop.takings(), shop.incidents().len()), ((3, 178_000), 0));
}
