//! SQL that is clearer written out, and that both databases read.

use sea_orm::{ConnectionTrait, DbBackend, FromQueryResult, Statement, Value};

use super::StoreError;

/// Each `?` in `sql` takes the next of `values`.
pub(crate) fn statement(
    db: &impl ConnectionTrait,
    sql: &str,
    values: impl IntoIterator<Item = Value>,
) -> Statement {
    let backend = db.get_database_backend();
    let mut parts = sql.split('?');
    let first = parts.next().unwrap_or_default().to_owned();
    let sql = match backend {
        DbBackend::Postgres => parts.zip(1..).fold(first, |sql, (part, number)| {
            sql + &format!("${number}") + part
        }),
        _ => sql.to_owned(),
    };
    Statement::from_sql_and_values(backend, sql, values)
}

pub(crate) async fn rows<T: FromQueryResult>(
    db: &impl ConnectionTrait,
    sql: &str,
    values: impl IntoIterator<Item = Value>,
) -> Result<Vec<T>, StoreError> {
    Ok(T::find_by_statement(statement(db, sql, values))
        .all(db)
        .await?)
}

pub(crate) async fn run(
    db: &impl ConnectionTrait,
    sql: &str,
    values: impl IntoIterator<Item = Value>,
) -> Result<(), StoreError> {
    db.execute_raw(statement(db, sql, values)).await?;
    Ok(())
}

/// `each`, `count` times, with commas between.
pub(crate) fn repeated(each: &str, count: usize) -> String {
    vec![each; count].join(",")
}

/// Follows a column, and takes a [`list`]. The statement is the same however long that is.
pub(super) fn in_list(backend: DbBackend) -> &'static str {
    match backend {
        DbBackend::Postgres => "= ANY (ARRAY(SELECT json_array_elements_text(CAST(? AS JSON))))",
        _ => "IN (SELECT value FROM json_each(?))",
    }
}

pub(super) fn list<'a>(texts: impl IntoIterator<Item = &'a str>) -> Value {
    serde_json::Value::from_iter(texts).to_string().into()
}

#[derive(FromQueryResult)]
pub(crate) struct Id {
    pub id: String,
}

/// The one integer that `sql` selects, or 0 for NULL.
pub(crate) async fn sum(
    db: &impl ConnectionTrait,
    sql: &str,
    values: impl IntoIterator<Item = Value>,
) -> Result<i64, StoreError> {
    let sql = format!("SELECT CAST(COALESCE(({sql}), 0) AS BIGINT)");
    let row = db.query_one_raw(statement(db, &sql, values)).await?;
    Ok(row
        .map(|row| row.try_get_by_index(0))
        .transpose()?
        .unwrap_or(0))
}
