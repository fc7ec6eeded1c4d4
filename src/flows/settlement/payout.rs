//! Pays a statement through Toss, and follows the payout to its end. An accepted payout is not yet
//! a paid one.

use chrono::TimeDelta;

use super::{find, finish, lines, lock, set_off};
use crate::domain::actor::Actor;
use crate::domain::cadence::sweep_interval;
use crate::domain::calendar::{Timestamp, at_hour, day_of};
use crate::domain::event::EventType;
use crate::domain::incident::IncidentCause;
use crate::domain::ledger::Account;
use crate::domain::messages::{ErrorCode, Failure, Incident, Resolution};
use crate::domain::money::Money;
use crate::domain::statement::StatementStatus;
use crate::flows::{App, Error, Next};
use crate::gateways::Outcome;
use crate::gateways::toss::payouts::{Payout, PayoutState};
use crate::steps::incidents;
use crate::store::entities::statement;
use crate::store::job::Job;
use crate::store::{Tx, queries, resources, sql};

/// Toss takes a same-day payout from 08:00 to 15:00 on a business day.
const HOURS: std::ops::Range<u32> = 8..14;
/// Toss forgets an idempotency key after 15 days. From then on, only a person may send a payout again.
const RESEND_WITHIN: TimeDelta = TimeDelta::days(14);
const OVERDUE_AFTER: TimeDelta = TimeDelta::days(3);
/// Longer than a request to Toss can take.
const IN_FLIGHT_FOR: TimeDelta = TimeDelta::minutes(2);
const SHORT_BALANCE_TOLD_AFTER: TimeDelta = TimeDelta::days(5);

pub(crate) async fn send(app: &App, id: &str) -> Result<Next, Error> {
    let (statement, now) = (find(app, id).await?, app.store.now());
    let is_set_off = statement.status == StatementStatus::Carried && statement.set_off > 0;
    if !is_set_off
        && !matches!(
            statement.status,
            StatementStatus::Due | StatementStatus::Sending
        )
    {
        return Ok(Next::Done);
    }
    let toss = app.gateways.payouts()?;
    let name = format!("{id}-{}", statement.attempt);
    let since = statement.day.parse().unwrap_or_default();
    if let Some(sent_at) = statement.sent_at {
        if let Some(payout) = toss
            .find(statement.reference.as_deref(), &name, since)
            .await?
        {
            return follow(app, &statement, payout).await;
        }
        if now > sent_at + RESEND_WITHIN {
            return give_up(app, &statement, Failure::PayoutUntraced).await;
        }
    }
    let today = day_of(now);
    let days = queries::business_days(app.store.reader()).await?;
    if !days.includes(today) || now >= at_hour(today, HOURS.end) {
        return Ok(Next::At(at_hour(days.after(today, 1), HOURS.start)));
    } else if now < at_hour(today, HOURS.start) {
        return Ok(Next::At(at_hour(today, HOURS.start)));
    }

    // This database may be a backup that has forgotten the payout.
    if statement.sent_at.is_none()
        && let Some(payout) = toss.find(None, &name, since).await?
    {
        return adopt(app, &statement, payout).await;
    } else if is_set_off {
        return Ok(Next::Done);
    }

    let available = match statement.status {
        StatementStatus::Due => toss.available().await?,
        _ => 0,
    };
    let (mut tx, mut locked) = lock(app, &Actor::System, id).await?;
    let destination = queries::seller(tx.db(), &locked.seller_id)
        .await?
        .toss_seller_id;
    let unchanged = (locked.status, locked.attempt) == (statement.status, statement.attempt);
    let mut blocked = false;
    if locked.status == StatementStatus::Due {
        let payable = set_off::payable(&mut tx, &locked).await?;
        // The daily run starts one that is still due again.
        blocked = payable.is_none() || lines::is_in_doubt(tx.db(), id).await?;
        locked = payable.map_or(locked, |payable| statement::Model {
            updated_by: tx.by(),
            ..payable
        });
    }
    let Some(destination) = destination.filter(|_| unchanged && !blocked) else {
        tx.commit().await?;
        return Ok(if locked.status == StatementStatus::Sending {
            Next::At(now + TimeDelta::hours(1))
        } else {
            Next::Done
        });
    };
    if locked.status == StatementStatus::Due {
        if available < locked.amount {
            return wait_for_balance(tx, locked, available).await;
        } else if available - in_flight(&tx, now).await? < locked.amount {
            return Ok(tx.commit().await.map(|()| Next::At(now + IN_FLIGHT_FOR))?);
        }
        // An incident about the wait would keep a later failure from opening its own.
        incidents::resolve(
            &tx,
            &[IncidentCause::PayoutFailed],
            id,
            &Resolution::PayoutRequested,
        )
        .await?;
    }
    (locked.account, locked.failure) = (Some(format!("Toss {destination}")), None);
    (locked.status, locked.sent_at) = (StatementStatus::Sending, locked.sent_at.or(Some(tx.now)));
    tx.update(&locked).await?;
    tx.commit().await?;
    match toss.request(&name, &destination, locked.amount).await {
        Outcome::Done(payout) => follow(app, &locked, payout).await,
        // Its error codes are unconfirmed, and one of them may mean "already made".
        Outcome::Refused(refusal) => match toss.find(None, &name, since).await? {
            Some(payout) => follow(app, &locked, payout).await,
            None => fail(app, &locked, &refusal.detail).await,
        },
        Outcome::Unknown(error) => Err(error.into()),
    }
}

/// Our payouts that a balance which was read after `now` may not show yet.
async fn in_flight(tx: &Tx, now: Timestamp) -> Result<i64, Error> {
    let sql = "SELECT SUM(amount) FROM statements WHERE status = 'sending' AND (reference IS NULL OR sent_at > ?)";
    Ok(sql::sum(tx.db(), sql, [(now - IN_FLIGHT_FOR).into()]).await?)
}

/// Toss pays only out of what it has settled.
async fn wait_for_balance(
    mut tx: Tx,
    due: statement::Model,
    available: i64,
) -> Result<Next, Error> {
    let (now, available) = (tx.now, Money::won(available));
    if now > due.created_at + SHORT_BALANCE_TOLD_AFTER {
        let incident = Incident::PayoutWaits {
            amount: Money::won(due.amount),
            seller_id: due.seller_id.clone(),
            available,
        };
        incidents::open(&mut tx, &due.id, None, incident).await?;
    }
    tx.update(&statement::Model {
        failure: Some(Failure::TossBalanceShort { available }),
        ..due
    })
    .await?;
    tx.commit().await?;
    Ok(Next::At(now + TimeDelta::hours(1)))
}

/// Follows a payout that Toss has, of a statement that is not on record as sent.
async fn adopt(app: &App, unsent: &statement::Model, payout: Payout) -> Result<Next, Error> {
    let (tx, locked) = lock(app, &Actor::System, &unsent.id).await?;
    let has_failed = matches!(payout.state, PayoutState::Failed(_));
    if (locked.status, locked.attempt) != (unsent.status, unsent.attempt) {
        return Ok(Next::At(tx.now));
    } else if has_failed && locked.status == StatementStatus::Carried {
        return Ok(Next::Done);
    }
    let paid = payout.won.unwrap_or(set_off::original_amount(&locked));
    let sent = statement::Model {
        status: StatementStatus::Sending,
        sent_at: Some(tx.now),
        ..set_off::undone(&locked, paid)
            .filter(|_| !has_failed)
            .unwrap_or(locked)
    };
    tx.update(&sent).await?;
    tx.commit().await?;
    follow(app, &sent, payout).await
}

async fn follow(app: &App, sent: &statement::Model, payout: Payout) -> Result<Next, Error> {
    if let PayoutState::Failed(why) = &payout.state {
        return fail(app, sent, why).await;
    }
    if let Some(won) = payout.won.filter(|&won| won != sent.amount) {
        return give_up(
            app,
            sent,
            Failure::PayoutDiffers {
                paid: Money::won(won),
            },
        )
        .await;
    }
    let Some((mut tx, statement)) = still_sending(app, sent).await? else {
        return Ok(Next::Done);
    };
    if payout.state == PayoutState::Completed {
        let today = day_of(tx.now);
        finish(&mut tx, statement, Account::TossBalance, payout.id, today).await?;
        tx.commit().await?;
        return Ok(Next::Done);
    }
    let (now, age) = (tx.now, tx.now - statement.sent_at.unwrap_or(tx.now));
    if age > OVERDUE_AFTER {
        let incident = Incident::PayoutOverdue {
            payout_id: payout.id.clone(),
            seller_id: statement.seller_id.clone(),
        };
        incidents::open(&mut tx, &statement.id, None, incident).await?;
    }
    tx.update(&statement::Model {
        reference: Some(payout.id),
        ..statement
    })
    .await?;
    tx.commit().await?;
    Ok(Next::At(now + sweep_interval(age)))
}

async fn fail(app: &App, sent: &statement::Model, why: &str) -> Result<Next, Error> {
    give_up(
        app,
        sent,
        Failure::PayoutFailed {
            words: why.to_owned(),
        },
    )
    .await
}

async fn give_up(app: &App, sent: &statement::Model, failure: Failure) -> Result<Next, Error> {
    if let Some((mut tx, statement)) = still_sending(app, sent).await? {
        let why = failure.clone();
        let failed = statement::Model {
            status: StatementStatus::Failed,
            failure: Some(failure),
            ..statement
        };
        let (amount, seller_id) = (Money::won(failed.amount), failed.seller_id.clone());
        let incident = if was_paid_otherwise(&failed) {
            Incident::PayoutDiffers {
                amount,
                seller_id,
                why,
            }
        } else {
            Incident::PayoutFailed {
                amount,
                seller_id,
                why,
            }
        };
        incidents::open(&mut tx, &failed.id, None, incident).await?;
        tx.update(&failed).await?;
        tx.emit(
            EventType::PayoutFailed,
            &Account::Seller(failed.seller_id.clone()).to_string(),
            resources::Statement::new(failed, None),
        );
        tx.commit().await?;
    }
    Ok(Next::Done)
}

async fn still_sending(
    app: &App,
    sent: &statement::Model,
) -> Result<Option<(Tx, statement::Model)>, Error> {
    let (tx, statement) = lock(app, &Actor::System, &sent.id).await?;
    Ok(
        (statement.status == StatementStatus::Sending && statement.attempt == sent.attempt)
            .then_some((tx, statement)),
    )
}

/// Toss has paid it with another amount, so a new attempt would pay all of it a second time.
pub(crate) fn was_paid_otherwise(statement: &statement::Model) -> bool {
    (statement.failure.as_ref()).is_some_and(|why| why.code() == ErrorCode::PayoutDiffers)
}

/// Makes a statement due again whose payout failed, or whose transfer from a sheet was not made.
pub(crate) async fn retry(app: &App, actor: &Actor, id: &str) -> Result<(), Error> {
    let (mut tx, statement) = lock(app, actor, id).await?;
    if was_paid_otherwise(&statement) {
        return Err(Error::Conflict(Failure::PaidOtherwise));
    }
    if matches!(
        statement.status,
        StatementStatus::Failed | StatementStatus::Exported
    ) {
        let attempt = statement.attempt + 1;
        tx.update(&statement::Model {
            status: StatementStatus::Due,
            attempt,
            sent_at: None,
            reference: None,
            failure: None,
            sheet_id: None,
            account: None,
            ..statement
        })
        .await?;
        incidents::resolve(
            &tx,
            &[IncidentCause::PayoutFailed],
            id,
            &Resolution::Retried,
        )
        .await?;
        if app.gateways.payouts().is_ok() {
            tx.enqueue_now(Job::Payout { id: id.to_owned() });
        }
    }
    Ok(tx.commit().await?)
}
