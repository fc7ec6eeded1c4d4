use axum::Json;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::flows::settlement::held;
use crate::flows::support::Case;
use crate::http::auth::{Finance, Key};
use crate::http::extract::{Body, Ids, OrderPath};
use crate::http::problem::Problem;
use crate::http::{Answer, State, fields};
use crate::store::resources::{HeldReason, Statement};

#[derive(Serialize, ToSchema)]
pub(super) struct SellerBalance {
    seller_id: String,
    /// In won: the `statements` before their tax, and what is `held`.
    balance: i64,
    /// Those that are not paid yet, oldest first.
    statements: Vec<Statement>,
    /// What is on no statement, before any fee.
    held: Vec<HeldAmount>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct HeldAmount {
    /// Negative for what will be deducted.
    amount: i64,
    currency: String,
    #[serde(flatten)]
    why: HeldReason,
    /// For one that needs a person.
    order_id: Option<String>,
    /// For one that only waits: when its statement is due.
    due_on: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SaleRelease {
    reason: String,
}

/// Get all that a seller is owed
#[utoipa::path(get, path = "/v1/sellers/{id}/balance", tag = "books", security(("api_key" = ["finance"])), params(("id" = String, Path)),
    responses((status = 200, description = "The balance, and where it stands", body = SellerBalance)))]
pub(super) async fn get_seller_balance(
    app: State,
    _: Key<Finance>,
    Ids(id): Ids<String>,
) -> Answer<SellerBalance> {
    let owed = held::owed_to(&app, &id).await?;
    let shown = |held: held::Held| HeldAmount {
        amount: held.amount.minor(),
        currency: held.amount.currency().into(),
        why: held.reason.into(),
        order_id: held.order_id,
        due_on: held.due_on.map(|day| day.to_string()),
    };
    Ok(Json(SellerBalance {
        seller_id: id,
        balance: owed.balance,
        statements: owed
            .statements
            .into_iter()
            .map(|(row, held)| Statement::new(row, held))
            .collect(),
        held: owed.held.into_iter().map(shown).collect(),
    }))
}

/// Release a sale to its seller
///
/// For one that its gateway does not confirm, and whose money you have seen yourself. It goes on the next
/// statement. 409 `order_not_paid`, or `statement_not_payable` while its discrepancy is open.
#[utoipa::path(post, path = "/v1/orders/{id}/release", tag = "books", security(("api_key" = ["finance"])),
    params(("id" = String, Path)), request_body = SaleRelease, responses((status = 204, description = "It is released")))]
pub(super) async fn release_sale(
    app: State,
    key: Key<Finance>,
    OrderPath(id): OrderPath,
    Body(body): Body<SaleRelease>,
) -> Result<StatusCode, Problem> {
    fields::line("reason", &body.reason, 500)?;
    held::release(
        &app,
        &Case {
            actor: &key.actor,
            reason: &body.reason,
        },
        &id,
    )
    .await?;
    Ok(StatusCode::NO_CONTENT)
}
