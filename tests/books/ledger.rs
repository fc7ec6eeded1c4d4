//! Balances, entries, snapshots and the monthly report.

use crate::support::*;

#[test]
fn a_month_is_seoul_s_and_its_report_splits_tax_by_method_and_values_lessons_to_come() {
    let shop = Shop::open();
    shop.product(
        "exempt",
        json!({ "kind": "course", "price": 30_000, "tax_free": true }),
    );
    shop.pass_until(time(&json!("2099-03-01T00:30:00+09:00")));
    shop.buy_with("sql exempt", json!({ "method": "transfer" }));
    let package = shop.buy("package");
    shop.use_lesson(&shop.held("tickets")[0], "l1").ok();
    shop.pass(days(31));
    shop.use_lesson(&shop.held("tickets")[1], "l2").ok();
    shop.refund(&package, json!({})).ok();
    shop.settle();

    let report = |month| {
        shop.api
            .get(&format!("/v1/reports/{month}?format=csv"))
            .text
    };
    let header = "\u{feff}method,currency,taxable,vat,tax_free,for_sellers,undelivered,sales,refunds,net\r\n";
    assert_eq!(report("2099-02"), header);
    assert_eq!(
        report("2099-03"),
        format!(
            "{header}card,KRW,81818,8182,0,0,,90000,0,90000\r\ntransfer,KRW,45455,4545,30000,0,,80000,0,80000\r\n,KRW,,,,,75000,,,\r\n"
        )
    );
    assert_eq!(
        fields(
            &shop.api.get("/v1/reports/2099-04").ok(),
            ["methods/0/vat", "undelivered"]
        ),
        json!([-4_091, []])
    );
    assert_eq!(
        shop.api.get("/v1/reports/2099-13").problem(),
        "422 invalid_field month"
    );
}

#[test]
fn a_balance_is_the_last_snapshot_and_the_entries_since_and_a_wrong_snapshot_is_found() {
    let shop = Shop::build().with_daily_books().open();
    shop.pass_until_hour(12);
    let first_day = shop.today();
    shop.buy("rust");
    shop.pass(days(2));
    shop.buy("sql");
    let receivable =
        |query: &str| shop.api.list(&format!("/v1/ledger/balances?{query}"))[0]["balance"].clone();
    assert_eq!(
        [receivable(""), receivable(&format!("day={first_day}"))],
        [150_000, 100_000]
    );
    assert!(
        shop.api
            .get("/v1/ledger/trial-balance?format=csv")
            .text
            .ends_with("\r\ntotal,KRW,150000,150000\r\n")
    );

    shop.db.run("UPDATE snapshots SET balance = balance + 1");
    shop.pass(days(1));
    assert_eq!(
        each(&shop.incidents(), "cause"),
        json!(["snapshot_differs"])
    );
    shop.db.run("DELETE FROM snapshots");
    shop.pass(days(1));
    assert_eq!(
        (
            receivable(""),
            shop.db.count("snapshots WHERE account = 'vat'")
        ),
        (json!(150_000), 4)
    );
}

#[test]
fn entries_are_filtered_paged_and_exported_whole() {
    let shop = Shop::open();
    shop.pass_until_hour(12);
    shop.buy("rust");
    shop.buy("sql");
    let first = shop.api.get("/v1/ledger/entries?account=vat&limit=1").ok();
    let second = shop.api.list(&format!(
        "/v1/ledger/entries?account=vat&after={}",
        text(&first["next_cursor"])
    ));
    assert_eq!(
        (first["data"][0]["amount"].clone(), each(&second, "amount")),
        (json!(-9_091), json!([-4_545]))
    );
    let lines = |query: String| {
        shop.api
            .get(&format!("/v1/ledger/entries?format=csv&limit=1&{query}"))
            .text
            .lines()
            .count()
    };
    assert_eq!(
        [
            lines(format!("to={}", shop.today())),
            lines(format!("from={}", shop.today() + days(1)))
        ],
        [7, 1]
    );
    assert_eq!(
        shop.api.get("/v1/ledger/entries?from=today").problem(),
        "422 invalid_field from"
    );
}
