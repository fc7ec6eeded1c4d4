//! A test's own database, and the ways in which a test can break it.

use std::path::Path;
use std::sync::Mutex;

use sea_orm::{ConnectOptions, ConnectionTrait, DatabaseConnection, DbErr, Statement};
use tokio::runtime::Runtime;

use super::Proxy;

pub struct Database {
    /// What the service connects to.
    pub url: String,
    connection: Mutex<DatabaseConnection>,
    postgres: Option<Postgres>,
    runtime: Runtime,
}

struct Postgres {
    server: DatabaseConnection,
    name: String,
    direct_url: String,
    proxy: Proxy,
}

impl Database {
    /// On the PostgreSQL server, if there is one.
    pub fn create(folder: &Path, postgres: Option<String>) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        let connect = |url: &str| {
            let options = ConnectOptions::new(url)
                .max_connections(1)
                .connect_lazy(url.starts_with("postgres"))
                .to_owned();
            runtime
                .block_on(sea_orm::Database::connect(options))
                .unwrap()
        };
        let Some(server_url) = postgres else {
            let url = format!("sqlite://{}", folder.join("hanbeon.db").display());
            return Self {
                connection: connect(&format!("{url}?mode=rwc")).into(),
                url,
                postgres: None,
                runtime,
            };
        };
        let (server, name) = (
            connect(&server_url),
            format!("hanbeon_test_{:x}", rand::random::<u64>()),
        );
        runtime
            .block_on(server.execute_unprepared(&format!("CREATE DATABASE {name}")))
            .unwrap();
        let direct_url = url::Url::parse(&server_url)
            .unwrap()
            .join(&name)
            .unwrap()
            .to_string();
        let (proxy, url) = Proxy::before(&direct_url);
        Self {
            url,
            connection: connect(&direct_url).into(),
            postgres: Some(Postgres {
                server,
                name,
                direct_url,
                proxy,
            }),
            runtime,
        }
    }

    pub fn try_run(&self, sql: &str) -> Result<(), DbErr> {
        self.runtime
            .block_on(self.connection().execute_unprepared(sql))
            .map(drop)
    }

    #[track_caller]
    pub fn run(&self, sql: &str) {
        self.try_run(sql).unwrap();
    }

    /// The first column of each row, which must be text.
    pub fn column(&self, sql: &str) -> Vec<String> {
        let statement = Statement::from_string(self.connection().get_database_backend(), sql);
        let rows = self
            .runtime
            .block_on(self.connection().query_all_raw(statement))
            .unwrap();
        rows.iter()
            .map(|row| row.try_get_by_index(0).unwrap())
            .collect()
    }

    /// Each row's `columns`, as text. NULL is empty.
    pub fn rows<const N: usize>(&self, columns: [&str; N], from: &str) -> Vec<[String; N]> {
        let joined = columns
            .map(|column| format!("COALESCE(CAST({column} AS TEXT), '')"))
            .join(" || '|' || ");
        let split = |row: String| {
            row.split('|')
                .map(str::to_owned)
                .collect::<Vec<_>>()
                .try_into()
                .unwrap()
        };
        self.column(&format!("SELECT {joined} FROM {from}"))
            .into_iter()
            .map(split)
            .collect()
    }

    pub fn tables(&self) -> Vec<String> {
        self.column(match self.postgres {
            Some(_) => "SELECT CAST(tablename AS TEXT) FROM pg_tables WHERE schemaname = 'public'",
            None => "SELECT name FROM sqlite_master WHERE type = 'table'",
        })
    }

    /// The URL that passes no proxy, on PostgreSQL.
    pub fn postgres_url(&self) -> Option<&str> {
        self.postgres
            .as_ref()
            .map(|postgres| postgres.direct_url.as_str())
    }

    /// The next COMMIT reaches PostgreSQL, and its answer is lost.
    pub fn cut_after_a_commit(&self) {
        self.postgres.as_ref().unwrap().proxy.cut_after("COMMIT");
    }

    /// The service's open connections to PostgreSQL carry nothing more, and neither end is told.
    pub fn silence(&self) {
        self.postgres.as_ref().unwrap().proxy.silence();
    }

    /// Ends the service's connections to PostgreSQL. Those that it opens from now on take no writes.
    pub fn reconnect_read_only(&self) {
        self.set_read_only("on");
        self.during_outage(|| ());
    }

    /// For connections that are opened from now on.
    pub fn set_read_only(&self, on_or_off: &str) {
        let name = &self.postgres.as_ref().unwrap().name;
        self.on_server(&format!(
            "ALTER DATABASE {name} SET default_transaction_read_only = {on_or_off}"
        ));
    }

    pub fn count(&self, table: &str) -> usize {
        self.column(&format!("SELECT CAST(COUNT(*) AS TEXT) FROM {table}"))[0]
            .parse()
            .unwrap()
    }

    /// Each account that is not at zero, as `account balance`.
    pub fn balances(&self) -> Vec<String> {
        self.column(
            "SELECT account || ' ' || SUM(amount) FROM ledger_entries GROUP \
             BY account HAVING SUM(amount) <> 0 ORDER BY account",
        )
    }

    /// Everything that is stored, and what is packed also unpacked.
    pub fn dump(&self) -> String {
        let hex = |column| match self.postgres {
            Some(_) => format!("ENCODE({column}, 'hex')"),
            None => format!("HEX({column})"),
        };
        let packed = self.column(&format!(
            "SELECT {} FROM events WHERE packed IS NOT NULL UNION ALL SELECT {} FROM timeline WHERE notes IS NOT NULL",
            hex("packed"),
            hex("notes")
        ));
        let unpack = |hex: &String| {
            let dictionary = include_bytes!("../../src/store/packed/dictionary.bin");
            let json = lz4_flex::block::decompress_size_prepended_with_dict(
                &hex::decode(hex).unwrap(),
                dictionary,
            );
            String::from_utf8(json.unwrap()).unwrap()
        };
        packed
            .iter()
            .map(unpack)
            .chain([self.as_stored()])
            .collect()
    }

    /// Of SQLite, the files' bytes.
    fn as_stored(&self) -> String {
        if self.postgres.is_none() {
            let read = |suffix| {
                std::fs::read(format!(
                    "{}{suffix}",
                    self.url.trim_start_matches("sqlite://")
                ))
                .unwrap_or_default()
            };
            return String::from_utf8_lossy(&["", "-wal"].map(read).concat()).into();
        }
        self.column(
            &self
                .tables()
                .iter()
                .map(|table| format!("SELECT CAST(t AS TEXT) FROM {table} t"))
                .collect::<Vec<_>>()
                .join(" UNION ALL "),
        )
        .concat()
    }

    pub fn postings(&self) -> usize {
        self.column("SELECT DISTINCT posting_id FROM ledger_entries")
            .len()
    }

    /// Makes the database refuse every `change`, such as `INSERT ON grants`.
    pub fn refuse(&self, change: &str) {
        self.obstruct(change, "RAISE 'refused'", "RAISE(ABORT, 'refused')");
    }

    /// Makes every `change` fail as it would on a bad disk, until [`Self::stop_refusing`].
    pub fn fail(&self, change: &str) {
        self.obstruct(change, "RAISE io_error", "abs(-9223372036854775807 - 1)");
    }

    /// Makes every `change` succeed and touch no row, until [`Self::stop_refusing`].
    pub fn ignore(&self, change: &str) {
        self.obstruct(change, "RETURN NULL", "RAISE(IGNORE)");
    }

    fn obstruct(&self, change: &str, on_postgres: &str, on_sqlite: &str) {
        let sql = if self.postgres.is_some() {
            format!(
                "CREATE FUNCTION refusing() RETURNS trigger LANGUAGE plpgsql AS
                   $$ BEGIN {on_postgres}; END $$;
                 CREATE TRIGGER refusing BEFORE {change} FOR EACH ROW EXECUTE FUNCTION refusing()"
            )
        } else {
            format!("CREATE TRIGGER refusing BEFORE {change} BEGIN SELECT {on_sqlite}; END")
        };
        self.run(&sql);
    }

    pub fn stop_refusing(&self) {
        self.run(if self.postgres.is_some() {
            "DROP FUNCTION IF EXISTS refusing CASCADE"
        } else {
            "DROP TRIGGER IF EXISTS refusing"
        });
    }

    /// Copies the whole database, while no server runs. Gives the copy's name.
    pub fn back_up(&self) -> String {
        let Some(postgres) = &self.postgres else {
            let copy = format!("{}.backup", self.url.trim_start_matches("sqlite://"));
            self.run(&format!("VACUUM INTO '{copy}'"));
            return copy;
        };
        let copy = format!("{}_backup", postgres.name);
        self.copy_postgres(&postgres.name, &copy);
        copy
    }

    pub fn restore(&self, backup: &str) {
        if let Some(postgres) = &self.postgres {
            self.on_server(&format!("DROP DATABASE {} WITH (FORCE)", postgres.name));
            self.copy_postgres(backup, &postgres.name);
            return self.on_server(&format!("DROP DATABASE {backup}"));
        }
        self.runtime
            .block_on(self.connection().close_by_ref())
            .unwrap();
        let file = self.url.trim_start_matches("sqlite://");
        for journal in ["-wal", "-shm"] {
            std::fs::remove_file(format!("{file}{journal}")).ok();
        }
        std::fs::rename(backup, file).unwrap();
        *self.connection.lock().unwrap() = self
            .runtime
            .block_on(sea_orm::Database::connect(&self.url))
            .unwrap();
    }

    fn copy_postgres(&self, from: &str, to: &str) {
        self.on_server(&format!(
            "SELECT pg_terminate_backend(pid, 5000) FROM \
             pg_stat_activity WHERE datname = '{from}'"
        ));
        self.on_server(&format!("CREATE DATABASE {to} TEMPLATE {from}"));
    }

    fn on_server(&self, sql: &str) {
        self.runtime
            .block_on(
                self.postgres
                    .as_ref()
                    .unwrap()
                    .server
                    .execute_unprepared(sql),
            )
            .unwrap();
    }

    fn connection(&self) -> DatabaseConnection {
        self.connection.lock().unwrap().clone()
    }

    /// Runs `work` while the service cannot write: PostgreSQL is cut off, or SQLite is locked.
    pub fn during_outage<T>(&self, work: impl FnOnce() -> T) -> T {
        match &self.postgres {
            Some(postgres) => postgres.proxy.cut(),
            None => self.run("BEGIN IMMEDIATE"),
        }
        let result = work();
        match &self.postgres {
            Some(postgres) => postgres.proxy.point_at(&postgres.direct_url),
            None => self.run("ROLLBACK"),
        }
        result
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.runtime.block_on(self.connection().close_by_ref()).ok();
        if let Some(Postgres { server, name, .. }) = &self.postgres {
            self.runtime
                .block_on(server.execute_unprepared(&format!("DROP DATABASE {name} WITH (FORCE)")))
                .ok();
            self.runtime.block_on(server.close_by_ref()).ok();
        }
    }
}
