//! What `hanbeon doctor` says of a configuration that would fail a buyer.

use crate::support::*;

/// The lines of `doctor` that fail, with these settings changed.
fn failures(shop: &Shop, settings: &[(&str, &str)]) -> Vec<String> {
    let output = shop
        .command("doctor")
        .envs(settings.iter().copied())
        .output()
        .unwrap();
    let said = String::from_utf8(output.stdout).unwrap();
    let failures: Vec<_> = said
        .lines()
        .filter(|line| line.starts_with("FAIL"))
        .map(str::to_owned)
        .collect();
    assert_eq!(
        output.status.success(),
        failures.is_empty(),
        "{said}{:?}",
        String::from_utf8(output.stderr)
    );
    failures
}

#[track_caller]
fn assert_one(failures: &[String], words: &[&str]) {
    assert!(
        matches!(failures, [line] if words.iter().all(|word| line.contains(word))),
        "{failures:#?}"
    );
}

#[test]
fn a_product_without_a_route_is_named() {
    let shop = Shop::open();
    assert_eq!(failures(&shop, &[]), [""; 0]);
    assert_one(
        &failures(&shop, &[("HANBEON_ROUTES", "['inicis']")]),
        &["`monthly`", "subscriptions"],
    );
    shop.product(
        "book",
        json!({ "kind": "course", "price": 22_000, "tax_free": true }),
    );
    let only_taxable = [
        ("HANBEON_ROUTES", "['toss_direct']"),
        ("HANBEON_TOSS__TAX", "taxable"),
    ];
    assert_one(&failures(&shop, &only_taxable), &["`book`", "tax-free"]);
}

#[test]
fn a_pg_that_payments_or_keys_contradict_fails() {
    let shop = Shop::open();
    shop.buy("rust");
    let mistaken = "[{ name = 'main', key = 'channel-key-inicis', pg = 'kcp' }]";
    assert_one(
        &failures(&shop, &[("HANBEON_PORTONE__CHANNELS", mistaken)]),
        &["channel main", "kcp", "INICIS"],
    );
}

#[test]
fn a_gateway_that_still_has_subscribers_cannot_be_left_out() {
    let shop = Shop::open();
    shop.subscribe_by("toss");
    shop.edit_config(|config| drop(config.remove("toss")));
    assert_one(&failures(&shop, &[]), &["1 cannot renew", "toss"]);
}

#[test]
fn live_mode_needs_a_public_address_the_businesss_details_and_no_sandbox() {
    let shop = Shop::build().live().with_business().open();
    let public = [("HANBEON_PUBLIC_URL", "https://pay.example.com")];
    assert_one(&failures(&shop, &public), &["[sandbox]"]);
    shop.edit_config(|config| drop(config.remove("sandbox")));
    assert_one(&failures(&shop, &[]), &["public_url", "loopback"]);
    assert_eq!(failures(&shop, &public), [""; 0]);
    let blank = [public[0], ("HANBEON_BUSINESS__ADDRESS", " ")];
    assert_one(&failures(&shop, &blank), &["`business.address`"]);
}

#[test]
fn a_product_that_only_wallets_can_pay_for_is_noted() {
    let shop = Shop::build()
        .channels(&["inicis", "kakaopay-billing"])
        .without("toss")
        .open();
    let (code, said) = shop.run("doctor", &[]);
    assert!(
        code == 0 && said.contains("nobody can pay by card for `monthly`"),
        "{said}"
    );
}

#[test]
fn the_widget_s_key_is_tried_on_the_list_that_reconciliation_needs() {
    let shop = Shop::open();
    let widget = [
        ("HANBEON_TOSS__CLIENT_KEY", "test_gck_sandbox"),
        ("HANBEON_TOSS__SECRET_KEY", "test_gsk_sandbox"),
        ("HANBEON_TOSS__API_SECRET_KEY", "test_sk_sandbox"),
    ];
    assert_one(&failures(&shop, &widget[..2]), &["toss.api_secret_key"]);
    assert_eq!(failures(&shop, &widget), [""; 0]);
}
