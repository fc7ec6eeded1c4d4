//! The payments and the refunds of some days. They are those that the overview adds up.

use chrono::{Days, NaiveDate};
use maud::{Markup, html};
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use serde::Deserialize;

use super::names::People;
use super::overview::DAYS;
use super::paging::Listing;
use super::visit::Visit;
use crate::domain::calendar::{day_of, whole_day};
use crate::domain::ids::OrderId;
use crate::domain::messages::{ActorName, Complaint, RefundReason};
use crate::domain::money::Currency;
use crate::domain::payment::Decision;
use crate::domain::refund::RefundStatus;
use crate::flows::Error;
use crate::http::extract::Params;
use crate::http::fields;
use crate::http::pages::{Page, Word};
use crate::store::entities::{order, order_item, payment, refund};
use crate::store::overview::{self, Day};
use crate::store::queries;

const MOST_DAYS: i64 = 366;

#[derive(Deserialize)]
pub(super) struct Query {
    from: Option<String>,
    to: Option<String>,
    #[serde(flatten)]
    listing: Listing,
}

impl Query {
    /// The overview's by default.
    fn days(&self, visit: &Visit) -> Result<[NaiveDate; 2], Error> {
        let to = fields::optional_day("to", self.to.as_deref())?
            .unwrap_or(day_of(visit.app.store.now()));
        let from =
            fields::optional_day("from", self.from.as_deref())?.unwrap_or(to - Days::new(DAYS - 1));
        let is_sound = (0..MOST_DAYS).contains(&(to - from).num_days());
        is_sound
            .then_some([from, to])
            .ok_or_else(|| Error::invalid("day", Complaint::NotAYearsSpan))
    }
}

/// The form for the days, and their total.
async fn heading(
    visit: &Visit,
    [from, to]: [NaiveDate; 2],
    figure: fn(&Day) -> i64,
) -> Page<Markup> {
    let (lang, mut total) = (visit.lang, 0);
    for day in from.iter_days().take_while(|&day| day <= to) {
        total += figure(&overview::day(visit.app.store.reader(), day).await?);
    }
    Ok(html! { section.card {
        form.filters {
            label { (lang.t("시작일", "From")) input type="date" name="from" value=(from); }
            label { (lang.t("마지막 날", "To")) input type="date" name="to" value=(to); }
            button { (lang.t("조회", "Show")) }
        }
        dl.bill { dt.total { (lang.t("합계", "Total")) } dd.total { (visit.money(total, Currency::KRW)) } }
    } })
}

struct Orders(Vec<order::Model>, Vec<order_item::Model>, People);

impl Orders {
    async fn read(visit: &Visit, ids: Vec<&OrderId>) -> Page<Self> {
        let db = visit.app.store.reader();
        let orders = order::Entity::find()
            .filter(order::Column::Id.is_in(ids.clone()))
            .all(db)
            .await?;
        let people = People::read(
            visit,
            orders
                .iter()
                .flat_map(|order| [&order.customer_id, &order.learner_id])
                .collect::<Vec<_>>(),
        )
        .await?;
        Ok(Self(orders, queries::items(db, ids).await?, people))
    }

    fn cells(&self, visit: &Visit, id: &OrderId) -> Markup {
        html! { @if let Some(order) = self.0.iter().find(|order| order.id == *id) {
            td { a href={ "/console/orders/" (id) } { (order.name(&self.1)) } }
            td { (self.2.both(visit, &order.customer_id, &order.learner_id)) }
        } }
    }
}

pub(super) async fn payments(visit: Visit, Params(query): Params<Query>) -> Page {
    use payment::Column;
    let days @ [from, to] = query.days(&visit)?;
    let wanted = payment::Entity::find()
        .filter(Column::PaidAt.gte(whole_day(from).start))
        .filter(Column::PaidAt.lt(whole_day(to).end))
        .filter(Column::Booked.eq(true))
        .filter(Column::Decision.eq(Decision::Granted))
        .filter(Column::Currency.eq(Currency::KRW));
    let (rows, more) = (query.listing)
        .read(&visit, wanted, [Column::PaidAt, Column::Id], |row| {
            row.id.clone()
        })
        .await?;
    let orders = Orders::read(&visit, rows.iter().map(|row| &row.order_id).collect()).await?;
    let heading = heading(&visit, days, |day| day.takings).await?;
    let table = visit.table(None, &[Word::Time, Word::Order, Word::Customer, Word::Method, Word::Amount], &rows, |payment| html! {
        td { (visit.time(payment.paid_at)) } (orders.cells(&visit, &payment.order_id))
        td { (visit.lang.label(payment.method)) } td { (visit.money(payment.amount, payment.currency)) }
    });
    visit
        .page(
            &visit.lang.label(Word::Payments),
            &html! { (heading) (table) (more) },
        )
        .await
}

pub(super) async fn refunds(visit: Visit, Params(query): Params<Query>) -> Page {
    use refund::Column;
    let days @ [from, to] = query.days(&visit)?;
    let wanted = refund::Entity::find()
        .filter(Column::FinishedAt.gte(whole_day(from).start))
        .filter(Column::FinishedAt.lt(whole_day(to).end))
        .filter(Column::Status.eq(RefundStatus::Succeeded))
        .filter(Column::Currency.eq(Currency::KRW))
        .filter(Expr::cust("(SELECT p.decision = 'granted' AND p.booked FROM payments p WHERE p.id = refunds.payment_id)"));
    let (rows, more) = (query.listing)
        .read(&visit, wanted, [Column::FinishedAt, Column::Id], |row| {
            row.id.clone()
        })
        .await?;
    let orders = Orders::read(&visit, rows.iter().map(|row| &row.order_id).collect()).await?;
    let heading = heading(&visit, days, |day| day.refunds).await?;
    let table = visit.table(None, &[Word::Time, Word::Order, Word::Customer, Word::Reason, Word::Amount], &rows, |refund| html! {
        td { (visit.time(refund.finished_at.unwrap_or(refund.created_at))) } (orders.cells(&visit, &refund.order_id))
        td { (visit.lang.label(RefundReason(refund.reason.clone()))) small { (visit.lang.label(ActorName(&refund.created_by))) } }
        td { (visit.money(refund.amount, refund.currency)) }
    });
    visit
        .page(
            &visit.lang.label(Word::Refunds),
            &html! { (heading) (table) (more) },
        )
        .await
}
