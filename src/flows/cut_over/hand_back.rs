//! The way back: stops our billing, so that another system can take it over.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait};

use super::{Batch, Moved, activate, billed};
use crate::domain::access::SubscriptionStatus;
use crate::domain::actor::Actor;
use crate::domain::event::EventType;
use crate::domain::messages::Note;
use crate::domain::order::OrderStatus;
use crate::flows::subscriptions::{lock, save, schedule};
use crate::flows::{App, Error, Progress};
use crate::store::entities::order;
use crate::store::entities::subscription::{Column, Entity, Model};
use crate::store::marks;
use sea_orm::sea_query::Expr;

/// Those that are `left` have a charge that could not be withdrawn yet.
pub(crate) async fn pause(
    app: &App,
    batch: &Batch,
    progress: &dyn Progress,
) -> Result<Moved, Error> {
    batch.check(app).await?;
    let (db, mut moved) = (app.store.reader(), Moved::default());
    let is_begun = Expr::cust(format!(
        "customer_id IN (SELECT id FROM marks WHERE mark = '{}')",
        marks::ACTIVATING
    ));
    let begun = billed(true, &batch.customers)
        .filter(is_begun)
        .all(db)
        .await?;
    let mut tx = app.store.begin(&Actor::CommandLine).await?;
    activate::forget_begun(&mut tx, &begun).await?;
    // No export has those that have failed, so a restart could not know what the other system has sold.
    let failed =
        billed(false, &batch.customers).filter(Column::Status.eq(SubscriptionStatus::Failed));
    let stop = Entity::update_many()
        .col_expr(Column::BillingStopped, Expr::value(true))
        .filter(Column::Id.in_subquery(failed.select_only().column(Column::Id).into_query()));
    stop.exec(tx.db()).await?;
    tx.commit().await?;

    let ours = billed(false, &batch.customers)
        .filter(Column::Status.is_in(SubscriptionStatus::running()))
        .order_by_asc(Column::CustomerId)
        .all(db)
        .await?;
    let customers = ours
        .chunk_by(|one, next| one.customer_id == next.customer_id)
        .take(batch.limit.unwrap_or(usize::MAX));
    let chosen: Vec<_> = customers.flatten().collect();
    progress.begin("pausing", chosen.len().try_into().unwrap_or(0));
    for Model { id, .. } in chosen {
        let (mut tx, subscription) = lock(app, &Actor::CommandLine, id).await?;
        tx.note_about(
            Some(&subscription.customer_id),
            None,
            &Note::BillingPaused { id: id.clone() },
        );
        save(
            tx,
            &subscription,
            Model {
                billed_externally: true,
                ..subscription.clone()
            },
            EventType::SubscriptionUpdated,
        )
        .await?;
        moved.done += 1;
        progress.step();
    }

    // Also those that an interrupted run has left.
    let paused = billed(true, &batch.customers)
        .select_only()
        .column(Column::Id);
    let open = order::Entity::find()
        .filter(order::Column::Status.is_in(OrderStatus::open()))
        .filter(order::Column::SubscriptionId.in_subquery(paused.into_query()))
        .all(db)
        .await?;
    progress.begin("revoking", open.len().try_into().unwrap_or(0));
    for order in open {
        if let Some(api) = order.gateway.filter(|_| order.withdrawn) {
            schedule::align(app, &order.id, api).await?;
        }
        if app.order(&order.id).await?.status.is_open() {
            moved.left += 1;
            progress.say(format!(
                "{}: the charge {} is under way. Run this again \
                 once it has ended, and export only then",
                order.customer_id, order.id
            ));
        }
        progress.step();
    }
    Ok(moved)
}
