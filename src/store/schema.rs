//! Which migrations a database has had.

use sea_orm::{ConnectionTrait, DbBackend};

use super::{Store, StoreError, deadline, sql};
use crate::domain::actor::Actor;
use crate::migrations::{ALL, Migration};

/// The names of those that it has had. An error if this version does not know one.
async fn applied(db: &impl ConnectionTrait) -> Result<Vec<String>, StoreError> {
    let rows = sql::rows::<sql::Id>(db, "SELECT version AS id FROM seaql_migrations", []).await?;
    let names: Vec<_> = rows.into_iter().map(|row| row.id).collect();
    match names
        .iter()
        .find(|&name| ALL.iter().all(|known| known.name != name))
    {
        Some(unknown) => Err(StoreError::Outdated(unknown.clone())),
        None => Ok(names),
    }
}

async fn pending(db: &impl ConnectionTrait) -> Result<Vec<&'static Migration>, StoreError> {
    let applied = applied(db).await?;
    Ok(ALL
        .iter()
        .filter(|known| applied.iter().all(|name| name != known.name))
        .collect())
}

impl Store {
    /// In one transaction, which other processes that start wait for.
    pub(super) async fn migrate(&self) -> Result<(), StoreError> {
        let all_pending = async {
            let tx = self.begin(&Actor::System).await?;
            let (db, backend) = (tx.db(), tx.db().get_database_backend());
            if backend == DbBackend::Postgres {
                db.execute_unprepared("SET LOCAL lock_timeout = 0").await?;
            }
            tx.lock_named("migrate").await?;
            db.execute_unprepared("CREATE TABLE IF NOT EXISTS seaql_migrations (version VARCHAR NOT NULL PRIMARY KEY, applied_at BIGINT NOT NULL)").await?;
            for migration in pending(db).await? {
                db.execute_unprepared(&migration.sql_for(backend)).await?;
                let record = "INSERT INTO seaql_migrations (version, applied_at) VALUES (?, ?)";
                sql::run(
                    db,
                    record,
                    [migration.name.into(), tx.now.timestamp().into()],
                )
                .await?;
            }
            tx.commit().await
        };
        // A new index is sorted from a whole table.
        self.keep_temporary_data_in("FILE").await?;
        deadline::allow(deadline::MIGRATION, all_pending).await?;
        self.keep_temporary_data_in("MEMORY").await
    }

    async fn keep_temporary_data_in(&self, place: &str) -> Result<(), StoreError> {
        if self.writer.get_database_backend() == DbBackend::Sqlite {
            self.writer
                .execute_unprepared(&format!("PRAGMA temp_store = {place}"))
                .await?;
        }
        Ok(())
    }

    pub(super) async fn is_migrated(&self) -> Result<bool, StoreError> {
        let has_table = match self.reader.get_database_backend() {
            DbBackend::Postgres => "SELECT COUNT(to_regclass('seaql_migrations'))",
            _ => "SELECT COUNT(*) FROM sqlite_master WHERE name = 'seaql_migrations'",
        };
        Ok(sql::sum(&self.reader, has_table, []).await? > 0
            && pending(&self.reader).await?.is_empty())
    }

    /// Once a newer version has migrated the database, this process writes nothing more.
    pub(crate) async fn notice_newer_schema(&self) -> Result<(), StoreError> {
        if let Err(error) = applied(&self.reader).await {
            if let StoreError::Outdated(name) = &error {
                self.unknown_migration.set(name.clone()).ok();
            }
            return Err(error);
        }
        Ok(())
    }

    /// By what [`Self::notice_newer_schema`] has seen.
    pub(crate) fn check_not_outdated(&self) -> Result<(), StoreError> {
        self.unknown_migration
            .get()
            .map_or(Ok(()), |name| Err(StoreError::Outdated(name.clone())))
    }
}
