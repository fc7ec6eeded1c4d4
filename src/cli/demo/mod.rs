//! `hanbeon demo`: the real service and the sandbox in one process, on loopback, with a database
//! that is deleted on exit.

mod catalogue;
mod client;
mod play;
mod storefront;

use std::net::Ipv4Addr;
use std::process::ExitCode;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::{CliError, listen, on_stop_signal, say, serve};
use crate::config::Config;
use crate::domain::actor::{Actor, Role};
use crate::domain::secret::Secret;
use crate::flows::App;
use crate::flows::operators::accounts;
use crate::sandbox;
use client::Client;

const API_KEY: &str = "demo-key-for-this-machine-only";
const BUSINESS: &str = "representative = '예시', registration_number = '123-45-67891', mail_order_number = '제0000-예시-0000호', \
    address = '서울특별시 예시구 예시로 1', phone = '02-000-0000', email = 'help@example.com'";
const OPERATOR: &str = "demo";
const PASSWORD: &str = "demo-password";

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
    let (listener, url) = listen((Ipv4Addr::LOCALHOST, args.port).into()).await?;
    let (sandbox_listener, sandbox_url) =
        listen((Ipv4Addr::LOCALHOST, args.sandbox_port).into()).await?;
    tokio::spawn(axum::serve(sandbox_listener, sandbox::start(&url, false)?).into_future());

    let folder = tempfile::tempdir()?;
    let settings = format!(
        "public_url = '{url}'\nmode = 'test'\ndatabase_url = {}\nencryption_keys = ['{}']\n\
         api_keys = [{{ name = 'demo', key = '{API_KEY}' }}]\n\
         business_name = '한번 어학원'\npages = {{ return_origins = ['{url}'], support_url = 'mailto:help@example.com' }}\n\
         business = {{ {BUSINESS}, terms_url = '{url}', privacy_url = '{url}' }}\ncash_receipts.route = 'inicis'\n{}",
        toml::Value::from(format!(
            "sqlite://{}",
            folder.path().join("demo.db").display()
        )),
        BASE64_STANDARD.encode(rand::random::<[u8; 32]>()),
        sandbox::configuration(&sandbox_url, false),
    );
    // The environment is left out, so that no variable can point the demo at a real gateway.
    let app = App::start(Config::parse(&settings, [])?).await?;
    say(format!(
        "hanbeon is listening on {url}, with its sandbox on {sandbox_url}\n"
    ));

    accounts::add(
        &app,
        &Actor::CommandLine,
        OPERATOR,
        Role::Admin,
        Secret::new(PASSWORD),
    )
    .await?;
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
