//! The browser came back from the gateway's window.

use std::sync::Arc;

use super::{request, window};
use crate::domain::actor::Actor;
use crate::domain::cadence::FIRST_INQUIRY_DELAY;
use crate::domain::ids::OrderId;
use crate::domain::messages::{ErrorCode, Failure, StatusReason};
use crate::domain::order::OrderStatus;
use crate::domain::payment::GatewayApi;
use crate::flows::sync::{SyncTrigger, sync_or_defer};
use crate::flows::{App, Error};
use crate::store::entities::order;
use crate::store::job::Task;

/// What the gateway's redirect carried. None of it is trusted.
pub(crate) struct Redirect {
    pub payment_key: Option<String>,
    pub amount: Option<i64>,
    /// Only the widget's has it.
    pub payment_type: Option<String>,
    pub error: Option<Failure>,
}

/// Safe to repeat. False if the gateway could not be asked, so that the order's state may be stale.
pub(crate) async fn confirm(
    app: &Arc<App>,
    actor: &Actor,
    id: &OrderId,
    redirect: Redirect,
) -> Result<bool, Error> {
    let order = app.order(id).await?;
    if redirect.amount.is_some_and(|amount| amount != order.amount) {
        return Err(Error::unusable(
            ErrorCode::AmountMismatch,
            "amount",
            format!(
                "is not the order's {}; nothing was confirmed",
                order.total()
            ),
        ));
    }
    let Some(api) = order.gateway else {
        return Ok(true);
    };
    let (needs_confirm, has_failed) = (
        app.gateways.confirming(api)?.is_some(),
        redirect.error.is_some(),
    );
    if has_failed || !needs_confirm {
        window::record_return(app, actor, &order, redirect.error).await?;
    }
    if !needs_confirm {
        return look(app, order, api).await;
    }
    if has_failed || order.status != OrderStatus::Pending {
        return Ok(true);
    }
    // BrandPay has another confirm, which would need keys of its own.
    if redirect.payment_type.is_some_and(|kind| kind != "NORMAL") {
        return Err(Error::invalid(
            "payment_type",
            "must be NORMAL; nothing was confirmed",
        ));
    }
    let required = |field| Error::invalid(field, format!("is required to confirm at {api}"));
    let payment_key = redirect
        .payment_key
        .ok_or_else(|| required("payment_key"))?;
    redirect.amount.ok_or_else(|| required("amount"))?;
    window::ask_if_paid(app, &order).await;
    // Another tab may have moved the order to another gateway meanwhile.
    if let Some((mut tx, mut locked, _)) = request::prepare(app, actor, &order, api).await?
        && locked.order.gateway == Some(api)
    {
        locked.order.transaction_id = Some(payment_key);
        // Its window may have issued a virtual account, which is now to be closed.
        if let Some(former) = locked.order.former_gateway {
            tx.enqueue(Task::Watch.job(id, former), tx.now + FIRST_INQUIRY_DELAY);
        }
        request::send(app, tx, locked, api, StatusReason::Confirming).await?;
    }
    Ok(true)
}

/// For a gateway that has taken the money already, if there is any.
async fn look(app: &Arc<App>, order: order::Model, api: GatewayApi) -> Result<bool, Error> {
    if !order.status.is_open() && order.status != OrderStatus::Failed {
        return Ok(true);
    }
    app.gateways.get(api)?.check_room()?;
    let (shared, id) = (Arc::clone(app), order.id.clone());
    // On an error the sync has been left to a job.
    let synced = app.wait_or_continue(api, async move {
        sync_or_defer(&shared, &id, api, SyncTrigger::Ours).await
    });
    Ok(synced.await.is_ok())
}
