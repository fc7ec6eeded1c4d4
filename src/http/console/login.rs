//! Logging in, and returning to the page that asked for it.

use axum::http::header::SET_COOKIE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use cookie::{Cookie, SameSite};
use maud::{Markup, html};
use serde::Deserialize;

use super::actions::Action;
use super::visit::{COOKIE, Visit};
use crate::config::Config;
use crate::domain::language::{Lang, say};
use crate::domain::messages::ErrorCode;
use crate::domain::secret::Secret;
use crate::flows::operators::{second_factor, sessions};
use crate::flows::{App, Error};
use crate::http::extract::Params;
use crate::http::pages::form::Form;
use crate::http::pages::{Page, Word, layout};
use crate::http::problem::Problem;
use crate::http::{State, pages};

#[derive(Deserialize)]
pub(super) struct Query {
    next: Option<String>,
}

pub(super) fn then_back_to(page: &str) -> Redirect {
    Redirect::to(&format!(
        "/console/login?next={}",
        url::form_urlencoded::byte_serialize(page.as_bytes()).collect::<String>()
    ))
}

/// `wanted` as a browser would resolve it, if that is a page of the console. Else the overview.
pub(super) fn own_page(config: &Config, wanted: Option<&str>) -> String {
    let is_own = |url: &url::Url| {
        let path = url.path();
        url.origin() == config.public_url.origin()
            && (path == "/console" || path.starts_with("/console/"))
            && !path.starts_with("/console/login")
    };
    let url = wanted
        .and_then(|wanted| config.public_url.join(wanted).ok())
        .filter(is_own);
    url.map_or_else(
        || "/console".to_owned(),
        |url| {
            url.query().map_or_else(
                || url.path().to_owned(),
                |query| format!("{}?{query}", url.path()),
            )
        },
    )
}

fn forged() -> Problem {
    Problem::new(
        StatusCode::FORBIDDEN,
        ErrorCode::Forged,
        "the form did not come from this login's own page",
    )
}

/// Its signature is on every form, and only that session's own pages can know it.
pub(super) fn csrf_claim(session: &Secret) -> String {
    format!("csrf {}", session.expose())
}

/// Refuses a form that was opened under an earlier login, or on another site.
pub(super) fn check_csrf(app: &App, session: &Secret, form: &Form) -> Page<()> {
    app.cipher
        .verify(&csrf_claim(session), form.get("csrf").unwrap_or_default())
        .then_some(())
        .ok_or_else(forged)
}

/// Refuses a form that another site's page has posted.
pub(super) fn check_origin(config: &Config, headers: &HeaderMap) -> Page<()> {
    pages::is_own_form(config, headers)
        .then_some(())
        .ok_or_else(forged)
}

pub(super) async fn show(lang: Lang, Params(query): Params<Query>) -> Markup {
    page(lang, query.next.as_deref(), None)
}

fn page(lang: Lang, next: Option<&str>, trouble: Option<ErrorCode>) -> Markup {
    let body = html! {
        header { strong { "hanbeon" } (layout::other_language(lang)) }
        main {
            form.card method="post" action="/console/login" {
                h1 { (lang.label(Word::LogIn)) }
                @if let Some(code) = trouble { p.alert role="alert" { (lang.label(code)) } }
                @if next.is_some_and(|page| page.ends_with("done=not_run")) {
                    p.alert role="alert" { (lang.t("로그인이 만료되어 방금 요청은 실행되지 않았습니다.", "That was not run, since your login had expired.")) }
                }
                input type="hidden" name="next" value=[next];
                label { (lang.label(Word::Name)) input name="name" autocomplete="username" autocapitalize="none" required autofocus; }
                label { (lang.label(Word::Password)) input name="password" type="password" autocomplete="current-password" required; }
                label { (lang.t("인증 코드 (2단계 인증을 등록했다면)", "Code, if you have a second factor")) input name="code" autocomplete="one-time-code" autocapitalize="none"; }
                button.primary.wide { (lang.label(Word::LogIn)) }
            }
        }
    };
    layout::document(lang, "hanbeon", "buyer", &body)
}

pub(super) async fn log_in(
    app: State,
    lang: Lang,
    headers: HeaderMap,
    form: Form,
) -> Page<Response> {
    check_origin(&app.config, &headers)?;
    let refuse =
        |status, code| Ok((status, page(lang, form.get("next"), Some(code))).into_response());
    let token = match sessions::log_in(
        &app,
        form.get("name").unwrap_or_default(),
        form.secret("password"),
        form.secret("code"),
    )
    .await
    {
        Ok(token) => token,
        Err(Error::Invalid { code, .. }) => return refuse(StatusCode::FORBIDDEN, code),
        Err(Error::Conflict(why)) => return refuse(StatusCode::TOO_MANY_REQUESTS, why.code()),
        Err(error) => return Err(error.into()),
    };
    // Lax, so that a link from Slack arrives logged in.
    let cookie = Cookie::build((COOKIE, token.expose()))
        .path("/console")
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(app.config.public_url.scheme() == "https")
        .to_string();
    Ok((
        [(SET_COOKIE, cookie)],
        Redirect::to(&own_page(&app.config, form.get("next"))),
    )
        .into_response())
}

pub(super) async fn account(visit: Visit) -> Page {
    let (lang, factor) = (
        visit.lang,
        second_factor::of(visit.app.store.reader(), &visit.operator.name).await?,
    );
    let body = html! {
        p { (visit.operator.name) " " (visit.badge(visit.operator.role)) }
        @if let Some(left) = factor.as_ref().map(|factor| factor.recovery_codes.split_whitespace().count()) {
            p { (say!(lang, "2단계 인증을 쓰고 있습니다. 남은 복구 코드는 {left}개입니다. 휴대전화를 바꾸려면 관리자에게 초기화를 요청해 주세요.", "Your second factor is on. Recovery codes left: {left}. For a new phone, ask an admin for a reset.")) }
        }
        div.actions {
            (visit.action_button(Action::ChangePassword, &visit.operator.name))
            @if factor.is_none() { a.button href=(super::second_factor::PAGE) { (lang.t("2단계 인증 등록", "Add a second factor")) } }
        }
    };
    visit.page(&visit.lang.label(Word::Account), &body).await
}
