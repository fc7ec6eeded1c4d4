use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryTrait};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::domain::access::SubscriptionStatus;
use crate::http::api::list::{Limit, List};
use crate::http::auth::{Key, Read};
use crate::http::extract::Params;
use crate::http::{Answer, State, fields};
use crate::store::entities::subscription::{Column, Entity};
use crate::store::resources::Subscription;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct SubscriptionQuery {
    customer_id: Option<String>,
    status: Option<SubscriptionStatus>,
    #[param(value_type = Option<bool>)]
    billed_externally: Option<String>,
    /// The last page's `next_cursor`.
    after: Option<String>,
    /// 1 to 500; 100 by default.
    #[param(value_type = Option<u16>)]
    limit: Option<String>,
}

/// List subscriptions
#[utoipa::path(get, path = "/v1/subscriptions", tag = "subscriptions", security(("api_key" = ["read"])), params(SubscriptionQuery),
    responses((status = 200, description = "A page, newest first", body = List<Subscription>)))]
pub(super) async fn list_subscriptions(
    app: State,
    _: Key<Read>,
    Params(query): Params<SubscriptionQuery>,
) -> Answer<List<Subscription>> {
    let limit = Limit::new(query.limit.as_deref())?;
    let externally = fields::flag("billed_externally", query.billed_externally.as_deref())?;
    let wanted = Entity::find()
        .apply_if(externally, |all, externally| {
            all.filter(Column::BilledExternally.eq(externally))
        })
        .apply_if(query.customer_id, |all, id| {
            all.filter(Column::CustomerId.eq(id))
        })
        .apply_if(query.status, |all, status| {
            all.filter(Column::Status.eq(status))
        });
    let by = [Column::CreatedAt, Column::Id];
    let page = limit
        .newest_first(&app, wanted, by, query.after.as_deref(), |row| {
            row.id.clone()
        })
        .await?;
    Ok(page.render(|row| Subscription::from(&row)))
}
