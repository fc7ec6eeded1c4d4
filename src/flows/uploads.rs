//! Files that operators upload. They wait in the database, since another process may take the confirmation.

use std::path::{Path, PathBuf};

use chrono::TimeDelta;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use tempfile::TempDir;

use super::{App, Error, Next};
use crate::domain::actor::Actor;
use crate::domain::ids::new_id;
use crate::domain::messages::Failure;
use crate::domain::text::storable_words;
use crate::sheets::SheetError;
use crate::store::entities::upload::{Column, Entity, Model};
use crate::store::job::Job;

/// A settlement file can name buyers, so none is kept for long.
const KEPT_FOR: TimeDelta = TimeDelta::hours(1);
const MAX_NAME_CHARS: usize = 200;

/// An upload as a file, which is gone when this is dropped.
pub(crate) struct Upload {
    pub name: String,
    pub path: PathBuf,
    _folder: TempDir,
}

/// Gives its id.
pub(crate) async fn keep(
    app: &App,
    actor: &Actor,
    name: &str,
    content: Vec<u8>,
) -> Result<String, Error> {
    let (mut tx, id) = (app.store.begin(actor).await?, new_id("up"));
    let skipped = name.chars().count().saturating_sub(MAX_NAME_CHARS);
    tx.insert([Model {
        id: id.clone(),
        name: storable_words(&name.chars().skip(skipped).collect::<String>()),
        content,
        created_by: tx.by(),
        created_at: tx.now,
    }])
    .await?;
    tx.enqueue(Job::DeleteUpload { id: id.clone() }, tx.now + KEPT_FOR);
    tx.commit().await?;
    Ok(id)
}

/// Only for the one who uploaded it.
pub(crate) async fn open(app: &App, actor: &Actor, id: &str) -> Result<Upload, Error> {
    let own = Entity::find_by_id(id).filter(Column::CreatedBy.eq(actor.name()));
    let row = own
        .one(app.store.reader())
        .await?
        .ok_or(Error::Conflict(Failure::UploadGone))?;
    let unwritable = |error| SheetError::unreadable(Path::new("a temporary file"), error);
    let folder = tempfile::tempdir().map_err(unwritable)?;
    // The readers go by the extension. No other part of the name may choose the path.
    let is_its = |extension: &&str| row.name.to_lowercase().ends_with(&format!(".{extension}"));
    let path = folder
        .path()
        .join("upload")
        .with_extension(["xlsx", "xls"].into_iter().find(is_its).unwrap_or("csv"));
    tokio::fs::write(&path, row.content)
        .await
        .map_err(unwritable)?;
    Ok(Upload {
        name: row.name,
        path,
        _folder: folder,
    })
}

pub(crate) async fn delete(app: &App, id: &str) -> Result<Next, Error> {
    let tx = app.store.begin(&Actor::System).await?;
    Entity::delete_by_id(id).exec(tx.db()).await?;
    tx.commit().await?;
    Ok(Next::Done)
}
