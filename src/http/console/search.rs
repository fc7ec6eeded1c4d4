//! One box for whatever a caller can tell support. People and orders are found by index.

use axum::response::{IntoResponse, Redirect, Response};
use maud::html;
use sea_orm::sea_query::{Expr, ExprTrait, LikeExpr};
use sea_orm::{
    ColumnTrait, ConnectionTrait, DbBackend, EntityTrait, QueryFilter, QueryOrder, QuerySelect,
};
use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use super::actions::{Action, NEW};
use super::names::name_of;
use super::paging::ROWS;
use super::visit::Visit;
use super::{catalog, tables};
use crate::domain::contact;
use crate::domain::coupon::canonical_code;
use crate::http::extract::Params;
use crate::http::pages::{Page, Word};
use crate::store::entities::{coupon, customer, order, product};
use crate::store::sql::{self, Id};

const ORDERS: &str = "
    SELECT id FROM orders WHERE id = ? OR external_id = ? OR reference = ?
    UNION SELECT order_id FROM payments WHERE id = ? OR (provider IN ('portone', 'toss') AND transaction_id = ?) OR reference = ?
    UNION SELECT order_id FROM refunds WHERE id = ?
    UNION SELECT order_id FROM grants WHERE id = ? AND order_id IS NOT NULL
    UNION SELECT id FROM orders WHERE status = 'confirming' AND transaction_id = ?
    LIMIT 50";

#[derive(Deserialize)]
pub(super) struct Query {
    #[serde(default)]
    q: String,
}

/// `compact` is the text in lower case, without its spaces. A name is found by its start, with or without
/// its first syllable, which is the family name.
async fn customers(
    db: &impl ConnectionTrait,
    text: &str,
    compact: &str,
) -> Page<Vec<customer::Model>> {
    let bytewise = if db.get_database_backend() == DbBackend::Postgres {
        "COLLATE \"C\""
    } else {
        ""
    };
    let starts = |name: &str| {
        format!(
            "SELECT * FROM (SELECT id FROM customers WHERE {name} {bytewise} >= ? AND {name} {bytewise} < ? LIMIT {ROWS}) AS named"
        )
    };
    let equals = |column: &str| {
        format!("SELECT * FROM (SELECT id FROM customers WHERE {column} = ? LIMIT {ROWS}) AS equal")
    };
    let (phone, end) = (
        contact::phone(text).unwrap_or_default(),
        format!("{compact}{}", char::MAX),
    );
    let ways = [
        (equals("id"), vec![text]),
        (
            "SELECT customer_id FROM subscriptions WHERE id = ?".to_owned(),
            vec![text],
        ),
        (equals("phone"), vec![&phone]),
        (equals("typed_contact ->> 'phone'"), vec![&phone]),
        (equals("SUBSTR(phone, LENGTH(phone) - 3)"), vec![compact]),
        (equals("LOWER(email)"), vec![compact]),
        (starts("LOWER(REPLACE(name, ' ', ''))"), vec![compact, &end]),
        (
            starts("SUBSTR(REPLACE(name, ' ', ''), 2)"),
            vec![compact, &end],
        ),
    ];
    let sql = ways
        .iter()
        .map(|(sql, _)| sql.as_str())
        .collect::<Vec<_>>()
        .join(" UNION ");
    let values: Vec<sea_orm::Value> = ways
        .iter()
        .flat_map(|(_, values)| values)
        .map(|&value| value.into())
        .collect();
    let ids: Vec<Id> = sql::rows(db, &sql, values).await?;
    let found = customer::Entity::find()
        .filter(customer::Column::Id.is_in(ids.into_iter().map(|row| row.id)));
    Ok(found
        .order_by_asc(customer::Column::Name)
        .limit(u64::from(ROWS))
        .all(db)
        .await?)
}

pub(super) async fn search(visit: Visit, Params(query): Params<Query>) -> Page<Response> {
    let (lang, db, text) = (
        visit.lang,
        visit.app.store.reader(),
        query.q.trim().nfc().collect::<String>(),
    );
    let compact = text
        .split_whitespace()
        .collect::<String>()
        .to_ascii_lowercase();
    if compact.is_empty() {
        return Ok(Redirect::to("/console").into_response());
    }
    let people = customers(db, &text, &compact).await?;
    let ids: Vec<Id> = sql::rows(
        db,
        ORDERS,
        ORDERS
            .matches('?')
            .map(|_| (&text).into())
            .collect::<Vec<_>>(),
    )
    .await?;
    let orders = order::Entity::find()
        .filter(order::Column::Id.is_in(ids.into_iter().map(|row| row.id)))
        .all(db)
        .await?;
    let within = LikeExpr::new(format!(
        "%{}%",
        compact
            .replace('!', "!!")
            .replace('%', "!%")
            .replace('_', "!_")
    ))
    .escape('!');
    let is_named = Expr::cust("LOWER(REPLACE(product ->> 'name', ' ', ''))").like(within);
    let products = product::Entity::find()
        .filter(is_named.or(ColumnTrait::eq(&product::Column::Id, &text)))
        .limit(u64::from(ROWS));
    let products: Vec<_> = products
        .all(db)
        .await?
        .into_iter()
        .map(|row| row.product)
        .collect();
    let coupon = coupon::Entity::find_by_id(canonical_code(&compact))
        .one(db)
        .await?;
    match (
        people.as_slice(),
        orders.as_slice(),
        products.is_empty() && coupon.is_none(),
    ) {
        ([person], [], true) => {
            return Ok(Redirect::to(&format!("/console/customers/{}", person.id)).into_response());
        }
        ([], [order], true) => {
            return Ok(Redirect::to(&format!("/console/orders/{}", order.id)).into_response());
        }
        _ => {}
    }

    let is_nothing =
        people.is_empty() && orders.is_empty() && products.is_empty() && coupon.is_none();
    let (of_orders, has_coupon) = (
        tables::orders(&visit, Some(Word::Orders), &orders).await?,
        coupon.is_some(),
    );
    let of_coupon = catalog::coupon_table(
        &visit,
        Some(Word::Coupons),
        coupon.into_iter().map(|row| row.coupon).collect(),
    )
    .await?;
    let body = html! {
        p { code { (text) } }
        @if is_nothing {
            p.hint { (lang.t("찾지 못했습니다. 이름은 앞부분으로, 전화번호는 전체나 뒤 4자리로 찾습니다.", "Nothing was found. A name is found by its start, and a phone number whole or by its last four digits.")) }
            div.actions { (visit.button(Action::SaveCustomer, lang.t("새 고객", "New customer"), NEW, None)) }
        }
        @if people.len() == usize::from(ROWS) { p.alert.warn { (lang.t("처음 50명만 보입니다. 더 자세히 입력해 주세요.", "Only the first 50 are shown. Type more.")) } }
        @if !people.is_empty() { (visit.table(Some(Word::Customer), &[Word::Name, Word::Phone, Word::Email], &people, |person| html! {
            td { a href={ "/console/customers/" (person.id) } { (name_of(person)) } }
            td { (person.phone.as_deref().unwrap_or_default()) } td { (person.email.as_deref().unwrap_or_default()) }
        })) }
        @if !orders.is_empty() { (of_orders) }
        @if !products.is_empty() { (catalog::product_table(&visit, Some(Word::Products), &products).await?) }
        @if has_coupon { (of_coupon) }
    };
    Ok(visit
        .page(&lang.label(Word::Search), &body)
        .await?
        .into_response())
}
