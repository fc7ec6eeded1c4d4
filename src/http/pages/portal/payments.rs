//! All of a customer's money, a line for each movement, so that it matches their card's statement.

use std::cmp::Reverse;

use maud::{Markup, html};
use sea_orm::sea_query::Expr;
use sea_orm::{
    ColumnTrait, Condition, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait,
};

use super::Learners;
use super::receipt::refund_status;
use super::visitor::Visitor;
use crate::domain::calendar::Timestamp;
use crate::domain::language::Lang;
use crate::domain::money::Money;
use crate::domain::order::OrderStatus;
use crate::domain::payment::Decision;
use crate::domain::refund::RefundStatus;
use crate::flows::{App, links};
use crate::http::pages::{Page, layout};
use crate::store::entities::order::{Column, Entity, Model};
use crate::store::entities::{order_item, payment, refund};
use crate::store::queries;

const MAX_ORDERS: u64 = 200;

struct Line<'a> {
    order: &'a Model,
    at: Timestamp,
    amount: Money,
    status: &'a str,
    /// For a refund: what it gives back of each item.
    shares: Option<&'a [i64]>,
}

/// What is still to be paid, and what has moved, newest first.
pub(super) async fn lists(
    app: &App,
    lang: Lang,
    visitor: &Visitor,
    learners: &Learners,
) -> Page<(Markup, Markup)> {
    let (db, orders) = (app.store.reader(), orders(app, visitor).await?);
    let ids: Vec<_> = orders.iter().map(|order| &order.id).collect();
    let items = queries::items(db, ids.clone()).await?;
    let payments = payment::Entity::find()
        .filter(payment::Column::OrderId.is_in(ids.clone()))
        .all(db)
        .await?;
    let refunds = refund::Entity::find()
        .filter(refund::Column::OrderId.is_in(ids))
        .all(db)
        .await?;
    let mut lines: Vec<_> = (orders.iter())
        .flat_map(|order| lines_of(lang, order, &payments, &refunds))
        .collect();
    lines.sort_by_key(|line| Reverse(line.at));

    let row = |line: &Line<'_>, day: &str| {
        let order = line.order;
        let page = match order.status {
            OrderStatus::Pending | OrderStatus::AwaitingDeposit => links::checkout_url(app, order),
            _ => format!("/portal/orders/{}", order.id),
        };
        let is_about = |item: &&order_item::Model| item.order_id == order.id;
        let named = (items.iter().filter(is_about).enumerate()).filter(|(place, _)| {
            line.shares
                .is_none_or(|shares| shares.get(*place) != Some(&0))
        });
        let named: Vec<_> = named.map(|(_, item)| item.clone()).collect();
        html! { a.row href=(page) {
            span { (layout::order_name(lang, order, if named.is_empty() { &items } else { &named })) small { (learners.name(&order.learner_id)) " · " (day) } }
            span.end { (layout::amount(lang, line.amount)) small { (line.status) } }
        } }
    };
    let owed: Vec<_> = orders
        .iter()
        .filter_map(|order| owed(lang, order))
        .collect();
    let to_pay = html! { @if !owed.is_empty() { section.card {
        h2 { (lang.t("결제할 내역", "To pay")) }
        @for line in &owed { (row(line, &format!("{}{}", lang.t("기한 ", "due "), lang.until(line.at)))) }
    } } };
    let moved = html! { section.card {
        h2 { (lang.t("결제 내역", "Payments")) }
        @for line in &lines { (row(line, &lang.day(line.at))) }
        @if lines.is_empty() {
            p.hint { (lang.t("아직 결제 내역이 없습니다.", "Nothing has been paid yet.")) }
        } @else if visitor.is_customer() {
            a.button.wide href="/portal/statement" { (lang.t("교육비 납입 내역", "A year's statement")) }
        }
    } };
    Ok((to_pay, moved))
}

async fn orders(app: &App, visitor: &Visitor) -> Page<Vec<Model>> {
    let is_shown = Condition::any()
        .add(Column::PaidAt.is_not_null())
        .add(Column::Status.is_in([OrderStatus::Confirming, OrderStatus::AwaitingDeposit]))
        .add(
            Condition::all()
                .add(Column::Status.eq(OrderStatus::Pending))
                .add(Column::Reminders.is_not_null()),
        )
        .add(Expr::cust(
            "EXISTS (SELECT 1 FROM payments p WHERE p.order_id = orders.id)",
        ));
    let theirs = Entity::find()
        .filter(Column::CustomerId.eq(&visitor.customer_id))
        .filter(is_shown);
    let theirs = theirs.apply_if(visitor.only.as_ref(), |all, only| {
        match &only.subscription_id {
            Some(id) => all.filter(Column::SubscriptionId.eq(id)),
            None => all.filter(Column::Id.eq(&only.id)),
        }
    });
    let newest = theirs.order_by_desc(Column::CreatedAt).limit(MAX_ORDERS);
    Ok(newest.all(app.store.reader()).await?)
}

fn owed(lang: Lang, order: &Model) -> Option<Line<'_>> {
    let status = match order.status {
        OrderStatus::Pending if order.is_request() => lang.t("결제 요청", "Requested"),
        OrderStatus::AwaitingDeposit => lang.t("입금 대기", "Awaiting your deposit"),
        _ => return None,
    };
    Some(Line {
        order,
        at: order.expires_at?,
        amount: order.total(),
        status,
        shares: None,
    })
}

fn lines_of<'a>(
    lang: Lang,
    order: &'a Model,
    payments: &[payment::Model],
    refunds: &'a [refund::Model],
) -> Vec<Line<'a>> {
    let checking = lang.t("결제 확인 중", "Being confirmed");
    let line = |at, amount, status| Line {
        order,
        at,
        amount,
        status,
        shares: None,
    };
    let taken = payments
        .iter()
        .filter(|payment| payment.order_id == order.id)
        .map(|payment| {
            let status = match payment.decision {
                Decision::Granted => lang.t("결제 완료", "Paid"),
                Decision::Held => checking,
                Decision::Rejected => lang.t("결제 후 자동 취소", "Paid, and sent back"),
                Decision::Reversed => lang.t("은행에서 입금 취소", "Reversed by the bank"),
            };
            line(payment.paid_at, payment.total(), status)
        });
    let mut lines: Vec<_> = taken.collect();
    match order.paid_at {
        Some(at) if lines.is_empty() => lines.push(line(at, order.total(), lang.t("무료", "Free"))),
        None if lines.is_empty() && order.status == OrderStatus::Confirming => {
            lines.push(line(order.status_since, order.total(), checking))
        }
        _ => {}
    }
    let returned = refunds
        .iter()
        .filter(|refund| refund.order_id == order.id && refund.status != RefundStatus::Failed);
    lines.extend(returned.map(|refund| {
        let amount = Money::new(-refund.amount, refund.currency);
        Line {
            shares: Some(&refund.shares.0),
            ..line(
                refund.finished_at.unwrap_or(refund.created_at),
                amount,
                refund_status(lang, refund),
            )
        }
    }));
    lines
}
