//! The payments and the refunds of some days, as pages and as files. They are those that the overview adds up.

use std::sync::Arc;

use axum::response::Response;
use chrono::{Days, NaiveDate};
use maud::{Markup, html};
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, Select};
use serde_json::json;

use super::names::People;
use super::overview::DAYS;
use super::paging::Listing;
use super::visit::Visit;
use crate::domain::calendar::{Timestamp, day_of, in_seoul, whole_day};
use crate::domain::ids::OrderId;
use crate::domain::language::Lang;
use crate::domain::messages::{Complaint, RefundReason};
use crate::domain::money::Currency;
use crate::domain::payment::Decision;
use crate::domain::refund::RefundStatus;
use crate::flows::Error;
use crate::http::extract::Params;
use crate::http::pages::{Page, Word};
use crate::http::{downloads, fields};
use crate::store::entities::{order, payment, refund};
use crate::store::overview::{self, Day};
use crate::store::queries;

const MOST_DAYS: i64 = 366;
const FILE_COLUMNS: &[&str] = &[
    "일시",
    "주문번호",
    "상품",
    "결제자",
    "수강생",
    "내용",
    "금액",
];

/// A payment or a refund.
struct Line {
    id: String,
    at: Timestamp,
    order_id: OrderId,
    /// Its method, or its reason.
    about: String,
    won: i64,
}

/// One of the two lists.
struct List<E: EntityTrait> {
    title: Word,
    about: Word,
    rows: fn() -> Select<E>,
    by: [E::Column; 2],
    line: fn(Lang, &E::Model) -> Line,
    total: fn(&Day) -> i64,
}

const PAYMENTS: List<payment::Entity> = List {
    title: Word::Payments,
    about: Word::Method,
    rows: || {
        payment::Entity::find()
            .filter(payment::Column::Booked.eq(true))
            .filter(payment::Column::Decision.eq(Decision::Granted))
            .filter(payment::Column::Currency.eq(Currency::KRW))
    },
    by: [payment::Column::PaidAt, payment::Column::Id],
    line: |lang, payment| Line {
        id: payment.id.clone(),
        at: payment.paid_at,
        order_id: payment.order_id.clone(),
        about: lang.label(payment.method),
        won: payment.amount,
    },
    total: |day| day.takings,
};

const REFUNDS: List<refund::Entity> = List {
    title: Word::Refunds,
    about: Word::Reason,
    rows: || {
        let of_a_sale = "(SELECT p.decision = 'granted' AND p.booked FROM payments p WHERE p.id = refunds.payment_id)";
        refund::Entity::find()
            .filter(refund::Column::Status.eq(RefundStatus::Succeeded))
            .filter(refund::Column::Currency.eq(Currency::KRW))
            .filter(Expr::cust(of_a_sale))
    },
    by: [refund::Column::FinishedAt, refund::Column::Id],
    line: |lang, refund| Line {
        id: refund.id.clone(),
        at: refund.finished_at.unwrap_or(refund.created_at),
        order_id: refund.order_id.clone(),
        about: lang.label(RefundReason(refund.reason.clone())),
        won: refund.amount,
    },
    total: |day| day.refunds,
};

/// The overview's by default.
fn days(visit: &Visit, listing: &Listing) -> Result<[NaiveDate; 2], Error> {
    let to = fields::optional_day("day", listing.to.as_deref())?
        .unwrap_or(day_of(visit.app.store.now()));
    let from =
        fields::optional_day("day", listing.from.as_deref())?.unwrap_or(to - Days::new(DAYS - 1));
    let is_sound = (0..MOST_DAYS).contains(&(to - from).num_days());
    is_sound
        .then_some([from, to])
        .ok_or_else(|| Error::invalid("day", Complaint::NotAYearsSpan))
}

/// Each line with its order and that order's name.
async fn with_orders(
    visit: &Visit,
    lines: Vec<Line>,
) -> Result<(Vec<(Line, order::Model, String)>, People), Error> {
    let (db, ids) = (
        visit.app.store.reader(),
        lines.iter().map(|line| &line.order_id).collect::<Vec<_>>(),
    );
    let orders = order::Entity::find()
        .filter(order::Column::Id.is_in(ids.clone()))
        .all(db)
        .await?;
    let items = queries::items(db, ids).await?;
    let people = People::read(
        visit,
        orders
            .iter()
            .flat_map(|order| [&order.customer_id, &order.learner_id])
            .collect::<Vec<_>>(),
    )
    .await?;
    let join = |line: Line| {
        orders
            .iter()
            .find(|order| order.id == line.order_id)
            .map(|order| (line, order.clone(), order.name(&items)))
    };
    Ok((lines.into_iter().filter_map(join).collect(), people))
}

async fn page<E: EntityTrait>(visit: Visit, listing: Listing, list: List<E>) -> Page<Markup> {
    let (lang, [from, to], mut total) = (visit.lang, days(&visit, &listing)?, 0);
    for day in from.iter_days().take_while(|&day| day <= to) {
        total += (list.total)(&overview::day(visit.app.store.reader(), day).await?);
    }
    let listing = Listing {
        from: Some(from.to_string()),
        to: Some(to.to_string()),
        ..listing
    };
    let (rows, more) = listing
        .read(&visit, (list.rows)(), list.by, |row| {
            (list.line)(lang, row).id
        })
        .await?;
    let lines = rows
        .into_iter()
        .map(|row| (list.line)(lang, &row))
        .collect();
    let (lines, people) = with_orders(&visit, lines).await?;
    let body = html! {
        (listing.days_form(&visit))
        section.card {
            dl.bill { dt.total { (lang.t("합계", "Total")) } dd.total { (visit.money(total, Currency::KRW)) } }
            @if visit.keeps_books() { a.button href={ "/console/" (list.title) "/file?from=" (from) "&to=" (to) } { (lang.t("엑셀용 파일 내려받기", "Download the list")) } }
        }
        (visit.table(None, &[Word::Time, Word::Order, Word::Customer, list.about, Word::Amount], &lines, |(line, order, name)| html! {
            td { (visit.time(line.at)) } td { a href={ "/console/orders/" (order.id) } { (name) } }
            td { (people.both(&visit, &order.customer_id, &order.learner_id)) }
            td { (line.about) } td { (visit.money(line.won, Currency::KRW)) }
        }))
        (more)
    };
    visit.page(&lang.label(list.title), &body).await
}

/// In Korean, as the other files of the books are.
fn file<E: EntityTrait>(visit: Visit, listing: &Listing, list: &List<E>) -> Page<Response> {
    visit.check_keeps_books()?;
    let ([from, to], by @ [time, _], line) = (days(&visit, listing)?, list.by, list.line);
    let wanted = (list.rows)()
        .filter(time.gte(whole_day(from).start))
        .filter(time.lt(whole_day(to).end));
    let visit = Arc::new(visit);
    let page = move |after: Option<String>| {
        let (visit, wanted) = (Arc::clone(&visit), wanted.clone());
        async move {
            let rows = queries::newest_first(
                &visit.app.store,
                wanted,
                by,
                after.as_deref(),
                downloads::PAGE,
            )
            .await?;
            let lines: Vec<_> = rows
                .into_iter()
                .flatten()
                .map(|row| line(Lang::Korean, &row))
                .collect();
            let Some(last) = lines.last().map(|line| line.id.clone()) else {
                return Ok(None);
            };
            let (lines, people) = with_orders(&visit, lines).await?;
            let row = |(line, order, name): &(Line, order::Model, String)| {
                json!({
                    "일시": in_seoul(line.at).format("%Y-%m-%d %H:%M").to_string(), "주문번호": order.id, "상품": name,
                    "결제자": people.name(&order.customer_id), "수강생": people.name(&order.learner_id), "내용": line.about, "금액": line.won,
                })
            };
            Ok(Some((lines.iter().map(row).collect(), Some(last))))
        }
    };
    Ok(downloads::long_table(
        &format!("{}-{from}-{to}", list.title),
        FILE_COLUMNS,
        None,
        page,
    ))
}

pub(super) async fn payments(visit: Visit, Params(listing): Params<Listing>) -> Page {
    page(visit, listing, PAYMENTS).await
}

pub(super) async fn refunds(visit: Visit, Params(listing): Params<Listing>) -> Page {
    page(visit, listing, REFUNDS).await
}

pub(super) async fn payments_file(
    visit: Visit,
    Params(listing): Params<Listing>,
) -> Page<Response> {
    file(visit, &listing, &PAYMENTS)
}

pub(super) async fn refunds_file(visit: Visit, Params(listing): Params<Listing>) -> Page<Response> {
    file(visit, &listing, &REFUNDS)
}
