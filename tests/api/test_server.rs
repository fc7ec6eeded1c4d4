//! What a merchant's own tests start, and how they let time pass.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::*;

#[test]
fn one_command_starts_an_empty_service_with_its_sandbox() {
    let mut child = command(HANBEON)
        .arg("test-server")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let line = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap();
    let said: Value = line.parse().unwrap();
    let api = Http::new(text(&said["url"])).bearer(text(&said["api_key"]));
    let answers = [
        api.get("/v1/products"),
        Http::new(text(&said["sandbox_url"])).get("/sandbox/slack"),
    ];
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(
        answers.map(|reply| reply.ok()["data"].clone()),
        [json!([]), json!([])]
    );
}

fn three_months_in_one_call_make_three_renewals_on_their_days(kind: &str) {
    let shop = shop_in_april();
    shop.subscribe_with(&shop.card("c1", kind), json!({}));
    let clock = shop
        .api
        .post("/v1/test/advance", json!({ "days": 92 }))
        .ok();
    assert_eq!(day(&clock["now"]), "07-02");
    assert_eq!(shop.takings(), (4, 4 * 39_000));
    let paid: Vec<_> = shop
        .api
        .list("/v1/orders?status=paid")
        .iter()
        .map(|order| day(&order["paid_at"]))
        .collect();
    assert_eq!(paid, ["07-01", "06-01", "05-01", "04-01"]);
    assert_eq!(
        (shop.incidents(), shop.subscription()["failures"].clone()),
        (Vec::new(), json!(0))
    );
}

on_every_kind_of_key!(three_months_in_one_call_make_three_renewals_on_their_days);

#[test]
fn an_advance_says_how_far_once_and_is_not_for_live_mode() {
    let advance = |shop: &Shop, body| shop.api.post("/v1/test/advance", body).status;
    let shop = Shop::open();
    for body in [
        json!({}),
        json!({ "days": 401 }),
        json!({ "days": 1, "to": shop.now() + days(1) }),
        json!({ "to": shop.now() - days(1) }),
    ] {
        assert_eq!(advance(&shop, body), 422);
    }
    assert_eq!(
        advance(
            &Shop::build().without("sandbox").open(),
            json!({ "days": 1 })
        ),
        422
    );
    assert_eq!(
        advance(&Shop::build().live().open(), json!({ "days": 1 })),
        404
    );
}
