//! Issues a receipt, and follows that to its end.

use chrono::TimeDelta;

use super::{ASK_AGAIN_AFTER, LOOK_EVERY, Locked, REPEAT_FOR, missing};
use crate::domain::calendar::Timestamp;
use crate::domain::cash_receipt::{
    LONGEST_UNDER_WAY, ReceiptPurpose, ReceiptStatus, Recipient, STAND_IN_NUMBER, overdue_at,
    stand_in_at,
};
use crate::domain::event::EventType;
use crate::domain::incident::IncidentCause;
use crate::domain::messages::{Incident, Note, Resolution};
use crate::domain::money::Money;
use crate::domain::payment::GatewayApi;
use crate::domain::secret::Secret;
use crate::domain::tax::Tax;
use crate::flows::{App, Error, Next};
use crate::gateways::cash_receipts::{Progress, ReceiptRequest, ShownReceipt};
use crate::gateways::{Outcome, capabilities};
use crate::steps::{cash_receipts, incidents};
use crate::store::entities::cash_receipt;
use crate::store::job::Job;
use crate::store::{StoreError, queries, resources};

const RETRY_AFTER: TimeDelta = TimeDelta::hours(6);
/// Five days of tries. After them only a new number starts another.
const MOST_FAILURES: usize = 20;
/// A receipt that the buyer asked for in the gateway's window shows by then.
const GATEWAYS_TURN: TimeDelta = TimeDelta::minutes(10);

enum Due {
    /// To the buyer's number, or without one to the stand-in.
    Now(Option<Recipient>),
    At(Timestamp),
    Never,
}

/// For a receipt that is `waiting`.
pub(super) async fn begin(app: &App, mut locked: Locked) -> Result<Next, Error> {
    let now = locked.tx.now;
    // A receipt that the gateway issued for the whole payment would now be for too much.
    if locked.owed().0 < locked.receipt.amount {
        let is_shown;
        (locked, is_shown) = ask_the_gateway(app, locked).await?;
        if is_shown {
            return leave_to_the_gateway(locked).await;
        }
        (locked.receipt.amount, locked.receipt.tax_free_amount) = locked.owed();
    }
    if locked.owed().0 == 0 {
        locked.receipt.status = ReceiptStatus::Canceled;
        close_incident(&locked, Note::CashReceiptNotOwed).await?;
        return locked.commit().await.map(|_| Next::Done);
    }
    let Some((route, api)) = app.config.cash_receipt_route() else {
        locked
            .tx
            .enqueue(Job::MissingCashReceipts, cash_receipts::next_report(now));
        return locked.commit().await.map(|_| Next::Done);
    };
    match due(app, &locked).await? {
        Due::Now(_) => report_if_overdue(&mut locked).await?,
        Due::At(at) => return locked.commit().await.map(|_| Next::At(at)),
        Due::Never => return locked.commit().await.map(|_| Next::Done),
    }
    let (mut locked, is_shown) = ask_the_gateway(app, locked).await?;
    if is_shown {
        return leave_to_the_gateway(locked).await;
    }
    let (Due::Now(to), owed @ (1.., _)) = (due(app, &locked).await?, locked.owed()) else {
        return Ok(Next::At(now));
    };
    (locked.receipt.amount, locked.receipt.tax_free_amount) = owed;
    let receipt = &mut locked.receipt;
    (receipt.status, receipt.gateway) = (ReceiptStatus::Issuing, Some(api));
    (receipt.purpose, receipt.sent_at) = (to.map(|to| to.purpose), Some(locked.tx.now));
    let needed = match owed {
        (_, 0) => Tax::Taxable,
        (all, tax_free) if all == tax_free => Tax::Exempt,
        _ => Tax::Mixed,
    };
    if !Tax::fits(
        locked.tx.settings.tax_contract(Some(route), api),
        Some(needed),
    ) {
        let route = route.to_owned();
        return fail(locked, |amount| Incident::CashReceiptTaxedOtherwise {
            amount,
            route,
        })
        .await;
    }
    send(app, locked, route, api).await
}

/// Whether the payment's gateway has a receipt of its own. The lock is let go for the call.
async fn ask_the_gateway(app: &App, locked: Locked) -> Result<(Locked, bool), Error> {
    let payment = locked.payment.clone();
    let waiting = locked.commit().await?;
    let is_shown = missing::gateway_shows_one(app, &payment).await?;
    Ok((Locked::again(app, &waiting).await?, is_shown))
}

/// The job then runs again, in case some of the payment has gone back.
async fn leave_to_the_gateway(mut locked: Locked) -> Result<Next, Error> {
    let (now, note) = (locked.tx.now, Note::CashReceiptByGateway);
    locked.receipt.status = ReceiptStatus::ByGateway;
    locked.tx.note(&locked.payment.order_id, &note);
    close_incident(&locked, note).await?;
    locked.commit().await.map(|_| Next::At(now))
}

async fn due(app: &App, locked: &Locked) -> Result<Due, Error> {
    let Locked {
        tx,
        payment,
        receipt,
        ..
    } = locked;
    let mut earlier = queries::cash_receipts(tx.db(), &payment.order_id).await?;
    earlier.retain(|row| row.payment_id == payment.id && row.sent_at.is_some());
    let failures = (earlier.iter().rev()).take_while(|row| row.status == ReceiptStatus::Failed);
    let (last_failure, failures) = (failures.clone().next(), failures.count());
    let given = cash_receipts::recipient(tx, &app.cipher, &payment.order_id).await?;
    let is_a_rest = earlier
        .iter()
        .any(|row| row.status == ReceiptStatus::Canceled);
    let is_a_duty = is_a_rest || missing::is_a_duty(app, tx.db(), payment).await?;
    let stand_in_from = if is_a_rest {
        tx.now
    } else {
        stand_in_at(payment.paid_at)
    };
    // Once the stand-in is due the two take turns, so that a wrong number cannot cost the penalty.
    let skips_number = last_failure.is_some_and(|row| row.purpose.is_some())
        && is_a_duty
        && stand_in_at(payment.paid_at) <= tx.now;
    let at = match last_failure {
        _ if given.is_none() && !is_a_duty => return Ok(Due::Never),
        // A new number has opened this row anew.
        Some(failed) if receipt.purpose.is_some() => failed.created_at,
        Some(_) if failures >= MOST_FAILURES => return Ok(Due::Never),
        Some(_) => receipt.created_at + RETRY_AFTER,
        None if given.is_none() => stand_in_from,
        None if is_a_rest || !capabilities::of(payment.gateway).answers => tx.now,
        None => payment.created_at + GATEWAYS_TURN,
    };
    Ok(match given {
        _ if tx.now < at => Due::At(at),
        Some(_) if skips_number && receipt.purpose.is_none() => Due::Now(None),
        given => Due::Now(given),
    })
}

/// For a receipt that is `issuing`.
pub(super) async fn find_out(app: &App, mut locked: Locked) -> Result<Next, Error> {
    let (now, sent) = (
        locked.tx.now,
        locked.receipt.gateway.zip(locked.receipt.sent_at),
    );
    let (api, sent_at) = sent.ok_or(StoreError::Missing("cash receipt's gateway"))?;
    if now < sent_at + ASK_AGAIN_AFTER {
        return Ok(Next::At(sent_at + ASK_AGAIN_AFTER));
    }
    report_if_overdue(&mut locked).await?;
    let receipt = locked.commit().await?;
    let shown = (app.gateways.cash_receipts(api)?)
        .find_receipt(&receipt.id, sent_at)
        .await?;
    let locked = Locked::again(app, &receipt).await?;
    let route = app
        .config
        .cash_receipt_route()
        .filter(|&(_, current)| current == api);
    match (shown, route) {
        (Some(shown), _) => record(locked, shown).await,
        (None, _) if receipt.receipt_key.is_some() => Ok(next_look(&locked)),
        (None, Some((route, _))) if now < sent_at + REPEAT_FOR => {
            send(app, locked, route, api).await
        }
        (None, _) if now < sent_at + REPEAT_FOR + ASK_AGAIN_AFTER => {
            Ok(Next::At(now + ASK_AGAIN_AFTER))
        }
        (None, _) => fail(locked, |amount| Incident::CashReceiptUnanswered { amount }).await,
    }
}

/// Commits the intent, and makes the call.
async fn send(app: &App, locked: Locked, route: &str, api: GatewayApi) -> Result<Next, Error> {
    let given = cash_receipts::recipient(&locked.tx, &app.cipher, &locked.payment.order_id).await?;
    let to = given.filter(|_| locked.receipt.purpose.is_some());
    let to = to.unwrap_or_else(|| Recipient {
        purpose: ReceiptPurpose::Personal,
        number: Secret::new(STAND_IN_NUMBER),
    });
    let (name, items) = (
        locked.order.product()?.name.clone(),
        locked.order.items.len(),
    );
    let paid_at = locked.payment.paid_at;
    let receipt = locked.commit().await?;
    let request = ReceiptRequest {
        id: &receipt.id,
        route,
        name: (&name, items),
        won: receipt.amount,
        tax_free_won: receipt.tax_free_amount,
        to: &to,
        paid_at,
    };
    match app
        .gateways
        .cash_receipts(api)?
        .issue_receipt(&request)
        .await
    {
        Outcome::Done(shown) => record(Locked::again(app, &receipt).await?, shown).await,
        Outcome::Refused(refusal) => {
            refused(Locked::again(app, &receipt).await?, refusal.detail).await
        }
        Outcome::Unknown(error) => {
            tracing::warn!(%error, "a cash receipt's result is unknown");
            Ok(Next::At(app.store.now() + ASK_AGAIN_AFTER))
        }
    }
}

async fn record(mut locked: Locked, shown: ShownReceipt) -> Result<Next, Error> {
    let receipt = &mut locked.receipt;
    (receipt.receipt_key, receipt.url) = (Some(shown.key), shown.url);
    receipt.issue_number = shown.issue_number;
    let next = match shown.progress {
        Progress::Failed(code) => return refused(locked, code).await,
        Progress::UnderWay => next_look(&locked),
        Progress::Done => {
            receipt.status = ReceiptStatus::Issued;
            let note = issued(receipt);
            locked.tx.note(&receipt.order_id, &note);
            let (customer_id, resource) = (
                &locked.order.order.customer_id,
                resources::CashReceipt::from(&*receipt),
            );
            locked
                .tx
                .emit(EventType::CashReceiptIssued, customer_id, resource);
            close_incident(&locked, note).await?;
            // Some of the payment may have gone back meanwhile.
            Next::At(locked.tx.now)
        }
    };
    locked.commit().await.map(|_| next)
}

fn issued(receipt: &cash_receipt::Model) -> Note {
    let amount = Money::won(receipt.amount);
    match receipt.purpose {
        Some(purpose) => Note::CashReceiptIssued { amount, purpose },
        None => Note::CashReceiptIssuedUnasked { amount },
    }
}

async fn refused(locked: Locked, code: String) -> Result<Next, Error> {
    fail(locked, |amount| Incident::CashReceiptRefused {
        amount,
        code,
    })
    .await
}

async fn fail(mut locked: Locked, incident: impl FnOnce(Money) -> Incident) -> Result<Next, Error> {
    let now = locked.tx.now;
    locked.receipt.status = ReceiptStatus::Failed;
    if locked.owed().0 > 0 {
        locked
            .report(incident(Money::won(locked.receipt.amount)))
            .await?;
    }
    locked.commit().await.map(|_| Next::At(now))
}

fn deadline(locked: &Locked) -> Timestamp {
    overdue_at(locked.payment.paid_at).max(locked.receipt.created_at + LONGEST_UNDER_WAY)
}

fn next_look(locked: &Locked) -> Next {
    let (soon, deadline) = (locked.tx.now + LOOK_EVERY, deadline(locked));
    Next::At(if locked.tx.now < deadline {
        soon.min(deadline)
    } else {
        soon
    })
}

/// Before any call, since a gateway that is down must not keep a person from hearing.
async fn report_if_overdue(locked: &mut Locked) -> Result<(), Error> {
    if locked.tx.now < deadline(locked) {
        return Ok(());
    }
    let amount = Money::won(locked.receipt.amount);
    locked.report(Incident::CashReceiptOverdue { amount }).await
}

async fn close_incident(locked: &Locked, note: Note) -> Result<(), Error> {
    let (causes, resolution) = ([IncidentCause::CashReceiptFailed], Resolution::By { note });
    Ok(incidents::resolve(&locked.tx, &causes, &locked.payment.id, &resolution).await?)
}
