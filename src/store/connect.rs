//! Opens SQLite or PostgreSQL, and brings the schema up to date.

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use sea_orm::sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous};
use sea_orm::{ConnectOptions, DbErr};

use super::batch_queue::BatchQueue;
use super::clock::Clock;
use super::database::Database;
use super::entities::setting;
use super::job::Lane;
use super::postgres::Pool;
use super::queue::LaneNotifiers;
use super::restores::Restores;
use super::tx::Settings;
use super::unreadable::UnreadableRows;
use super::{Store, StoreError, settings};
use crate::config::{Config, Mode};
use crate::domain::actor::Actor;

/// How long to wait for a connection, or for SQLite's write lock, before answering 503.
pub(super) const CONNECTION_TIMEOUT: Duration = Duration::from_secs(5);
const MODE_SETTING: &str = "mode";

#[derive(Debug, thiserror::Error)]
pub(crate) enum OpenError {
    #[error(
        "cannot open the database that `database_url` names: {0}. A SQLite file's folder must exist, and only `serve` creates the file"
    )]
    Connect(Box<dyn std::error::Error + Send + Sync>),
    #[error("cannot migrate the database: {0}")]
    Migrate(DbErr),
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
        store.migrate().await.map_err(|error| match error {
            StoreError::Database(error) => OpenError::Migrate(error),
            other => other.into(),
        })?;
        let tx = store.begin(&Actor::System).await?;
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
        if !store.is_migrated().await? {
            return Err(OpenError::Behind);
        }
        store.ready(config.mode).await
    }

    async fn ready(self, mode: Mode) -> Result<Self, OpenError> {
        match settings::get::<String>(&self.reader, MODE_SETTING).await? {
            Some(stored) if stored != mode.as_str() => return Err(OpenError::OtherMode(stored)),
            _ => self.follow_test_clock().await?,
        }
        self.last_possible_restore().await?;
        Ok(self)
    }

    async fn connect(config: &Config, create: bool) -> Result<Self, OpenError> {
        let (writer, reader) = pools(config, create).await.map_err(OpenError::Connect)?;
        let lanes: Vec<_> = Lane::all(config).collect();
        Ok(Self {
            lookups: BatchQueue::on(&writer),
            writer,
            reader,
            clock: Clock::new(config.mode),
            lane_notifiers: Arc::new(LaneNotifiers::new(&lanes)),
            lanes,
            learner_queues: Arc::default(),
            unknown_migration: OnceLock::new(),
            unreadable: UnreadableRows::default(),
            restores: Restores::default(),
            settings: Arc::new(Settings {
                dunning: config.dunning.clone(),
                notices: config.notices.clone(),
                issues_cash_receipts: config.cash_receipts.is_some(),
                console_url: config.public("/console"),
                tax_contracts: config.tax_contracts(),
            }),
        })
    }
}

/// The writer's and the reader's.
async fn pools(
    config: &Config,
    create: bool,
) -> Result<(Database, Database), Box<dyn std::error::Error + Send + Sync>> {
    let (url, size) = (config.database_url.expose(), config.database_connections);
    if !url.starts_with("sqlite:") {
        let shared = Database::Postgres(Pool::connect(url, size).await?);
        return Ok((shared.clone(), shared));
    }
    if create {
        make_private(url.parse::<SqliteConnectOptions>()?.get_filename())?;
    }
    Ok((
        // A statement that writes many rows first copies each page that it changes to a temporary file.
        sqlite(url, 1, create, "MEMORY").await?,
        // A report may sort more than memory holds.
        sqlite(url, size, false, "FILE").await?,
    ))
}

/// Creates SQLite's file if need be, and leaves it and its journals to their owner alone. A new
/// journal gets the file's permissions.
#[cfg(unix)]
fn make_private(file: &Path) -> std::io::Result<()> {
    use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};

    std::fs::File::options()
        .create(true)
        .append(true)
        .mode(0o600)
        .open(file)?;
    for suffix in ["", "-wal", "-shm"] {
        let mut path = file.canonicalize()?.into_os_string();
        path.push(suffix);
        if let Err(error) = std::fs::set_permissions(&path, PermissionsExt::from_mode(0o600))
            && error.kind() != std::io::ErrorKind::NotFound
        {
            tracing::warn!(path = %path.display(), %error, "cannot make the database's file private");
        }
    }
    Ok(())
}

/// The file takes its folder's permissions.
#[cfg(not(unix))]
fn make_private(_: &Path) -> std::io::Result<()> {
    Ok(())
}

async fn sqlite(
    url: &str,
    size: u32,
    create: bool,
    temp_store: &'static str,
) -> Result<Database, DbErr> {
    let mut options = ConnectOptions::new(url);
    options
        .max_connections(size)
        .acquire_timeout(CONNECTION_TIMEOUT)
        .test_before_acquire(false)
        .sqlx_logging(false)
        .map_sqlx_sqlite_opts(move |sqlite| {
            (sqlite.create_if_missing(create))
                .journal_mode(SqliteJournalMode::Wal)
                .synchronous(SqliteSynchronous::Full)
                // In pages. At the usual 1,000, every second batch of payments would copy the log into the file.
                .pragma("wal_autocheckpoint", "4000")
                .pragma("temp_store", temp_store)
                .busy_timeout(CONNECTION_TIMEOUT)
        });
    sea_orm::Database::connect(options)
        .await
        .map(Database::Sqlite)
}
