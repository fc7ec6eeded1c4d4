use axum::Json;
use sea_orm::EntityTrait;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::banks::BankAccountInput;
use super::edits::{self, Patch};
use super::list::{Limit, List, PageQuery};
use crate::config::Scope;
use crate::domain::actor::Actor;
use crate::domain::seller::{PayoutPeriod, SellerKind};
use crate::flows::{App, Error, catalog};
use crate::http::auth::{Catalog, Key, Read};
use crate::http::extract::{Body, Ids, Params};
use crate::http::problem::Problem;
use crate::http::{Answer, State, fields};
use crate::store::entities::seller;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(in crate::http) struct SellerInput {
    name: String,
    /// A `business`, the default, declares its own sales. A `freelancer`'s are yours, and tax is withheld from their share.
    kind: Option<SellerKind>,
    /// What one statement covers: a `day` by default.
    payout_period: Option<PayoutPeriod>,
    /// Whether a refund gives its sale's fees back. False by default.
    refund_returns_fees: Option<bool>,
    /// In hundredths of a percent of sales: 150 is 1.5%. 0 by default.
    gateway_fee_bp: Option<u16>,
    platform_fee_bp: Option<u16>,
    /// The seller's id at Toss's payouts. With it, statements are paid through Toss.
    toss_seller_id: Option<String>,
    /// Without a `toss_seller_id`, statements go on the transfer sheet with this account.
    bank_account: Option<BankAccountInput>,
    /// Without a `bank_account`, true keeps the one that they have.
    has_bank_account: Option<bool>,
    /// The path's, if it is sent.
    id: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Seller {
    id: String,
    name: String,
    kind: SellerKind,
    payout_period: PayoutPeriod,
    refund_returns_fees: bool,
    gateway_fee_bp: i32,
    platform_fee_bp: i32,
    toss_seller_id: Option<String>,
    has_bank_account: bool,
}

impl From<seller::Model> for Seller {
    fn from(row: seller::Model) -> Self {
        Self {
            id: row.id,
            name: row.name,
            kind: row.kind,
            payout_period: row.payout_period,
            refund_returns_fees: row.refund_returns_fees,
            gateway_fee_bp: row.gateway_fee_bp,
            platform_fee_bp: row.platform_fee_bp,
            toss_seller_id: row.toss_seller_id,
            has_bank_account: row.sealed_account.is_some(),
        }
    }
}

impl SellerInput {
    pub(in crate::http) fn into_row(
        self,
        app: &App,
        actor: &Actor,
        id: &str,
        known: Option<&seller::Model>,
    ) -> Result<seller::Model, Error> {
        edits::check_same_id("id", self.id.as_deref(), id)?;
        fields::line("name", &self.name, 100)?;
        fields::line("toss_seller_id", &self.toss_seller_id, 100)?;
        let gateway_fee_bp = fields::within(
            "gateway_fee_bp",
            self.gateway_fee_bp.unwrap_or(0),
            0..=10_000,
        )?;
        let platform_fee_bp = fields::within(
            "platform_fee_bp",
            self.platform_fee_bp.unwrap_or(0),
            0..=10_000 - gateway_fee_bp,
        )?;
        if self.toss_seller_id.is_some() && app.config.toss_payouts.is_none() {
            return Err(Error::invalid(
                "toss_seller_id",
                "needs a [toss_payouts] table in the configuration",
            ));
        }
        let sealed_account = match (self.bank_account, self.has_bank_account) {
            (Some(account), _) => Some(app.cipher.seal(id, &account.checked()?.packed())?),
            (None, Some(true)) => {
                let kept = known.and_then(|known| known.sealed_account.clone());
                Some(kept.ok_or_else(|| {
                    Error::invalid(
                        "has_bank_account",
                        "is true, and there is none to keep; send `bank_account`",
                    )
                })?)
            }
            (None, _) => None,
        };
        Ok(seller::Model {
            id: id.to_owned(),
            name: self.name,
            kind: self.kind.unwrap_or_default(),
            payout_period: self.payout_period.unwrap_or_default(),
            refund_returns_fees: self.refund_returns_fees.unwrap_or(false),
            gateway_fee_bp: gateway_fee_bp.into(),
            platform_fee_bp: platform_fee_bp.into(),
            toss_seller_id: self.toss_seller_id,
            sealed_account,
            updated_at: app.store.now(),
            updated_by: actor.name().to_owned(),
        })
    }
}

/// Create or replace a seller
///
/// Sales of a product that names a seller are owed to that seller, on the terms of the time.
/// Saying where their money goes, or replacing a seller for whom that is said, also needs the
/// `finance` scope.
#[utoipa::path(put, path = "/v1/sellers/{id}", tag = "catalog", security(("api_key" = ["catalog"])),
    params(("id" = String, Path)), request_body = SellerInput,
    responses((status = 200, description = "The seller", body = Seller)))]
pub(super) async fn put_seller(
    app: State,
    key: Key<Catalog>,
    Ids(id): Ids<String>,
    Body(input): Body<SellerInput>,
) -> Answer<Seller> {
    save(&app, &key, &id, |_| Ok(input)).await
}

/// Change some fields of a seller
///
/// Like a `PUT`, it also needs the `finance` scope if their money has somewhere to go.
#[utoipa::path(patch, path = "/v1/sellers/{id}", tag = "catalog", security(("api_key" = ["catalog"])),
    params(("id" = String, Path)), request_body = SellerInput,
    responses((status = 200, description = "The seller", body = Seller)))]
pub(super) async fn update_seller(
    app: State,
    key: Key<Catalog>,
    Ids(id): Ids<String>,
    Body(mut patch): Body<Patch>,
) -> Answer<Seller> {
    if patch.contains_key("bank_account") {
        patch.entry("has_bank_account").or_insert(false.into());
    }
    save(&app, &key, &id, |known| {
        let known = Seller::from(known.ok_or(Error::NotFound("seller"))?.clone());
        edits::patched(serde_json::json!(known), patch)
    })
    .await
}

async fn save(
    app: &App,
    key: &Key<Catalog>,
    id: &str,
    input: impl FnOnce(Option<&seller::Model>) -> Result<SellerInput, Error>,
) -> Answer<Seller> {
    let make = |known: Option<seller::Model>| {
        let row = input(known.as_ref())?.into_row(app, &key.actor, id, known.as_ref())?;
        if known
            .iter()
            .chain([&row])
            .any(|seller| seller.toss_seller_id.is_some() || seller.sealed_account.is_some())
        {
            key.needs(Scope::Finance)?;
        }
        Ok::<_, Problem>(row)
    };
    Ok(Json(
        catalog::put_seller(app, &key.actor, id, make).await?.into(),
    ))
}

/// Get a seller
#[utoipa::path(get, path = "/v1/sellers/{id}", tag = "catalog", security(("api_key" = ["read"])), params(("id" = String, Path)),
    responses((status = 200, description = "The seller", body = Seller)))]
pub(super) async fn get_seller(app: State, _: Key<Read>, Ids(id): Ids<String>) -> Answer<Seller> {
    let row = seller::Entity::find_by_id(id)
        .one(app.store.reader())
        .await?;
    Ok(Json(row.ok_or(Error::NotFound("seller"))?.into()))
}

/// List sellers
#[utoipa::path(get, path = "/v1/sellers", tag = "catalog", security(("api_key" = ["read"])), params(PageQuery),
    responses((status = 200, description = "A page, by id", body = List<Seller>)))]
pub(super) async fn list_sellers(
    app: State,
    _: Key<Read>,
    Params(query): Params<PageQuery>,
) -> Answer<List<Seller>> {
    let page = Limit::new(query.limit.as_deref())?.by_id(
        &app,
        seller::Entity::find(),
        seller::Column::Id,
        query.after.as_deref(),
        |row| row.id.clone(),
    );
    Ok(page.await?.render(Seller::from))
}
