use axum::Json;
use sea_orm::IntoActiveModel;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::flows::catalog;
use crate::http::auth::{Catalog, Key};
use crate::http::extract::{Body, Ids};
use crate::http::{Answer, State, fields};
use crate::store::entities::seller;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SellerInput {
    name: String,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Seller {
    id: String,
    name: String,
}

/// Create or replace a seller
///
/// Sales of a product that names a seller are booked to that seller's account, not to revenue.
#[utoipa::path(put, path = "/v1/sellers/{id}", tag = "catalog", security(("api_key" = ["catalog"])), params(("id" = String, Path)), request_body = SellerInput, responses((status = 200, description = "The seller", body = Seller)))]
pub(super) async fn put_seller(
    app: State,
    key: Key<Catalog>,
    Ids(id): Ids<String>,
    Body(SellerInput { name }): Body<SellerInput>,
) -> Answer<Seller> {
    fields::line("name", &name, 100)?;
    let row = seller::Model {
        id: id.clone(),
        name: name.clone(),
        updated_at: app.store.now(),
        updated_by: key.actor.name().to_owned(),
    };
    catalog::put(&app, &key.actor, row.into_active_model()).await?;
    Ok(Json(Seller { id, name }))
}
