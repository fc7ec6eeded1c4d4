//! Client tokens.

use crate::support::*;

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
