//! Import files as people save them, and what is said of bad ones.

use chrono::{Datelike, Days};

use super::import::{said, shop};
use crate::support::*;

#[test]
fn every_bad_row_is_named_by_line_and_cause_and_nothing_is_written() {
    let shop = shop();
    let (good, other) = (
        shop.old_subscriber("m1", "portone", 10),
        shop.old_subscriber("m2", "portone", 10),
    );
    let wrong_day = (good.paid_through + Days::new(1)).day() % 27 + 1;
    let cases = [
        (
            json!({ "price": "33.000" }),
            "price: `33.000` is not a whole number",
        ),
        (json!({ "price": 0 }), "price: `0` is not a price"),
        (
            json!({ "paid_through": "01/02/2027" }),
            "paid_through: `01/02/2027` is not a date",
        ),
        (
            json!({ "paid_through": "2172-01-31" }),
            "paid_through: is over a year",
        ),
        (
            json!({ "customer_id": "2.55E+13" }),
            "customer_id: `2.55E+13` is an id that Excel",
        ),
        (json!({ "customer_id": null }), "customer_id: is empty"),
        (
            json!({ "product_id": "nothing" }),
            "product_id: `nothing` names no product",
        ),
        (
            json!({ "product_id": "rust" }),
            "product_id: must be a subscription",
        ),
        (
            json!({ "billing_key": "billing-key-unknown" }),
            "billing_key: is no usable key",
        ),
        (
            json!({ "billing_key": good.key }),
            "billing_key: was issued to `m1`",
        ),
        (
            json!({ "billing_key": good.key, "customer_key": "m1" }),
            "billing_key: clashes with line 2",
        ),
        (json!({ "key_kind": "toss" }), "customer_key: is required"),
        (
            json!({ "state": "trialing" }),
            "state: `trialing` is none of",
        ),
        (json!({ "state": "past due" }), "state: is past_due, but"),
        (
            json!({ "billing_day": wrong_day }),
            "billing_day: does not fit",
        ),
        (
            json!({ "last_payment_id": "old-none", "learner_id": "k1" }),
            "last_payment_id: `old-none` is no payment",
        ),
        (good.row(), "product_id: clashes with line 2"),
    ];
    let rows: Vec<_> = [good.row()]
        .into_iter()
        .chain(
            cases
                .iter()
                .map(|(edits, _)| with(&other.row(), edits.clone())),
        )
        .collect();
    let (code, output) = shop.import(&rows);
    for ((line, (_, cause)), printed) in (3..).zip(&cases).zip(output.lines()) {
        assert!(
            printed.starts_with(&format!("line {line}: {cause}")),
            "{cause}\n{output}"
        );
    }
    assert!(
        output.ends_with("import: 17 of 18 rows are bad; nothing was written\n")
            && !output.contains("billing-key-"),
        "{output}"
    );
    assert_eq!(
        (
            code,
            shop.db.count("customers"),
            shop.db.count("subscriptions")
        ),
        (1, 2, 0)
    );
}

#[test]
fn files_as_korean_excel_saves_them_say_what_a_clean_one_says() {
    let shop = shop();
    let details = json!({ "phone": "01000000000", "email": "m1@example.com" });
    shop.api.put("/v1/customers/m1", details).ok();
    let subscriber = shop.old_subscriber("m1", "portone", 10);
    let (key, day) = (&subscriber.key, subscriber.paid_through);
    let (year, month, date) = (day.year(), day.month(), day.day());
    let saved = format!(
        "구독자 명단,,\r\n\r\nPaid Through,NAME,Customer_ID,Price,product_id,billing key\r\n,,,,,\r\n{year}/{month}/{date},똠방각하,m1,\"33,000\",monthly,{key}\r\n\r\n"
    );
    let cp949 = shop.file("cp949.csv", encoding_rs::EUC_KR.encode(&saved).0);
    assert!(
        shop.run("import subscriptions", &[&cp949])
            .1
            .contains("--encoding cp949")
    );
    assert_eq!(
        shop.run("import subscriptions", &[&cp949, "--encoding", "cp949"]),
        said("import: 1 new, 0 updated, 0 unchanged")
    );
    assert_eq!(shop.api.get("/v1/customers/m1").ok()["name"], "똠방각하");

    let mut book = rust_xlsxwriter::Workbook::new();
    let page = book.add_worksheet();
    page.write_row(
        1,
        0,
        [
            "customer_id",
            "product_id",
            "billing_key",
            "price",
            "paid_through",
        ],
    )
    .unwrap();
    page.write_row(2, 0, ["m1", "monthly", key])
        .unwrap()
        .write(2, 3, 33_000)
        .unwrap();
    let typed = rust_xlsxwriter::ExcelDateTime::parse_from_str(&day.to_string()).unwrap();
    page.write_with_format(
        2,
        4,
        typed,
        &rust_xlsxwriter::Format::new().set_num_format("yyyy-mm-dd"),
    )
    .unwrap();
    let header = "customer_id,product_id,billing_key,paid_through,price";
    for file in [
        shop.sheet(&[subscriber.row()]),
        shop.file(
            "bom.csv",
            format!("\u{feff}{header}\nm1,monthly,{key},{year}.{month:02}.{date:02},33000원"),
        ),
        shop.file(
            "utc.csv",
            format!(
                "{header}\nm1,monthly,{key},{}T15:00:00Z,33000",
                day - Days::new(1)
            ),
        ),
        shop.file("book.xlsx", book.save_to_buffer().unwrap()),
    ] {
        assert_eq!(
            shop.run("import subscriptions", &[&file]),
            said("import: 0 new, 0 updated, 1 unchanged"),
            "{file}"
        );
    }
    for (content, cause) in [
        (
            format!("{header}\nm1,monthly,{key},{day},33,000"),
            "line 2: has more cells than the header",
        ),
        (
            "customer_id,product_id,billing_key,amount,paid_through\n".to_owned(),
            "a header with price.",
        ),
        (
            format!("{header},name\nm1,monthly,{key},{day},133,000,"),
            "line 2: has more cells than the header",
        ),
        (
            format!(
                "{header},memo\nm1,monthly,{key},{day},33000,\"VIP\nm2,monthly,k2,{day},33000,\n"
            ),
            "line 2: has a cell that runs on",
        ),
        (
            format!("{header},memo\rm1,monthly,{key},{day},33000,\r"),
            "line 1: ends in a carriage return alone",
        ),
        (
            format!("{header},Status\nm1,monthly,{key},{day},33000,canceled"),
            "Rename it to `state`",
        ),
        (format!("{header}\n"), "no rows below its header"),
        (
            format!("{header}\n{}", "x\n".repeat(500_001)),
            "at most 500,000 rows",
        ),
    ] {
        let (code, output) = shop.run("import subscriptions", &[&shop.file("bad.csv", content)]);
        assert!(code == 1 && output.contains(cause), "{output}");
    }
}

#[test]
fn tabs_semicolons_and_excel_s_unicode_text_need_no_flag() {
    let shop = shop();
    let row = with(
        &shop.old_subscriber("m1", "portone", 10).row(),
        json!({ "name": "김하나" }),
    );
    let csv = std::fs::read_to_string(shop.sheet(&[row])).unwrap();
    let tabs = format!(
        "구독자, 1월\r\n{}",
        csv.replace(',', "\t").replace("33000", "\"33,000\"")
    );
    let utf_16: Vec<_> = format!("\u{feff}{tabs}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(
        shop.run("import subscriptions", &[&shop.file("unicode.txt", utf_16)]),
        said("import: 1 new, 0 updated, 0 unchanged")
    );
    for text in [csv.clone(), tabs, csv.replace(',', ";")] {
        assert_eq!(
            shop.run("import subscriptions", &[&shop.file("a.csv", text)]),
            said("import: 0 new, 0 updated, 1 unchanged")
        );
    }
    let lacking = shop.file("a.csv", csv.replace(',', ";").replace("price", "cost"));
    assert!(
        shop.run("import subscriptions", &[&lacking])
            .1
            .contains("a header with price.")
    );
}

#[test]
fn an_endless_line_and_a_huge_table_of_texts_are_refused_by_name() {
    let shop = shop();
    let mut book = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    book.start_file(
        "xl/sharedStrings.xml",
        zip::write::SimpleFileOptions::default().compression_level(Some(1)),
    )
    .unwrap();
    std::io::Write::write_all(&mut book, &b"<si><t/></si>".repeat(4_000_000)).unwrap();
    for (file, cause) in [
        (
            shop.file("line.csv", ",".repeat(40_000_000)),
            "line 1: is longer than 1 MiB",
        ),
        (
            shop.file("book.xlsx", book.finish().unwrap().into_inner()),
            "table of texts would take more than 48 MiB",
        ),
    ] {
        let (code, output) = shop.run("import subscriptions", &[&file]);
        assert!(code > 0 && output.contains(cause), "{output}");
    }
}
