//! Moves a learner's access, and their billing day, by the days of a hold.
//!
//! It all moves when the hold is placed, so that no renewal can fall due in it. What is bought before
//! its end moves as it is granted.

use chrono::TimeDelta;

use super::{history, update};
use crate::domain::access::GrantKind;
use crate::domain::event::EventType;
use crate::domain::grant_history::ChangeKind;
use crate::domain::hold::Pass;
use crate::steps::{LockedOrder, subscriptions};
use crate::store::entities::{grant, grant_change, hold, order};
use crate::store::{StoreError, Tx, queries};

/// A subject has at most one hold that is not over.
pub(crate) async fn unfinished(
    tx: &Tx,
    learner_id: &str,
    subject: &str,
) -> Result<Option<hold::Model>, StoreError> {
    let mut holds = queries::holds(tx.db(), learner_id).await?.into_iter();
    Ok(holds.find(|hold| hold.subject == subject && !hold.span().is_over(tx.now)))
}

/// Those of a learner's grants that a hold of `subject` can move, in the order of their starts.
pub(crate) async fn movable(
    tx: &Tx,
    learner_id: &str,
    subject: &str,
) -> Result<Vec<grant::Model>, StoreError> {
    let mut grants = queries::grants(tx.db(), learner_id).await?;
    grants.retain(|grant| grant.revoked_at.is_none() && grant.valid_until.is_some());
    let is_pass = |grant: &grant::Model| {
        matches!(grant.kind, GrantKind::Ticket | GrantKind::Enrollment) && grant.subject == subject
    };
    let extends_one = |grant: &grant::Model| {
        (grants.iter()).any(|base| is_pass(base) && grant.rests_on.as_ref() == Some(&base.id))
    };
    let wanted = grants
        .iter()
        .filter(|grant| is_pass(grant) || extends_one(grant));
    Ok(wanted.cloned().collect())
}

/// For a hold that has just been written.
pub(crate) async fn place(tx: &mut Tx, hold: &hold::Model) -> Result<(), StoreError> {
    let (span, now) = (hold.span(), tx.now);
    let moved = shift(tx, hold, None, |passes| span.place(passes, now)).await?;
    save(tx, &moved).await?;
    super::follow_changes(tx, &hold.learner_id).await
}

/// For a hold that has just been cut short by `unused` days.
pub(crate) async fn take_back(
    tx: &mut Tx,
    hold: &hold::Model,
    unused: TimeDelta,
) -> Result<(), StoreError> {
    let (span, now) = (hold.span(), tx.now);
    let moved = shift(tx, hold, None, |passes| span.take_back(passes, unused, now)).await?;
    save(tx, &moved).await?;
    super::follow_changes(tx, &hold.learner_id).await
}

/// Moves the `new` grants of an order, which are written and not yet announced, by the holds that they meet.
pub(super) async fn move_new(
    tx: &mut Tx,
    locked: &LockedOrder,
    new: &mut [grant::Model],
) -> Result<(), StoreError> {
    if locked.learner.held_until <= Some(tx.now) {
        return Ok(());
    }
    let now = tx.now;
    let mut holds = queries::holds(tx.db(), &locked.learner.id).await?;
    holds.retain(|hold| !hold.span().is_over(now));
    for hold in holds {
        let start_of = |pass: &Pass<'_>| {
            let own = new
                .iter()
                .find(|grant| grant.id == pass.id && !grant.is_upgrade())?;
            let of_item = new
                .iter()
                .filter(|grant| (grant.item, grant.kind) == (own.item, own.kind));
            of_item.map(|grant| grant.valid_from).min()
        };
        let plan = |passes: &[Pass<'_>]| hold.span().reach(passes, start_of, now);
        for grant in shift(tx, &hold, Some(&locked.order), plan).await? {
            match new.iter_mut().find(|own| own.id == grant.id) {
                Some(own) => *own = grant,
                None => save(tx, &[grant]).await?,
            }
        }
    }
    Ok(())
}

async fn save(tx: &mut Tx, moved: &[grant::Model]) -> Result<(), StoreError> {
    for grant in moved {
        update(tx, grant).await?;
    }
    Ok(())
}

/// Moves each pass as `plan` says, and the subscription with them. Gives those that have moved.
/// `granting` is the order that this transaction grants, if it grants one.
async fn shift(
    tx: &mut Tx,
    hold: &hold::Model,
    granting: Option<&order::Model>,
    plan: impl FnOnce(&[Pass<'_>]) -> Vec<TimeDelta>,
) -> Result<Vec<grant::Model>, StoreError> {
    let grants = movable(tx, &hold.learner_id, &hold.subject).await?;
    let lines = history::of_grants(tx, grants.iter().map(|grant| &grant.id)).await?;
    let passes: Vec<_> = grants
        .iter()
        .map(|grant| pass(grant, hold, &lines))
        .collect();
    let planned = plan(&passes);
    // What starts with its payment has begun, even if the gateway's clock is ahead of ours.
    let paid_at = granting.and_then(|order| order.paid_at);
    let (now, mut moves) = (paid_at.map_or(tx.now, |at| at.max(tx.now)), Vec::new());
    for (mut grant, by) in grants.into_iter().zip(planned) {
        let Some(end) = grant.valid_until.filter(|_| !by.is_zero()) else {
            continue;
        };
        let (sold_until, is_whole) = (
            grant.sold_until,
            hold.span().moves_start(grant.valid_from, now),
        );
        history::move_end(tx, &mut grant, ChangeKind::Held, end + by, Some(&hold.id)).await?;
        grant.sold_until = sold_until.map(|end| if hold.held_from < end { end + by } else { end });
        if is_whole {
            grant.valid_from += by;
        }
        tx.update(&grant).await?;
        moves.push(Move {
            grant,
            by,
            is_whole,
        });
    }
    move_billing(tx, hold, &moves, granting).await?;
    Ok(moves.into_iter().map(|moved| moved.grant).collect())
}

struct Move {
    grant: grant::Model,
    by: TimeDelta,
    /// Whether its start has moved too.
    is_whole: bool,
}

fn pass<'a>(
    grant: &'a grant::Model,
    hold: &hold::Model,
    lines: &[grant_change::Model],
) -> Pass<'a> {
    let end = grant.valid_until.unwrap_or(grant.valid_from);
    let moves = (lines.iter())
        .filter(|line| line.grant_id == grant.id && line.reference.as_ref() == Some(&hold.id))
        .filter_map(|line| Some(line.until_after? - line.until_before?));
    Pass {
        id: &grant.id,
        extends: (grant.rests_on.as_deref()).filter(|_| grant.kind == GrantKind::Extension),
        valid: grant.valid_from..end,
        sold_until: grant.sold_until.unwrap_or(end),
        is_queued: grant.is_queued(),
        moved: moves.reduce(|sum, by| sum + by),
    }
}

/// The billing day moves with the current period's ticket, and a renewal that waits for a package with that.
async fn move_billing(
    tx: &mut Tx,
    hold: &hold::Model,
    moves: &[Move],
    granting: Option<&order::Model>,
) -> Result<(), StoreError> {
    let running = subscriptions::running(tx, &hold.learner_id, &hold.subject).await?;
    let Some(mut subscription) = running else {
        return Ok(());
    };
    let of_period = moves.iter().find(|moved| {
        let is_current = subscription
            .ticket_among(std::slice::from_ref(&moved.grant))
            .is_some();
        is_current && hold.held_from < subscription.current_period_end
    });
    if let Some(moved) = of_period {
        subscription.restart_period(subscription.current_period_end + moved.by);
        if moved.is_whole {
            subscription.current_period_start += moved.by;
        } else {
            subscription.held_days += i32::try_from(moved.by.num_days()).unwrap_or(0);
        }
    } else if !moves.iter().any(|moved| moved.grant.package) {
        return Ok(());
    }
    subscriptions::save_change(
        tx,
        &mut subscription,
        EventType::SubscriptionUpdated,
        granting.map(|order| &order.id),
    )
    .await
}
