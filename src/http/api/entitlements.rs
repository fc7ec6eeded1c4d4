use axum::Json;
use sea_orm::EntityTrait;
use serde::Deserialize;
use utoipa::IntoParams;

use super::list::{Limit, List};
use crate::domain::access::GrantKind;
use crate::flows::{Error, cards};
use crate::http::auth::{Key, Read};
use crate::http::extract::{Ids, Params};
use crate::http::{Answer, State};
use crate::store::entities::grant;
use crate::store::queries;
use crate::store::resources::{AccessStatus, Entitlement, Entitlements};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct EntitlementQuery {
    learner_id: String,
    #[param(inline)]
    kind: Option<GrantKind>,
    status: Option<AccessStatus>,
    product_id: Option<String>,
    subject: Option<String>,
    order_id: Option<String>,
    /// The last page's `next_cursor`.
    after: Option<String>,
    /// 1 to 500; 100 by default.
    #[param(value_type = Option<u16>)]
    limit: Option<String>,
}

/// Get all that a learner holds
///
/// Ended and revoked access is listed too. What a parent buys for a child is under the child's id.
/// `GET /v1/entitlements` filters and pages a long history.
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

/// List a learner's entitlements
#[utoipa::path(get, path = "/v1/entitlements", tag = "access", security(("api_key" = ["read"])), params(EntitlementQuery),
    responses((status = 200, description = "A page, newest first", body = List<Entitlement>)))]
pub(super) async fn list_entitlements(
    app: State,
    _: Key<Read>,
    Params(query): Params<EntitlementQuery>,
) -> Answer<List<Entitlement>> {
    let (limit, now) = (Limit::new(query.limit.as_deref())?, app.store.now());
    // A status is worked out from the time, by the rule that shows it, so these are not filtered in SQL.
    let mut grants = queries::grants(app.store.reader(), &query.learner_id).await?;
    grants.sort_by(|one, other| (other.created_at, &other.id).cmp(&(one.created_at, &one.id)));
    let is_wanted = |grant: &grant::Model| {
        query.kind.is_none_or(|kind| kind == grant.kind)
            && query
                .status
                .is_none_or(|status| status == AccessStatus::of(grant, now))
            && query
                .product_id
                .as_ref()
                .is_none_or(|id| *id == grant.product_id)
            && query
                .subject
                .as_ref()
                .is_none_or(|subject| *subject == grant.subject)
            && query.order_id.as_ref().is_none_or(|id| {
                grant
                    .order_id
                    .as_ref()
                    .is_some_and(|own| own.as_str() == id)
            })
    };
    let seen = query.after.as_ref().map_or(Some(0), |after| {
        Some(grants.iter().position(|grant| grant.id == *after)? + 1)
    });
    let rest = seen.map(|seen| grants.into_iter().skip(seen).filter(is_wanted).collect());
    Ok(limit
        .page(rest, |grant| grant.id.clone())?
        .render(|grant| Entitlement::new(&grant, now)))
}

/// Get an entitlement
#[utoipa::path(get, path = "/v1/entitlements/{id}", tag = "access", security(("api_key" = ["read"])), params(("id" = String, Path)),
    responses((status = 200, description = "The entitlement", body = Entitlement)))]
pub(super) async fn get_entitlement(
    app: State,
    _: Key<Read>,
    Ids(id): Ids<String>,
) -> Answer<Entitlement> {
    let grant = grant::Entity::find_by_id(id)
        .one(app.store.reader())
        .await?;
    Ok(Json(Entitlement::new(
        &grant.ok_or(Error::NotFound("entitlement"))?,
        app.store.now(),
    )))
}
