//! Many rows of one table, as part of a statement.
//!
//! PostgreSQL gets them as one JSON value, so that a prepared statement serves any number of rows.

use chrono::SecondsFormat;
use sea_orm::{
    ActiveModelTrait, DbBackend, DbErr, EntityName, EntityTrait, IdenStatic, Iterable, Value,
};
use serde::ser::{Error, Serialize, Serializer};

use super::sql;

/// Keeps a statement under SQLite's 32,766 values.
const MAX_SQLITE_ROWS: usize = 500;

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

    /// Each fits one statement.
    pub(super) fn in_parts(self, backend: DbBackend) -> impl Iterator<Item = Self> {
        let most = if backend == DbBackend::Postgres {
            usize::MAX
        } else {
            MAX_SQLITE_ROWS
        };
        let mut left = self.values.into_iter();
        std::iter::from_fn(move || {
            let values: Vec<_> = left.by_ref().take(most).collect();
            (!values.is_empty()).then(|| Self {
                table: self.table,
                columns: self.columns.clone(),
                values,
            })
        })
    }

    pub(super) fn column_list(&self) -> String {
        format!("\"{}\"", self.columns.join("\", \""))
    }

    /// A query that gives the rows, and the values of its `?`s.
    pub(super) fn into_query(self, backend: DbBackend) -> Result<(String, Vec<Value>), DbErr> {
        if backend != DbBackend::Postgres {
            let row = format!("({})", sql::repeated("?", self.columns.len()));
            let sql = format!("VALUES {}", sql::repeated(&row, self.values.len()));
            return Ok((sql, self.values.into_iter().flatten().collect()));
        }
        let rows: Vec<_> = self
            .values
            .iter()
            .map(|row| Row(&self.columns, row))
            .collect();
        let json = serde_json::to_string(&rows).map_err(|error| DbErr::Json(error.to_string()))?;
        let sql = format!(
            "SELECT {} FROM jsonb_populate_recordset(NULL::{}, CAST(? AS JSONB))",
            self.column_list(),
            self.table
        );
        Ok((sql, vec![json.into()]))
    }
}

struct Row<'a>(&'a [&'static str], &'a [Value]);

impl Serialize for Row<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let filled = self
            .0
            .iter()
            .zip(self.1)
            .filter(|(_, value)| **value != value.as_null());
        to.collect_map(filled.map(|(column, value)| (column, Cell(value))))
    }
}

struct Cell<'a>(&'a Value);

impl Serialize for Cell<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Bool(value) => value.serialize(to),
            Value::Int(value) => value.serialize(to),
            Value::BigInt(value) => value.serialize(to),
            Value::String(value) => value.serialize(to),
            Value::Json(value) => value.serialize(to),
            // Cut, as the driver cuts a time. PostgreSQL would round it.
            Value::ChronoDateTimeUtc(time) => time
                .map(|time| time.to_rfc3339_opts(SecondsFormat::Micros, true))
                .serialize(to),
            other => Err(S::Error::custom(format!(
                "no JSON for a column of type {:?}",
                other.array_type()
            ))),
        }
    }
}
