//! The cut-over: revokes an old system's schedules, and only then starts our own billing.
//!
//! A customer's subscriptions move together, since they may share a card. None changes until the
//! gateway shows that the old schedules are gone. A job finishes a customer whom a run has left between the two.

use std::collections::BTreeSet;

use chrono::TimeDelta;
use futures_util::future::join_all;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};

use super::old_schedules::OldSchedules;
use super::{Batch, Moved, billed};
use crate::domain::access::SubscriptionStatus;
use crate::domain::actor::Actor;
use crate::domain::calendar::{Timestamp, day_of, months_after};
use crate::domain::event::EventType;
use crate::domain::language::Phrase;
use crate::domain::messages::{Failure, Note};
use crate::flows::subscriptions::schedule;
use crate::flows::{App, Error, Next, Progress};
use crate::gateways::capabilities::{self, Schedules};
use crate::gateways::{Schedule, ScheduleState};
use crate::steps::{lock_learner, orders, subscriptions};
use crate::store::entities::subscription::{Column, Model};
use crate::store::entities::{order, payment_method};
use crate::store::job::Job;
use crate::store::{Tx, marks, queries};

const CUSTOMERS_AT_ONCE: usize = 8;
/// An old system's charge this shortly before a period's end is taken to be for the next period.
const CHARGED_EARLY: TimeDelta = TimeDelta::days(7);
const LOOK_AROUND: TimeDelta = TimeDelta::days(400);
const FINISH_AFTER: TimeDelta = TimeDelta::minutes(10);

/// With `overdue`, a subscription whose paid period is over is charged at once.
pub(crate) async fn activate(
    app: &App,
    batch: &Batch,
    overdue: bool,
    progress: &dyn Progress,
) -> Result<Moved, Error> {
    batch.check(app).await?;
    let db = app.store.reader();
    let waiting = billed(true, &batch.customers)
        .order_by_asc(Column::CustomerId)
        .all(db)
        .await?;
    let old = old_schedules(app, &waiting).await?;

    let customers: Vec<_> = waiting
        .chunk_by(|one, next| one.customer_id == next.customer_id)
        .collect();
    let mut room = batch.limit.unwrap_or(usize::MAX).min(customers.len());
    let mut moved = Moved::default();
    progress.begin("activating", room.try_into().unwrap_or(0));
    let mut customers = customers.into_iter();
    // Those who are held back take no room, or they would fill every later batch.
    while let round = customers
        .by_ref()
        .take(room.min(CUSTOMERS_AT_ONCE))
        .collect::<Vec<_>>()
        && !round.is_empty()
    {
        let results = join_all(
            round
                .iter()
                .map(|theirs| take_over(app, &old, theirs, overdue)),
        )
        .await;
        for (theirs, result) in round.into_iter().zip(results) {
            match result {
                Ok(()) => {
                    (moved.done, room) = (moved.done + theirs.len(), room - 1);
                    progress.step();
                }
                Err(Error::Conflict(why)) => {
                    // Whoever is reported as held back must not be taken over behind the operator's back.
                    let mut tx = app.store.begin(&Actor::CommandLine).await?;
                    forget_begun(&mut tx, theirs).await?;
                    tx.commit().await?;
                    moved.left += theirs.len();
                    progress.say(format!(
                        "{}: {}",
                        theirs.first().map_or("", |first| &first.customer_id),
                        why.in_english()
                    ));
                }
                Err(error) => return Err(error),
            }
        }
    }
    Ok(moved)
}

/// The job of a customer whose old schedules may be gone since `begun_at`. It charges a period that
/// has just run out. Later the old system may have, so that is left to a person.
pub(crate) async fn finish(
    app: &App,
    customer_id: &str,
    begun_at: Timestamp,
) -> Result<Next, Error> {
    let db = app.store.reader();
    let theirs = billed(true, &[customer_id.to_owned()]).all(db).await?;
    if marks::is_set(db, marks::ACTIVATING, customer_id).await? && !theirs.is_empty() {
        let overdue = app.store.now() < begun_at + FINISH_AFTER * 3;
        take_over(app, &old_schedules(app, &theirs).await?, &theirs, overdue).await?;
    }
    Ok(Next::Done)
}

/// Leaves [`finish`] nothing to do for the customers of `subscriptions`.
pub(super) async fn forget_begun(tx: &mut Tx, subscriptions: &[Model]) -> Result<(), Error> {
    for Model { customer_id, .. } in subscriptions {
        marks::clear(tx, marks::ACTIVATING, customer_id).await?;
        tx.dequeue(&Job::Activate {
            customer_id: customer_id.clone(),
            begun_at: tx.now,
        });
    }
    Ok(())
}

async fn old_schedules<'a>(app: &'a App, waiting: &[Model]) -> Result<OldSchedules<'a>, Error> {
    let (now, ends) = (
        app.store.now(),
        waiting
            .iter()
            .map(|subscription| subscription.current_period_end),
    );
    let first = ends.clone().fold(now, Ord::min).max(now - LOOK_AROUND);
    let last = ends.fold(now, Ord::max);
    let only_listed = capabilities::all_that(|can| can.schedules == Schedules::OnlyListed);
    let v1_card = payment_method::Entity::find()
        .filter(payment_method::Column::Gateway.is_in(only_listed))
        .one(app.store.reader())
        .await?;
    OldSchedules::read(
        app,
        first - CHARGED_EARLY..last + LOOK_AROUND,
        v1_card.is_some() && !waiting.is_empty(),
    )
    .await
}

async fn take_over(
    app: &App,
    old: &OldSchedules<'_>,
    theirs: &[Model],
    overdue: bool,
) -> Result<(), Error> {
    let now = app.store.now();
    let lapsed = |subscription: &&Model| {
        let pause_is_over = subscription.paused_until.is_some_and(|until| until <= now);
        (subscription.status == SubscriptionStatus::Active || pause_is_over)
            && !subscription.cancel_at_period_end
            && subscription.current_period_end <= now
    };
    if let Some(lapsed) = theirs.iter().find(lapsed).filter(|_| !overdue) {
        return Err(Error::Conflict(Failure::PaidPeriodOver {
            product_id: lapsed.product.id.clone(),
        }));
    }
    let mut cards = Vec::new();
    // All of them: a schedule can have stayed on a key that a later file has replaced.
    let saved = payment_method::Entity::find().filter(
        payment_method::Column::CustomerId.is_in(theirs.first().map(|first| &first.customer_id)),
    );
    for card in saved.all(app.store.reader()).await? {
        if card.sealed_key.is_some() {
            let schedules = old.on(&card).await?;
            check_not_charged(theirs, &card, &schedules)?;
            cards.push((card, schedules));
        }
    }
    let mut waiting: Vec<_> = cards.iter().flat_map(|(_, schedules)| schedules).collect();
    waiting.retain(|schedule| schedule.state == ScheduleState::Waiting);
    check_all_are_theirs(theirs, &waiting)?;
    if let Some(first) = theirs.first().filter(|_| !waiting.is_empty()) {
        let mut tx = app.store.begin(&Actor::CommandLine).await?;
        marks::set(&tx, marks::ACTIVATING, vec![&first.customer_id]).await?;
        tx.enqueue(
            Job::Activate {
                customer_id: first.customer_id.clone(),
                begun_at: tx.now,
            },
            tx.now + FINISH_AFTER,
        );
        for schedule in &waiting {
            let note = Note::RevokingOldSchedule {
                payment_id: schedule.payment_id.clone(),
                day: day_of(schedule.at),
            };
            tx.note_about(Some(&first.customer_id), None, &note);
        }
        tx.commit().await?;
    }
    for (card, schedules) in &cards {
        old.revoke(card, schedules).await?;
        let afterwards = old.on(card).await?;
        check_not_charged(theirs, card, &afterwards)?;
        if let Some(waiting) = afterwards
            .iter()
            .find(|schedule| schedule.state == ScheduleState::Waiting)
        {
            return Err(Error::Conflict(Failure::OldScheduleRemains {
                payment_id: waiting.payment_id.clone(),
            }));
        }
    }
    start_billing(app, theirs).await
}

/// Each schedule must be for a period of its own of one of `theirs`, or revoking it would end a
/// charge that nothing here takes over.
fn check_all_are_theirs(theirs: &[Model], waiting: &[&Schedule]) -> Result<(), Error> {
    let mut taken = BTreeSet::new();
    for schedule in waiting {
        let same_price = theirs
            .iter()
            .filter(|subscription| schedule.amount == Some(subscription.product.price));
        let mut periods = same_price.filter_map(|subscription| {
            Some((&subscription.id, period_of(subscription, schedule)?))
        });
        if !periods.any(|period| taken.insert(period)) {
            return Err(Error::Conflict(Failure::OtherSchedule {
                payment_id: schedule.payment_id.clone(),
                day: day_of(schedule.at),
            }));
        }
    }
    Ok(())
}

/// Which of its coming periods `schedule` would pay for, counted from 0. Only an active
/// subscription has a billing day to go by.
fn period_of(subscription: &Model, schedule: &Schedule) -> Option<u32> {
    let months = u32::from(subscription.product.interval_months.max(1));
    let dates = (0..).map_while(|period| {
        Some((
            period,
            months_after(subscription.renews_at(), period * months)?,
        ))
    });
    let (period, date) = dates
        .take_while(|&(_, date)| date - CHARGED_EARLY <= schedule.at)
        .last()?;
    (subscription.status != SubscriptionStatus::Active || schedule.at <= date + CHARGED_EARLY)
        .then_some(period)
}

fn check_not_charged(
    theirs: &[Model],
    card: &payment_method::Model,
    schedules: &[Schedule],
) -> Result<(), Error> {
    let replaced = theirs
        .iter()
        .all(|subscription| subscription.payment_method_id != card.id);
    let on_card = theirs.iter().filter(|subscription| {
        (replaced || subscription.payment_method_id == card.id) && !subscription.status.has_ended()
    });
    let since = on_card
        .map(|subscription| subscription.current_period_end - CHARGED_EARLY)
        .min();
    match schedules.iter().find(|schedule| {
        schedule.state == ScheduleState::Started && since.is_some_and(|since| since <= schedule.at)
    }) {
        Some(charge) => Err(Error::Conflict(Failure::OldSystemCharged {
            payment_id: charge.payment_id.clone(),
            day: day_of(charge.at),
        })),
        None => Ok(()),
    }
}

async fn start_billing(app: &App, theirs: &[Model]) -> Result<(), Error> {
    let mut tx = app.store.begin(&Actor::CommandLine).await?;
    for id in theirs
        .iter()
        .map(|subscription| &subscription.learner_id)
        .collect::<BTreeSet<_>>()
    {
        lock_learner(&tx, id).await?;
    }
    for checked in theirs {
        let mut subscription = queries::subscription(tx.db(), &checked.id).await?;
        if subscription != *checked {
            return Err(Error::Conflict(Failure::ChangedMeanwhile));
        }
        subscription.billed_externally = false;
        // A whole price buys a whole period, so an overdue one starts today.
        if subscription
            .renewal()
            .next_due()
            .is_some_and(|_| subscription.renews_at() <= tx.now)
        {
            subscription.restart_period(tx.now);
        }
        subscriptions::save_change(
            &mut tx,
            &mut subscription,
            EventType::SubscriptionUpdated,
            None,
        )
        .await?;
        tx.note_about(
            Some(&subscription.customer_id),
            None,
            &Note::BillingActivated {
                id: subscription.id.clone(),
            },
        );
    }
    forget_begun(&mut tx, theirs).await?;
    let renewals = orders::still_open(
        &tx,
        order::Column::SubscriptionId.is_in(theirs.iter().map(|subscription| &subscription.id)),
    )
    .await?;
    tx.commit().await?;
    // No server need be running. If this fails, the job that was just committed books it.
    for renewal in renewals.iter().filter(|renewal| renewal.by_schedule) {
        if let Some(api) = renewal.gateway {
            schedule::align(app, &renewal.id, api).await.ok();
        }
    }
    Ok(())
}
