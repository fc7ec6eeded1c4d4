//! What an owner and a bookkeeper do in the console.

use crate::support::*;

const OPERATORS: &str = "/console/operators";

#[test]
fn an_admin_adds_changes_disables_and_resets_an_operator_but_not_themselves() {
    let shop = Shop::open();
    let admin = shop.operator("admin");
    let password = |again| [("new_password", PASSWORD), ("new_password_again", again)];
    let add = |again| {
        admin
            .try_to(
                OPERATORS,
                "add_operator",
                &[[("name", "kim"), ("role", "viewer")], password(again)].concat(),
            )
            .status
    };
    assert_eq!(
        [add("mistyped"), add(PASSWORD), add(PASSWORD)],
        [422, 303, 422]
    );
    admin.act(OPERATORS, "set_role", &[("role", "finance")]);
    admin.act(OPERATORS, "disable_operator", &[]);
    assert_eq!(admin.log_in("kim", PASSWORD).status, 403);
    admin.act(OPERATORS, "reset_operator", &password(PASSWORD));
    assert_eq!(
        (
            admin.log_in("kim", PASSWORD).status,
            shop.run("operator list", &[]).1.as_str()
        ),
        (303, "admin admin\nkim finance\n")
    );
    assert_eq!(
        admin
            .0
            .get("/console/actions/disable_operator?id=admin")
            .status,
        404
    );
    let support = shop.operator("support");
    assert_eq!(
        [OPERATORS, "/console/actions/set_role?id=kim"].map(|page| support.0.get(page).status),
        [403; 2]
    );
}

#[test]
fn the_audit_log_has_what_a_key_changed_and_not_its_sales() {
    let shop = Shop::open();
    let order = shop.buy("rust");
    shop.refund(&order, json!({ "amount": 999_999 }));
    shop.refund(&order, json!({ "amount": 1_000 })).ok();
    assert_eq!(
        shop.db.column("SELECT actor || ' ' || subject || ' ' || detail FROM audit_log WHERE detail NOT LIKE 'catalog %'"),
        [format!("app {} refunds POST /v1/orders/{{id}}/refunds", id(&order))]
    );
    assert_has(
        &shop
            .operator("admin")
            .in_korean()
            .read("/console/audit?actor=app"),
        &[
            "API 키 app",
            "<td>테스트<small>",
            "<td>환불</td>",
            "<td>상품 rust<small>",
            "<td>상품 저장</td>",
        ],
    );
}

#[test]
fn a_new_installation_says_what_is_left_until_its_first_sale() {
    let shop = Shop::open();
    let admin = shop.operator("admin");
    assert_eq!(admin.0.get("/").header("location"), "/console");
    let overview = admin.read("/console");
    assert!(
        overview.contains("<dt>A payment")
            && overview.contains("<dt>Your business")
            && !overview.contains("<dt>A product")
    );
    shop.buy("rust");
    assert!(!admin.read("/console").contains("Before your first sale"));
}

#[test]
fn lists_filter_by_day_and_download() {
    let shop = shop_in_april();
    let first = shop.buy("rust");
    shop.go_to("04-03");
    let second = shop.buy("sql");
    shop.refund(&first, json!({ "amount": 7_000, "reason": "=보상" }))
        .ok();
    shop.settle();
    let (finance, days) = (
        shop.operator("finance"),
        format!("from={}&to={}", shop.date("04-02"), shop.date("04-03")),
    );
    let orders = finance.read(&format!("/console/orders?{days}"));
    assert!(orders.contains(id(&second)) && !orders.contains(id(&first)));
    let file = |list| {
        let file = finance.read(&format!("/console/{list}/file?{days}"));
        file.lines()
            .skip(1)
            .map(|line| line.splitn(3, ',').last().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        ["payments", "refunds"].map(file),
        [
            ["상품 sql,테스트,테스트,카드,50000"],
            ["상품 rust,테스트,테스트,'=보상,7000"]
        ]
    );
    assert_eq!(
        shop.operator("support")
            .0
            .get("/console/payments/file")
            .status,
        403
    );
}

#[test]
fn a_reconciliation_leads_to_its_findings_though_they_are_closed_or_were_known() {
    let shop = Shop::open();
    let order = shop.buy("rust");
    shop.sandbox.on_payment(&order, "tamper", json!({}));
    let finance = shop.operator("finance");
    shop.reconcile_day(shop.today());
    finance.act("/console/incidents", "resolve", &[("note", "확인함")]);
    shop.reconcile_day(shop.today());
    let runs = shop.db.column("SELECT id FROM reconciliations");
    assert_eq!(runs.len(), 2);
    for page in runs
        .iter()
        .map(|run| format!("/console/reconciliation/{run}"))
    {
        assert_has(&finance.read("/console/reconciliation"), &[&page]);
        assert_has(&finance.read(&page), &[id(&order), "확인함"]);
    }
}

#[test]
fn twelve_months_show_sales_mrr_and_churn() {
    let shop = shop_in_april();
    shop.join(json!({}));
    shop.on_subscription("cancel", json!({})).ok();
    shop.go_to("05-02");
    let page = shop
        .operator("viewer")
        .read(&format!("/console/books/{}/trends", shop.date("05")));
    let figures = |row: &str| {
        row.split('>')
            .map(|part| part.split('<').next().unwrap())
            .filter(|text| !text.is_empty())
            .skip(1)
            .collect::<Vec<_>>()
            .join(" | ")
    };
    let rows: Vec<_> = page
        .split("</tbody>")
        .next()
        .unwrap()
        .split("<tr>")
        .skip(12)
        .map(figures)
        .collect();
    assert_eq!(
        rows,
        [
            "39,000 KRW | 0 KRW | 39,000 KRW | 0.0%",
            "0 KRW | 0 KRW | 0 KRW | 100.0%"
        ]
    );
}

#[test]
fn every_list_downloads_under_its_page_s_filters() {
    let shop = shop_in_april();
    shop.join(json!({ "coupon": "HALF" }));
    shop.go_to("04-03");
    let (order, admin) = (shop.buy("rust"), shop.operator("admin"));
    shop.order("sql");
    shop.sandbox
        .on_payment(&order, "cancel", json!({ "amount": 500 }));
    shop.reconcile_day(shop.today());
    let (year, from) = (shop.date(""), format!("from={}", shop.date("04-02")));
    for (list, query, rows, words) in [
        (
            "orders",
            format!("status=pending&{from}"),
            1,
            "상품 sql,테스트,테스트,결제 대기,50000,KRW".to_owned(),
        ),
        (
            "subscriptions",
            String::new(),
            1,
            format!("상품 monthly,테스트,테스트,이용 중,아니요,{year}05-01 12:00"),
        ),
        (
            "subscriptions",
            from.clone(),
            0,
            "다음 결제 금액".to_owned(),
        ),
        (
            "incidents",
            from.clone(),
            1,
            "고객 테스트의 결제 100,000원".to_owned(),
        ),
        ("reconciliation", from.clone(), 1, "결제사 내역".to_owned()),
        ("settlements", from.clone(), 0, "이체액".to_owned()),
        ("coupons", String::new(), 1, "HALF,,50,1,".to_owned()),
        (
            "audit",
            format!("action=download&{from}"),
            8,
            "담당자 admin,내려받기,주문".to_owned(),
        ),
    ] {
        assert_has(
            &admin.read(&format!("/console/{list}")),
            &[&format!("/console/{list}/file")],
        );
        let file = admin.read(&format!("/console/{list}/file?{query}"));
        assert_has(&file, &[&words]);
        assert_eq!(file.lines().count(), 1 + rows, "{file}");
    }
    let support = shop.operator("support");
    for list in [
        "orders",
        "subscriptions",
        "incidents",
        "reconciliation",
        "settlements",
        "coupons",
        "audit",
    ] {
        assert_eq!(
            support.0.get(&format!("/console/{list}/file")).status,
            403,
            "{list}"
        );
    }
}

#[test]
fn a_seller_s_form_keeps_the_account_and_the_id_at_toss_that_it_does_not_change() {
    let shop = Shop::open();
    let account = json!({ "bank": "088", "number": ACCOUNT_NUMBER, "holder": "김강사" });
    shop.api
        .put(
            "/v1/sellers/kim",
            json!({ "name": "김강사", "toss_seller_id": "seller-kim", "bank_account": account }),
        )
        .ok();
    let page = "/console/sellers/kim";
    shop.operator("finance").act(
        page,
        "save_seller",
        &[("platform_fee_bp", "30"), ("kind", "freelancer")],
    );
    assert_eq!(
        shop.db.column("SELECT kind || ' ' || platform_fee_bp || ' ' || toss_seller_id FROM sellers WHERE sealed_account IS NOT NULL"),
        ["freelancer 3000 seller-kim"]
    );
}
