//! Accepts connections, with bounds on what a slow or hostile client can hold.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

const MAX_CONNECTIONS: usize = 10_000;
const MAX_HEAD_BYTES: usize = 32 * 1024;
/// It also ends a connection that is idle.
const HEAD_TIMEOUT: Duration = Duration::from_secs(15);

/// For a client that has stopped reading.
const WRITE_TIMEOUT: Duration = Duration::from_secs(15);

/// Until `stop`, and then until the requests in hand are answered.
pub(crate) async fn serve(mut listener: TcpListener, router: Router, stop: &CancellationToken) {
    let room = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    let connections = GracefulShutdown::new();
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(HEAD_TIMEOUT)
        .max_buf_size(MAX_HEAD_BYTES);
    let accept = async {
        while let Ok(place) = Arc::clone(&room).acquire_owned().await {
            // axum's accept waits out errors, such as having no file descriptor left.
            let (stream, _) = Listener::accept(&mut listener).await;
            stream.set_nodelay(true).ok();
            let mut stream = tokio_io_timeout::TimeoutWriter::new(stream);
            stream.set_timeout(Some(WRITE_TIMEOUT));
            let connection = connections.watch(http.serve_connection(
                TokioIo::new(Box::pin(stream)),
                TowerToHyperService::new(router.clone()),
            ));
            tokio::spawn(async move {
                connection.await.ok();
                drop(place);
            });
        }
    };
    stop.run_until_cancelled(accept).await;
    drop(listener);
    connections.shutdown().await;
}
