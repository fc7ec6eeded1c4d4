//! The merchant's app tells us of its products, customers and sellers.

use chrono::{NaiveDate, TimeDelta};
use sea_orm::sea_query::{LockType, OnConflict};
use sea_orm::{ActiveModelTrait, EntityTrait, IntoActiveModel, Iterable, PrimaryKeyToColumn};
use sea_orm::{PrimaryKeyTrait, QuerySelect};

use super::{App, Error, Next};
use crate::domain::actor::Actor;
use crate::domain::calendar::Timestamp;
use crate::domain::messages::{Complaint, ErrorCode, Failure};
use crate::domain::product::{Product, order_type};
use crate::steps::seats;
use crate::store::entities::{holiday, product, seller, seller_terms};
use crate::store::job::Job;
use crate::store::{Tx, queries};
use sea_orm::ActiveValue::Set;

/// By then every order that was being made as a product got its capacity has been committed.
const RECOUNT_SEATS_AFTER: TimeDelta = TimeDelta::minutes(1);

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

pub(super) fn check_on_sale(product: &Product) -> Result<(), Error> {
    if product.on_sale {
        return Ok(());
    }
    Err(Error::Conflict(Failure::NotOnSale {
        product_id: product.id.clone(),
    }))
}

/// The product as it can be bought `now`.
pub(super) fn for_sale(product: Product, now: Timestamp) -> Result<Product, Error> {
    check_on_sale(&product)?;
    Ok(product.priced_at(now))
}

/// What `bundle` includes, in its order. An error is put down to `field`.
pub(super) async fn courses_of(
    tx: &Tx,
    bundle: &Product,
    field: &str,
) -> Result<Vec<Product>, Error> {
    courses_among(
        &queries::products(tx.db(), &bundle.includes).await?,
        bundle,
        field,
    )
}

pub(crate) fn courses_among(
    listed: &[Product],
    bundle: &Product,
    field: &str,
) -> Result<Vec<Product>, Error> {
    let course = |id: &String| {
        let is_it = |part: &&Product| {
            (&part.id, part.kind.as_str(), part.currency)
                == (id, order_type::COURSE, bundle.currency)
                && part.id != bundle.id
        };
        let problem = || Complaint::NotBundled { id: id.clone() };
        (listed.iter().find(is_it).cloned()).ok_or_else(|| Error::invalid(field, problem()))
    };
    bundle.includes.iter().map(course).collect()
}

/// All of them, or none.
pub(crate) async fn put_products(
    app: &App,
    actor: &Actor,
    products: &[Product],
) -> Result<(), Error> {
    let mut tx = app.store.begin(actor).await?;
    // A bundle comes after its courses, and two such calls lock their rows in the same order.
    let mut products: Vec<_> = products.iter().collect();
    products.sort_by_key(|product| (!product.includes.is_empty(), &product.id));
    for product in products {
        write_product(&mut tx, product).await?;
    }
    Ok(tx.commit().await?)
}

/// The same for one, from the product as it is, which nobody else changes meanwhile.
pub(crate) async fn change_product(
    app: &App,
    actor: &Actor,
    id: &str,
    change: impl FnOnce(&Product) -> Result<Product, Error>,
) -> Result<Product, Error> {
    let mut tx = app.store.begin(actor).await?;
    let known = locked::<product::Entity>(&tx, id.to_owned()).await?;
    let product = change(&known.ok_or(Error::NotFound("product"))?.product)?;
    write_product(&mut tx, &product).await?;
    tx.commit().await?;
    Ok(product)
}

async fn locked<E: EntityTrait<PrimaryKey: PrimaryKeyTrait<ValueType = String>>>(
    tx: &Tx,
    id: String,
) -> Result<Option<E::Model>, Error> {
    Ok(E::find_by_id(id)
        .lock(LockType::NoKeyUpdate)
        .one(tx.db())
        .await?)
}

async fn write_product(tx: &mut Tx, product: &Product) -> Result<(), Error> {
    if let Some(seller_id) = &product.seller_id
        && seller::Entity::find_by_id(seller_id)
            .one(tx.db())
            .await?
            .is_none()
    {
        return Err(Error::unusable(
            ErrorCode::UnknownSeller,
            "seller_id",
            Complaint::NoSuchSeller,
        ));
    }
    let row = product::Model {
        id: product.id.clone(),
        product: product.clone(),
        updated_at: tx.now,
        updated_by: tx.by(),
    };
    let known = locked::<product::Entity>(tx, product.id.clone())
        .await?
        .map(|row| row.product);
    courses_of(tx, product, "includes").await?;
    match (
        known.as_ref().and_then(|known| known.capacity),
        product.capacity,
    ) {
        (None, Some(_)) => {
            seats::start_counting(tx, &product.id).await?;
            let product_id = product.id.clone();
            tx.enqueue(Job::Seats { product_id }, tx.now + RECOUNT_SEATS_AFTER);
        }
        (Some(_), None) => seats::stop_counting(tx, &product.id).await?,
        _ => {}
    }
    if known.is_some_and(|known| known.clone().following(product) != known) {
        tx.enqueue_now(Job::Subscribers {
            product_id: product.id.clone(),
        });
    }
    replace(tx, row.into_active_model()).await
}

/// Gives seats to the orders that were being made while the product got its capacity.
pub(crate) async fn recount_seats(app: &App, product_id: &String) -> Result<Next, Error> {
    let tx = app.store.begin(&Actor::System).await?;
    if !seats::lock(&tx, [product_id]).await?.is_empty() {
        seats::start_counting(&tx, product_id).await?;
    }
    tx.commit().await?;
    Ok(Next::Done)
}

/// `make` is given the seller as they are, whom nobody else changes meanwhile. Their fees are kept as they
/// were too, since each sale is settled at those of its own time.
pub(crate) async fn put_seller<E: From<Error>>(
    app: &App,
    actor: &Actor,
    id: &str,
    make: impl FnOnce(Option<seller::Model>) -> Result<seller::Model, E>,
) -> Result<seller::Model, E> {
    let tx = app.store.begin(actor).await.map_err(Error::from)?;
    let seller = make(locked::<seller::Entity>(&tx, id.to_owned()).await?)?;
    commit_seller(tx, seller.clone()).await?;
    Ok(seller)
}

async fn commit_seller(tx: Tx, seller: seller::Model) -> Result<(), Error> {
    let terms = seller_terms::ActiveModel {
        seller_id: Set(seller.id.clone()),
        kind: Set(seller.kind),
        refund_returns_fees: Set(seller.refund_returns_fees),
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

/// A column that is not set keeps its value.
pub(crate) async fn put<A>(app: &App, actor: &Actor, row: A) -> Result<(), Error>
where
    A: ActiveModelTrait<Entity: EntityTrait<Model: IntoActiveModel<A>>>,
{
    let tx = app.store.begin(actor).await?;
    replace(&tx, row).await?;
    Ok(tx.commit().await?)
}

/// Changes a row that nobody else changes meanwhile, and gives it. `None` if there is none.
pub(crate) async fn change<E>(
    app: &App,
    actor: &Actor,
    id: String,
    change: impl FnOnce(E::Model) -> Result<E::Model, Error>,
) -> Result<Option<E::Model>, Error>
where
    E: EntityTrait<
            PrimaryKey: PrimaryKeyTrait<ValueType = String>,
            Model: IntoActiveModel<E::ActiveModel>,
        >,
{
    let tx = app.store.begin(actor).await?;
    let Some(row) = locked::<E>(&tx, id).await?.map(change).transpose()? else {
        return Ok(None);
    };
    tx.update(&row).await?;
    tx.commit().await?;
    Ok(Some(row))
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
