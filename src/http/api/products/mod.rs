//! The catalogue's products.

mod input;

use axum::Json;
use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{EntityTrait, QueryFilter, QueryTrait};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

pub(in crate::http) use self::input::ProductInput;
use super::edits::{self, Patch};
use super::list::{Limit, List};
use crate::domain::product::Product;
use crate::flows::{App, Error, catalog};
use crate::http::auth::{Catalog, Key, Read};
use crate::http::extract::{Body, Ids, Params};
use crate::http::{Answer, State, fields};
use crate::store::entities::{product, seat_count};
use crate::store::queries;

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
    Body(mut input): Body<ProductInput>,
) -> Answer<ListedProduct> {
    let known = queries::products(app.store.reader(), [&id]).await?.pop();
    match (&known, input.echoed_scope(&id)) {
        (Some(known), _) => input.forget_echoed_defaults(&app, known),
        (None, Some(scope))
            if !queries::products(app.store.reader(), [scope])
                .await?
                .is_empty() =>
        {
            let problem = "is the id of the product that this copies, whose orders it would supersede. Leave it out, or leave out `current_price` if you mean that";
            return Err(Error::invalid("scope", problem).into());
        }
        (None, _) => {}
    }
    let product = input.into_product(&app, id, known.as_ref())?;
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

/// Change some fields of a product
///
/// A `scope` or a `refund_policy` that is only the default follows a new `subject` or `kind`.
#[utoipa::path(patch, path = "/v1/products/{id}", tag = "catalog", security(("api_key" = ["catalog"])), params(("id" = String, Path)), request_body = ProductInput,
    responses((status = 200, description = "The product", body = ListedProduct)))]
pub(super) async fn update_product(
    app: State,
    key: Key<Catalog>,
    Ids(id): Ids<String>,
    Body(patch): Body<Patch>,
) -> Answer<ListedProduct> {
    let change =
        |known: &Product| {
            edits::patched::<ProductInput>(ProductInput::fields_of(&app, known), patch)?
                .into_product(&app, id.clone(), Some(known))
        };
    Ok(Json(
        listed(
            &app,
            catalog::change_product(&app, &key.actor, &id, change).await?,
        )
        .await?,
    ))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct ProductQuery {
    kind: Option<String>,
    subject: Option<String>,
    seller_id: Option<String>,
    #[param(value_type = Option<bool>)]
    on_sale: Option<String>,
    /// The last page's `next_cursor`.
    after: Option<String>,
    /// 1 to 500; 100 by default.
    #[param(value_type = Option<u16>)]
    limit: Option<String>,
}

/// List products
#[utoipa::path(get, path = "/v1/products", tag = "catalog", security(("api_key" = ["read"])), params(ProductQuery),
    responses((status = 200, description = "A page, by id", body = List<ListedProduct>)))]
pub(super) async fn list_products(
    app: State,
    _: Key<Read>,
    Params(query): Params<ProductQuery>,
) -> Answer<List<ListedProduct>> {
    // One that was stored without the field is on sale.
    let is_on_sale = Expr::cust("COALESCE(CAST(product ->> 'on_sale' AS BOOLEAN), TRUE)");
    let mut wanted = product::Entity::find().apply_if(
        fields::flag("on_sale", query.on_sale.as_deref())?,
        |all, on_sale| all.filter(is_on_sale.eq(on_sale)),
    );
    for (field, value) in [
        ("kind", query.kind),
        ("subject", query.subject),
        ("seller_id", query.seller_id),
    ] {
        wanted = wanted.apply_if(value, |all, value| {
            all.filter(Expr::cust(format!("product ->> '{field}'")).eq(value))
        });
    }
    let page = Limit::new(query.limit.as_deref())?
        .by_id(
            &app,
            wanted,
            product::Column::Id,
            query.after.as_deref(),
            |row| row.id.clone(),
        )
        .await?;
    let mut products = Vec::new();
    for row in page.rows() {
        products.push(listed(&app, row.product.clone()).await?);
    }
    Ok(page.showing(products))
}

async fn listed(app: &App, product: Product) -> Result<ListedProduct, Error> {
    let count = match product.capacity {
        Some(_) => {
            seat_count::Entity::find_by_id(&product.id)
                .one(app.store.reader())
                .await?
        }
        None => None,
    };
    let seats = product.capacity.zip(count);
    Ok(ListedProduct {
        current_price: product.clone().priced_at(app.store.now()).price,
        seats_left: seats.map(|(capacity, count)| Ord::max(i64::from(capacity) - count.taken, 0)),
        product,
    })
}
