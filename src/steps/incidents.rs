//! Incidents, and the alerts that tell operators of them.

use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use crate::domain::ids::{OrderId, new_id};
use crate::domain::incident::IncidentCause;
use crate::domain::order::storable_words;
use crate::store::entities::incident::{Column, Entity, Model};
use crate::store::job::Job;
use crate::store::{StoreError, Tx};

/// Sends `text` to Slack once this transaction has committed, with a link to the order's story or
/// else to the incidents.
pub(crate) fn alert(tx: &mut Tx, text: &str, order_id: Option<&OrderId>) {
    let page = order_id.map_or_else(|| "incidents".to_owned(), |id| format!("orders/{id}"));
    let text = format!("{text}\n{}/{page}", tx.settings.console_url);
    tx.enqueue_now(Job::Alert {
        id: new_id("al"),
        text,
    });
}

/// Opens an incident and alerts, unless this one is open already.
pub(crate) async fn open(
    tx: &mut Tx,
    cause: IncidentCause,
    subject: &str,
    order_id: Option<&OrderId>,
    summary: &str,
) -> Result<(), StoreError> {
    let Some(incident) = open_silently(tx, cause, subject, order_id, summary).await? else {
        return Ok(());
    };
    let about = order_id.map_or_else(|| subject.to_owned(), |id| format!("order {id}"));
    let Model { id, summary, .. } = incident;
    alert(
        tx,
        &format!(
            "Needs a person: {cause}, {about}\n{summary}\nIncident {id}; action: {}",
            cause.action()
        ),
        order_id,
    );
    Ok(())
}

/// Gives the incident if it is new.
pub(crate) async fn open_silently(
    tx: &mut Tx,
    cause: IncidentCause,
    subject: &str,
    order_id: Option<&OrderId>,
    summary: &str,
) -> Result<Option<Model>, StoreError> {
    let earlier = Entity::find()
        .filter(Column::Subject.eq(subject))
        .filter(Column::Cause.eq(cause));
    if cause.is_lasting() && earlier.one(tx.db()).await?.is_some() {
        return Ok(None);
    }
    let incident = Model {
        id: new_id("inc"),
        cause,
        subject: subject.to_owned(),
        order_id: order_id.cloned(),
        summary: storable_words(summary),
        opened_at: tx.now,
        resolved_at: None,
        resolved_by: None,
        resolution: None,
    };
    if !tx.insert_new(incident.clone()).await? {
        return Ok(None);
    }
    if let Some(order_id) = order_id {
        tx.note(
            order_id,
            "incident",
            format!("{} ({cause}): {summary}", incident.id),
        );
    }
    Ok(Some(incident))
}

/// Resolves the open incidents of `subject` that have one of `causes`.
pub(crate) async fn resolve(
    tx: &Tx,
    causes: &[IncidentCause],
    subject: &str,
    resolution: &str,
) -> Result<(), StoreError> {
    Entity::update_many()
        .col_expr(Column::ResolvedAt, Expr::value(tx.now))
        .col_expr(Column::ResolvedBy, Expr::value(tx.by()))
        .col_expr(Column::Resolution, Expr::value(storable_words(resolution)))
        .filter(Column::Subject.eq(subject))
        .filter(Column::Cause.is_in(causes.iter().copied()))
        .filter(Column::ResolvedAt.is_null())
        .exec(tx.db())
        .await?;
    Ok(())
}
