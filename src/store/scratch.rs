//! A temporary SQLite file for what an import must remember of a sheet, so that memory need not.

use sea_orm::{
    ConnectOptions, ConnectionTrait, Database, DatabaseConnection, DbErr, FromQueryResult,
};

use super::{StoreError, sql};

pub(crate) struct Scratch {
    db: DatabaseConnection,
    _folder: tempfile::TempDir,
}

#[derive(FromQueryResult)]
pub(crate) struct Line {
    pub line: i64,
    pub text: String,
}

impl Scratch {
    pub(crate) async fn new() -> Result<Self, StoreError> {
        let folder = tempfile::tempdir()
            .map_err(|error| DbErr::Custom(format!("no temporary folder: {error}")))?;
        let mut options = ConnectOptions::new(format!(
            "sqlite://{}?mode=rwc",
            folder.path().join("scratch.db").display()
        ));
        options
            .max_connections(1)
            .sqlx_logging(false)
            .map_sqlx_sqlite_opts(|sqlite| {
                sqlite
                    .pragma("journal_mode", "OFF")
                    .pragma("synchronous", "OFF")
            });
        let db = Database::connect(options).await?;
        db.execute_unprepared(
            "CREATE TABLE claims (name TEXT PRIMARY KEY, line INTEGER, text TEXT) WITHOUT ROWID;
             CREATE TABLE lines (line INTEGER PRIMARY KEY, text TEXT)",
        )
        .await?;
        Ok(Self {
            db,
            _folder: folder,
        })
    }

    /// Claims `name` for `owner`. Gives the line that has it for another owner, if one does.
    pub(crate) async fn claim(
        &self,
        name: &str,
        owner: &str,
        line: i64,
    ) -> Result<Option<i64>, StoreError> {
        let sql = "INSERT INTO claims VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET line = line RETURNING line, text";
        let first: Vec<Line> =
            sql::rows(&self.db, sql, [name.into(), line.into(), owner.into()]).await?;
        Ok(first
            .iter()
            .find(|first| first.text != owner)
            .map(|first| first.line))
    }

    pub(crate) async fn keep(&self, line: i64, text: String) -> Result<(), StoreError> {
        sql::run(
            &self.db,
            "INSERT INTO lines VALUES (?, ?)",
            [line.into(), text.into()],
        )
        .await
    }

    pub(crate) async fn kept_after(&self, line: i64, limit: u32) -> Result<Vec<Line>, StoreError> {
        sql::rows(
            &self.db,
            "SELECT line, text FROM lines WHERE line > ? ORDER BY line LIMIT ?",
            [line.into(), limit.into()],
        )
        .await
    }
}
