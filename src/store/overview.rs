//! A day's figures, for the console's charts.

use chrono::NaiveDate;
use sea_orm::{ConnectionTrait, FromQueryResult};

use super::{StoreError, sql};
use crate::domain::calendar::whole_day;

#[derive(Default, FromQueryResult)]
pub(crate) struct Day {
    /// Granted payments, in won.
    pub takings: i64,
    /// What went back of granted payments, in won.
    pub refunds: i64,
    pub granted: i64,
    /// Payments that were rejected, and requests for money that failed.
    pub unsuccessful: i64,
}

pub(crate) async fn day(db: &impl ConnectionTrait, day: NaiveDate) -> Result<Day, StoreError> {
    let sql = "
        SELECT CAST(COALESCE(SUM(CASE WHEN decision = 'granted' AND currency = 'KRW' THEN amount END), 0) AS BIGINT) AS takings,
               COUNT(CASE WHEN decision = 'granted' THEN 1 END) AS granted,
               COUNT(CASE WHEN decision = 'rejected' THEN 1 END) + (
                   SELECT COUNT(*) FROM orders WHERE status = 'failed' AND status_since >= ? AND status_since < ?
                      AND (asked_at IS NOT NULL OR by_schedule) AND NOT withdrawn) AS unsuccessful,
               (SELECT CAST(COALESCE(SUM(r.amount), 0) AS BIGINT) FROM refunds r
                 WHERE r.finished_at >= ? AND r.finished_at < ? AND r.status = 'succeeded' AND r.currency = 'KRW'
                   AND (SELECT p.decision = 'granted' AND p.booked FROM payments p WHERE p.id = r.payment_id)) AS refunds
        FROM payments WHERE paid_at >= ? AND paid_at < ? AND booked";
    let span = whole_day(day);
    let bounds = [span.start, span.end].repeat(3).into_iter().map(Into::into);
    Ok(sql::rows(db, sql, bounds).await?.pop().unwrap_or_default())
}
