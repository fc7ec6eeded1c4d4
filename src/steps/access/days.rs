//! Moves a grant's end. The extensions that have yet to begin move with it.

use chrono::TimeDelta;

use super::{history, update};
use crate::domain::access::GrantKind;
use crate::domain::calendar::Timestamp;
use crate::domain::grant_history::ChangeKind;
use crate::store::entities::grant;
use crate::store::{StoreError, Tx, queries};

/// Ends the grant at `until`, at no charge and with no effect on its refund.
pub(crate) async fn add_free_days(
    tx: &mut Tx,
    grant: &mut grant::Model,
    until: Timestamp,
) -> Result<(), StoreError> {
    move_end(tx, grant, ChangeKind::DaysAdded, until, None).await
}

/// The days that were sold turn out to last until `until`.
pub(crate) async fn reschedule(
    tx: &mut Tx,
    grant: &mut grant::Model,
    until: Timestamp,
) -> Result<(), StoreError> {
    move_end(tx, grant, ChangeKind::Rescheduled, until, None).await
}

/// If `grant` is a new extension, what it extends now ends with it.
pub(super) async fn add_extension(tx: &mut Tx, grant: &grant::Model) -> Result<(), StoreError> {
    let Some((mut base, _, until)) = extended_by(tx, grant).await? else {
        return Ok(());
    };
    history::move_end(tx, &mut base, ChangeKind::Extended, until, Some(&grant.id)).await?;
    update(tx, &base).await
}

/// If `grant` is an extension, takes those of its days that are still to come off what it extends.
pub(super) async fn take_extension_off(
    tx: &mut Tx,
    grant: &grant::Model,
) -> Result<(), StoreError> {
    let Some((mut base, end, until)) = extended_by(tx, grant).await? else {
        return Ok(());
    };
    let unused = until - tx.now.max(grant.valid_from).min(until);
    move_end(
        tx,
        &mut base,
        ChangeKind::Extended,
        end - unused,
        Some(grant),
    )
    .await
}

/// Undoes [`take_extension_off`].
pub(super) async fn put_extension_back(
    tx: &mut Tx,
    grant: &grant::Model,
) -> Result<(), StoreError> {
    let Some((mut base, end, until)) = extended_by(tx, grant).await? else {
        return Ok(());
    };
    let lines = history::of_grants(tx, [&base.id]).await?;
    let last = lines
        .iter()
        .rfind(|line| line.reference.as_ref() == Some(&grant.id));
    let taken_off = last.and_then(|line| Some(line.until_before? - line.until_after?));
    let days = taken_off.unwrap_or(until - grant.valid_from);
    move_end(tx, &mut base, ChangeKind::Extended, end + days, Some(grant)).await
}

/// What `grant` extends, that one's end, and its own. `None` unless it extends something in force.
async fn extended_by(
    tx: &Tx,
    grant: &grant::Model,
) -> Result<Option<(grant::Model, Timestamp, Timestamp)>, StoreError> {
    let (GrantKind::Extension, Some(id), Some(until)) =
        (grant.kind, &grant.rests_on, grant.valid_until)
    else {
        return Ok(None);
    };
    let base = queries::grant(tx.db(), id).await?;
    Ok(base
        .valid_until
        .filter(|_| base.revoked_at.is_none())
        .map(|end| (base, end, until)))
}

/// `cause` is the extension whose days these are, if they are one's.
async fn move_end(
    tx: &mut Tx,
    grant: &mut grant::Model,
    kind: ChangeKind,
    until: Timestamp,
    cause: Option<&grant::Model>,
) -> Result<(), StoreError> {
    let shift = grant
        .valid_until
        .map_or(TimeDelta::zero(), |end| until - end);
    history::move_end(
        tx,
        grant,
        kind,
        until,
        cause.map(|extension| extension.id.as_str()),
    )
    .await?;
    update(tx, grant).await?;
    for mut later in queries::grants(tx.db(), &grant.learner_id).await? {
        let follows = cause.map_or(tx.now < later.valid_from, |extension| {
            extension.created_at < later.created_at
        });
        let is_its_extension =
            later.kind == GrantKind::Extension && later.rests_on.as_ref() == Some(&grant.id);
        if let Some(end) = later.valid_until.filter(|_| {
            is_its_extension && follows && later.revoked_at.is_none() && !shift.is_zero()
        }) {
            later.valid_from += shift;
            history::move_end(tx, &mut later, ChangeKind::Rescheduled, end + shift, None).await?;
            update(tx, &later).await?;
        }
    }
    Ok(())
}
