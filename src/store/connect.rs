//! Opens SQLite or PostgreSQL, and brings the schema up to date.

use std::sync::Arc;
use std::time::Duration;

use sea_orm::sqlx::sqlite::{SqliteJournalMode, SqliteSynchronous};
use sea_orm::{ConnectOptions, Database, DatabaseConnection, DbErr};
use sea_orm_migration::{MigratorTrait, SchemaManager};

use super::clock::Clock;
use super::entities::setting;
use super::job::Lane;
use super::queue::LaneNotifiers;
use super::tx::Settings;
use super::{Store, StoreError, settings, sql};
use crate::config::{Config, Mode};
use crate::domain::actor::Actor;
use crate::migrations::Migrator;

/// How long to wait for a connection, or for SQLite's write lock, before answering 503.
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(5);
/// A connection that has just been used is not asked whether it is alive.
const TRUSTED_FOR: Duration = Duration::from_millis(100);
const MODE_SETTING: &str = "mode";

#[derive(Debug, thiserror::Error)]
pub(crate) enum OpenError {
    #[error(
        "cannot open the database that `database_url` names: {0}. A SQLite file's folder must exist, and only `serve` creates the file"
    )]
    Connect(DbErr),
    #[error("cannot migrate the database: {0}")]
    Migrate(DbErr),
    #[error(
        "a newer hanbeon has migrated this database ({0}), and it was left as it is. Run that version, or restore the backup from before the upgrade"
    )]
    Ahead(String),
    #[error(
        "the database's schema is older than this version; run `hanbeon serve` once to migrate it"
    )]
    Behind,
    #[error(
        "this database belongs to {0} mode; test and live money must not share books, so use another `database_url`"
    )]
    OtherMode(String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Store {
    /// Opens the database for serving: creates it if need be, and migrates it.
    pub(crate) async fn open(config: &Config) -> Result<Self, OpenError> {
        let store = Self::connect(config, true).await?;
        let tx = store.begin(&Actor::System).await?;
        tx.lock_named("migrate").await?;
        let db = tx.db().unjoined();
        refuse_newer(&SchemaManager::new(db)).await?;
        Migrator::up(db, None).await.map_err(OpenError::Migrate)?;
        let mode = setting::Model {
            name: MODE_SETTING.to_owned(),
            value: config.mode.to_string(),
        };
        tx.insert_new(mode).await?;
        tx.commit().await?;
        store.ready(config.mode).await
    }

    /// Opens a database that a server has set up, and changes nothing in it.
    pub(crate) async fn open_existing(config: &Config) -> Result<Self, OpenError> {
        let store = Self::connect(config, false).await?;
        refuse_newer(&SchemaManager::new(&store.reader)).await?;
        let pending = Migrator::get_pending_migrations_read_only(&store.reader)
            .await
            .map_err(OpenError::Migrate)?;
        if !pending.is_empty() {
            return Err(OpenError::Behind);
        }
        store.ready(config.mode).await
    }

    async fn ready(self, mode: Mode) -> Result<Self, OpenError> {
        match settings::get::<String>(&self.reader, MODE_SETTING).await? {
            Some(stored) if stored != mode.as_str() => return Err(OpenError::OtherMode(stored)),
            _ => self.follow_test_clock().await?,
        }
        Ok(self)
    }

    async fn connect(config: &Config, create: bool) -> Result<Self, OpenError> {
        let url = config.database_url.expose();
        let (writer, reader) = if url.starts_with("sqlite:") {
            (
                pool(url, 1, create).await?,
                pool(url, config.database_connections, false).await?,
            )
        } else {
            let shared = pool(url, config.database_connections, create).await?;
            (shared.clone(), shared)
        };
        let lanes: Vec<_> = Lane::all(config).collect();
        Ok(Self {
            writer,
            reader,
            clock: Clock::new(config.mode),
            lane_notifiers: Arc::new(LaneNotifiers::new(&lanes)),
            lanes,
            settings: Arc::new(Settings {
                dunning: config.dunning.clone(),
                notices: config.notices.clone(),
                console_url: config.public("/console"),
                tax_contracts: config.tax_contracts(),
            }),
        })
    }
}

async fn refuse_newer(schema: &SchemaManager<'_>) -> Result<(), OpenError> {
    if !schema
        .has_table("seaql_migrations")
        .await
        .map_err(OpenError::Migrate)?
    {
        return Ok(());
    }
    let applied: Vec<sql::Id> = sql::rows(
        schema.get_connection(),
        "SELECT version AS id FROM seaql_migrations",
        [],
    )
    .await?;
    let known = Migrator::migrations();
    let unknown = applied
        .into_iter()
        .find(|row| known.iter().all(|migration| migration.name() != row.id));
    unknown.map_or(Ok(()), |row| Err(OpenError::Ahead(row.id)))
}

async fn pool(url: &str, size: u32, create: bool) -> Result<DatabaseConnection, OpenError> {
    // Parsed here first, because sea-orm's own complaint would quote the URL with its password.
    url::Url::parse(url).map_err(|error| OpenError::Connect(DbErr::Custom(error.to_string())))?;
    let mut options = ConnectOptions::new(url);
    options
        .max_connections(size)
        .acquire_timeout(CONNECTION_TIMEOUT)
        .test_before_acquire_if_idle_for(TRUSTED_FOR)
        .sqlx_logging(false)
        .map_sqlx_sqlite_opts(move |sqlite| {
            (sqlite.create_if_missing(create))
                .journal_mode(SqliteJournalMode::Wal)
                .synchronous(SqliteSynchronous::Full)
                .busy_timeout(CONNECTION_TIMEOUT)
        })
        // A process that hangs or vanishes inside a transaction must let go of its rows.
        .map_sqlx_postgres_opts(|postgres| {
            postgres.options([("idle_in_transaction_session_timeout", "30s")])
        });
    Database::connect(options).await.map_err(OpenError::Connect)
}
