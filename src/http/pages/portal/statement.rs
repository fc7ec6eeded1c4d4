//! A year's payments for one learner (교육비 납입 내역), to print.

use std::collections::{BTreeMap, BTreeSet};

use chrono::Datelike;
use maud::html;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait};
use serde::Deserialize;

use super::Learners;
use super::visitor::Customer;
use crate::domain::calendar::day_of;
use crate::domain::language::Lang;
use crate::domain::money::Money;
use crate::domain::payment::Decision;
use crate::http::State;
use crate::http::extract::Params;
use crate::http::pages::{Page, Word, layout};
use crate::store::entities::{order, payment};
use crate::store::queries;

#[derive(Deserialize)]
pub(super) struct Chosen {
    learner_id: Option<String>,
    year: Option<String>,
}

pub(super) async fn show(
    app: State,
    lang: Lang,
    Customer(customer_id): Customer,
    Params(chosen): Params<Chosen>,
) -> Page {
    let (db, learners) = (
        app.store.reader(),
        Learners::of(&app, lang, &customer_id).await?,
    );
    let theirs = || order::Entity::find().filter(order::Column::CustomerId.eq(&customer_id));
    let payments = payment::Entity::find()
        .filter(
            payment::Column::OrderId.in_subquery(
                theirs()
                    .select_only()
                    .column(order::Column::Id)
                    .into_query(),
            ),
        )
        .filter(payment::Column::Decision.eq(Decision::Granted))
        .order_by_asc(payment::Column::PaidAt);
    let payments = payments.all(db).await?;
    let orders = theirs()
        .filter(order::Column::PaidAt.is_not_null())
        .all(db)
        .await?;
    let orders: BTreeMap<_, _> = orders
        .iter()
        .map(|order| (order.id.as_str(), order))
        .collect();
    let paid = || {
        payments
            .iter()
            .filter_map(|payment| Some((payment, *orders.get(payment.order_id.as_str())?)))
    };
    let sheet_of = |(payment, order): (&payment::Model, &order::Model)| {
        (day_of(payment.paid_at).year(), order.learner_id.clone())
    };
    let sheets: BTreeSet<_> = paid().map(sheet_of).collect();
    let asked = chosen
        .year
        .and_then(|year| year.parse().ok())
        .zip(chosen.learner_id);
    let shown = asked
        .filter(|sheet| sheets.contains(sheet))
        .or_else(|| sheets.last().cloned());
    let rows: Vec<_> = paid().filter(|&row| Some(sheet_of(row)) == shown).collect();
    let items = queries::items(
        db,
        rows.iter().map(|(_, order)| &order.id).collect::<Vec<_>>(),
    )
    .await?;
    let mut totals = BTreeMap::<_, Money>::new();
    for (payment, _) in &rows {
        let earlier = totals
            .get(&payment.currency.to_string())
            .map_or(0, |total| total.minor());
        totals.insert(
            payment.currency.to_string(),
            Money::new(earlier + payment.left(), payment.currency),
        );
    }

    let title = lang.t("교육비 납입 내역", "Statement of payments");
    let body = html! {
        nav.tabs aria-label=(title) { @for sheet @ (year, id) in sheets.iter().rev() {
            @let query = url::form_urlencoded::Serializer::new(String::new()).append_pair("learner_id", id).finish();
            a href={ "/portal/statement?year=" (year) "&" (query) } aria-current=[(shown.as_ref() == Some(sheet)).then_some("page")] { (year) " " (learners.name(id)) }
        } }
        section.card {
            h1 { (title) }
            @if let Some((year, learner_id)) = &shown {
                dl.terms {
                    dt { (lang.t("연도", "Year")) } dd { (year) }
                    dt { (lang.label(Word::Learner)) } dd { (learners.name(learner_id)) }
                    dt { (lang.t("납부자", "Paid by")) } dd { (learners.name(&customer_id)) }
                    dt { (lang.t("발행일", "Issued on")) } dd { (lang.day(app.store.now())) }
                }
                @for (payment, order) in &rows { div.row {
                    span { (layout::order_name(lang, order, &items)) small { (lang.day(payment.paid_at)) " · " (lang.label(payment.method)) } }
                    span.end {
                        (layout::amount(lang, Money::new(payment.left(), payment.currency)))
                        @if payment.refunded_amount > 0 { small { (lang.t("환불 ", "after ")) (lang.money(Money::new(payment.refunded_amount, payment.currency))) (lang.t(" 제외", " refunded")) } }
                    }
                } }
                dl.bill { @for &total in totals.values() { dt.total { (lang.t("납입 합계", "Total paid")) } dd.total { (layout::amount(lang, total)) } } }
                p.hint { (lang.t("결제한 날이 속한 해를 기준으로 하며, 발행일까지 환불된 금액은 뺐습니다.", "Each payment counts in the year of its day, less what has been refunded since.")) }
                (layout::print_button(lang))
            } @else {
                p.hint { (lang.t("아직 결제 내역이 없습니다.", "Nothing has been paid yet.")) }
            }
        }
        (super::back(lang))
    };
    Ok(layout::sheet(&app.config, lang, title, &body))
}
