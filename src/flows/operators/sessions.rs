//! Logins. Only a token's digest is stored.

use chrono::TimeDelta;
use sea_orm::{ColumnTrait, Condition, EntityTrait, QueryFilter};

use super::{commit_as, passwords, record, second_factor};
use crate::domain::actor::Actor;
use crate::domain::ids::{is_plain_id, new_id};
use crate::domain::messages::{ErrorCode, Failure};
use crate::domain::secret::Secret;
use crate::domain::throttle::Rate;
use crate::flows::{App, Error};
use crate::store::Tx;
use crate::store::entities::{login_allowance, operator, session};

const TRIES_A_NAME: Rate = Rate {
    burst: 10,
    every: TimeDelta::minutes(1),
};

fn wrong() -> Error {
    Error::unusable(ErrorCode::WrongPassword, "password", "or the name is wrong")
}

/// Counts a try, or refuses it.
async fn spend_a_try(app: &App, name: &str) -> Result<(), Error> {
    use login_allowance::{Column, Entity, Model};
    let tx = app.store.begin(&Actor::System).await?;
    tx.lock_named("logins").await?;
    let spent = Entity::find_by_id(name).one(tx.db()).await?;
    let whole_at = TRIES_A_NAME
        .spend(spent.map(|row| row.whole_at), tx.now)
        .ok_or(Error::Conflict(Failure::TooManyTries))?;
    let outdated = Condition::any()
        .add(Column::Name.eq(name))
        .add(Column::WholeAt.lte(tx.now));
    Entity::delete_many().filter(outdated).exec(tx.db()).await?;
    tx.insert([Model {
        name: name.to_owned(),
        whole_at,
    }])
    .await?;
    Ok(tx.commit().await?)
}

/// A login that succeeds was no guess.
async fn give_the_try_back(tx: &Tx, name: &str) -> Result<(), Error> {
    tx.lock_named("logins").await?;
    if let Some(spent) = login_allowance::Entity::find_by_id(name)
        .one(tx.db())
        .await?
    {
        tx.update(&login_allowance::Model {
            whole_at: spent.whole_at - TRIES_A_NAME.every,
            ..spent
        })
        .await?;
    }
    Ok(())
}

pub(crate) async fn check_password(
    app: &App,
    name: &str,
    password: Secret,
) -> Result<operator::Model, Error> {
    if !is_plain_id(name) {
        return Err(wrong());
    }
    let known = operator::Entity::find_by_id(name)
        .one(app.store.reader())
        .await?;
    let matches = passwords::matches(
        password,
        known.as_ref().map(|known| known.password_hash.clone()),
    )
    .await?;
    // After the hash, whose pace then bounds what a stranger can have written.
    spend_a_try(app, name).await?;
    let known = known.ok_or_else(wrong)?;
    if !matches || known.disabled {
        record(app, &Actor::System, "login_refused", name, "").await?;
        return Err(wrong());
    }
    Ok(known)
}

/// Gives the session's token.
pub(crate) async fn log_in(
    app: &App,
    name: &str,
    password: Secret,
    code: Secret,
) -> Result<Secret, Error> {
    let operator = check_password(app, name, password).await?;
    let token = Secret::new(new_id("ses"));
    let tx = app.store.begin(&operator.actor()).await?;
    tx.lock_named("operators").await?;
    // The password may have been reset while it was being checked.
    if operator::Entity::find_by_id(name)
        .one(tx.db())
        .await?
        .as_ref()
        != Some(&operator)
    {
        return Err(wrong());
    }
    if !second_factor::admits(app, &tx, name, code.expose()).await? {
        commit_as(tx, "login_refused", name, "second_factor").await?;
        return Err(wrong());
    }
    give_the_try_back(&tx, name).await?;
    session::Entity::delete_many()
        .filter(session::Column::ExpiresAt.lte(tx.now))
        .exec(tx.db())
        .await?;
    let expires_at = tx.now + TimeDelta::minutes(app.config.console.session_minutes.into());
    tx.insert([session::Model {
        fingerprint: token.fingerprint(),
        operator: operator.name,
        expires_at,
    }])
    .await?;
    commit_as(tx, "log_in", name, "").await?;
    Ok(token)
}

pub(crate) async fn find(app: &App, token: &Secret) -> Result<Option<operator::Model>, Error> {
    let current = session::Entity::find_by_id(token.fingerprint())
        .filter(session::Column::ExpiresAt.gt(app.store.now()));
    let Some(session) = current.one(app.store.reader()).await? else {
        return Ok(None);
    };
    Ok(operator::Entity::find_by_id(session.operator)
        .one(app.store.reader())
        .await?)
}

pub(crate) async fn log_out(app: &App, actor: &Actor, token: &Secret) -> Result<(), Error> {
    let tx = app.store.begin(actor).await?;
    session::Entity::delete_by_id(token.fingerprint())
        .exec(tx.db())
        .await?;
    Ok(tx.commit().await?)
}
