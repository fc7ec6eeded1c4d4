//! The people who use the console, and the log of what they see and do.

pub(crate) mod accounts;
mod passwords;
pub(crate) mod second_factor;
pub(crate) mod sessions;

use sea_orm::{EntityTrait, Set};

use super::{App, Error};
use crate::domain::actor::Actor;
use crate::domain::text::storable_words;
use crate::store::Tx;
use crate::store::entities::audit_entry;

/// Adds a line to the audit log. It comes first: what cannot be recorded is not done or shown.
pub(crate) async fn record(
    app: &App,
    actor: &Actor,
    action: &str,
    subject: &str,
    detail: &str,
) -> Result<(), Error> {
    commit_as(app.store.begin(actor).await?, action, subject, detail).await
}

async fn commit_as(tx: Tx, action: &str, subject: &str, detail: &str) -> Result<(), Error> {
    let entry = audit_entry::ActiveModel {
        actor: Set(tx.by()),
        action: Set(action.to_owned()),
        subject: Set(storable_words(subject)),
        detail: Set(storable_words(detail)),
        at: Set(tx.now),
        ..Default::default()
    };
    audit_entry::Entity::insert(entry)
        .exec_without_returning(tx.db())
        .await?;
    Ok(tx.commit().await?)
}
