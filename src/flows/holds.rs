//! Places and ends holds.

use chrono::{SubsecRound, TimeDelta};
use sea_orm::EntityTrait;

use super::subscriptions::check_not_charging;
use super::{App, Error, Next};
use crate::domain::access::GrantKind;
use crate::domain::actor::Actor;
use crate::domain::calendar::{Timestamp, day_of, months_after};
use crate::domain::event::EventType;
use crate::domain::hold::{Hold, HoldStatus};
use crate::domain::ids::new_id;
use crate::domain::messages::{Complaint, ErrorCode, Failure, Note, SupportAction};
use crate::steps::access::{self, holds};
use crate::steps::idempotency::Idempotency;
use crate::steps::support::Action;
use crate::steps::{lock_learner, subscriptions};
use crate::store::entities::{customer, grant, hold, subscription};
use crate::store::job::Job;
use crate::store::{Tx, queries, resources};

const A_YEAR: TimeDelta = TimeDelta::days(366);

pub(crate) struct NewHold {
    pub learner_id: String,
    pub subject: String,
    pub from: Option<Timestamp>,
    pub until: Timestamp,
    /// With one it is support's, which `hold_days` does not limit.
    pub reason: Option<String>,
}

/// Gives the hold as JSON, which is also what a repeat of the request gets.
pub(crate) async fn place(
    app: &App,
    actor: &Actor,
    request: &Idempotency,
    new: NewHold,
) -> Result<String, Error> {
    let mut tx = app.store.begin(actor).await?;
    if let Some(answer) = app.replay(&tx, request).await? {
        return Ok(answer);
    }
    let unknown = || {
        Error::unusable(
            ErrorCode::UnknownCustomer,
            "learner_id",
            "names no customer",
        )
    };
    let learner = lock_learner(&tx, &new.learner_id)
        .await?
        .ok_or_else(unknown)?;
    let span = span(&new, tx.now)?;
    let allowance = check(&tx, &new, span).await?;
    let mut hold = hold::Model {
        id: new_id("hd"),
        learner_id: new.learner_id,
        subject: new.subject,
        held_from: span.from,
        held_until: span.until,
        announced: HoldStatus::Scheduled,
        allowance,
        reason: new.reason,
        created_at: tx.now,
        created_by: tx.by(),
    };
    tx.insert([hold.clone()]).await?;
    let held_until = learner.held_until.max(Some(span.until));
    tx.update(&customer::Model {
        held_until,
        ..learner
    })
    .await?;
    record(&mut tx, &hold);
    if let Next::At(at) = announce(&mut tx, &mut hold).await? {
        tx.enqueue(
            Job::Hold {
                id: hold.id.clone(),
            },
            at,
        );
    }
    holds::place(&mut tx, &hold).await?;
    let answer = resources::Hold::new(&hold, tx.now);
    app.commit_with_answer(tx, request, answer).await
}

/// Safe to repeat. Its unused days are taken back.
pub(crate) async fn end(app: &App, actor: &Actor, id: &str) -> Result<(), Error> {
    let (mut tx, mut hold) = lock(app, actor, id).await?;
    if hold.span().is_over(tx.now) {
        return Ok(());
    }
    check_nothing_pending(
        &tx,
        &holds::movable(&tx, &hold.learner_id, &hold.subject).await?,
    )?;
    holds::end(&mut tx, &mut hold).await?;
    access::follow_changes(&mut tx, &hold.learner_id).await?;
    Ok(tx.commit().await?)
}

/// The job that tells of a hold's start and end.
pub(crate) async fn follow(app: &App, id: &str) -> Result<Next, Error> {
    let (mut tx, mut hold) = lock(app, &Actor::System, id).await?;
    let next = announce(&mut tx, &mut hold).await?;
    tx.commit().await?;
    Ok(next)
}

pub(crate) async fn find(app: &App, id: &str) -> Result<hold::Model, Error> {
    let found = hold::Entity::find_by_id(id).one(app.store.reader()).await?;
    found.ok_or(Error::NotFound("hold"))
}

async fn lock(app: &App, actor: &Actor, id: &str) -> Result<(Tx, hold::Model), Error> {
    let learner_id = find(app, id).await?.learner_id;
    let tx = app.store.begin(actor).await?;
    lock_learner(&tx, &learner_id).await?;
    let hold = hold::Entity::find_by_id(id).one(tx.db()).await?;
    Ok((tx, hold.ok_or(Error::NotFound("hold"))?))
}

/// An earlier time of today means now.
fn span(new: &NewHold, now: Timestamp) -> Result<Hold, Error> {
    let from = new.from.unwrap_or(now);
    if day_of(from) < day_of(now) || from > now + A_YEAR {
        return Err(Error::invalid("from", Complaint::NotWithinAYear));
    }
    let span = Hold {
        from: from.max(now).trunc_subsecs(0),
        until: new.until,
    };
    if span.days() < TimeDelta::days(1) {
        return Err(Error::invalid("until", Complaint::NotAfterAHoldsStart));
    } else if span.days() > A_YEAR {
        return Err(Error::invalid("until", Complaint::NotAHoldsEnd));
    }
    Ok(span)
}

/// Refuses a hold that cannot be placed. For a buyer's own, gives the purchase whose days it uses up.
async fn check(tx: &Tx, new: &NewHold, span: Hold) -> Result<Option<String>, Error> {
    if let Some(hold) = holds::unfinished(tx, &new.learner_id, &new.subject).await? {
        return Err(Error::Conflict(Failure::HeldAlready { id: hold.id }));
    }
    let mut grants = holds::movable(tx, &new.learner_id, &new.subject).await?;
    check_nothing_pending(tx, &grants)?;
    grants.retain(|grant| Some(span.from) < grant.valid_until && grant.valid_from < span.until);
    let running = subscriptions::running(tx, &new.learner_id, &new.subject).await?;
    let renewing = running
        .as_ref()
        .filter(|own| own.renewal().next_charge().is_some());
    if let Some(subscription) = &running {
        if subscription.billed_externally {
            return Err(Error::Conflict(Failure::BilledExternally));
        }
        check_not_charging(tx, &subscription.id).await?;
    }
    if grants.is_empty() && renewing.is_none() {
        return Err(Error::Conflict(Failure::NothingToHold));
    }
    if new.reason.is_some() {
        return Ok(None);
    }
    match best_allowance(
        tx,
        &new.learner_id,
        allowances(&grants, renewing, span.from),
    )
    .await?
    {
        (left, purchase) if span.days().num_days() <= left => Ok(Some(purchase)),
        (left, _) => Err(Error::Conflict(Failure::OverHoldDays { left })),
    }
}

/// The most days that a buyer's hold which starts now could have.
pub(crate) async fn days_left(app: &App, learner_id: &str, subject: &str) -> Result<i64, Error> {
    let tx = app.store.begin(&Actor::Buyer).await?;
    let mut grants = holds::movable(&tx, learner_id, subject).await?;
    grants.retain(|grant| Some(tx.now) < grant.valid_until);
    Ok(
        best_allowance(&tx, learner_id, allowances(&grants, None, tx.now))
            .await?
            .0,
    )
}

/// The most days that any of the purchases has left, and which that is.
async fn best_allowance(
    tx: &Tx,
    learner_id: &str,
    purchases: Vec<(String, i32)>,
) -> Result<(i64, String), Error> {
    let earlier = queries::holds(tx.db(), learner_id).await?;
    let days_left = |(purchase, days): (String, i32)| {
        let own = (earlier.iter()).filter(|hold| hold.allowance.as_ref() == Some(&purchase));
        let taken: i64 = own.map(|hold| hold.span().days().num_days()).sum();
        ((i64::from(days) - taken).max(0), purchase)
    };
    Ok(purchases
        .into_iter()
        .map(days_left)
        .max()
        .unwrap_or_default())
}

/// The purchases among the `grants` that a hold meets, each with its `hold_days`. If one is a
/// subscription or a package, only the first of those counts: a pack must not buy the right to hold it.
fn allowances(
    grants: &[grant::Model],
    renewing: Option<&subscription::Model>,
    from: Timestamp,
) -> Vec<(String, i32)> {
    let passes = || (grants.iter()).filter(|grant| grant.kind != GrantKind::Extension);
    let allowance = |grant: &grant::Model| (holds::purchase(grant), grant.hold_days);
    let mains = || passes().filter(|grant| grant.package || grant.period.is_some());
    if let Some(running) = mains().rfind(|grant| grant.valid_from <= from) {
        return vec![allowance(running)];
    }
    if let Some(subscription) = renewing.filter(|own| own.renews_at() <= from) {
        let next = subscription.renewal().next_terms().filter(|(plan, _)| {
            Some(from) < months_after(subscription.renews_at(), plan.interval_months.into())
        });
        let period = format!("{}:{}", subscription.id, subscription.periods_paid + 1);
        return vec![(period, next.map_or(0, |(plan, _)| plan.hold_days.into()))];
    }
    match mains().next() {
        Some(coming) => vec![allowance(coming)],
        None => passes().map(allowance).collect(),
    }
}

/// An extension that is being refunded has been taken off its ticket, and may be put back as it was.
fn check_nothing_pending(tx: &Tx, grants: &[grant::Model]) -> Result<(), Error> {
    let is_pending = |grant: &grant::Model| {
        grant.kind == GrantKind::Extension
            && grant.frozen_by.is_some()
            && Some(tx.now) < grant.valid_until
    };
    if grants.iter().any(is_pending) {
        return Err(Error::Conflict(Failure::RefundPending));
    }
    Ok(())
}

fn record(tx: &mut Tx, hold: &hold::Model) {
    let resource = resources::Hold::new(hold, tx.now);
    tx.emit(EventType::HoldCreated, &hold.learner_id, resource);
    let (id, subject) = (hold.id.clone(), hold.subject.clone());
    let (from, days) = (hold.held_from, hold.span().days().num_days());
    match &hold.reason {
        Some(reason) => Action {
            action: SupportAction::Held {
                id,
                subject,
                from,
                days,
            },
            customer_id: &hold.learner_id,
            order_id: None,
            reason,
        }
        .record(tx),
        None => tx.note_about(
            Some(&hold.learner_id),
            None,
            &Note::HoldPlaced {
                id,
                subject,
                from,
                days,
            },
        ),
    }
}

/// Emits the events that are due, and says when the next is.
async fn announce(tx: &mut Tx, hold: &mut hold::Model) -> Result<Next, Error> {
    holds::announce(tx, hold).await?;
    Ok(match hold.span().status(tx.now) {
        HoldStatus::Scheduled => Next::At(hold.held_from),
        HoldStatus::Active => Next::At(hold.held_until),
        HoldStatus::Ended | HoldStatus::Canceled => Next::Done,
    })
}
