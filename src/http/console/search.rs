//! One box for whatever a caller can tell support. It matches whole ids, by index.

use axum::response::{IntoResponse, Redirect, Response};
use maud::html;
use serde::Deserialize;

use super::frame::link;
use super::visit::Visit;
use crate::domain::contact;
use crate::http::extract::Params;
use crate::http::pages::{Page, Word};
use crate::store::sql::{self, Id};

const ORDERS: &str = "
    SELECT id FROM orders WHERE id = ? OR external_id = ? OR reference = ?
    UNION SELECT order_id FROM payments WHERE id = ? OR (provider IN ('portone', 'toss') AND transaction_id = ?) OR reference = ?
    UNION SELECT order_id FROM refunds WHERE id = ?
    UNION SELECT id FROM orders WHERE status = 'confirming' AND transaction_id = ?
    LIMIT 50";
const CUSTOMERS: &str = "
    SELECT id FROM customers WHERE id = ? OR phone = ? OR typed_contact ->> 'phone' = ?
    UNION SELECT customer_id FROM subscriptions WHERE id = ?
    LIMIT 50";

#[derive(Deserialize)]
pub(super) struct Query {
    #[serde(default)]
    q: String,
}

pub(super) async fn search(visit: Visit, Params(query): Params<Query>) -> Page<Response> {
    let (db, text) = (visit.app.store.reader(), query.q.trim());
    let phone = contact::phone(text).unwrap_or_default();
    let orders: Vec<Id> = sql::rows(
        db,
        ORDERS,
        ORDERS.matches('?').map(|_| text.into()).collect::<Vec<_>>(),
    )
    .await?;
    let customers: Vec<Id> =
        sql::rows(db, CUSTOMERS, [text, &phone, &phone, text].map(Into::into)).await?;
    let orders = orders
        .into_iter()
        .map(|row| (Word::Order, "orders", row.id));
    let found: Vec<_> = orders
        .chain(
            customers
                .into_iter()
                .map(|row| (Word::Customer, "customers", row.id)),
        )
        .collect();
    if let [(_, section, id)] = found.as_slice() {
        return Ok(Redirect::to(&format!("/console/{section}/{id}")).into_response());
    }
    let body = html! {
        p { code { (text) } }
        p.hint { (visit.lang.t("ID나 전화번호 전체로 찾습니다. 이름과 이메일로는 찾지 않습니다.", "It finds a whole id or phone number, and no name or e-mail address.")) }
        (visit.table(None, &[Word::Kind, Word::Id], &found, |(kind, section, id)| html! { td { (visit.lang.label(kind)) } td { (link(section, id)) } }))
    };
    Ok(visit
        .page(&visit.lang.label(Word::Search), &body)
        .await?
        .into_response())
}
