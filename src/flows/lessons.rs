//! Records what a learner has used: a ticket's lessons, and a course's progress.

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter};

use super::{App, Error};
use crate::domain::access::GrantKind;
use crate::domain::actor::Actor;
use crate::domain::calendar::Timestamp;
use crate::domain::grant_history::ChangeKind;
use crate::domain::messages::{Failure, Note};
use crate::domain::named_ids::{LearnerId, LessonId, ProductId};
use crate::steps::access::{self, history};
use crate::steps::lock_learner;
use crate::store::entities::grant::Standing;
use crate::store::entities::{grant, lesson_use};
use crate::store::resources::{Enrollment, Ticket};
use crate::store::{Tx, queries};

/// Makes `lesson_id` count against the ticket, or not. Repeating either changes nothing.
pub(crate) async fn set_used(
    app: &App,
    actor: &Actor,
    ticket_id: &str,
    LessonId(lesson_id): LessonId<'_>,
    used: bool,
) -> Result<Ticket, Error> {
    let learner_id = ticket(app.store.reader(), ticket_id).await?.learner_id;
    let mut tx = app.store.begin(actor).await?;
    lock_learner(&tx, &learner_id).await?;
    let mut ticket = ticket(tx.db(), ticket_id).await?;
    let earlier = lesson_use::Entity::find_by_id((ticket_id.to_owned(), lesson_id.to_owned()))
        .one(tx.db())
        .await?;
    if earlier.as_ref().is_some_and(|earlier| !earlier.given_back) == used {
        return Ok(Ticket::new(&ticket, tx.now));
    }
    if used {
        check_usable(&ticket, tx.now)?;
        check_not_taken(&tx, &ticket, lesson_id).await?;
    }
    if used {
        history::change_lessons(
            &tx,
            &mut ticket,
            ChangeKind::LessonUsed,
            -1,
            Some(lesson_id),
        )
        .await?;
    } else {
        give_back(&mut tx, &mut ticket, lesson_id).await?;
    }
    tx.update(&ticket).await?;
    let row = lesson_use::Model {
        ticket_id: ticket_id.to_owned(),
        lesson_id: lesson_id.to_owned(),
        given_back: !used,
        updated_at: tx.now,
        updated_by: tx.by(),
    };
    match earlier {
        Some(_) => tx.update(&row).await?,
        None => tx.insert([row]).await?,
    }
    if let Some(order_id) = &ticket.order_id {
        let (lesson_id, ticket_id, left) =
            (lesson_id.to_owned(), ticket.id.clone(), ticket.lessons_left);
        let note = if used {
            Note::LessonUsed {
                lesson_id,
                ticket_id,
                left,
            }
        } else {
            Note::LessonGivenBack {
                lesson_id,
                ticket_id,
                left,
            }
        };
        tx.note(order_id, &note);
    }
    let answer = Ticket::new(&ticket, tx.now);
    tx.commit().await?;
    Ok(answer)
}

/// The caller writes `ticket`.
async fn give_back(tx: &mut Tx, ticket: &mut grant::Model, lesson_id: &str) -> Result<(), Error> {
    let owned = queries::grants(tx.db(), &ticket.learner_id).await?;
    let usage = history::usage(tx, &owned).await?;
    let taker = usage.takes_lesson_back(&ticket.id);
    history::change_lessons(
        tx,
        ticket,
        ChangeKind::LessonGivenBack,
        taker.is_some().into(),
        Some(lesson_id),
    )
    .await?;
    if let Some(id) = taker.filter(|&id| id != ticket.id) {
        let mut other = queries::grant(tx.db(), id).await?;
        history::change_lessons(tx, ticket, ChangeKind::LessonsPooled, -1, None).await?;
        history::change_lessons(tx, &mut other, ChangeKind::LessonsPooled, 1, None).await?;
        access::update(tx, &other).await?;
    }
    Ok(())
}

/// Sets the progress of the learner's latest enrollment in `product_id`.
pub(crate) async fn set_progress(
    app: &App,
    actor: &Actor,
    LearnerId(learner_id): LearnerId<'_>,
    ProductId(product_id): ProductId<'_>,
    percent: u8,
) -> Result<Enrollment, Error> {
    let mut tx = app.store.begin(actor).await?;
    lock_learner(&tx, learner_id).await?;
    let mut owned = queries::grants(tx.db(), learner_id).await?.into_iter();
    let mut enrollment = owned
        .rfind(|grant| {
            grant.kind == GrantKind::Enrollment
                && grant.product_id == product_id
                && grant.revoked_at.is_none()
        })
        .ok_or(Error::NotFound("enrollment"))?;
    if enrollment.progress != i32::from(percent) {
        if enrollment.frozen_by.is_some() {
            return Err(Error::Conflict(Failure::EnrollmentFrozen));
        }
        history::set_progress(&tx, &mut enrollment, percent).await?;
        tx.update(&enrollment).await?;
        if let Some(order_id) = &enrollment.order_id {
            tx.note(
                order_id,
                &Note::Progress {
                    percent,
                    product_id: product_id.to_owned(),
                },
            );
        }
    }
    let answer = Enrollment::new(&enrollment, tx.now);
    tx.commit().await?;
    Ok(answer)
}

async fn ticket(db: &impl ConnectionTrait, id: &str) -> Result<grant::Model, Error> {
    let found = grant::Entity::find_by_id(id).filter(grant::Column::Kind.eq(GrantKind::Ticket));
    found.one(db).await?.ok_or(Error::NotFound("ticket"))
}

fn check_usable(ticket: &grant::Model, now: Timestamp) -> Result<(), Error> {
    Err(Error::Conflict(match ticket.standing(now) {
        Standing::Revoked => Failure::TicketRevoked,
        Standing::Upcoming => Failure::TicketUpcoming,
        Standing::Expired => Failure::TicketExpired,
        Standing::Active if ticket.frozen_by.is_some() => Failure::TicketFrozen,
        Standing::Active if ticket.lessons_left == 0 => Failure::TooFewLessons { left: 0 },
        Standing::Active => return Ok(()),
    }))
}

/// Refuses a lesson that another ticket of the subject, for some of the same days, has paid for.
async fn check_not_taken(tx: &Tx, ticket: &grant::Model, lesson_id: &str) -> Result<(), Error> {
    let owned = queries::grants(tx.db(), &ticket.learner_id).await?;
    let beside = owned.iter().filter(|other| {
        other.id != ticket.id && other.subject == ticket.subject && other.shares_days_with(ticket)
    });
    let taken = lesson_use::Entity::find()
        .filter(lesson_use::Column::TicketId.is_in(beside.map(|other| &other.id)))
        .filter(lesson_use::Column::LessonId.eq(lesson_id))
        .filter(lesson_use::Column::GivenBack.eq(false));
    match taken.one(tx.db()).await? {
        Some(row) => Err(Error::Conflict(Failure::LessonAlreadyTaken {
            ticket_id: row.ticket_id,
        })),
        None => Ok(()),
    }
}
