//! Hostile clients leave memory bounded and paying buyers served.

#![cfg(target_os = "linux")]

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use crate::support::*;

fn server(shop: &Shop) -> (String, u64) {
    let server = shop.server.lock().unwrap();
    server
        .as_ref()
        .map(|server| (server.url.clone(), server.peak_mib()))
        .unwrap()
}

fn begin(url: &str, bytes: &[u8]) -> TcpStream {
    let mut stream = TcpStream::connect(url.trim_start_matches("http://")).unwrap();
    stream
        .set_write_timeout(Some(Duration::from_millis(5)))
        .unwrap();
    stream
        .set_read_timeout(Some(Duration::from_secs(60)))
        .unwrap();
    stream.write_all(bytes).ok();
    stream
}

/// What the server says before it hangs up.
fn last_words(mut stream: TcpStream) -> String {
    let mut said = Vec::new();
    let ended = stream.read_to_end(&mut said).map_err(|error| error.kind());
    assert_ne!(
        ended,
        Err(std::io::ErrorKind::WouldBlock),
        "the connection is still open"
    );
    String::from_utf8_lossy(&said).into()
}

#[test]
fn requests_that_never_end_are_cut_off() {
    let shop = Shop::open();
    shop.buy("trial");
    let (url, before) = server(&shop);
    let almost = format!(
        "POST /webhooks/portone HTTP/1.1\r\nhost: x\r\ncontent-length: 262144\r\n\r\n{}",
        "x".repeat(262_000)
    );
    let heads: Vec<_> = (0..300)
        .map(|_| begin(&url, b"POST /webhooks/portone HTTP/1.1\r\nhost:"))
        .collect();
    let bodies: Vec<_> = (0..400).map(|_| begin(&url, almost.as_bytes())).collect();
    shop.buy("rust");
    shop.buy_with("sql", json!({ "gateway": "toss" }));
    let chunked = b"POST /webhooks/portone HTTP/1.1\r\nhost: x\r\nconnection: close\r\ntransfer-encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n";
    assert!(last_words(begin(&url, chunked)).starts_with("HTTP/1.1 401"));
    // All of those bodies alone would be 100 MiB. The connections and 64 bodies take about 65.
    assert!(
        server(&shop).1 < before + 90,
        "from {before} MiB to {}",
        server(&shop).1
    );
    assert!(
        bodies
            .into_iter()
            .map(last_words)
            .collect::<String>()
            .contains("body_too_slow")
    );
    assert!(
        heads
            .into_iter()
            .map(last_words)
            .all(|said| !said.contains("200 OK"))
    );
}

#[test]
fn oversized_requests_are_refused() {
    let shop = Shop::open();
    let url = server(&shop).0;
    let head = format!(
        "GET /healthz HTTP/1.1\r\nhost: x\r\nx: {}",
        "x".repeat(40_000)
    );
    assert!(last_words(begin(&url, head.as_bytes())).starts_with("HTTP/1.1 431"));
    let endless = format!(
        "POST /webhooks/toss HTTP/1.1\r\nhost: x\r\ntransfer-encoding: chunked\r\n\r\nffffff\r\n{}",
        "x".repeat(270_000)
    );
    assert!(last_words(begin(&url, endless.as_bytes())).starts_with("HTTP/1.1 413"));
}

#[test]
fn a_flood_of_unsigned_webhooks_reaches_no_gateway_and_delays_no_grant() {
    let shop = Shop::open();
    shop.buy("trial");
    let (url, before) = server(&shop);
    at_once(9, |thread| {
        if thread == 0 {
            shop.buy("rust");
            let deposit = shop
                .try_order(
                    "sql",
                    json!({ "gateway": "toss", "method": "virtual_account" }),
                )
                .ok();
            shop.pay(&deposit);
            assert_eq!(
                (
                    shop.sandbox.on_payment(&deposit, "deposit", json!({})),
                    shop.status(&deposit)
                ),
                (json!([200]), "paid".into())
            );
            return;
        }
        for number in 0..500 {
            let body = json!({ "eventType": "PAYMENT_STATUS_CHANGED", "data": { "orderId": format!("made-up-{thread}-{number}") } });
            let path = if number % 2 == 0 {
                "/webhooks/toss"
            } else {
                "/webhooks/portone"
            };
            assert!([200, 401, 503].contains(&Http::new(&url).post(path, body).status));
        }
    });
    assert!(shop.sandbox.calls("toss.get").len() < 50 && server(&shop).1 < before + 30);
}

#[test]
fn a_client_that_never_reads_is_cut_off() {
    let shop = Shop::open();
    let request = "GET /openapi.json HTTP/1.1\r\nhost: x\r\n\r\n";
    let mut stream = begin(&server(&shop).0, request.repeat(100).as_bytes());
    let started = std::time::Instant::now();
    while stream.write(request.as_bytes()).is_ok() {
        assert!(
            started.elapsed() < Duration::from_secs(90),
            "the connection is still open"
        );
        std::thread::sleep(Duration::from_millis(200));
    }
}

#[test]
fn an_idle_connection_outlasts_the_limit_on_a_head() {
    let shop = Shop::open();
    let request = b"GET /healthz HTTP/1.1\r\nhost: x\r\n\r\n";
    let [mut idle, mut slow] = [(); 2].map(|()| {
        let mut stream = begin(&server(&shop).0, request);
        assert!(stream.read(&mut [0; 1_000]).unwrap() > 0);
        stream
    });
    slow.write_all(b"GET /heal").unwrap();
    assert_eq!(last_words(slow), "");
    idle.write_all(b"GET /healthz HTTP/1.1\r\nhost: x\r\nconnection: close\r\n\r\n")
        .unwrap();
    assert!(last_words(idle).starts_with("HTTP/1.1 200"));

    shop.redeploy(Shop::build().set("idle_timeout_seconds", "1"));
    assert!(last_words(begin(&server(&shop).0, request)).starts_with("HTTP/1.1 200"));
}

#[test]
fn a_gateway_s_endless_replies_are_cut_off() {
    let gateway = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let shop = Shop::build()
        .set(
            "portone.api_url",
            &format!("http://{}", gateway.local_addr().unwrap()),
        )
        .open();
    std::thread::spawn(move || {
        for mut stream in gateway.incoming().flatten() {
            std::thread::spawn(move || {
                assert!(stream.read(&mut [0; 4_000]).unwrap() > 0);
                std::io::copy(
                    &mut b"HTTP/1.1 200 OK\r\n\r\n".chain(std::io::repeat(b' ')),
                    &mut stream,
                )
                .ok();
            });
        }
    });
    let (order, before) = (shop.order("monthly"), server(&shop).1);
    assert_eq!(
        at_once(8, |_| shop.charge(&order, "a-key").status),
        [503; 8]
    );
    assert!(shop.log().contains("more than 16 MiB"));
    assert!(
        server(&shop).1 < before + 200,
        "from {before} MiB to {}",
        server(&shop).1
    );
}
