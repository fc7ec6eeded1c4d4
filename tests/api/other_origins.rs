//! Which pages may read an answer.

use crate::support::*;

const OWN: &str = "https://app.example.com";
const ALLOW: &str = "access-control-allow-origin";

#[test]
fn only_what_a_client_token_opens_is_shared_and_only_with_the_merchant_s_origins() {
    let shop = Shop::build()
        .set("pages.return_origins", &format!("['{OWN}']"))
        .open();
    let (order, document) = (shop.order("rust"), shop.api.get("/openapi.json").ok());
    let mut shared = Vec::new();
    for (route, methods) in document["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            let (method, path) = (
                method.to_uppercase(),
                route.replace("{id}", id(&order)).replace(['{', '}'], ""),
            );
            for origin in [
                OWN,
                "https://app.example.com.example.org",
                "http://app.example.com",
                "null",
            ] {
                let page = Http::new(&shop.api.url).with("origin", origin);
                let preflight = page
                    .with("access-control-request-method", &method)
                    .send("OPTIONS", &path, b"");
                let [with_token, expired, with_key] =
                    [text(&order["client_token"]), "ct.old", API_KEY]
                        .map(|token| page.bearer(token).send(&method, &path, b"{"));
                let allowed = preflight.header(ALLOW);
                assert_eq!(
                    [
                        with_token.header(ALLOW),
                        expired.header(ALLOW),
                        with_key.header(ALLOW)
                    ],
                    [allowed, allowed, ""],
                    "{method} {path}"
                );
                if !allowed.is_empty() {
                    assert_eq!(
                        (allowed, preflight.status, with_token.header("vary")),
                        (OWN, 204, "origin")
                    );
                    shared.push(text(&operation["operationId"]));
                }
            }
        }
    }
    assert_eq!(
        shared,
        [
            "get_order",
            "abandon_order",
            "record_agreement",
            "ask_for_cash_receipt",
            "list_cash_receipts",
            "charge_order",
            "confirm_order",
            "get_terms"
        ]
    );

    let allowed = |origin, name| {
        shop.api
            .with("authorization", "")
            .with("origin", origin)
            .get(&format!("/assets/{name}"))
            .header(ALLOW)
            .to_owned()
    };
    assert_eq!(
        [
            allowed(OWN, "follow-order.js"),
            allowed("https://example.org", "follow-order.js"),
            allowed(OWN, "page.js")
        ],
        [OWN, "", ""]
    );
}
