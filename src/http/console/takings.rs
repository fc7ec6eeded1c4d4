//! The payments and the refunds of some days, as pages and as files. They are those that the overview adds up.

use axum::response::Response;
use chrono::{Days, NaiveDate};
use maud::{Markup, html};
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect, Select};
use serde_json::json;

use super::list_files::{self, Rows};
use super::names::OrderNames;
use super::overview::DAYS;
use super::paging::Listing;
use super::visit::Visit;
use crate::domain::calendar::{Timestamp, day_of};
use crate::domain::ids::OrderId;
use crate::domain::language::Lang;
use crate::domain::messages::{Complaint, RefundReason};
use crate::domain::money::Currency;
use crate::domain::payment::Decision;
use crate::domain::refund::RefundStatus;
use crate::flows::Error;
use crate::http::extract::Params;
use crate::http::fields;
use crate::http::pages::{Page, Word};
use crate::store::entities::{payment, refund};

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
    id: fn(&E::Model) -> String,
    line: fn(Lang, &E::Model) -> Line,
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
    id: |payment| payment.id.clone(),
    line: |lang, payment| Line {
        at: payment.paid_at,
        order_id: payment.order_id.clone(),
        about: lang.label(payment.method),
        won: payment.amount,
    },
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
    id: |refund| refund.id.clone(),
    line: |lang, refund| Line {
        at: refund.finished_at.unwrap_or(refund.created_at),
        order_id: refund.order_id.clone(),
        about: lang.label(RefundReason(refund.reason.clone())),
        won: refund.amount,
    },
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

fn between([from, to]: [NaiveDate; 2], listing: Listing) -> Listing {
    Listing {
        from: Some(from.to_string()),
        to: Some(to.to_string()),
        ..listing
    }
}

async fn with_names(visit: &Visit, lines: Vec<Line>) -> Result<(Vec<Line>, OrderNames), Error> {
    let names = OrderNames::read(
        visit,
        lines.iter().map(|line| &line.order_id).collect::<Vec<_>>(),
    )
    .await?;
    Ok((lines, names))
}

async fn page<E: EntityTrait>(visit: Visit, listing: Listing, list: List<E>) -> Page<Markup> {
    let (lang, [time, _], listing) = (
        visit.lang,
        list.by,
        between(days(&visit, &listing)?, listing),
    );
    let sum = listing
        .on_days((list.rows)(), time)?
        .select_only()
        .expr(Expr::cust("CAST(COALESCE(SUM(amount), 0) AS BIGINT)"));
    let total = sum
        .into_tuple()
        .one(visit.app.store.reader())
        .await?
        .unwrap_or(0);
    let (rows, more) = listing
        .read(&visit, (list.rows)(), list.by, list.id)
        .await?;
    let (lines, names) = with_names(
        &visit,
        rows.into_iter()
            .map(|row| (list.line)(lang, &row))
            .collect(),
    )
    .await?;
    let body = html! {
        (listing.days_form(&visit))
        section.card { dl.bill { dt.total { (lang.t("합계", "Total")) } dd.total { (visit.money(total, Currency::KRW)) } } }
        (visit.table(None, &[Word::Time, Word::Order, Word::Customer, list.about, Word::Amount], &lines, |line| html! {
            td { (visit.time(line.at)) } td { (names.link(&line.order_id)) } td { (names.people(&visit, &line.order_id)) }
            td { (line.about) } td { (visit.money(line.won, Currency::KRW)) }
        }))
        (more)
    };
    visit.page(&lang.label(list.title), &body).await
}

fn file<E: EntityTrait>(visit: Visit, listing: Listing, list: &List<E>) -> Page<Response> {
    let (listing, line) = (between(days(&visit, &listing)?, listing), list.line);
    let rows = Rows {
        wanted: (list.rows)(),
        by: list.by,
        id: list.id,
    };
    rows.file(
        visit,
        &listing,
        list.title,
        FILE_COLUMNS,
        move |visit, rows| async move {
            let (lines, names) = with_names(
                &visit,
                rows.into_iter().map(|row| line(visit.lang, &row)).collect(),
            )
            .await?;
            let cells = |line: &Line| {
                let [product, payer, learner] = names.texts(&line.order_id);
                json!([
                    list_files::time(line.at),
                    line.order_id,
                    product,
                    payer,
                    learner,
                    line.about,
                    line.won
                ])
            };
            Ok(lines.iter().map(cells).collect())
        },
    )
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
    file(visit, listing, &PAYMENTS)
}

pub(super) async fn refunds_file(visit: Visit, Params(listing): Params<Listing>) -> Page<Response> {
    file(visit, listing, &REFUNDS)
}
