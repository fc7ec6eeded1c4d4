use axum::Json;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::domain::ids::OrderId;
use crate::domain::language::Lang;
use crate::domain::order::OrderStatus;
use crate::domain::sale_terms::SaleTerms;
use crate::flows::App;
use crate::flows::checkout::agreement;
use crate::http::auth::{KeyOrBuyer, Orders, Read};
use crate::http::extract::{Body, Params};
use crate::http::{Answer, State};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct TermsQuery {
    /// `ko` by default.
    language: Option<Lang>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct OrderTerms {
    terms: SaleTerms,
    /// Names just these words.
    version: String,
    /// Null unless the buyer has agreed to this `version`.
    agreed_at: Option<DateTime<Utc>>,
    recorded_by: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct AgreementInput {
    /// That of the terms which the buyer was shown.
    version: String,
    /// `ko` by default.
    language: Option<Lang>,
}

async fn show(app: &App, id: &OrderId, language: Option<Lang>) -> Answer<OrderTerms> {
    let order = app.order(id).await?;
    let agreed = agreement::find(app, &order).await?;
    let terms = match agreed
        .as_ref()
        .filter(|_| order.status != OrderStatus::Pending)
    {
        Some(agreed) => agreed.terms.clone(),
        None => agreement::terms(app, &order, language.unwrap_or_default()).await?,
    };
    let agreed = agreed.filter(|agreed| agreed.terms == terms);
    Ok(Json(OrderTerms {
        version: terms.version(),
        terms,
        agreed_at: agreed.as_ref().map(|agreed| agreed.agreed_at),
        recorded_by: agreed.map(|agreed| agreed.recorded_by),
    }))
}

/// Get an order's terms
///
/// Its lessons, dates, coming charges and refund rules, in the hosted checkout's words. Once it is no
/// longer pending, those that were agreed to, if any were.
#[utoipa::path(get, path = "/v1/orders/{id}/terms", tag = "orders", security(("api_key" = ["read"]), ("client_token" = [])), params(("id" = String, Path), TermsQuery), responses((status = 200, description = "The terms", body = OrderTerms)))]
pub(super) async fn get_terms(
    app: State,
    caller: KeyOrBuyer<Read>,
    Params(query): Params<TermsQuery>,
) -> Answer<OrderTerms> {
    show(&app, &caller.order_id, query.language).await
}

/// Record the buyer's agreement
///
/// Call it when they tick your box, before they pay. Safe to repeat. 409 `terms_changed`, as after
/// midnight, or `order_closed`.
#[utoipa::path(post, path = "/v1/orders/{id}/agreement", tag = "orders", security(("api_key" = ["orders"]), ("client_token" = [])), params(("id" = String, Path)), request_body = AgreementInput, responses((status = 200, description = "The terms", body = OrderTerms)))]
pub(super) async fn record_agreement(
    app: State,
    caller: KeyOrBuyer<Orders>,
    Body(input): Body<AgreementInput>,
) -> Answer<OrderTerms> {
    let (order, lang) = (
        app.order(&caller.order_id).await?,
        input.language.unwrap_or_default(),
    );
    agreement::record(&app, &caller.actor, &order, lang, &input.version).await?;
    show(&app, &order.id, input.language).await
}
