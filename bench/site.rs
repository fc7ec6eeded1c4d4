//! An installation of the release binary: its folder, its database and its processes.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::net::SocketAddr;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use sea_orm::{
    ConnectOptions, ConnectionTrait, Database, DatabaseConnection, DbBackend, QueryResult,
    Statement,
};
use serde_json::Value;

use crate::RUNTIME;
use crate::gateway::{Gateway, STORE_ID, WEBHOOK_SECRET};

pub const API_KEY: &str = "bench-key-0123456789012345";

pub struct Site {
    pub gateway: Gateway,
    pub database_url: String,
    db: DatabaseConnection,
    folder: tempfile::TempDir,
}

/// A child process that has said where it listens. Dropping it ends it.
pub struct Server {
    pub address: SocketAddr,
    child: Child,
}

pub fn from_run(variable: &str) -> String {
    std::env::var(variable).expect("start the benchmarks with bench/run")
}

impl Site {
    pub fn on_postgres() -> Self {
        let redis = format!("redis_url = '{}'", from_run("REDIS_URL"));
        Self::new(|_| from_run("POSTGRES_URL"), &redis)
    }

    pub fn on_sqlite() -> Self {
        Self::new(
            |folder| format!("sqlite://{}/bench.db", folder.display()),
            "",
        )
    }

    fn new(database_url: impl FnOnce(&Path) -> String, redis: &str) -> Self {
        let (folder, gateway) = (tempfile::tempdir().unwrap(), Gateway::start());
        let (database_url, api_url) = (database_url(folder.path()), gateway.url());
        let settings = format!(
            "listen = '127.0.0.1:0'
             public_url = 'https://127.0.0.1'
             mode = 'live'
             database_url = '{database_url}'
             {redis}
             api_keys = [{{ name = 'bench', key = '{API_KEY}' }}]
             encryption_keys = ['MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=']
             books.daily = false
             [portone]
             api_url = '{api_url}'
             api_secret = 'bench'
             store_id = '{STORE_ID}'
             webhook_secrets = ['{WEBHOOK_SECRET}']
             channels = [{{ name = 'inicis', key = 'channel-key-bench' }}]
             [toss]
             api_url = '{api_url}'
             secret_key = 'live_sk_bench'
             client_key = 'live_ck_bench'"
        );
        std::fs::write(folder.path().join("hanbeon.toml"), settings).unwrap();
        // A server migrates the database before it says that it is listening.
        drop(Server::start(&mut hanbeon(folder.path(), "serve")));
        let mut options = ConnectOptions::new(&database_url);
        options.max_connections(1).sqlx_logging(false);
        Self {
            db: RUNTIME.block_on(Database::connect(options)).unwrap(),
            gateway,
            database_url,
            folder,
        }
    }

    /// For the servers that start from now on.
    pub fn add_event_endpoint(&self) {
        let mut settings = File::options()
            .append(true)
            .open(self.folder.path().join("hanbeon.toml"))
            .unwrap();
        let url = self.gateway.url();
        writeln!(
            settings,
            "\n[[event_endpoints]]\nname = 'app'\nurl = '{url}/events'\nsecret = '{WEBHOOK_SECRET}'"
        )
        .unwrap();
    }

    pub fn create(&self, name: &str) -> File {
        File::create(self.folder.path().join(name)).unwrap()
    }

    /// With its log on, and going to a file.
    pub fn serve(&self) -> Server {
        Server::start(self.command("serve").stderr(self.create("log")))
    }

    pub fn command(&self, arguments: &str) -> Command {
        hanbeon(self.folder.path(), arguments)
    }

    /// Runs a command that must say `expected`, and gives its time and peak memory in words.
    pub fn measure(&self, arguments: &str, expected: &str) -> String {
        let (started, mut run, mut peak) = (
            Instant::now(),
            self.command(arguments).spawn().unwrap(),
            0.0,
        );
        while run.try_wait().unwrap().is_none() {
            peak = peak_megabytes(&run).unwrap_or(peak);
            std::thread::sleep(Duration::from_millis(50));
        }
        let (took, output) = (started.elapsed(), run.wait_with_output().unwrap());
        let said = String::from_utf8(output.stdout).unwrap();
        assert!(
            output.status.success() && said.contains(expected),
            "{arguments}: {said}"
        );
        format!(
            "{}; in {took:.1?}, with a peak of {peak:.0} MB",
            said.trim()
        )
    }

    pub fn is_postgres(&self) -> bool {
        self.db.get_database_backend() == DbBackend::Postgres
    }

    pub fn run(&self, sql: &str) {
        RUNTIME
            .block_on(self.db.execute_unprepared(sql))
            .expect(sql);
    }

    /// Does now what PostgreSQL would do about a bulk load during the next measurement.
    pub fn tidy(&self) {
        self.run("VACUUM ANALYZE");
        self.run("CHECKPOINT");
    }

    pub fn rows(&self, sql: &str) -> Vec<QueryResult> {
        let statement = Statement::from_string(self.db.get_database_backend(), sql);
        RUNTIME
            .block_on(self.db.query_all_raw(statement))
            .expect(sql)
    }

    pub fn texts(&self, sql: &str) -> Vec<String> {
        self.rows(sql)
            .iter()
            .map(|row| row.try_get_by_index(0).unwrap())
            .collect()
    }

    pub fn count(&self, rows: &str) -> u32 {
        self.texts(&format!("SELECT CAST(COUNT(*) AS TEXT) FROM {rows}"))[0]
            .parse()
            .unwrap()
    }

    pub fn wait_for_none(&self, rows: &str) {
        let started = Instant::now();
        while self.count(rows) > 0 {
            assert!(started.elapsed() < Duration::from_secs(900), "still {rows}");
            std::thread::sleep(Duration::from_millis(500));
        }
    }
}

fn hanbeon(folder: &Path, arguments: &str) -> Command {
    let binary = std::env::var("BENCH_BINARY");
    let mut command = Command::new(binary.as_deref().unwrap_or(env!("CARGO_BIN_EXE_hanbeon")));
    command
        .args(arguments.split(' '))
        .args(["--config", "hanbeon.toml"])
        .current_dir(folder)
        .env_clear()
        .stdout(Stdio::piped());
    command
}

/// As Linux reports it.
fn peak_megabytes(process: &Child) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.id())).ok()?;
    let size = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(size.trim_end_matches("kB").trim().parse::<f64>().ok()? * 1_024.0 / 1e6)
}

impl Server {
    pub fn start(command: &mut Command) -> Self {
        let (mut child, mut line) = (
            command.stdout(Stdio::piped()).spawn().unwrap(),
            String::new(),
        );
        BufReader::new(child.stdout.as_mut().unwrap())
            .read_line(&mut line)
            .unwrap();
        let address = line
            .split(['/', ',', '\n'])
            .find_map(|part| part.parse().ok());
        Self {
            address: address.expect("the server did not start"),
            child,
        }
    }

    /// Its own and its children's.
    pub fn process_ids(&self) -> Vec<String> {
        let id = self.child.id();
        let children = std::fs::read_to_string(format!("/proc/{id}/task/{id}/children")).unwrap();
        let ids = format!("{id} {children}");
        ids.split_whitespace().map(str::to_owned).collect()
    }

    pub fn peak_megabytes(&self) -> f64 {
        peak_megabytes(&self.child).unwrap()
    }

    /// A call of the merchant's, which must succeed.
    pub fn call(&self, method: &str, path: &str, body: &Value) -> Value {
        let mut answer = self.send(merchant_call(
            method,
            &format!("http://{}{path}", self.address),
            body,
        ));
        let text = answer.body_mut().read_to_string().unwrap();
        assert!(answer.status().is_success(), "{path}: {text}");
        serde_json::from_str(&text).unwrap()
    }

    pub fn send(&self, request: hyper::Request<String>) -> hyper::Response<ureq::Body> {
        let agent = ureq::Agent::config_builder()
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false);
        agent.build().new_agent().run(request).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

pub fn merchant_call(method: &str, uri: &str, body: &Value) -> hyper::Request<String> {
    let request = hyper::Request::builder()
        .method(method)
        .uri(uri)
        .header("authorization", format!("Bearer {API_KEY}"))
        .header("content-type", "application/json")
        .header("idempotency-key", rand::random::<u64>());
    request.body(body.to_string()).unwrap()
}
