//! A transaction, with the rows that ride along in its commit.
//!
//! Timeline entries, events, ledger entries and jobs are only ever appended, so they are collected
//! and written with one INSERT a table just before the commit.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use chrono::NaiveDate;
use sea_orm::ActiveValue::Set;
use sea_orm::sea_query::OnConflict;
use sea_orm::{
    ActiveModelTrait, ConnectionTrait, DbBackend, EntityName, EntityTrait, IntoActiveModel,
    ModelTrait, QueryTrait, UpdateMany,
};
use serde::Serialize;

use super::database::Transaction;
use super::entities::{event, ledger_entry, payment, timeline, unsettled_posting};
use super::job::Job;
use super::learner_queues::LearnerQueues;
use super::queue::{self, LaneNotifiers};
use super::writes::{Write, Writer};
use super::{Store, StoreError, ledger, sql};
use crate::config::{Dunning, Notices};
use crate::domain::actor::Actor;
use crate::domain::calendar::{Timestamp, at_hour, day_of};
use crate::domain::event::EventType;
use crate::domain::ids::{OrderId, new_id};
use crate::domain::ledger::{Account, Posting};
use crate::domain::messages;
use crate::domain::messages::Note;
use crate::domain::money::Currency;
use crate::domain::payment::GatewayApi;
use crate::domain::tax::Tax;

/// The settings that steps go by.
pub(crate) struct Settings {
    pub dunning: Dunning,
    pub notices: Notices,
    pub issues_cash_receipts: bool,
    /// Where alerts link to.
    pub console_url: String,
    pub tax_contracts: HashMap<(String, GatewayApi), Tax>,
}

impl Settings {
    /// `None` if it is not configured.
    pub(crate) fn tax_contract(&self, route: Option<&str>, api: GatewayApi) -> Option<Tax> {
        self.tax_contracts.get(&(route?.to_owned(), api)).copied()
    }
}

/// Dropping it rolls everything back. It cannot reach the pool, which on SQLite would deadlock.
pub(crate) struct Tx {
    inner: Writer,
    pub now: Timestamp,
    pub actor: Actor,
    pub settings: Arc<Settings>,
    timeline: Vec<timeline::ActiveModel>,
    events: Vec<event::ActiveModel>,
    entries: Vec<ledger_entry::ActiveModel>,
    unsettled: Vec<unsettled_posting::ActiveModel>,
    jobs: BTreeMap<String, (Job, Timestamp)>,
    lane_notifiers: Arc<LaneNotifiers>,
    learner_queues: Arc<LearnerQueues>,
}

/// What a posting is about.
enum Source<'a> {
    Payment {
        id: &'a str,
        refund_id: Option<&'a str>,
    },
    /// With the time that it is booked at, if that is not now.
    Reference(&'a str, Option<Timestamp>),
}

type ActiveOf<M> = <<M as ModelTrait>::Entity as EntityTrait>::ActiveModel;

impl Tx {
    pub(super) fn new(inner: Transaction, store: &Store, actor: Actor) -> Self {
        Self {
            inner: Writer::new(inner),
            now: store.now(),
            actor,
            settings: Arc::clone(&store.settings),
            timeline: Vec::new(),
            events: Vec::new(),
            entries: Vec::new(),
            unsettled: Vec::new(),
            jobs: BTreeMap::new(),
            lane_notifiers: Arc::clone(&store.lane_notifiers),
            learner_queues: Arc::clone(&store.learner_queues),
        }
    }

    pub(crate) const fn db(&self) -> &Writer {
        &self.inner
    }

    /// From here on each write is sent at once, so that an error comes from the step that caused it.
    pub(crate) const fn write_singly(&mut self) {
        self.inner.stop_joining();
    }

    /// The actor's name, for a row's `created_by` or `updated_by`.
    pub(crate) fn by(&self) -> String {
        self.actor.name().to_owned()
    }

    /// Takes a lock called `name` until this transaction ends. SQLite needs none: it has one writer.
    pub(crate) async fn lock_named(&self, name: &str) -> Result<(), StoreError> {
        if self.inner.get_database_backend() == DbBackend::Postgres {
            let lock = "SELECT pg_advisory_xact_lock(hashtextextended(?, 0))";
            sql::run(&self.inner, lock, [name.into()]).await?;
        }
        Ok(())
    }

    /// Runs `lock`, a statement that locks the learner's row. It is told whether it may wait for it.
    pub(crate) async fn locking_learner<T, F>(
        &self,
        id: &str,
        lock: impl FnOnce(bool) -> F,
    ) -> Result<T, StoreError>
    where
        F: Future<Output = Result<T, StoreError>>,
    {
        match self.inner.get_database_backend() {
            DbBackend::Postgres => self.learner_queues.wait(id, lock).await,
            _ => lock(true).await,
        }
    }

    /// Inserts `rows` with one statement.
    pub(crate) async fn insert<M>(
        &self,
        rows: impl IntoIterator<Item = M>,
    ) -> Result<(), StoreError>
    where
        M: ModelTrait<Entity: EntityTrait<Model = M>> + IntoActiveModel<ActiveOf<M>>,
    {
        append(
            &self.inner,
            rows.into_iter()
                .map(IntoActiveModel::into_active_model)
                .collect(),
        )
        .await
    }

    /// Inserts a row of a history, whose id the database gives.
    pub(crate) async fn append<A>(&self, row: A) -> Result<(), StoreError>
    where
        A: ActiveModelTrait,
        <A::Entity as EntityTrait>::Model: IntoActiveModel<A>,
    {
        append(&self.inner, vec![row]).await
    }

    /// Inserts `row` unless a unique key of it is taken, and says whether it did.
    pub(crate) async fn insert_new<M>(&self, row: M) -> Result<bool, StoreError>
    where
        M: ModelTrait<Entity: EntityTrait<Model = M>> + IntoActiveModel<ActiveOf<M>>,
    {
        let insert = M::Entity::insert(row.into_active_model())
            .on_conflict(OnConflict::new().do_nothing().to_owned());
        Ok(insert.exec_without_returning(&self.inner).await? > 0)
    }

    /// Writes back a row that this transaction has locked.
    pub(crate) async fn update<M>(&self, row: &M) -> Result<(), StoreError>
    where
        M: ModelTrait<Entity: EntityTrait<Model = M>> + IntoActiveModel<ActiveOf<M>>,
    {
        let update = M::Entity::update(row.clone().into_active_model().reset_all());
        let write = Write::Update(update.validate()?.into_query());
        Ok(self
            .inner
            .write(M::Entity::default().table_name(), write)
            .await?)
    }

    /// It is an error unless `update` changes exactly one row.
    pub(crate) async fn update_one<E: EntityTrait>(
        &self,
        update: UpdateMany<E>,
    ) -> Result<(), StoreError> {
        let write = Write::Update(update.into_query());
        Ok(self.inner.write(E::default().table_name(), write).await?)
    }

    /// Adds a line to the order's timeline.
    pub(crate) fn note(&mut self, order_id: &OrderId, note: &Note) {
        self.note_about(None, Some(order_id), note);
    }

    /// Adds a line to the timeline of a customer, of an order, or of both.
    pub(crate) fn note_about(
        &mut self,
        customer_id: Option<&str>,
        order_id: Option<&OrderId>,
        note: &Note,
    ) {
        let (detail, data) = messages::stored(note);
        self.timeline.push(timeline::ActiveModel {
            order_id: Set(order_id.cloned()),
            customer_id: Set(customer_id.map(str::to_owned)),
            kind: Set(note.kind().to_string()),
            detail: Set(detail),
            data: Set(Some(data)),
            actor: Set(self.by()),
            at: Set(self.now),
            ..Default::default()
        });
    }

    /// Puts what `tell` notes before the other lines, if there are any: it explains them, and alone
    /// would only be noise.
    pub(crate) fn prepend_notes(&mut self, tell: impl FnOnce(&mut Self)) {
        let others = self.timeline.len();
        if others > 0 {
            tell(self);
            self.timeline.rotate_left(others);
        }
    }

    pub(crate) fn emit(
        &mut self,
        event_type: EventType,
        customer_id: &str,
        resource: impl Serialize,
    ) {
        self.events.push(event::ActiveModel {
            id: Set(new_id("evt")),
            event_type: Set(event_type.to_string()),
            customer_id: Set(customer_id.to_owned()),
            data: Set(serde_json::json!(resource)),
            created_at: Set(self.now),
            ..Default::default()
        });
    }

    /// Books `posting`, unless the payment is one that stays out of the ledger.
    pub(crate) fn post(
        &mut self,
        posting: &Posting,
        payment: &payment::Model,
        refund_id: Option<&str>,
    ) {
        if payment.booked {
            self.book(
                posting,
                payment.currency,
                &Source::Payment {
                    id: &payment.id,
                    refund_id,
                },
            );
        }
    }

    /// Books a posting, in won, that is about no one payment.
    pub(crate) fn post_about(&mut self, posting: &Posting, reference: &str) {
        self.book(posting, Currency::KRW, &Source::Reference(reference, None));
    }

    /// The same, on `day`, which is today or before it. The stored balances since then take it in.
    pub(crate) async fn post_on(
        &mut self,
        day: NaiveDate,
        posting: &Posting,
        reference: &str,
    ) -> Result<(), StoreError> {
        let earlier = (day < day_of(self.now)).then(|| at_hour(day, 12));
        self.book(
            posting,
            Currency::KRW,
            &Source::Reference(reference, earlier),
        );
        match earlier {
            Some(at) => ledger::add_to_snapshots(self, posting, at).await,
            None => Ok(()),
        }
    }

    fn book(&mut self, posting: &Posting, currency: Currency, source: &Source<'_>) {
        let (payment_id, refund_id, reference, earlier) = match *source {
            Source::Payment { id, refund_id } => (Some(id), refund_id, None, None),
            Source::Reference(reference, earlier) => (None, None, Some(reference), earlier),
        };
        let posting_id = new_id("po");
        if let Some(payment_id) = payment_id.filter(|_| currency == Currency::KRW) {
            let sellers = posting
                .lines()
                .filter(|(account, _)| matches!(account, Account::Seller(_)));
            let accounts: BTreeSet<_> = sellers.map(|(account, _)| account.to_string()).collect();
            self.unsettled.extend(accounts.into_iter().map(|account| {
                unsettled_posting::ActiveModel {
                    account: Set(account),
                    posting_id: Set(posting_id.clone()),
                    payment_id: Set(payment_id.to_owned()),
                }
            }));
        }
        for (account, amount) in posting.lines() {
            self.entries.push(ledger_entry::ActiveModel {
                posting_id: Set(posting_id.clone()),
                kind: Set(posting.kind()),
                account: Set(account.to_string()),
                currency: Set(currency),
                amount: Set(amount),
                payment_id: Set(payment_id.map(str::to_owned)),
                reference: Set(reference.map(str::to_owned)),
                refund_id: Set(refund_id.map(str::to_owned)),
                posted_at: Set(earlier.unwrap_or(self.now)),
                recorded_at: Set(earlier.map(|_| self.now)),
                ..Default::default()
            });
        }
    }

    /// Writes the postings so far, for a caller that goes on to read a balance.
    pub(crate) async fn post_now(&mut self) -> Result<(), StoreError> {
        append(&self.inner, std::mem::take(&mut self.entries)).await
    }

    /// Makes sure that `job` runs no later than `at`.
    pub(crate) fn enqueue(&mut self, job: Job, at: Timestamp) {
        let (_, earliest) = self.jobs.entry(job.key()).or_insert((job, at));
        *earliest = at.min(*earliest);
    }

    pub(crate) fn enqueue_now(&mut self, job: Job) {
        self.enqueue(job, self.now);
    }

    /// Spares a worker a job that would find nothing to do.
    pub(crate) async fn dequeue(&self, job: &Job) -> Result<(), StoreError> {
        queue::dequeue(&self.inner, job).await
    }

    pub(crate) async fn commit(self) -> Result<(), StoreError> {
        let due = self.jobs.values().filter(|&&(_, at)| at <= self.now);
        let lanes: Vec<_> = due.map(|(job, _)| job.lane()).collect();
        append(&self.inner, self.timeline).await?;
        append(&self.inner, self.events).await?;
        append(&self.inner, self.entries).await?;
        append(&self.inner, self.unsettled).await?;
        queue::enqueue(&self.inner, self.jobs.into_values()).await?;
        self.inner.commit().await?;
        for lane in &lanes {
            self.lane_notifiers.wake(lane);
        }
        Ok(())
    }
}

async fn append<A>(db: &Writer, rows: Vec<A>) -> Result<(), StoreError>
where
    A: ActiveModelTrait,
    <A::Entity as EntityTrait>::Model: IntoActiveModel<A>,
{
    if !rows.is_empty() {
        let write = Write::Insert {
            rows: rows.len(),
            insert: A::Entity::insert_many(rows).into_query(),
        };
        db.write(A::Entity::default().table_name(), write).await?;
    }
    Ok(())
}
