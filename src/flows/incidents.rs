//! What an operator can do about an incident.

use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait};

use super::sync::sync;
use super::{App, Error, refunds};
use crate::domain::actor::Actor;
use crate::domain::ids::OrderId;
use crate::domain::incident::{IncidentAction, IncidentCause};
use crate::domain::messages::{Complaint, ErrorCode, Failure, Note, Resolution, StatusReason};
use crate::domain::payment::Decision;
use crate::steps::{LockedOrder, incidents, orders, partial_cancels, payments};
use crate::store::entities::{incident, job, order_item};
use crate::store::job::Lane;
use crate::store::{Tx, queries};
use sea_orm::QueryFilter;

pub(crate) async fn find(app: &App, id: &str) -> Result<incident::Model, Error> {
    incident::Entity::find_by_id(id)
        .one(app.store.reader())
        .await?
        .ok_or(Error::NotFound("incident"))
}

/// Runs the incident's action.
pub(crate) async fn retry(app: &App, actor: &Actor, id: &str) -> Result<(), Error> {
    let incident = find(app, id).await?;
    if incident.resolved_at.is_some() {
        return Ok(());
    }
    match (incident.cause.action(), &incident.order_id) {
        (IncidentAction::RetryRefund, _) => {
            refunds::stalled::retry(app, actor, &incident.subject, None).await
        }
        (IncidentAction::RetryJob, _) => {
            let Some(job) = app.store.find_job(&incident.subject).await? else {
                return Ok(());
            };
            let mut tx = app.store.begin(actor).await?;
            tx.enqueue_now(job);
            Ok(tx.commit().await?)
        }
        (IncidentAction::Sync | IncidentAction::RetryGrant, Some(order_id)) => {
            sync_now(app, actor, order_id).await
        }
        _ => Err(Error::Conflict(Failure::OnlyForReview)),
    }
}

/// Gives up on granting a held payment, and sends it back. Safe to repeat.
pub(crate) async fn refund_held(
    app: &App,
    actor: &Actor,
    id: &str,
    reason: &str,
) -> Result<(), Error> {
    let incident = find(app, id).await?;
    let order_id = incident
        .order_id
        .filter(|_| incident.cause == IncidentCause::PaymentHeld)
        .ok_or(Error::NotFound("held payment"))?;
    let (mut tx, mut locked) = app.lock(actor, &app.order(&order_id).await?).await?;
    let mut payment = locked.payment(&incident.subject)?;
    match payment.decision {
        Decision::Held => {}
        Decision::Rejected => return Ok(()),
        decision => {
            return Err(Error::Conflict(Failure::NotHeld { decision }));
        }
    }
    payments::reject(
        &mut tx,
        &mut locked,
        &mut payment,
        Failure::GrantFailed,
        StatusReason::GivenUp {
            reason: reason.to_owned(),
        },
    )
    .await?;
    crate::steps::refunds::return_the_rest(&mut tx, &mut locked, &payment).await?;
    orders::follow_refunds(&mut tx, &mut locked).await?;
    Ok(locked.commit(tx).await?)
}

/// Tries now, and not at their next turn, the events or notices that an incident is about.
pub(crate) async fn resend(app: &App, id: &str) -> Result<(), Error> {
    let incident = find(app, id).await?;
    let waiting = match incident.cause {
        IncidentCause::EventsUndelivered | IncidentCause::EndpointDown => {
            job::Column::Lane.eq(Lane::Endpoint(incident.subject).name())
        }
        IncidentCause::NoticesRefused => {
            Expr::cust("key IN (SELECT 'notice:' || id FROM notices WHERE status = 'unsent')")
        }
        _ => {
            return Err(Error::Conflict(Failure::NothingToResend));
        }
    };
    Ok(app.store.make_due(waiting).await?)
}

/// What a partial cancel at the gateway was for.
pub(crate) enum Assignment {
    Product(String),
    /// An amount for each of the order's items, in their order.
    Amounts(Vec<i64>),
}

/// Closes an incident that a person has reviewed.
pub(crate) async fn resolve(
    app: &App,
    actor: &Actor,
    id: &str,
    note: &str,
    assignment: Option<Assignment>,
) -> Result<(), Error> {
    let incident = find(app, id).await?;
    if incident.resolved_at.is_some() {
        return Ok(());
    }
    // Closing any other by hand would hide money that is still undecided.
    if incident.cause.action() != IncidentAction::Review {
        return Err(Error::Conflict(Failure::ResolvesItself));
    }
    let order = match incident
        .order_id
        .as_ref()
        .filter(|_| incident.cause == IncidentCause::PartialCancel)
    {
        Some(order_id) => Some(app.order(order_id).await?),
        None if assignment.is_some() => {
            return Err(Error::invalid("product_id", Complaint::NoCancelToAssign));
        }
        None => None,
    };
    let mut tx = app.store.begin(actor).await?;
    if incident.cause == IncidentCause::JobsStranded {
        let stranded = job::Column::Lane.eq(&incident.subject);
        let is_served = app
            .store
            .lanes
            .iter()
            .any(|lane| lane.name() == incident.subject);
        if !is_served {
            job::Entity::delete_many()
                .filter(stranded)
                .exec(tx.db())
                .await?;
        }
    }
    if let Some(order) = order {
        let mut locked = LockedOrder::lock(&tx, &order).await?;
        if incident::Entity::find_by_id(id)
            .one(tx.db())
            .await?
            .is_some_and(|now| now.resolved_at.is_some())
        {
            return Ok(());
        }
        assign(&mut tx, &mut locked, &incident.subject, assignment).await?;
        locked.save(&tx).await?;
    }
    incidents::resolve(
        &tx,
        &[incident.cause],
        &incident.subject,
        &Resolution::ByPerson {
            note: note.to_owned(),
        },
    )
    .await?;
    if let Some(order_id) = &incident.order_id {
        tx.note(
            order_id,
            &Note::IncidentResolved {
                id: id.to_owned(),
                note: note.to_owned(),
            },
        );
    }
    Ok(tx.commit().await?)
}

async fn assign(
    tx: &mut Tx,
    locked: &mut LockedOrder,
    refund_id: &str,
    assignment: Option<Assignment>,
) -> Result<(), Error> {
    let (refund, room) = (
        locked.refund(refund_id)?,
        partial_cancels::room(tx, locked).await?,
    );
    let is_in_doubt = room.iter().filter(|&&room| room > 0).count() > 1
        && locked.payment(&refund.payment_id)?.left() > 0;
    let (field, shares) = match assignment {
        None if is_in_doubt => {
            return Err(Error::invalid("product_id", Complaint::ItemOfCancelNeeded));
        }
        None => return Ok(()),
        Some(Assignment::Amounts(amounts)) => ("item_amounts", amounts),
        Some(Assignment::Product(id)) if locked.items.iter().all(|item| item.product.id != id) => {
            return Err(Error::unusable(
                ErrorCode::UnknownProduct,
                "product_id",
                Complaint::NotInOrder,
            ));
        }
        Some(Assignment::Product(id)) => {
            let share = |item: &order_item::Model| {
                if item.product.id == id {
                    refund.amount
                } else {
                    0
                }
            };
            ("product_id", locked.items.iter().map(share).collect())
        }
    };
    let fits = shares.len() == room.len()
        && shares
            .iter()
            .zip(&room)
            .all(|(share, &room)| (0..=room).contains(share));
    if !fits || shares.iter().sum::<i64>() != refund.amount {
        return Err(Error::invalid(
            field,
            Complaint::CancelDoesNotFit {
                amount: refund.total(),
            },
        ));
    }
    Ok(partial_cancels::assign(tx, locked, refund, shares).await?)
}

/// Asks every gateway that has had to do with the order.
pub(crate) async fn sync_now(app: &App, actor: &Actor, id: &OrderId) -> Result<(), Error> {
    let mut apis: Vec<_> = app.order(id).await?.gateway.into_iter().collect();
    apis.extend(
        queries::payments(app.store.reader(), id)
            .await?
            .iter()
            .map(|payment| payment.gateway),
    );
    apis.dedup();
    let mut tx = app.store.begin(actor).await?;
    tx.note(id, &Note::SyncRequested);
    tx.commit().await?;
    for api in apis {
        sync(app, id, api).await?;
    }
    Ok(())
}
