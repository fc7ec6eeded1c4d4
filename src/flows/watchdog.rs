//! Looks for trouble that no job or request would ever meet.

use chrono::TimeDelta;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect};

use super::{App, Error, books};
use crate::domain::actor::Actor;
use crate::domain::incident::IncidentCause;
use crate::domain::messages::{Incident, Resolution};
use crate::steps::incidents;
use crate::store::entities::{incident, job};
use crate::store::job::Lane;

/// Another process may still have the lane, as during a deploy.
const STRANDED_AFTER: TimeDelta = TimeDelta::hours(1);

/// What is cheap enough to do every second.
pub(crate) async fn check_database(app: &App) -> Result<(), Error> {
    app.store.notice_newer_schema().await?;
    app.store.last_possible_restore().await?;
    for (table, id) in app.store.unreadable.take() {
        let incident = Incident::RowUnreadable {
            table: table.to_owned(),
            id: id.clone(),
        };
        if app.report(&id, incident).await.is_err() {
            app.store.unreadable.add(table, id);
        }
    }
    Ok(())
}

pub(crate) async fn check_work(app: &App) -> Result<(), Error> {
    books::closing::reopen_days_to_come(app).await?;
    report_stranded_jobs(app).await
}

async fn report_stranded_jobs(app: &App) -> Result<(), Error> {
    let (db, ours) = (
        app.store.reader(),
        app.store.lanes.iter().map(Lane::name).collect::<Vec<_>>(),
    );
    let stranded = job::Entity::find()
        .select_only()
        .column(job::Column::Lane)
        .column_as(job::Column::Lane.count(), "count")
        .filter(job::Column::Lane.is_not_in(&ours))
        .filter(job::Column::RunAt.lt(app.store.now() - STRANDED_AFTER))
        .group_by(job::Column::Lane);
    for (lane, count) in stranded.into_tuple::<(String, i64)>().all(db).await? {
        app.report(&lane, Incident::JobsStranded { count }).await?;
    }
    let served_again = incident::Entity::find()
        .filter(incident::Column::Cause.eq(IncidentCause::JobsStranded))
        .filter(incident::Column::Subject.is_in(&ours))
        .filter(incident::Column::ResolvedAt.is_null());
    for incident in served_again.all(db).await? {
        let tx = app.store.begin(&Actor::System).await?;
        incidents::resolve(
            &tx,
            &[incident.cause],
            &incident.subject,
            &Resolution::JobRan,
        )
        .await?;
        tx.commit().await?;
    }
    Ok(())
}
