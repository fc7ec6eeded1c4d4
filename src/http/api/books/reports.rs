use axum::Json;
use axum::response::{IntoResponse, Response};
use chrono::{DateTime, Utc};
use sea_orm::EntityTrait;
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::{IntoParams, ToSchema};

use super::{DocumentFormat, DocumentQuery};
use crate::domain::money::Currency;
use crate::flows::Error;
use crate::flows::books::report::{self, MonthlyReport};
use crate::flows::books::workbook;
use crate::http::api::list::{Limit, List, PageQuery};
use crate::http::auth::{Finance, Key};
use crate::http::extract::{Ids, Params};
use crate::http::problem::Problem;
use crate::http::{Answer, State, downloads, fields};
use crate::store::entities::reconciliation::{Column, Entity};
use crate::store::subscription_report::{self, SubscriptionReport};

const COLUMNS: &[&str] = &[
    "method",
    "currency",
    "taxable",
    "vat",
    "tax_free",
    "for_sellers",
    "undelivered",
    "sales",
    "refunds",
    "net",
];

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct CurrencyQuery {
    /// KRW by default.
    currency: Option<String>,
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
///
/// Its workbook is for the accountant.
#[utoipa::path(get, path = "/v1/reports/{month}", tag = "books", security(("api_key" = ["finance"])),
    params(("month" = String, Path, description = "In Seoul: 2027-01, or the quarter 2027-Q1, or the half-year 2027-H1"), DocumentQuery),
    responses((status = 200, description = "The report", content((MonthlyReport = "application/json"), (String = "text/csv"),
        (String = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet")))))]
pub(super) async fn get_monthly_report(
    app: State,
    _: Key<Finance>,
    Ids(month): Ids<String>,
    Params(query): Params<DocumentQuery>,
) -> Result<Response, Problem> {
    let months = fields::months(&month)?;
    let name = format!("books-{months}");
    if query.format == DocumentFormat::Xlsx {
        return Ok(downloads::workbook(
            &name,
            workbook::write(&app, months).await?,
        ));
    }
    let report = report::report(&app, months, app.store.now()).await?;
    if query.format == DocumentFormat::Json {
        return Ok(Json(report).into_response());
    }
    let undelivered = (report.undelivered.iter())
        .map(|row| json!({ "currency": row.currency, "undelivered": row.amount }));
    let rows: Vec<_> = (report.methods.iter().map(|row| json!(row)))
        .chain(undelivered)
        .collect();
    Ok(downloads::table(&name, COLUMNS, &rows))
}

/// Get a month's report on subscriptions
#[utoipa::path(get, path = "/v1/reports/{month}/subscriptions", tag = "books", security(("api_key" = ["finance"])),
    params(("month" = String, Path, description = "In Seoul: 2027-01, 2027-Q1 or 2027-H1"), CurrencyQuery),
    responses((status = 200, description = "The report", body = SubscriptionReport)))]
pub(super) async fn get_subscription_report(
    app: State,
    _: Key<Finance>,
    Ids(month): Ids<String>,
    Params(query): Params<CurrencyQuery>,
) -> Answer<SubscriptionReport> {
    let currency = query
        .currency
        .map_or(Ok(Currency::KRW), |code| code.parse());
    let currency =
        currency.map_err(|_| Error::invalid("currency", "must be a currency code, such as KRW"))?;
    Ok(Json(
        subscription_report::report(
            app.store.reader(),
            &fields::months(&month)?.span(),
            currency,
        )
        .await?,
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
