//! An operator's own login.

use super::form::{Field, Input};
use super::{Action, Outcome, Request, Screen};
use crate::domain::messages::Complaint;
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
    let new = form.secret("new_password");
    if !new.matches(form.secret("new_password_again").expose()) {
        return Err(Error::invalid(
            "new_password_again",
            Complaint::NotTheSamePassword,
        ));
    }
    let operator =
        sessions::check_password(app, &visit.operator.name, form.secret("password")).await?;
    accounts::update(app, actor, &operator.name, accounts::Update::Password(new)).await?;
    Ok(Outcome::Done(request.action))
}
