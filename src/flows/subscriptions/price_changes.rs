//! Changes the price for all of a plan's subscribers. A job takes it to each of them, as
//! [`set_price`](super::plans::set_price) does for one.

use chrono::TimeDelta;
use sea_orm::{ColumnTrait, EntityTrait, FromQueryResult, QueryFilter, QueryOrder, QuerySelect};

use super::lock;
use super::plans::check_least;
use crate::domain::actor::Actor;
use crate::domain::calendar::{Timestamp, day_of};
use crate::domain::event::EventType;
use crate::domain::ids::new_id;
use crate::domain::messages::Complaint;
use crate::domain::money::{Currency, LEAST_CHARGE_WON};
use crate::domain::product::SUBSCRIPTION_KIND;
use crate::flows::{App, Error, Next, catalog};
use crate::steps::idempotency::Idempotency;
use crate::steps::subscriptions;
use crate::store::entities::price_change::{Entity, Model};
use crate::store::entities::price_change_member as member;
use crate::store::job::Job;
use crate::store::{Tx, queries, resources, sql};

const AT_A_TIME: u64 = 100;
/// For a subscriber whose terms cannot take the price yet.
const TRY_AGAIN_AFTER: TimeDelta = TimeDelta::days(1);

/// The running subscriptions of a plan, and those that are moving to it.
const SUBSCRIBERS: &str = "subscriptions
    WHERE status IN ('active', 'past_due', 'paused') AND ? IN (product ->> 'id', next_product ->> 'id')";

/// How many subscribers pay one price.
#[derive(FromQueryResult, serde::Serialize, utoipa::ToSchema)]
pub(crate) struct PriceGroup {
    pub price: i64,
    pub subscribers: i64,
}

/// What the plan's subscribers pay now, lowest first.
pub(crate) async fn current_prices(app: &App, product_id: &str) -> Result<Vec<PriceGroup>, Error> {
    let groups = format!(
        "SELECT price, COUNT(*) AS subscribers FROM (
             SELECT CAST(CASE WHEN product ->> 'id' = ? THEN product ->> 'price' ELSE next_product ->> 'price' END AS BIGINT) AS price
             FROM {SUBSCRIBERS}
         ) AS prices GROUP BY price ORDER BY price"
    );
    Ok(sql::rows(app.store.reader(), &groups, [product_id; 2].map(Into::into)).await?)
}

/// Gives the change as JSON, which is also what a repeat of the request gets.
pub(crate) async fn create(
    app: &App,
    actor: &Actor,
    request: &Idempotency,
    product_id: &str,
    price: i64,
    from: Timestamp,
) -> Result<String, Error> {
    let mut tx = app.store.begin(actor).await?;
    if let Some(answer) = app.replay(&tx, request).await? {
        return Ok(answer);
    }
    let plan = catalog::product(&tx, product_id).await?;
    if plan.kind != SUBSCRIPTION_KIND {
        return Err(Error::invalid("product_id", "must be a subscription"));
    }
    if plan.currency == Currency::KRW && price < LEAST_CHARGE_WON {
        return Err(Error::invalid(
            "price",
            format!("must be at least {LEAST_CHARGE_WON} won"),
        ));
    }
    if day_of(from) < day_of(tx.now) || from > tx.now + TimeDelta::days(366) {
        return Err(Error::invalid("from", Complaint::NotWithinAYear));
    }
    tx.lock_named(&format!("price of {product_id}")).await?;
    let replace = "UPDATE price_changes SET replaced = TRUE WHERE product_id = ? AND NOT replaced";
    sql::run(tx.db(), replace, [product_id.into()]).await?;
    let change = Model {
        id: new_id("pc"),
        product_id: plan.id,
        price,
        applies_from: from,
        takes_more: tx.now < from,
        replaced: false,
        created_at: tx.now,
        created_by: tx.by(),
    };
    tx.insert([change.clone()]).await?;
    add_members(&tx, &change).await?;
    tx.enqueue_now(Job::PriceChange {
        id: change.id.clone(),
    });
    app.commit_with_answer(tx, request, resources::PriceChange::from(&change))
        .await
}

pub(crate) async fn find(app: &App, id: &str) -> Result<Model, Error> {
    let found = Entity::find_by_id(id).one(app.store.reader()).await?;
    found.ok_or(Error::NotFound("price change"))
}

/// The job.
pub(crate) async fn spread(app: &App, id: &str) -> Result<Next, Error> {
    let (change, now) = (find(app, id).await?, app.store.now());
    if change.replaced {
        return Ok(Next::Done);
    }
    if change.takes_more && change.applies_from <= now {
        let tx = app.store.begin(&Actor::System).await?;
        add_members(&tx, &change).await?;
        let close = "UPDATE price_changes SET takes_more = FALSE WHERE id = ?";
        sql::run(tx.db(), close, [id.into()]).await?;
        tx.commit().await?;
        return Ok(Next::At(now));
    }
    let waiting = member::Entity::find()
        .filter(member::Column::PriceChangeId.eq(id))
        .filter(member::Column::TryAt.is_not_null())
        .order_by_asc(member::Column::TryAt)
        .limit(AT_A_TIME);
    let waiting = waiting.all(app.store.reader()).await?;
    let first = waiting.first().and_then(|member| member.try_at);
    for member in waiting
        .into_iter()
        .filter(|member| member.try_at <= Some(now))
    {
        apply(app, &change, member).await?;
    }
    let last_call = change.takes_more.then_some(change.applies_from);
    Ok(first
        .into_iter()
        .chain(last_call)
        .min()
        .map_or(Next::Done, Next::At))
}

async fn add_members(tx: &Tx, change: &Model) -> Result<(), Error> {
    let add = format!(
        "INSERT INTO price_change_members (price_change_id, subscription_id, try_at)
         SELECT ?, id, ? FROM {SUBSCRIBERS} AND created_at <= ? ON CONFLICT DO NOTHING"
    );
    let joined_by = change.applies_from.max(change.created_at);
    let values = [
        (&change.id).into(),
        tx.now.into(),
        (&change.product_id).into(),
        joined_by.into(),
    ];
    Ok(sql::run(tx.db(), &add, values).await?)
}

/// One who cannot take the price yet, or whom another system bills, is tried again until that is settled.
async fn apply(app: &App, change: &Model, mut member: member::Model) -> Result<(), Error> {
    let (mut tx, mut subscription) = lock(app, &Actor::System, &member.subscription_id).await?;
    // A later change may have reached this subscriber since the job began.
    let latest = Entity::find_by_id(&change.id).one(tx.db()).await?;
    let is_for_it = latest.is_some_and(|latest| !latest.replaced)
        && !subscription.status.has_ended()
        && subscription
            .products()
            .any(|plan| plan.id == change.product_id);
    let card = queries::payment_method(tx.db(), &subscription.payment_method_id).await?;
    let repriced = (subscription.renewal())
        .at_plans_price(&change.product_id, change.price, change.applies_from)
        .filter(|(_, terms)| check_least(app, &subscription, &card, terms, "price").is_ok());
    let repriced = repriced.filter(|_| !subscription.billed_externally);
    let must_wait = repriced.is_none();
    member.try_at = (is_for_it && must_wait).then(|| tx.now + TRY_AGAIN_AFTER);
    tx.update(&member).await?;
    if let Some((cause, terms)) =
        repriced.filter(|(_, terms)| is_for_it && *terms != subscription.terms())
    {
        subscriptions::change_terms(&tx, &mut subscription, cause, terms).await?;
        subscriptions::save_change(
            &mut tx,
            &mut subscription,
            EventType::SubscriptionUpdated,
            None,
        )
        .await?;
    }
    Ok(tx.commit().await?)
}
