//! The plans that a subscriber could move to, and what each move would cost. Nothing is written.

use sea_orm::sea_query::Expr;
use sea_orm::{EntityTrait, ExprTrait, QueryFilter};

use super::lock_billed;
use super::plans::{is_alternative, upgrade_price};
use crate::domain::actor::Actor;
use crate::domain::calendar::Timestamp;
use crate::domain::product::{Product, SUBSCRIPTION_KIND};
use crate::flows::{App, Error};
use crate::steps::subscriptions;
use crate::store::entities::product;
use crate::store::queries;

pub(crate) struct PlanChoice {
    /// At the price that the subscriber would pay.
    pub plan: Product,
    /// Which for their own plan may be another.
    pub catalogue_price: i64,
    /// If it is an upgrade.
    pub due_now: Option<i64>,
    pub lessons_now: Option<u16>,
    pub next_charge: Option<(Timestamp, i64)>,
}

/// Cheapest first. Their own plan is among them if they have chosen to leave it.
pub(crate) async fn of(app: &App, id: &str) -> Result<Vec<PlanChoice>, Error> {
    let (tx, subscription) = lock_billed(app, &Actor::Buyer, id).await?;
    let (terms, mut choices) = (subscription.terms(), Vec::new());
    let grants = queries::grants(tx.db(), &subscription.learner_id).await?;
    let plans =
        product::Entity::find().filter(Expr::cust("product ->> 'kind'").eq(SUBSCRIPTION_KIND));
    for product::Model {
        product: listed, ..
    } in plans.all(tx.db()).await?
    {
        let is_own = listed.id == terms.product.id;
        let is_offered = if is_own {
            terms.changes_plan()
        } else {
            listed.on_sale
        };
        if !is_offered || !is_alternative(&listed, &terms.product) {
            continue;
        }
        let (list_price, plan) = (listed.price, listed.priced_at(tx.now).into_plan());
        let due_now = upgrade_price(&tx, &subscription, &grants, &plan, list_price).await?;
        let mut moved = subscription.clone();
        moved.set_terms(match due_now {
            Some(_) => terms.on_plan(plan.clone()),
            None => {
                subscriptions::terms_after_choice(&tx, &subscription, plan.clone())
                    .await?
                    .1
            }
        });
        choices.push(PlanChoice {
            catalogue_price: plan.price,
            lessons_now: due_now.map(|_| {
                subscription.current_period(&grants).lessons_added(
                    tx.now,
                    terms.product.lessons,
                    plan.lessons,
                )
            }),
            plan: if is_own { terms.product.clone() } else { plan },
            due_now,
            next_charge: (moved.renewal().next_charge()).map(|(at, (_, amount))| (at, amount)),
        });
    }
    choices.sort_by_key(|choice| choice.plan.price);
    Ok(choices)
}
