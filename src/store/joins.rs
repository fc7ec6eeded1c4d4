//! The reads on a payment's path. Each fetches rows of several tables in one round trip.

use std::sync::LazyLock;

use sea_orm::{
    ConnectionTrait, DbBackend, EntityTrait, FromQueryResult, IdenStatic, Iterable, QueryResult,
    Value,
};

use super::entities::{customer, grant, order, order_item, payment, refund, subscription};
use super::{StoreError, Tx, sql};
use crate::domain::ids::OrderId;

/// An order, its items, and one of its two people.
pub(crate) struct OrderWith {
    pub order: order::Model,
    pub items: Vec<order_item::Model>,
    pub person: customer::Model,
}

/// An order and the payments that it had at that version.
pub(crate) struct OrderSnapshot {
    pub order: order::Model,
    pub payments: Vec<payment::Model>,
}

static ORDER_WITH: LazyLock<String> = LazyLock::new(|| {
    [
        columns::<order::Entity>("o"),
        columns::<order_item::Entity>("i"),
        columns::<customer::Entity>("c"),
    ]
    .join(", ")
});

pub(crate) async fn order_with_payer(
    db: &impl ConnectionTrait,
    id: &OrderId,
) -> Result<Option<OrderWith>, StoreError> {
    let sql = format!(
        "SELECT {} FROM orders o
         JOIN customers c ON c.id = o.customer_id
         LEFT JOIN order_items i ON i.order_id = o.id
         WHERE o.id = ?",
        *ORDER_WITH
    );
    order_with(&fetch(db, &sql, [id.into()]).await?)
}

/// Locks the learner and then the order, and gives both as they are once locked. Nothing else that
/// can change may join this statement: it would be read as it was before the wait.
pub(crate) async fn lock_order_with_learner(
    tx: &Tx,
    order: &order::Model,
) -> Result<Option<OrderWith>, StoreError> {
    let lock = async |may_wait| {
        let (lock_learner, lock_order) = match tx.db().get_database_backend() {
            DbBackend::Postgres if may_wait => ("FOR NO KEY UPDATE", "FOR NO KEY UPDATE OF o"),
            DbBackend::Postgres => ("FOR NO KEY UPDATE NOWAIT", "FOR NO KEY UPDATE OF o NOWAIT"),
            _ => ("", ""),
        };
        let sql = format!(
            "SELECT {} FROM (SELECT * FROM customers WHERE id = ? {lock_learner}) c
             CROSS JOIN orders o
             LEFT JOIN order_items i ON i.order_id = o.id
             WHERE o.id = ? {lock_order}",
            *ORDER_WITH
        );
        fetch(
            tx.db(),
            &sql,
            [(&order.learner_id).into(), (&order.id).into()],
        )
        .await
    };
    order_with(&tx.locking_learner(&order.learner_id, lock).await?)
}

fn order_with(rows: &[QueryResult]) -> Result<Option<OrderWith>, StoreError> {
    let Some(first) = rows.first() else {
        return Ok(None);
    };
    let mut items: Vec<order_item::Model> = present(rows, "i_", "order_id")?;
    items.sort_by_key(|item| item.position);
    Ok(Some(OrderWith {
        order: order::Model::from_query_result(first, "o_")?,
        items,
        person: customer::Model::from_query_result(first, "c_")?,
    }))
}

/// Of the order whose id, here or at its gateway, is `id`.
pub(crate) async fn snapshot(
    db: &impl ConnectionTrait,
    id: &str,
) -> Result<Option<OrderSnapshot>, StoreError> {
    static SQL: LazyLock<String> = LazyLock::new(|| {
        format!(
            "SELECT {}, {} FROM orders o
             LEFT JOIN payments p ON p.order_id = o.id
             WHERE o.id = COALESCE(
                 (SELECT id FROM orders WHERE id = ?), (SELECT id FROM orders WHERE external_id = ?))",
            columns::<order::Entity>("o"),
            columns::<payment::Entity>("p"),
        )
    });
    let rows = fetch(db, &SQL, [id.into(), id.into()]).await?;
    let Some(first) = rows.first() else {
        return Ok(None);
    };
    let mut payments: Vec<payment::Model> = present(&rows, "p_", "id")?;
    payments.sort_by_key(|payment| payment.created_at);
    Ok(Some(OrderSnapshot {
        order: order::Model::from_query_result(first, "o_")?,
        payments,
    }))
}

/// Two lists side by side: each row has one of either, and NULL for the other.
const EITHER: &str = "(SELECT 1 AS side UNION ALL SELECT 2) sides";

/// Oldest first.
pub(crate) async fn payments_and_refunds(
    db: &impl ConnectionTrait,
    order_id: &OrderId,
) -> Result<(Vec<payment::Model>, Vec<refund::Model>), StoreError> {
    static SQL: LazyLock<String> = LazyLock::new(|| {
        format!(
            "SELECT {}, {} FROM {EITHER}
             LEFT JOIN payments p ON side = 1 AND p.order_id = ?
             LEFT JOIN refunds r ON side = 2 AND r.order_id = ?
             ORDER BY p.created_at, r.created_at, r.id",
            columns::<payment::Entity>("p"),
            columns::<refund::Entity>("r"),
        )
    });
    let rows = fetch(db, &SQL, [order_id.into(), order_id.into()]).await?;
    Ok((present(&rows, "p_", "id")?, present(&rows, "r_", "id")?))
}

/// Oldest first.
pub(crate) async fn grants_and_subscriptions(
    db: &impl ConnectionTrait,
    learner_id: &str,
) -> Result<(Vec<grant::Model>, Vec<subscription::Model>), StoreError> {
    static SQL: LazyLock<String> = LazyLock::new(|| {
        format!(
            "SELECT {}, {} FROM {EITHER}
             LEFT JOIN grants g ON side = 1 AND g.learner_id = ?
             LEFT JOIN subscriptions s ON side = 2 AND s.learner_id = ?
             ORDER BY g.valid_from, g.id, s.created_at",
            columns::<grant::Entity>("g"),
            columns::<subscription::Entity>("s"),
        )
    });
    let rows = fetch(db, &SQL, [learner_id.into(), learner_id.into()]).await?;
    Ok((present(&rows, "g_", "id")?, present(&rows, "s_", "id")?))
}

/// Such as `o.id AS o_id, o.status AS o_status`.
fn columns<E: EntityTrait>(table: &str) -> String {
    E::Column::iter()
        .map(|column| format!("{table}.{0} AS {table}_{0}", column.as_str()))
        .collect::<Vec<_>>()
        .join(", ")
}

async fn fetch(
    db: &impl ConnectionTrait,
    sql: &str,
    values: impl IntoIterator<Item = Value>,
) -> Result<Vec<QueryResult>, StoreError> {
    Ok(db.query_all_raw(sql::statement(db, sql, values)).await?)
}

/// The models under `prefix`, from the rows in which the outer join found one.
fn present<M: FromQueryResult>(
    rows: &[QueryResult],
    prefix: &str,
    key: &str,
) -> Result<Vec<M>, StoreError> {
    let mut models = Vec::new();
    for row in rows {
        if row.try_get::<Option<String>>(prefix, key)?.is_some() {
            models.push(M::from_query_result(row, prefix)?);
        }
    }
    Ok(models)
}
