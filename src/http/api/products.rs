use axum::Json;
use sea_orm::EntityTrait;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::domain::messages::Complaint;
use crate::domain::money::{Currency, MAX_AMOUNT};
use crate::domain::policy::RefundPolicy;
use crate::domain::product::Product;
use crate::flows::{App, Error, catalog};
use crate::http::auth::{Catalog, Key, Read};
use crate::http::extract::{Body, Ids};
use crate::http::{Answer, State, fields};
use crate::store::entities::product;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(in crate::http) struct ProductInput {
    name: String,
    /// `subscription`, `lump_sum`, `trial`, `course`, `extension`, or a type that a merchant's crate registers.
    kind: String,
    /// In minor units, VAT included. Only a subscription cannot be free.
    price: i64,
    /// KRW (the default), JPY or USD.
    #[schema(value_type = Option<String>)]
    currency: Option<Currency>,
    /// False by default.
    tax_free: Option<bool>,
    subject: Option<String>,
    /// What two purchases compete for. By default the subject, else the product's id.
    scope: Option<String>,
    /// Lessons on each ticket. By default 1 for a trial, else 0.
    lessons: Option<u16>,
    /// A subscription's months between charges, 1 by default.
    interval_months: Option<u16>,
    /// A lump sum's number of monthly tickets, 1 by default.
    ticket_count: Option<u16>,
    /// How long a trial's ticket (30 by default) or a course's enrollment (for good) lasts, or how
    /// much an extension adds.
    valid_days: Option<u16>,
    seller_id: Option<String>,
    /// By default `lessons` for a subscription, lump sum or trial, else `course`.
    refund_policy: Option<RefundPolicy>,
}

impl ProductInput {
    pub(in crate::http) fn into_product(self, app: &App, id: String) -> Result<Product, Error> {
        fields::line("name", &self.name, 100)?;
        fields::line("subject", &self.subject, 64)?;
        fields::line("scope", &self.scope, 64)?;
        let currency = self.currency.unwrap_or(Currency::KRW);
        if !Currency::SELLABLE.contains(&currency) {
            return Err(Error::invalid(
                "currency",
                Complaint::NotOneOf {
                    choices: Currency::SELLABLE.map(String::from).into(),
                },
            ));
        }
        let kind = app.rules.kind_rules(&self.kind);
        if kind.extends && self.valid_days.is_none() {
            return Err(Error::invalid("valid_days", Complaint::NeededForExtension));
        }
        Ok(Product {
            refund_policy: self.refund_policy.unwrap_or(kind.refund_policy),
            price: fields::within("price", self.price, kind.least_price..=MAX_AMOUNT)?,
            lessons: fields::within("lessons", self.lessons.unwrap_or(kind.lessons), 0..=1_000)?,
            interval_months: fields::within(
                "interval_months",
                self.interval_months.unwrap_or(1),
                1..=36,
            )?,
            ticket_count: fields::within("ticket_count", self.ticket_count.unwrap_or(1), 1..=60)?,
            valid_days: self
                .valid_days
                .map(|days| fields::within("valid_days", days, 1..=3_660))
                .transpose()?,
            scope: self
                .scope
                .or_else(|| self.subject.clone())
                .unwrap_or_else(|| id.clone()),
            id,
            name: self.name,
            kind: self.kind,
            currency,
            tax_free: self.tax_free.unwrap_or(false),
            subject: self.subject,
            seller_id: self.seller_id,
        })
    }
}

/// Create or replace a product
///
/// Orders and subscriptions that exist keep the product as it was.
#[utoipa::path(put, path = "/v1/products/{id}", tag = "catalog", security(("api_key" = ["catalog"])), params(("id" = String, Path)), request_body = ProductInput, responses((status = 200, description = "The product", body = Product)))]
pub(super) async fn put_product(
    app: State,
    key: Key<Catalog>,
    Ids(id): Ids<String>,
    Body(input): Body<ProductInput>,
) -> Answer<Product> {
    let product = input.into_product(&app, id)?;
    catalog::put_product(&app, &key.actor, &product).await?;
    Ok(Json(product))
}

/// Get a product
#[utoipa::path(get, path = "/v1/products/{id}", tag = "catalog", security(("api_key" = ["read"])), params(("id" = String, Path)), responses((status = 200, description = "The product", body = Product)))]
pub(super) async fn get_product(app: State, _: Key<Read>, Ids(id): Ids<String>) -> Answer<Product> {
    let row = product::Entity::find_by_id(id)
        .one(app.store.reader())
        .await?;
    Ok(Json(row.ok_or(Error::NotFound("product"))?.product))
}
