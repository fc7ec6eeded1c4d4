//! Gives, changes and takes back access by hand. No money moves.

use std::cmp::Ordering;

use chrono::TimeDelta;
use sea_orm::EntityTrait;

use super::Case;
use crate::domain::access::GrantKind;
use crate::domain::calendar::Timestamp;
use crate::domain::event::EventType;
use crate::domain::grant_history::ChangeKind;
use crate::domain::messages::{Complaint, Failure, SupportAction};
use crate::domain::named_ids::{LearnerId, ProductId};
use crate::flows::{App, Error, catalog};
use crate::steps::gifts::{self, Terms};
use crate::steps::idempotency::Idempotency;
use crate::steps::support::Action;
use crate::steps::{access, lock_learner, subscriptions};
use crate::store::entities::grant;
use crate::store::resources::Entitlement;
use crate::store::{Tx, queries};

const MAX_LESSONS: i32 = 10_000;

/// Gives the entitlement as JSON, which is also what a repeat of the request gets.
pub(crate) async fn give(
    app: &App,
    case: &Case<'_>,
    request: &Idempotency,
    LearnerId(learner_id): LearnerId<'_>,
    ProductId(product_id): ProductId<'_>,
    terms: Terms,
) -> Result<String, Error> {
    let mut tx = app.store.begin(case.actor).await?;
    if let Some(answer) = app.replay(&tx, request).await? {
        return Ok(answer);
    }
    let learner = lock_learner(&tx, learner_id)
        .await?
        .ok_or(Error::NotFound("customer"))?;
    let product = catalog::product(&tx, product_id).await?;
    let draft = terms
        .draft(&app.rules, learner_id, &product, tx.now)
        .map_err(|gift_error| {
            let (field, problem) = gift_error.explained("valid_until");
            Error::invalid(field, problem)
        })?;
    if draft.kind == GrantKind::Enrollment
        && queries::grants(tx.db(), learner_id)
            .await?
            .iter()
            .any(|owned| owned.overlaps(&draft))
    {
        return Err(Error::Conflict(Failure::ExtendInstead));
    }
    let row = gifts::give(&mut tx, &learner, draft, case.reason).await?;
    tx.emit(
        EventType::AccessGranted,
        learner_id,
        Entitlement::new(&row, tx.now),
    );
    let answer = record(
        &mut tx,
        case,
        &row,
        SupportAction::Gave {
            id: row.id.clone(),
            product_id: product.id,
        },
    );
    app.commit_with_answer(tx, request, answer).await
}

/// An earlier end corrects a mistake: it takes back free days, and no others. Safe to repeat.
pub(crate) async fn extend(
    app: &App,
    case: &Case<'_>,
    id: &str,
    until: Timestamp,
) -> Result<Entitlement, Error> {
    let mut tx = app.store.begin(case.actor).await?;
    let mut row = changeable(lock(&tx, id).await?)?;
    let end = row.valid_until.filter(|_| row.kind != GrantKind::Extension);
    let (end, id) = (
        end.ok_or(Error::Conflict(Failure::HasNoEnd))?,
        row.id.clone(),
    );
    let action = match until.cmp(&end) {
        Ordering::Equal => return Ok(Entitlement::new(&row, tx.now)),
        Ordering::Greater => SupportAction::Extended { id, until },
        Ordering::Less => SupportAction::Shortened { id, until },
    };
    let time = earliest_end(&tx, &row, end).await?;
    // A form has no seconds.
    if until + TimeDelta::minutes(1) <= time {
        return Err(Error::invalid("valid_until", Complaint::NotBefore { time }));
    }
    access::add_free_days(&mut tx, &mut row, until.max(time)).await?;
    if until < end {
        access::follow_changes(&mut tx, &row.learner_id).await?;
    }
    let answer = record(&mut tx, case, &row, action);
    tx.commit().await?;
    Ok(answer)
}

/// Without its free days, but never in the past or within a paid extension that has begun, and a
/// subscriber's never before their billing date.
async fn earliest_end(tx: &Tx, row: &grant::Model, end: Timestamp) -> Result<Timestamp, Error> {
    let changes = access::history::of_grants(tx, [&row.id]).await?;
    let added = changes
        .iter()
        .filter(|change| change.kind == ChangeKind::DaysAdded);
    let free: TimeDelta = added
        .filter_map(|change| Some(change.until_after? - change.until_before?))
        .sum();
    let running = subscriptions::running(tx, &row.learner_id, &row.subject).await?;
    let billed = running
        .filter(|_| row.subscription_id.is_some() || row.package)
        .map(|subscription| subscription.renews_at());
    // An earlier period's ticket is not what lasts until the billing date.
    let billed = billed.filter(|&date| date <= end);
    let grants = queries::grants(tx.db(), &row.learner_id).await?;
    let has_begun = |other: &&grant::Model| {
        other.kind == GrantKind::Extension
            && other.rests_on.as_ref() == Some(&row.id)
            && other.revoked_at.is_none()
            && other.valid_from <= tx.now
    };
    let extended = grants
        .iter()
        .filter(has_begun)
        .filter_map(|extension| extension.valid_until)
        .max();
    Ok((end - free)
        .max(extended.unwrap_or(tx.now))
        .max(tx.now)
        .max(billed.unwrap_or(tx.now))
        .min(end))
}

/// Safe to repeat. A subscription ends with its current ticket.
pub(crate) async fn revoke(app: &App, case: &Case<'_>, id: &str) -> Result<Entitlement, Error> {
    let mut tx = app.store.begin(case.actor).await?;
    let row = lock(&tx, id).await?;
    if row.revoked_at.is_some() {
        return Ok(Entitlement::new(&row, tx.now));
    }
    let row = access::end(&mut tx, &changeable(row)?).await?;
    let answer = record(
        &mut tx,
        case,
        &row,
        SupportAction::Revoked { id: row.id.clone() },
    );
    tx.commit().await?;
    Ok(answer)
}

/// Adds `lessons` to a ticket, or removes them. Gives the ticket as JSON.
pub(crate) async fn adjust(
    app: &App,
    case: &Case<'_>,
    request: &Idempotency,
    id: &str,
    lessons: i32,
) -> Result<String, Error> {
    let mut tx = app.store.begin(case.actor).await?;
    if let Some(answer) = app.replay(&tx, request).await? {
        return Ok(answer);
    }
    let mut row = changeable(
        Some(lock(&tx, id).await?)
            .filter(|row| row.kind == GrantKind::Ticket)
            .ok_or(Error::NotFound("ticket"))?,
    )?;
    if row.lessons_left + lessons < 0 {
        return Err(Error::Conflict(Failure::TooFewLessons {
            left: row.lessons_left,
        }));
    }
    // A change first undoes its opposite, so that a mistake leaves no trace in a refund's quote.
    let given = row.lessons_added - row.written_off + lessons;
    row.lessons += given.max(0) - row.lessons_added;
    access::history::change_lessons(&tx, &mut row, ChangeKind::LessonsAdjusted, lessons).await?;
    (row.lessons_added, row.written_off) = (given.max(0), (-given).max(0));
    // Pooling can have given back lessons that were removed.
    let booked = queries::booked_lessons(tx.db(), std::slice::from_ref(&row), tx.now).await?;
    let room = row.lessons - i32::try_from(booked.len()).unwrap_or(0);
    if row.lessons_left > room {
        let surplus = room - row.lessons_left;
        access::history::change_lessons(&tx, &mut row, ChangeKind::LessonsPooled, surplus).await?;
    }
    if row.lessons > MAX_LESSONS {
        return Err(Error::invalid(
            "lessons",
            Complaint::TooManyLessons { most: MAX_LESSONS },
        ));
    }
    access::update(&mut tx, &row).await?;
    access::follow_changes(&mut tx, &row.learner_id).await?;
    let row = queries::grant(tx.db(), id).await?;
    let (id, left) = (row.id.clone(), row.lessons_left);
    let action = match lessons {
        0.. => SupportAction::AddedLessons { id, lessons, left },
        _ => SupportAction::RemovedLessons {
            id,
            lessons: -lessons,
            left,
        },
    };
    let answer = record(&mut tx, case, &row, action);
    app.commit_with_answer(tx, request, answer).await
}

/// Safe to repeat. The booking's ticket is made to last until the lesson.
pub(crate) async fn move_booking(
    app: &App,
    case: &Case<'_>,
    id: &str,
    lesson_at: Timestamp,
) -> Result<Entitlement, Error> {
    let mut tx = app.store.begin(case.actor).await?;
    let mut row = changeable(
        Some(lock(&tx, id).await?)
            .filter(|row| row.kind == GrantKind::Booking)
            .ok_or(Error::NotFound("booking"))?,
    )?;
    if row.lesson_at.replace(lesson_at) == Some(lesson_at) {
        return Ok(Entitlement::new(&row, tx.now));
    }
    if !(tx.now..tx.now + TimeDelta::days(366)).contains(&lesson_at) {
        return Err(Error::invalid("lesson_at", Complaint::NotWithinAYear));
    }
    let end = lesson_at + TimeDelta::days(1);
    for mut ticket in queries::grants(tx.db(), &row.learner_id).await? {
        if (ticket.kind, &ticket.order_id, ticket.revoked_at)
            == (GrantKind::Ticket, &row.order_id, None)
            && ticket.valid_until < Some(end)
        {
            access::add_free_days(&mut tx, &mut ticket, end).await?;
        }
    }
    access::update(&mut tx, &row).await?;
    let answer = record(
        &mut tx,
        case,
        &row,
        SupportAction::MovedBooking {
            id: row.id.clone(),
            to: lesson_at,
        },
    );
    tx.commit().await?;
    Ok(answer)
}

async fn lock(tx: &Tx, id: &str) -> Result<grant::Model, Error> {
    let find = async || {
        grant::Entity::find_by_id(id)
            .one(tx.db())
            .await?
            .ok_or(Error::NotFound("entitlement"))
    };
    lock_learner(tx, &find().await?.learner_id).await?;
    find().await
}

fn changeable(row: grant::Model) -> Result<grant::Model, Error> {
    match (&row.revoked_at, &row.frozen_by) {
        (Some(_), _) => Err(Error::Conflict(Failure::AccessEnded)),
        (_, Some(_)) => Err(Error::Conflict(Failure::RefundPending)),
        _ => Ok(row),
    }
}

fn record(tx: &mut Tx, case: &Case<'_>, row: &grant::Model, action: SupportAction) -> Entitlement {
    Action {
        action,
        customer_id: &row.learner_id,
        order_id: row.order_id.as_ref(),

        reason: case.reason,
    }
    .record(tx);
    Entitlement::new(row, tx.now)
}
