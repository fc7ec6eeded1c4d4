//! The command line, one file a command.

mod audit;
mod billing;
mod demo;
mod doctor;
mod export;
mod import;
mod init;
mod local;
mod logging;
mod operator;
mod private_file;
mod progress;
mod reconcile;
mod rotate_keys;
mod sandbox;
mod serve;
mod test_server;

use std::io::Write;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::config::{Config, ConfigError};
use crate::flows::StartError;
use crate::store::{OpenError, StoreError, deadline};

/// What `init` writes, and every command reads if it is there.
const USUAL_CONFIG: &str = "hanbeon.toml";
/// Exit code 1 is kept for a check's findings.
const COULD_NOT_RUN: u8 = 2;
/// As for a main thread. In a debug build the deepest flows come near tokio's 2 MiB.
const STACK_BYTES: usize = 8 << 20;

/// A self-hosted payment service: every won ends, exactly once, as access granted or money returned.
#[derive(Parser)]
#[command(name = "hanbeon", version)]
enum Command {
    /// Play sample purchases against the sandbox, then keep serving. Needs no configuration
    Demo(demo::Args),
    /// Write a commented configuration with fresh keys
    Init(init::Args),
    /// Check the configuration, the database, Redis and the gateways' credentials. Exits 1 if any fails
    Doctor(Configured),
    /// Manage who can log in to the console
    #[command(subcommand)]
    Operator(operator::Change),
    /// Encrypt what is stored anew, under the first of `encryption_keys`. Safe to interrupt and repeat
    RotateKeys(Configured),
    /// Migrate the database, then serve HTTP and run jobs until SIGTERM
    Serve(Configured),
    /// Check the database's invariants. Exits 1 with the findings, if there are any
    Audit(Configured),
    /// Compare a day with the gateways, or a settlement file. Exits 1 with the findings, or 2 if incomplete
    Reconcile(reconcile::Args),
    /// Read an old system's subscribers or access. Exits 1 with the bad rows, and then writes nothing
    #[command(subcommand)]
    Import(import::Sheet),
    /// Take the billing of imported subscriptions over, or hand it back. Exits 1 if some were left
    #[command(subcommand)]
    Billing(billing::Move),
    /// Write a file that `import` reads
    #[command(subcommand)]
    Export(export::Sheet),
    /// Serve simulated gateways and Slack, to test against offline
    Sandbox(sandbox::Args),
    /// Start an empty service and the sandbox on free ports, for your own tests. Prints their addresses as one line of JSON
    TestServer(test_server::Args),
}

#[derive(clap::Args)]
struct Configured {
    /// The TOML configuration, by default ./hanbeon.toml. HANBEON_ variables override it, or can stand in for it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Configured {
    fn load(&self) -> Result<Config, ConfigError> {
        let usual = Some(Path::new(USUAL_CONFIG)).filter(|path| path.exists());
        Config::load(self.config.as_deref().or(usual))
    }
}

#[derive(Debug, thiserror::Error)]
enum CliError {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Start(#[from] StartError),
    #[error(transparent)]
    Open(#[from] OpenError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("cannot listen on {0}: {1}; choose another port")]
    Listen(SocketAddr, std::io::Error),
    #[error(transparent)]
    Flow(#[from] crate::flows::Error),
    #[error("the run is incomplete, and nothing was reported: {0}")]
    Incomplete(crate::flows::Error),
    #[error("{0}. What is done stays done; run the same command again to finish")]
    Interrupted(crate::flows::Error),
    #[error("cannot create {}: {source}. An existing file is never replaced", path.display())]
    Create {
        path: PathBuf,
        source: std::io::Error,
    },
    #[error("the demo stopped: {0}")]
    Demo(String),
    #[error(transparent)]
    Http(#[from] reqwest::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// Runs the `hanbeon` command line, with every validator and processor that is linked into this
/// binary. Return its result from `main`, which must not be `async`.
pub fn run() -> ExitCode {
    let command = Command::parse();
    logging::start(matches!(command, Command::Serve(_)));
    // A merchant's program may have installed one already.
    #[allow(
        deprecated,
        reason = "sqlx links ring already, and a second provider would double the C build"
    )]
    rustls::crypto::ring::default_provider()
        .install_default()
        .ok();

    let run = async {
        match command {
            Command::Demo(args) => demo::run(args).await,
            Command::Init(args) => init::run(&args),
            Command::Doctor(args) => Ok(doctor::run(&args).await),
            Command::Operator(change) => operator::run(change).await,
            Command::RotateKeys(args) => rotate_keys::run(args.load()?).await,
            Command::Serve(args) => serve::run(args.load()?).await,
            Command::Audit(args) => audit::run(&args.load()?).await,
            Command::Reconcile(args) => reconcile::run(args).await,
            Command::Import(sheet) => import::run(sheet).await,
            Command::Billing(way) => billing::run(way).await,
            Command::Export(sheet) => export::run(sheet).await,
            Command::TestServer(args) => test_server::run(args).await,
            Command::Sandbox(args) => sandbox::run(args).await,
        }
    };
    // A server's requests and jobs are tasks of their own, and so keep the usual deadline.
    let outcome = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .thread_stack_size(STACK_BYTES)
        .build()
        .map_err(CliError::from)
        .and_then(|runtime| runtime.block_on(deadline::allow(deadline::COMMAND, run)));
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(COULD_NOT_RUN)
    })
}

const fn exit_code(all_is_well: bool) -> ExitCode {
    if all_is_well {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

/// Prints a line. Unlike `println!`, it does not panic when the reader has gone.
fn say(line: impl std::fmt::Display) {
    writeln!(std::io::stdout(), "{line}").ok();
}

/// Gives the listener and its URL, which shows the port if 0 was asked for.
async fn listen(address: SocketAddr) -> Result<(TcpListener, String), CliError> {
    let listener = TcpListener::bind(address)
        .await
        .map_err(|error| CliError::Listen(address, error))?;
    let url = format!("http://{}", listener.local_addr()?);
    Ok((listener, url))
}

/// A token that SIGTERM or Ctrl-C cancels.
fn on_stop_signal() -> std::io::Result<CancellationToken> {
    #[cfg(unix)]
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut terminate = tokio::signal::windows::ctrl_shutdown()?;
    let stop = CancellationToken::new();
    let signalled = stop.clone();
    tokio::spawn(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = tokio::signal::ctrl_c() => {}
        }
        signalled.cancel();
    });
    Ok(stop)
}
