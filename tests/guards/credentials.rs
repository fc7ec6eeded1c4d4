//! Every route, with no credential and with each wrong kind. The paths come from the router itself.

use std::collections::BTreeSet;

use crate::support::*;

const SCOPES: [&str; 8] = [
    "read", "catalog", "orders", "lessons", "refunds", "finance", "support", "operate",
];
/// The unsigned webhooks only prompt an inquiry.
const PUBLIC: &[&str] = &[
    "/healthz",
    "/readyz",
    "/openapi.json",
    "/assets/{name}",
    "/docs",
    "/docs/",
    "/docs/{name}",
    "/console/",
    "/console/login",
    "/webhooks/toss",
    "/webhooks/portone-v1",
];

fn paths(shop: &Shop) -> BTreeSet<String> {
    let log = shop.file("router.log", "");
    drop(
        Process::start(
            shop.command("serve").env("RUST_LOG", "hanbeon::http=trace"),
            log.as_ref(),
        )
        .when_ready(),
    );
    let line: Value = std::fs::read_to_string(log)
        .unwrap()
        .lines()
        .next()
        .unwrap()
        .parse()
        .unwrap();
    text(&line["router"])
        .split('"')
        .filter(|part| part.len() > 1 && part.starts_with('/') && !part.contains("__private"))
        .map(str::to_owned)
        .collect()
}

impl Process {
    fn when_ready(self) -> Self {
        assert_eq!(Http::new(&self.url).get("/readyz").status, 200);
        self
    }
}

#[test]
fn every_route_refuses_every_credential_but_its_own() {
    let lacking = SCOPES.map(|scope| {
        format!(
            "{{ name = 'no-{scope}', key = '{scope}{API_KEY}', scopes = {:?} }}",
            SCOPES
                .iter()
                .filter(|&&other| other != scope)
                .collect::<Vec<_>>()
        )
    });
    let shop = Shop::build()
        .set(
            "api_keys",
            &format!(
                "[{{ name = 'app', key = '{API_KEY}' }}, {}]",
                lacking.join(", ")
            ),
        )
        .open();
    let (order, other, admin) = (
        shop.order("rust"),
        shop.order("sql"),
        shop.operator("admin"),
    );
    let last_part = |url: &Value| text(url).rsplit('/').next().unwrap().to_owned();
    let portal = last_part(
        &shop
            .api
            .post("/v1/customers/c1/portal-link", json!({}))
            .ok()["url"],
    );
    let tokens = [
        ("", "wrong".to_owned()),
        ("", text(&other["client_token"]).into()),
        ("/v1", API_KEY.into()),
        ("/pay", last_part(&order["checkout_url"])),
        ("/portal", portal),
    ];
    let (paths, document) = (paths(&shop), shop.api.get("/openapi.json").ok());
    assert!(
        document["paths"]
            .as_object()
            .unwrap()
            .keys()
            .all(|path| paths.contains(path))
            && paths.contains("/console/audit")
    );

    for path in paths.iter().filter(|path| !PUBLIC.contains(&path.as_str())) {
        let area = if path == "/metrics" {
            "/v1"
        } else {
            &path[..path[1..].find('/').map_or(path.len(), |at| at + 1)]
        };
        let stranger = Visitor::of(&shop).0;
        let wrong = tokens
            .iter()
            .filter(|(opens, _)| *opens != area)
            .map(|(_, token)| {
                (
                    stranger.bearer(token).with(
                        "cookie",
                        &format!("hanbeon_session={token}; hanbeon_portal={token}"),
                    ),
                    token.as_str(),
                )
            });
        let callers: Vec<_> = wrong
            .chain([(stranger.clone(), "none")])
            .chain((area != "/console").then(|| (admin.0.clone(), "session")))
            .collect();
        let mut served = 0;
        for method in ["GET", "POST", "PUT", "DELETE", "PATCH"] {
            let send = |http: &Http, token| {
                http.send(
                    method,
                    &path
                        .replace("{id}", id(&order))
                        .replace("{token}", token)
                        .replace(['{', '}'], ""),
                    b"",
                )
            };
            for (http, token) in &callers {
                let reply = send(http, token);
                let refused = match area {
                    "/pay" | "/portal" => {
                        reply.status == 404 && reply.text.contains("wrong or has expired")
                    }
                    "/console" => reply.header("location").starts_with("/console/login"),
                    _ => reply.status == 401,
                };
                assert!(
                    refused || reply.status == 405,
                    "{method} {path} with {token}: {reply:?}"
                );
                served += usize::from(refused);
            }
            if let Some(scope) =
                document["paths"][path][method.to_lowercase()]["security"][0]["api_key"][0].as_str()
            {
                assert_eq!(
                    send(&stranger.bearer(&format!("{scope}{API_KEY}")), "").problem(),
                    "403 missing_scope",
                    "{method} {path}"
                );
            }
        }
        assert!(served > 0, "{path} was never reached");
    }
}

#[test]
fn only_finance_sets_or_drops_where_a_seller_s_money_goes() {
    let keys = format!(
        "[{{ name = 'app', key = '{API_KEY}' }}, {{ name = 'cms', key = 'c{API_KEY}', scopes = ['catalog'] }}]"
    );
    let shop = Shop::build().set("api_keys", &keys).open();
    let (catalog, path) = (shop.api.bearer(&format!("c{API_KEY}")), "/v1/sellers/kim");
    let named = json!({ "name": "강사" });
    let paid = json!({ "name": "강사", "bank_account": { "bank": "088", "number": "110000000000", "holder": "강사" } });
    catalog.put(path, named.clone()).ok();
    assert_eq!(
        catalog.put(path, paid.clone()).problem(),
        "403 missing_scope"
    );
    shop.api.put(path, paid).ok();
    assert_eq!(catalog.put(path, named).problem(), "403 missing_scope");
}
