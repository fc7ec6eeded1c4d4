//! Access that support gives, changes, holds or takes back. No money moves.

use sea_orm::EntityTrait;

use super::form::{Field, Input};
use super::{Action, Outcome, Request, Screen, desk, products};
use crate::domain::access::GrantKind;
use crate::domain::calendar::{at_hour, day_of};
use crate::domain::language::{Phrase, say};
use crate::domain::messages::Complaint;
use crate::domain::named_ids::{LearnerId, ProductId};
use crate::domain::sale_terms::dates;
use crate::flows::Error;
use crate::flows::holds::{self, NewHold};
use crate::flows::support::access;
use crate::http::fields;
use crate::http::pages::Word;
use crate::steps::gifts::Terms;
use crate::store::entities::grant;
use crate::store::queries;

pub(super) async fn screen(request: &Request<'_>) -> Result<Screen, Error> {
    let lang = request.lang;
    match request.action {
        Action::Give => return giving(request).await,
        Action::EndHold => {
            let hold = holds::find(request.app, request.id).await?;
            let effect = lang.t("홀딩을 지금 끝냅니다. 쓰지 않은 날만큼 종료일과 다음 결제일이 다시 당겨집니다.", "The hold ends now. The end dates and the next charge come back by its unused days.");
            let screen = Screen::of([])
                .will(Ok(vec![effect.to_owned()]))
                .with(desk::people(request, &hold.learner_id, &hold.learner_id).await?);
            return Ok(screen.with([request.fact(
                Word::Period,
                dates(lang, hold.held_from, Some(hold.held_until)),
            )]));
        }
        _ => {}
    }
    let grant = find(request).await?;
    let day = |word| Field::required(word, Input::Day);
    let fields = match request.action {
        Action::Extend => {
            vec![Field::required(Word::ValidUntil, Input::Time).value(grant.valid_until)]
        }
        Action::Adjust => vec![Field::required(Word::Change, Input::Number)],
        Action::MoveBooking => {
            vec![Field::required(Word::LessonAt, Input::Time).value(grant.lesson_at)]
        }
        Action::Hold => vec![
            day(Word::HoldFrom).value(day_of(request.app.store.now())),
            day(Word::Until),
        ],
        _ => Vec::new(),
    };
    let product = queries::products(request.app.store.reader(), [&grant.product_id])
        .await?
        .pop();
    let facts = [
        Some(request.fact(
            Word::Product,
            product.map_or(grant.product_id.clone(), |product| product.name),
        )),
        Some(request.fact(
            Word::Period,
            dates(lang, grant.valid_from, grant.valid_until),
        )),
        (grant.lessons > 0).then(|| {
            request.fact(
                Word::LessonsLeft,
                format!("{} / {}", grant.lessons_left, grant.lessons),
            )
        }),
        grant
            .lesson_at
            .map(|at| request.fact(Word::LessonAt, lang.time(at))),
    ];
    let screen =
        Screen::of(fields.into_iter().chain([Field::reason()])).will(effects(request, &grant));
    Ok(screen
        .with(desk::people(request, &grant.learner_id, &grant.learner_id).await?)
        .with(facts.into_iter().flatten()))
}

async fn find(request: &Request<'_>) -> Result<grant::Model, Error> {
    let found = grant::Entity::find_by_id(request.id)
        .one(request.app.store.reader())
        .await?;
    found.ok_or(Error::NotFound("entitlement"))
}

async fn giving(request: &Request<'_>) -> Result<Screen, Error> {
    let (lang, app) = (request.lang, request.app);
    let can_be_given = products::named(request, |product| {
        app.rules.kind_rules(&product.kind).given_as.is_some()
    })
    .await?;
    let name = can_be_given
        .iter()
        .find(|(id, _)| request.form.get("product_id") == Some(id))
        .map(|(_, name)| name.clone());
    let effects = terms(request).and_then(|terms| {
        let name = name.ok_or_else(|| Error::invalid("product_id", Complaint::NotChosen))?;
        let until = terms
            .valid_until
            .map(|end| format!("{}: {}", lang.label(Word::ValidUntil), lang.time(end)));
        let lessons = terms
            .lessons
            .map(|count| format!("{}: {count}", lang.label(Word::Lessons)));
        Ok([say!(
            lang,
            "{name} 이용 권한을 결제 없이 지급합니다.",
            "{name} is given, with no payment."
        )]
        .into_iter()
        .chain(until)
        .chain(lessons)
        .collect())
    });
    let fields = [
        Field::required(Word::ProductId, Input::Choice(can_be_given)),
        Field::optional(Word::ValidUntil, Input::Time)
            .hint(lang.t("수강권에는 꼭 필요합니다.", "A ticket needs one.")),
        Field::optional(Word::Lessons, Input::Number).hint(lang.t(
            "비우면 상품의 횟수대로 지급합니다.",
            "The product's own by default.",
        )),
        Field::reason(),
    ];
    Ok(Screen::of(fields)
        .will(effects)
        .with(desk::people(request, request.id, request.id).await?))
}

fn terms(request: &Request<'_>) -> Result<Terms, Error> {
    let form = request.form;
    Ok(Terms {
        valid_from: request.app.store.now(),
        valid_until: form
            .get("valid_until")
            .map(|_| form.time("valid_until"))
            .transpose()?,
        lessons: form
            .get("lessons")
            .map(|_| form.number("lessons", 0..=1_000))
            .transpose()?,
        lessons_left: None,
    })
}

fn new_hold(request: &Request<'_>, grant: &grant::Model) -> Result<NewHold, Error> {
    let midnight = |name| Ok::<_, Error>(at_hour(fields::day(name, request.form.text(name)?)?, 0));
    Ok(NewHold {
        learner_id: grant.learner_id.clone(),
        subject: grant.subject.clone(),
        from: Some(midnight("hold_from")?),
        until: midnight("until")?,
        reason: request.form.get("reason").map(str::to_owned),
    })
}

fn effects(request: &Request<'_>, grant: &grant::Model) -> Result<Vec<String>, Error> {
    let (lang, form) = (request.lang, request.form);
    let effect = match request.action {
        Action::Extend => {
            let until = form.time("valid_until")?;
            let (end, days) = (
                lang.time(until),
                (day_of(until) - day_of(grant.valid_until.unwrap_or(until))).num_days(),
            );
            say!(
                lang,
                "{end}에 끝납니다({days:+}일). 결제일은 바뀌지 않습니다.",
                "It ends at {end} ({days:+} days). No billing date moves."
            )
        }
        Action::Adjust => {
            let (before, after) = (
                grant.lessons_left,
                grant.lessons_left + form.number("change", -1_000..=1_000)?,
            );
            say!(
                lang,
                "남은 수업: {before}회 → {after}회",
                "Lessons left: {before} → {after}"
            )
        }
        Action::MoveBooking => format!(
            "{}: {}",
            lang.label(Word::LessonAt),
            lang.time(form.time("lesson_at")?)
        ),
        Action::Hold => {
            let hold = new_hold(request, grant)?;
            let (days, back) = (
                (hold.until - hold.from.unwrap_or(hold.until)).num_days(),
                day_of(hold.until).say(lang),
            );
            say!(
                lang,
                "이 과목을 {days}일 쉬고 {back}에 다시 시작합니다. 그사이 예약은 취소되고, 종료일과 다음 결제일이 그만큼 미뤄집니다.",
                "The subject stands still for {days} days, until {back}. Its bookings in them are cancelled, and its end dates and next charge move."
            )
        }
        _ if grant.kind == GrantKind::Ticket && grant.period.is_some() => lang
            .t(
                "환불 없이 회수합니다. 이번 기간의 수강권이면 구독도 끝납니다.",
                "It ends with no refund. If it is the current period's, so does the subscription.",
            )
            .to_owned(),
        _ => lang
            .t(
                "환불 없이 회수합니다. 여기에 이어 산 연장도 함께 끝납니다.",
                "It ends with no refund, and so does any extension of it.",
            )
            .to_owned(),
    };
    Ok(vec![effect])
}

pub(super) async fn run(request: &Request<'_>) -> Result<Outcome, Error> {
    let (&Request { app, id, form, .. }, case) = (request, &request.case());
    match request.action {
        Action::Give => drop(
            access::give(
                app,
                case,
                &request.once()?,
                LearnerId(id),
                ProductId(form.text("product_id")?),
                terms(request)?,
            )
            .await?,
        ),
        Action::Extend => drop(access::extend(app, case, id, form.time("valid_until")?).await?),
        Action::Adjust => drop(
            access::adjust(
                app,
                case,
                &request.once()?,
                id,
                form.number("change", -1_000..=1_000)?,
            )
            .await?,
        ),
        Action::MoveBooking => {
            drop(access::move_booking(app, case, id, form.time("lesson_at")?).await?)
        }
        Action::Hold => drop(
            holds::place(
                app,
                case.actor,
                &request.once()?,
                new_hold(request, &find(request).await?)?,
            )
            .await?,
        ),
        Action::EndHold => holds::end(app, case.actor, id).await?,
        _ => drop(access::revoke(app, case, id).await?),
    }
    Ok(Outcome::Done(request.action))
}
