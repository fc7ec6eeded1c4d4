//! The reads on a payment's path. Each fetches rows of several tables in one round trip.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use sea_orm::{
    ColumnTrait, ConnectionTrait, DbBackend, EntityTrait, FromQueryResult, IdenStatic, Iterable,
    QueryFilter, QueryOrder, QueryResult, Value,
};

use super::entities::{
    customer, grant, order, order_item, payment, refund, seller_terms, subscription,
};
use super::plan::ReadAhead;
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

/// Locks those of `orders` that nobody holds, nor their learners, and waits for none. Each comes with
/// what a plain payment reads. No two may have the same learner.
pub(crate) async fn lock_free_orders(
    tx: &Tx,
    orders: &[&order::Model],
) -> Result<Vec<(OrderWith, ReadAhead)>, StoreError> {
    let (db, backend) = (tx.db(), tx.db().get_database_backend());
    let (lock_learners, lock_orders) = match backend {
        DbBackend::Postgres => (
            "FOR NO KEY UPDATE SKIP LOCKED",
            "FOR NO KEY UPDATE OF o SKIP LOCKED",
        ),
        _ => ("", ""),
    };
    let among = sql::in_list(backend);
    let sql = format!(
        "WITH c AS MATERIALIZED (SELECT * FROM customers WHERE id {among} {lock_learners})
         SELECT {} FROM c
         JOIN orders o ON o.learner_id = c.id
         LEFT JOIN order_items i ON i.order_id = o.id
         WHERE o.id {among} {lock_orders}",
        *ORDER_WITH
    );
    let ids = [
        sql::list(orders.iter().map(|order| order.learner_id.as_str())),
        sql::list(orders.iter().map(|order| order.id.as_str())),
    ];
    let locked = by_order(fetch(db, &sql, ids).await?)?
        .values()
        .filter_map(|rows| order_with(rows).transpose())
        .collect::<Result<Vec<_>, _>>()?;
    let read = read_ahead(db, &locked).await?;
    Ok(locked.into_iter().zip(read).collect())
}

/// In statements of their own: one that takes a lock reads the other tables as they were before it.
async fn read_ahead(
    db: &impl ConnectionTrait,
    locked: &[OrderWith],
) -> Result<Vec<ReadAhead>, StoreError> {
    let learners: Vec<_> = locked.iter().map(|with| with.person.id.as_str()).collect();
    let (mut grants, mut subscriptions) = grants_and_subscriptions(db, learners).await?;
    let others: Vec<_> = (locked.iter().map(|with| &with.order))
        .filter(|order| order.customer_id != order.learner_id)
        .map(|order| &order.customer_id)
        .collect();
    let mut payers = Vec::new();
    if !others.is_empty() {
        payers = customer::Entity::find()
            .filter(customer::Column::Id.is_in(others))
            .all(db)
            .await?;
    }
    let sellers = locked
        .iter()
        .flat_map(|with| &with.items)
        .filter_map(|item| item.product.seller_id.clone());
    let mut terms: HashMap<_, Vec<_>> = sellers.map(|id| (id, Vec::new())).collect();
    if !terms.is_empty() {
        let theirs =
            seller_terms::Entity::find().filter(seller_terms::Column::SellerId.is_in(terms.keys()));
        for row in theirs
            .order_by_asc(seller_terms::Column::Id)
            .all(db)
            .await?
        {
            terms.entry(row.seller_id.clone()).or_default().push(row);
        }
    }
    let terms = Arc::new(terms);
    let own = |OrderWith { order, .. }: &OrderWith| ReadAhead {
        payer: payers
            .iter()
            .find(|payer| payer.id == order.customer_id)
            .cloned(),
        grants: grants
            .extract_if(.., |row| row.learner_id == order.learner_id)
            .collect(),
        subscriptions: subscriptions
            .extract_if(.., |row| row.learner_id == order.learner_id)
            .collect(),
        seller_terms: Arc::clone(&terms),
    };
    Ok(locked.iter().map(own).collect())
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

static SNAPSHOTS: LazyLock<String> = LazyLock::new(|| {
    format!(
        "SELECT {}, {} FROM orders o LEFT JOIN payments p ON p.order_id = o.id",
        columns::<order::Entity>("o"),
        columns::<payment::Entity>("p"),
    )
});

/// Of the order whose id, here or at its gateway, is `id`.
pub(super) async fn snapshot(
    db: &impl ConnectionTrait,
    id: &str,
) -> Result<Option<OrderSnapshot>, StoreError> {
    let sql = format!(
        "{} WHERE o.id = COALESCE((SELECT id FROM orders WHERE id = ?), (SELECT id FROM orders WHERE external_id = ?))",
        *SNAPSHOTS
    );
    snapshot_in(&fetch(db, &sql, [id.into(), id.into()]).await?)
}

/// By the order's id. One with a value that cannot be read is left out.
pub(super) async fn readable_snapshots(
    db: &impl ConnectionTrait,
    ids: Vec<&str>,
) -> Result<HashMap<String, OrderSnapshot>, StoreError> {
    let sql = format!(
        "{} WHERE o.id {}",
        *SNAPSHOTS,
        sql::in_list(db.get_database_backend())
    );
    let rows = by_order(fetch(db, &sql, [sql::list(ids)]).await?)?;
    Ok(rows
        .into_iter()
        .filter_map(|(id, rows)| Some((id, snapshot_in(&rows).ok()??)))
        .collect())
}

fn by_order(rows: Vec<QueryResult>) -> Result<HashMap<String, Vec<QueryResult>>, StoreError> {
    let mut by_order = HashMap::<_, Vec<_>>::new();
    for row in rows {
        by_order
            .entry(row.try_get("o_", "id")?)
            .or_default()
            .push(row);
    }
    Ok(by_order)
}

fn snapshot_in(rows: &[QueryResult]) -> Result<Option<OrderSnapshot>, StoreError> {
    let Some(first) = rows.first() else {
        return Ok(None);
    };
    let mut payments: Vec<payment::Model> = present(rows, "p_", "id")?;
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
pub(super) async fn grants_and_subscriptions<'a>(
    db: &impl ConnectionTrait,
    learner_ids: impl IntoIterator<Item = &'a str>,
) -> Result<(Vec<grant::Model>, Vec<subscription::Model>), StoreError> {
    static COLUMNS: LazyLock<String> = LazyLock::new(|| {
        [
            columns::<grant::Entity>("g"),
            columns::<subscription::Entity>("s"),
        ]
        .join(", ")
    });
    let (ids, among) = (
        sql::list(learner_ids),
        sql::in_list(db.get_database_backend()),
    );
    let sql = format!(
        "SELECT {} FROM {EITHER}
         LEFT JOIN grants g ON side = 1 AND g.learner_id {among}
         LEFT JOIN subscriptions s ON side = 2 AND s.learner_id {among}
         ORDER BY g.valid_from, g.id, s.created_at",
        *COLUMNS
    );
    let rows = fetch(db, &sql, [ids.clone(), ids]).await?;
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
