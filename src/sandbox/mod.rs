//! Stateful gateways, and inboxes for Slack and Solapi, served over HTTP. `docs/sandbox.md` is its manual.
//!
//! It shares no type with the rest of the crate, so a mistake in our client cannot be mirrored
//! here and cancel out. Each provider is built on `calls`, `control`, `faults` and `outbox`, which
//! know none of them; only this file puts them together.

mod calls;
mod control;
mod faults;
mod outbox;
mod portone;
mod portone_v1;
mod rules;
mod slack;
mod solapi;
mod tax;
mod toss;
mod window;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::Router;
use chrono::{DateTime, SecondsFormat, TimeDelta, Utc};
use rand::distr::{Alphanumeric, SampleString};
use tokio::sync::watch;

const TICK: Duration = Duration::from_secs(1);
/// Gateways give a webhook's receiver this long.
const WEBHOOK_TIMEOUT: Duration = Duration::from_secs(30);

type Routes = Router<Arc<Sandbox>>;
type State = axum::extract::State<Arc<Sandbox>>;

struct Sandbox {
    world: Mutex<World>,
    http: reqwest::Client,
    /// Lets go of the calls that a `hold` fault is keeping.
    release: watch::Sender<()>,
    /// Each of those calls has a clone of it.
    held: Arc<()>,
}

/// All state, behind one lock that is never held across an await.
#[derive(Default)]
struct World {
    clock_offset: TimeDelta,
    live: bool,
    service_url: String,
    /// The names of the calls that a fault can be set on.
    operations: Vec<&'static str>,
    faults: Vec<faults::Fault>,
    calls: calls::Calls,
    outbox: outbox::Outbox,
    portone: portone::PortOne,
    portone_v1: portone_v1::PortOneV1,
    toss: toss::Toss,
    solapi: solapi::Solapi,
    slack: Vec<serde_json::Value>,
}

/// Starts the sandbox's clockwork, and gives its routes. Webhooks go to `service_url`.
pub(crate) fn start(service_url: &str, live: bool) -> reqwest::Result<Router> {
    let http = reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .redirect(reqwest::redirect::Policy::none());
    let operations = [
        portone::OPERATIONS,
        portone_v1::OPERATIONS,
        toss::OPERATIONS,
        solapi::OPERATIONS,
    ];
    let operations = operations.into_iter().flatten().chain([&slack::POST]);
    let world = World {
        live,
        operations: operations.map(|operation| operation.name).collect(),
        service_url: service_url.trim_end_matches('/').to_owned(),
        ..World::default()
    };
    let sandbox = Arc::new(Sandbox {
        world: Mutex::new(world),
        http: http.timeout(WEBHOOK_TIMEOUT).build()?,
        release: watch::Sender::new(()),
        held: Arc::default(),
    });
    let ticking = Arc::clone(&sandbox);
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(TICK).await;
            ticking.act(World::tick);
        }
    });
    Ok(control::routes()
        .merge(portone::routes())
        .merge(portone_v1::routes())
        .merge(solapi::routes())
        .merge(toss::routes())
        .merge(slack::routes())
        .merge(window::routes())
        .with_state(sandbox))
}

/// The tables of a hanbeon configuration that uses the sandbox at `url`.
pub(crate) fn configuration(url: &str, live: bool) -> String {
    [
        portone::configuration(url),
        portone_v1::configuration(url),
        toss::configuration(url, live),
        solapi::configuration(url),
        format!("[sandbox]\nurl = \"{url}\"\n"),
        slack::configuration(url),
    ]
    .join("\n")
}

impl Sandbox {
    fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes the world, and starts delivering the webhooks that are then due.
    fn act<T>(self: &Arc<Self>, change: impl FnOnce(&mut World) -> T) -> (T, outbox::Deliveries) {
        let mut world = self.world();
        let result = change(&mut world);
        (result, outbox::deliver_due(self, &mut world))
    }
}

impl World {
    /// Does what the passing of time has made due.
    fn tick(&mut self) {
        portone::run_due_schedules(self);
        portone_v1::run_due_schedules(self);
        toss::expire_sessions(self);
        toss::complete_payouts(self);
    }

    /// The order behind a gateway's own id for a payment.
    fn order_of(&self, payment_id: &str) -> Option<&str> {
        self.toss
            .order_of(payment_id)
            .or(self.portone_v1.order_of(payment_id))
    }

    fn now(&self) -> DateTime<Utc> {
        Utc::now() + self.clock_offset
    }

    fn stamp(&self) -> String {
        self.now().to_rfc3339_opts(SecondsFormat::Millis, true)
    }
}

fn random_id(prefix: &str) -> String {
    format!(
        "{prefix}-{}",
        Alphanumeric.sample_string(&mut rand::rng(), 24)
    )
}

/// Sets `object`'s fields from `more`, leaving out the nulls.
fn with(mut object: serde_json::Value, more: serde_json::Value) -> serde_json::Value {
    if let (Some(fields), serde_json::Value::Object(more)) = (object.as_object_mut(), more) {
        fields.extend(more);
        fields.retain(|_, value| !value.is_null());
    }
    object
}

const fn vat(amount: i64, tax_free: i64) -> i64 {
    amount.saturating_sub(tax_free).saturating_add(5) / 11
}
