use axum::Json;
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::FormatQuery;
use crate::domain::money::MAX_AMOUNT;
use crate::domain::withholding::WithheldTax;
use crate::flows::settlement::withholding::{self, TaxPayment, WithheldFrom, Withholding};
use crate::http::api::list::Format;
use crate::http::auth::{Finance, Key};
use crate::http::extract::{Body, Ids, Params};
use crate::http::problem::Problem;
use crate::http::{Answer, State, downloads, fields};

/// What was withheld from the transfers of one month, in won.
#[derive(Serialize, ToSchema)]
pub(super) struct MonthlyWithholding {
    month: String,
    /// The 10th of the next month, or the next business day.
    due_on: String,
    income_tax: i64,
    local_tax: i64,
    /// What has not been recorded as paid.
    income_tax_owed: i64,
    local_tax_owed: i64,
    sellers: Vec<WithheldFrom>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct TaxPaymentInput {
    tax: WithheldTax,
    amount: i64,
    /// The payment's number at Hometax or Wetax.
    reference: String,
    /// In Seoul. Today by default.
    paid_on: Option<String>,
}

impl From<Withholding> for MonthlyWithholding {
    fn from(month: Withholding) -> Self {
        Self {
            month: month.month.to_string(),
            due_on: month.due_on.to_string(),
            income_tax: month.withheld(WithheldTax::Income),
            local_tax: month.withheld(WithheldTax::Local),
            income_tax_owed: month.owed(WithheldTax::Income),
            local_tax_owed: month.owed(WithheldTax::Local),
            sellers: month.sellers,
        }
    }
}

/// Get a month's withholding
///
/// Its CSV is for the filing, and has Korean headings.
#[utoipa::path(get, path = "/v1/withholding/{month}", tag = "books", security(("api_key" = ["finance"])),
    params(("month" = String, Path, description = "Of the transfers, such as 2027-01"), FormatQuery),
    responses((status = 200, description = "By freelancer", content((MonthlyWithholding = "application/json"), (String = "text/csv")))))]
pub(super) async fn get_withholding(
    app: State,
    _: Key<Finance>,
    Ids(month): Ids<String>,
    Params(query): Params<FormatQuery>,
) -> Result<Response, Problem> {
    let withholding = Withholding::of(app.store.reader(), fields::month(&month)?).await?;
    Ok(match query.format {
        Format::Json => Json(MonthlyWithholding::from(withholding)).into_response(),
        Format::Csv => downloads::csv(
            &format!("withholding-{}", withholding.month),
            withholding.file(),
        ),
    })
}

/// Record that withheld tax was paid
///
/// Safe to repeat.
#[utoipa::path(post, path = "/v1/withholding/{month}/payments", tag = "books", security(("api_key" = ["finance"])),
    params(("month" = String, Path, description = "In which it was withheld")), request_body = TaxPaymentInput,
    responses((status = 200, description = "The month's withholding", body = MonthlyWithholding)))]
pub(super) async fn record_tax_payment(
    app: State,
    key: Key<Finance>,
    Ids(month): Ids<String>,
    Body(input): Body<TaxPaymentInput>,
) -> Answer<MonthlyWithholding> {
    let month = fields::month(&month)?;
    fields::line("reference", &input.reference, 255)?;
    let paid = TaxPayment {
        tax: input.tax,
        amount: fields::within("amount", input.amount, 1..=MAX_AMOUNT)?,
        paid_on: fields::optional_day("paid_on", input.paid_on.as_deref())?,
        reference: input.reference,
    };
    withholding::record_payment(&app, &key.actor, month, paid).await?;
    Ok(Json(
        Withholding::of(app.store.reader(), month).await?.into(),
    ))
}
