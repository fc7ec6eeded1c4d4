//! A month's books: its sales, its withholding and its subscriptions, and the files for the accountant.

use axum::response::{Redirect, Response};
use maud::{Markup, html};
use serde::Deserialize;

use super::actions::Action;
use super::visit::Visit;
use crate::domain::calendar::day_of;
use crate::domain::language::Phrase;
use crate::domain::money::Currency;
use crate::domain::months::Months;
use crate::domain::payment::Method;
use crate::domain::withholding::WithheldTax;
use crate::flows::books::{report, workbook};
use crate::flows::settlement::withholding::Withholding;
use crate::http::extract::{Ids, Params};
use crate::http::pages::{Page, Word};
use crate::http::{downloads, fields};
use crate::store::sales_report::MethodTotals;
use crate::store::{deadline, subscription_report};

#[derive(Deserialize)]
pub(super) struct Chosen {
    month: Option<String>,
}

/// This month by default.
pub(super) async fn choose(visit: Visit, Params(chosen): Params<Chosen>) -> Page<Redirect> {
    let months = chosen.month.as_deref().map(fields::months).transpose()?;
    Ok(Redirect::to(&format!(
        "/console/books/{}",
        months.unwrap_or(Months::of(day_of(visit.app.store.now())))
    )))
}

pub(super) async fn show(visit: Visit, Ids(month): Ids<String>) -> Page {
    let (lang, months) = (visit.lang, fields::months(&month)?);
    let report = deadline::allow(
        deadline::BOOKS,
        report::report(&visit.app, months, visit.app.store.now()),
    )
    .await?;
    let (withholding, subscriptions) = (
        withholding(&visit, months).await?,
        subscriptions(&visit, months).await?,
    );
    let first = Months::of(months.first_day());
    let spans = [
        first.previous(),
        first,
        first.next(),
        first.widened(3),
        first.widened(6),
    ];
    let columns = [
        Word::Method,
        Word::Sales,
        Word::Refunds,
        Word::Net,
        Word::Taxable,
        Word::Vat,
        Word::TaxFree,
        Word::ForSellers,
    ];
    let in_won = |figure: fn(&MethodTotals) -> i64| {
        report
            .methods
            .iter()
            .filter(|row| row.currency == Currency::KRW)
            .map(figure)
            .sum::<i64>()
    };
    let late = report.recorded_later.len() + report.about_earlier_months.len();
    let body = html! {
        div.tabs { @for span in spans { a href={ "/console/books/" (span) } aria-current=[(span == months).then_some("page")] { (span.say(lang)) } } }
        form.card.filters action="/console/books" {
            label { (lang.t("다른 달", "Another month")) input type="month" name="month" value=(first) required; }
            button { (lang.t("조회", "Show")) }
        }
        div.actions {
            @if visit.keeps_books() { a.button.primary href={ "/console/books/" (months) "/workbook" } { (lang.t("세무사에게 보낼 장부(엑셀)", "The accountant's workbook")) } }
            a.button href={ "/console/books/" (months) "/trends" } { (lang.label(Word::Trends)) }
            (visit.action_button(Action::RecordMovement, "ledger"))
        }
        (visit.table(Some(Word::Sales), &columns, &report.methods, |row| html! {
            td { (row.method.parse::<Method>().map_or(lang.label(Word::FeesToSellers), |method| lang.label(method))) }
            @for minor in [row.sales, row.refunds, row.net].into_iter().chain(row.net_by_tax.parts()) { td { (visit.money(minor, row.currency)) } }
        }))
        section.card { dl.bill {
            @for (label, figure) in [(Word::Sales, in_won(|row| row.sales)), (Word::Refunds, -in_won(|row| row.refunds))] { dt { (lang.label(label)) } dd { (visit.money(figure, Currency::KRW)) } }
            dt.total { (lang.label(Word::Net)) } dd.total { (visit.money(in_won(|row| row.net), Currency::KRW)) }
            dt { (lang.label(Word::Vat)) } dd { (visit.money(in_won(|row| row.net_by_tax.vat), Currency::KRW)) }
        } }
        @if late > 0 { p.alert.warn { (lang.t("일어난 달과 기록한 달이 다른 내역은 엑셀의 ‘늦은 기록’에 따로 있습니다: ", "What was recorded in a later month than it happened in is on the workbook's last sheet: ")) (late) (lang.t("건", "")) } }
        (withholding)
        (subscriptions)
    };
    visit
        .page(
            &format!("{} · {}", lang.label(Word::Books), months.say(lang)),
            &body,
        )
        .await
}

/// Nothing for a month in which no freelancer was paid.
async fn withholding(visit: &Visit, month: Months) -> Page {
    let (lang, withholding) = (
        visit.lang,
        Withholding::of(visit.app.store.reader(), month).await?,
    );
    if !month.is_one() || withholding.sellers.is_empty() {
        return Ok(html! {});
    }
    let columns = [
        Word::Name,
        Word::EarnedIn,
        Word::Pay,
        Word::IncomeTax,
        Word::LocalTax,
        Word::Transferred,
    ];
    Ok(html! {
        (visit.table(Some(Word::Withholding), &columns, &withholding.sellers, |row| html! {
            td { (row.name) } td { (row.earned_in) }
            @for won in [row.pay, row.income_tax, row.local_tax, row.amount] { td { (visit.money(won, Currency::KRW)) } }
        }))
        section.card {
            dl.bill {
                dt { (lang.t("납부 기한", "Due on")) } dd { (withholding.due_on.say(lang)) }
                @for &tax in WithheldTax::ALL { dt { (lang.t("아직 내지 않은 ", "Still owed: ")) (tax.say(lang)) } dd { (visit.money(withholding.owed(tax), Currency::KRW)) } }
                @for paid in &withholding.payments { dt { (lang.label(paid.tax)) (lang.t(" 납부", " paid")) " (" (paid.reference) ")" } dd { (visit.money(paid.amount, Currency::KRW)) } }
            }
            div.actions {
                @if visit.keeps_books() { a.button href={ "/console/books/" (month) "/withholding" } { (lang.t("간이지급명세서 자료", "The file for the filing")) } }
                @for &tax in WithheldTax::ALL.iter().filter(|&&tax| withholding.owed(tax) > 0) {
                    @let label = format!("{}: {}", lang.label(Action::PayTax), tax.say(lang));
                    (visit.button(Action::PayTax, &label, &format!("{month}:{tax}"), None))
                }
            }
        }
    })
}

/// Nothing for a shop that has never had one.
async fn subscriptions(visit: &Visit, months: Months) -> Page<Markup> {
    let (lang, report) = (
        visit.lang,
        subscription_report::report(visit.app.store.reader(), &months.span(), Currency::KRW)
            .await?,
    );
    let (moved, trials) = (&report.movements, &report.trials);
    let amounts = [
        (
            lang.t("기초 월 반복 매출(MRR)", "Opening MRR"),
            report.opening_mrr,
        ),
        (lang.t("신규", "New"), moved.new),
        (lang.t("상향", "Upgraded"), moved.upgraded),
        (
            lang.t("하향·일시 정지", "Downgraded or paused"),
            moved.downgraded,
        ),
        (lang.t("해지", "Cancelled"), moved.cancelled),
        (lang.t("결제 실패로 종료", "Failed"), moved.failed),
        (lang.t("복귀", "Returned"), moved.returned),
    ];
    let is_unused = amounts.iter().all(|(_, won)| *won == 0) && trials.started + trials.lapsed == 0;
    Ok(html! { @if !is_unused { section.card {
        h2 { (lang.label(Word::Subscriptions)) }
        dl.bill {
            @for (label, won) in amounts { dt { (label) } dd { (visit.money(won, Currency::KRW)) } }
            dt.total { (lang.t("기말 월 반복 매출", "Closing MRR")) } dd.total { (visit.money(report.mrr, Currency::KRW)) }
            dt { (lang.t("끝난 무료 체험 중 유료 전환", "Trials that converted, of those that ended")) } dd { (trials.converted) " / " (trials.converted + trials.lapsed) }
            dt { (lang.t("재시도로 받은 금액", "Recovered by retries")) } dd { (visit.money(report.dunning.recovered_amount, Currency::KRW)) }
            @for row in &report.cancel_reasons { dt { (lang.t("해지 사유: ", "Cancelled: ")) (row.reason.as_deref().unwrap_or(lang.t("적지 않음", "no reason given"))) } dd { (row.count) } }
        }
    } } })
}

pub(super) async fn workbook(visit: Visit, Ids(month): Ids<String>) -> Page<Response> {
    visit.check_keeps_books()?;
    let months = fields::months(&month)?;
    let file = deadline::allow(deadline::BOOKS, workbook::write(&visit.app, months)).await?;
    Ok(downloads::workbook(&format!("books-{months}"), file))
}

pub(super) async fn withholding_file(visit: Visit, Ids(month): Ids<String>) -> Page<Response> {
    visit.check_keeps_books()?;
    let withholding = Withholding::of(visit.app.store.reader(), fields::month(&month)?).await?;
    Ok(downloads::csv(
        &format!("withholding-{}", withholding.month),
        withholding.file(),
    ))
}
