use axum::Json;
use sea_orm::EntityTrait;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::banks::BankAccountInput;
use crate::config::Scope;
use crate::domain::seller::{PayoutPeriod, SellerKind};
use crate::flows::{Error, catalog};
use crate::http::auth::{Catalog, Key};
use crate::http::extract::{Body, Ids};
use crate::http::{Answer, State, fields};
use crate::store::entities::seller;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SellerInput {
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
    gateway_fee_bp: u16,
    platform_fee_bp: u16,
    toss_seller_id: Option<String>,
    has_bank_account: bool,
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
    let SellerInput {
        kind,
        payout_period,
        refund_returns_fees,
        name,
        gateway_fee_bp,
        platform_fee_bp,
        toss_seller_id,
        bank_account,
    } = input;
    fields::line("name", &name, 100)?;
    fields::line("toss_seller_id", &toss_seller_id, 100)?;
    fields::within("gateway_fee_bp", gateway_fee_bp, 0..=10_000)?;
    fields::within(
        "platform_fee_bp",
        platform_fee_bp,
        0..=10_000 - gateway_fee_bp,
    )?;
    let known = seller::Entity::find_by_id(&id)
        .one(app.store.reader())
        .await?;
    let had_payee =
        known.is_some_and(|known| known.toss_seller_id.is_some() || known.sealed_account.is_some());
    if had_payee || toss_seller_id.is_some() || bank_account.is_some() {
        key.needs(Scope::Finance)?;
    }
    if toss_seller_id.is_some() && app.config.toss_payouts.is_none() {
        return Err(Error::invalid(
            "toss_seller_id",
            "needs a [toss_payouts] table in the configuration",
        )
        .into());
    }
    let account = bank_account.map(BankAccountInput::checked).transpose()?;
    let row = seller::Model {
        id: id.clone(),
        name: name.clone(),
        kind,
        payout_period,
        refund_returns_fees,
        gateway_fee_bp: gateway_fee_bp.into(),
        platform_fee_bp: platform_fee_bp.into(),
        toss_seller_id: toss_seller_id.clone(),
        sealed_account: account
            .as_ref()
            .map(|account| app.cipher.seal(&id, &account.packed()))
            .transpose()?,
        updated_at: app.store.now(),
        updated_by: key.actor.name().to_owned(),
    };
    catalog::put_seller(&app, &key.actor, row).await?;
    Ok(Json(Seller {
        id,
        name,
        kind,
        payout_period,
        refund_returns_fees,
        gateway_fee_bp,
        platform_fee_bp,
        toss_seller_id,
        has_bank_account: account.is_some(),
    }))
}
