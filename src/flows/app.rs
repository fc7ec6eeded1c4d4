//! The parts that flows work with.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::time::Duration;

use serde::Serialize;
use tokio_util::task::TaskTracker;
use tracing::Instrument;

use super::Error;
use super::sync::{Answer, Batches};
use crate::config::{Config, ConfigError};
use crate::domain::actor::Actor;
use crate::domain::contact::Contact;
use crate::domain::ids::OrderId;
use crate::domain::messages::ErrorCode;
use crate::domain::payment::GatewayApi;
use crate::domain::throttle::Throttle;
use crate::gateways::{BillingKey, Buyer, Gateways};
use crate::notifiers::endpoint::Endpoint;
use crate::notifiers::kafka::Kafka;
use crate::notifiers::slack::Slack;
use crate::notifiers::solapi::Solapi;
use crate::rules::registry::{NameClash, Registry};
use crate::steps::LockedOrder;
use crate::steps::idempotency::{Earlier, Idempotency};
use crate::store::cipher::Cipher;
use crate::store::entities::{customer, order, payment_method};
use crate::store::lock::Locks;
use crate::store::{OpenError, Store, StoreError, Tx, queries};

pub(crate) struct App {
    pub config: Config,
    pub store: Store,
    pub cipher: Cipher,
    pub gateways: Gateways,
    pub rules: Registry,
    /// Work that a shutdown waits for, and that a dropped connection cannot cancel.
    pub tasks: TaskTracker,
    /// A running count, by which renewals give way.
    pub write_requests: AtomicU32,
    pub(super) locks: Locks<Answer>,
    pub(super) batches: Batches,
    pub(super) slack: Option<Slack>,
    pub(super) solapi: Option<Solapi>,
    pub(super) endpoints: Vec<Arc<Endpoint>>,
    pub(super) kafka: Option<Kafka>,
    pub(super) throttle: Throttle,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum StartError {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Rules(#[from] NameClash),
    #[error(transparent)]
    Database(#[from] OpenError),
}

impl App {
    /// For serving: creates and migrates the database.
    pub(crate) async fn start(config: Config) -> Result<Arc<Self>, StartError> {
        Self::on(config, Store::open).await
    }

    /// For a command that runs beside a server.
    pub(crate) async fn attach(config: Config) -> Result<Arc<Self>, StartError> {
        Self::on(config, Store::open_existing).await
    }

    async fn on(
        config: Config,
        open: impl AsyncFnOnce(&Config) -> Result<Store, OpenError>,
    ) -> Result<Arc<Self>, StartError> {
        let (rules, cipher, gateways) = (
            Registry::linked()?,
            Cipher::new(&config.encryption_keys)?,
            Gateways::new(&config)?,
        );
        let locks = Locks::new(config.redis_url.as_ref())?;
        let slack = config.slack.as_ref().map(Slack::new).transpose()?;
        let solapi = config.solapi.as_ref().map(Solapi::new).transpose()?;
        let endpoints = (config.event_endpoints.iter())
            .map(|endpoint| Endpoint::new(endpoint).map(Arc::new))
            .collect::<Result<_, _>>()?;
        let kafka = config.kafka.as_ref().map(Kafka::new).transpose()?;
        // Last, so that a bad setting creates no database.
        let store = open(&config).await?;
        Ok(Arc::new(Self {
            rules,
            cipher,
            gateways,
            batches: Batches::new(&store),
            locks,
            slack,
            solapi,
            endpoints,
            kafka,
            tasks: TaskTracker::new(),
            write_requests: AtomicU32::new(0),
            throttle: Throttle::default(),
            store,
            config,
        }))
    }

    pub(crate) async fn order(&self, id: &OrderId) -> Result<order::Model, Error> {
        queries::order(self.store.reader(), id)
            .await?
            .ok_or(Error::NotFound("order"))
    }

    /// The order that a gateway calls `id`, if it is ours.
    pub(super) async fn order_named(&self, id: &str) -> Result<Option<order::Model>, Error> {
        Ok(queries::order_named(self.store.reader(), id).await?)
    }

    /// The card that `order` is charged to.
    pub(super) async fn card_of(
        &self,
        order: &order::Model,
    ) -> Result<payment_method::Model, Error> {
        let id = order
            .payment_method_id
            .as_ref()
            .ok_or(StoreError::Missing("payment method"))?;
        Ok(queries::payment_method(self.store.reader(), id).await?)
    }

    pub(super) fn billing_key(&self, card: &payment_method::Model) -> Result<BillingKey, Error> {
        let sealed = card
            .sealed_key
            .as_ref()
            .ok_or(StoreError::Missing("billing key"))?;
        Ok(BillingKey {
            key: self.cipher.open(&card.id, sealed)?,
            customer_key: card.customer_key.clone(),
        })
    }

    /// The customer as a gateway is to see them.
    pub(super) fn buyer(&self, customer: customer::Model) -> Buyer {
        Buyer {
            alias: format!(
                "c_{}",
                self.cipher.sign(&format!("customer {}", customer.id))
            ),
            id: customer.id,
            contacts: [
                Contact {
                    name: customer.name,
                    phone: customer.phone,
                    email: customer.email,
                },
                customer.typed_contact.unwrap_or_default(),
            ],
        }
    }

    /// Begins a transaction with `order` locked and read again.
    pub(super) async fn lock(
        &self,
        actor: &Actor,
        order: &order::Model,
    ) -> Result<(Tx, LockedOrder), Error> {
        let tx = self.store.begin(actor).await?;
        let locked = LockedOrder::lock(&tx, order).await?;
        Ok((tx, locked))
    }

    /// Waits for `work` as long as `gateway` or its buyer will. After that it is [`Error::Busy`],
    /// and the work goes on.
    pub(super) async fn wait_or_continue(
        &self,
        gateway: GatewayApi,
        work: impl Future<Output = Result<(), Error>> + Send + 'static,
    ) -> Result<(), Error> {
        let limit = Duration::from_millis(self.config.answer_within_ms(gateway).into());
        self.wait_at_most(limit, work).await
    }

    /// Waits for `work` this long. After that it is [`Error::Busy`], and the work goes on.
    pub(super) async fn wait_at_most(
        &self,
        limit: Duration,
        work: impl Future<Output = Result<(), Error>> + Send + 'static,
    ) -> Result<(), Error> {
        let finished = tokio::time::timeout(limit, self.tasks.spawn(work.in_current_span())).await;
        finished
            .ok()
            .and_then(Result::ok)
            .unwrap_or(Err(Error::Busy))
    }

    /// The first answer, if this request repeats an earlier one.
    pub(super) async fn replay(
        &self,
        tx: &Tx,
        request: &Idempotency,
    ) -> Result<Option<String>, Error> {
        match request.earlier(tx, &self.cipher).await? {
            Earlier::None => Ok(None),
            Earlier::Answer(answer) => Ok(Some(answer)),
            Earlier::OtherRequest => Err(Error::unusable(
                ErrorCode::IdempotencyKeyReused,
                "Idempotency-Key",
                "was used for another request",
            )),
        }
    }

    /// Whether this very request has been carried out. It waits for one that is under way.
    pub(crate) async fn has_answered(
        &self,
        actor: &Actor,
        request: &Idempotency,
    ) -> Result<bool, Error> {
        let tx = self.store.begin(actor).await?;
        Ok(matches!(
            request.earlier(&tx, &self.cipher).await?,
            Earlier::Answer(_)
        ))
    }

    /// Commits, and gives `answer` as the JSON that every repeat of the request will get.
    pub(super) async fn commit_with_answer(
        &self,
        tx: Tx,
        request: &Idempotency,
        answer: impl Serialize,
    ) -> Result<String, Error> {
        let answer = serde_json::json!(answer);
        request.keep(&tx, &self.cipher, &answer).await?;
        tx.commit().await?;
        Ok(answer.to_string())
    }
}
