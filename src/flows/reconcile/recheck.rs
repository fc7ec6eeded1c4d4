//! Asks about sellers' sales that their day's reconciliation did not confirm. No list shows them twice.

use chrono::TimeDelta;
use sea_orm::FromQueryResult;

use super::matching::Matcher;
use super::verdict;
use crate::domain::actor::Actor;
use crate::domain::calendar::{Timestamp, whole_day};
use crate::domain::ids::OrderId;
use crate::domain::incident::IncidentCause;
use crate::domain::messages::{Incident, Resolution};
use crate::domain::payment::GatewayApi;
use crate::flows::books::closing;
use crate::flows::{App, Error};
use crate::steps::incidents;
use crate::store::sql;

/// From the payment.
const REPORTED_AFTER: TimeDelta = TimeDelta::days(5);
const ORDERS_IN_A_REPORT: usize = 10;
const SUBJECT: &str = "sales";

#[derive(FromQueryResult)]
struct Sale {
    order_id: OrderId,
    gateway: GatewayApi,
    paid_at: Timestamp,
}

/// What stays unconfirmed is an incident, also if a gateway could not be asked.
pub(in crate::flows) async fn recheck(app: &App) -> Result<(), Error> {
    let matcher = Matcher::confirming(app).await?;
    let mut asked = Ok(());
    for sale in unconfirmed(app).await? {
        let is_down = app.check_route(&sale.order_id, sale.gateway).await.is_err();
        if !is_down
            && let Err(error) =
                verdict::differences(app, &matcher, &sale.order_id, sale.gateway).await
        {
            asked = Err(error);
        }
    }

    let mut overdue = unconfirmed(app).await?;
    let mut tx = app.store.begin(&Actor::System).await?;
    overdue.retain(|sale| sale.paid_at + REPORTED_AFTER < tx.now);
    if overdue.is_empty() {
        incidents::resolve(
            &tx,
            &[IncidentCause::SalesUnreconciled],
            SUBJECT,
            &Resolution::SalesReconciled,
        )
        .await?;
    } else {
        let order_ids = overdue
            .iter()
            .take(ORDERS_IN_A_REPORT)
            .map(|sale| sale.order_id.to_string())
            .collect();
        incidents::open(
            &mut tx,
            SUBJECT,
            None,
            Incident::SalesUnreconciled {
                count: overdue.len(),
                order_ids,
            },
        )
        .await?;
    }
    tx.commit().await?;
    asked
}

/// Those of days that have been reconciled, and those whose discrepancy a person has closed.
async fn unconfirmed(app: &App) -> Result<Vec<Sale>, Error> {
    let sql = "SELECT p.order_id, p.gateway, p.paid_at FROM payments p
        WHERE p.id IN (SELECT payment_id FROM unsettled_postings) AND p.decision = 'granted' AND p.gateway = ?
          AND NOT EXISTS (SELECT 1 FROM marks m WHERE m.id = p.id AND m.mark = 'reconciled')
          AND p.order_id NOT IN (SELECT order_id FROM incidents WHERE cause = 'discrepancy' AND resolved_at IS NULL AND order_id IS NOT NULL)
          AND (p.paid_at < ? OR p.order_id IN (SELECT order_id FROM incidents WHERE cause = 'discrepancy'))
        ORDER BY p.paid_at";
    let mut sales = Vec::new();
    for &api in GatewayApi::ALL {
        let through = closing::reconciled_through(app, api)
            .await?
            .unwrap_or_default();
        sales.extend(
            sql::rows(
                app.store.reader(),
                sql,
                [api.into(), whole_day(through).end.into()],
            )
            .await?,
        );
    }
    Ok(sales)
}
