//! What the tests are built from.

mod april;
pub mod authenticator;
mod billing;
mod books;
mod database;
mod gateway_books;
mod http;
mod merchant;
mod old_system;
mod process;
mod proxy;
mod sandbox;
mod shop;
mod visitor;

pub use self::april::{day, shop_in_april};
pub use self::gateway_books::Capture;
pub use self::visitor::{PASSWORD, Visitor, assert_has, main_of};

use std::sync::Barrier;
use std::time::{Duration, Instant};

pub use chrono::TimeDelta;
pub use serde_json::{Value, json};

pub use self::http::{Http, Reply};
pub use self::process::{HANBEON, Process, command, example};
pub use self::proxy::Proxy;
pub use self::shop::{ACCOUNT_NUMBER, API_KEY, Builder, RECEIPT_NUMBER, Shop};

/// Makes each of these functions a test for every gateway, whose name it is given.
macro_rules! on_every_gateway {
    ($($test:ident),+ $(,)?) => {
        mod portone { $(#[test] fn $test() { super::$test("portone") })+ }
        mod toss { $(#[test] fn $test() { super::$test("toss") })+ }
    };
}

pub(crate) use on_every_gateway;

/// The same for every kind of billing key.
macro_rules! on_every_kind_of_key {
    ($($test:ident),+ $(,)?) => {
        on_every_gateway!($($test),+);
        mod portone_v1 { $(#[test] fn $test() { super::$test("portone_v1") })+ }
    };
}

pub use self::old_system::Subscriber;
pub(crate) use on_every_kind_of_key;

pub fn seconds(count: i64) -> TimeDelta {
    TimeDelta::seconds(count)
}

pub fn minutes(count: i64) -> TimeDelta {
    TimeDelta::minutes(count)
}

pub fn hours(count: i64) -> TimeDelta {
    TimeDelta::hours(count)
}

pub fn days(count: i64) -> TimeDelta {
    TimeDelta::days(count)
}

pub fn text(value: &Value) -> &str {
    value
        .as_str()
        .unwrap_or_else(|| panic!("not text: {value}"))
}

pub fn id(resource: &Value) -> &str {
    text(&resource["id"])
}

pub fn time(value: &Value) -> hanbeon::Timestamp {
    text(value).parse().unwrap()
}

/// One field of each of `resources`, as a JSON list.
pub fn each(resources: &[Value], field: &str) -> Value {
    resources
        .iter()
        .map(|resource| resource[field].clone())
        .collect()
}

/// Some fields of one resource, as a JSON list. `a/b` reaches inside `a`.
pub fn fields<const N: usize>(resource: &Value, names: [&str; N]) -> Value {
    names
        .iter()
        .map(|name| {
            resource
                .pointer(&format!("/{name}"))
                .cloned()
                .unwrap_or_default()
        })
        .collect()
}

/// `base` with the fields of `more`.
pub fn with(base: &Value, more: Value) -> Value {
    let (Value::Object(mut merged), Value::Object(more)) = (base.clone(), more) else {
        panic!("not objects: {base}")
    };
    merged.extend(more);
    merged.into()
}

/// Runs `work` on `count` threads that start together.
pub fn at_once<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let (gate, work) = (&Barrier::new(count), &work);
    std::thread::scope(|scope| {
        let start = |n| {
            scope.spawn(move || {
                gate.wait();
                work(n)
            })
        };
        let threads: Vec<_> = (0..count).map(start).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    })
}

/// Waits for something that another thread or process is about to do.
#[track_caller]
pub fn until(happened: impl Fn() -> bool) {
    let started = Instant::now();
    while !happened() {
        assert!(
            started.elapsed() < Duration::from_secs(30),
            "it did not happen"
        );
        std::thread::sleep(Duration::from_millis(5));
    }
}
