//! Finds the cash payments that have no receipt, and tells a person of those that must have one.

use chrono::TimeDelta;
use futures_util::future::try_join_all;
use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, Select};

use crate::domain::actor::Actor;
use crate::domain::calendar::{day_of, whole_day};
use crate::domain::cash_receipt::{CASH, DUTY_FROM_WON};
use crate::domain::incident::IncidentCause;
use crate::domain::messages::{Incident, Resolution};
use crate::domain::money::Currency;
use crate::domain::payment::Decision;
use crate::flows::{App, Error, Next};
use crate::gateways::capabilities;
use crate::steps::{cash_receipts, incidents};
use crate::store::entities::payment::{Column, Entity, Model};
use crate::store::entities::{cash_receipt_number, incident};
use crate::store::sql;

const INQUIRIES_AT_ONCE: usize = 8;
/// Until then a late receipt halves the penalty.
const REPORTED_FOR: TimeDelta = TimeDelta::days(10);
const MOST_NAMED: usize = 20;

/// The cash payments for which our rows have no receipt, issued or under way.
pub(crate) fn candidates() -> Select<Entity> {
    Entity::find()
        .filter(Column::Method.is_in(CASH))
        .filter(Column::Currency.eq(Currency::KRW))
        .filter(Column::Decision.eq(Decision::Granted))
        .filter(Column::Booked.eq(true))
        .filter(Expr::col(Column::RefundedAmount).lt(Expr::col(Column::Amount)))
        .filter(Expr::cust(
            "NOT EXISTS (SELECT 1 FROM cash_receipts c WHERE c.order_id = payments.order_id
                 AND c.payment_id = payments.id AND c.status NOT IN ('waiting', 'canceled', 'failed'))",
        ))
}

/// The ids of those for which their gateway has none either. One can be issued later and raises no
/// webhook, so it is asked each time.
pub(crate) async fn lacking(app: &App, payments: &[Model]) -> Result<Vec<String>, Error> {
    let mut lacking = Vec::new();
    for some in payments.chunks(INQUIRIES_AT_ONCE) {
        let shown =
            try_join_all(some.iter().map(|payment| gateway_shows_one(app, payment))).await?;
        let without = some.iter().zip(shown).filter(|(_, is_shown)| !is_shown);
        lacking.extend(without.map(|(payment, _)| payment.id.clone()));
    }
    Ok(lacking)
}

/// Whether the payment's gateway has one for it, issued or under way.
pub(super) async fn gateway_shows_one(app: &App, payment: &Model) -> Result<bool, Error> {
    if !capabilities::of(payment.gateway).answers {
        return Ok(false);
    }
    let (order_id, known) = (
        payment.order_id.as_str(),
        std::slice::from_ref(&payment.transaction_id),
    );
    let reports = app
        .gateways
        .get(payment.gateway)?
        .inquire(order_id, known)
        .await?;
    if (reports.iter()).any(|report| known.contains(&report.transaction_id) && report.cash_receipt)
    {
        return Ok(true);
    }
    match app.gateways.cash_receipts(payment.gateway) {
        Ok(issuer) => Ok(issuer.has_receipt_apart(order_id).await?),
        Err(_) => Ok(false),
    }
}

/// Whether it needs one unasked. A transfer that paid several orders counts as a whole.
pub(super) async fn is_a_duty(
    app: &App,
    db: &impl ConnectionTrait,
    payment: &Model,
) -> Result<bool, Error> {
    let whole = "SELECT CAST(COALESCE(SUM(amount), 0) AS BIGINT) FROM payments WHERE reference = ?";
    let amount = match &payment.reference {
        Some(reference) => sql::sum(db, whole, [reference.into()]).await?,
        None => payment.amount,
    };
    let settings = app.config.cash_receipts.as_ref();
    Ok(amount
        >= settings
            .map_or(DUTY_FROM_WON, |settings| settings.from_amount)
            .into())
}

/// The job for payments that were taken without `[cash_receipts]`. Each day's incident replaces the last.
pub(crate) async fn report(app: &App) -> Result<Next, Error> {
    let (db, now) = (app.store.reader(), app.store.now());
    let mut recent =
        candidates().filter(Column::PaidAt.gte(whole_day(day_of(now - REPORTED_FOR)).start));
    if app.config.cash_receipts.is_some() {
        let is_ours = "EXISTS (SELECT 1 FROM cash_receipts c WHERE c.order_id = payments.order_id)";
        recent = recent.filter(Expr::cust(is_ours).not());
    }
    let mut owed = Vec::new();
    for payment in recent.order_by_asc(Column::PaidAt).all(db).await? {
        let number = cash_receipt_number::Entity::find_by_id(payment.order_id.clone());
        if is_a_duty(app, db, &payment).await? || number.one(db).await?.is_some() {
            owed.push(payment);
        }
    }
    let lacking = lacking(app, &owed).await?;
    owed.retain(|payment| lacking.contains(&payment.id));

    let (mut tx, today) = (
        app.store.begin(&Actor::System).await?,
        day_of(now).to_string(),
    );
    let earlier = incident::Entity::find()
        .filter(incident::Column::Cause.eq(IncidentCause::CashReceiptsMissing))
        .filter(incident::Column::Subject.ne(&today))
        .filter(incident::Column::ResolvedAt.is_null());
    let Some(oldest) = owed.first() else {
        return Ok(Next::Done);
    };
    for replaced in earlier.all(tx.db()).await? {
        incidents::resolve(
            &tx,
            &[replaced.cause],
            &replaced.subject,
            &Resolution::ReportedAnew,
        )
        .await?;
    }
    let named = owed.iter().take(MOST_NAMED);
    let incident = Incident::CashReceiptsMissing {
        count: owed.len(),
        order_ids: named.map(|payment| payment.order_id.to_string()).collect(),
        first_due: day_of(oldest.paid_at + TimeDelta::days(5)),
    };
    incidents::open(&mut tx, &today, None, incident).await?;
    tx.commit().await?;
    Ok(Next::At(cash_receipts::next_report(now)))
}
