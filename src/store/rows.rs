//! Many rows of one table, as part of a statement. They travel as one JSON value, so that a prepared
//! statement serves any number of them.

use chrono::SecondsFormat;
use sea_orm::{
    ActiveModelTrait, DbBackend, DbErr, EntityName, EntityTrait, IdenStatic, Iterable, Value,
};
use serde::ser::{Error, Serialize, Serializer};

pub(super) struct Rows {
    pub table: &'static str,
    pub columns: Vec<&'static str>,
    pub values: Vec<Vec<Value>>,
}

impl Rows {
    /// With the columns that it sets.
    pub(super) fn of<A: ActiveModelTrait>(mut row: A) -> Self {
        let set = <A::Entity as EntityTrait>::Column::iter()
            .filter_map(|column| Some((column.as_str(), row.take(column).into_value()?)));
        let (columns, values) = set.unzip();
        Self {
            table: A::Entity::default().table_name(),
            columns,
            values: vec![values],
        }
    }

    pub(super) fn column_list(&self) -> String {
        format!("\"{}\"", self.columns.join("\", \""))
    }

    /// A query that gives the rows in their order, and the value of its `?`.
    pub(super) fn query(&self, backend: DbBackend) -> Result<(String, Value), DbErr> {
        let rows: Vec<_> = self
            .values
            .iter()
            .map(|values| Row {
                backend,
                columns: &self.columns,
                values,
            })
            .collect();
        let json = serde_json::to_string(&rows).map_err(|error| DbErr::Json(error.to_string()))?;
        let sql = if backend == DbBackend::Postgres {
            format!(
                "SELECT {} FROM jsonb_populate_recordset(NULL::{}, CAST(? AS JSONB))",
                self.column_list(),
                self.table
            )
        } else {
            let cells: Vec<_> = (0..self.columns.len())
                .map(|at| match self.values.first().and_then(|row| row.get(at)) {
                    Some(Value::Bytes(_)) => format!("unhex(value ->> {at})"),
                    _ => format!("value ->> {at}"),
                })
                .collect();
            format!("SELECT {} FROM json_each(?)", cells.join(", "))
        };
        Ok((sql, json.into()))
    }
}

/// An object without its nulls for PostgreSQL, and an array for SQLite.
struct Row<'a> {
    backend: DbBackend,
    columns: &'a [&'static str],
    values: &'a [Value],
}

impl Serialize for Row<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let cells = self.values.iter().map(|value| Cell(self.backend, value));
        match self.backend {
            DbBackend::Postgres => to.collect_map(
                self.columns
                    .iter()
                    .zip(cells)
                    .filter(|(_, cell)| *cell.1 != cell.1.as_null()),
            ),
            _ => to.collect_seq(cells),
        }
    }
}

/// It is stored just as the database's driver would store it.
struct Cell<'a>(DbBackend, &'a Value);

impl Serialize for Cell<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let is_postgres = self.0 == DbBackend::Postgres;
        match self.1 {
            Value::Bool(value) => value.serialize(to),
            Value::Int(value) => value.serialize(to),
            Value::BigInt(value) => value.serialize(to),
            Value::String(value) => value.serialize(to),
            Value::Bytes(bytes) => {
                let prefix = if is_postgres { "\\x" } else { "" };
                bytes
                    .as_ref()
                    .map(|bytes| format!("{prefix}{}", hex::encode(bytes)))
                    .serialize(to)
            }
            Value::Json(value) if is_postgres => value.serialize(to),
            Value::Json(value) => value.as_ref().map(ToString::to_string).serialize(to),
            Value::ChronoDateTimeUtc(time) => {
                // PostgreSQL would round what is finer, and SQLite compares times as text.
                let digits = if is_postgres {
                    SecondsFormat::Micros
                } else {
                    SecondsFormat::AutoSi
                };
                time.map(|time| time.to_rfc3339_opts(digits, false))
                    .serialize(to)
            }
            other => Err(S::Error::custom(format!(
                "no JSON for a column of type {:?}",
                other.array_type()
            ))),
        }
    }
}

#[cfg(test)]
mod tests {
    use sea_orm::{ConnectionTrait, Database};
    use serde_json::json;

    use super::*;
    use crate::domain::calendar::Timestamp;
    use crate::store::sql;

    #[tokio::test]
    async fn sqlite_stores_each_value_as_its_driver_does() {
        let db = Database::connect("sqlite::memory:").await.unwrap();
        db.execute_unprepared("CREATE TABLE driver (cell); CREATE TABLE ours (cell)")
            .await
            .unwrap();
        let times = [
            "2027-01-31T00:00:00Z",
            "2027-01-31T00:00:00.120Z",
            "2027-01-31T00:00:00.123456789Z",
        ];
        let times = times.map(|time| time.parse::<Timestamp>().unwrap().into());
        let others = [
            true.into(),
            7.into(),
            i64::MAX.into(),
            "007 \"한\\\n😀".into(),
            None::<String>.into(),
            json!("passed").into(),
            json!({ "a": [1, "\""] }).into(),
        ];
        let mut rows = Rows {
            table: "ours",
            columns: vec!["cell"],
            values: Vec::new(),
        };
        for value in times.into_iter().chain::<[Value; 7]>(others) {
            sql::run(&db, "INSERT INTO driver VALUES (?)", [value.clone()])
                .await
                .unwrap();
            rows.values.push(vec![value]);
        }
        let (query, json) = rows.query(DbBackend::Sqlite).unwrap();
        sql::run(&db, &format!("INSERT INTO ours {query}"), [json])
            .await
            .unwrap();
        let alike = "SELECT COUNT(*) FROM driver d JOIN ours o ON o.rowid = d.rowid AND QUOTE(o.cell) = QUOTE(d.cell)";
        assert_eq!(sql::sum(&db, alike, []).await.unwrap(), 10);
    }
}
