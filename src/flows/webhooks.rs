//! A verified webhook says only "look at this payment".

use std::sync::Arc;

use super::sync::sync_or_defer;
use super::{App, Error};
use crate::domain::actor::Actor;
use crate::domain::incident::IncidentCause;
use crate::domain::payment::Provider;
use crate::steps::incidents;
use crate::store::queries;

/// Any error means that the gateway should deliver the webhook again.
pub(crate) async fn look_at(
    app: &Arc<App>,
    provider: Provider,
    payment_id: String,
) -> Result<(), Error> {
    let shared = Arc::clone(app);
    let work = async move {
        let order = match payment_id.parse() {
            Ok(id) => queries::order(shared.store.reader(), &id).await?,
            Err(_) => None,
        };
        match order {
            Some(order) => sync_or_defer(&shared, &order.id, provider).await,
            None => report_stranger(&shared, provider, &payment_id).await,
        }
    };
    app.patiently(provider, work).await
}

/// Never cancels: another system may share the store.
async fn report_stranger(app: &App, provider: Provider, payment_id: &str) -> Result<(), Error> {
    let reports = app.gateways.get(provider)?.inquire(payment_id).await?;
    let Some(report) = reports.iter().find(|report| report.held() > 0) else {
        return Ok(());
    };
    let summary = format!(
        "{provider} holds {} for payment {payment_id}, which is no order here. It was not cancelled, since another system may own it.",
        report.amount,
    );
    let mut tx = app.store.begin(&Actor::System).await?;
    incidents::open(
        &mut tx,
        IncidentCause::UnknownPayment,
        &format!("{provider}:{payment_id}"),
        None,
        &summary,
    )
    .await?;
    Ok(tx.commit().await?)
}
