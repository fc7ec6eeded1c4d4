//! Runs an action. Every one comes through here, past the login, the CSRF check, the role and the
//! audit log.

use axum::extract::Path;

use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};

use super::action::Action;
use super::dispatch::Request;
use super::visit::Session;
use super::{forms, incidents, login};
use crate::domain::messages::ErrorCode;
use crate::flows::{self, Error, operators};
use crate::http::pages::Page;
use crate::http::pages::form::Form;
use crate::http::problem::Problem;
use crate::http::{State, fields};

pub(super) fn forbidden() -> Problem {
    Problem::new(
        StatusCode::FORBIDDEN,
        ErrorCode::Forbidden,
        "an admin can change your role with `hanbeon operator set`",
    )
}

pub(super) async fn perform(
    app: State,
    Path(action): Path<String>,
    headers: HeaderMap,
    form: Form,
) -> Page<Response> {
    login::check_origin(&app.config, &headers)?;
    let back = login::own_page(&app.config, form.get("back"));
    // The action is not kept for after the login: the page may have changed by then.
    let Some(session) = Session::of(&app, &headers).await? else {
        return Ok(login::then_back_to(&back).into_response());
    };
    if !app
        .cipher
        .verify(&session.csrf_claim(), form.get("csrf").unwrap_or_default())
    {
        return Err(login::forged());
    }
    let action: Action = action.parse().map_err(|_| Error::NotFound("action"))?;
    let id = form.text("id")?;
    let actor = session.operator.actor();
    let role = session.operator.role;
    fields::id("id", id)?;

    let values = forms::as_json(action, &form);
    operators::record(
        &app,
        &actor,
        action.as_str(),
        id,
        &values.as_ref().map(ToString::to_string).unwrap_or_default(),
    )
    .await?;
    let done = async {
        if !action.is_open_to(role)
            || (action == Action::Resolve
                && !incidents::may_resolve(role, flows::incidents::find(&app, id).await?.cause))
        {
            return Err(forbidden());
        }
        let request = Request {
            app: &app,
            session: &session,
            actor: &actor,
            id,
            form: &form,
        };
        Ok(Box::pin(request.run(action, values?)).await?)
    };
    match done.await {
        Ok(Some(page)) => Ok(Redirect::to(&page).into_response()),
        Ok(None) if back.ends_with("done") => Ok(Redirect::to(&back).into_response()),
        Ok(None) => Ok(Redirect::to(&format!(
            "{back}{}done",
            if back.contains('?') { '&' } else { '?' }
        ))
        .into_response()),
        Err(problem) => {
            operators::record(
                &app,
                &actor,
                "refused",
                id,
                &format!("{action}: {}", problem.code),
            )
            .await?;
            Err(problem)
        }
    }
}
