//! Lets a buyer whose first charge was declined try another card, where no app of the merchant's would.

use std::sync::Arc;

use super::{NewItem, NewOrder, create};
use crate::domain::actor::Actor;
use crate::domain::ids::OrderId;
use crate::domain::messages::ErrorCode;
use crate::domain::order::OrderStatus;
use crate::domain::product::order_type;
use crate::flows::{App, Error};
use crate::steps::idempotency::Idempotency;
use crate::store::StoreError;
use crate::store::entities::{order, order_item};

pub(crate) fn is_offered(order: &order::Model) -> bool {
    let why = order.failure.as_ref().map(|why| why.code());
    (order.status, why) == (OrderStatus::Failed, Some(ErrorCode::Declined))
        && order.order_type == order_type::FIRST_BILLING
        && order.return_url.is_none()
}

/// Makes the same order at today's price, once however often it is asked for.
pub(crate) async fn order_again(
    app: &Arc<App>,
    failed: &order::Model,
    items: &[order_item::Model],
) -> Result<order::Model, Error> {
    if !is_offered(failed) {
        return Err(Error::NotFound("page"));
    }
    let (failed, now) = (failed.clone(), app.store.now());
    let item = |item: &order_item::Model| NewItem {
        product_id: item.product.id.clone(),
        entitlement_id: None,
        starts_at: item.product.starts_at.filter(|&at| now < at),
    };
    let request = Idempotency {
        key: format!("again {}", failed.id),
        fingerprint: failed.id.to_string(),
    };
    let new = NewOrder {
        customer_id: failed.customer_id,
        learner_id: Some(failed.learner_id),
        items: items.iter().map(item).collect(),
        coupon: failed.coupon,
        gateway: (failed.gateway.filter(|_| !failed.any_gateway)).map(|api| api.provider()),
        method: failed.method,
        installments: failed.installments,
        app_scheme: failed.app_scheme,
        lesson_at: None,
        lesson_settings: failed.lesson_settings,
        reference: failed.reference,
        metadata: failed.metadata,
        return_url: None,
        replaces: None,
        expires_at: None,
        reminders: None,
        cash_receipt: None,
    };
    let answer = create(app, &Actor::Buyer, &request, new).await?;
    let created = serde_json::from_str::<Created>(&answer);
    app.order(&created.map_err(|_| StoreError::Missing("order"))?.id)
        .await
}

#[derive(serde::Deserialize)]
struct Created {
    id: OrderId,
}
