//! Each list as a CSV file, under the filters of its page. Like the books' other files, they are in Korean.

use std::sync::Arc;

use axum::response::Response;
use sea_orm::{EntityTrait, Select};
use serde_json::{Value, json};

use super::names::{OrderNames, People};
use super::paging::Listing;
use super::product_sheet::{self, Catalogue};
use super::statements::SellerNames;
use super::visit::Visit;
use super::{catalog, customer, incidents, order, reconciliation, statements, tables};
use crate::domain::calendar::{Timestamp, in_seoul};
use crate::domain::language::{Lang, Phrase};
use crate::domain::messages::ActorName;
use crate::flows::Error;
use crate::flows::settlement::set_off::as_payable;
use crate::http::downloads;
use crate::http::extract::Params;
use crate::http::pages::{Page, Word};
use crate::steps::coupons::redemptions;
use crate::store::entities::{self, coupon};
use crate::store::queries;

const KOREAN: Lang = Lang::Korean;

/// As Excel reads it.
pub(super) fn time(at: Timestamp) -> String {
    in_seoul(at).format("%Y-%m-%d %H:%M").to_string()
}

/// Which rows a file has, newest first.
pub(super) struct Rows<E: EntityTrait> {
    pub wanted: Select<E>,
    pub by: [E::Column; 2],
    pub id: fn(&E::Model) -> String,
}

impl<E: EntityTrait> Rows<E> {
    /// `cells` gives a JSON list for each row of a page, in the order of `columns`.
    pub(super) fn file<F>(
        self,
        visit: Visit,
        listing: &Listing,
        name: Word,
        columns: &'static [&str],
        cells: impl Fn(Arc<Visit>, Vec<E::Model>) -> F + Copy + Send + 'static,
    ) -> Page<Response>
    where
        F: Future<Output = Result<Vec<Value>, Error>> + Send,
    {
        visit.check_keeps_books()?;
        let Self {
            wanted,
            by: by @ [time, _],
            id,
        } = self;
        let (wanted, visit) = (
            listing.on_days(wanted, time)?,
            Arc::new(Visit {
                lang: KOREAN,
                ..visit
            }),
        );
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
                let rows = rows.ok_or(Error::NotFound("page"))?;
                let Some(last) = rows.last().map(id) else {
                    return Ok(None);
                };
                Ok(Some((cells(visit, rows).await?, Some(last))))
            }
        };
        Ok(downloads::long_table(name.as_str(), columns, None, page))
    }
}

pub(super) async fn orders(visit: Visit, Params(listing): Params<Listing>) -> Page<Response> {
    const COLUMNS: &[&str] = &[
        "주문 일시",
        "주문번호",
        "상품",
        "결제자",
        "수강생",
        "상태",
        "금액",
        "통화",
        "쿠폰",
        "결제 일시",
    ];
    let rows = Rows {
        wanted: order::wanted(&listing),
        by: order::BY,
        id: |row| row.id.to_string(),
    };
    rows.file(
        visit,
        &listing,
        Word::Orders,
        COLUMNS,
        |visit, rows| async move {
            let names = OrderNames::of(&visit, &rows).await?;
            let cells = |order: &entities::order::Model| {
                let [product, payer, learner] = names.texts(&order.id);
                let status = if tables::is_withdrawn(order) {
                    Word::Withdrawn.say(KOREAN)
                } else {
                    order.status.say(KOREAN)
                };
                json!([
                    time(order.created_at),
                    order.id,
                    product,
                    payer,
                    learner,
                    status,
                    order.amount,
                    order.currency,
                    order.coupon,
                    order.paid_at.map(time)
                ])
            };
            Ok(rows.iter().map(cells).collect())
        },
    )
}

pub(super) async fn subscriptions(
    visit: Visit,
    Params(listing): Params<Listing>,
) -> Page<Response> {
    const COLUMNS: &[&str] = &[
        "시작 일시",
        "상품",
        "결제자",
        "수강생",
        "상태",
        "해지 예정",
        "결제한 기간의 끝",
        "다음 결제 일시",
        "다음 결제 금액",
    ];
    let rows = Rows {
        wanted: customer::wanted_subscriptions(&listing),
        by: customer::SUBSCRIPTIONS_BY,
        id: |row| row.id.clone(),
    };
    rows.file(
        visit,
        &listing,
        Word::Subscriptions,
        COLUMNS,
        |visit, rows| async move {
            let people: People = customer::people_of(&visit, &rows).await?;
            let cells = |row: &entities::subscription::Model| {
                let (at, amount) = row
                    .renewal()
                    .next_charge()
                    .map(|(at, (_, amount))| (time(at), amount))
                    .unzip();
                let is_ending = if row.cancel_at_period_end {
                    Word::Yes
                } else {
                    Word::No
                };
                json!([
                    time(row.created_at),
                    row.product.name,
                    people.name(&row.customer_id),
                    people.name(&row.learner_id),
                    row.status.say(KOREAN),
                    is_ending.say(KOREAN),
                    time(row.current_period_end),
                    at,
                    amount
                ])
            };
            Ok(rows.iter().map(cells).collect())
        },
    )
}

pub(super) async fn incidents(visit: Visit, Params(listing): Params<Listing>) -> Page<Response> {
    const COLUMNS: &[&str] = &[
        "일시",
        "종류",
        "주문번호",
        "상품",
        "결제자",
        "내용",
        "해결 일시",
        "담당",
        "처리 내용",
    ];
    let rows = Rows {
        wanted: incidents::wanted(&listing),
        by: incidents::BY,
        id: |row| row.id.clone(),
    };
    rows.file(
        visit,
        &listing,
        Word::Incidents,
        COLUMNS,
        |visit, rows| async move {
            let (names, orders) = incidents::names(&visit, &rows).await?;
            let cells = |row: &entities::incident::Model| {
                let [product, payer, _] =
                    row.order_id.as_ref().map_or([""; 3], |id| orders.texts(id));
                let by = row
                    .resolved_by
                    .as_ref()
                    .map(|name| ActorName(name).say(KOREAN));
                json!([
                    time(row.opened_at),
                    row.cause.say(KOREAN),
                    row.order_id,
                    product,
                    payer,
                    names.summary(row),
                    row.resolved_at.map(time),
                    by,
                    names.resolution(row)
                ])
            };
            Ok(rows.iter().map(cells).collect())
        },
    )
}

pub(super) async fn statements(visit: Visit, Params(listing): Params<Listing>) -> Page<Response> {
    const COLUMNS: &[&str] = &[
        "만든 일시",
        "기간",
        "판매자",
        "매출",
        "원천징수",
        "이체액",
        "상태",
        "이체한 날",
    ];
    let rows = Rows {
        wanted: statements::wanted(&listing),
        by: statements::BY,
        id: |row| row.id.clone(),
    };
    rows.file(
        visit,
        &listing,
        Word::Settlements,
        COLUMNS,
        |visit, rows| async move {
            let sellers = SellerNames::read(&visit).await?;
            let cells = |row: &entities::statement::Model| {
                let paid_on = row.paid_at.map(|at| in_seoul(at).date());
                json!([
                    time(row.created_at),
                    row.period(KOREAN),
                    sellers.name(&row.seller_id),
                    row.sales,
                    row.withheld().total(),
                    row.amount,
                    row.status.say(KOREAN),
                    paid_on
                ])
            };
            let mut lines = Vec::new();
            for row in rows {
                lines.push(cells(&as_payable(&visit.app, row).await?));
            }
            Ok(lines)
        },
    )
}

pub(super) async fn reconciliations(
    visit: Visit,
    Params(listing): Params<Listing>,
) -> Page<Response> {
    const COLUMNS: &[&str] = &[
        "일시",
        "날짜",
        "자료",
        "비교",
        "보정",
        "불일치",
        "미완료 사유",
    ];
    let rows = Rows {
        wanted: entities::reconciliation::Entity::find(),
        by: reconciliation::BY,
        id: |row| row.id.clone(),
    };
    rows.file(
        visit,
        &listing,
        Word::Reconciliation,
        COLUMNS,
        |_, rows| async move {
            let cells = |run: &entities::reconciliation::Model| {
                json!([
                    time(run.created_at),
                    run.day,
                    reconciliation::source(KOREAN, run),
                    run.compared,
                    run.mended,
                    run.findings,
                    reconciliation::error(KOREAN, run)
                ])
            };
            Ok(rows.iter().map(cells).collect())
        },
    )
}

/// A code is worth money, so only those who make them get them all at once.
pub(super) async fn coupons(visit: Visit, Params(listing): Params<Listing>) -> Page<Response> {
    const COLUMNS: &[&str] = &[
        "코드",
        "할인 금액",
        "할인율(%)",
        "사용",
        "최대 사용 횟수",
        "시작",
        "만료",
    ];
    visit.check_is_admin()?;
    let rows = Rows {
        wanted: coupon::Entity::find(),
        by: catalog::COUPONS_BY,
        id: |row| row.id.clone(),
    };
    rows.file(
        visit,
        &listing,
        Word::Coupons,
        COLUMNS,
        |visit, rows| async move {
            let mut cells = Vec::new();
            for coupon::Model { coupon, .. } in rows {
                let used = redemptions(visit.app.store.reader(), &coupon.code).await?;
                cells.push(json!([
                    coupon.code,
                    coupon.amount_off,
                    coupon.percent_off,
                    used,
                    coupon.max_redemptions,
                    coupon.starts_at.map(time),
                    coupon.expires_at.map(time)
                ]));
            }
            Ok(cells)
        },
    )
}

pub(super) async fn products(visit: Visit) -> Page<Response> {
    let (catalogue, headings) = (
        Catalogue::read(&visit.app).await?,
        product_sheet::headings(),
    );
    let row = |product| {
        catalogue
            .cells(product)
            .into_iter()
            .map(|(_, text)| text)
            .collect::<Vec<_>>()
    };
    Ok(downloads::table(
        Word::Products.as_str(),
        &headings.iter().map(String::as_str).collect::<Vec<_>>(),
        &catalogue.products.iter().map(row).collect::<Vec<_>>(),
    ))
}
