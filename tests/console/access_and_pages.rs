//! Who gets into the console, and what it shows.

use crate::support::*;

const PAGES: [&str; 9] = [
    "",
    "/incidents",
    "/orders",
    "/subscriptions",
    "/products",
    "/coupons",
    "/reconciliation",
    "/settlements",
    "/customers/c1",
];

#[test]
fn every_page_needs_a_login_and_is_in_a_log_that_cannot_be_changed() {
    let shop = Shop::open();
    shop.subscribe();
    let (stranger, viewer) = (Visitor::of(&shop), shop.operator("viewer"));
    for page in PAGES.map(|page| format!("/console{page}")) {
        assert_eq!(
            stranger.0.get(&page).header("location"),
            format!("/console/login?next={}", page.replace('/', "%2F"))
        );
        let reply = viewer.0.get(&page);
        assert!(
            reply
                .header("content-security-policy")
                .starts_with("default-src 'none'; script-src 'self';")
        );
        assert_eq!(
            (
                reply.status,
                reply.header("cache-control"),
                reply.text.matches("/actions/").count()
            ),
            (200, "no-store", 1),
            "{page}"
        );
    }
    assert_eq!(viewer.0.get("/console/audit").status, 403);
    let log = shop.operator("admin").read("/console/audit?about=c1");
    assert!(
        log.contains("Operator viewer") && !log.contains("<code>/console/orders"),
        "{log}"
    );
    for change in ["UPDATE audit_log SET actor = 'x'", "DELETE FROM audit_log"] {
        assert!(
            shop.db
                .try_run(change)
                .unwrap_err()
                .to_string()
                .contains("append-only")
        );
    }
    shop.db.refuse("INSERT ON audit_log");
    assert_eq!(viewer.0.get("/console/customers/c1").status, 503);
}

#[test]
fn a_login_leads_back_to_a_page_of_the_console_and_nowhere_else() {
    let shop = Shop::open();
    shop.operator("viewer");
    let lands_on = |next: &str| {
        shop.pass(minutes(1));
        let reply = Visitor::of(&shop).post(
            "/console/login",
            &[("name", "viewer"), ("password", PASSWORD), ("next", next)],
        );
        assert!(
            reply
                .header("set-cookie")
                .ends_with("; HttpOnly; SameSite=Lax; Path=/console")
        );
        reply.header("location").to_owned()
    };
    assert_eq!(
        lands_on("/console/orders?status=paid"),
        "/console/orders?status=paid"
    );
    for next in [
        "//evil.example/console/orders",
        "/\\evil.example/console/orders",
        "/\t/evil.example",
        "https://evil.example/console/orders",
        "/console/..//evil.example",
        "/console/login?next=/console",
        "/console/orders/../login",
        "javascript:alert(1)",
    ] {
        assert_eq!(lands_on(next), "/console", "{next}");
    }
}

#[test]
fn guessing_is_throttled_and_a_session_ends_with_time_or_a_change() {
    let shop = Shop::open();
    let (stranger, viewer, admin) = (
        Visitor::of(&shop),
        shop.operator("viewer"),
        shop.operator("admin"),
    );
    assert!(shop.db.column("SELECT password_hash FROM operators")[0].starts_with("$argon2id$"));
    for name in ["viewer", "nobody"] {
        let statuses: Vec<_> = (0..11)
            .map(|_| stranger.log_in(name, "wrong").status)
            .collect();
        assert_eq!((statuses[0], statuses[10]), (403, 429));
    }
    assert_eq!(stranger.log_in("viewer", PASSWORD).status, 429);
    shop.pass(minutes(5));
    assert_eq!(stranger.log_in("viewer", PASSWORD).status, 303);

    assert_eq!(shop.run("operator disable", &["viewer"]).0, 0);
    assert_eq!(
        (
            viewer.0.get("/console").status,
            stranger.log_in("viewer", PASSWORD).status
        ),
        (303, 403)
    );
    let (_, said) = shop.run("operator reset", &["viewer"]);
    assert_eq!(
        stranger
            .log_in("viewer", said.split_whitespace().last().unwrap())
            .status,
        303
    );
    shop.run("operator set", &["viewer", "--role", "finance"]);
    assert_eq!(
        shop.run("operator list", &[]).1,
        "admin admin\nviewer finance\n"
    );
    assert!(
        shop.run("operator add", &["admin", "--role", "admin"])
            .1
            .contains("is taken")
    );

    admin.read("/console");
    shop.pass(hours(8));
    assert_eq!(admin.0.get("/console").status, 303);
}

#[test]
fn an_action_needs_its_own_session_s_token_its_own_origin_and_the_role() {
    let shop = Shop::open();
    let (order, admin, viewer) = (
        shop.buy("rust"),
        shop.operator("admin"),
        shop.operator("viewer"),
    );
    let typed = [("amount", "1000"), ("reason", "보상")];
    let form = admin
        .review(&format!("/console/orders/{}", id(&order)), "refund", &typed)
        .0
        .unwrap();
    let refund = |visitor: &Visitor, csrf_of: &Visitor| {
        let csrf = &csrf_of.form("/console", "log_out").1["csrf"];
        visitor.send(form.clone(), &[("csrf", csrf)]).status
    };
    let from = |header, value| Visitor(admin.0.with(header, value));
    let refused = [
        refund(&admin, &viewer),
        refund(&viewer, &viewer),
        refund(&from("origin", "https://evil.example"), &admin),
        refund(&from("sec-fetch-site", "same-site"), &admin),
    ];
    assert_eq!((refused, shop.refunds(&order).len()), ([403; 4], 0));
    assert_eq!([refund(&admin, &admin), refund(&admin, &admin)], [303; 2]);
    assert_eq!(
        each(&shop.refunds(&order), "created_by"),
        json!(["operator:admin"])
    );
    assert_eq!(
        shop.db.column(
            "SELECT actor || ' ' || action FROM audit_log WHERE action LIKE 'refu%' ORDER BY id"
        ),
        ["operator:viewer refused", "operator:admin refund"]
    );
    let csrf = &viewer.form("/console", "log_out").1["csrf"];
    assert_eq!(
        viewer
            .post("/console/actions/erase", &[("csrf", csrf), ("id", "c1")])
            .status,
        403
    );
    assert_eq!(
        viewer.0.get("/console/customers/4111111111111111").status,
        404
    );
    assert_eq!(
        shop.db
            .count("audit_log WHERE detail LIKE 'erase:%' OR subject LIKE '%[card number]'"),
        2
    );
}

#[test]
fn one_box_finds_an_order_s_whole_story() {
    let shop = Shop::build().set("notices.optional", "['paid']").open();
    let (order, viewer) = (
        shop.buy_with("rust", json!({ "reference": "cart-7" })),
        shop.operator("viewer"),
    );
    shop.settle();
    let (page, search) = (format!("/console/orders/{}", id(&order)), |text: &str| {
        viewer.0.get(&format!("/console/search?q={text}"))
    });
    for text in [
        id(&order),
        "+cart-7+",
        &shop.db.column("SELECT transaction_id FROM payments")[0],
    ] {
        assert_eq!(search(text).header("location"), page);
    }
    assert_eq!(search("c1").header("location"), "/console/customers/c1");
    assert_eq!(
        search("010-0000-0000")
            .text
            .matches("/console/customers/")
            .count(),
        2
    );
    assert!(!search("%25'+OR+1=1").text.contains("/console/orders/"));
    assert_eq!(
        shop.db
            .count("audit_log WHERE subject LIKE '%0000%' OR detail LIKE '%0000%'"),
        0
    );
    let story = viewer.read(&page);
    for part in [
        "from PortOne",
        "PortOne shows 100,000 KRW taken by card",
        "every validator passes",
        "Enrollment",
        "receivable:portone",
        "Solapi took it",
    ] {
        assert!(story.contains(part), "{part}");
    }
}

#[test]
fn the_overview_adds_up_what_was_granted_and_a_long_list_has_pages() {
    let shop = Shop::open();
    shop.refund(&shop.buy("rust"), json!({ "amount": 7_000 }))
        .ok();
    shop.subscribe_by("toss");
    shop.sandbox
        .pay_with(&shop.order("sql"), json!({ "totalAmount": 1_000 }));
    shop.declines("toss", 1);
    shop.renew();
    let viewer = shop.operator("viewer");
    let overview = viewer.read("/console");
    let figures: Vec<_> = overview
        .split("<strong>")
        .skip(1)
        .map(|rest| rest.split('<').next().unwrap())
        .collect();
    assert_eq!(figures, ["139,000 KRW", "50.0%", "7,000 KRW", "1", "0"]);

    (0..50).for_each(|_| drop(shop.order("trial")));
    let first = viewer.read("/console/orders");
    let older = viewer.read(&format!(
        "/console/orders?after={}",
        first
            .split("after=")
            .last()
            .unwrap()
            .split('"')
            .next()
            .unwrap()
    ));
    assert_eq!(
        [first, older].map(|page| page.matches("href=\"/console/orders/").count()),
        [50, 5]
    );
}

#[test]
fn people_s_text_stays_text_in_pages_and_in_slack_whose_alert_links_to_the_order() {
    let (shop, hostile) = (Shop::open(), "<script>alert(1)</script><!channel>\"'");
    shop.api
        .put(
            "/v1/customers/c1",
            json!({ "name": hostile, "phone": "01000000000", "email": "buyer@example.com" }),
        )
        .ok();
    shop.product(
        "rust",
        json!({ "name": hostile, "kind": "course", "price": 100_000 }),
    );
    let (order, admin) = (shop.order("rust"), shop.operator("admin"));
    let mut pages = vec![admin.read(text(&order["checkout_url"]))];
    shop.pay(&order);
    shop.sandbox.on_payment(
        &order,
        "cancel",
        json!({ "amount": 1_000, "reason": hostile }),
    );
    shop.settle();
    let story = format!("{}/console/orders/{}", shop.api.url, id(&order));
    pages.push(shop.in_portal("c1").read("/portal"));
    pages.extend(
        [
            &story,
            "/console/customers/c1",
            "/console/incidents",
            "/console/products",
        ]
        .map(|page| admin.read(page)),
    );
    for page in pages {
        assert!(
            page.contains("&lt;script&gt;alert(1)")
                && !page.contains("<script>")
                && !page.contains("<!channel>"),
            "{page}"
        );
    }
    shop.sandbox.assert_one_alert(&["&lt;!channel&gt;", &story]);
}
