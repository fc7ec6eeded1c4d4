//! An order, and what its buyer should do next.

use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::Failure;
use crate::domain::cadence::{BUYER_WAIT_LIMIT, poll_after_ms};
use crate::domain::calendar::Timestamp;
use crate::domain::contact::BuyerDetail;
use crate::domain::ids::OrderId;
use crate::domain::installments::Installments;
use crate::domain::order::OrderStatus;
use crate::domain::payment::{GatewayApi, Method, Provider};
use crate::domain::report::Deposit;
use crate::store::entities::{order, order_item};

/// An order. Amounts are integers of minor units.
#[derive(Serialize, ToSchema)]
pub(crate) struct Order {
    /// Also the payment's id at the gateway.
    pub id: OrderId,
    /// `first_billing`, `billing`, `upgrade`, `lump_sum`, `lesson_pack`, `trial`, `course` (also for a
    /// bundle), `extension`, or a merchant's own.
    #[serde(rename = "type")]
    order_type: String,
    status: OrderStatus,
    pub next_action: NextAction,
    /// When to ask again: while `next_action` is `wait`, and from a confirm that could not reach
    /// the gateway.
    pub poll_after_ms: Option<u32>,
    /// Why it failed, or was cancelled automatically.
    failure: Option<Failure>,
    customer_id: String,
    learner_id: String,
    subscription_id: Option<String>,
    /// The subscription that ends when this package is paid.
    replaces_subscription: Option<String>,
    items: Vec<OrderItem>,
    amount: i64,
    tax_free_amount: i64,
    /// Succeeded refunds, also those made at the gateway. A second payment that went back from a
    /// paid order is not counted.
    refunded_amount: i64,
    currency: String,
    coupon: Option<String>,
    gateway: Option<Provider>,
    route: Option<String>,
    method: Option<Method>,
    installments: Option<Installments>,
    /// Over how many months the buyer pays. Null for a single payment, and until it is paid.
    installment_months: Option<i32>,
    app_scheme: Option<String>,
    /// What the gateway's SDK said when its window last paid nothing. It comes from the browser.
    window_error: Option<Failure>,
    /// The virtual account to pay into.
    deposit: Option<Deposit>,
    receipt_url: Option<String>,
    lesson_at: Option<DateTime<Utc>>,
    #[schema(value_type = Option<Object>)]
    lesson_settings: Option<Value>,
    reference: Option<String>,
    #[schema(value_type = Option<Object>)]
    metadata: Option<Value>,
    /// When a renewal is charged.
    due_at: Option<DateTime<Utc>>,
    /// When it fails if it is still unpaid.
    expires_at: Option<DateTime<Utc>>,
    /// Null unless it was sent to its customer.
    payment_request: Option<PaymentRequest>,
    paid_at: Option<DateTime<Utc>>,
    created_at: DateTime<Utc>,
    /// While the order is pending: the argument for the gateway's browser SDK. Null in lists.
    #[schema(value_type = Option<Object>)]
    pub checkout: Option<Value>,
    /// What the PG needs and the customer lacks, whenever `checkout` is given. The hosted page
    /// asks for it; for a page of your own, `PUT` the customer and get the order again.
    pub buyer_details_needed: Option<Vec<BuyerDetail>>,
    /// The hosted page that takes the payment and shows its result. Null for a renewal, in lists
    /// and events, and to a key without the `orders` scope.
    pub checkout_url: Option<String>,
    return_url: Option<String>,
    /// Only on creation. Opens this order's routes to the buyer's browser.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_token: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct PaymentRequest {
    reminders: i32,
}

#[derive(Serialize, ToSchema)]
struct OrderItem {
    product_id: String,
    name: String,
    /// The product's price when the order was made. For a bundle's course, its list price.
    price: i64,
    /// Its share of the order's amount.
    amount: i64,
    tax_free: bool,
    /// What an extension extends.
    entitlement_id: Option<String>,
    /// The bundle that it was sold in.
    bundle_id: Option<String>,
    /// Its access starts no earlier.
    starts_at: Option<DateTime<Utc>>,
    /// Null unless it starts a subscription with a free trial.
    trial_days: Option<u16>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum NextAction {
    Pay,
    Wait,
    Deposit,
    ContactSupport,
    NewOrder,
    None,
}

impl Order {
    /// `items` may hold other orders' too.
    pub(crate) fn new(order: &order::Model, items: &[order_item::Model], now: Timestamp) -> Self {
        let (order, age) = (order.clone(), now - order.status_since);
        let next_action = match order.status {
            OrderStatus::Pending => NextAction::Pay,
            OrderStatus::Confirming if age > BUYER_WAIT_LIMIT => NextAction::ContactSupport,
            OrderStatus::Refunding if order.needs_person => NextAction::ContactSupport,
            OrderStatus::Confirming | OrderStatus::Refunding => NextAction::Wait,
            OrderStatus::AwaitingDeposit => NextAction::Deposit,

            OrderStatus::Failed | OrderStatus::Refunded => NextAction::NewOrder,
            OrderStatus::Scheduled | OrderStatus::Paid | OrderStatus::PartiallyRefunded => {
                NextAction::None
            }
        };
        let items = items
            .iter()
            .filter(|item| item.order_id == order.id)
            .map(|item| OrderItem {
                product_id: item.product.id.clone(),
                name: item.product.name.clone(),
                price: item.product.price,
                amount: item.amount,
                tax_free: item.product.tax_free,
                entitlement_id: item.extends.clone(),
                bundle_id: item.bundle_id.clone(),
                starts_at: item.product.starts_at,
                trial_days: item.product.trial_days,
            });
        Self {
            items: items.collect(),
            id: order.id,
            order_type: order.order_type,
            status: order.status,
            next_action,
            poll_after_ms: (next_action == NextAction::Wait).then(|| poll_after_ms(age)),
            failure: order.failure.map(Into::into),
            customer_id: order.customer_id,
            learner_id: order.learner_id,
            subscription_id: order.subscription_id,
            replaces_subscription: order.replaces_subscription,
            amount: order.amount,
            tax_free_amount: order.tax_free_amount,
            refunded_amount: order.refunded_amount,
            currency: order.currency.into(),
            coupon: order.coupon,
            gateway: order.gateway.map(GatewayApi::provider),
            route: order.route,
            method: order.method,
            installments: order.installments,
            installment_months: order.installment_months,
            app_scheme: order.app_scheme,
            window_error: order.window_error.map(Into::into),
            deposit: order.deposit,
            receipt_url: order.receipt_url,
            lesson_at: order.lesson_at,
            lesson_settings: order.lesson_settings,
            reference: order.reference,
            metadata: order.metadata,
            due_at: order.due_at,
            expires_at: order.expires_at,
            payment_request: order
                .reminders
                .map(|reminders| PaymentRequest { reminders }),
            paid_at: order.paid_at,
            created_at: order.created_at,
            checkout: None,
            buyer_details_needed: None,
            checkout_url: None,
            return_url: order.return_url,
            client_token: None,
        }
    }
}
