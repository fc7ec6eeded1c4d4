//! A new price for those who subscribe to a plan already.

use super::form::{Field, Input};
use super::{Outcome, Request, Screen, products};
use crate::domain::calendar::at_hour;
use crate::domain::language::{Phrase, say};
use crate::domain::money::{MAX_AMOUNT, Money};
use crate::flows::Error;
use crate::flows::subscriptions::price_changes;
use crate::http::fields;
use crate::http::pages::Word;

fn new_price(request: &Request<'_>) -> Result<(i64, chrono::NaiveDate), Error> {
    Ok((
        request.form.number("price", 1..=MAX_AMOUNT)?,
        fields::day("day", request.form.text("day")?)?,
    ))
}

pub(super) async fn screen(request: &Request<'_>) -> Result<Screen, Error> {
    let plan = products::find(request, request.id)
        .await?
        .ok_or(Error::NotFound("product"))?;
    let (lang, money) = (request.lang, |minor| {
        request.lang.money(Money::new(minor, plan.currency))
    });
    let groups = price_changes::current_prices(request.app, &plan.id).await?;
    let effects = new_price(request).map(|(price, day)| {
        let (price, day) = (money(price), day.say(lang));
        vec![say!(lang, "{day}부터의 정기결제는 {price}입니다. 요금이 오르는 구독자는 동의할 때까지 지금 요금을 냅니다.", "Renewals from {day} cost {price}. Those for whom that is a rise keep their price until they consent.")]
    });
    let day = Field::required(Word::Day, Input::Day).hint(lang.t(
        "이날부터의 정기결제에 적용합니다.",
        "It applies to renewals from this day.",
    ));
    let paying = groups.iter().map(|group| {
        let price = money(group.price);
        (
            say!(lang, "{price} 구독자", "Subscribers at {price}"),
            group.subscribers.to_string(),
        )
    });
    Ok(Screen::of([
        Field::required(Word::Price, Input::Number).value(plan.price),
        day,
    ])
    .will(effects)
    .with([request.fact(Word::Product, &plan.name)])
    .with(paying))
}

pub(super) async fn run(request: &Request<'_>) -> Result<Outcome, Error> {
    let (Request { app, actor, id, .. }, (price, day)) = (request, new_price(request)?);
    price_changes::create(app, actor, &request.once()?, id, price, at_hour(day, 0)).await?;
    Ok(Outcome::Done(request.action))
}
