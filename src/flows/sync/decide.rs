//! Runs the validators and the processor on money that was taken, and acts on what they say:
//! grant it, send it back, or hold it.

use chrono::TimeDelta;

use super::{is_ours, tax};
use crate::config::OnError;
use crate::domain::cadence::FIRST_INQUIRY_DELAY;
use crate::domain::messages::{
    Alert, ErrorCause, Failure, HoldReason, Incident, Note, StatusReason,
};
use crate::domain::order::Change;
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
    if !matches!(judgement, Judgement::Pass) {
        tx.refuse_to_plan()?;
    }
    let verdict = match &judgement {
        Judgement::Pass => Some(Note::Passed),
        Judgement::Reject(why) => Some(Note::NotPassed { why: why.clone() }),
        Judgement::Skip(_) | Judgement::Fault(_) => None,
    };
    if let Some(verdict) = verdict.filter(|_| locked.payment_in(report).is_none()) {
        tx.note(&locked.order.id, &verdict);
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
                .hold(HoldReason::Skipped {
                    code: why.code_text().to_owned(),
                    why,
                })
                .await?);
        }
        Judgement::Reject(why) => {
            return Ok(undecided.compensate(why, None).await?);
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
            self.tx.dequeue(&watch);
        }
        match access::grant(self.tx, self.locked, Some(&self.payment), plan).await {
            Err(error) if error.is_refusal() => Err(Fault::Refused(error.to_string()).into()),
            other => Ok(other?),
        }
    }

    async fn after_fault(mut self, on_error: OnError, fault: &Fault) -> Result<(), StoreError> {
        self.tx.refuse_to_plan()?;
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
        let error = ErrorCause::from(fault);
        let held_because = match (on_error, fault) {
            (OnError::Hold, _) | (_, Fault::NoProcessor(_)) => HoldReason::Error { error },
            _ if payments::too_many_grant_errors(self.tx).await? => {
                HoldReason::RepeatedErrors { error }
            }
            _ => {
                return self.compensate(Failure::GrantFailed, Some(error)).await;
            }
        };
        self.tx.enqueue(
            Task::RetryGrant.job(&self.locked.order.id, self.report.api),
            self.tx.now + FIRST_INQUIRY_DELAY,
        );
        self.hold(held_because).await
    }

    /// Marks the payment for return and alerts. Recording its cancels then opens the refund, in
    /// this same commit.
    async fn compensate(
        self,
        failure: Failure,
        error: Option<ErrorCause>,
    ) -> Result<(), StoreError> {
        let (order, payment) = (&self.locked.order, &self.payment);
        let refused = || ErrorCause::Refused {
            why: failure.clone(),
        };
        let alert = Alert::PaymentCancelled {
            order_id: order.id.clone(),
            customer_id: order.customer_id.clone(),
            amount: payment.total(),
            code: failure.code_text().to_owned(),
            cause: error.clone().unwrap_or_else(refused),
            gateway: payment.gateway,
        };
        incidents::alert(self.tx, &alert, Some(&order.id));
        self.reject(failure, error).await
    }

    /// The gateway cancelled all of it before we decided. It is still booked both ways.
    async fn already_returned(self) -> Result<(), StoreError> {
        self.reject(Failure::CanceledAtGateway, None).await
    }

    /// The buyer reads `failure`. An `error` behind it is for the timeline alone.
    async fn reject(
        mut self,
        failure: Failure,
        error: Option<ErrorCause>,
    ) -> Result<(), StoreError> {
        let reason = match error {
            Some(error) => StatusReason::GrantFailed { error },
            None => StatusReason::Failed {
                why: failure.clone(),
            },
        };
        payments::reject(self.tx, self.locked, &mut self.payment, failure, reason).await
    }

    async fn hold(mut self, why: HoldReason) -> Result<(), StoreError> {
        payments::decide(self.tx, self.locked, &mut self.payment, Decision::Held).await?;
        orders::advance(self.tx, self.locked, Change::Hold, StatusReason::Held).await?;
        let order = &self.locked.order;
        let incident = Incident::PaymentHeld {
            amount: self.payment.total(),
            customer_id: order.customer_id.clone(),
            why,
        };
        incidents::open(self.tx, &self.payment.id, Some(&order.id), incident).await
    }

    async fn report_foreign(self, why: Failure) -> Result<(), StoreError> {
        if self.report.unreturned() == 0 {
            return Ok(());
        }
        let subject = format!("{}:{}", self.report.api, self.report.transaction_id);
        let incident = Incident::ForeignPayment {
            amount: self.report.amount,
            why,
        };
        incidents::open(self.tx, &subject, Some(&self.locked.order.id), incident).await
    }
}
