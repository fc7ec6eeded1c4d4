//! The report on a month, a quarter or a half-year.

use serde::Serialize;
use utoipa::ToSchema;

use crate::domain::calendar::Timestamp;
use crate::domain::months::Months;
use crate::flows::{App, Error};
use crate::store::month_end::{self, LateRecord, Undelivered};
use crate::store::sales_report::{self, MethodTotals};

#[derive(Serialize, ToSchema)]
pub(crate) struct MonthlyReport {
    /// Each sale and refund counts in the month that it was booked.
    pub methods: Vec<MethodTotals>,
    /// What had been paid, at the end, for lessons that could still be taken.
    pub undelivered: Vec<Undelivered>,
    /// What happened in these months and was recorded after them. It is not in the figures above.
    pub recorded_later: Vec<LateRecord>,
    /// What was recorded in them about earlier ones. Its sales and lessons are in the figures above.
    pub about_earlier_months: Vec<LateRecord>,
}

/// As it stands at `now`.
pub(crate) async fn report(
    app: &App,
    months: Months,
    now: Timestamp,
) -> Result<MonthlyReport, Error> {
    let (db, whole) = (app.store.reader(), months.span());
    let span = whole.start..whole.end.min(now);
    Ok(MonthlyReport {
        methods: sales_report::by_method(db, &span).await?,
        undelivered: month_end::undelivered(db, span.end).await?,
        recorded_later: month_end::late_records(db, span.clone(), whole.end..now).await?,
        about_earlier_months: month_end::late_records(db, Timestamp::UNIX_EPOCH..span.start, span)
            .await?,
    })
}
