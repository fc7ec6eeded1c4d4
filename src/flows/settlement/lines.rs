//! The entries of a seller's account, as the lines of a statement. Each is on one statement, or waits for one.

use sea_orm::{ConnectionTrait, FromQueryResult};
use serde::Serialize;
use utoipa::ToSchema;

use crate::domain::calendar::Timestamp;
use crate::domain::ledger::{Account, PostingKind};
use crate::domain::payment::GatewayApi;
use crate::domain::seller::Freelancers;
use crate::domain::statement::HeldBecause;
use crate::flows::Error;
use crate::store::Tx;
use crate::store::entities::statement;
use crate::store::sql::{self, repeated};

const LINES_AN_INSERT: usize = 1_000;

/// A sale, a refund, or the reversal of a sale.
#[derive(FromQueryResult, Serialize, ToSchema)]
pub(crate) struct StatementLine {
    pub order_id: String,
    /// The name of the seller's first product in the order.
    pub product: Option<String>,
    pub kind: PostingKind,
    /// What it adds to the seller's due.
    pub amount: i64,
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
}

/// One that is on no statement yet.
#[derive(FromQueryResult)]
pub(super) struct Unsettled {
    id: i64,
    pub order_id: String,
    pub kind: PostingKind,
    pub amount: i64,
    /// What the earlier lines of its payment come to.
    pub earlier: i64,
    pub at: Timestamp,
    pub gateway: GatewayApi,
    pub freelancers: Option<Freelancers>,
    pub paid_at: Timestamp,
    pub booked_at: Timestamp,
    is_reconciled: bool,
    is_in_doubt: bool,
    was_in_doubt: bool,
    sale_is_settled: bool,
}

impl Unsettled {
    /// A sale waits until it is reconciled and in no doubt. What takes one back is deducted as soon as
    /// that sale has been settled, whatever has become of it since.
    pub(super) const fn held(&self) -> Option<HeldBecause> {
        match self {
            Self {
                amount: ..0,
                sale_is_settled: true,
                ..
            } => None,
            Self {
                is_in_doubt: true, ..
            } => Some(HeldBecause::Discrepancy),
            Self {
                is_reconciled: true,
                ..
            } => None,
            Self {
                was_in_doubt: true, ..
            } => Some(HeldBecause::Unconfirmed),
            _ => Some(HeldBecause::Unreconciled),
        }
    }
}

const DISCREPANCY: &str =
    "SELECT 1 FROM incidents n WHERE n.order_id = p.order_id AND n.cause = 'discrepancy'";
/// Of the statement `?`.
const SETTLED: &str = "FROM statement_lines l JOIN ledger_entries e ON e.id = l.entry_id JOIN payments p ON p.id = e.payment_id WHERE l.statement_id = ?";

pub(crate) async fn of_statement(
    db: &impl ConnectionTrait,
    statement: &statement::Model,
) -> Result<Vec<StatementLine>, Error> {
    let sql = format!(
        "SELECT p.order_id, e.kind, -e.amount AS amount, e.posted_at AS at,
            (SELECT i.product ->> 'name' FROM order_items i
             WHERE i.order_id = p.order_id AND i.product ->> 'seller_id' = ? ORDER BY i.position LIMIT 1) AS product
         {SETTLED} ORDER BY e.id"
    );
    Ok(sql::rows(
        db,
        &sql,
        [(&statement.seller_id).into(), (&statement.id).into()],
    )
    .await?)
}

/// Those that were booked before `until`, oldest first. SQLite takes a CROSS JOIN in the order that it is written.
pub(super) async fn unsettled(
    db: &impl ConnectionTrait,
    seller_id: &str,
    until: Timestamp,
) -> Result<Vec<Unsettled>, Error> {
    let sql = format!(
        "SELECT e.id, p.order_id, e.kind, -e.amount AS amount, e.posted_at AS at, p.gateway, p.freelancers, p.paid_at, p.created_at AS booked_at,
            (SELECT CAST(COALESCE(-SUM(s.amount), 0) AS BIGINT) FROM ledger_entries s
             WHERE s.payment_id = p.id AND s.account = e.account AND s.id < e.id) AS earlier,
            EXISTS (SELECT 1 FROM marks m WHERE m.id = p.id AND m.mark = 'reconciled') AS is_reconciled,
            EXISTS ({DISCREPANCY} AND n.resolved_at IS NULL) AS is_in_doubt,
            EXISTS ({DISCREPANCY}) AS was_in_doubt,
            (SELECT COUNT(*) FROM ledger_entries s JOIN statement_lines l ON l.entry_id = s.id
             WHERE s.payment_id = p.id AND s.account = e.account) > 0 AS sale_is_settled
         FROM unsettled_postings u CROSS JOIN ledger_entries e CROSS JOIN payments p
         WHERE u.account = ? AND e.payment_id = u.payment_id AND e.posting_id = u.posting_id AND e.account = u.account
           AND p.id = u.payment_id AND e.posted_at < ?
         ORDER BY e.posted_at, e.id"
    );
    let account = Account::Seller(seller_id.to_owned()).to_string();
    Ok(sql::rows(db, &sql, [account.into(), until.into()]).await?)
}

pub(super) async fn put_on(
    tx: &Tx,
    statement: &statement::Model,
    lines: &[Unsettled],
) -> Result<(), Error> {
    for lines in lines.chunks(LINES_AN_INSERT) {
        let sql = format!(
            "INSERT INTO statement_lines (entry_id, statement_id) VALUES {}",
            repeated("(?, ?)", lines.len())
        );
        let values = lines
            .iter()
            .flat_map(|line| [line.id.into(), (&statement.id).into()]);
        sql::run(tx.db(), &sql, values).await?;
    }
    let settled = format!(
        "DELETE FROM unsettled_postings WHERE account = ? AND posting_id IN (SELECT e.posting_id {SETTLED})"
    );
    let account = Account::Seller(statement.seller_id.clone()).to_string();
    Ok(sql::run(tx.db(), &settled, [account.into(), (&statement.id).into()]).await?)
}

/// Whether reconciliation has cast doubt on one of the statement's sales since it was drawn up.
pub(super) async fn is_in_doubt(
    db: &impl ConnectionTrait,
    statement_id: &str,
) -> Result<bool, Error> {
    let sql = "SELECT COUNT(*) FROM incidents n CROSS JOIN payments p CROSS JOIN ledger_entries e CROSS JOIN statement_lines l
        WHERE n.cause = 'discrepancy' AND n.resolved_at IS NULL AND p.order_id = n.order_id
          AND e.payment_id = p.id AND e.kind = 'sale' AND l.entry_id = e.id AND l.statement_id = ?";
    Ok(sql::sum(db, sql, [statement_id.into()]).await? > 0)
}
