//! Accepts connections, with bounds on what a slow or hostile client can hold.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use futures_util::FutureExt;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, watch};
use tokio_util::io::InspectReader;
use tokio_util::sync::CancellationToken;

const MAX_CONNECTIONS: usize = 10_000;
const MAX_HEAD_BYTES: usize = 32 * 1024;
/// From its first byte, or from the start of a new connection.
const HEAD_TIMEOUT: Duration = Duration::from_secs(15);

/// For a client that has stopped reading.
const WRITE_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Idle,
    Head,
    Answering,
}

/// Until `stop`, and then until the requests in hand are answered.
pub(crate) async fn serve(
    mut listener: TcpListener,
    router: Router,
    idle_timeout: Duration,
    stop: &CancellationToken,
) {
    let room = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    let connections = GracefulShutdown::new();
    let mut http = http1::Builder::new();
    // hyper counts this from the end of the last request.
    http.timer(TokioTimer::new())
        .header_read_timeout(idle_timeout)
        .max_buf_size(MAX_HEAD_BYTES);
    let accept = async {
        while let Ok(place) = Arc::clone(&room).acquire_owned().await {
            // axum's accept waits out errors, such as having no file descriptor left.
            let (stream, _) = Listener::accept(&mut listener).await;
            stream.set_nodelay(true).ok();
            let mut stream = tokio_io_timeout::TimeoutWriter::new(stream);
            stream.set_timeout(Some(WRITE_TIMEOUT));
            let (phase, watched) = watch::channel(Phase::Head);
            let (reading, routes) = (phase.clone(), TowerToHyperService::new(router.clone()));
            let stream = InspectReader::new(stream, move |_: &[u8]| {
                if *reading.borrow() == Phase::Idle {
                    reading.send_replace(Phase::Head);
                }
            });
            let service = service_fn(move |request| {
                let phase = phase.clone();
                phase.send_replace(Phase::Answering);
                routes.call(request).inspect(move |_| {
                    phase.send_replace(Phase::Idle);
                })
            });
            let connection =
                connections.watch(http.serve_connection(TokioIo::new(Box::pin(stream)), service));
            tokio::spawn(async move {
                tokio::select! {
                    _ = connection => {}
                    () = head_is_too_slow(watched) => {}
                }
                drop(place);
            });
        }
    };
    stop.run_until_cancelled(accept).await;
    drop(listener);
    connections.shutdown().await;
}

async fn head_is_too_slow(mut phase: watch::Receiver<Phase>) {
    while phase.wait_for(|&phase| phase == Phase::Head).await.is_ok() {
        if !matches!(
            tokio::time::timeout(HEAD_TIMEOUT, phase.changed()).await,
            Ok(Ok(()))
        ) {
            return;
        }
    }
}
