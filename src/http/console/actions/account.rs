//! An operator's own login.

use super::form::{Field, Input};
use super::{Action, Outcome, Request, Screen};
use crate::domain::messages::{Complaint, ErrorCode};
use crate::domain::secret::Secret;
use crate::flows::Error;
use crate::flows::operators::{accounts, sessions};
use crate::http::pages::Word;

pub(super) fn screen(request: &Request<'_>) -> Screen {
    let words = [Word::Password, Word::NewPassword, Word::NewPasswordAgain];
    let asked = words
        .into_iter()
        .filter(|_| request.action == Action::ChangePassword);
    Screen::of(asked.map(|word| Field::required(word, Input::Password)))
}

/// It is typed twice.
pub(super) fn new_password(request: &Request<'_>) -> Result<Secret, Error> {
    let [new, again] =
        [Word::NewPassword, Word::NewPasswordAgain].map(|word| request.form.secret(word.as_str()));
    Some(new)
        .filter(|new| new.matches(again.expose()))
        .ok_or_else(|| Error::invalid("new_password_again", Complaint::NotTheSamePassword))
}

/// Puts a complaint about the password that was to be set beside its field.
pub(super) fn about_new_password(error: Error) -> Error {
    match error {
        Error::Invalid {
            code: code @ ErrorCode::WeakPassword,
            problem,
            ..
        } => Error::unusable(code, "new_password", problem),
        other => other,
    }
}

pub(super) async fn run(request: &Request<'_>) -> Result<Outcome, Error> {
    let Request {
        app,
        actor,
        form,
        visit,
        ..
    } = request;
    if request.action == Action::LogOut {
        return sessions::log_out(app, actor, &visit.token)
            .await
            .map(|()| Outcome::LoggedOut);
    }
    let new = new_password(request)?;
    let operator =
        sessions::check_password(app, &visit.operator.name, form.secret("password")).await?;
    accounts::update(app, actor, &operator.name, accounts::Update::Password(new))
        .await
        .map_err(about_new_password)?;
    Ok(Outcome::Done(request.action))
}
