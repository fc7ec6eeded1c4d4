//! Which ticket a lesson is taken from, and whether a learner may use something.

use std::collections::BTreeSet;

use chrono::TimeDelta;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use super::{App, Error, Next, cards};
use crate::domain::access::{GrantKind, Obstacle};
use crate::domain::actor::Actor;
use crate::domain::calendar::Timestamp;
use crate::domain::messages::Failure;
use crate::domain::named_ids::LessonId;
use crate::steps::access::{self, carry_over, lessons};
use crate::steps::lock_learner;
use crate::store::entities::{grant, hold, lesson_use};
use crate::store::resources::Ticket;
use crate::store::{Tx, queries};

/// A lesson that began at most this long ago is taken now.
const JUST_BEGUN: TimeDelta = TimeDelta::hours(1);

/// The tickets that a request is about.
#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    Ticket(&'a str),
    Subject {
        learner_id: &'a str,
        subject: &'a str,
    },
}

impl Source<'_> {
    fn includes(self, grant: &grant::Model) -> bool {
        grant.kind == GrantKind::Ticket
            && match self {
                Self::Ticket(id) => grant.id == id,
                Self::Subject { subject, .. } => grant.subject == subject,
            }
    }

    /// Begins a transaction with the learner locked, and gives their id.
    async fn lock(self, app: &App, actor: &Actor) -> Result<(Tx, String), Error> {
        let learner_id = match self {
            Self::Subject { learner_id, .. } => learner_id.to_owned(),
            Self::Ticket(id) => {
                let found = grant::Entity::find_by_id(id)
                    .one(app.store.reader())
                    .await?;
                let ticket = found.filter(|grant| self.includes(grant));
                ticket.ok_or(Error::NotFound("ticket"))?.learner_id
            }
        };
        let tx = app.store.begin(actor).await?;
        lock_learner(&tx, &learner_id)
            .await?
            .ok_or(Error::NotFound("customer"))?;
        Ok((tx, learner_id))
    }
}

/// Takes the lesson now, or books it for `lesson_at`. A repeat changes nothing, except that another
/// `lesson_at` moves a lesson that is still to come.
pub(crate) async fn take(
    app: &App,
    actor: &Actor,
    source: Source<'_>,
    LessonId(lesson_id): LessonId<'_>,
    lesson_at: Option<Timestamp>,
) -> Result<Ticket, Error> {
    let (mut tx, learner_id) = source.lock(app, actor).await?;
    let mut grants = queries::grants(tx.db(), &learner_id).await?;
    let mut taken = taken(&tx, &grants, lesson_id).await?;
    if let Some((ticket, lesson)) = remove_own(source, &mut grants, &mut taken) {
        if lesson.lesson_at <= Some(tx.now) || lesson_at.is_none() || lesson_at == lesson.lesson_at
        {
            return Ok(Ticket::new(ticket, tx.now));
        }
        lessons::give_back(&mut tx, ticket, lesson).await?;
    }
    if lesson_at.is_some_and(|at| at < tx.now - JUST_BEGUN) {
        let problem =
            "is in the past; leave it out to take the lesson from a ticket that is valid now";
        return Err(Error::invalid("lesson_at", problem));
    }
    let lesson_at = lesson_at.filter(|&at| tx.now < at);
    let holds = queries::holds(tx.db(), &learner_id).await?;
    let tickets = grants.iter().filter(|grant| source.includes(grant));
    let mut ticket = first_to_end(tickets, lesson_at.unwrap_or(tx.now), &holds, true)
        .map_err(|obstacle| match (obstacle, lesson_at) {
            (Obstacle::Upcoming | Obstacle::Expired, Some(time)) => Failure::NoTicketThen { time },
            _ => refusal(obstacle),
        })
        .map_err(Error::Conflict)?
        .clone();
    // Another ticket of the subject, for some of the same days, has paid for it.
    let has_it = |other: &&grant::Model| {
        other.subject == ticket.subject
            && other.shares_days_with(&ticket)
            && taken.iter().any(|lesson| lesson.ticket_id == other.id)
    };
    if let Some(other) = grants.iter().find(has_it) {
        let ticket_id = other.id.clone();
        return Err(Error::Conflict(Failure::LessonAlreadyTaken { ticket_id }));
    }
    lessons::take(&mut tx, &mut ticket, lesson_id, lesson_at).await?;
    let answer = Ticket::new(&ticket, tx.now);
    tx.commit().await?;
    Ok(answer)
}

/// Changes nothing unless the lesson is in use. Gives the ticket that it was last taken from.
pub(crate) async fn give_back(
    app: &App,
    actor: &Actor,
    source: Source<'_>,
    LessonId(lesson_id): LessonId<'_>,
) -> Result<Ticket, Error> {
    let (mut tx, learner_id) = source.lock(app, actor).await?;
    let mut tickets = queries::grants(tx.db(), &learner_id).await?;
    tickets.retain(|grant| source.includes(grant));
    let uses = uses(&tx, &tickets, lesson_id).await?.into_iter();
    let last = uses.max_by_key(|lesson| (!lesson.given_back, lesson.updated_at));
    let id = match (&last, source) {
        (Some(lesson), _) => lesson.ticket_id.clone(),
        (None, Source::Ticket(id)) => id.to_owned(),
        (None, Source::Subject { .. }) => return Err(Error::NotFound("lesson")),
    };
    if let Some(lesson) = last.filter(|lesson| !lesson.given_back) {
        let mut ticket = queries::grant(tx.db(), &id).await?;
        lessons::give_back(&mut tx, &mut ticket, lesson).await?;
        access::follow_changes(&mut tx, &learner_id).await?;
    }
    let answer = Ticket::new(&queries::grant(tx.db(), &id).await?, tx.now);
    tx.commit().await?;
    Ok(answer)
}

/// What a learner may use at some time.
pub(crate) struct Usable {
    /// The one that ends first, or why there is none.
    pub first: Result<grant::Model, Obstacle>,
    /// On all of them together.
    pub lessons_left: i32,
}

/// Of the learner's tickets, enrollments and custom grants that are `wanted`.
pub(crate) async fn usable(
    app: &App,
    learner_id: &str,
    wanted: impl Fn(&grant::Model) -> bool,
    time: Timestamp,
) -> Result<Usable, Error> {
    let (db, learner) = (app.store.reader(), cards::customer(app, learner_id).await?);
    let mut grants = queries::grants(db, &learner.id).await?;
    grants.retain(|grant| !matches!(grant.kind, GrantKind::Booking | GrantKind::Extension));
    // An upgraded plan's lessons are also on the tickets that its own rests on.
    let mut ids = BTreeSet::new();
    for grant in grants.iter().rev() {
        if wanted(grant) || ids.contains(&grant.id) {
            ids.insert(grant.id.clone());
            let is_in_use = grant.revoked_at.is_none() && grant.frozen_by.is_none();
            ids.extend(grant.rests_on.clone().filter(|_| is_in_use));
        }
    }
    grants.retain(|grant| ids.contains(&grant.id));
    let holds = queries::holds(db, &learner.id).await?;
    let usable = (grants.iter()).filter(|grant| grant.obstacle(time, &holds).is_none());
    Ok(Usable {
        lessons_left: usable.map(|grant| grant.lessons_left).sum(),
        first: first_to_end(grants.iter(), time, &holds, false).cloned(),
    })
}

/// The job that runs when one of the learner's tickets ends or starts.
pub(crate) async fn carry_over(app: &App, learner_id: &str) -> Result<Next, Error> {
    let mut tx = app.store.begin(&Actor::System).await?;
    lock_learner(&tx, learner_id).await?;
    let grants = queries::grants(tx.db(), learner_id).await?;
    let next = carry_over::apply(&mut tx, grants).await?;
    tx.commit().await?;
    Ok(next.map_or(Next::Done, Next::At))
}

/// Of those that can be used at `time`. If there is none, the obstacle that is nearest to a yes.
fn first_to_end<'a>(
    grants: impl Iterator<Item = &'a grant::Model>,
    time: Timestamp,
    holds: &[hold::Model],
    needs_a_lesson: bool,
) -> Result<&'a grant::Model, Obstacle> {
    let judged = grants.map(|grant| {
        let has_none =
            (needs_a_lesson && grant.lessons_left == 0).then_some(Obstacle::NoLessonsLeft);
        (grant.obstacle(time, holds).or(has_none), grant)
    });
    match judged.min_by_key(|(obstacle, grant)| {
        (*obstacle, grant.valid_until.unwrap_or(Timestamp::MAX_UTC))
    }) {
        Some((None, grant)) => Ok(grant),
        Some((Some(obstacle), _)) => Err(obstacle),
        None => Err(Obstacle::NotOwned),
    }
}

const fn refusal(obstacle: Obstacle) -> Failure {
    match obstacle {
        Obstacle::OnHold => Failure::OnHold,
        Obstacle::Frozen => Failure::TicketFrozen,
        Obstacle::NoLessonsLeft => Failure::TooFewLessons { left: 0 },
        Obstacle::Upcoming => Failure::TicketUpcoming,
        Obstacle::Expired => Failure::TicketExpired,
        Obstacle::Revoked => Failure::TicketRevoked,
        Obstacle::NotOwned => Failure::NoTicket,
    }
}

/// Each use of `lesson_id` on `grants`, also those that were given back.
async fn uses(
    tx: &Tx,
    grants: &[grant::Model],
    lesson_id: &str,
) -> Result<Vec<lesson_use::Model>, Error> {
    let uses = lesson_use::Entity::find()
        .filter(lesson_use::Column::TicketId.is_in(grants.iter().map(|grant| &grant.id)))
        .filter(lesson_use::Column::LessonId.eq(lesson_id));
    Ok(uses.all(tx.db()).await?)
}

async fn taken(
    tx: &Tx,
    grants: &[grant::Model],
    lesson_id: &str,
) -> Result<Vec<lesson_use::Model>, Error> {
    let mut taken = uses(tx, grants, lesson_id).await?;
    taken.retain(|lesson| !lesson.given_back);
    Ok(taken)
}

/// Takes out of `taken` the lesson that one of the tickets of `source` has, and gives it with that ticket.
fn remove_own<'a>(
    source: Source<'_>,
    grants: &'a mut [grant::Model],
    taken: &mut Vec<lesson_use::Model>,
) -> Option<(&'a mut grant::Model, lesson_use::Model)> {
    let mut tickets = grants
        .iter_mut()
        .rev()
        .filter(|grant| source.includes(grant));
    tickets.find_map(|ticket| {
        let at = taken
            .iter()
            .position(|lesson| lesson.ticket_id == ticket.id)?;
        Some((ticket, taken.swap_remove(at)))
    })
}
