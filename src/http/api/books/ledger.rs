use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Json;
use axum::response::{IntoResponse, Response};
use chrono::{DateTime, Utc};

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait, Select};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::domain::calendar::{day_of, whole_day};
use crate::domain::ledger::PostingKind;
use crate::flows::{App, Error};
use crate::http::api::list::{Format, Limit, List};
use crate::http::auth::{Finance, Key};
use crate::http::extract::Params;
use crate::http::fields::day;
use crate::http::problem::Problem;
use crate::http::{State, downloads};

use crate::store::entities::ledger_entry::{Column, Entity, Model};
use crate::store::ledger::{self, Balance};

const ENTRY_COLUMNS: &[&str] = &[
    "id",
    "day",
    "posted_at",
    "posting_id",
    "kind",
    "account",
    "currency",
    "amount",
    "payment_id",
    "refund_id",
    "reference",
    "recorded_at",
];

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct AsOf {
    /// As at the end of this day in Seoul. By default, now.
    day: Option<String>,
    #[serde(default)]
    #[param(inline)]
    format: Format,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct EntryQuery {
    account: Option<String>,
    /// The first day, in Seoul.
    from: Option<String>,
    /// The last day.
    to: Option<String>,
    /// The last page's `next_cursor`.
    after: Option<String>,
    /// 1 to 500; 100 by default. A CSV has them all.
    #[param(value_type = Option<u16>)]
    limit: Option<String>,
    #[serde(default)]
    #[param(inline)]
    format: Format,
}

/// One line of a posting. Debits are positive, and credits negative.
#[derive(Serialize, ToSchema)]
pub(super) struct LedgerEntry {
    id: i64,
    /// In Seoul.
    day: String,
    posted_at: DateTime<Utc>,
    posting_id: String,
    kind: PostingKind,
    account: String,
    currency: String,
    amount: i64,
    payment_id: Option<String>,
    refund_id: Option<String>,
    /// A statement's id, a deposit's source and day, or what you gave.
    reference: Option<String>,
    /// Set if it was written on a later day than it is booked on.
    recorded_at: Option<DateTime<Utc>>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct TrialBalanceRow {
    /// An account, or `total` after each currency's.
    account: String,
    currency: String,
    debit: i64,
    credit: i64,
}

impl From<Model> for LedgerEntry {
    fn from(row: Model) -> Self {
        Self {
            id: row.id,
            day: day_of(row.posted_at).to_string(),
            posted_at: row.posted_at,
            posting_id: row.posting_id,
            kind: row.kind,
            account: row.account,
            currency: row.currency.into(),
            amount: row.amount,
            payment_id: row.payment_id,
            refund_id: row.refund_id,
            reference: row.reference,
            recorded_at: row.recorded_at,
        }
    }
}

async fn balances(app: &App, query: &AsOf) -> Result<Vec<Balance>, Error> {
    let last_day = query
        .day
        .as_deref()
        .map(|text| day("day", text))
        .transpose()?;
    Ok(ledger::balances(
        app.store.reader(),
        whole_day(last_day.unwrap_or(day_of(app.store.now()))).end,
    )
    .await?)
}

fn answer<T: Serialize>(format: Format, columns: &[&str], rows: Vec<T>) -> Response {
    match format {
        Format::Csv => downloads::table("balances", columns, &rows),
        Format::Json => Json(List::whole(rows)).into_response(),
    }
}

/// List the accounts' balances
#[utoipa::path(get, path = "/v1/ledger/balances", tag = "books", security(("api_key" = ["finance"])), params(AsOf),
    responses((status = 200, description = "Every account", content((List<Balance> = "application/json"), (String = "text/csv")))))]
pub(super) async fn list_balances(
    app: State,
    _: Key<Finance>,
    Params(query): Params<AsOf>,
) -> Result<Response, Problem> {
    Ok(answer(
        query.format,
        &["account", "currency", "balance"],
        balances(&app, &query).await?,
    ))
}

/// Get the trial balance
#[utoipa::path(get, path = "/v1/ledger/trial-balance", tag = "books", security(("api_key" = ["finance"])), params(AsOf),
    responses((status = 200, description = "Every account, and the totals", content((List<TrialBalanceRow> = "application/json"), (String = "text/csv")))))]
pub(super) async fn get_trial_balance(
    app: State,
    _: Key<Finance>,
    Params(query): Params<AsOf>,
) -> Result<Response, Problem> {
    let mut by_currency = BTreeMap::<_, Vec<_>>::new();
    for Balance {
        account,
        currency,
        balance,
    } in balances(&app, &query).await?
    {
        let currency = currency.to_string();
        by_currency
            .entry(currency.clone())
            .or_default()
            .push(TrialBalanceRow {
                account,
                currency,
                debit: balance.max(0),
                credit: -balance.min(0),
            });
    }
    let with_total = |(currency, rows): (String, Vec<TrialBalanceRow>)| {
        let (debit, credit) = rows.iter().fold((0, 0), |(debit, credit), row| {
            (debit + row.debit, credit + row.credit)
        });
        rows.into_iter().chain([TrialBalanceRow {
            account: "total".to_owned(),
            currency,
            debit,
            credit,
        }])
    };
    Ok(answer(
        query.format,
        &["account", "currency", "debit", "credit"],
        by_currency.into_iter().flat_map(with_total).collect(),
    ))
}

/// List the ledger's entries
#[utoipa::path(get, path = "/v1/ledger/entries", tag = "books", security(("api_key" = ["finance"])), params(EntryQuery),
    responses((status = 200, description = "Oldest first", content((List<LedgerEntry> = "application/json"), (String = "text/csv")))))]
pub(super) async fn list_ledger_entries(
    app: State,
    _: Key<Finance>,
    Params(query): Params<EntryQuery>,
) -> Result<Response, Problem> {
    let edge = |field, text: &Option<String>| {
        text.as_deref()
            .map(|text| day(field, text).map(whole_day))
            .transpose()
    };
    let after = query
        .after
        .as_deref()
        .map_or(Ok(0), str::parse)
        .map_err(|_| Error::invalid("after", "is not an entry's id"))?;
    let wanted = Entity::find()
        .apply_if(query.account, |all, account| {
            all.filter(Column::Account.eq(account))
        })
        .apply_if(edge("from", &query.from)?, |all, first| {
            all.filter(Column::PostedAt.gte(first.start))
        })
        .apply_if(edge("to", &query.to)?, |all, last| {
            all.filter(Column::PostedAt.lt(last.end))
        });
    if query.format == Format::Json {
        let limit = Limit::new(query.limit.as_deref())?;
        let rows = page(&app, wanted, after, limit.rows()).await?;
        return Ok(limit
            .page(Some(rows), |row| row.id.to_string())?
            .render(|row| row)
            .into_response());
    }
    Ok(downloads::long_table(
        "entries",
        ENTRY_COLUMNS,
        after,
        move |after| {
            let (app, wanted) = (Arc::clone(&app), wanted.clone());
            async move {
                let rows = page(&app, wanted, after, downloads::PAGE).await?;
                Ok(rows.last().map(|last| last.id).map(|next| (rows, next)))
            }
        },
    ))
}

async fn page(
    app: &App,
    wanted: Select<Entity>,
    after: i64,
    limit: u64,
) -> Result<Vec<LedgerEntry>, Error> {
    let rows = wanted
        .filter(Column::Id.gt(after))
        .order_by_asc(Column::Id)
        .limit(limit)
        .all(app.store.reader())
        .await?;
    Ok(rows.into_iter().map(LedgerEntry::from).collect())
}
