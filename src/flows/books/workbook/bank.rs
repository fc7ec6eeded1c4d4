//! The sheets about the merchant's own accounts: fees and deposits, and payouts with their withholding.
//! What was recorded after the span follows a subtotal, so that the figures above that never change.

use super::{Table, Writer, korean};
use crate::domain::calendar::day_of;
use crate::domain::language::Lang;
use crate::domain::ledger::{Account, PostingKind};
use crate::domain::money::Currency;
use crate::flows::{Error, settlement};
use crate::sheets::workbook::{Cell, cells};
use crate::store::postings::{self, OfReference};
use crate::store::queries;

impl Writer<'_> {
    /// Writes the row that `row` makes of each posting of `kinds`, if it makes one.
    async fn listed<const N: usize, F>(
        &mut self,
        kinds: &[PostingKind],
        row: impl Fn(OfReference) -> F,
    ) -> Result<(), Error>
    where
        F: Future<Output = Result<Option<(Vec<Cell>, [i64; N])>, Error>>,
    {
        let (mut table, mut late) = (Table::default(), Vec::new());
        for day in self.days() {
            for posting in postings::of_references(self.app.store.reader(), kinds, day).await? {
                let is_late = posting.recorded_at >= Some(self.span.end);
                match row(posting).await? {
                    Some(row) if is_late => late.push(row),
                    Some((texts, amounts)) => {
                        table
                            .row(&mut self.book, texts, Currency::KRW, amounts)
                            .await
                    }
                    None => {}
                }
            }
        }
        if !late.is_empty() {
            table.total(&mut self.book, "소계");
            self.book.bold(cells!["기간 후에 기록"]);
        }
        for (texts, amounts) in late {
            table
                .row(&mut self.book, texts, Currency::KRW, amounts)
                .await;
        }
        table.total(&mut self.book, "합계");
        Ok(())
    }

    pub(super) async fn deposits(&mut self) -> Result<(), Error> {
        self.book.sheet(
            "수수료와 입금",
            &[
                "날짜",
                "구분",
                "자료·참조",
                "나간 계정",
                "들어온 계정",
                "통화",
                "정산 대상액",
                "수수료(부가세 포함)",
                "입금액",
            ],
        );
        let kinds = [
            PostingKind::Deposit,
            PostingKind::Movement,
            PostingKind::Commission,
        ];
        self.listed(&kinds, |posting| std::future::ready(Ok(deposit(posting))))
            .await
    }

    pub(super) async fn payouts(&mut self) -> Result<(), Error> {
        self.book.sheet(
            "지급과 원천징수",
            &[
                "지급일",
                "판매자",
                "판매자 ID",
                "구분",
                "정산 기간",
                "계좌",
                "참조 번호",
                "통화",
                "매출",
                "환불",
                "수수료",
                "이월·차감",
                "지급액",
                "소득세",
                "지방소득세",
                "이체액",
            ],
        );
        let app = self.app;
        let payout = |posting: OfReference| async move {
            let paid = settlement::find(app, &posting.reference).await?;
            let seller = queries::seller(app.store.reader(), &paid.seller_id).await?;
            let amounts = [
                paid.sales,
                paid.refunds,
                paid.gateway_fee + paid.platform_fee,
                paid.carried_in - paid.set_off,
                paid.pay(),
                paid.income_tax,
                paid.local_tax,
                paid.amount,
            ];
            let texts = cells![
                day_of(posting.posted_at),
                seller.name,
                seller.id,
                korean(paid.kind),
                paid.period(Lang::Korean),
                paid.account,
                paid.reference
            ];
            Ok(Some((texts, amounts)))
        };
        self.listed(&[PostingKind::Payout], payout).await?;

        self.book.section(
            "원천세 납부",
            &["납부일", "세목", "지급연월·참조", "통화", "납부액"],
        );
        let tax_payment = |posting: OfReference| {
            let tax = posting.lines().find(|(_, amount)| *amount > 0);
            std::future::ready(Ok(tax.map(|(tax, amount)| {
                (
                    cells![day_of(posting.posted_at), korean(&tax), posting.reference],
                    [amount],
                )
            })))
        };
        self.listed(&[PostingKind::TaxPayment], tax_payment).await
    }
}

/// A deposit or a movement. A gateway's fee that a seller bears is a negative fee.
fn deposit(posting: OfReference) -> Option<(Vec<Cell>, [i64; 3])> {
    let (day, fee) = (day_of(posting.posted_at), posting.debit(&Account::Fees));
    if posting.kind == PostingKind::Commission {
        let texts = cells![
            day,
            "판매자가 부담한 수수료",
            posting.reference,
            Cell::Empty,
            Cell::Empty
        ];
        return (fee != 0).then_some((texts, [0, fee, 0]));
    }
    // A day on which refunds outweigh sales is a negative deposit, and not one the other way.
    let is_source = |(account, amount): &(Account, i64)| match posting.kind {
        PostingKind::Deposit => matches!(account, Account::Receivable(_)),
        _ => *amount < 0,
    };
    let (from, to): (Vec<_>, Vec<_>) = posting
        .lines()
        .filter(|(account, _)| *account != Account::Fees)
        .partition(is_source);
    let net: i64 = to.iter().map(|(_, amount)| amount).sum();
    let [from, to] = [from, to].map(|lines| lines.first().map(|(account, _)| korean(account)));
    Some((
        cells![day, korean(posting.kind), posting.reference, from, to],
        [net + fee, fee, net],
    ))
}
