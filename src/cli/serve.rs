//! `hanbeon serve`.

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::{CliError, listen, on_stop_signal, say};
use crate::config::Config;
use crate::flows::App;
use crate::{http, jobs};

/// Longer than a gateway call. Work that is cut off after this is safe: its intent is committed.
const DRAIN_LIMIT: Duration = Duration::from_secs(90);

pub(super) async fn run(config: Config) -> Result<ExitCode, CliError> {
    let stop = on_stop_signal()?;
    let app = App::start(config).await?;
    // It goes on, since a key that is lost for good must not stop every other payment.
    if let Err(error) = app.store.try_a_secret(&app.cipher).await {
        tracing::error!(%error, "renewals wait until the key is back");
    }
    let (listener, url) = listen(app.config.listen).await?;
    say(format!(
        "hanbeon is listening on {url}, in {} mode",
        app.config.mode
    ));
    serve(app, listener, Router::new(), stop).await?;
    Ok(ExitCode::SUCCESS)
}

/// Serves and runs jobs until `stop`, then finishes the work in hand.
pub(super) async fn serve(
    app: Arc<App>,
    listener: TcpListener,
    beside: Router,
    stop: CancellationToken,
) -> Result<(), CliError> {
    jobs::start(&app, &stop).await?;
    let drained = async {
        let idle_timeout = Duration::from_secs(app.config.idle_timeout_seconds.into());
        http::serve(
            listener,
            http::router(&app).merge(beside),
            idle_timeout,
            &stop,
        )
        .await;
        app.tasks.close();
        app.tasks.wait().await;
        Ok(app.store.close().await?)
    };
    let out_of_time = async {
        stop.cancelled().await;
        tracing::info!("finishing the work in hand");
        tokio::time::sleep(DRAIN_LIMIT).await;
    };
    tokio::select! {
        result = drained => result,
        () = out_of_time => Ok(()),
    }
}
