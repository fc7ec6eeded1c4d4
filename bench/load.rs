//! Sends numbered requests over kept-alive connections, and times them. Any answer but a success ends the
//! benchmark.

use std::net::SocketAddr;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use http_body_util::BodyExt;
use hyper::Request;
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper::header::{HOST, HeaderValue};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tokio::time::Instant;

use crate::RUNTIME;

#[derive(Clone, Copy)]
pub struct Load {
    pub connections: u32,
    /// Arrivals a second, whatever the server does: a request is then timed from when it was due.
    /// Without it, each connection sends its next request when the last is answered.
    pub arrivals: Option<f64>,
}

pub const FLAT_OUT: Load = Load {
    connections: 64,
    arrivals: None,
};

#[derive(Clone, Copy)]
pub struct Timing {
    pub rate: f64,
    pub p50_ms: f64,
    pub p99_ms: f64,
}

impl Load {
    pub fn send(
        self,
        to: SocketAddr,
        numbers: Range<u32>,
        request: impl Fn(u32) -> Request<String> + Send + Sync + 'static,
    ) -> Timing {
        let (count, first) = (numbers.end - numbers.start, numbers.start);
        let (numbers, request) = (Arc::new(Mutex::new(numbers)), Arc::new(request));
        let connections = RUNTIME.block_on(async {
            let mut connections = Vec::new();
            for _ in 0..self.connections {
                connections.push(connect(to).await);
            }
            connections
        });
        let started = Instant::now();
        let clients = connections.into_iter().map(|mut connection| {
            let (numbers, request) = (Arc::clone(&numbers), Arc::clone(&request));
            RUNTIME.spawn(async move {
                let (next, mut times) = (|| numbers.lock().unwrap().next(), Vec::new());
                while let Some(number) = next() {
                    let mut due = Instant::now();
                    if let Some(rate) = self.arrivals {
                        due = started + Duration::from_secs_f64(f64::from(number - first) / rate);
                        tokio::time::sleep_until(due).await;
                    }
                    exchange(&mut connection, request(number)).await;
                    times.push(due.elapsed());
                }
                times
            })
        });
        let times = RUNTIME.block_on(join_all(clients));
        let rate = f64::from(count) / started.elapsed().as_secs_f64();
        let mut times: Vec<_> = times.into_iter().flat_map(Result::unwrap).collect();
        times.sort_unstable();
        let percentile = |nth: usize| times[times.len() * nth / 100].as_secs_f64() * 1e3;
        Timing {
            rate,
            p50_ms: percentile(50),
            p99_ms: percentile(99),
        }
    }
}

async fn connect(to: SocketAddr) -> SendRequest<String> {
    let stream = TcpStream::connect(to).await.unwrap();
    stream.set_nodelay(true).unwrap();
    let (sender, connection) = handshake(TokioIo::new(stream)).await.unwrap();
    tokio::spawn(connection);
    sender
}

async fn exchange(connection: &mut SendRequest<String>, mut request: Request<String>) {
    request
        .headers_mut()
        .insert(HOST, HeaderValue::from_static("127.0.0.1"));
    connection.ready().await.unwrap();
    let (head, body) = connection.send_request(request).await.unwrap().into_parts();
    let body = body.collect().await.unwrap().to_bytes();
    assert!(head.status.is_success(), "{}: {body:?}", head.status);
}
