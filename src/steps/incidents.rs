//! Incidents, and the alerts that tell operators of them.

use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use crate::domain::ids::{OrderId, new_id};
use crate::domain::incident::IncidentCause;
use crate::domain::messages;
use crate::domain::messages::{Alert, Incident, Note, Resolution};
use crate::store::entities::incident::{Column, Entity, Model};
use crate::store::job::Job;
use crate::store::{StoreError, Tx};

/// Sends `alert` to Slack once this transaction has committed, with a link to the order's story or
/// else to the incidents.
pub(crate) fn alert(tx: &mut Tx, alert: &Alert, order_id: Option<&OrderId>) {
    let page = order_id.map_or_else(|| "incidents".to_owned(), |id| format!("orders/{id}"));
    let (text, data) = messages::stored(alert);
    tx.enqueue_now(Job::Alert {
        id: format!("{}:{}", alert.cause(), new_id("al")),
        text,
        data: Some(data),
        link: Some(format!("{}/{page}", tx.settings.console_url)),
    });
}

/// Opens an incident and alerts, unless one of its cause is open for `subject` already.
pub(crate) async fn open(
    tx: &mut Tx,
    subject: &str,
    order_id: Option<&OrderId>,
    incident: Incident,
) -> Result<(), StoreError> {
    let Some(id) = open_silently(tx, subject, order_id, &incident).await? else {
        return Ok(());
    };
    let (cause, action) = (incident.cause(), incident.cause().action());
    let message = match order_id.cloned() {
        Some(order_id) => Alert::OrderIncident {
            id,
            cause,
            code: cause.to_string(),
            order_id,
            incident,
            action,
        },
        None => Alert::OtherIncident {
            id,
            cause,
            code: cause.to_string(),
            subject: subject.to_owned(),
            incident,
            action,
        },
    };
    alert(tx, &message, order_id);
    Ok(())
}

/// Gives the incident's id if it is new.
pub(crate) async fn open_silently(
    tx: &mut Tx,
    subject: &str,
    order_id: Option<&OrderId>,
    incident: &Incident,
) -> Result<Option<String>, StoreError> {
    let cause = incident.cause();
    if cause.is_lasting() && was_ever_open(tx, cause, subject).await? {
        return Ok(None);
    }
    let (id, (summary, data)) = (new_id("inc"), messages::stored(incident));
    let row = Model {
        id: id.clone(),
        cause,
        subject: subject.to_owned(),
        order_id: order_id.cloned(),
        summary,
        summary_data: Some(data),
        opened_at: tx.now,
        resolved_at: None,
        resolved_by: None,
        resolution: None,
        resolution_data: None,
    };
    if !tx.insert_new(row).await? {
        return Ok(None);
    }
    if let Some(order_id) = order_id {
        tx.note(
            order_id,
            &Note::IncidentOpened {
                id: id.clone(),
                cause,
                incident: Box::new(incident.clone()),
            },
        );
    }
    Ok(Some(id))
}

pub(crate) async fn was_ever_open(
    tx: &Tx,
    cause: IncidentCause,
    subject: &str,
) -> Result<bool, StoreError> {
    let earlier = Entity::find()
        .filter(Column::Subject.eq(subject))
        .filter(Column::Cause.eq(cause));
    Ok(earlier.one(tx.db()).await?.is_some())
}

/// Resolves the open incidents of `subject` that have one of `causes`.
pub(crate) async fn resolve(
    tx: &Tx,
    causes: &[IncidentCause],
    subject: &str,
    resolution: &Resolution,
) -> Result<(), StoreError> {
    let (english, data) = messages::stored(resolution);
    Entity::update_many()
        .col_expr(Column::ResolvedAt, Expr::value(tx.now))
        .col_expr(Column::ResolvedBy, Expr::value(tx.by()))
        .col_expr(Column::Resolution, Expr::value(english))
        .col_expr(Column::ResolutionData, Expr::value(data))
        .filter(Column::Subject.eq(subject))
        .filter(Column::Cause.is_in(causes.iter().copied()))
        .filter(Column::ResolvedAt.is_null())
        .exec(tx.db())
        .await?;
    Ok(())
}
