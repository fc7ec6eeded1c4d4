//! Keys, scopes and client tokens.

use crate::support::*;

const READER: &str = "reader-key-0123456789abcdef";

#[test]
fn every_documented_route_wants_a_key_with_the_scope_that_it_names() {
    let keys = format!(
        "[{{ name = 'app', key = '{API_KEY}' }}, {{ name = 'reports', key = '{READER}', scopes = ['read'] }}]"
    );
    let shop = Shop::build().set("api_keys", &keys).open();
    let (token, document) = (
        shop.order("rust")["client_token"].clone(),
        shop.api.get("/openapi.json").ok(),
    );
    let routes: Vec<_> = document["paths"]
        .as_object()
        .unwrap()
        .iter()
        .filter(|(path, _)| path.starts_with("/v1"))
        .collect();
    assert!(routes.len() > 15);
    for (path, methods) in routes {
        for (method, operation) in methods.as_object().unwrap() {
            let send = |api: Http| {
                api.send(
                    &method.to_uppercase(),
                    &path.replace(['{', '}'], "xx"),
                    b"{}",
                )
            };
            for stranger in [
                Http::new(&shop.api.url),
                shop.api.bearer(&API_KEY[1..]),
                shop.api.bearer(text(&token)),
            ] {
                assert_eq!(
                    send(stranger).problem(),
                    "401 unauthorized",
                    "{method} {path}"
                );
            }
            let is_for_readers = operation["security"][0]["api_key"] == json!(["read"]);
            assert_eq!(
                send(shop.api.bearer(READER)).status != 403,
                is_for_readers,
                "{method} {path}"
            );
        }
    }
}

#[test]
fn a_client_token_opens_only_the_buyer_s_routes_of_its_own_order() {
    let shop = Shop::open();
    let (mine, theirs) = (shop.order("rust"), shop.order("sql"));
    let (buyer, path) = (
        shop.api.bearer(text(&mine["client_token"])),
        format!("/v1/orders/{}", id(&mine)),
    );
    assert_eq!(buyer.get(&path).ok().get("client_token"), None);
    assert_eq!(buyer.get(&format!("{path}/timeline")).status, 401);
    assert_eq!(
        buyer
            .post(&format!("{path}/client-token"), json!({}))
            .status,
        401
    );
    let forged = shop
        .api
        .bearer(&text(&mine["client_token"]).replace(id(&mine), id(&theirs)));
    for api in [&buyer, &forged] {
        assert_eq!(api.get(&format!("/v1/orders/{}", id(&theirs))).status, 401);
    }

    buyer.post(&format!("{path}/abandon"), json!({})).ok();
    assert_eq!(
        each(&shop.api.list(&format!("{path}/timeline")), "actor"),
        json!(["app", "buyer"])
    );
}

#[test]
fn a_client_token_expires_and_can_be_reissued() {
    let shop = Shop::open();
    let order = shop.order("rust");
    let poll = |holder: &Value| {
        shop.api
            .bearer(text(&holder["client_token"]))
            .get(&format!("/v1/orders/{}", id(&order)))
            .status
    };
    shop.pass(hours(24));
    assert_eq!(poll(&order), 401);
    assert_eq!(
        poll(&shop.on_order(&order, "client-token", json!({})).ok()),
        200
    );
}
