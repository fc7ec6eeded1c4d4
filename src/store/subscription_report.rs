//! How subscriptions moved in a span, added up from their movements.

use std::ops::Range;

use sea_orm::{ConnectionTrait, FromQueryResult};
use serde::Serialize;
use utoipa::ToSchema;

use super::{StoreError, sql};
use crate::domain::calendar::Timestamp;
use crate::domain::money::Currency;
use crate::domain::mrr::Movement;

const MOST_REASONS: usize = 50;

/// `opening_mrr` and the six movements add up to `mrr`.
#[derive(Serialize, ToSchema)]
pub(crate) struct SubscriptionReport {
    #[schema(value_type = String)]
    pub currency: Currency,
    pub opening_mrr: i64,
    pub movements: MrrMovements,
    /// At the end.
    pub mrr: i64,
    pub trials: Trials,
    pub dunning: Dunning,
    /// Of the subscriptions that ended by a cancel, commonest first. At most 50.
    pub cancel_reasons: Vec<CancelReason>,
}

/// Those that lower MRR are negative.
#[derive(Serialize, ToSchema)]
pub(crate) struct MrrMovements {
    pub new: i64,
    pub upgraded: i64,
    pub downgraded: i64,
    pub cancelled: i64,
    pub failed: i64,
    pub returned: i64,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct Trials {
    pub started: i64,
    /// Went on into their first period.
    pub converted: i64,
    /// Ended before it.
    pub lapsed: i64,
    /// Of the two, rounded down. Null if there were none.
    pub conversion_percent: Option<i64>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct Dunning {
    /// Renewals that were declined for the first time.
    pub declined: i64,
    pub declined_amount: i64,
    /// Renewals that were paid after that.
    pub recovered: i64,
    pub recovered_amount: i64,
}

#[derive(FromQueryResult, Serialize, ToSchema)]
pub(crate) struct CancelReason {
    /// Null where none was given.
    pub reason: Option<String>,
    pub count: i64,
}

#[derive(FromQueryResult)]
struct Sum {
    kind: Movement,
    is_earlier: bool,
    count: i64,
    amount: i64,
}

pub(crate) async fn report(
    db: &impl ConnectionTrait,
    span: &Range<Timestamp>,
    currency: Currency,
) -> Result<SubscriptionReport, StoreError> {
    let values = || [span.start.into(), span.end.into(), currency.into()];
    let sums = "SELECT kind, at < ? AS is_earlier, COUNT(*) AS count, CAST(SUM(amount) AS BIGINT) AS amount
        FROM subscription_movements WHERE at < ? AND currency = ? GROUP BY 1, 2";
    let sums: Vec<Sum> = sql::rows(db, sums, values()).await?;
    let reasons = format!("
        SELECT s.cancel_reason AS reason, COUNT(*) AS count FROM subscription_movements m JOIN subscriptions s ON s.id = m.subscription_id
        WHERE m.kind = 'cancelled' AND m.at >= ? AND m.at < ? AND m.currency = ? GROUP BY 1 ORDER BY 2 DESC, 1 NULLS LAST LIMIT {MOST_REASONS}");

    let of = |kind| sums.iter().find(|sum| sum.kind == kind && !sum.is_earlier);
    let (count, amount) = (
        |kind| of(kind).map_or(0, |sum| sum.count),
        |kind| of(kind).map_or(0, |sum| sum.amount),
    );
    let of_mrr = || {
        sums.iter()
            .filter(|sum| Movement::OF_MRR.contains(&sum.kind))
    };
    let (converted, lapsed) = (
        count(Movement::TrialConverted),
        count(Movement::TrialLapsed),
    );
    Ok(SubscriptionReport {
        currency,
        opening_mrr: of_mrr()
            .filter(|sum| sum.is_earlier)
            .map(|sum| sum.amount)
            .sum(),
        movements: MrrMovements {
            new: amount(Movement::New),
            upgraded: amount(Movement::Upgraded),
            downgraded: amount(Movement::Downgraded) + amount(Movement::Paused),
            cancelled: amount(Movement::Cancelled),
            failed: amount(Movement::Failed),
            returned: amount(Movement::Returned),
        },
        mrr: of_mrr().map(|sum| sum.amount).sum(),
        trials: Trials {
            started: count(Movement::TrialStarted),
            converted,
            lapsed,
            conversion_percent: (100 * converted).checked_div(converted + lapsed),
        },
        dunning: Dunning {
            declined: count(Movement::FellPastDue),
            declined_amount: amount(Movement::FellPastDue),
            recovered: count(Movement::Recovered),
            recovered_amount: amount(Movement::Recovered),
        },
        cancel_reasons: sql::rows(db, &reasons, values()).await?,
    })
}
