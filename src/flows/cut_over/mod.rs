//! Moving subscribers in from another system, and back out: import, activation, hand-back and export.

pub(crate) mod activate;
pub(crate) mod export;
pub(crate) mod hand_back;
pub(crate) mod import;
mod old_schedules;

use sea_orm::{ColumnTrait, EntityTrait, PaginatorTrait, QueryFilter, QueryTrait, Select};

use super::{App, Error};
use crate::store::entities::subscription;

/// The subscriptions of `customers`, or of everybody, that are billed `externally` or here.
fn billed(externally: bool, customers: &[String]) -> Select<subscription::Entity> {
    let all =
        subscription::Entity::find().filter(subscription::Column::BilledExternally.eq(externally));
    all.apply_if((!customers.is_empty()).then_some(customers), |all, ids| {
        all.filter(subscription::Column::CustomerId.is_in(ids))
    })
}

pub(crate) async fn count_billed_externally(app: &App) -> Result<u64, Error> {
    Ok(billed(true, &[]).count(app.store.reader()).await?)
}

/// Whom a cut-over, or the way back, is for.
pub(crate) struct Batch {
    /// Everybody, if it is empty.
    pub customers: Vec<String>,
    /// How many customers.
    pub limit: Option<usize>,
}

impl Batch {
    async fn check(&self, app: &App) -> Result<(), Error> {
        for id in &self.customers {
            let theirs =
                subscription::Entity::find().filter(subscription::Column::CustomerId.eq(id));
            theirs.one(app.store.reader()).await?.ok_or_else(|| {
                Error::invalid("--customer", format!("names {id}, who has no subscription"))
            })?;
        }
        Ok(())
    }
}

/// How many subscriptions were moved, and how many were not.
#[derive(Default)]
pub(crate) struct Moved {
    pub done: usize,
    pub left: usize,
}
