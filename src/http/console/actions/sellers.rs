//! A seller's form.

use sea_orm::EntityTrait;
use serde_json::{Value, json};

use super::form::{self, Field, Input, choices};
use super::{Outcome, Request, Screen, version};
use crate::domain::language::say;
use crate::domain::seller::{PayoutPeriod, SellerKind};
use crate::flows::{Error, catalog};
use crate::http::api::SellerInput;
use crate::http::extract::typed;
use crate::http::pages::Word;
use crate::store::entities::seller;

async fn find(request: &Request<'_>, id: &str) -> Result<Option<seller::Model>, Error> {
    Ok(seller::Entity::find_by_id(id)
        .one(request.app.store.reader())
        .await?)
}

fn as_json(seller: &seller::Model) -> Value {
    json!({
        "name": seller.name, "kind": seller.kind, "payout_period": seller.payout_period, "refund_returns_fees": seller.refund_returns_fees,
        "gateway_fee_bp": seller.gateway_fee_bp, "platform_fee_bp": seller.platform_fee_bp, "toss_seller_id": seller.toss_seller_id,
        "updated_at": seller.updated_at,
    })
}

pub(super) async fn screen(request: &Request<'_>) -> Result<Screen, Error> {
    let (lang, known) = (
        request.lang,
        find(request, request.id).await?.as_ref().map(as_json),
    );
    let blank = known
        .clone()
        .unwrap_or(json!({ "payout_period": PayoutPeriod::Month }));
    let in_percent = lang.t(
        "30이나 3.3처럼 퍼센트로 적습니다.",
        "A percentage, such as 30 or 3.3.",
    );
    let own = [
        Field::required(Word::Name, Input::Text),
        Field::required(
            Word::Kind,
            Input::Choice(choices(lang, SellerKind::ALL.iter().copied())),
        )
        .hint(lang.t(
            "프리랜서는 소득세와 지방소득세를 원천징수하고, 매출을 우리 매출로 잡습니다.",
            "Tax is withheld from a freelancer, and their sales are ours.",
        )),
        Field::required(
            Word::PayoutPeriod,
            Input::Choice(choices(lang, PayoutPeriod::ALL.iter().copied())),
        ),
        Field::optional(Word::PlatformFeeBp, Input::Percent).hint(in_percent),
        Field::optional(Word::GatewayFeeBp, Input::Percent).hint(in_percent),
        Field::optional(Word::RefundReturnsFees, Input::Check),
    ];
    let has_toss = request.app.config.toss_payouts.is_some()
        || blank.get("toss_seller_id").is_some_and(Value::is_string);
    let through_toss = has_toss.then(|| Field::optional(Word::TossSellerId, Input::Text));
    let version = known
        .as_ref()
        .map(|known| Field::required(Word::Version, Input::Hidden).value(version(known)));
    let screen = Screen::of(
        own.into_iter()
            .chain(through_toss)
            .map(|field| field.of(&blank))
            .chain(Field::bank_account(false))
            .chain(version),
    );
    let effects = || {
        request.check_unchanged(known.as_ref())?;
        let mut effects = form::changes(lang, &screen.fields, request.form)?;
        let account = request.form.bank_account()?.map(|account| account.masked());
        effects.extend(account.map(|account| match request.form.get("toss_seller_id") {
            Some(_) => say!(lang, "{account} 계좌는 저장만 됩니다. 정산금은 토스페이먼츠에 등록된 계좌로 계속 지급되니, 그곳에서도 바꿔 주세요.", "{account} is only kept. Toss goes on paying the account that it has, so change it there too."),
            None => say!(lang, "앞으로 {account} 계좌로 지급합니다.", "From now on they are paid into {account}."),
        }));
        effects.push(
            lang.t(
                "이미 결제된 매출은 그때의 조건대로 정산합니다.",
                "Sales that have been paid keep the terms of their time.",
            )
            .to_owned(),
        );
        Ok(effects)
    };
    let effects = effects();
    Ok(screen.will(effects))
}

/// An account that is left empty stays as it is.
pub(super) async fn run(request: &Request<'_>, mut values: Value) -> Result<Outcome, Error> {
    let (app, id) = (request.app, request.saved_id("sel")?);

    form::forget(
        &mut values,
        &[Word::Version, Word::Bank, Word::Number, Word::Holder],
    );
    let make = |known: Option<seller::Model>| {
        request.check_unchanged(known.as_ref().map(as_json).as_ref())?;
        let row = typed::<SellerInput>(values)?.into_row(app, &request.actor, &id, None)?;
        let typed = request
            .form
            .bank_account()?
            .map(|account| app.cipher.seal(&id, &account.packed()));
        Ok::<_, Error>(seller::Model {
            sealed_account: typed
                .transpose()?
                .or(known.and_then(|known| known.sealed_account)),
            ..row
        })
    };
    catalog::put_seller(app, &request.actor, &id, make).await?;
    Ok(Outcome::Made(
        request.action,
        format!("/console/sellers/{id}"),
    ))
}
