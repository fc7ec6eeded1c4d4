//! Moves a learner's access, and their billing day, by the days of a hold.
//!
//! It all moves when the hold is placed, so that no renewal can fall due in it. What is bought before
//! its end moves as it is granted.

use chrono::TimeDelta;

use super::{history, update};
use crate::domain::access::GrantKind;
use crate::domain::event::EventType;
use crate::domain::grant_history::ChangeKind;
use crate::domain::hold::{HoldStatus, Move, Pass};
use crate::domain::messages::Note;
use crate::steps::{LockedOrder, subscriptions};
use crate::store::entities::{grant, grant_change, hold, order};
use crate::store::{StoreError, Tx, queries, resources};

/// A subject has at most one hold that is not over.
pub(crate) async fn unfinished(
    tx: &Tx,
    learner_id: &str,
    subject: &str,
) -> Result<Option<hold::Model>, StoreError> {
    let mut holds = all_unfinished(tx, learner_id).await?.into_iter();
    Ok(holds.find(|hold| hold.subject == subject))
}

async fn all_unfinished(tx: &Tx, learner_id: &str) -> Result<Vec<hold::Model>, StoreError> {
    let mut holds = queries::holds(tx.db(), learner_id).await?;
    holds.retain(|hold| !hold.span().is_over(tx.now));
    Ok(holds)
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

/// What a hold that uses the `hold_days` of `grant` is counted against: a period, or an order's item.
pub(crate) fn purchase(grant: &grant::Model) -> String {
    match (&grant.subscription_id, grant.period, &grant.order_id) {
        (Some(id), Some(period), _) => format!("{id}:{period}"),
        (.., Some(order_id)) => format!("{order_id}:{}", grant.product_id),
        _ => grant.id.clone(),
    }
}

/// For a hold that has just been written.
pub(crate) async fn place(tx: &mut Tx, hold: &hold::Model) -> Result<(), StoreError> {
    let moved = shift(tx, hold, TimeDelta::zero(), None, |_| true).await?;
    save(tx, &moved).await?;
    super::follow_changes(tx, &hold.learner_id).await
}

/// Ends a hold that is not over, and takes its unused days back. The caller then follows the changes.
pub(crate) async fn end(tx: &mut Tx, hold: &mut hold::Model) -> Result<(), StoreError> {
    let planned = hold.span().days();
    hold.held_until = tx.now.max(hold.held_from);
    tx.update(hold).await?;
    let (id, subject, days) = (hold.id.clone(), hold.subject.clone(), hold.span().days());
    let note = Note::HoldEnded {
        id,
        subject,
        days: days.num_days(),
    };
    tx.note_about(Some(&hold.learner_id), None, &note);
    announce(tx, hold).await?;
    let moved = shift(tx, hold, planned - days, None, |_| false).await?;
    save(tx, &moved).await
}

/// Emits the events that are due.
pub(crate) async fn announce(tx: &mut Tx, hold: &mut hold::Model) -> Result<(), StoreError> {
    let status = hold.span().status(tx.now);
    let events: &[_] = match (hold.announced, status) {
        (HoldStatus::Scheduled, HoldStatus::Active) => &[EventType::HoldStarted],
        (HoldStatus::Scheduled, HoldStatus::Ended) => {
            &[EventType::HoldStarted, EventType::HoldEnded]
        }
        (HoldStatus::Scheduled, HoldStatus::Canceled) => &[EventType::HoldCanceled],
        (HoldStatus::Active, HoldStatus::Ended) => &[EventType::HoldEnded],
        _ => return Ok(()),
    };
    for &event in events {
        tx.emit(event, &hold.learner_id, resources::Hold::new(hold, tx.now));
    }
    hold.announced = status;
    tx.update(hold).await
}

/// A buyer's own hold ends with the purchase that allowed it. An extension that takes the place of
/// one that has `ended` may now meet a hold.
pub(super) async fn follow_ending(
    tx: &mut Tx,
    learner_id: &str,
    ended: &[grant::Model],
) -> Result<(), StoreError> {
    let is_extension = |grant: &grant::Model| grant.kind == GrantKind::Extension;
    for mut hold in all_unfinished(tx, learner_id).await? {
        if ended.iter().any(is_extension) {
            let moved = shift(tx, &hold, TimeDelta::zero(), None, is_extension).await?;
            save(tx, &moved).await?;
        }
        let allows = |grant: &grant::Model| hold.allowance == Some(purchase(grant));
        let in_force = movable(tx, learner_id, &hold.subject).await?;
        if ended.iter().any(allows) && !in_force.iter().any(allows) {
            end(tx, &mut hold).await?;
        }
    }
    Ok(())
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
    for hold in all_unfinished(tx, &locked.learner.id).await? {
        let is_new =
            |grant: &grant::Model| !grant.is_upgrade() && new.iter().any(|own| own.id == grant.id);
        for grant in shift(tx, &hold, TimeDelta::zero(), Some(&locked.order), is_new).await? {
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

/// Fits the passes, and the subscription with them, to `hold`. Gives those that have moved.
/// `granting` is the order that this transaction grants, if it grants one.
async fn shift(
    tx: &mut Tx,
    hold: &hold::Model,
    unused: TimeDelta,
    granting: Option<&order::Model>,
    is_new: impl Fn(&grant::Model) -> bool,
) -> Result<Vec<grant::Model>, StoreError> {
    let grants = movable(tx, &hold.learner_id, &hold.subject).await?;
    let lines = history::of_grants(tx, grants.iter().map(|grant| &grant.id)).await?;
    let passes: Vec<_> = (grants.iter())
        .map(|grant| pass(grant, is_new(grant), hold, &lines))
        .collect();
    let planned = hold.span().moves(&passes, unused, tx.now);
    let mut moved = Vec::new();
    for (mut grant, by) in grants.into_iter().zip(planned) {
        let is_still = by.start.is_zero() && by.end.is_zero();
        let Some(end) = grant.valid_until.filter(|_| !is_still) else {
            continue;
        };
        let sold_until = grant.sold_until;
        for (kind, until) in [
            (ChangeKind::Postponed, end + by.start),
            (ChangeKind::Held, end + by.end),
        ] {
            if grant.valid_until != Some(until) {
                history::move_end(tx, &mut grant, kind, until, Some(&hold.id)).await?;
            }
        }
        grant.valid_from += by.start;
        grant.sold_until = match sold_until.unwrap_or(end) {
            sold_end if sold_end <= hold.held_from => Some(sold_end),
            _ => sold_until.map(|sold_end| sold_end + by.end),
        };
        tx.update(&grant).await?;
        moved.push((grant, by));
    }
    move_billing(tx, hold, &moved, granting).await?;
    Ok(moved.into_iter().map(|(grant, _)| grant).collect())
}

fn pass<'a>(
    grant: &'a grant::Model,
    is_new: bool,
    hold: &hold::Model,
    lines: &[grant_change::Model],
) -> Pass<'a> {
    let end = grant.valid_until.unwrap_or(grant.valid_from);
    let moved = |kind: ChangeKind| {
        let own = lines.iter().rev().filter(|line| line.grant_id == grant.id);
        own.take_while(|line| line.kind != ChangeKind::Restored)
            .filter(|line| line.kind == kind && line.reference.as_ref() == Some(&hold.id))
            .filter_map(|line| Some(line.until_after? - line.until_before?))
            .sum()
    };
    Pass {
        id: &grant.id,
        extends: (grant.rests_on.as_deref()).filter(|_| grant.kind == GrantKind::Extension),
        valid: grant.valid_from..end,
        sold_until: grant.sold_until.unwrap_or(end),
        is_queued: grant.is_queued(),
        is_new,
        postponed: moved(ChangeKind::Postponed),
        lengthened: moved(ChangeKind::Held),
    }
}

/// The billing day moves with the current period's ticket, or with the package that support has
/// moved it to the end of. A renewal that waits for a package is planned again.
async fn move_billing(
    tx: &mut Tx,
    hold: &hold::Model,
    moved: &[(grant::Model, Move)],
    granting: Option<&order::Model>,
) -> Result<(), StoreError> {
    let running = subscriptions::running(tx, &hold.learner_id, &hold.subject).await?;
    let Some(mut subscription) = running else {
        return Ok(());
    };
    let date = subscription.current_period_end;
    let of_period = moved.iter().find(|(grant, _)| {
        let current = subscription.ticket_among(std::slice::from_ref(grant));
        current.is_some() && hold.held_from < date
    });
    let of_package = (moved.iter())
        .find(|(grant, by)| grant.package && grant.valid_until == Some(date + by.end));
    if let Some((_, by)) = of_period {
        subscription.current_period_start += by.start;
        subscription.held_days += i32::try_from((by.end - by.start).num_days()).unwrap_or(0);
    }
    match of_period.or(of_package) {
        Some((_, by)) => subscription.current_period_end += by.end,
        None if moved.iter().any(|(grant, _)| grant.package) => {}
        None => return Ok(()),
    }
    subscriptions::save_change(
        tx,
        &mut subscription,
        EventType::SubscriptionUpdated,
        granting.map(|order| &order.id),
    )
    .await
}
