//! Adds and changes operators. None is deleted, so a name in the audit log stays one person's.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use super::{commit_as, passwords};
use crate::domain::actor::{Actor, Role};
use crate::domain::ids::is_plain_id;
use crate::domain::messages::Complaint;
use crate::domain::secret::Secret;
use crate::flows::{App, Error};
use crate::store::entities::{login_allowance, operator, second_factor, session};

pub(crate) enum Update {
    /// Their own choice.
    Password(Secret),
    /// Somebody else's. It also clears their second factor, and lets a disabled one back in.
    Reset(Secret),
    Role(Role),
    Disable,
}

pub(crate) async fn add(
    app: &App,
    actor: &Actor,
    name: &str,
    role: Role,
    password: Secret,
) -> Result<(), Error> {
    if !is_plain_id(name) {
        return Err(Error::invalid("name", Complaint::NotAnId));
    }
    let password_hash = passwords::hash(password).await?;
    let tx = app.store.begin(actor).await?;
    if !tx
        .insert_new(operator::Model {
            name: name.to_owned(),
            role,
            password_hash,
            disabled: false,
        })
        .await?
    {
        return Err(Error::invalid("name", Complaint::NameTaken));
    }
    commit_as(tx, "operator_added", name, role.as_str()).await
}

/// Any change logs the operator out everywhere.
pub(crate) async fn update(
    app: &App,
    actor: &Actor,
    name: &str,
    update: Update,
) -> Result<(), Error> {
    let password_hash = match &update {
        Update::Password(password) | Update::Reset(password) => {
            passwords::hash(password.clone()).await?
        }
        Update::Role(_) | Update::Disable => String::new(),
    };
    let tx = app.store.begin(actor).await?;
    tx.lock_named("operators").await?;
    let known = operator::Entity::find_by_id(name)
        .one(tx.db())
        .await?
        .ok_or(Error::NotFound("operator"))?;
    let (changed, detail) = match update {
        Update::Password(_) => (
            operator::Model {
                password_hash,
                ..known
            },
            "new_password",
        ),
        Update::Reset(_) => {
            second_factor::Entity::delete_by_id(name)
                .exec(tx.db())
                .await?;
            login_allowance::Entity::delete_by_id(name)
                .exec(tx.db())
                .await?;
            (
                operator::Model {
                    password_hash,
                    disabled: false,
                    ..known
                },
                "reset_operator",
            )
        }
        Update::Role(role) => (operator::Model { role, ..known }, role.as_str()),
        Update::Disable => (
            operator::Model {
                disabled: true,
                ..known
            },
            "disabled",
        ),
    };
    tx.update(&changed).await?;
    session::Entity::delete_many()
        .filter(session::Column::Operator.eq(name))
        .exec(tx.db())
        .await?;
    commit_as(tx, "operator_changed", name, detail).await
}
