use axum::Json;
use axum::response::Response;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::domain::messages::Complaint;
use crate::domain::money::MAX_AMOUNT;
use crate::flows::Error;
use crate::flows::subscriptions::price_changes::{self, PriceGroup};
use crate::http::api::created;
use crate::http::api::list::{Limit, List};
use crate::http::auth::{Catalog, Key, Read};
use crate::http::extract::{Ids, Keyed, Params};
use crate::http::fields::{self, DayOrTime};
use crate::http::problem::Problem;
use crate::http::{Answer, State};
use crate::store::entities::{price_change_member as member, subscription};
use crate::store::queries;
use crate::store::resources::{MemberStatus, PriceChange, PriceChangeMember};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct PreviewQuery {
    #[param(value_type = i64)]
    price: String,
}

#[derive(Serialize, ToSchema)]
pub(super) struct PricePreview {
    /// How many would pay more, and so be asked for consent.
    rises: i64,
    cuts: i64,
    unchanged: i64,
    /// How much more one period of them all would cost, if all agreed. Coupons are left out.
    difference: i64,
    /// What they pay now.
    prices: Vec<PriceGroup>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PriceChangeInput {
    product_id: String,
    price: i64,
    /// From today to a year ahead. No renewal before it takes the price.
    from: DayOrTime,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct MemberQuery {
    /// With it a page can be short or empty, so go on until `next_cursor` is null.
    status: Option<MemberStatus>,
    /// The last page's `next_cursor`.
    after: Option<String>,
    /// 1 to 500; 100 by default.
    #[param(value_type = Option<u16>)]
    limit: Option<String>,
}

/// Preview a price change for a plan's subscribers
#[utoipa::path(get, path = "/v1/products/{id}/price-change-preview", tag = "subscriptions", security(("api_key" = ["read"])),
    params(("id" = String, Path), PreviewQuery),
    responses((status = 200, description = "Whom it would reach", body = PricePreview)))]
pub(super) async fn preview_price_change(
    app: State,
    _: Key<Read>,
    Ids(id): Ids<String>,
    Params(query): Params<PreviewQuery>,
) -> Answer<PricePreview> {
    let price =
        (query.price.parse()).map_err(|_| Error::invalid("price", Complaint::NotANumber))?;
    let price = fields::within("price", price, 1..=MAX_AMOUNT)?;
    if queries::products(app.store.reader(), [&id])
        .await?
        .is_empty()
    {
        return Err(Error::NotFound("product").into());
    }
    let prices = price_changes::current_prices(&app, &id).await?;
    let count = |sign: i64| {
        let alike = prices
            .iter()
            .filter(|group| (price - group.price).signum() == sign);
        alike.map(|group| group.subscribers).sum()
    };
    let differences = prices
        .iter()
        .map(|group| (price - group.price).saturating_mul(group.subscribers));
    Ok(Json(PricePreview {
        rises: count(1),
        cuts: count(-1),
        unchanged: count(0),
        difference: differences.fold(0, i64::saturating_add),
        prices,
    }))
}

/// Change the price for all of a plan's subscribers
///
/// It replaces any new price that they have not begun to pay. A rise is charged only with consent. The
/// catalogue's price stays as it is.
#[utoipa::path(post, path = "/v1/price-changes", tag = "subscriptions", security(("api_key" = ["catalog"])),
    params(("Idempotency-Key" = String, Header)), request_body = PriceChangeInput,
    responses((status = 201, description = "The change", body = PriceChange)))]
pub(super) async fn create_price_change(
    app: State,
    key: Key<Catalog>,
    Keyed(request, input): Keyed<PriceChangeInput>,
) -> Result<Response, Problem> {
    let price = fields::within("price", input.price, 1..=MAX_AMOUNT)?;
    let change = price_changes::create(
        &app,
        &key.actor,
        &request,
        &input.product_id,
        price,
        input.from.0,
    );
    Ok(created(change.await?))
}

/// Get a price change
#[utoipa::path(get, path = "/v1/price-changes/{id}", tag = "subscriptions", security(("api_key" = ["read"])),
    params(("id" = String, Path)), responses((status = 200, description = "The change", body = PriceChange)))]
pub(super) async fn get_price_change(
    app: State,
    _: Key<Read>,
    Ids(id): Ids<String>,
) -> Answer<PriceChange> {
    Ok(Json(PriceChange::from(
        &price_changes::find(&app, &id).await?,
    )))
}

/// List a price change's subscribers, and who has consented
#[utoipa::path(get, path = "/v1/price-changes/{id}/subscriptions", tag = "subscriptions", security(("api_key" = ["read"])),
    params(("id" = String, Path), MemberQuery),
    responses((status = 200, description = "A page, by subscription id", body = List<PriceChangeMember>)))]
pub(super) async fn list_price_change_subscriptions(
    app: State,
    _: Key<Read>,
    Ids(id): Ids<String>,
    Params(query): Params<MemberQuery>,
) -> Answer<List<PriceChangeMember>> {
    let (db, limit) = (app.store.reader(), Limit::new(query.limit.as_deref())?);
    let change = price_changes::find(&app, &id).await?;
    let members = member::Entity::find()
        .filter(member::Column::PriceChangeId.eq(id))
        .apply_if(query.after, |all, after| {
            all.filter(member::Column::SubscriptionId.gt(after))
        })
        .order_by_asc(member::Column::SubscriptionId);
    let members = members.limit(limit.rows()).all(db).await?;
    let ids = members.iter().map(|member| &member.subscription_id);
    let subscriptions = subscription::Entity::find().filter(subscription::Column::Id.is_in(ids));
    let subscriptions = subscriptions.all(db).await?;
    let rows = members.iter().filter_map(|member| {
        let own = subscriptions
            .iter()
            .find(|own| own.id == member.subscription_id)?;
        Some((&own.id, PriceChangeMember::new(&change, member, own)))
    });
    let mut page = limit.page(Some(rows.collect()), |(id, _)| (*id).clone())?;
    page.retain(|(_, row)| query.status.is_none_or(|status| status == row.status));
    Ok(page.render(|(_, row)| row))
}
