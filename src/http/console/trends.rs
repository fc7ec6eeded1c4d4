//! Sales, MRR and churn over the twelve months that end with one.

use maud::html;

use super::chart::{self, Bar};
use super::visit::Visit;
use crate::domain::language::Phrase;
use crate::domain::money::{Currency, Money};
use crate::domain::months::Months;
use crate::flows::{App, Error};
use crate::http::extract::Ids;
use crate::http::fields;
use crate::http::pages::{Page, Word};
use crate::store::{deadline, sales_report, subscription_report};

const MONTHS: usize = 12;

/// In won.
struct Month {
    month: Months,
    net: i64,
    refunds: i64,
    mrr: i64,
    /// The thousandths of its opening MRR that were cancelled, and that failed.
    churn: [i64; 2],
}

/// Oldest first.
async fn read(app: &App, last: Months) -> Result<Vec<Month>, Error> {
    let (db, mut months) = (app.store.reader(), Vec::new());
    for month in std::iter::successors(Some(last), |month| Some(month.previous())).take(MONTHS) {
        let mut methods = sales_report::by_method(db, &month.span()).await?;
        methods.retain(|row| row.currency == Currency::KRW);
        let report = subscription_report::report(db, &month.span(), Currency::KRW).await?;
        months.push(Month {
            month,
            net: methods.iter().map(|row| row.net).sum(),
            refunds: methods.iter().map(|row| row.refunds).sum(),
            mrr: report.mrr,
            churn: [report.movements.cancelled, report.movements.failed]
                .map(|lost| (-lost * 1_000).checked_div(report.opening_mrr).unwrap_or(0)),
        });
    }
    months.reverse();
    Ok(months)
}

pub(super) async fn show(visit: Visit, Ids(month): Ids<String>) -> Page {
    let (lang, last) = (visit.lang, Months::of(fields::months(&month)?.last_day()));
    let months = deadline::allow(deadline::BOOKS, read(&visit.app, last)).await?;
    let bars = |values: fn(&Month) -> [i64; 2]| {
        let bar = |month: &Month| Bar {
            label: month.month.first_day().format("%y.%-m").to_string(),
            values: values(month),
        };
        months.iter().map(bar).collect::<Vec<_>>()
    };
    let (won, [net, refunds, mrr, churn]) = (
        |won| lang.money(Money::won(won)),
        [Word::Net, Word::Refunds, Word::Mrr, Word::Churn].map(|word| lang.label(word)),
    );
    let body = html! {
        div.halves {
            (chart::bars(&lang.label(Word::Sales), &[&net, &refunds], &bars(|month| [month.net, month.refunds]), won))
            (chart::bars(&mrr, &[&mrr], &bars(|month| [month.mrr, 0]), won))
            (chart::bars(&churn, &[lang.t("해지", "Cancelled"), lang.t("결제 실패", "Failed")], &bars(|month| month.churn), chart::percent))
        }
        p.hint { (lang.t("이탈률은 그달에 해지되거나 결제 실패로 끝난 구독의 월 반복 매출을 월초의 월 반복 매출로 나눈 값입니다.", "Churn is the MRR that was cancelled or failed in a month, over the MRR that it opened with.")) }
        (visit.table(None, &[Word::Period, Word::Net, Word::Refunds, Word::Mrr, Word::Churn], &months, |month| html! {
            td { a href={ "/console/books/" (month.month) } { (month.month.say(lang)) } }
            @for won in [month.net, month.refunds, month.mrr] { td { (visit.money(won, Currency::KRW)) } }
            td { (chart::percent(month.churn.iter().sum())) }
        }))
    };
    visit
        .page(
            &format!("{} · {}", lang.label(Word::Trends), last.say(lang)),
            &body,
        )
        .await
}
