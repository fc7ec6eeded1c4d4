//! Runs the validators and the processor on money that was taken, and acts on what they say:
//! grant it, send it back, or hold it.

use chrono::TimeDelta;

use super::{is_ours, tax};
use crate::config::OnError;
use crate::domain::cadence::FIRST_INQUIRY_DELAY;
use crate::domain::incident::IncidentCause;
use crate::domain::order::{Change, Failure, storable_text};
use crate::domain::payment::{Decision, Method};
use crate::domain::report::{Report, Stage};
use crate::flows::{App, Error};
use crate::rules::grant::Grant;
use crate::rules::registry::{Fault, Judgement};
use crate::steps::{LockedOrder, access, facts, incidents, orders, payments};
use crate::store::entities::payment;
use crate::store::job::Task;
use crate::store::{StoreError, Tx};

/// A paid order is not swept, so a deposit gets one more look in case its reversal's webhook is lost.
const LOOK_FOR_REVERSAL: TimeDelta = TimeDelta::hours(1);

pub(super) async fn decide(
    app: &App,
    tx: &mut Tx,
    locked: &mut LockedOrder,
    report: &Report,
    grants_refused: Option<&str>,
) -> Result<(), Error> {
    if report.stage != Stage::Captured {
        return Ok(());
    }
    let live = app.config.is_live();
    let facts = facts::of_payment(tx, locked, live, report).await?;
    let payment = payments::row(tx, locked, report, live);
    let judgement = app.rules.judge(&facts);
    let verdict = match &judgement {
        Judgement::Pass => Some("every validator passes".to_owned()),
        Judgement::Reject(why) => Some(format!("rejected with {}", why.code)),
        Judgement::Skip(_) | Judgement::Fault(_) => None,
    };
    if let Some(verdict) = verdict.filter(|_| locked.payment_in(report).is_none()) {
        tx.note(&locked.order.id, "verdict", verdict);
    }
    let undecided = Undecided {
        tx,
        locked,
        report,
        payment,
    };
    let plan = match judgement {
        Judgement::Skip(_) if undecided.payment.decision.is_made() => return Ok(()),
        Judgement::Skip(why) if !is_ours(app, report) => {
            return Ok(undecided.report_foreign(why).await?);
        }
        Judgement::Skip(_) if report.unreturned() == 0 => {
            return Ok(undecided.already_returned().await?);
        }
        Judgement::Skip(why) => {
            return Ok(undecided
                .hold(&format!(
                    "a validator skipped it ({}: {})",
                    why.code, why.message
                ))
                .await?);
        }
        Judgement::Reject(why) => {
            return Ok(undecided.compensate(why.clone(), &why.message).await?);
        }
        Judgement::Fault(fault) => Err(fault),
        Judgement::Pass => match grants_refused {
            Some(why) => Err(Fault::Refused(why.to_owned())),
            None => app.rules.plan(&facts),
        },
    };
    match plan {
        Ok(plan) => undecided.grant(plan).await,
        Err(fault) => Ok(undecided.after_fault(app.config.on_error, &fault).await?),
    }
}

/// One payment that is new or held.
struct Undecided<'a> {
    tx: &'a mut Tx,
    locked: &'a mut LockedOrder,
    report: &'a Report,
    payment: payment::Model,
}

impl Undecided<'_> {
    async fn grant(mut self, plan: Vec<Grant>) -> Result<(), Error> {
        payments::decide(self.tx, self.locked, &mut self.payment, Decision::Granted).await?;
        self.locked
            .order
            .receipt_url
            .clone_from(&self.report.receipt_url);
        let order = &mut self.locked.order;
        order.installment_months = self.report.installment_months.map(i32::from);
        // The checkout offers several routes, and a window that was opened earlier can still pay.
        if self.report.route.is_some() && order.gateway == Some(self.report.api) {
            order.route.clone_from(&self.report.route);
        }
        tax::report_mismatch(self.tx, self.locked, self.report).await?;
        if self.report.method == Method::VirtualAccount {
            let job = Task::Sync.job(&self.locked.order.id, self.report.api);
            self.tx.enqueue(job, self.tx.now + LOOK_FOR_REVERSAL);
        }
        if self.locked.order.gateway == Some(self.report.api) {
            let watch = Task::Watch.job(&self.locked.order.id, self.report.api);
            self.tx.dequeue(&watch).await?;
        }
        match access::grant(self.tx, self.locked, Some(&self.payment), plan).await {
            Err(error) if error.is_refusal() => Err(Fault::Refused(error.to_string()).into()),
            other => Ok(other?),
        }
    }

    async fn after_fault(mut self, on_error: OnError, fault: &Fault) -> Result<(), StoreError> {
        tracing::error!(order_id = %self.locked.order.id, %fault, "granting failed");
        metrics::counter!("hanbeon_grant_failures_total").increment(1);
        // Once held, it stays held: the brake letting go must not refund what it saved.
        if self
            .locked
            .payments()
            .any(|known| known.id == self.payment.id)
        {
            return Ok(());
        }
        self.payment.grant_failed_at = Some(self.tx.now);
        let held_because = match (on_error, fault) {
            (OnError::Hold, _) | (_, Fault::NoProcessor(_)) => fault.to_string(),
            _ if payments::too_many_grant_errors(self.tx).await? => {
                format!("{fault}. Such errors keep coming, so the brake is on")
            }
            _ => {
                return self
                    .compensate(Failure::grant_failed(), &fault.to_string())
                    .await;
            }
        };
        self.tx.enqueue(
            Task::RetryGrant.job(&self.locked.order.id, self.report.api),
            self.tx.now + FIRST_INQUIRY_DELAY,
        );
        self.hold(&held_because).await
    }

    /// Marks the payment for return and alerts. Recording its cancels then opens the refund, in
    /// this same commit.
    async fn compensate(mut self, failure: Failure, cause: &str) -> Result<(), StoreError> {
        let (order, payment) = (&self.locked.order, &self.payment);
        let alert = format!(
            "Payment cancelled automatically\nOrder: {}\nCustomer: {}\nAmount: {}\nCause: {} ({})\n\
             Done: nothing was granted for this payment, and all of it is being cancelled at {}.",
            order.id,
            order.customer_id,
            payment.total(),
            failure.code,
            storable_text(cause),
            payment.gateway,
        );
        incidents::alert(self.tx, &alert, Some(&order.id));
        self.reject(failure, cause).await
    }

    /// The gateway cancelled all of it before we decided. It is still booked both ways.
    async fn already_returned(mut self) -> Result<(), StoreError> {
        let message = "the payment was cancelled at the gateway before it was granted";
        self.reject(Failure::new("canceled_at_gateway", message), message)
            .await
    }

    async fn reject(&mut self, failure: Failure, cause: &str) -> Result<(), StoreError> {
        payments::reject(self.tx, self.locked, &mut self.payment, failure, cause).await
    }

    async fn hold(mut self, why: &str) -> Result<(), StoreError> {
        payments::decide(self.tx, self.locked, &mut self.payment, Decision::Held).await?;
        orders::advance(self.tx, self.locked, Change::Hold, "the payment is held").await?;
        let order = &self.locked.order;
        let summary = format!(
            "{} from customer {} is held: {why}. Nothing was granted or cancelled. Mend the cause and retry, or cancel the payment in the gateway's console.",
            self.payment.total(),
            order.customer_id,
        );
        incidents::open(
            self.tx,
            IncidentCause::PaymentHeld,
            &self.payment.id,
            Some(&order.id),
            &summary,
        )
        .await
    }

    async fn report_foreign(self, why: Failure) -> Result<(), StoreError> {
        if self.report.unreturned() == 0 {
            return Ok(());
        }
        let subject = format!("{}:{}", self.report.api, self.report.transaction_id);
        let summary = format!(
            "{} was paid under this order's id, but {}. It was not granted, booked or cancelled.",
            self.report.amount, why.message
        );
        incidents::open(
            self.tx,
            IncidentCause::ForeignPayment,
            &subject,
            Some(&self.locked.order.id),
            &summary,
        )
        .await
    }
}
