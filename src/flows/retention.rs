//! The daily job behind `retention_days`.

use chrono::TimeDelta;

use super::{App, Error, Next, publish};
use crate::domain::calendar::{at_hour, day_of};

/// In Seoul, on the next day: after the night's renewals and reconciliation.
const HOUR: u32 = 24 + 4;

pub(crate) async fn delete_old_rows(app: &App) -> Result<Next, Error> {
    let (Some(days), now) = (app.config.retention_days, app.store.now()) else {
        return Ok(Next::Done);
    };
    let (before, handed_out) = (
        now - TimeDelta::days(days.into()),
        publish::slowest_cursor(app).await?,
    );
    let may_be_more = app.store.delete_old_rows(before, handed_out).await?;
    Ok(Next::At(if may_be_more {
        now
    } else {
        at_hour(day_of(now), HOUR)
    }))
}
