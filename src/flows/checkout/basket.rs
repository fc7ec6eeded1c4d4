//! What an order is for, and what each item costs.

use chrono::TimeDelta;

use crate::domain::calendar::Timestamp;
use crate::domain::messages::{Complaint, ErrorCode};
use crate::domain::money::{Currency, LEAST_CHARGE_WON, Money, apportion};
use crate::domain::product::{BUNDLE_KIND, Product};
use crate::flows::{Error, catalog};
use crate::rules::kind::Field;
use crate::rules::registry::Registry;
use crate::steps::facts;
use crate::store::entities::order_item;
use crate::store::{Tx, queries};

/// With each course of a bundle counted.
pub(crate) const MAX_ITEMS: usize = 50;

#[derive(Clone)]
pub(crate) struct NewItem {
    pub product_id: String,
    /// What an extension is for.
    pub entitlement_id: Option<String>,
    pub starts_at: Option<Timestamp>,
}

/// One item of the order: a product that was asked for, or a course of such a bundle.
pub(super) struct Priced {
    pub product: Product,
    pub amount: i64,
    pub bundle_id: Option<String>,
}

/// The products at today's prices, in the order given, if they can share an order.
pub(super) async fn products(
    rules: &Registry,
    tx: &Tx,
    items: &[NewItem],
) -> Result<Vec<Product>, Error> {
    let ids = items.iter().map(|item| &item.product_id);
    let listed = queries::products(tx.db(), ids).await?;
    let (mut basket, mut total) = (Vec::<Product>::new(), None::<Money>);
    for (at, item) in items.iter().enumerate() {
        let field = format!("items[{at}].product_id");
        let Some(product) = listed.iter().find(|product| product.id == item.product_id) else {
            return Err(Error::unusable(
                ErrorCode::UnknownProduct,
                field,
                Complaint::NoSuchProduct,
            ));
        };
        let product = catalog::for_sale(product.clone(), tx.now)?;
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
        if item.starts_at.is_some()
            && !kind.uses.contains(&Field::StartsAt)
            && product.kind != BUNDLE_KIND
        {
            return Err(Error::invalid(
                format!("items[{at}].starts_at"),
                Complaint::not_for(&product.kind),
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
        basket.push(product);
    }
    Ok(basket)
}

/// The order's items, for `products` at `amounts`. A bundle's amount is spread over its courses by
/// their list prices.
pub(super) async fn priced(
    tx: &Tx,
    asked: &[NewItem],
    products: Vec<Product>,
    amounts: Vec<i64>,
) -> Result<Vec<Priced>, Error> {
    let mut items = Vec::<Priced>::new();
    for (at, (product, (amount, asked))) in
        (products.into_iter().zip(amounts.into_iter().zip(asked))).enumerate()
    {
        let field = format!("items[{at}].product_id");
        let bundle_id = (product.kind == BUNDLE_KIND).then(|| product.id.clone());
        let parts = match bundle_id {
            Some(_) => catalog::courses_of(tx, &product, &field).await?,
            None => vec![product],
        };
        let prices: Vec<_> = parts.iter().map(|part| part.price).collect();
        for (part, amount) in parts.into_iter().zip(apportion(amount, &prices)) {
            catalog::check_on_sale(&part)?;
            if items.iter().any(|earlier| earlier.product.id == part.id) {
                let problem = format!("puts `{}` in the order twice", part.id);
                return Err(Error::invalid(field, problem));
            }
            items.push(Priced {
                product: starting_at(part, asked.starts_at, tx.now)
                    .map_err(|problem| Error::invalid(format!("items[{at}].starts_at"), problem))?,
                amount,
                bundle_id: bundle_id.clone(),
            });
        }
        if items.len() > MAX_ITEMS {
            let problem = format!("takes the order past {MAX_ITEMS} courses");
            return Err(Error::invalid(field, problem));
        }
    }
    Ok(items)
}

/// Makes a subscription's first order free if it has a trial that the learner has not had. Its
/// `amount` is then what the first paid period will cost.
pub(super) async fn apply_trial(tx: &Tx, learner_id: &str, item: &mut Priced) -> Result<(), Error> {
    if item.product.trial_days.is_none() {
        return Ok(());
    }
    let mut holdings =
        (queries::grants(tx.db(), learner_id).await?.into_iter()).map(facts::holding);
    if holdings.any(|owned| owned.is_free_trial_of(&item.product)) {
        item.product = item.product.clone().without_trial();
    } else if item.product.currency == Currency::KRW && (1..LEAST_CHARGE_WON).contains(&item.amount)
    {
        let problem = format!(
            "would renew for less than {LEAST_CHARGE_WON} won, which no card can be charged"
        );
        return Err(Error::unusable(
            ErrorCode::AmountBelowMinimum,
            "items",
            problem,
        ));
    } else {
        item.amount = 0;
    }
    Ok(())
}

/// An item may start later than its product does, and no earlier.
fn starting_at(
    product: Product,
    asked: Option<Timestamp>,
    now: Timestamp,
) -> Result<Product, Complaint> {
    match (asked, product.starts_at) {
        (None, _) => Ok(product),
        (Some(start), Some(time)) if start < time => Err(Complaint::NotAfter { time }),
        // Midnight today is a fair way to ask for a start at once.
        (Some(start), _)
            if start < now - TimeDelta::days(1) || start > now + TimeDelta::days(366) =>
        {
            Err(Complaint::NotWithinAYear)
        }
        (starts_at, _) => Ok(Product {
            starts_at,
            ..product
        }),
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
