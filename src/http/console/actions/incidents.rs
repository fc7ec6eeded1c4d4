//! What resolves an incident.

use super::form::{Field, Input};
use super::{Action, Outcome, Request, Screen, desk};
use crate::domain::language::say;
use crate::domain::messages::Complaint;
use crate::domain::money::{MAX_AMOUNT, Money};
use crate::flows::Error;
use crate::flows::incidents::{self, Assignment};
use crate::http::console::names::Names;
use crate::http::pages::Word;
use crate::store::entities::{incident, order_item};
use crate::store::queries;

pub(super) async fn screen(request: &Request<'_>) -> Result<Screen, Error> {
    let (lang, incident) = (
        request.lang,
        incidents::find(request.app, request.id).await?,
    );
    let note = Field::required(Word::Note, Input::Text);
    let mut screen = match request.action {
        Action::Resolve => Screen::of([note]),
        Action::RefundHeld => {
            let effect = lang.t(
                "보류한 결제를 모두 환불합니다. 이용 권한은 지급하지 않습니다.",
                "All of the held payment goes back, and nothing is granted.",
            );
            Screen::of([Field::reason()]).will(Ok(vec![effect.to_owned()]))
        }
        Action::AssignCancel => {
            let items = items(request, &incident).await?;
            let field = |item: &order_item::Model| {
                Field::optional(Word::Amount, Input::Number)
                    .numbered(item.position, item.product.name.clone())
            };
            let effect = |(item, share): (&order_item::Model, i64)| {
                let (name, share) = (
                    &item.product.name,
                    lang.money(Money::new(share, item.product.currency)),
                );
                say!(
                    lang,
                    "{name}: {share}이 취소된 것으로 정합니다. 남는 금액이 없으면 이용 권한도 끝납니다.",
                    "{name}: {share} of the cancel. If that leaves nothing, its access ends."
                )
            };
            let effects = amounts(request, &items).map(|shares| {
                items
                    .iter()
                    .zip(shares)
                    .filter(|&(_, share)| share > 0)
                    .map(effect)
                    .collect()
            });
            Screen::of(items.iter().map(field).chain([note])).will(effects)
        }
        _ => Screen::of([]),
    };
    let names = Names::within(request.visit, &incident.summary_data).await?;
    screen
        .facts
        .push((lang.label(incident.cause), names.summary(&incident)));
    match &incident.order_id {
        Some(id) => {
            Ok(screen.with(desk::order_facts(request, &request.app.order(id).await?).await?))
        }
        None => Ok(screen),
    }
}

async fn items(
    request: &Request<'_>,
    incident: &incident::Model,
) -> Result<Vec<order_item::Model>, Error> {
    Ok(queries::items(request.app.store.reader(), &incident.order_id).await?)
}

/// An item that was left empty has none of the cancel.
fn amounts(request: &Request<'_>, items: &[order_item::Model]) -> Result<Vec<i64>, Error> {
    let amount = |item: &order_item::Model| {
        let name = format!("amount_{}", item.position);
        request
            .form
            .get(&name)
            .map_or(Ok(0), |_| request.form.number(&name, 0..=MAX_AMOUNT))
    };
    let amounts = items.iter().map(amount).collect::<Result<Vec<_>, _>>()?;
    let nothing = || Error::invalid("item_amounts", Complaint::ItemOfCancelNeeded);
    Some(amounts)
        .filter(|amounts| amounts.iter().any(|&amount| amount > 0))
        .ok_or_else(nothing)
}

pub(super) async fn run(request: &Request<'_>) -> Result<Outcome, Error> {
    let Request {
        app,
        actor,
        id,
        form,
        ..
    } = request;
    let incident = incidents::find(app, id).await?;
    match request.action {
        Action::Resend => incidents::resend(app, id).await?,
        Action::Resolve => incidents::resolve(app, actor, id, form.text("note")?, None).await?,
        Action::AssignCancel => {
            let shares = Assignment::Amounts(amounts(request, &items(request, &incident).await?)?);
            incidents::resolve(app, actor, id, form.text("note")?, Some(shares)).await?;
        }
        Action::RefundHeld => {
            incidents::refund_held(app, actor, id, request.case().reason).await?;
            return Ok(Outcome::Order(
                incident
                    .order_id
                    .map(|id| id.to_string())
                    .unwrap_or_default(),
            ));
        }
        _ => incidents::retry(app, actor, id).await?,
    }
    Ok(Outcome::Incident(incident.id))
}
