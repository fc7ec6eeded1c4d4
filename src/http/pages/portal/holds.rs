//! A buyer places a hold within their allowance, or ends one.

use axum::extract::Path;
use axum::response::{IntoResponse, Redirect, Response};
use chrono::NaiveDate;
use maud::html;
use serde::Deserialize;

use super::lessons::{self, Visible};
use super::outcome::Action;
use super::visitor::Visitor;
use crate::domain::actor::Actor;
use crate::domain::calendar::{Timestamp, at_hour, day_of, is_storable};
use crate::domain::language::Lang;
use crate::domain::messages::{Complaint, Failure};
use crate::flows::holds::{self, NewHold};
use crate::flows::{App, Error};
use crate::http::extract::Params;
use crate::http::pages::form::Form;
use crate::http::pages::inputs::{Inputs, Mistake};
use crate::http::pages::{Page, contract, layout};
use crate::http::{State, fields};
use crate::store::queries;

#[derive(Deserialize)]
pub(super) struct Held {
    learner_id: String,
    subject: String,
}

impl Held {
    /// The names of what the visitor has of the subject. One that they do not pay for alone is not theirs to hold.
    async fn products(&self, app: &App, visitor: &Visitor) -> Page<Vec<String>> {
        visitor.check_is_customer()?;
        let Visible { mut grants, shared } =
            lessons::visible(app, visitor, &self.learner_id).await?;
        grants.retain(|grant| grant.subject == self.subject && !shared.contains(&grant.subject));
        grants.first().ok_or(Error::NotFound("subject"))?;
        let ids: Vec<_> = grants.iter().map(|grant| &grant.product_id).collect();
        let products = queries::products(app.store.reader(), ids).await?;
        Ok(products.into_iter().map(|product| product.name).collect())
    }
}

pub(super) async fn show(
    app: State,
    lang: Lang,
    visitor: Visitor,
    Params(held): Params<Held>,
) -> Page {
    page(
        &app,
        &visitor,
        &held,
        Inputs {
            lang,
            mistake: None,
        },
    )
    .await
}

async fn page(app: &App, visitor: &Visitor, held: &Held, inputs: Inputs<'_>) -> Page {
    let (lang, products) = (inputs.lang, held.products(app, visitor).await?);
    let learner = contract::learner_name(app, lang, &visitor.customer_id, &held.learner_id).await?;
    let left = holds::days_left(app, &held.learner_id, &held.subject).await?;
    let (title, today) = (
        lang.t("홀딩 신청", "Put on hold"),
        day_of(app.store.now()).to_string(),
    );
    let body = html! { section.card {
        h1 { (title) }
        p { (learner) " · " (products.join(", ")) }
        p.hint { (lang.t(
            "홀딩하는 동안에는 수업을 들을 수 없고, 그 기간에 예약한 수업은 취소됩니다. 종료일은 홀딩한 날만큼 뒤로 미뤄지고, 구독 중이라면 다음 결제일도 함께 미뤄집니다.",
            "No lesson can be taken in a hold, and those that are booked in it are cancelled. Your end dates and your next charge move by its days.",
        )) }
        dl.bill { dt { (lang.t("남은 홀딩 일수", "Days that you may hold now")) } dd { (left) (lang.t("일", "")) } }
        form method="post" action="/portal/holds" {
            (layout::once())
            input type="hidden" name="learner_id" value=(held.learner_id);
            input type="hidden" name="subject" value=(held.subject);
            (inputs.input(lang.t("쉬기 시작하는 날", "First day off"), "from", "date", true, Some(&today)))
            (inputs.input(lang.t("다시 시작하는 날", "First day back"), "until", "date", true, None))
            button.wide.primary { (lang.t("홀딩하기", "Place the hold")) }
        }
        (super::back(lang))
    } };
    Ok(layout::sheet(&app.config, lang, title, &body))
}

fn midnight(form: &Form, name: &str) -> Result<Timestamp, Error> {
    let day = form.text(name)?.parse::<NaiveDate>().ok();
    let time = day
        .map(|day| at_hour(day, 0))
        .filter(|&time| is_storable(time));
    time.ok_or_else(|| Error::invalid(name, Complaint::NotADay))
}

pub(super) async fn place(app: State, lang: Lang, visitor: Visitor, form: Form) -> Page<Response> {
    let held = Held {
        learner_id: form.text("learner_id")?.to_owned(),
        subject: form.text("subject")?.to_owned(),
    };
    held.products(&app, &visitor).await?;
    let placed = async {
        let new = NewHold {
            learner_id: held.learner_id.clone(),
            subject: held.subject.clone(),
            from: Some(midnight(&form, "from")?),
            until: midnight(&form, "until")?,
            reason: None,
        };
        holds::place(
            &app,
            &Actor::Buyer,
            &form.idempotency(&held.learner_id)?,
            new,
        )
        .await
    };
    let mistake = match placed.await {
        Ok(_) => return Ok(Action::Hold.done(&held.learner_id).into_response()),
        Err(Error::Conflict(why @ Failure::OverHoldDays { .. })) => {
            Mistake::at(&form, "until", lang.label(why))
        }
        Err(Error::Conflict(why @ Failure::NothingToHold)) => {
            Mistake::at(&form, "from", lang.label(why))
        }
        Err(error) => Mistake::new(lang, &form, error, &["from", "until"])?,
    };
    let inputs = Inputs {
        lang,
        mistake: Some(&mistake),
    };
    Ok(Mistake::respond(page(&app, &visitor, &held, inputs).await?))
}

pub(super) async fn end(app: State, visitor: Visitor, Path(id): Path<String>) -> Page<Redirect> {
    fields::id("id", &id)?;
    let hold = holds::find(&app, &id).await?;
    let held = Held {
        learner_id: hold.learner_id,
        subject: hold.subject,
    };
    held.products(&app, &visitor).await?;
    holds::end(&app, &Actor::Buyer, &id).await?;
    Ok(Action::EndHold.done(&held.learner_id))
}
