//! Sends numbered requests over kept-alive connections, and times them. Any answer but a success ends the
//! benchmark.

use std::net::SocketAddr;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::{BoxFuture, join_all};
use http_body_util::BodyExt;
use hyper::Request;
use hyper::body::Bytes;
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
        self.play(to, numbers, move |connection, number| {
            let request = request(number);
            Box::pin(async move { drop(connection.exchange(request).await) })
        })
    }

    /// The same, for a `scene` of several requests.
    pub fn play(
        self,
        to: SocketAddr,
        numbers: Range<u32>,
        scene: impl Fn(&mut Connection, u32) -> BoxFuture<'_, ()> + Send + Sync + 'static,
    ) -> Timing {
        let (count, first) = (numbers.end - numbers.start, numbers.start);
        let (numbers, scene) = (Arc::new(Mutex::new(numbers)), Arc::new(scene));
        let connections = RUNTIME.block_on(async {
            let mut connections = Vec::new();
            for _ in 0..self.connections {
                connections.push(Connection::to(to).await);
            }
            connections
        });
        let started = Instant::now();
        let clients = connections.into_iter().map(|mut connection| {
            let (numbers, scene) = (Arc::clone(&numbers), Arc::clone(&scene));
            RUNTIME.spawn(async move {
                let (next, mut times) = (|| numbers.lock().unwrap().next(), Vec::new());
                while let Some(number) = next() {
                    let mut due = Instant::now();
                    if let Some(rate) = self.arrivals {
                        due = started + Duration::from_secs_f64(f64::from(number - first) / rate);
                        tokio::time::sleep_until(due).await;
                    }
                    scene(&mut connection, number).await;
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

pub struct Connection(SendRequest<String>);

impl Connection {
    async fn to(address: SocketAddr) -> Self {
        let stream = TcpStream::connect(address).await.unwrap();
        stream.set_nodelay(true).unwrap();
        let (sender, connection) = handshake(TokioIo::new(stream)).await.unwrap();
        tokio::spawn(connection);
        Self(sender)
    }

    pub async fn exchange(&mut self, mut request: Request<String>) -> Bytes {
        request
            .headers_mut()
            .insert(HOST, HeaderValue::from_static("127.0.0.1"));
        self.0.ready().await.unwrap();
        let (head, body) = self.0.send_request(request).await.unwrap().into_parts();
        let body = body.collect().await.unwrap().to_bytes();
        assert!(head.status.is_success(), "{}: {body:?}", head.status);
        body
    }
}
