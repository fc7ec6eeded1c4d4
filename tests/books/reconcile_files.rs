//! Settlement files, as gateways send them and as Korean Excel saves them.

use crate::support::*;

const MAP: &str = "[columns]\norder_id = '주문번호'\namount = '거래금액'\nkind = \
    '구분'\nfee = '수수료'\ndeposit_date = 'Deposit Date'\n";
const CLEAN: &str = "reconcile: 3 lines compared, 0 mended, 0 findings\n";

/// Two sales of 100,000 and a refund of 30,000 on the second. Gives the orders' ids.
fn with_sales() -> (Shop, [String; 2]) {
    let shop = Shop::open();
    shop.pass_until_hour(12);
    let orders = [(); 2].map(|()| shop.sell("portone", "rust"));
    shop.refund(&orders[1], json!({ "amount": 30_000 })).ok();
    shop.settle();
    (shop, orders.map(|order| id(&order).to_owned()))
}

fn mapped(
    shop: &Shop,
    name: &str,
    content: impl AsRef<[u8]>,
    map: &str,
    more: &[&str],
) -> (i32, String) {
    shop.reconcile(
        &[
            &[
                "--file",
                &shop.file(name, content),
                "--map",
                &shop.file("map.toml", map),
            ],
            more,
        ]
        .concat(),
    )
}

/// `A` and `C` records with their amounts, at a fee of 2% and its VAT.
pub fn inicis_feed(records: &[(&str, &str, i64)]) -> String {
    let (mut feed, mut gross, mut net) = ("H|20260101000000|0||group<br>\r\n".to_owned(), 0, 0);
    for (n, (kind, order, amount)) in records.iter().enumerate() {
        let (fee, vat) = (amount / 50, amount / 500);
        (gross, net) = (gross + amount, net + amount - fee - vat);
        feed += &format!(
            "B|20260101000000|{n}|CC|mid|20260101|01|01|tid||{order}|{kind}|||1|WON|{amount}|{fee}|{vat}||{}|||||||<br>\r\n",
            amount - fee - vat
        );
    }
    format!(
        "{feed}T|20260101000000|{}||||||||||||||{gross}||||{net}|||||||<br>\r\n",
        records.len()
    )
}

#[test]
fn every_form_of_one_file_gives_the_same_books() {
    let (shop, [one, two]) = with_sales();
    let clean = format!(
        "주문번호,구분,거래금액,수수료,Deposit \
         Date\n{one},승인,100000,2000,2026-01-31\n{two},승인,100000,2000,2026-01-31\n{two},부분취소,30000,600,2026-01-31\n"
    );
    let saved = format!(
        "정산 내역\r\n\r\n,,,,,\r\nNo,DEPOSIT DATE,거래 금액,수수료,구분,주문번호\r\n1,2026.01.31,\"100,000\",\"2,000\",승인,{one}\r\n\r\n\
         2,2026/1/31,\"100,000원\",2000,승인,\"{two}\"\r\n3,20260131,\"-30,000\",-600,승인,{two}\r\n합 계,,\"170,000\",,,\r\n"
    );
    let fixed = format!(
        "H 정산\nD{one}승인    100000 2000\nD{two}승인    100000 2000\nD{two}취소     30000  600\nT 3\n"
    );
    let by_bytes = "record_prefix = 'D'\n[columns]\norder_id = [2, 21]\nkind = \
        [22, 25]\namount = [26, 35]\nfee = [36, 40]\n";
    let cp949 = |text: &str| encoding_rs::EUC_KR.encode(text).0.to_vec();
    let mut book = rust_xlsxwriter::Workbook::new();
    let sheet = book.add_worksheet();
    sheet
        .write(0, 1, "정산 내역")
        .unwrap()
        .write_row(
            2,
            1,
            ["주문번호", "구분", "거래금액", "수수료", "Deposit Date"],
        )
        .unwrap();
    let (day, as_date) = (
        rust_xlsxwriter::ExcelDateTime::from_ymd(2026, 1, 31).unwrap(),
        rust_xlsxwriter::Format::new().set_num_format("mm/dd/yy"),
    );
    for (row, (order, kind, amount)) in (3..).zip([
        (&one, "승인", 100_000),
        (&two, "승인", 100_000),
        (&two, "취소", 30_000),
    ]) {
        sheet
            .write_row(row, 1, [order.as_str(), kind])
            .unwrap()
            .write_row(row, 3, [amount, amount / 50])
            .unwrap()
            .write_with_format(row, 5, &day, &as_date)
            .unwrap();
    }

    for (name, content, map, more) in [
        ("clean.csv", clean.clone().into_bytes(), MAP, &[][..]),
        ("bom.csv", format!("\u{feff}{saved}").into_bytes(), MAP, &[]),
        ("excel.csv", cp949(&saved), MAP, &["--encoding", "cp949"]),
        (
            "tabs.txt",
            clean.replace(',', "\t").into_bytes(),
            &format!("delimiter = \"\\t\"\n{MAP}"),
            &[],
        ),
        (
            "fixed.txt",
            cp949(&fixed),
            by_bytes,
            &["--encoding", "cp949"],
        ),
        ("book.xlsx", book.save_to_buffer().unwrap(), MAP, &[]),
    ] {
        let before = shop.db.count("ledger_entries");
        shop.db.run("DELETE FROM marks");
        assert_eq!(
            mapped(&shop, name, content, map, more),
            (0, CLEAN.into()),
            "{name}"
        );
        let posted = shop.db.column(&format!(
            "SELECT account || ' ' || amount FROM (SELECT * FROM ledger_entries \
             ORDER BY id LIMIT 9 OFFSET {before}) AS new ORDER BY account"
        ));
        assert_eq!(
            posted,
            ["bank 166600", "fees 3400", "receivable:portone -170000"],
            "{name}"
        );
    }
}

#[test]
fn a_bad_file_is_refused_by_line_and_books_nothing() {
    let (shop, [one, _]) = with_sales();
    let with_row = |row: &str| {
        format!("주문번호,구분,거래금액,수수료,Deposit Date\r\n\r\n{one},승인,100000,2000,2026-01-31\r\n{row}").into_bytes()
    };
    for (content, cause) in [
        (
            with_row("2.55E+13,승인,1000,0,2026-01-31"),
            "line 4: order_id: `2.55E+13` is an id that Excel",
        ),
        (
            with_row("abcdef,승인,1.000,0,2026-01-31\r\n"),
            "line 4: amount: `1.000`",
        ),
        (
            with_row("abcdef,승인,1000,0,01/02/2026"),
            "line 4: deposit_date: `01/02/2026`",
        ),
        (
            with_row("abcdef,보류,1000,0,2026-01-31"),
            "line 4: kind: `보류`",
        ),
        (
            with_row(",승인,1000,0,2026-01-31"),
            "line 4: order_id: is empty",
        ),
        (with_row("합계,,100001,,"), "line 4: the total is 100001"),
        (
            encoding_rs::EUC_KR.encode("주문번호,구분").0.to_vec(),
            "--encoding cp949",
        ),
        (b"a;b\n1;2\n".to_vec(), "is a header with"),
    ] {
        let (code, said) = mapped(&shop, "bad.csv", content, MAP, &[]);
        assert!(code == 2 && said.contains(cause), "{cause} in {said}");
    }
    let feed = inicis_feed(&[("A", &one, 100_000)]);
    for (feed, cause) in [
        (
            feed.replace("|97800|||||||<br>\r\nT", "|97801|||||||<br>\r\nT"),
            "line 2: 100000 less fees of 2200",
        ),
        (
            feed.replace("T|20260101000000|1", "T|20260101000000|2"),
            "line 3: the trailer disagrees",
        ),
        (feed.split("\nT|").next().unwrap().to_owned(), "no trailer"),
        ("NO DATA".to_owned(), "line 1"),
    ] {
        let (code, said) = shop.reconcile(&["--inicis", "--file", &shop.file("feed.txt", feed)]);
        assert!(code == 2 && said.contains(cause), "{cause} in {said}");
    }
    assert_eq!((shop.db.count("marks"), shop.findings().len()), (0, 0));
}

#[test]
fn a_feed_is_booked_once_mends_a_lost_cancel_and_names_what_differs() {
    let (shop, [one, two]) = with_sales();
    let [omitted, lost] = [(); 2].map(|()| shop.sell("portone", "sql"));
    shop.sandbox.lose_all_webhooks();
    shop.sandbox.on_payment(&lost, "cancel", json!({}));
    let feed = inicis_feed(&[
        ("A", &one, 90_000),
        ("A", &two, 100_000),
        ("P", &two, -30_000),
        ("A", id(&lost), 50_000),
        ("C", id(&lost), -50_000),
        ("A", "nobody", 500),
    ]);
    for _ in 0..2 {
        let (code, said) = shop.reconcile(&[
            "--inicis",
            "--file",
            &shop.file("feed.txt", &feed),
            "--route",
            "inicis",
            "--date",
            &shop.today().to_string(),
        ]);
        assert_eq!(code, 1, "{said}");
    }
    let mut expected = [
        format!("amounts_differ:{one}"),
        format!("missing_at_gateway:{}", id(&omitted)),
        "missing_in_ledger:nobody".into(),
    ];
    expected.sort();
    assert_eq!(
        (shop.findings(), shop.status(&lost)),
        (expected.to_vec(), "refunded".into())
    );
    assert_eq!(shop.db.balances()[..2], ["bank 68460", "fees 1540"]);
}

#[test]
fn refunds_of_one_amount_are_each_booked_on_their_own_day() {
    let (shop, [_, two]) = with_sales();
    shop.refund(&json!({ "id": two }), json!({ "amount": 30_000 }))
        .ok();
    shop.settle();
    // As macOS writes Hangul.
    let decomposed = |text: String| {
        unicode_normalization::UnicodeNormalization::nfd(text.as_str()).collect::<String>()
    };
    let read = |day| {
        mapped(
            &shop,
            "day.csv",
            decomposed(format!(
                "주문번호,구분,거래금액,수수료,Deposit Date\n{two},취소,30000,0,{day}"
            )),
            MAP,
            &[],
        )
    };

    assert_eq!(
        [
            "2026-01-05",
            "2026-01-05",
            "2026-01-06",
            "2026-01-05",
            "2026-01-07"
        ]
        .map(|day| read(day).0),
        [0, 0, 0, 0, 1]
    );
    assert_eq!(shop.db.balances()[0], "bank -60000");
}
