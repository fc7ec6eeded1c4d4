//! One installation: a server, its database and its sandbox.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Mutex;

use chrono::Utc;
use hanbeon::Timestamp;
use tempfile::TempDir;

use super::database::Database;
use super::sandbox::Sandbox;
use super::{HANBEON, Http, Process, Proxy, TimeDelta, command, example, json};

pub const API_KEY: &str = "test-key-0123456789abcdefgh";
pub const ACCOUNT_NUMBER: &str = "11000000000042";
pub const PHONE: &str = "01000000000";

/// Every credential of the configuration, how billing keys begin, and the tests' card number.
pub const RECEIPT_NUMBER: &str = "01055557777";
const SECRETS: &[&str] = &[
    RECEIPT_NUMBER,
    API_KEY,
    ACCOUNT_NUMBER,
    super::PASSWORD,
    "MDEyMzQ1Njc4OWFi",
    "whsec_",
    "sandbox-api-secret",
    "_sk_sandbox",
    "sandbox-imp-secret",
    "sandbox-solapi-secret",
    "5a5a5a5a5a5a",
    "/services/T0",
    "billing-key-",
    "4111-1111",
    "4111111111111111",
];

pub struct Shop {
    /// With the API key. It reaches the server through `front`, so it survives a restart.
    pub api: Http,
    pub server: Mutex<Option<Process>>,
    pub sandbox: Sandbox,
    pub db: Database,
    pub front: Proxy,
    program: Mutex<Program>,
    skew: Mutex<TimeDelta>,
    live: bool,
    audited: bool,
    folder: TempDir,
}

struct Program {
    path: PathBuf,
    env: Vec<(String, String)>,
}

pub struct Builder {
    program: Program,
    without: Vec<&'static str>,
    sqlite_in: Option<PathBuf>,
    live: bool,
}

impl Builder {
    /// Payments that come at about the same time share a commit, however idle the database is.
    pub fn batching(self) -> Self {
        self.set("batch_linger_ms", "20")
    }

    /// Leaves one of the sandbox's tables out of the configuration.
    pub fn without(mut self, table: &'static str) -> Self {
        self.without.push(table);
        self
    }

    /// Reconciles and settles by itself. Other tests count calls, which must not depend on the hour.
    pub fn with_business(self) -> Self {
        let details = [
            ("business_name", "한번 어학원"),
            ("business.representative", "예시"),
            ("business.registration_number", "123-45-67891"),
            ("business.address", "서울특별시 예시구 예시로 1"),
            ("business.phone", "02-000-0000"),
            ("business.email", "help@example.com"),
            ("business.terms_url", "https://example.com/terms"),
            ("business.privacy_url", "https://example.com/privacy"),
            ("pages.support_url", "https://example.com/help"),
        ];
        (details.into_iter()).fold(self, |builder, (key, value)| builder.set(key, value))
    }

    pub fn with_daily_books(self) -> Self {
        self.set("books.daily", "true")
    }

    /// Uses SQLite, in this folder, whatever the environment says.
    pub fn on_sqlite_in(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            sqlite_in: Some(folder.into()),
            ..self
        }
    }

    pub fn live(self) -> Self {
        Self { live: true, ..self }
    }

    pub fn example(mut self, name: &str) -> Self {
        self.program.path = example(name);
        self
    }

    /// Runs the fixture whose rules misbehave as `fault` says.
    pub fn faulty(mut self, fault: &str) -> Self {
        self.program.env.push(("FAULT".into(), fault.into()));
        self.example("faulty")
    }

    /// Sets a key such as `portone.timeout_ms`.
    pub fn set(mut self, key: &str, value: &str) -> Self {
        self.program.env.push((
            format!("HANBEON_{}", key.replace('.', "__").to_uppercase()),
            value.into(),
        ));
        self
    }

    /// PortOne's channels, each named as the sandbox's key for it ends: `PG[-billing][-taxable|-tax-free]`.
    pub fn channels(self, names: &[&str]) -> Self {
        let channel = |name: &&str| {
            let pg = name.split('-').next().unwrap();
            let used_for = if name.contains("-billing") {
                "subscriptions"
            } else {
                "payments"
            };
            let tax = match name.rsplit('-').next() {
                Some("taxable") => "taxable",
                Some("free") => "tax_free",
                _ => "mixed",
            };
            format!(
                "{{ name = '{name}', key = 'channel-key-{name}', pg = '{pg}', use = '{used_for}', tax = '{tax}' }}"
            )
        };
        let channels: Vec<_> = names.iter().map(channel).collect();
        self.set("portone.channels", &format!("[{}]", channels.join(", ")))
    }

    pub fn open(self) -> Shop {
        let shop = self.prepare();
        shop.restart();
        shop.stock();
        shop
    }

    /// With an empty database, and no server yet.
    pub fn prepare(self) -> Shop {
        let postgres = std::env::var("TEST_POSTGRES_URL")
            .ok()
            .filter(|_| self.sqlite_in.is_none());
        let (folder, front) = (tempfile::tempdir().unwrap(), Proxy::new());
        let url = format!("http://{}", front.address);
        let (db, sandbox) = (
            Database::create(self.sqlite_in.as_deref().unwrap_or(folder.path()), postgres),
            Sandbox::start(&url, self.live, &folder.path().join("log")),
        );
        let mut tables = sandbox.tables.clone();
        tables["slack"]
            .as_table_mut()
            .unwrap()
            .insert("language".into(), "en".into());
        tables.retain(|name, _| !self.without.contains(&name));
        let redis = std::env::var("TEST_REDIS_URL")
            .map(|url| format!("redis_url = '{url}'"))
            .unwrap_or_default();
        let config = format!(
            "listen = '127.0.0.1:0'\npublic_url = '{url}'\nmode = '{}'\ndatabase_url = '{}'\nbooks.daily = false\n{redis}\n\
             api_keys = [{{ name = 'app', key = '{API_KEY}' }}]\n\
             encryption_keys = ['MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=']\n{}",
            if self.live { "live" } else { "test" },
            db.url,
            tables,
        );
        std::fs::write(folder.path().join("hanbeon.toml"), config).unwrap();
        let (api, program) = (Http::new(&url).bearer(API_KEY), self.program.into());
        Shop {
            api,
            server: None.into(),
            sandbox,
            db,
            front,
            program,
            skew: Mutex::default(),
            live: self.live,
            audited: true,
            folder,
        }
    }
}

impl Shop {
    pub fn build() -> Builder {
        Builder {
            program: Program {
                path: HANBEON.into(),
                env: Vec::new(),
            },
            without: Vec::new(),
            sqlite_in: None,
            live: false,
        }
    }

    pub fn open() -> Self {
        Self::build().open()
    }

    /// One of the program's commands, on this shop's configuration.
    pub fn command(&self, name: &str) -> Command {
        let program = self.program.lock().unwrap();
        let mut command = command(&program.path);
        command
            .args(name.split(' '))
            .arg("--config")
            .arg(self.folder.path().join("hanbeon.toml"))
            .envs(program.env.clone());
        command
    }

    /// The exit code of a command, and what it printed.
    pub fn run(&self, name: &str, arguments: &[&str]) -> (i32, String) {
        let output = self.command(name).args(arguments).output().unwrap();
        (
            output.status.code().unwrap(),
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        )
    }

    /// Another server on the same database.
    pub fn spawn_server(&self) -> Process {
        Process::start(&mut self.command("serve"), &self.folder.path().join("log"))
    }

    pub fn kill(&self) {
        self.server.lock().unwrap().take();
    }

    pub fn restart(&self) {
        self.kill();
        let server = self.spawn_server();
        self.front.point_at(&server.url);
        *self.server.lock().unwrap() = Some(server);
    }

    /// Restarts as another program, or with other settings.
    pub fn redeploy(&self, builder: Builder) {
        *self.program.lock().unwrap() = builder.program;
        self.restart();
    }

    /// Rewrites the configuration's file. A running server keeps what it has read.
    pub fn edit_config(&self, edit: impl FnOnce(&mut toml::Table)) {
        let path = self.folder.path().join("hanbeon.toml");
        let mut config = std::fs::read_to_string(&path).unwrap().parse().unwrap();
        edit(&mut config);
        std::fs::write(path, config.to_string()).unwrap();
    }

    pub fn now(&self) -> Timestamp {
        Utc::now() + *self.skew.lock().unwrap()
    }

    /// Moves the sandbox's clock and then the service's, and waits for all that follows.
    pub fn pass(&self, span: TimeDelta) {
        *self.skew.lock().unwrap() += span;
        self.sandbox.act("clock", json!({ "to": self.now() }));
        // A webhook that this caused can have made a notice, which the jump would make out of date.
        super::until(|| !self.has_job_due("WHERE lane = 'notices'", span));
        self.api
            .post("/v1/test/clock", json!({ "to": self.now() }))
            .ok();
        self.settle();
    }

    /// The same, for a server that may die meanwhile. False if its jobs were not seen to end.
    pub fn try_pass(&self, span: TimeDelta) -> bool {
        *self.skew.lock().unwrap() += span;
        self.sandbox
            .http
            .post("/sandbox/clock", json!({ "to": self.now() }));
        self.api
            .post("/v1/test/clock", json!({ "to": self.now() }))
            .status
            == 200
    }

    pub fn pass_until(&self, moment: Timestamp) {
        self.pass(moment - self.now());
    }

    /// Waits until no webhook is on its way and no job is due, without moving a clock.
    pub fn settle(&self) {
        for _ in 0..2 {
            self.sandbox.http.post("/sandbox/settle", json!({})).ok();

            super::until(|| !self.has_job_due("", TimeDelta::zero()));
        }
    }

    fn has_job_due(&self, filter: &str, ago: TimeDelta) -> bool {
        let is_due = |run_at: &String| {
            run_at
                .replace(' ', "T")
                .replace("+00", "Z")
                .replace("Z:00", "Z")
                .parse::<Timestamp>()
                .unwrap()
                <= self.now() - ago
        };
        self.db
            .column(&format!("SELECT CAST(run_at AS TEXT) FROM jobs {filter}"))
            .iter()
            .any(is_due)
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.folder.path().join("log")).unwrap()
    }

    /// A file in the shop's folder.
    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.folder.path().join(name);
        std::fs::write(&path, content).unwrap();
        path.display().to_string()
    }

    /// Fills the empty database from a folder of `tests/fixtures`, while no server runs.
    pub fn load_fixture(&self, folder: impl AsRef<Path>) {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/fixtures")
            .join(folder);
        match self.db.postgres_url() {
            Some(_) => self
                .db
                .run(&std::fs::read_to_string(folder.join("postgres.sql")).unwrap()),
            None => self
                .db
                .restore(&self.file("copy.db", std::fs::read(folder.join("sqlite.db")).unwrap())),
        }
    }

    pub fn audit(&self) -> Output {
        self.command("audit").output().unwrap()
    }

    /// For a test that damages the rows on purpose.
    pub fn without_closing_audit(mut self) -> Self {
        self.audited = false;
        self
    }

    fn closing_checks(&self) {
        let audit = self.audit();
        let said = [audit.stdout, audit.stderr].concat();
        assert!(
            audit.status.success() || !self.audited,
            "{}",
            String::from_utf8_lossy(&said)
        );
        let told = format!("{}{:?}", self.log(), self.sandbox.alerts());
        let stored = self.db.dump();
        assert!(
            stored.contains("m0001_catalog"),
            "the dump has missed the rows"
        );
        assert!(
            !told.contains(PHONE),
            "a phone number was logged or sent to Slack:\n{told}"
        );
        for secret in SECRETS {
            assert!(
                !told.contains(secret),
                "{secret} was logged or sent to Slack:\n{told}"
            );
            assert!(!stored.contains(secret), "{secret} is in the database");
        }
        // `.ci/run` checks all of it against the gateway's OpenAPI document.
        if let Ok(folder) = std::env::var("TEST_TRAFFIC_DIR") {
            let calls = self.sandbox.http.get("/sandbox/calls").ok().to_string();
            std::fs::write(format!("{folder}/{:x}.json", rand::random::<u64>()), calls).unwrap();
        }
    }
}

impl Drop for Shop {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = self.log();
            eprintln!(
                "--- the end of the log, in {} mode ---\n{}",
                if self.live { "live" } else { "test" },
                &log[log.floor_char_boundary(log.len().saturating_sub(20_000))..]
            );
        } else {
            self.closing_checks();
        }
    }
}
