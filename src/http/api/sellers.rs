use axum::Json;
use sea_orm::EntityTrait;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::banks::BankAccountInput;
use crate::config::Scope;
use crate::domain::actor::Actor;
use crate::domain::seller::{PayoutPeriod, SellerKind};
use crate::flows::{App, Error, catalog};
use crate::http::auth::{Catalog, Key};
use crate::http::extract::{Body, Ids};
use crate::http::{Answer, State, fields};
use crate::store::entities::seller;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(in crate::http) struct SellerInput {
    name: String,
    /// A `business` declares its own sales. A `freelancer`'s are yours, and tax is withheld from their share.
    #[serde(default)]
    kind: SellerKind,
    /// What one statement covers.
    #[serde(default)]
    payout_period: PayoutPeriod,
    /// Whether a refund gives its sale's fees back.
    #[serde(default)]
    refund_returns_fees: bool,
    /// In hundredths of a percent of sales: 150 is 1.5%. 0 by default.
    #[serde(default)]
    gateway_fee_bp: u16,
    #[serde(default)]
    platform_fee_bp: u16,
    /// The seller's id at Toss's payouts. With it, statements are paid through Toss.
    toss_seller_id: Option<String>,
    /// Without a `toss_seller_id`, statements go on the transfer sheet with this account.
    bank_account: Option<BankAccountInput>,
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
    ) -> Result<seller::Model, Error> {
        fields::line("name", &self.name, 100)?;
        fields::line("toss_seller_id", &self.toss_seller_id, 100)?;
        fields::within("gateway_fee_bp", self.gateway_fee_bp, 0..=10_000)?;
        fields::within(
            "platform_fee_bp",
            self.platform_fee_bp,
            0..=10_000 - self.gateway_fee_bp,
        )?;
        if self.toss_seller_id.is_some() && app.config.toss_payouts.is_none() {
            return Err(Error::invalid(
                "toss_seller_id",
                "needs a [toss_payouts] table in the configuration",
            ));
        }
        let account = self
            .bank_account
            .map(BankAccountInput::checked)
            .transpose()?;
        Ok(seller::Model {
            id: id.to_owned(),
            name: self.name,
            kind: self.kind,
            payout_period: self.payout_period,
            refund_returns_fees: self.refund_returns_fees,
            gateway_fee_bp: self.gateway_fee_bp.into(),
            platform_fee_bp: self.platform_fee_bp.into(),
            toss_seller_id: self.toss_seller_id,
            sealed_account: account
                .map(|account| app.cipher.seal(id, &account.packed()))
                .transpose()?,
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
    let row = input.into_row(&app, &key.actor, &id)?;
    let known = seller::Entity::find_by_id(&id)
        .one(app.store.reader())
        .await?;
    if known
        .iter()
        .chain([&row])
        .any(|seller| seller.toss_seller_id.is_some() || seller.sealed_account.is_some())
    {
        key.needs(Scope::Finance)?;
    }
    catalog::put_seller(&app, &key.actor, row.clone()).await?;
    Ok(Json(row.into()))
}
