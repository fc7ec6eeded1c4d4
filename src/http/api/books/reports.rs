use axum::Json;
use axum::response::{IntoResponse, Response};
use chrono::{DateTime, Utc};
use sea_orm::EntityTrait;
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::{IntoParams, ToSchema};

use super::{Format, FormatQuery, day, table};
use crate::domain::calendar::{Timestamp, at_hour, months_after};
use crate::flows::Error;
use crate::http::api::list::{Limit, List};
use crate::http::auth::{Finance, Key};
use crate::http::extract::{Ids, Params};
use crate::http::problem::Problem;
use crate::http::{Answer, State};
use crate::store::entities::reconciliation::{Column, Entity};
use crate::store::ledger::{self, MethodTotals};
use crate::store::month_end::{self, LateRecord, Undelivered};

#[derive(Serialize, ToSchema)]
pub(super) struct MonthlyReport {
    /// Sales less refunds, each in the month that it was booked.
    methods: Vec<MethodTotals>,
    /// What had been paid, at the month's end, for lessons that could still be taken.
    undelivered: Vec<Undelivered>,
    /// What happened in this month and was recorded after it. It is not in the figures above.
    recorded_later: Vec<LateRecord>,
    /// What was recorded in this month about earlier ones. It is in the figures above.
    about_earlier_months: Vec<LateRecord>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct PageQuery {
    /// The last page's `next_cursor`.
    after: Option<String>,
    /// 1 to 500; 100 by default.
    #[param(value_type = Option<u16>)]
    limit: Option<String>,
}

/// One run. Its findings are incidents whose cause is `discrepancy`.
#[derive(Serialize, ToSchema)]
pub(super) struct Reconciliation {
    id: String,
    /// `gateways`, or a file's name.
    source: String,
    day: Option<String>,
    complete: bool,
    /// Why it is not complete.
    error: Option<String>,
    compared: i64,
    mended: i64,
    findings: i64,
    created_at: DateTime<Utc>,
}

/// Get a month's report
#[utoipa::path(get, path = "/v1/reports/{month}", tag = "books", security(("api_key" = ["finance"])),
    params(("month" = String, Path, description = "In Seoul, such as 2027-01"), FormatQuery),
    responses((status = 200, description = "The report", content((MonthlyReport = "application/json"), (String = "text/csv")))))]
pub(super) async fn get_monthly_report(
    app: State,
    _: Key<Finance>,
    Ids(month): Ids<String>,
    Params(query): Params<FormatQuery>,
) -> Result<Response, Problem> {
    let start = day("month", &format!("{month}-01"))
        .ok()
        .map(|first| at_hour(first, 0));
    let span = start
        .and_then(|start| Some(start..months_after(start, 1)?))
        .ok_or_else(|| Error::invalid("month", "must be a month such as 2027-01"))?;
    let db = app.store.reader();
    let report = MonthlyReport {
        methods: ledger::by_method(db, &span).await?,
        undelivered: month_end::undelivered(db, span.end.min(app.store.now())).await?,
        recorded_later: month_end::late_records(db, span.clone(), span.end..app.store.now())
            .await?,
        about_earlier_months: month_end::late_records(db, Timestamp::UNIX_EPOCH..span.start, span)
            .await?,
    };
    if query.format == Format::Json {
        return Ok(Json(report).into_response());
    }
    let undelivered = report
        .undelivered
        .iter()
        .map(|row| json!({ "currency": row.currency, "undelivered": row.amount }));
    let rows: Vec<_> = report
        .methods
        .iter()
        .map(|row| json!(row))
        .chain(undelivered)
        .collect();
    Ok(table(
        &[
            "method",
            "currency",
            "taxable",
            "vat",
            "tax_free",
            "for_sellers",
            "undelivered",
        ],
        &rows,
    ))
}

/// List reconciliation runs
#[utoipa::path(get, path = "/v1/reconciliations", tag = "books", security(("api_key" = ["finance"])), params(PageQuery),
    responses((status = 200, description = "A page, newest first", body = List<Reconciliation>)))]
pub(super) async fn list_reconciliations(
    app: State,
    _: Key<Finance>,
    Params(query): Params<PageQuery>,
) -> Answer<List<Reconciliation>> {
    let limit = Limit::new(query.limit.as_deref())?;
    let by = [Column::CreatedAt, Column::Id];
    let page = limit
        .newest_first(&app, Entity::find(), by, query.after.as_deref(), |row| {
            row.id.clone()
        })
        .await?;
    Ok(page.render(|row| Reconciliation {
        id: row.id,
        source: row.source,
        day: row.day,
        complete: row.error.is_none(),
        error: row.error,
        compared: row.compared,
        mended: row.mended,
        findings: row.findings,
        created_at: row.created_at,
    }))
}
