//! Money going back.

pub(crate) mod send;

use sea_orm::EntityTrait;

use super::{App, Error};
use crate::domain::actor::Actor;
use crate::steps::{orders, refunds};
use crate::store::entities::refund;

pub(crate) async fn find(app: &App, id: &str) -> Result<refund::Model, Error> {
    refund::Entity::find_by_id(id)
        .one(app.store.reader())
        .await?
        .ok_or(Error::NotFound("refund"))
}

/// Sends a stalled refund again. Any other is left as it is.
pub(crate) async fn retry(app: &App, actor: &Actor, id: &str) -> Result<(), Error> {
    let order = app.order(&find(app, id).await?.order_id).await?;
    let (mut tx, mut file) = app.lock(actor, &order).await?;
    let refund = file.refund(id)?;
    if refund.is_stalled() {
        refunds::resume(&mut tx, &mut file, refund).await?;
        orders::follow_refunds(&mut tx, &mut file).await?;
    }
    Ok(file.commit(tx).await?)
}
