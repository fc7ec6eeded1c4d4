//! A gateway that costs next to nothing. At its PortOne every benchmark order has been paid, and
//! its Toss takes every charge.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::{Request, StatusCode};
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use axum::{Json, Router};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chrono::Utc;
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};

use crate::RUNTIME;
use axum::middleware::map_request_with_state;

pub const PRICE: u32 = 99_000;
pub const STORE_ID: &str = "store-bench";
pub const WEBHOOK_SECRET: &str = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=";
const WEBHOOK_KEY: &[u8] = b"0123456789abcdef0123456789abcdef";

#[derive(Default)]
struct Books {
    delay_ms: AtomicU64,
    calls: AtomicU32,
    events: AtomicU32,
    charges: Mutex<HashMap<String, Value>>,
}

pub struct Gateway {
    address: SocketAddr,
    books: Arc<Books>,
}

impl Gateway {
    pub fn start() -> Self {
        let books = Arc::<Books>::default();
        let router = Router::new()
            .route("/payments/{id}", get(portone_payment))
            .route("/v1/payments/orders/{id}", get(toss_payment))
            .route("/v1/billing/{key}", post(toss_charge))
            .layer(map_request_with_state(
                Arc::clone(&books),
                async |books: State<Arc<Books>>, request: axum::extract::Request| {
                    books.calls.fetch_add(1, Ordering::Relaxed);
                    request
                },
            ))
            .route(
                "/events",
                post(async |books: State<Arc<Books>>, _: String| {
                    books.events.fetch_add(1, Ordering::Relaxed);
                }),
            )
            .with_state(Arc::clone(&books));
        let _inside = RUNTIME.enter();
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let address = socket.local_addr().unwrap();
        let listener = socket
            .listen(2_048)
            .unwrap()
            .tap_io(|stream| stream.set_nodelay(true).unwrap());
        RUNTIME.spawn(axum::serve(listener, router.into_make_service()).into_future());
        Self { address, books }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// How many calls it has had since this was last asked.
    pub fn take_calls(&self) -> u32 {
        self.books.calls.swap(0, Ordering::Relaxed)
    }

    /// How many events `/events`, which stands for the merchant's endpoint, has had.
    pub fn events(&self) -> u32 {
        self.books.events.load(Ordering::Relaxed)
    }

    pub fn answer_after_ms(&self, delay: u64) {
        self.books.delay_ms.store(delay, Ordering::Relaxed);
    }
}

/// PortOne's signed word that `order_id` is paid. Each has an id of its own, as if newly sent.
pub fn paid_webhook(order_id: &str) -> Request<String> {
    let (id, now) = (rand::random::<u64>(), Utc::now());
    let body = format!(
        r#"{{"type":"Transaction.Paid","timestamp":"{now:?}","data":{{"paymentId":"{order_id}","storeId":"{STORE_ID}","transactionId":"tx-{order_id}"}}}}"#
    );
    let mut mac = Hmac::<sha2::Sha256>::new_from_slice(WEBHOOK_KEY).unwrap();
    mac.update(format!("{id}.{}.{body}", now.timestamp()).as_bytes());
    let signature = BASE64_STANDARD.encode(mac.finalize().into_bytes());
    Request::post("/webhooks/portone")
        .header("content-type", "application/json")
        .header("webhook-id", id)
        .header("webhook-timestamp", now.timestamp())
        .header("webhook-signature", format!("v1,{signature}"))
        .body(body)
        .unwrap()
}

async fn portone_payment(books: State<Arc<Books>>, Path(id): Path<String>) -> (StatusCode, String) {
    if let delay @ 1.. = books.delay_ms.load(Ordering::Relaxed) {
        tokio::time::sleep(Duration::from_millis(delay)).await;
    }
    // The longer ids are renewals', which are Toss's.
    if id.len() > 20 {
        return (
            StatusCode::NOT_FOUND,
            json!({ "type": "PAYMENT_NOT_FOUND" }).to_string(),
        );
    }
    let now = format!("{:?}", Utc::now());
    let payment = format!(
        r#"{{"status":"PAID","id":"{id}","transactionId":"tx-{id}","merchantId":"merchant-bench","storeId":"{STORE_ID}",
"method":{{"type":"PaymentMethodCard","card":{{"issuer":"SHINHAN_CARD","type":"CREDIT","number":"536648******1234"}},"approvalNumber":"30012345"}},
"channel":{{"type":"LIVE","key":"channel-key-bench","pgProvider":"INICIS_V2","pgMerchantId":"bench"}},"version":"V2",
"requestedAt":"{now}","updatedAt":"{now}","statusChangedAt":"{now}","paidAt":"{now}","orderName":"강의","currency":"KRW",
"amount":{{"total":{PRICE},"taxFree":0,"discount":0,"paid":{PRICE},"cancelled":0,"cancelledTaxFree":0}},"customer":{{}},"disputes":[]}}"#
    );
    (StatusCode::OK, payment)
}

async fn toss_payment(
    books: State<Arc<Books>>,
    Path(id): Path<String>,
) -> (StatusCode, Json<Value>) {
    match books.charges.lock().unwrap().get(&id) {
        Some(payment) => (StatusCode::OK, Json(payment.clone())),
        None => (
            StatusCode::NOT_FOUND,
            Json(json!({ "code": "NOT_FOUND_PAYMENT", "message": "없음" })),
        ),
    }
}

async fn toss_charge(books: State<Arc<Books>>, Json(charge): Json<Value>) -> Json<Value> {
    let id = charge["orderId"].as_str().unwrap();
    let payment = json!({
        "paymentKey": format!("key-{id}"), "orderId": id, "type": "BILLING", "status": "DONE", "method": "카드",
        "currency": "KRW", "totalAmount": charge["amount"], "balanceAmount": charge["amount"], "taxFreeAmount": 0,
        "approvedAt": Utc::now(),
    });
    books
        .charges
        .lock()
        .unwrap()
        .insert(id.to_owned(), payment.clone());
    Json(payment)
}
