//! Shows an action's page, and runs it. Every one comes through here, past the login, the CSRF check,
//! the role and the audit log.

use axum::extract::Path;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use maud::{Markup, html};

use super::outcome::{Outcome, without_outcome};
use super::{Action, NEW, Request, Screen, form, upload};
use crate::domain::messages::{Complaint, ErrorCode};
use crate::domain::secret::fingerprint;
use crate::flows::{self, Error, operators};
use crate::http::console::names::Names;
use crate::http::console::visit::{Session, Visit};
use crate::http::console::{incidents, login, second_factor};
use crate::http::pages::form::Form;
use crate::http::pages::{Page, Word, layout};
use crate::http::problem::Problem;
use crate::http::{State, fields};

pub(in crate::http::console) fn forbidden() -> Problem {
    Problem::new(
        StatusCode::FORBIDDEN,
        ErrorCode::Forbidden,
        "an admin can change your role",
    )
}

impl Visit {
    /// The button of an action on `id`. Nothing, for an operator whose role lacks it.
    pub(in crate::http::console) fn action_button(&self, action: Action, id: &str) -> Markup {
        self.button(action, &self.lang.label(action), id, None)
    }

    /// The same under another label, and with one field filled in.
    pub(in crate::http::console) fn button(
        &self,
        action: Action,
        label: &str,
        id: &str,
        given: Option<(&str, &str)>,
    ) -> Markup {
        let back = without_outcome(&self.uri.to_string());
        html! {
            @if !action.is_open_to(self.operator.role) {
            } @else if action.is_direct() {
                form method="post" action={ "/console/actions/" (action) } { (self.hidden(id, &back)) button { (label) } }
            } @else {
                a.button href=(address(action, id, &back, given)) { (label) }
            }
        }
    }

    pub(super) fn hidden(&self, id: &str, back: &str) -> Markup {
        html! {
            input type="hidden" name="csrf" value=(self.csrf);
            input type="hidden" name="back" value=(back);
            input type="hidden" name="id" value=(id);
            (layout::once())
        }
    }
}

pub(super) fn address(
    action: impl std::fmt::Display,
    id: &str,
    back: &str,
    given: Option<(&str, &str)>,
) -> String {
    let mut query = url::form_urlencoded::Serializer::new(String::new());
    query.extend_pairs([("id", id), ("back", back)].into_iter().chain(given));
    format!("/console/actions/{action}?{}", query.finish())
}

impl<'a> Request<'a> {
    pub(super) fn new(visit: &'a Visit, action: &str, form: &'a Form) -> Page<Self> {
        let (action, id) = (
            action.parse().map_err(|_| Error::NotFound("action"))?,
            form.text("id")?,
        );
        fields::id("id", id)?;
        Ok(Self {
            visit,
            app: &visit.app,
            lang: visit.lang,
            actor: visit.operator.actor(),
            action,
            id,
            form,
        })
    }

    async fn check_role(&self) -> Page<()> {
        let role = self.visit.operator.role;
        let is_allowed = self.action.is_open_to(role)
            && (self.action != Action::Resolve
                || incidents::may_resolve(
                    role,
                    flows::incidents::find(self.app, self.id).await?.cause,
                ));
        is_allowed.then_some(()).ok_or_else(forbidden)
    }

    pub(super) fn back(&self) -> String {
        without_outcome(&login::own_page(&self.app.config, self.form.get("back")))
    }

    async fn log(&self, what: &str, detail: &str) -> Result<(), Error> {
        operators::record(self.app, &self.actor, what, self.id, detail).await
    }

    /// With `typed` it is the answer to a post.
    async fn page(&self, screen: &Screen, typed: Option<&Form>, mistake: Option<&Error>) -> Page {
        let (lang, back) = (self.lang, self.back());
        let effects = screen
            .effects
            .as_ref()
            .and_then(|effects| effects.as_ref().ok())
            .filter(|_| mistake.is_none());
        let blamed = |path: &str| screen.fields.iter().position(|field| field.is_blamed(path));
        let (at, words) = match mistake {
            Some(Error::Invalid {
                field,
                problem,
                code,
            }) => {
                let words = match problem.for_people() {
                    Complaint::Unusable if *code != ErrorCode::InvalidField => lang.label(*code),
                    problem => lang.label(problem),
                };
                (blamed(field), Some(words))
            }
            Some(Error::Conflict(why)) => (None, Some(Names::tell(self.visit, why).await?)),
            _ => (None, None),
        };
        let body = html! { div.story {
            form.card method="post" action={ "/console/actions/" (self.action) } {
                (self.visit.hidden(self.id, &back))
                @if let Some(words) = words.as_ref().filter(|_| at.is_none()) { p.alert role="alert" { (lang.t("실행하지 않았습니다. ", "That was not run. ")) (words.replace('`', "")) } }
                @if !screen.variants.is_empty() { div.tabs {
                    @for (label, (name, value)) in &screen.variants {
                        a href=(address(self.action, self.id, &back, Some((name, value)))) aria-current=[(self.form.get(name) == Some(value)).then_some("page")] { (label) }
                    }
                } }
                @for (place, field) in screen.fields.iter().enumerate() { (field.draw(lang, typed, words.as_deref().filter(|_| at == Some(place)))) }
                @if let Some(effects) = effects.filter(|effects| !effects.is_empty()) {
                    div.alert.warn role="status" {
                        strong { (lang.t("아직 실행하지 않았습니다. 실행하면:", "Nothing has been done yet. If you go on:")) }
                        ul { @for effect in effects { li { (effect) } } }
                    }
                    input type="hidden" name="confirmed" value=(seal(screen, effects));
                    button.primary { (lang.label(self.action)) }
                } @else {
                    button.primary { @if matches!(&screen.effects, Some(Ok(effects)) if effects.is_empty()) { (lang.label(self.action)) } @else { (lang.t("내용 확인", "Review")) } }
                }
                @if self.action.takes_a_file() { " " a.button href=(address(self.action, NEW, &back, None)) { (lang.t("다른 파일 올리기", "Upload another file")) } }
                " " a.button href=(back) { (lang.t("돌아가기", "Go back")) }
            }
            @if !screen.facts.is_empty() { section.card {
                h2 { (lang.t("현재 상태", "As things stand")) }
                dl.bill { @for (label, value) in &screen.facts { dt { (label) } dd { (value) } } }
            } }
        } };
        self.visit.page(&lang.label(self.action), &body).await
    }
}

/// Changes with anything that the operator was shown.
fn seal(screen: &Screen, effects: &[String]) -> String {
    fingerprint(
        serde_json::json!([screen.facts, effects])
            .to_string()
            .as_bytes(),
    )
}

pub(in crate::http::console) async fn show(visit: Visit, Path(action): Path<String>) -> Page {
    let query = Form::parse(visit.uri.query().unwrap_or_default().as_bytes())?;
    let request = Request::new(&visit, &action, &query)?;
    request.check_role().await?;
    if request.action.takes_a_file() && request.id == NEW {
        return upload::page(&request, None).await;
    }
    let screen = Box::pin(request.screen()).await?;
    // A field that is wrong before anything is typed is only empty.
    let is_refusal =
        |error: &&Error| matches!(error, Error::Conflict(_)) || request.action.takes_a_file();
    let refusal = screen
        .effects
        .as_ref()
        .and_then(|effects| effects.as_ref().err())
        .filter(is_refusal);
    request.page(&screen, None, refusal).await
}

pub(in crate::http::console) async fn perform(
    app: State,
    Path(action): Path<String>,
    uri: Uri,
    headers: HeaderMap,
    form: Form,
) -> Page<Response> {
    login::check_origin(&app.config, &headers)?;
    // The action is not kept for after the login: things may have changed by then.
    let Some(session) = Session::of(&app, &headers).await? else {
        let back = without_outcome(&login::own_page(&app.config, form.get("back")));
        return Ok(login::then_back_to(&Outcome::NotRun.shown_on(&back)).into_response());
    };
    login::check_csrf(&app, &session.token, &form)?;
    if action != Action::LogOut.as_str() && session.must_enrol(&app).await? {
        return Ok(Redirect::to(second_factor::PAGE).into_response());
    }
    // The answer may be the action's page again, whose links need its address.
    let own = address(
        &action,
        form.get("id").unwrap_or_default(),
        form.get("back").unwrap_or_default(),
        None,
    );
    let visit = Visit::new(&app, session, own.parse().unwrap_or(uri), &headers);
    let request = Request::new(&visit, &action, &form)?;
    if let Err(problem) = request.check_role().await {
        request
            .log(
                Word::Refused.as_str(),
                &format!("{action}: {}", problem.code),
            )
            .await?;
        return Err(problem);
    }
    let mut screen = Box::pin(request.screen()).await?;
    // After the screen is read: a double click's first request may be what has changed it.
    if let Ok(once) = request.once()
        && app.has_answered(&request.actor, &once).await?
    {
        return Ok(Redirect::to(&Outcome::Repeated.shown_on(&request.back())).into_response());
    }
    let checked = form::values(&screen.fields, &form).and_then(|values| {
        let effects = screen
            .effects
            .take()
            .ok_or_else(|| Error::invalid("once", Complaint::Required))??;
        let is_confirmed =
            effects.is_empty() || form.get("confirmed") == Some(&seal(&screen, &effects));
        screen.effects = Some(Ok(effects));
        Ok(is_confirmed.then_some(values))
    });
    let error = match checked {
        Ok(None) => {
            return Ok(request
                .page(&screen, Some(&form), None)
                .await?
                .into_response());
        }
        Ok(Some(values)) => match attempt(&request, &screen, values).await {
            Ok(outcome) => {
                return Ok(Redirect::to(&outcome.shown_on(&request.back())).into_response());
            }
            Err(error) => error,
        },
        Err(error @ Error::Conflict(_)) if form.get("confirmed").is_some() => {
            request
                .log(
                    Word::Refused.as_str(),
                    &format!("{action}: {}", code_of(&error)),
                )
                .await?;
            error
        }
        Err(error) => error,
    };
    let status = match error {
        Error::Invalid { .. } => StatusCode::UNPROCESSABLE_ENTITY,
        Error::Conflict(_) => StatusCode::CONFLICT,
        error => return Err(error.into()),
    };
    Ok((
        status,
        request.page(&screen, Some(&form), Some(&error)).await?,
    )
        .into_response())
}

/// The attempt is logged before it is made, and the action under its own name only once it is done.
async fn attempt(
    request: &Request<'_>,
    screen: &Screen,
    values: serde_json::Value,
) -> Result<Outcome, Error> {
    let mut typed = form::loggable(&screen.fields, request.form)?;
    if let (Action::RefundByPolicy | Action::PayStatement, Some(typed)) =
        (request.action, typed.as_object_mut())
    {
        typed
            .entry(Word::Amount.as_str())
            .or_insert(screen.basis.amount.into());
    }
    let (action, typed) = (request.action.as_str(), typed.to_string());
    request
        .log(Word::Attempt.as_str(), &format!("{action}: {typed}"))
        .await?;
    let done = Box::pin(request.run(screen, values)).await;
    let logged = match &done {
        Ok(Outcome::Made(_, page))
            if request.id == NEW
                && matches!(request.action, Action::SaveCustomer | Action::SaveSeller) =>
        {
            operators::record(
                request.app,
                &request.actor,
                action,
                page.rsplit('/').next().unwrap_or(NEW),
                &typed,
            )
            .await
        }
        Ok(_) => request.log(action, &typed).await,
        Err(error) => {
            request
                .log(
                    Word::Refused.as_str(),
                    &format!("{action}: {}", code_of(error)),
                )
                .await
        }
    };
    // What has been done must not be reported as failed. Its attempt is in the log.
    if let Err(error) = logged {
        tracing::warn!(%error, action, "cannot log an action's result");
    }
    done
}

fn code_of(error: &Error) -> ErrorCode {
    match error {
        Error::Invalid { code, .. } => *code,
        Error::Conflict(why) => why.code(),
        Error::NotFound(_) => ErrorCode::NotFound,
        _ => ErrorCode::InternalError,
    }
}
