//! Takes lessons from tickets, and gives them back. One that is booked ahead is gone from its ticket
//! at once, and counts as used only from its time.

use super::{history, update};
use crate::domain::access::Obstacle;
use crate::domain::calendar::Timestamp;
use crate::domain::event::EventType;
use crate::domain::grant_history::ChangeKind;
use crate::domain::messages::Note;
use crate::store::entities::{grant, lesson_use};
use crate::store::resources::BookedLesson;
use crate::store::{StoreError, Tx, queries};

/// Writes `ticket`. A `lesson_at` is in the future.
pub(crate) async fn take(
    tx: &mut Tx,
    ticket: &mut grant::Model,
    lesson_id: &str,
    lesson_at: Option<Timestamp>,
) -> Result<(), StoreError> {
    let lesson = lesson_use::Model {
        ticket_id: ticket.id.clone(),
        lesson_id: lesson_id.to_owned(),
        given_back: false,
        lesson_at,
        updated_at: tx.now,
        updated_by: tx.by(),
    };
    history::change_lesson(tx, ticket, &lesson, -1).await?;
    if !tx.insert_new(lesson.clone()).await? {
        tx.update(&lesson).await?;
    }
    announce(tx, ticket, lesson);
    tx.update(ticket).await
}

/// Writes `ticket`, which `lesson` was taken from.
pub(crate) async fn give_back(
    tx: &mut Tx,
    ticket: &mut grant::Model,
    lesson: lesson_use::Model,
) -> Result<(), StoreError> {
    let lesson = lesson_use::Model {
        given_back: true,
        updated_at: tx.now,
        updated_by: tx.by(),
        ..lesson
    };
    let taker = if lesson.lesson_at > Some(tx.now) {
        Some(ticket.id.clone())
    } else {
        let owned = queries::grants(tx.db(), &ticket.learner_id).await?;
        let usage = history::usage(tx, &owned).await?;
        usage.takes_lesson_back(&ticket.id).map(str::to_owned)
    };
    history::change_lesson(tx, ticket, &lesson, taker.is_some().into()).await?;
    if let Some(id) = taker.filter(|id| *id != ticket.id) {
        let mut other = queries::grant(tx.db(), &id).await?;
        history::change_lessons(tx, ticket, ChangeKind::LessonsPooled, -1).await?;
        history::change_lessons(tx, &mut other, ChangeKind::LessonsPooled, 1).await?;
        update(tx, &other).await?;
    }
    tx.update(&lesson).await?;
    announce(tx, ticket, lesson);
    tx.update(ticket).await
}

/// Cancels the ticket's last bookings until it has `needed` lessons left.
pub(crate) async fn free_up(
    tx: &mut Tx,
    ticket: &mut grant::Model,
    needed: i32,
) -> Result<(), StoreError> {
    let mut booked = queries::booked_lessons(tx.db(), std::slice::from_ref(ticket), tx.now).await?;
    while let Some(last) = booked.pop().filter(|_| ticket.lessons_left < needed) {
        give_back(tx, ticket, last).await?;
    }
    Ok(())
}

/// Cancels each booking whose ticket, among the learner's `grants`, can no longer be used at its time.
pub(super) async fn cancel_uncovered(
    tx: &mut Tx,
    learner_id: &str,
    grants: &mut [grant::Model],
) -> Result<(), StoreError> {
    let booked = queries::booked_lessons(tx.db(), grants, tx.now).await?;
    if booked.is_empty() {
        return Ok(());
    }
    let holds = queries::holds(tx.db(), learner_id).await?;
    for lesson in booked {
        let ticket = (grants.iter_mut().find(|grant| grant.id == lesson.ticket_id))
            .ok_or(StoreError::Missing("grant"))?;
        let obstacle = lesson.lesson_at.and_then(|at| ticket.obstacle(at, &holds));
        if obstacle.is_some_and(|obstacle| obstacle != Obstacle::NoLessonsLeft) {
            give_back(tx, ticket, lesson).await?;
        }
    }
    Ok(())
}

fn announce(tx: &mut Tx, ticket: &grant::Model, lesson: lesson_use::Model) {
    let booking = BookedLesson::new(&lesson, ticket);
    let (lesson_id, ticket_id, left) = (lesson.lesson_id, lesson.ticket_id, ticket.lessons_left);
    let note = match (
        lesson.lesson_at.filter(|&at| tx.now < at),
        lesson.given_back,
    ) {
        (None, false) => Note::LessonUsed {
            lesson_id,
            ticket_id,
            left,
        },
        (None, true) => Note::LessonGivenBack {
            lesson_id,
            ticket_id,
            left,
        },
        (Some(at), false) => {
            tx.emit(EventType::LessonBooked, &ticket.learner_id, booking);
            Note::LessonBooked {
                lesson_id,
                at,
                ticket_id,
                left,
            }
        }
        (Some(at), true) => {
            tx.emit(EventType::LessonCanceled, &ticket.learner_id, booking);
            Note::LessonCanceled {
                lesson_id,
                at,
                ticket_id,
                left,
            }
        }
    };
    if let Some(order_id) = &ticket.order_id {
        tx.note(order_id, &note);
    }
}
