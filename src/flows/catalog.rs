//! The merchant's app tells us of its products, customers and sellers. Each call replaces the row.

use chrono::NaiveDate;
use sea_orm::sea_query::OnConflict;
use sea_orm::{ActiveModelTrait, EntityTrait, IntoActiveModel, Iterable, PrimaryKeyToColumn};

use super::{App, Error};
use crate::domain::actor::Actor;
use crate::domain::coupon::Coupon;
use crate::domain::messages::{Complaint, ErrorCode};
use crate::domain::product::Product;
use crate::store::entities::{coupon, holiday, product, seller, seller_terms};
use crate::store::job::Job;
use crate::store::{Tx, queries};
use sea_orm::ActiveValue::Set;

/// The product that a request's `product_id` names.
pub(super) async fn product(tx: &Tx, id: &str) -> Result<Product, Error> {
    let row = product::Entity::find_by_id(id).one(tx.db()).await?;
    row.map(|row| row.product).ok_or_else(|| {
        Error::unusable(
            ErrorCode::UnknownProduct,
            "product_id",
            Complaint::NoSuchProduct,
        )
    })
}

pub(crate) async fn put_product(app: &App, actor: &Actor, product: &Product) -> Result<(), Error> {
    let kinds = app.rules.product_kinds();
    if !kinds.contains(&product.kind.as_str()) {
        return Err(Error::invalid(
            "kind",
            Complaint::NotOneOf {
                choices: kinds.into_iter().map(str::to_owned).collect(),
            },
        ));
    }
    if let Some(seller_id) = &product.seller_id
        && seller::Entity::find_by_id(seller_id)
            .one(app.store.reader())
            .await?
            .is_none()
    {
        return Err(Error::unusable(
            ErrorCode::UnknownSeller,
            "seller_id",
            Complaint::NoSuchSeller,
        ));
    }
    let mut tx = app.store.begin(actor).await?;
    let row = product::Model {
        id: product.id.clone(),
        product: product.clone(),
        updated_at: tx.now,
        updated_by: tx.by(),
    };
    let known = queries::products(tx.db(), [&product.id]).await?.pop();
    if known.is_some_and(|known| {
        (known.tax_free, &known.seller_id) != (product.tax_free, &product.seller_id)
    }) {
        tx.enqueue_now(Job::Subscribers {
            product_id: product.id.clone(),
        });
    }
    replace(&tx, row.into_active_model()).await?;
    Ok(tx.commit().await?)
}

/// Its fees are kept as they were too, since each sale is settled at those of its own time.
pub(crate) async fn put_seller(
    app: &App,
    actor: &Actor,
    seller: seller::Model,
) -> Result<(), Error> {
    let tx = app.store.begin(actor).await?;
    let terms = seller_terms::ActiveModel {
        seller_id: Set(seller.id.clone()),
        gateway_fee_bp: Set(seller.gateway_fee_bp),
        platform_fee_bp: Set(seller.platform_fee_bp),
        at: Set(tx.now),
        actor: Set(tx.by()),
        ..Default::default()
    };
    replace(&tx, seller.into_active_model()).await?;
    tx.append(terms).await?;
    Ok(tx.commit().await?)
}

pub(crate) async fn put_coupon(app: &App, actor: &Actor, coupon: &Coupon) -> Result<(), Error> {
    let row = coupon::Model {
        id: coupon.code.clone(),
        coupon: coupon.clone(),
        updated_at: app.store.now(),
        updated_by: actor.name().to_owned(),
    };
    put(app, actor, row.into_active_model()).await
}

/// A column that is not set keeps its value.
pub(crate) async fn put<A>(app: &App, actor: &Actor, row: A) -> Result<(), Error>
where
    A: ActiveModelTrait<Entity: EntityTrait<Model: IntoActiveModel<A>>>,
{
    let tx = app.store.begin(actor).await?;
    replace(&tx, row).await?;
    Ok(tx.commit().await?)
}

async fn replace<A>(tx: &Tx, row: A) -> Result<(), Error>
where
    A: ActiveModelTrait<Entity: EntityTrait<Model: IntoActiveModel<A>>>,
{
    let key: Vec<_> = <A::Entity as EntityTrait>::PrimaryKey::iter()
        .map(PrimaryKeyToColumn::into_column)
        .collect();
    // Setting the key, even to itself, would take a stronger row lock than the other columns need.
    let name = |column: &<A::Entity as EntityTrait>::Column| sea_orm::IdenStatic::as_str(column);
    let rest = <A::Entity as EntityTrait>::Column::iter().filter(|&column| {
        !row.is_not_set(column) && key.iter().all(|key| name(key) != name(&column))
    });
    let replace = OnConflict::columns(key.clone())
        .update_columns(rest)
        .to_owned();
    A::Entity::insert(row)
        .on_conflict(replace)
        .exec_without_returning(tx.db())
        .await?;
    Ok(())
}

pub(crate) async fn set_holiday(
    app: &App,
    actor: &Actor,
    day: NaiveDate,
    is_holiday: bool,
) -> Result<(), Error> {
    let tx = app.store.begin(actor).await?;
    if is_holiday {
        tx.insert_new(holiday::Model {
            day: day.to_string(),
            created_by: Some(tx.by()),
        })
        .await?;
    } else {
        holiday::Entity::delete_by_id(day.to_string())
            .exec(tx.db())
            .await?;
    }
    Ok(tx.commit().await?)
}
