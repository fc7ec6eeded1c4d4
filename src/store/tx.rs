//! A transaction, with the rows that ride along in its commit.
//!
//! Timeline entries, events, ledger entries and jobs are only ever appended, so they are collected
//! and written just before the commit. Every other write is sent at once, unless this is a [plan](super::plan).

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use chrono::NaiveDate;
use sea_orm::ActiveValue::Set;
use sea_orm::sea_query::OnConflict;
use sea_orm::{
    ActiveModelTrait, ConnectionTrait, DbBackend, DbErr, EntityTrait, IntoActiveModel, ModelTrait,
    QueryTrait,
};
use serde::Serialize;
use serde_json::{Value, json};

use super::entities::{event, ledger_entry, order, payment, timeline, unsettled_posting};
use super::job::Job;
use super::learner_queues::LearnerQueues;
use super::packed::Packed;
use super::plan::{Link, ReadAhead};
use super::queue::LaneNotifiers;
use super::{Store, StoreError, WriteSet, ledger, sql};
use crate::config::{Dunning, Notices};
use crate::domain::actor::Actor;
use crate::domain::calendar::{Timestamp, at_hour, day_of};
use crate::domain::event::EventType;
use crate::domain::ids::{OrderId, new_id_at};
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
    inner: Link,
    /// What a plan has inserted or changed.
    planned: Mutex<Option<WriteSet>>,
    pub now: Timestamp,
    pub actor: Actor,
    pub settings: Arc<Settings>,
    /// Each line's row, and its note.
    timeline: Vec<(timeline::ActiveModel, Value)>,
    appended: WriteSet,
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
    pub(super) fn new(inner: Link, store: &Store, actor: Actor) -> Self {
        Self {
            inner,
            planned: Mutex::default(),
            now: store.now(),
            actor,
            settings: Arc::clone(&store.settings),
            timeline: Vec::new(),
            appended: WriteSet::default(),
            lane_notifiers: Arc::clone(&store.lane_notifiers),
            learner_queues: Arc::clone(&store.learner_queues),
        }
    }

    pub(crate) const fn db(&self) -> &Link {
        &self.inner
    }

    /// A plan for an order that this transaction has locked.
    pub(crate) fn plan(&self, store: &Store, read: ReadAhead) -> Self {
        Self {
            now: self.now,
            ..Self::new(Link::Plan(Box::new(read)), store, self.actor.clone())
        }
    }

    /// What a plan would write. Its lines of the timeline become one row.
    pub(crate) fn into_writes(mut self) -> WriteSet {
        let is_one_story = self.timeline.windows(2).all(|pair| matches!(pair, [(one, _), (next, _)] if one.order_id == next.order_id && one.customer_id == next.customer_id));
        if is_one_story {
            let (mut rows, notes): (Vec<_>, _) = self.timeline.drain(..).unzip();
            if let Some(last) = rows.pop() {
                self.write_notes(last, notes);
            }
        }
        let mut writes = self.planned(std::mem::take);
        writes.merge(self.take_appended());
        writes
    }

    /// Has a plan's writes made with this transaction's commit.
    pub(crate) fn adopt(&mut self, writes: WriteSet) {
        self.appended.merge(writes);
    }

    pub(super) fn has_planned_rows(&self) -> bool {
        self.planned
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .is_some()
    }

    fn planned<T>(&self, change: impl FnOnce(&mut WriteSet) -> T) -> T {
        change(
            self.planned
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .get_or_insert_default(),
        )
    }

    fn take_appended(&mut self) -> WriteSet {
        for (row, note) in std::mem::take(&mut self.timeline) {
            self.write_notes(row, vec![note]);
        }
        std::mem::take(&mut self.appended)
    }

    fn write_notes(&mut self, row: timeline::ActiveModel, notes: Vec<Value>) {
        let notes = Set(Some(Packed(notes.into())));
        self.appended.insert(timeline::ActiveModel { notes, ..row });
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
        let rows: Vec<_> = rows
            .into_iter()
            .map(IntoActiveModel::into_active_model)
            .collect();
        if self.is_a_plan() {
            self.planned(|writes| rows.into_iter().for_each(|row| writes.insert(row)));
        } else if !rows.is_empty() {
            M::Entity::insert_many(rows)
                .exec_without_returning(&self.inner)
                .await?;
        }
        Ok(())
    }

    /// Inserts a row of a history, whose id the database gives.
    pub(crate) async fn append<A>(&self, row: A) -> Result<(), StoreError>
    where
        A: ActiveModelTrait,
        <A::Entity as EntityTrait>::Model: IntoActiveModel<A>,
    {
        A::Entity::insert(row)
            .exec_without_returning(&self.inner)
            .await?;
        Ok(())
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
        match self
            .inner
            .execute(&update.validate()?.into_query())
            .await?
            .rows_affected()
        {
            1 => Ok(()),
            _ => Err(DbErr::RecordNotUpdated.into()),
        }
    }

    /// `next` has the version after `stored`'s. It is an error unless the row is still at that one.
    pub(crate) async fn update_order(
        &self,
        stored: order::Model,
        next: order::Model,
    ) -> Result<(), StoreError> {
        if self.is_a_plan() {
            self.planned(|writes| writes.orders.push([stored, next]));
            return Ok(());
        }
        let mut writes = WriteSet::default();
        writes.orders.push([stored, next]);
        writes.write(&self.inner).await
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
        let row = timeline::ActiveModel {
            order_id: Set(order_id.cloned()),
            customer_id: Set(customer_id.map(str::to_owned)),
            kind: Set(note.kind().to_string()),
            detail: Set(detail),
            actor: Set(self.by()),
            at: Set(self.now),
            ..Default::default()
        };
        self.timeline.push((row, data));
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
        self.appended.insert(event::ActiveModel {
            id: Set(new_id_at("evt", self.now)),
            event_type: Set(event_type.to_string()),
            customer_id: Set(customer_id.to_owned()),
            created_at: Set(self.now),
            ..event::ActiveModel::of_data(json!(resource))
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
        let posting_id = new_id_at("po", self.now);
        if let Some(payment_id) = payment_id.filter(|_| currency == Currency::KRW) {
            let sellers = posting
                .lines()
                .filter(|(account, _)| matches!(account, Account::Seller(_)));
            let accounts: BTreeSet<_> = sellers.map(|(account, _)| account.to_string()).collect();
            for account in accounts {
                self.appended.insert(unsettled_posting::ActiveModel {
                    account: Set(account),
                    posting_id: Set(posting_id.clone()),
                    payment_id: Set(payment_id.to_owned()),
                });
            }
        }
        for (account, amount) in posting.lines() {
            self.appended.insert(ledger_entry::ActiveModel {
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

    /// Writes the postings and the other rows so far, for a caller that goes on to read a balance.
    pub(crate) async fn post_now(&mut self) -> Result<(), StoreError> {
        let mut writes = self.take_appended();
        self.appended.jobs = std::mem::take(&mut writes.jobs);
        writes.write(&self.inner).await
    }

    /// Makes sure that `job` runs no later than `at`.
    pub(crate) fn enqueue(&mut self, job: Job, at: Timestamp) {
        self.appended.enqueue(job, at);
    }

    pub(crate) fn enqueue_now(&mut self, job: Job) {
        self.enqueue(job, self.now);
    }

    /// Spares a worker a job that would find nothing to do.
    pub(crate) fn dequeue(&mut self, job: &Job) {
        self.appended.dequeued.push(job.key());
    }

    pub(crate) async fn commit(mut self) -> Result<(), StoreError> {
        let writes = self.take_appended();
        let due = writes.jobs.values().filter(|&&(_, at)| at <= self.now);
        let lanes: Vec<_> = due.map(|(job, _)| job.lane()).collect();
        writes.write(&self.inner).await?;
        self.inner.commit().await?;
        for lane in &lanes {
            self.lane_notifiers.wake(lane);
        }
        Ok(())
    }
}
