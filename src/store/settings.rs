//! Facts about the database itself, and how far recurring work has come.

use sea_orm::sea_query::OnConflict;
use sea_orm::{ConnectionTrait, EntityTrait, IntoActiveModel};

use super::StoreError;
use super::entities::setting;

pub(crate) async fn get<T: std::str::FromStr>(
    db: &impl ConnectionTrait,
    name: &str,
) -> Result<Option<T>, StoreError> {
    Ok(setting::Entity::find_by_id(name)
        .one(db)
        .await?
        .and_then(|row| row.value.parse().ok()))
}

pub(crate) async fn set(
    db: &impl ConnectionTrait,
    name: &str,
    value: impl ToString,
) -> Result<(), StoreError> {
    let row = setting::Model {
        name: name.to_owned(),
        value: value.to_string(),
    };
    let replace = OnConflict::column(setting::Column::Name)
        .update_column(setting::Column::Value)
        .to_owned();
    setting::Entity::insert(row.into_active_model())
        .on_conflict(replace)
        .exec_without_returning(db)
        .await?;
    Ok(())
}
