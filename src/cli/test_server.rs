//! `hanbeon test-server`.

use std::process::ExitCode;

use axum::Router;
use serde_json::json;
use url::Url;

use super::local::{API_KEY, Local, OPERATOR, PASSWORD, random_key};
use super::{CliError, on_stop_signal, say, serve};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The service's port on 127.0.0.1. By default a free one
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
    /// Your endpoint, which is then sent every event
    #[arg(long, value_name = "URL")]
    events_to: Option<Url>,
    /// An origin of your pages, for `return_url` and CORS. It can be repeated
    #[arg(long, value_name = "URL")]
    origin: Vec<Url>,
}

pub(super) async fn run(args: Args) -> Result<ExitCode, CliError> {
    let (stop, secret) = (on_stop_signal()?, format!("whsec_{}", random_key()));
    let endpoint = |url: &Url| {
        format!(
            "event_endpoints = [{{ name = 'app', url = {}, secret = '{secret}' }}]",
            toml::Value::from(url.as_str())
        )
    };
    let settings = args.events_to.as_ref().map(endpoint).unwrap_or_default();
    let Local {
        app,
        listener,
        url,
        sandbox_url,
        folder: _folder,
    } = Local::start([args.port, 0], &args.origin, &settings).await?;
    say(json!({
        "url": url,
        "api_key": API_KEY,
        "sandbox_url": sandbox_url,
        "event_secret": args.events_to.map(|_| secret),
        "console": { "url": format!("{url}/console"), "name": OPERATOR, "password": PASSWORD },
    }));
    serve::serve(app, listener, Router::new(), stop).await?;
    Ok(ExitCode::SUCCESS)
}
