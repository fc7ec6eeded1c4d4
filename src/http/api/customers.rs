use axum::Json;
use chrono::{DateTime, TimeDelta, Utc};
use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{EntityTrait, IntoActiveModel, NotSet, QueryFilter, QueryTrait};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::Empty;
use super::edits::{self, Patch};
use super::list::{Limit, List};
use crate::config::Scope;
use crate::domain::actor::Actor;
use crate::domain::contact;
use crate::flows::{App, Error, cards, catalog, links};
use crate::http::auth::{Key, Orders, Read};
use crate::http::extract::{Body, Ids, Params};
use crate::http::{Answer, State, fields};
use crate::store::entities::customer;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(in crate::http) struct CustomerInput {
    /// The path's, if it is sent.
    id: Option<String>,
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
    fn into_row(self, app: &App, actor: &Actor, id: String) -> Result<customer::Model, Error> {
        edits::check_same_id("id", self.id.as_deref(), &id)?;
        fields::line("name", &self.name, contact::MAX_NAME_CHARS)?;
        fields::line("level", &self.level, 64)?;
        Ok(customer::Model {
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
        })
    }

    pub(in crate::http) async fn save(
        self,
        app: &App,
        actor: &Actor,
        id: String,
    ) -> Result<customer::Model, Error> {
        let row = self.into_row(app, actor, id)?;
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

/// Change some fields of a customer
#[utoipa::path(patch, path = "/v1/customers/{id}", tag = "customers", security(("api_key" = ["orders"])), params(("id" = String, Path)), request_body = CustomerInput,
    responses((status = 200, description = "The customer", body = Customer)))]
pub(super) async fn update_customer(
    app: State,
    key: Key<Orders>,
    Ids(id): Ids<String>,
    Body(patch): Body<Patch>,
) -> Answer<Customer> {
    let change = |known: customer::Model| {
        let input: CustomerInput =
            edits::patched(serde_json::json!(Customer::from(known.clone())), patch)?;
        Ok(customer::Model {
            typed_contact: known.typed_contact,
            held_until: known.held_until,
            ..input.into_row(&app, &key.actor, known.id)?
        })
    };
    let changed = catalog::change::<customer::Entity>(&app, &key.actor, id, change).await?;
    Ok(Json(changed.ok_or(Error::NotFound("customer"))?.into()))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct CustomerQuery {
    /// In any case.
    email: Option<String>,
    /// In any spelling.
    phone: Option<String>,
    /// The last page's `next_cursor`.
    after: Option<String>,
    /// 1 to 500; 100 by default.
    #[param(value_type = Option<u16>)]
    limit: Option<String>,
}

/// List customers
#[utoipa::path(get, path = "/v1/customers", tag = "customers", security(("api_key" = ["read"])), params(CustomerQuery),
    responses((status = 200, description = "A page, by id", body = List<Customer>)))]
pub(super) async fn list_customers(
    app: State,
    _: Key<Read>,
    Params(query): Params<CustomerQuery>,
) -> Answer<List<Customer>> {
    let phone = query
        .phone
        .as_deref()
        .map(contact::phone)
        .transpose()
        .map_err(|problem| Error::invalid("phone", problem))?;
    let wanted = customer::Entity::find()
        .apply_if(query.email, |all, email| {
            all.filter(Expr::cust("LOWER(email)").eq(email.trim().to_ascii_lowercase()))
        })
        .apply_if(phone, |all, phone| {
            all.filter(Expr::col(customer::Column::Phone).eq(phone))
        });
    let page = Limit::new(query.limit.as_deref())?.by_id(
        &app,
        wanted,
        customer::Column::Id,
        query.after.as_deref(),
        |row| row.id.clone(),
    );
    Ok(page.await?.render(Customer::from))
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
pub(super) async fn create_portal_link(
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
