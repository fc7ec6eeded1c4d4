//! `hanbeon sandbox`.

use std::net::SocketAddr;
use std::process::ExitCode;

use super::{CliError, listen, on_stop_signal, say};
use crate::sandbox;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Where to serve. Anyone who can reach it can control it
    #[arg(long, default_value = "127.0.0.1:8081")]
    listen: SocketAddr,
    /// The service that gets webhooks, for payments that name no URL of their own
    #[arg(long, value_name = "URL", default_value = "http://127.0.0.1:8080")]
    service: url::Url,
    /// Report live channels, for a service in live mode
    #[arg(long)]
    live: bool,
}

pub(super) async fn run(args: Args) -> Result<ExitCode, CliError> {
    let stop = on_stop_signal()?;
    let (listener, url) = listen(args.listen).await?;
    let router = sandbox::start(args.service.as_str(), args.live)?;
    say(format!(
        "# The sandbox is listening on {url}, and these tables point hanbeon at it.\n{}",
        sandbox::configuration(&url, args.live)
    ));
    stop.run_until_cancelled(axum::serve(listener, router).into_future())
        .await
        .transpose()?;
    Ok(ExitCode::SUCCESS)
}
