//! A coupon's form, and that of a batch of single-use codes.

use sea_orm::EntityTrait;
use serde_json::{Value, json};

use super::form::{self, Field, Input};
use super::{Action, NEW, Outcome, Request, Screen, desk, products, version};
use crate::domain::coupon::canonical_code;
use crate::domain::money::Currency;
use crate::flows::{Error, coupons};
use crate::http::api::{CouponInput, MAX_CODES};
use crate::http::extract::typed;
use crate::http::pages::Word;
use crate::store::entities::coupon;

async fn find(request: &Request<'_>, code: &str) -> Result<Option<Value>, Error> {
    let known = coupon::Entity::find_by_id(canonical_code(code))
        .one(request.app.store.reader())
        .await?;
    Ok(known.map(|row| json!(row.coupon)))
}

pub(super) async fn screen(request: &Request<'_>) -> Result<Screen, Error> {
    let (lang, known, is_batch) = (
        request.lang,
        find(request, request.id).await?,
        request.action == Action::MakeCoupons,
    );
    let blank = known
        .clone()
        .unwrap_or(json!({ "currency": Currency::KRW }));
    let field = |word, input| Field::optional(word, input).of(&blank);
    let mut products = products::named(request, |_| true).await?;
    // One that names a product which is not listed yet must not lose it.
    for id in blank
        .get("product_ids")
        .and_then(Value::as_array)
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
    {
        if products.iter().all(|(known, _)| known != id) {
            products.push((id.to_owned(), id.to_owned()));
        }
    }
    let fields = [
        is_batch.then(|| Field::required(Word::Count, Input::Number)),
        (request.id == NEW && !is_batch).then(|| {
            Field::required(Word::NewId, Input::Text).hint(lang.t(
                "고객이 입력할 쿠폰 코드입니다. 영문과 숫자로 정해 주세요.",
                "The code that buyers type.",
            ))
        }),
        Some(field(Word::AmountOff, Input::Number)),
        Some(field(Word::PercentOff, Input::Number).hint(lang.t(
            "할인 금액과 할인율 중 하나만 입력하세요.",
            "Give an amount or a percentage.",
        ))),
        Some(field(
            Word::Currency,
            Input::Choice(
                Currency::SELLABLE
                    .map(|code| (code.to_string(), code.to_string()))
                    .into(),
            ),
        )),
        Some(field(Word::Periods, Input::Number).hint(lang.t(
            "구독에서 할인하는 결제의 수입니다. 비우면 한 번입니다.",
            "How many of a subscription's charges it lowers. One by default.",
        ))),
        Some(field(Word::StartsAt, Input::Time)),
        Some(field(Word::ExpiresAt, Input::Time)),
        (!is_batch).then(|| field(Word::MaxRedemptions, Input::Number)),
        Some(field(Word::MaxPerCustomer, Input::Number)),
        Some(field(Word::NewCustomersOnly, Input::Check)),
        Some(
            field(Word::ProductIds, Input::Several(products)).hint(lang.t(
                "고르지 않으면 모든 상품에 쓸 수 있습니다.",
                "With none ticked it is for all.",
            )),
        ),
        known
            .as_ref()
            .map(|known| Field::required(Word::Version, Input::Hidden).value(version(known))),
    ];
    let screen = Screen::of(fields.into_iter().flatten());
    let effects = match &known {
        Some(known) => request.is_posted().then(|| {
            request
                .check_unchanged(Some(known))
                .and_then(|()| form::changes(lang, &screen.fields, request.form))
        }),
        None => Some(Ok(Vec::new())),
    };
    Ok(screen
        .will_once_typed(effects)
        .with(known.map(|_| request.fact(Word::Code, request.id))))
}

pub(super) async fn run(request: &Request<'_>, mut values: Value) -> Result<Outcome, Error> {
    let &Request { app, action, .. } = request;
    form::forget(&mut values, &[Word::NewId, Word::Version, Word::Count]);
    let terms = typed::<CouponInput>(values)?;
    if action == Action::MakeCoupons {
        let count = request.form.number("count", 1..=MAX_CODES)?;
        let batch = coupons::make_batch(
            app,
            &request.actor,
            &request.once()?,
            terms.into_coupon("")?,
            count,
        )
        .await?;
        return Ok(Outcome::Made(
            action,
            format!("/console/coupons?batch={}", desk::id_in(&batch)?),
        ));
    }
    let code = request.saved_id("cp")?;
    request.check_unchanged(find(request, &code).await?.as_ref())?;
    coupons::put(app, &request.actor, terms.into_coupon(&code)?).await?;
    Ok(Outcome::Done(action))
}
