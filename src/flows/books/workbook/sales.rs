//! The sheets about buyers' money: sales, refunds, cash receipts and undelivered lessons.

use super::summary::{FEES_TO_SELLERS, total_and_parts};
use super::{Table, Writer, korean};
use crate::domain::cash_receipt::ReceiptStatus;
use crate::domain::language::Lang;
use crate::domain::ledger::{Account, PostingKind};
use crate::domain::money::Currency;
use crate::domain::order::and_more;
use crate::flows::{Error, settlement};
use crate::sheets::workbook::{Cell, cells};
use crate::store::sales_report::TaxSplit;
use crate::store::{month_end, postings, queries};

const SALES_HEADINGS: &[&str] = &[
    "기장 일시",
    "결제 일시",
    "구분",
    "주문번호",
    "고객",
    "상품",
    "결제 수단",
    "결제사",
    "통화",
    "합계 금액",
    "과세 공급가액",
    "부가세",
    "면세",
    "판매자 매출(수탁)",
];

impl Writer<'_> {
    /// Or else the refunds, which are positive too.
    pub(super) async fn sales(&mut self, sales: bool) -> Result<(), Error> {
        let (db, sign) = (self.app.store.reader(), if sales { 1 } else { -1 });
        self.book
            .sheet(if sales { "매출" } else { "환불" }, SALES_HEADINGS);
        let (mut table, mut after) = (Table::default(), (self.span.start, 0));
        while let page = postings::of_payments(db, sales, after, self.span.end).await?
            && let Some(last) = page.last()
        {
            after = (last.posted_at, last.id);
            // Money that was returned without being granted was never a sale.
            for row in page
                .into_iter()
                .filter(|row| row.earned != TaxSplit::default())
            {
                let more = and_more(usize::try_from(row.items).unwrap_or(1));
                let kind = row.refund_cause.map_or(korean(row.kind), korean);
                let texts = cells![
                    row.posted_at,
                    row.paid_at,
                    kind,
                    row.order_id,
                    row.customer,
                    row.product.map(|name| name + &more),
                    korean(row.method),
                    korean(row.provider)
                ];
                table
                    .row(
                        &mut self.book,
                        texts,
                        row.currency,
                        total_and_parts(TaxSplit::default().plus(sign, row.earned)),
                    )
                    .await;
            }
        }
        for day in self.days() {
            for posting in postings::of_references(db, &[PostingKind::Commission], day).await? {
                let [taxable, vat] =
                    [Account::Revenue, Account::Vat].map(|account| -sign * posting.debit(&account));
                if taxable + vat > 0 {
                    let statement = settlement::find(self.app, &posting.reference).await?;
                    let (seller, period) = (
                        queries::seller(db, &statement.seller_id).await?,
                        statement.period(Lang::Korean),
                    );
                    let texts = cells![
                        posting.posted_at,
                        Cell::Empty,
                        FEES_TO_SELLERS,
                        statement.id,
                        seller.name,
                        format!("{period} 정산"),
                        Cell::Empty,
                        Cell::Empty
                    ];
                    table
                        .row(
                            &mut self.book,
                            texts,
                            Currency::KRW,
                            [taxable + vat, taxable, vat, 0, 0],
                        )
                        .await;
                }
            }
        }
        table.total(&mut self.book, "합계");
        Ok(())
    }

    /// Each cash payment of the span, with its receipt as it is now.
    pub(super) async fn cash_receipts(&mut self) -> Result<(), Error> {
        self.book.sheet(
            "현금영수증",
            &[
                "결제 일시",
                "주문번호",
                "결제 수단",
                "현재 상태",
                "용도",
                "발급 요청 일시",
                "승인번호",
                "통화",
                "결제 금액",
                "지금까지 환불",
                "영수증 금액",
            ],
        );
        let (mut table, mut after) = (Table::default(), (self.span.start, String::new()));
        while let page =
            postings::cash_payments(self.app.store.reader(), (after.0, &after.1), self.span.end)
                .await?
            && let Some(last) = page.last()
        {
            after = (last.paid_at, last.id.clone());
            for row in page {
                let status = row
                    .status
                    .filter(|&status| status != ReceiptStatus::Waiting);
                let purpose = status.and(
                    row.purpose
                        .map(korean)
                        .or(row.sent_at.map(|_| "자진 발급".to_owned())),
                );
                let state = status.map_or_else(
                    || {
                        if row.refunded_amount < row.amount {
                            "발급 기록 없음"
                        } else {
                            "전액 환불"
                        }
                        .to_owned()
                    },
                    korean,
                );
                let texts = cells![
                    row.paid_at,
                    row.order_id,
                    korean(row.method),
                    state,
                    purpose,
                    row.sent_at,
                    row.issue_number
                ];
                table
                    .row(
                        &mut self.book,
                        texts,
                        Currency::KRW,
                        [
                            row.amount,
                            row.refunded_amount,
                            status.and(row.receipt_amount).unwrap_or(0),
                        ],
                    )
                    .await;
            }
        }
        table.total(&mut self.book, "합계");
        Ok(())
    }

    pub(super) async fn undelivered(&mut self) -> Result<(), Error> {
        self.book.sheet(
            "미제공 수업",
            &[
                "주문번호",
                "수강생",
                "상품",
                "판매한 횟수",
                "남은 횟수",
                "통화",
                "금액",
            ],
        );
        let (mut table, mut after) = (Table::default(), String::new());
        while let page =
            month_end::undelivered_tickets(self.app.store.reader(), self.span.end, &after).await?
            && let Some(last) = page.last()
        {
            after.clone_from(&last.id);
            for row in page.into_iter().filter(|row| row.amount != 0) {
                let texts = cells![
                    row.order_id,
                    row.learner,
                    row.product,
                    row.sold,
                    row.unused.clamp(0, row.sold.max(0))
                ];
                table
                    .row(&mut self.book, texts, row.currency, [row.amount])
                    .await;
            }
        }
        table.total(&mut self.book, "합계");
        Ok(())
    }
}
