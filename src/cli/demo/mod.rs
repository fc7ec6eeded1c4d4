//! `hanbeon demo`: the real service and the sandbox, with purchases to look at.

mod catalogue;
mod client;
mod play;
mod storefront;

use std::process::ExitCode;
use std::sync::Arc;

use super::local::{API_KEY, Local, OPERATOR, PASSWORD};
use super::{CliError, on_stop_signal, say, serve};
use client::Client;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The service's port on 127.0.0.1
    #[arg(long, default_value_t = 8080)]
    port: u16,
    /// The sandbox's port on 127.0.0.1
    #[arg(long, default_value_t = 8081)]
    sandbox_port: u16,
}

pub(super) async fn run(args: Args) -> Result<ExitCode, CliError> {
    let stop = on_stop_signal()?;
    let Local {
        app,
        listener,
        url,
        sandbox_url,
        folder: _folder,
    } = Local::start([args.port, args.sandbox_port], &[], "").await?;
    say(format!(
        "hanbeon is listening on {url}, with its sandbox on {sandbox_url}\n"
    ));

    let client = Client::new(url, sandbox_url)?;
    let storefront = storefront::routes(Arc::clone(&app), client.clone());
    let played = async {
        stop.run_until_cancelled(play::play(&client))
            .await
            .transpose()
    };
    tokio::try_join!(
        serve::serve(app, listener, storefront, stop.clone()),
        played
    )?;
    Ok(ExitCode::SUCCESS)
}
