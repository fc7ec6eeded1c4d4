//! Settlement files and sheets of products, as staff upload them.

use crate::support::*;

const RUNS: &str = "/console/reconciliation";
const PRODUCTS: &str = "/console/products";

fn cp949(text: &str) -> Vec<u8> {
    encoding_rs::EUC_KR.encode(text).0.to_vec()
}

/// The page of the action on that file.
#[track_caller]
fn uploaded(operator: &Visitor, page: &str, action: &str, content: impl AsRef<[u8]>) -> String {
    let reply = operator.upload(page, action, "../1월 자료.csv", content.as_ref());
    assert_eq!(reply.status, 303, "{}", main_of(&reply.text));
    reply.header("location").to_owned()
}

#[test]
fn a_settlement_file_is_summed_up_first_and_booked_once() {
    let shop = Shop::open();
    let (order, finance) = (shop.buy("rust"), shop.operator("finance").in_korean());
    shop.refund(&order, json!({ "amount": 30_000 })).ok();
    shop.settle();
    let order = id(&order);
    let file = cp949(&format!(
        "정산 내역\r\n상점주문번호,구분,거래금액,수수료\r\n{order},승인,\"100,000\",2000\r\n{order},부분취소,30000,600\r\n"
    ));
    let page = uploaded(&finance, RUNS, "reconcile_file", &file);
    let typed = [
        ("encoding", "cp949"),
        ("order_id_column", "상점주문번호"),
        ("vat_column", ""),
        ("net_column", ""),
        ("deposit_date_column", ""),
    ];
    for (count, words) in [
        (0, "파일의 1번째 줄: 글자가 깨집니다"),
        (
            1,
            "이 열을 찾지 못했습니다: 주문번호, 부가세, 지급액, 지급일",
        ),
    ] {
        let refused = finance.try_to(&page, "reconcile_file", &typed[..count]);
        assert_eq!(refused.status, 422);
        assert_has(&refused.text, &[words]);
    }
    let (form, shown) = finance.review(&page, "reconcile_file", &typed);
    assert_has(
        &shown.text,
        &[
            "2줄(매출 100,000원, 취소 30,000원)",
            "입금 68,600원, 수수료 1,400원",
        ],
    );
    assert!(!shop.db.balances().concat().contains("bank"));

    let form = form.unwrap();
    assert_has(
        &finance.read(finance.send(form.clone(), &[]).header("location")),
        &["불일치가 없습니다", "1월 자료.csv"],
    );
    assert_has(&finance.send(form, &[]).text, &["이미 처리했거나"]);
    // The next file starts with the same headings.
    finance.act(
        &uploaded(&finance, RUNS, "reconcile_file", &file),
        "reconcile_file",
        &[],
    );
    assert_eq!(shop.db.balances()[..2], ["bank 68600", "fees 1400"]);
    assert_eq!(shop.db.count("uploads"), 0);

    // A column that the last file lacked is read when this one has it. Here it says "not paid yet".
    let file = format!(
        "상점주문번호,구분,거래금액,수수료,부가세,지급일,카드사\r\n{},승인,50000,1000,100,,국민\r\n",
        id(&shop.buy("sql"))
    );
    let (_, shown) = finance.review(
        &uploaded(&finance, RUNS, "reconcile_file", cp949(&file)),
        "reconcile_file",
        &[],
    );
    assert_has(
        &shown.text,
        &["장부에는 기록하지 않습니다", "읽지 않습니다: 카드사</li>"],
    );
}

#[test]
fn a_feed_that_lacks_a_sale_or_has_another_amount_opens_incidents() {
    let shop = Shop::open();
    shop.pass_until_hour(12);
    let (listed, _, finance) = (shop.buy("rust"), shop.buy("sql"), shop.operator("finance"));
    let feed = crate::books::inicis_feed(&[("A", id(&listed), 90_000)]);
    let page = uploaded(&finance, RUNS, "reconcile_file", feed) + "&layout=inicis";
    let (day, route) = (shop.today().to_string(), text(&listed["route"]));
    assert_eq!(
        finance
            .try_to(&page, "reconcile_file", &[("day", &day)])
            .status,
        422
    );
    assert_has(
        &finance.read(&finance.act(&page, "reconcile_file", &[("day", &day), ("route", route)])),
        &["Findings: 2"],
    );
}

#[test]
fn an_upload_is_bounded_is_its_operator_s_own_and_is_gone_in_an_hour() {
    let shop = Shop::open();
    let (admin, finance) = (shop.operator("admin"), shop.operator("finance"));
    for (bytes, words) in [(0, "not empty"), ((10 << 20) + 1, "10 MiB")] {
        let refused = finance.upload(RUNS, "reconcile_file", "a.csv", &vec![b'x'; bytes]);
        assert_eq!(refused.status, 422);
        assert_has(&refused.text, &[words]);
    }
    let page = uploaded(&finance, RUNS, "reconcile_file", "a,b\n");
    assert_eq!(
        [&finance, &admin].map(|operator| operator.0.get(&page).status),
        [200, 409]
    );
    assert_eq!(
        finance
            .0
            .send("POST", "/console/actions/load_products/file", b"")
            .status,
        403
    );
    let forged = admin
        .0
        .with("content-type", "multipart/form-data; boundary=cut");
    assert_eq!(
        forged
            .send(
                "POST",
                "/console/actions/load_products/file",
                b"--cut--\r\n"
            )
            .status,
        403
    );
    shop.pass(minutes(61));
    assert_eq!(shop.db.count("uploads"), 0);
}

#[test]
fn the_list_of_products_loads_again_unchanged() {
    let shop = shop_in_april();
    shop.api
        .put("/v1/sellers/kim", json!({ "name": "김강사" }))
        .ok();
    let sale = json!({ "price": 5_000, "until": format!("{}T09:00:30+09:00", shop.date("12-01")) });
    shop.product("007", json!({ "name": "=특강", "kind": "course", "price": 9_000, "seller_id": "kim", "sale": sale, "tax_free": true, "refund_policy": "none" }));
    shop.product("both", json!({ "kind": "bundle", "price": 120_000, "includes": ["sql", "rust"], "on_sale": false }));
    let admin = shop.operator("admin").in_korean();
    let file = admin.read("/console/products/file");
    // As Excel saves it again.
    for file in [
        file.clone(),
        file.replace(",007,", ",7,").replace(" 09:00", " 9:00"),
    ] {
        let page = uploaded(&admin, PRODUCTS, "load_products", file);
        assert_has(
            &admin.read(&page),
            &["<ul><li>12개 상품은 바뀌지 않습니다.</li></ul>"],
        );
    }
}

#[test]
fn a_sheet_makes_and_changes_products_and_leaves_what_it_has_no_column_for() {
    let shop = Shop::open();
    let admin = shop.operator("admin").in_korean();
    let file = "이름,종류,가격,면세,묶을 강의,메모\r\n상품 monthly,구독,\"42,000원\",,,인상\r\n회화 묶음,묶음 강의,150000,,\"기초 회화, 상품 sql\",\r\n기초 회화,강의,\"120,000\",예,,\r\n";
    for saved in ["상품 3개를 저장했습니다", "바뀐 상품이 없습니다"] {
        let page = uploaded(&admin, PRODUCTS, "load_products", cp949(file));
        let (form, shown) = admin.review(&page, "load_products", &[("encoding", "cp949")]);
        assert_has(&shown.text, &["읽지 않습니다: 메모"]);
        assert_eq!(
            shown
                .text
                .contains("상품 monthly: 가격 39,000원 → 42,000원</li>"),
            saved.contains('3')
        );
        assert_has(
            &admin.read(admin.send(form.unwrap(), &[]).header("location")),
            &[saved],
        );
    }
    assert_eq!(
        fields(
            &shop.api.get("/v1/products/monthly").ok(),
            ["price", "lessons", "subject"]
        ),
        json!([42_000, 8, "english"])
    );
    let bundle = shop
        .db
        .column("SELECT id FROM products WHERE product ->> 'kind' = 'bundle'")
        .concat();
    let order = shop.order(&bundle);
    assert_eq!(
        fields(&order, ["amount", "items/0/name", "items/0/tax_free"]),
        json!([150_000, "기초 회화", true])
    );
}

#[test]
fn a_sheet_with_a_bad_row_names_its_line_and_column_and_saves_nothing() {
    let shop = Shop::open();
    let admin = shop.operator("admin").in_korean();
    for (row, words) in [
        ("둘째,강좌,9000", "‘종류’ 열: "),
        ("둘째,강의,9.000", "‘가격’ 열: 원 단위의 정수가 아닙니다"),
        ("둘째,강의,", "‘가격’ 열: 입력해 주세요"),
        ("둘째,강의,39.00,USD", "‘가격’ 열: 달러는"),
        (
            "둘째,강의,9000,,8",
            "‘수업 횟수’ 열: 강의 상품에는 쓰지 않는",
        ),
        ("둘째,강의,9000,,,없는 강사", "‘판매자’ 열: 등록되지 않은"),
        (
            "둘째,묶음 강의,9000,,,,\"첫째, 상품 monthly\"",
            "‘묶을 강의’ 열: ",
        ),
        ("둘째,강의,\"39,000원\",USD", "‘가격’ 열: 달러는"),
        (
            "둘째,구독,9000,,3개월",
            "‘수업 횟수’ 열: 이 열의 단위는 ‘회’입니다",
        ),
        (",강의,9000", "‘이름’ 열: 비어 있습니다"),
        ("첫째,강의,9000", "2번째 줄과 같은 상품입니다"),
    ] {
        let page = uploaded(
            &admin,
            PRODUCTS,
            "load_products",
            format!("이름,종류,가격,통화,수업 횟수,판매자,묶을 강의\n첫째,강의,9000\n{row}\n"),
        );
        let refused = admin.try_to(&page, "load_products", &[]);
        assert_has(
            main_of(&refused.text),
            &[&format!("파일의 3번째 줄: {words}")],
        );
    }
    assert_eq!(shop.db.count("products"), 5);
}

#[test]
fn a_price_that_changed_after_the_sheet_was_shown_is_shown_again() {
    let shop = Shop::open();
    let admin = shop.operator("admin");
    let page = uploaded(
        &admin,
        PRODUCTS,
        "load_products",
        "이름,종류,가격\n상품 rust,강의,110000\n",
    );
    let form = admin.form(&page, "confirmed");
    shop.product("rust", json!({ "kind": "course", "price": 130_000 }));
    assert_has(&admin.send(form, &[]).text, &["130,000 KRW → 110,000 KRW"]);
    assert_eq!(shop.api.get("/v1/products/rust").ok()["price"], 130_000);
}

#[test]
fn a_sheet_undoes_no_later_edit() {
    let shop = Shop::open();
    let admin = shop.operator("admin");
    let load = |file: &str| {
        admin.act(
            &uploaded(&admin, PRODUCTS, "load_products", file),
            "load_products",
            &[],
        )
    };
    let downloaded = admin.read("/console/products/file");
    shop.product(
        "rust",
        json!({ "kind": "course", "price": 4_900, "currency": "USD", "on_sale": false }),
    );
    let refused = admin.try_to(
        &uploaded(&admin, PRODUCTS, "load_products", downloaded),
        "load_products",
        &[],
    );
    assert_has(
        &refused.text,
        &["has changed since the file was downloaded"],
    );

    load("이름,종류,가격,통화,판매 중\n상품 rust,강의,4900,,\n특강,강의,100000,,\n");
    assert_eq!(
        fields(
            &shop.api.get("/v1/products/rust").ok(),
            ["currency", "on_sale"]
        ),
        json!(["USD", false])
    );
    let first = shop
        .db
        .column("SELECT id FROM products WHERE product ->> 'name' = '특강'")
        .concat();
    load(&format!(
        "이름,종류,가격,코드\n특강 1기,강의,100000,{first}\n"
    ));
    load("이름,종류,가격\n특강,강의,150000\n");
    assert_eq!(
        fields(
            &shop.api.get(&format!("/v1/products/{first}")).ok(),
            ["name", "price"]
        ),
        json!(["특강 1기", 100_000])
    );
    assert_eq!(shop.db.count("products"), 7);
}

#[test]
fn a_sale_that_ends_on_a_date_includes_that_day_however_often_it_is_loaded() {
    let shop = shop_in_april();
    let admin = shop.operator("admin");
    for end in ["04-01", "04-01 00:00:00", "04-02 00:00"] {
        let file = format!(
            "이름,종류,가격,기간 할인가,기간 할인 끝\n상품 rust,강의,100000,90000,{}-{end}\n",
            shop.today().format("%Y")
        );
        admin.act(
            &uploaded(&admin, PRODUCTS, "load_products", file),
            "load_products",
            &[],
        );
        let product = shop.api.get("/v1/products/rust").ok();
        assert_eq!(product["current_price"], 90_000);
        assert!(
            text(&product["sale"]["until"]).ends_with("-04-01T15:00:00Z"),
            "{product}"
        );
    }
}
