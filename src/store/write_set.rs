//! Writes whose result nobody reads. Sets are merged, and each table is then written once.

use std::collections::BTreeMap;

use sea_orm::{
    ActiveModelTrait, ConnectionTrait, DbBackend, DbErr, EntityName, IdenStatic, Iterable,
    ModelTrait, Value,
};

use super::entities::order;
use super::job::Job;
use super::rows::Rows;
use super::{StoreError, queue, sql};
use crate::domain::calendar::Timestamp;

#[derive(Default)]
pub(crate) struct WriteSet {
    /// In the order in which their tables were first written, which is the one that foreign keys need.
    inserts: Vec<Rows>,
    /// Each as it is stored, and under its next version.
    pub(super) orders: Vec<[order::Model; 2]>,
    /// The keys of jobs that would find nothing to do.
    pub(super) dequeued: Vec<String>,
    pub(super) jobs: BTreeMap<String, (Job, Timestamp)>,
}

/// A statement, and the values of its `?`s.
type Write = (String, Vec<Value>);

impl WriteSet {
    pub(super) fn insert(&mut self, row: impl ActiveModelTrait) {
        self.add(Rows::of(row));
    }

    fn add(&mut self, new: Rows) {
        match self
            .inserts
            .iter_mut()
            .find(|rows| rows.table == new.table && rows.columns == new.columns)
        {
            Some(rows) => rows.values.extend(new.values),
            None => self.inserts.push(new),
        }
    }

    pub(super) fn enqueue(&mut self, job: Job, at: Timestamp) {
        let (_, earliest) = self.jobs.entry(job.key()).or_insert((job, at));
        *earliest = at.min(*earliest);
    }

    pub(super) fn merge(&mut self, other: Self) {
        other.inserts.into_iter().for_each(|rows| self.add(rows));
        other
            .jobs
            .into_values()
            .for_each(|(job, at)| self.enqueue(job, at));
        self.orders.extend(other.orders);
        self.dequeued.extend(other.dequeued);
    }

    /// It is an error unless every order is still at the version that it was read at.
    pub(super) async fn write(self, db: &impl ConnectionTrait) -> Result<(), StoreError> {
        let (backend, mut writes) = (db.get_database_backend(), Vec::new());
        if !self.dequeued.is_empty() {
            writes.push(queue::dequeue(backend, self.dequeued));
        }
        for rows in self.inserts {
            let ((query, json), table, columns) =
                (rows.query(backend)?, rows.table, rows.column_list());
            writes.push((
                format!("INSERT INTO {table} ({columns}) {query}"),
                vec![json],
            ));
        }
        let update = (!self.orders.is_empty())
            .then(|| update_orders(backend, &self.orders))
            .transpose()?;
        let has_update = update.is_some();
        writes.extend(update);
        if backend == DbBackend::Postgres {
            writes = Vec::from_iter(as_one_statement(writes));
        }
        let mut changed_last = 0;
        for (sql, values) in writes {
            changed_last = db
                .execute_raw(sql::statement(db, &sql, values))
                .await?
                .rows_affected();
        }
        if has_update && usize::try_from(changed_last) != Ok(self.orders.len()) {
            return Err(DbErr::RecordNotUpdated.into());
        }
        // Apart, since the parts of a statement do not see each other's rows, and a job may be dequeued and enqueued.
        queue::enqueue(db, self.jobs.into_values()).await
    }
}

/// Sets the columns that any of them has changed.
fn update_orders(backend: DbBackend, orders: &[[order::Model; 2]]) -> Result<Write, DbErr> {
    let is_changed = |column: &order::Column| {
        matches!(column, order::Column::Id)
            || orders
                .iter()
                .any(|[stored, next]| stored.get(*column) != next.get(*column))
    };
    let columns: Vec<_> = order::Column::iter().filter(is_changed).collect();
    let rows = Rows {
        table: order::Entity.table_name(),
        columns: columns.iter().map(IdenStatic::as_str).collect(),
        values: orders
            .iter()
            .map(|[_, next]| columns.iter().map(|&column| next.get(column)).collect())
            .collect(),
    };
    let set: Vec<_> = rows
        .columns
        .iter()
        .filter(|&&name| name != "id")
        .map(|name| format!("{name} = changed.{name}"))
        .collect();
    let (set, names) = (set.join(", "), rows.column_list());
    let (query, json) = rows.query(backend)?;
    // The list of ids is what makes the planner use the primary key.
    let values = vec![
        json,
        sql::list(orders.iter().map(|[stored, _]| stored.id.as_str())),
    ];
    let sql = format!(
        "UPDATE orders SET {set} FROM (WITH given ({names}) AS ({query}) SELECT * FROM given) AS changed
         WHERE orders.id {} AND orders.id = changed.id AND orders.version = changed.version - 1",
        sql::in_list(backend)
    );
    Ok((sql, values))
}

/// One round trip, whose count of rows is the last write's. Foreign keys are checked when it ends.
fn as_one_statement(mut writes: Vec<Write>) -> Option<Write> {
    let (last, last_values) = writes.pop()?;
    let (parts, values): (Vec<_>, Vec<_>) = (writes.into_iter().zip(1..))
        .map(|((sql, values), number)| (format!("write_{number} AS ({sql})"), values))
        .unzip();
    let sql = if parts.is_empty() {
        last
    } else {
        format!("WITH {} {last}", parts.join(", "))
    };
    Some((
        sql,
        values.into_iter().flatten().chain(last_values).collect(),
    ))
}
