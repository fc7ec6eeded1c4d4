use axum::Json;
use chrono::{DateTime, TimeDelta, Utc};
use sea_orm::{IntoActiveModel, NotSet};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Empty;
use crate::config::Scope;
use crate::domain::actor::Actor;
use crate::domain::contact;
use crate::flows::{App, Error, cards, catalog, links};
use crate::http::auth::{Key, Orders, Read};
use crate::http::extract::{Body, Ids};
use crate::http::{Answer, State, fields};
use crate::store::entities::customer;
use crate::store::queries;
use crate::store::resources::Entitlements;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(in crate::http) struct CustomerInput {
    name: Option<String>,
    email: Option<String>,
    /// 8 to 15 digits. Punctuation is dropped, and `+82 10…` becomes `010…`.
    phone: Option<String>,
    /// The result of the learner's level test, which new tickets carry.
    level: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Customer {
    id: String,
    name: Option<String>,
    email: Option<String>,
    phone: Option<String>,
    level: Option<String>,
}

impl From<customer::Model> for Customer {
    fn from(row: customer::Model) -> Self {
        Self {
            id: row.id,
            name: row.name,
            email: row.email,
            phone: row.phone,
            level: row.level,
        }
    }
}

/// Create or replace a customer
///
/// A learner whom someone else pays for is a customer too. Some PGs need the name, e-mail or
/// phone: an order's `buyer_details_needed` says which.
#[utoipa::path(put, path = "/v1/customers/{id}", tag = "customers", security(("api_key" = ["orders"])), params(("id" = String, Path)), request_body = CustomerInput, responses((status = 200, description = "The customer", body = Customer)))]
pub(super) async fn put_customer(
    app: State,
    key: Key<Orders>,
    Ids(id): Ids<String>,
    Body(input): Body<CustomerInput>,
) -> Answer<Customer> {
    Ok(Json(input.save(&app, &key.actor, id).await?.into()))
}

impl CustomerInput {
    pub(in crate::http) async fn save(
        self,
        app: &App,
        actor: &Actor,
        id: String,
    ) -> Result<customer::Model, Error> {
        fields::line("name", &self.name, contact::MAX_NAME_CHARS)?;
        fields::line("level", &self.level, 64)?;
        let row = customer::Model {
            id,
            name: self.name,
            email: self
                .email
                .as_deref()
                .map(contact::email)
                .transpose()
                .map_err(|problem| Error::invalid("email", problem))?,
            phone: self
                .phone
                .as_deref()
                .map(contact::phone)
                .transpose()
                .map_err(|problem| Error::invalid("phone", problem))?,
            typed_contact: None,
            held_until: None,
            level: self.level,
            updated_at: app.store.now(),
            updated_by: actor.name().to_owned(),
        };
        let replacement = customer::ActiveModel {
            typed_contact: NotSet,
            held_until: NotSet,
            ..row.clone().into_active_model()
        };
        catalog::put(app, actor, replacement).await?;
        Ok(row)
    }
}

/// Get a customer
#[utoipa::path(get, path = "/v1/customers/{id}", tag = "customers", security(("api_key" = ["read"])), params(("id" = String, Path)), responses((status = 200, description = "The customer", body = Customer)))]
pub(super) async fn get_customer(
    app: State,
    _: Key<Read>,
    Ids(id): Ids<String>,
) -> Answer<Customer> {
    Ok(Json(cards::customer(&app, &id).await?.into()))
}

/// List what a learner holds
///
/// Ended and revoked access is listed too. What a parent buys for a child is under the child's id.
#[utoipa::path(get, path = "/v1/customers/{id}/entitlements", tag = "access", security(("api_key" = ["read"])), params(("id" = String, Path)), responses((status = 200, description = "The entitlements", body = Entitlements)))]
pub(super) async fn get_entitlements(
    app: State,
    _: Key<Read>,
    Ids(id): Ids<String>,
) -> Answer<Entitlements> {
    let (db, learner) = (app.store.reader(), cards::customer(&app, &id).await?);
    let subscriptions = queries::subscriptions(db, &learner.id).await?;
    let grants = queries::grants(db, &learner.id).await?;
    let holds = queries::holds(db, &learner.id).await?;
    let now = app.store.now();
    let booked = queries::booked_lessons(db, &grants, now).await?;
    Ok(Json(Entitlements::new(
        &subscriptions,
        &grants,
        &holds,
        &booked,
        now,
    )))
}

const PORTAL_LIFETIME: TimeDelta = TimeDelta::hours(1);

#[derive(Serialize, ToSchema)]
pub(super) struct PortalLink {
    url: String,
    expires_at: DateTime<Utc>,
}

/// Make a link to the customer's portal
///
/// For an hour, whoever has it can see their receipts, change their card, cancel, and ask for a
/// refund by policy. So it also needs the `refunds` scope.
#[utoipa::path(post, path = "/v1/customers/{id}/portal-link", tag = "customers", security(("api_key" = ["orders"])),
    params(("id" = String, Path)), request_body = Empty,
    responses((status = 200, description = "The link", body = PortalLink)))]
pub(super) async fn make_portal_link(
    app: State,
    key: Key<Orders>,
    Ids(id): Ids<String>,
    _: Body<Empty>,
) -> Answer<PortalLink> {
    key.needs(Scope::Refunds)?;
    let (url, expires_at) =
        links::portal_url(&app, &cards::customer(&app, &id).await?.id, PORTAL_LIFETIME);
    Ok(Json(PortalLink { url, expires_at }))
}
