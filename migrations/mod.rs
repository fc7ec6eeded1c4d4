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

use sea_orm::{ConnectionTrait, DbBackend, DbErr};
use sea_orm_migration::{MigrationName, MigrationTrait, MigratorTrait, SchemaManager};

pub(crate) struct Migrator;

impl MigratorTrait for Migrator {
    fn migrations() -> Vec<Box<dyn MigrationTrait>> {
        vec![
            Box::new(m0001_catalog::MIGRATION),
            Box::new(m0002_orders::MIGRATION),
            Box::new(m0003_access::MIGRATION),
            Box::new(m0004_books::MIGRATION),
            Box::new(m0005_work::MIGRATION),
            Box::new(m0006_console::MIGRATION),
            Box::new(m0007_domestic_phones::MIGRATION),
            Box::new(m0008_contracts::MIGRATION),
            Box::new(m0009_messages::MIGRATION),
            Box::new(m0010_history::MIGRATION),
        ]
    }
}

/// What a migration writes, and how PostgreSQL and SQLite spell it.
const DIALECT: [[&str; 3]; 3] = [
    [
        "SERIAL_KEY",
        "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
        "INTEGER PRIMARY KEY",
    ],
    ["MERGE_JSON", "jsonb_concat", "json_patch"],
    ["::JSON", "::jsonb", ""],
];

/// SQL that both databases read, once the words of [`DIALECT`] are spelled out for each.
struct Migration {
    name: &'static str,
    sql: &'static str,
    /// Tables in which triggers refuse every change to a row that has been written.
    append_only: &'static [&'static str],
}

impl MigrationName for Migration {
    fn name(&self) -> &str {
        self.name
    }
}

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let postgres = manager.get_database_backend() == DbBackend::Postgres;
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
        manager
            .get_connection()
            .execute_unprepared(&sql)
            .await
            .map(drop)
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
