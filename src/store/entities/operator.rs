//! Someone who can log in to the console.

use sea_orm::entity::prelude::*;

use crate::domain::actor::{Actor, OPERATOR_PREFIX, Role};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "operators")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub name: String,
    pub role: Role,
    pub password_hash: String,
    pub disabled: bool,
}

plain_entity!();

impl Model {
    pub(crate) fn actor(&self) -> Actor {
        Actor::Operator(format!("{OPERATOR_PREFIX}{}", self.name))
    }
}
