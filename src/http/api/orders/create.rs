use axum::response::Response;
use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::cash_receipt::CashReceiptInput;
use crate::config::Pages;
use crate::domain::installments::{self, Installments};
use crate::domain::payment::{Method, Provider};
use crate::domain::payment_request::MAX_REMINDERS;
use crate::flows::Error;
use crate::flows::checkout::{self, MAX_ITEMS, NewItem, NewOrder, Replaced};
use crate::http::State;
use crate::http::api::created;
use crate::http::auth::{Key, Orders};
use crate::http::extract::Keyed;
use crate::http::fields::{self, Time};
use crate::http::problem::Problem;
use crate::store::resources::Order;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(in crate::http) struct OrderInput {
    customer_id: String,
    /// Who gets the access, if not the customer. Ownership and scope go by learner.
    learner_id: Option<String>,
    /// One product, or courses and bundles of up to 50 courses in all.
    items: Vec<ItemInput>,
    /// A coupon's code, in any case.
    coupon: Option<String>,
    /// Without it, the order takes the first healthy route.
    gateway: Option<Provider>,
    /// The only method that may pay. Without it any may, and `checkout` asks for a card if any
    /// route takes one.
    method: Option<Method>,
    /// Instalments on a card, for 50,000 won or more: `{"fixed": 3}` or `{"up_to": 6}`.
    installments: Option<Installments>,
    /// Your app's URL scheme, such as `myapp://`, if the window opens in its web view.
    app_scheme: Option<String>,
    /// Books a trial's lesson.
    lesson_at: Option<Time>,
    /// Copied to the tickets.
    #[schema(value_type = Option<Object>)]
    lesson_settings: Option<Value>,
    /// Your own id for the order, to find it by.
    reference: Option<String>,
    #[schema(value_type = Option<Object>)]
    metadata: Option<Value>,
    /// Where the hosted pages lead back to, with `order_id` added. It must be on one of
    /// `pages.return_origins`, or have one of `pages.app_schemes`.
    return_url: Option<String>,
    replaces_subscription: Option<ReplacedInput>,
    /// When it fails if it is unpaid: up to 90 days ahead. By default after `order_expiry_hours`, or 7
    /// days for a payment request.
    expires_at: Option<Time>,
    payment_request: Option<RequestInput>,
    cash_receipt: Option<CashReceiptInput>,
}

/// Sends the order's link to its customer, by Alimtalk or text.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct RequestInput {
    /// 0 to 2; 2 by default.
    reminders: Option<u8>,
}

/// Ends the learner's subscription to a package's subject when the package is paid: `true`, or its id.
#[derive(Deserialize, ToSchema)]
#[serde(untagged, expecting = "expected true, or a subscription's id")]
enum ReplacedInput {
    Whether(bool),
    Id(String),
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ItemInput {
    product_id: String,
    /// The ticket or enrollment that an extension is for. By default the learner's last one of the
    /// product's subject.
    entitlement_id: Option<String>,
    /// When its access and its refund clock start: within a year, and not before the product's own.
    starts_at: Option<Time>,
}

impl OrderInput {
    pub(in crate::http) fn checked(self, pages: &Pages) -> Result<NewOrder, Error> {
        if !(1..=MAX_ITEMS).contains(&self.items.len()) {
            return Err(Error::invalid(
                "items",
                format!("must have 1 to {MAX_ITEMS} items"),
            ));
        }
        fields::line("reference", &self.reference, 255)?;
        fields::object("lesson_settings", self.lesson_settings.as_ref())?;
        fields::object("metadata", self.metadata.as_ref())?;
        fields::line("return_url", &self.return_url, 2_000)?;
        if let Some(plan) = self.installments {
            fields::within("installments", plan.months(), installments::MONTHS)?;
        }
        let foreign = || {
            Error::invalid(
                "return_url",
                "must be a URL on one of the configured `pages.return_origins` or `pages.app_schemes`",
            )
        };
        let return_url = self
            .return_url
            .map(|url| pages.own_url(&url).ok_or_else(foreign))
            .transpose()?;
        let reminders =
            (self.payment_request).map(|request| request.reminders.unwrap_or(MAX_REMINDERS));
        fields::within(
            "payment_request.reminders",
            reminders.unwrap_or(0),
            0..=MAX_REMINDERS,
        )?;
        let cash_receipt = (self.cash_receipt).map(|input| input.checked("cash_receipt.number"));
        Ok(NewOrder {
            cash_receipt: cash_receipt.transpose()?,
            reminders,
            expires_at: self.expires_at.map(|at| at.0),
            return_url,
            customer_id: self.customer_id,
            learner_id: self.learner_id,
            items: self
                .items
                .into_iter()
                .map(|item| NewItem {
                    product_id: item.product_id,
                    entitlement_id: item.entitlement_id,
                    starts_at: item.starts_at.map(Time::whole_seconds),
                })
                .collect(),
            coupon: self.coupon,
            gateway: self.gateway,
            method: self.method,
            installments: self.installments,
            app_scheme: fields::app_scheme(self.app_scheme.as_deref())?,
            lesson_at: self.lesson_at.map(Time::whole_seconds),
            lesson_settings: self.lesson_settings,
            reference: self.reference,
            metadata: self.metadata,
            replaces: self.replaces_subscription.and_then(|asked| match asked {
                ReplacedInput::Whether(is_asked) => is_asked.then_some(Replaced::OfItsSubject),
                ReplacedInput::Id(id) => Some(Replaced::Named(id)),
            }),
        })
    }
}

/// Create an order
///
/// Prices come from the catalogue. It supersedes the learner's unpaid orders in the same scope.
/// 409 `payment_in_progress`, `not_on_sale`, `sold_out`, `already_owned`, `nothing_to_extend`, `coupon_exhausted`,
/// `coupon_already_used`, `not_a_new_customer`, or the code of a merchant's own validator. 422 `no_route`. 503 `no_healthy_route`.
#[utoipa::path(post, path = "/v1/orders", tag = "orders", security(("api_key" = ["orders"])), params(("Idempotency-Key" = String, Header)), request_body = OrderInput, responses((status = 201, description = "The order, with its `client_token`", body = Order)))]
pub(super) async fn create_order(
    app: State,
    key: Key<Orders>,
    Keyed(request, input): Keyed<OrderInput>,
) -> Result<Response, Problem> {
    Ok(created(
        checkout::create(
            &app,
            &key.actor,
            &request,
            input.checked(&app.config.pages)?,
        )
        .await?,
    ))
}
