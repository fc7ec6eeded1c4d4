//! Gives each cash payment one cash receipt, for what is left of it. As with a refund, the intent is
//! committed before each call, and only an inquiry settles an unknown result.

mod cancel;
mod issue;
pub(crate) mod missing;
pub(crate) mod requests;

use chrono::TimeDelta;

use super::{App, Error, Next};
use crate::domain::actor::Actor;
use crate::domain::cash_receipt::ReceiptStatus;
use crate::domain::ids::OrderId;
use crate::domain::messages::Incident;
use crate::steps::{LockedOrder, cash_receipts, incidents};
use crate::store::Tx;
use crate::store::entities::{cash_receipt, payment};

/// By then a call that went unanswered has ended, one way or the other.
const ASK_AGAIN_AFTER: TimeDelta = TimeDelta::minutes(10);
/// A call is repeated for this long, which is as far as the gateways' inquiries look.
const REPEAT_FOR: TimeDelta = TimeDelta::hours(23);
/// For what the gateway says is under way.
const LOOK_EVERY: TimeDelta = TimeDelta::hours(3);

/// A payment and its receipt, under the order's lock.
struct Locked {
    tx: Tx,
    order: LockedOrder,
    payment: payment::Model,
    receipt: cash_receipt::Model,
}

impl Locked {
    /// `None` if all of the payment's receipts are closed, or it never had one.
    async fn new(app: &App, order_id: &OrderId, payment_id: &str) -> Result<Option<Self>, Error> {
        let (tx, order) = app
            .lock(&Actor::System, &app.order(order_id).await?)
            .await?;
        let payment = order.payment(payment_id)?;
        let receipt = cash_receipts::current(&tx, &payment).await?;
        Ok(receipt.map(|receipt| Self {
            tx,
            order,
            payment,
            receipt,
        }))
    }

    /// After a call. If someone has changed the receipt meanwhile, the job starts again.
    async fn again(app: &App, receipt: &cash_receipt::Model) -> Result<Self, Error> {
        let locked = Self::new(app, &receipt.order_id, &receipt.payment_id).await?;
        let is_as_it_was = |locked: &Self| {
            let now = &locked.receipt;
            (&now.id, now.status, now.amount) == (&receipt.id, receipt.status, receipt.amount)
        };
        locked.filter(is_as_it_was).ok_or(Error::Busy)
    }

    fn owed(&self) -> (i64, i64) {
        cash_receipts::owed(&self.order, &self.payment)
    }

    async fn report(&mut self, incident: Incident) -> Result<(), Error> {
        let Self { tx, payment, .. } = self;
        Ok(incidents::open(tx, &payment.id, Some(&payment.order_id), incident).await?)
    }

    /// Writes the receipt. One that is closed is followed by another, if anything is owed.
    async fn commit(self) -> Result<cash_receipt::Model, Error> {
        self.tx.update(&self.receipt).await?;
        if self.receipt.status.is_closed() && self.owed().0 > 0 {
            cash_receipts::open(&self.tx, &self.order, &self.payment).await?;
        }
        self.tx.commit().await?;
        Ok(self.receipt)
    }
}

/// The job.
pub(crate) async fn follow(app: &App, order_id: &OrderId, payment_id: &str) -> Result<Next, Error> {
    let Some(locked) = Locked::new(app, order_id, payment_id).await? else {
        return Ok(Next::Done);
    };
    let is_right = locked.receipt.amount <= locked.owed().0;
    match locked.receipt.status {
        ReceiptStatus::Waiting => issue::begin(app, locked).await,
        ReceiptStatus::Issuing => issue::find_out(app, locked).await,
        ReceiptStatus::Canceling => cancel::find_out(app, locked).await,
        _ if is_right => Ok(Next::Done),
        ReceiptStatus::Issued => cancel::begin(app, locked).await,
        _ => cancel::of_anothers(app, locked).await,
    }
}
