//! Moves unused lessons from a ticket that has ended to the subject's next period or month.

use chrono::TimeDelta;

use super::{history, update};
use crate::domain::calendar::Timestamp;
use crate::domain::grant_history::ChangeKind;
use crate::domain::messages::Note;
use crate::store::entities::grant;
use crate::store::{StoreError, Tx};

/// Lessons wait this long for a next ticket, which outlasts the usual retries of a renewal.
const LONGEST_GAP: TimeDelta = TimeDelta::days(30);

/// Carries over what is due among a learner's `grants`, which are in the order of their starts. Gives
/// the next time at which more may be.
pub(crate) async fn apply(
    tx: &mut Tx,
    mut grants: Vec<grant::Model>,
) -> Result<Option<Timestamp>, StoreError> {
    grants.retain(|ticket| {
        ticket.revoked_at.is_none() && (ticket.is_queued() || ticket.is_upgrade())
    });
    if grants.iter().all(|ticket| ticket.carry_over == 0) {
        return Ok(None);
    }
    while let Some((from, to, lessons)) = next_due(&grants, tx.now) {
        let [from, to] =
            (grants.get_disjoint_mut([from, to])).map_err(|_| StoreError::Missing("grant"))?;
        from.carried_out += lessons;
        (to.carried_in, to.lessons) = (to.carried_in + lessons, to.lessons + lessons);
        history::change_lessons(tx, from, ChangeKind::CarriedOut, -lessons).await?;
        history::change_lessons(tx, to, ChangeKind::CarriedIn, lessons).await?;
        update(tx, from).await?;
        update(tx, to).await?;
        let note = Note::LessonsCarried {
            lessons,
            from_id: from.id.clone(),
            to_id: to.id.clone(),
        };
        tx.note_about(Some(&to.learner_id), to.order_id.as_ref(), &note);
    }
    let edges = (grants.iter()).flat_map(|ticket| [Some(ticket.valid_from), ticket.valid_until]);
    Ok(edges.flatten().filter(|&at| tx.now < at).min())
}

/// The positions of a ticket that gives lessons and of the one that gets them, and how many.
fn next_due(tickets: &[grant::Model], now: Timestamp) -> Option<(usize, usize, i32)> {
    tickets.iter().enumerate().find_map(|(at, ticket)| {
        let end = ticket
            .valid_until
            .filter(|&end| end <= now && ticket.lessons_left > 0)?;
        let pool = pool_of(ticket, tickets);
        let carried: i32 = pool.iter().map(|ticket| ticket.carried_out).sum();
        let lessons = ticket.lessons_left.min(pool.last()?.carry_over - carried);
        let period = pool.first()?;
        let (to, next) = tickets.iter().enumerate().find(|(_, next)| {
            next.is_queued()
                && next.subject == period.subject
                && period.valid_from < next.valid_from
                && Some(end) < next.valid_until
        })?;
        let is_due = lessons > 0
            && next.lessons_sold() > 0
            && next.valid_from <= now.min(end + LONGEST_GAP)
            && (ticket.frozen_by.is_none() && next.frozen_by.is_none());
        is_due.then_some((at, to, lessons))
    })
}

/// The period of `ticket`, and then its upgrades. They share the limit of the last.
fn pool_of<'a>(ticket: &'a grant::Model, tickets: &'a [grant::Model]) -> Vec<&'a grant::Model> {
    let below = |above: &&grant::Model| {
        (tickets.iter()).find(|base| above.rests_on.as_ref() == Some(&base.id))
    };
    let above = |base: &&grant::Model| {
        (tickets.iter()).find(|above| above.rests_on.as_ref() == Some(&base.id))
    };
    let period = std::iter::successors(Some(ticket), below).last();
    std::iter::successors(period, above).collect()
}
