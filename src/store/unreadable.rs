//! A row that cannot be read is left out of a list, and remembered for an incident.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use sea_orm::{
    ColumnTrait, ConnectionTrait, EntityTrait, FromQueryResult, IdenStatic, QueryFilter,
    QueryTrait, Select,
};

use super::{Store, StoreError};

/// Each one's table and id.
#[derive(Default)]
pub(crate) struct UnreadableRows(Mutex<BTreeSet<(&'static str, String)>>);

impl UnreadableRows {
    pub(crate) fn add(&self, table: &'static str, id: String) {
        self.rows().insert((table, id));
    }

    pub(crate) fn take(&self) -> BTreeSet<(&'static str, String)> {
        std::mem::take(&mut self.rows())
    }

    fn rows(&self) -> MutexGuard<'_, BTreeSet<(&'static str, String)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Store {
    /// Later rows take the places of those that are left out, so a page is short only at the end.
    pub(crate) async fn readable<E: EntityTrait>(
        &self,
        mut wanted: Select<E>,
        id: E::Column,
    ) -> Result<Vec<E::Model>, StoreError> {
        loop {
            let (mut read, mut unread) = (Vec::new(), Vec::new());
            for row in self.reader.query_all(wanted.as_query()).await? {
                match E::Model::from_query_result(&row, "") {
                    Ok(model) => read.push(model),
                    Err(_) => unread.push(row.try_get::<String>("", id.as_str())?),
                }
            }
            if unread.is_empty() {
                return Ok(read);
            }
            wanted = wanted.filter(id.is_not_in(&unread));
            unread
                .into_iter()
                .for_each(|id| self.unreadable.add(E::default().table_name(), id));
        }
    }
}
