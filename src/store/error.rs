//! Tells a database that refuses a write from one that cannot be reached.

use sea_orm::sqlx::error::DatabaseError;
use sea_orm::sqlx::sqlite::SqliteError;
use sea_orm::{DbErr, RuntimeErr, sqlx};

#[derive(Debug, thiserror::Error)]
pub(crate) enum StoreError {
    #[error("database: {0}")]
    Database(#[from] DbErr),
    #[error("the {0} that another row refers to is missing; run `hanbeon audit`")]
    Missing(&'static str),
    #[error("the {0} changed while it was locked; nothing was written")]
    Moved(&'static str),
    #[error(
        "a stored secret does not open with any of `encryption_keys`; put back the key that sealed it"
    )]
    Sealed,
    #[error("another transaction keeps this learner locked")]
    Locked,
    #[error("the database is read-only")]
    ReadOnly,
    #[error(
        "a newer hanbeon has migrated this database ({0}), and it was left as it is. Run that version, or restore the backup from before the upgrade"
    )]
    Outdated(String),
}

impl StoreError {
    /// Whether the database understood the write and will never take it. Only such an error may
    /// lead to a refund: an outage, a deadlock or a full disk decides nothing.
    pub(crate) fn is_refusal(&self) -> bool {
        const SQLITE_TOOBIG: u32 = 18;
        const SQLITE_CONSTRAINT: u32 = 19;
        const POSTGRES_DATA_CONSTRAINT_OR_RAISE: [&str; 3] = ["22", "23", "P0"];

        let Some(error) = self.answer() else {
            return false;
        };
        let code = error.code().unwrap_or_default();
        if error.try_downcast_ref::<SqliteError>().is_some() {
            code.parse::<u32>()
                .is_ok_and(|code| matches!(code & 0xff, SQLITE_TOOBIG | SQLITE_CONSTRAINT))
        } else {
            POSTGRES_DATA_CONSTRAINT_OR_RAISE
                .iter()
                .any(|class| code.starts_with(class))
        }
    }

    /// Whether a row holds a value that this version cannot read.
    pub(crate) fn is_unreadable(&self) -> bool {
        match self {
            Self::Database(DbErr::Query(RuntimeErr::SqlxError(error))) => {
                matches!(**error, sqlx::Error::ColumnDecode { .. })
            }
            other => matches!(other, Self::Database(DbErr::Type(_))),
        }
    }

    pub(super) fn is_lock_timeout(&self) -> bool {
        const POSTGRES_LOCK_NOT_AVAILABLE: &str = "55P03";
        self.answer()
            .and_then(DatabaseError::code)
            .is_some_and(|code| code == POSTGRES_LOCK_NOT_AVAILABLE)
    }

    /// The error that the database itself gave to a statement.
    fn answer(&self) -> Option<&(dyn DatabaseError + 'static)> {
        match self {
            Self::Database(
                DbErr::Exec(RuntimeErr::SqlxError(error))
                | DbErr::Query(RuntimeErr::SqlxError(error)),
            ) => error.as_database_error(),
            _ => None,
        }
    }
}
