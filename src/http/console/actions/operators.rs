//! What an admin does to other operators. Nobody changes their own role, so one admin always remains.

use sea_orm::EntityTrait;

use super::account::{about_new_password, new_password};
use super::form::{Field, Input, choices};
use super::{Action, Outcome, Request, Screen};
use crate::domain::actor::Role;
use crate::domain::language::{Phrase, say};
use crate::flows::Error;
use crate::flows::operators::accounts::{self, Update};
use crate::http::pages::Word;
use crate::store::entities::operator;

pub(super) async fn screen(request: &Request<'_>) -> Result<Screen, Error> {
    let (lang, name) = (request.lang, request.id);
    let role = Field::required(Word::Role, Input::Choice(choices(lang, Role::ALL.iter().copied()))).hint(lang.t(
        "조회는 보기만 합니다. 고객 지원은 주문, 수강권과 한도 안의 환불을, 재무는 환불과 정산을, 관리자는 모든 일을 합니다.",
        "A viewer only looks. Support has orders, access and capped refunds, finance has refunds and the books, and an admin has all.",
    ));
    let [password, again] = [Word::NewPassword, Word::NewPasswordAgain]
        .map(|word| Field::required(word, Input::Password));
    if request.action == Action::AddOperator {
        let name = Field::required(Word::Name, Input::Text).hint(lang.t(
            "로그인할 때 입력합니다. 영문과 숫자로 정해 주세요.",
            "What they log in with, in letters and digits.",
        ));
        return Ok(Screen::of([name, role, password, again]));
    }
    let known = operator::Entity::find_by_id(name)
        .one(request.app.store.reader())
        .await?;
    let known = known
        .filter(|known| known.name != request.visit.operator.name)
        .ok_or(Error::NotFound("operator"))?;
    let screen = match request.action {
        Action::SetRole => Screen::of([role.value(known.role)]).will(
            request.form.choice("role").map(|role: Role| {
                let role = role.say(lang);
                vec![say!(
                    lang,
                    "{name}의 역할을 바꾸고, 로그아웃시킵니다. 새 역할: {role}",
                    "{name} becomes {role}, and is logged out."
                )]
            }),
        ),
        Action::ResetOperator => Screen::of([
            password,
            again.hint(lang.t(
                "2단계 인증도 지워지고, 사용 중지는 풀립니다.",
                "Their second factor is cleared too, and a disabled operator is let back in.",
            )),
        ]),
        _ => Screen::of([]).will(Ok(vec![say!(
            lang,
            "{name}의 로그인을 끝내고, 초기화할 때까지 막습니다.",
            "{name} is logged out, and kept out until a reset."
        )])),
    };
    Ok(screen.with([
        request.fact(Word::Name, name),
        request.fact(Word::Role, known.role),
    ]))
}

pub(super) async fn run(request: &Request<'_>) -> Result<Outcome, Error> {
    let Request {
        app,
        actor,
        id,
        form,
        ..
    } = request;
    let done = match request.action {
        Action::AddOperator => {
            accounts::add(
                app,
                actor,
                form.text("name")?,
                form.choice("role")?,
                new_password(request)?,
            )
            .await
        }
        Action::SetRole => {
            accounts::update(app, actor, id, Update::Role(form.choice("role")?)).await
        }
        Action::ResetOperator => {
            accounts::update(app, actor, id, Update::Reset(new_password(request)?)).await
        }
        _ => accounts::update(app, actor, id, Update::Disable).await,
    };
    done.map(|()| Outcome::Done(request.action))
        .map_err(about_new_password)
}
