//! The schema, the same for SQLite and PostgreSQL. A released migration is never edited.

mod m0001_catalog;
mod m0002_orders;
mod m0003_access;
mod m0004_books;
mod m0005_work;
mod m0006_console;
mod m0007_domestic_phones;
mod m0008_contracts;
mod m0009_messages;
mod m0010_history;
mod m0011_growth;
mod m0012_offers;
mod m0013_buyers;
mod m0014_books;
mod m0015_console;
mod m0016_packed;

use sea_orm::DbBackend;

pub(crate) const ALL: &[Migration] = &[
    m0001_catalog::MIGRATION,
    m0002_orders::MIGRATION,
    m0003_access::MIGRATION,
    m0004_books::MIGRATION,
    m0005_work::MIGRATION,
    m0006_console::MIGRATION,
    m0007_domestic_phones::MIGRATION,
    m0008_contracts::MIGRATION,
    m0009_messages::MIGRATION,
    m0010_history::MIGRATION,
    m0011_growth::MIGRATION,
    m0012_offers::MIGRATION,
    m0013_buyers::MIGRATION,
    m0014_books::MIGRATION,
    m0015_console::MIGRATION,
    m0016_packed::MIGRATION,
];

/// What a migration writes, and how PostgreSQL and SQLite spell it.
const DIALECT: [[&str; 3]; 5] = [
    ["BYTEA", "BYTEA", "BLOB"],
    ["BYTEWISE", "COLLATE \"C\"", ""],
    [
        "SERIAL_KEY",
        "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
        "INTEGER PRIMARY KEY",
    ],
    ["MERGE_JSON", "jsonb_concat", "json_patch"],
    ["::JSON", "::jsonb", ""],
];

/// SQL that both databases read, once the words of [`DIALECT`] are spelled out for each.
pub(crate) struct Migration {
    pub name: &'static str,
    sql: &'static str,
    /// Tables in which triggers refuse every change to a row that has been written.
    append_only: &'static [&'static str],
}

impl Migration {
    pub(crate) fn sql_for(&self, backend: DbBackend) -> String {
        let postgres = backend == DbBackend::Postgres;
        let mut sql = self.sql.to_owned();
        for [word, on_postgres, on_sqlite] in DIALECT {
            sql = sql.replace(word, if postgres { on_postgres } else { on_sqlite });
        }
        for table in self.append_only {
            sql += &if postgres {
                postgres_guard(table)
            } else {
                sqlite_guard(table)
            };
        }
        sql
    }
}

fn postgres_guard(table: &str) -> String {
    format!(
        "CREATE OR REPLACE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS
           $$ BEGIN RAISE EXCEPTION '% is append-only', TG_TABLE_NAME; END $$;
         CREATE TRIGGER {table}_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON {table}
           FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();"
    )
}

fn sqlite_guard(table: &str) -> String {
    let refuse = |change| {
        format!(
            "CREATE TRIGGER {table}_no_{change} BEFORE {change} ON {table}
             BEGIN SELECT RAISE(ABORT, '{table} is append-only'); END;"
        )
    };
    refuse("update") + &refuse("delete")
}
