use axum::Json;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::domain::named_ids::{LearnerId, ProductId};
use crate::flows::progress;
use crate::http::auth::{Key, Lessons};
use crate::http::extract::{Body, Ids};
use crate::http::{Answer, State, fields};
use crate::store::resources::Enrollment;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Progress {
    /// 0 to 100. Round down: 9.9% is 9.
    percent: u8,
}

/// Report a learner's progress in a course
///
/// Refund policies go by it. 409 `enrollment_frozen`.
#[utoipa::path(put, path = "/v1/customers/{id}/enrollments/{product_id}/progress", tag = "access", security(("api_key" = ["lessons"])),
    params(("id" = String, Path), ("product_id" = String, Path)), request_body = Progress,
    responses((status = 200, description = "The enrollment", body = Enrollment)))]
pub(super) async fn put_progress(
    app: State,
    key: Key<Lessons>,
    Ids((id, product_id)): Ids<(String, String)>,
    Body(body): Body<Progress>,
) -> Answer<Enrollment> {
    let percent = fields::within("percent", body.percent, 0..=100)?;
    Ok(Json(
        progress::set(
            &app,
            &key.actor,
            LearnerId(&id),
            ProductId(&product_id),
            percent,
        )
        .await?,
    ))
}
