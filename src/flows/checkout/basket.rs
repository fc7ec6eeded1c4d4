//! What an order is for, and what each item costs.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use crate::domain::coupon::{Coupon, canonical_code};
use crate::domain::messages::{Complaint, ErrorCode};
use crate::domain::money::Money;
use crate::domain::product::Product;
use crate::flows::Error;
use crate::rules::registry::Registry;
use crate::steps::facts;
use crate::store::entities::{coupon, order_item, product};
use crate::store::{Tx, queries};

#[derive(Clone)]
pub(crate) struct NewItem {
    pub product_id: String,
    /// What an extension is for.
    pub entitlement_id: Option<String>,
}

/// The products, in the order given, if they can share an order.
pub(super) async fn products(
    rules: &Registry,
    tx: &Tx,
    items: &[NewItem],
) -> Result<Vec<Product>, Error> {
    let ids = items.iter().map(|item| &item.product_id);
    let rows = product::Entity::find()
        .filter(product::Column::Id.is_in(ids))
        .all(tx.db())
        .await?;
    let (mut basket, mut total) = (Vec::<Product>::new(), None::<Money>);
    for (at, item) in items.iter().enumerate() {
        let field = format!("items[{at}].product_id");
        let Some(product) = rows
            .iter()
            .find(|row| row.id == item.product_id)
            .map(|row| &row.product)
        else {
            return Err(Error::unusable(
                ErrorCode::UnknownProduct,
                field,
                Complaint::NoSuchProduct,
            ));
        };
        if basket.iter().any(|earlier| earlier.id == product.id) {
            return Err(Error::invalid(field, "is in the order twice"));
        }
        let kind = rules.kind_rules(&product.kind);
        if items.len() > 1 && !kind.shares_an_order {
            return Err(Error::invalid(
                field,
                "is not a course, and only courses share an order",
            ));
        }
        if item.entitlement_id.is_some() && !kind.extends {
            return Err(Error::invalid(
                format!("items[{at}].entitlement_id"),
                "is for an extension",
            ));
        }
        let price = Money::new(product.price, product.currency);
        let sum = total.map_or(Some(price), |total| total.checked_add(price));
        total = Some(sum.ok_or_else(|| {
            Error::invalid(
                field,
                "is in another currency, or takes the total past the largest amount",
            )
        })?);
        basket.push(product.clone());
    }
    Ok(basket)
}

/// The coupon that was `typed`, if it is good for at least one of `products`.
pub(super) async fn coupon(tx: &Tx, typed: &str, products: &[Product]) -> Result<Coupon, Error> {
    let refuse = |code, problem| Err(Error::unusable(code, "coupon", problem));
    let row = coupon::Entity::find_by_id(canonical_code(typed))
        .one(tx.db())
        .await?;
    match row.map(|row| row.coupon) {
        None => refuse(ErrorCode::UnknownCoupon, "names no coupon"),
        Some(coupon) if coupon.expires_at.is_some_and(|end| end <= tx.now) => {
            refuse(ErrorCode::CouponExpired, "has expired")
        }
        Some(coupon) if !products.iter().any(|product| coupon.covers(product)) => refuse(
            ErrorCode::CouponNotApplicable,
            "is for none of these products",
        ),
        Some(coupon) => Ok(coupon),
    }
}

/// Points an extension at the entitlement that was `named`, or else at the suitable one that ends
/// last. All extensions of one entitlement share a scope. The `lesson` validator judges the result.
pub(super) async fn set_extension_target(
    tx: &Tx,
    learner_id: &str,
    item: &mut order_item::Model,
    named: Option<String>,
) -> Result<(), Error> {
    let holdings = queries::grants(tx.db(), learner_id)
        .await?
        .into_iter()
        .map(facts::holding);
    let suitable: Vec<_> = holdings
        .filter(|owned| owned.takes(&item.product))
        .collect();
    if named.is_none()
        && suitable
            .iter()
            .any(|owned| suitable.iter().any(|other| other.subject != owned.subject))
    {
        return Err(Error::invalid(
            "items[0].entitlement_id",
            "is required: the learner holds several subjects that this could extend",
        ));
    }
    // Of a period and its upgrade, which end together, the period.
    item.extends = named.or_else(|| {
        Some(
            suitable
                .into_iter()
                .rev()
                .max_by_key(|owned| owned.valid_until)?
                .id,
        )
    });
    item.product.scope = format!(
        "extension of {}",
        item.extends.as_deref().unwrap_or_default()
    );
    Ok(())
}
