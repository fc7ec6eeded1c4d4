//! An order.

use sea_orm::entity::prelude::*;

use super::order_item;
use crate::domain::calendar::Timestamp;
use crate::domain::coupon::Coupon;
use crate::domain::ids::OrderId;
use crate::domain::installments::Installments;
use crate::domain::messages::Failure;
use crate::domain::money::{Currency, Money};
use crate::domain::order::{OrderStatus, and_more};
use crate::domain::payment::{GatewayApi, Method};
use crate::domain::report::Deposit;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "orders")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: OrderId,
    pub order_type: String,
    pub status: OrderStatus,
    /// Rises with every change to the order, its payments or its refunds.
    pub version: i64,
    pub customer_id: String,
    pub learner_id: String,
    pub subscription_id: Option<String>,
    /// The period that a renewal pays for.
    pub period: Option<i32>,
    /// The subscription that ends when this package is paid.
    pub replaces_subscription: Option<String>,
    pub currency: Currency,
    pub amount: i64,
    pub tax_free_amount: i64,
    pub refunded_amount: i64,
    pub coupon: Option<String>,
    /// The coupon as it was, for the subscription that this order starts.
    pub coupon_terms: Option<Coupon>,
    /// `None` for an order that needs no gateway.
    pub gateway: Option<GatewayApi>,
    pub route: Option<String>,
    /// Whether the merchant named no gateway, so that the checkout may offer every gateway's routes.
    pub any_gateway: bool,
    pub method: Option<Method>,
    pub installments: Option<Installments>,
    /// Over how many months it was paid, if not at once.
    pub installment_months: Option<i32>,
    pub app_scheme: Option<String>,
    pub payment_method_id: Option<String>,
    /// Whether the gateway charges this renewal by a schedule of its own, and not on our call.
    pub by_schedule: bool,
    /// Whether the subscription no longer wants this renewal. It stays open until it is certain
    /// not to be charged.
    pub withdrawn: bool,
    /// The gateway's id for a renewal's schedule, once that is registered.
    pub schedule_id: Option<String>,
    /// The payment that we asked the gateway to confirm.
    pub transaction_id: Option<String>,
    /// The gateway's id for an order that an old system took the money for.
    pub external_id: Option<String>,
    pub deposit: Option<Deposit>,
    pub receipt_url: Option<String>,
    pub failure: Option<Failure>,
    pub needs_person: bool,
    /// Whether its buyer may have paid in the gateway's window, and the gateway has yet to say.
    pub unanswered: bool,
    /// Whether the hosted page has opened a window that takes money, and not seen the buyer since.
    pub in_window: bool,
    /// A gateway that it has moved away from, whose window may still be open and take the money.
    pub former_gateway: Option<GatewayApi>,
    /// The browser's word on why the last window paid nothing. It decides nothing.
    pub window_error: Option<Failure>,
    pub lesson_at: Option<Timestamp>,
    pub lesson_settings: Option<Json>,
    pub reference: Option<String>,
    pub metadata: Option<Json>,
    pub return_url: Option<String>,
    /// When a renewal is to be charged.
    pub due_at: Option<Timestamp>,
    /// When we first asked for the money.
    pub asked_at: Option<Timestamp>,
    /// `pay_by`, or the usual time after it was made, or its virtual account's deadline.
    pub expires_at: Option<Timestamp>,
    /// The deadline that it was made with, if that is not the usual one.
    pub pay_by: Option<Timestamp>,
    /// If it was sent to its customer as a payment request: how often they are reminded.
    pub reminders: Option<i32>,
    pub paid_at: Option<Timestamp>,
    pub status_since: Timestamp,
    pub created_at: Timestamp,
    pub created_by: String,
}

plain_entity!();

impl Model {
    /// What buyers know it as. `items` may hold other orders' too.
    pub(crate) fn name(&self, items: &[order_item::Model]) -> String {
        let own = || items.iter().filter(|item| item.order_id == self.id);
        let first = own().next().map_or("", |item| &item.product.name);
        format!("{first}{}", and_more(own().count()))
    }

    /// What its gateway calls it.
    pub(crate) fn id_at_gateway(&self) -> &str {
        self.external_id.as_deref().unwrap_or(self.id.as_str())
    }

    /// Its route, unless money for it has turned up at another gateway and that one is meant.
    pub(crate) fn route_at(&self, api: GatewayApi) -> Option<&str> {
        self.route.as_deref().filter(|_| self.gateway == Some(api))
    }

    /// Whether it is `confirming` though we have asked for nothing: its buyer may have paid in the
    /// gateway's window, or the payment is held.
    pub(crate) fn awaits_window_result(&self) -> bool {
        self.status == OrderStatus::Confirming && self.period.is_none() && self.asked_at.is_none()
    }

    /// When it was to be paid, before any virtual account moved that.
    pub(crate) fn first_deadline(&self, usual_hours: u32) -> Timestamp {
        (self.pay_by).unwrap_or(self.created_at + chrono::TimeDelta::hours(usual_hours.into()))
    }

    pub(crate) const fn is_request(&self) -> bool {
        self.reminders.is_some()
    }

    pub(crate) const fn total(&self) -> Money {
        Money::new(self.amount, self.currency)
    }
}
