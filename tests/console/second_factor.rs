//! An authenticator app's codes, recovery codes, and the limit on guessing.

use crate::support::authenticator::{PAGE, code, codes_after, enrol, scan};
use crate::support::*;

fn log_in(shop: &Shop, name: &str, code: &str) -> u16 {
    Visitor::of(shop)
        .post(
            "/console/login",
            &[("name", name), ("password", PASSWORD), ("code", code)],
        )
        .status
}

#[test]
fn in_live_mode_whoever_can_move_money_can_do_nothing_before_they_enrol() {
    let shop = Shop::build().live().open();
    let (viewer, admin) = (shop.operator("viewer"), shop.operator("admin"));
    viewer.read("/console");
    let cookie = admin.log_in("admin", PASSWORD);
    let elsewhere = admin.0.with(
        "cookie",
        cookie.header("set-cookie").split(';').next().unwrap(),
    );
    let csrf = &admin.form(PAGE, "name=\"code\"").1["csrf"];
    let refused = [
        admin.0.get("/console/orders"),
        admin.post(
            "/console/actions/settle",
            &[("csrf", csrf), ("id", "sellers")],
        ),
    ];
    assert_eq!(
        refused.each_ref().map(|reply| reply.header("location")),
        [PAGE; 2]
    );

    let app = scan(&admin);
    assert_eq!(
        [
            enrol(&admin, &code(&app, 300)).status,
            enrol(&admin, &code(&app, 0)).status
        ],
        [422, 200]
    );
    admin.read("/console/orders");
    assert!(
        elsewhere
            .get("/console")
            .header("location")
            .starts_with("/console/login")
    );
    assert_eq!(admin.0.get(PAGE).header("location"), "/console/account");
}

#[test]
fn each_code_lets_in_once_and_a_reset_clears_them_all() {
    let shop = Shop::open();
    let finance = shop.operator("finance");
    let app = scan(&finance);
    let (first, next) = (code(&app, 0), code(&app, 30));
    let recovery = codes_after(&enrol(&finance, &first).text, "id=\"recovery\"");
    let tries = [
        "",
        &first,
        &next,
        &next,
        &recovery[0].to_uppercase(),
        &recovery[0],
    ];
    assert_eq!(
        tries.map(|code| log_in(&shop, "finance", code)),
        [403, 403, 303, 403, 303, 403]
    );
    assert_has(
        &finance.read("/console/account"),
        &["Recovery codes left: 9"],
    );
    let stored = shop
        .db
        .column("SELECT sealed_secret || recovery_codes FROM second_factors")
        .remove(0);
    assert!(
        !stored.contains(&hex::encode(app.secret()))
            && !stored.contains(&recovery[1].replace('-', ""))
    );

    let (_, said) = shop.run("operator reset", &["finance"]);
    assert_eq!(
        finance
            .log_in("finance", said.split_whitespace().last().unwrap())
            .status,
        303
    );
}

#[test]
fn another_process_knows_that_a_name_has_used_up_its_tries() {
    let shop = Shop::open();
    let viewer = shop.operator("viewer");
    (0..10).for_each(|_| assert_eq!(viewer.log_in("viewer", "wrong").status, 403));
    shop.restart();
    assert_eq!(viewer.log_in("viewer", PASSWORD).status, 429);
}
