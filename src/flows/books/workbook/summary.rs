//! The first sheet, and the last: the totals, and what was recorded late.

use std::collections::BTreeMap;

use super::{Table, Writer, korean};
use crate::domain::calendar::Timestamp;
use crate::domain::ledger::Account;
use crate::domain::money::Money;
use crate::domain::months::Months;
use crate::domain::payment::Method;
use crate::flows::Error;
use crate::flows::books::report::MonthlyReport;
use crate::sheets::workbook::cells;
use crate::store::ledger;
use crate::store::sales_report::{MethodTotals, TaxSplit};

pub(super) const FEES_TO_SELLERS: &str = "판매자 수수료";

pub(super) fn total_and_parts(split: TaxSplit) -> [i64; 5] {
    let [taxable, vat, tax_free, for_sellers] = split.parts();
    [split.total(), taxable, vat, tax_free, for_sellers]
}

impl Writer<'_> {
    pub(super) async fn summary(
        &mut self,
        months: Months,
        report: &MonthlyReport,
        now: Timestamp,
    ) -> Result<(), Error> {
        let (book, business) = (&mut self.book, self.app.config.business_name.clone());
        book.sheet("요약", &[]);
        book.bold(cells![format!("{} 장부", korean(months)), business]);
        book.row(cells!["기간", months.first_day(), months.last_day()])
            .await;
        book.row(cells![
            "만든 때",
            now,
            (now < months.span().end).then_some("아직 끝나지 않은 기간입니다")
        ])
        .await;

        type Side = fn(&MethodTotals) -> TaxSplit;
        let sides: [(_, Side); 3] = [
            ("총매출", |row| row.sales_by_tax),
            ("환불", |row| row.refunds_by_tax),
            ("순매출", |row| row.net_by_tax),
        ];
        for (title, side) in sides {
            book.section(
                title,
                &[
                    "결제 수단",
                    "통화",
                    "합계 금액",
                    "과세 공급가액",
                    "부가세",
                    "면세",
                    "판매자 매출(수탁)",
                ],
            );
            let mut table = Table::default();
            for row in &report.methods {
                let method = row
                    .method
                    .parse::<Method>()
                    .map_or(FEES_TO_SELLERS.to_owned(), korean);
                table
                    .row(
                        book,
                        cells![method],
                        row.currency,
                        total_and_parts(side(row)),
                    )
                    .await;
            }
            table.total(book, &format!("{title} 합계"));
        }

        book.section(
            "기말에 남은 미제공 수업(선수금 참고)",
            &["구분", "통화", "금액"],
        );
        for row in &report.undelivered {
            book.row(cells![
                "미제공 수업",
                row.currency.to_string(),
                Money::new(row.amount, row.currency)
            ])
            .await;
        }
        self.accounts().await
    }

    async fn accounts(&mut self) -> Result<(), Error> {
        let (db, mut accounts) = (self.app.store.reader(), BTreeMap::new());
        for row in ledger::balances(db, self.span.start).await? {
            accounts.insert(
                (row.currency.to_string(), row.account),
                (row.currency, row.balance, row.balance),
            );
        }
        for row in ledger::balances(db, self.span.end).await? {
            accounts
                .entry((row.currency.to_string(), row.account))
                .or_insert((row.currency, 0, 0))
                .2 = row.balance;
        }
        self.book.section(
            "원장 잔액(차변은 양수, 대변은 음수)",
            &["계정과목", "코드", "통화", "기초", "증감", "기말"],
        );
        let mut table = Table::default();
        for ((_, code), (currency, opening, closing)) in accounts {
            if (opening, closing) != (0, 0) {
                let texts = cells![Account::named(&code).map(korean), code];
                table
                    .row(
                        &mut self.book,
                        texts,
                        currency,
                        [opening, closing - opening, closing],
                    )
                    .await;
            }
        }
        table.total(&mut self.book, "합계");
        self.book.row(cells!["판매자 수수료는 정산서를 만든 날에 기록됩니다. 그 전까지 강사료와 판매자 미지급금은 수수료를 빼기 전 금액입니다."]).await;
        Ok(())
    }

    pub(super) async fn late_records(&mut self, report: &MonthlyReport) {
        self.book.sheet(
            "늦은 기록",
            &[
                "구분",
                "종류",
                "일어난 때",
                "기록한 때",
                "주문번호·참조",
                "통화",
                "금액",
                "반영된 곳",
            ],
        );
        for (title, records, is_later) in [
            ("기간 후에 기록", &report.recorded_later, true),
            ("이전 기간의 일", &report.about_earlier_months, false),
        ] {
            for record in records {
                // Money at the bank is booked on its own day, and a sale or a lesson when it is recorded.
                let is_here = record.order_id.is_some() != is_later;
                let about = record.order_id.clone().or(record.reference.clone());
                let place = match (is_here, is_later) {
                    (true, _) => "이 기간의 장부",
                    (false, true) => "기록한 달의 장부",
                    (false, false) => "일어난 달의 장부",
                };
                let amount = Money::new(record.amount, record.currency);
                self.book
                    .row(cells![
                        title,
                        korean(record.kind),
                        record.happened_at,
                        record.recorded_at,
                        about,
                        record.currency.to_string(),
                        amount,
                        place
                    ])
                    .await;
            }
        }
    }
}
