//! The catalogue's products.

mod input;

use axum::Json;
use sea_orm::EntityTrait;
use serde::Serialize;
use utoipa::ToSchema;

pub(in crate::http) use self::input::ProductInput;
use crate::domain::product::Product;
use crate::flows::{App, Error, catalog};
use crate::http::auth::{Catalog, Key, Read};
use crate::http::extract::{Body, Ids};
use crate::http::{Answer, State};
use crate::store::entities::{product, seat_count};

#[derive(Serialize, ToSchema)]
pub(super) struct ListedProduct {
    #[serde(flatten)]
    product: Product,
    /// What an order that is made now pays, before any coupon.
    current_price: i64,
    /// Null without a `capacity`.
    seats_left: Option<i64>,
}

/// Create or replace a product
///
/// Orders and subscriptions that exist keep the product as it was.
#[utoipa::path(put, path = "/v1/products/{id}", tag = "catalog", security(("api_key" = ["catalog"])), params(("id" = String, Path)), request_body = ProductInput, responses((status = 200, description = "The product", body = ListedProduct)))]
pub(super) async fn put_product(
    app: State,
    key: Key<Catalog>,
    Ids(id): Ids<String>,
    Body(input): Body<ProductInput>,
) -> Answer<ListedProduct> {
    let product = input.into_product(&app, id)?;
    catalog::put_products(&app, &key.actor, std::slice::from_ref(&product)).await?;
    Ok(Json(listed(&app, product).await?))
}

/// Get a product
#[utoipa::path(get, path = "/v1/products/{id}", tag = "catalog", security(("api_key" = ["read"])), params(("id" = String, Path)), responses((status = 200, description = "The product", body = ListedProduct)))]
pub(super) async fn get_product(
    app: State,
    _: Key<Read>,
    Ids(id): Ids<String>,
) -> Answer<ListedProduct> {
    let row = product::Entity::find_by_id(id)
        .one(app.store.reader())
        .await?;
    let product = row.ok_or(Error::NotFound("product"))?.product;
    Ok(Json(listed(&app, product).await?))
}

async fn listed(app: &App, product: Product) -> Result<ListedProduct, Error> {
    let count = seat_count::Entity::find_by_id(&product.id)
        .one(app.store.reader())
        .await?;
    let seats = product.capacity.zip(count);
    Ok(ListedProduct {
        current_price: product.clone().priced_at(app.store.now()).price,
        seats_left: seats.map(|(capacity, count)| (i64::from(capacity) - count.taken).max(0)),
        product,
    })
}
