//! Statements are drawn from the seller's account in the ledger. Each entry is on one statement.

use chrono::NaiveDate;
use sea_orm::{ColumnTrait, EntityTrait, FromQueryResult, QueryFilter, QueryOrder};
use serde::Serialize;
use utoipa::ToSchema;

use super::begin;
use super::set_off;
use crate::domain::actor::Actor;
use crate::domain::calendar::{Timestamp, day_of, whole_day};
use crate::domain::ids::derived_id;
use crate::domain::ledger::{Account, Posting, PostingKind};
use crate::domain::statement::{StatementStatus, fee, priced_at};
use crate::flows::{App, Error};
use crate::store::entities::{seller, seller_terms, statement};
use crate::store::job::Job;
use crate::store::sql::{self, Id, repeated};
use crate::store::{StoreError, Tx};
use std::collections::BTreeMap;

const LINES_AN_INSERT: usize = 1_000;

/// A sale, a refund, or the reversal of a sale.
#[derive(FromQueryResult, Serialize, ToSchema)]
pub(crate) struct StatementLine {
    #[serde(skip)]
    id: i64,
    pub order_id: String,
    pub kind: PostingKind,
    /// What it adds to the seller's due.
    pub amount: i64,
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
    #[serde(skip)]
    paid_at: Timestamp,
    #[serde(skip)]
    booked_at: Timestamp,
}

const LINE: &str = "SELECT e.id, p.order_id, e.kind, -e.amount AS amount, e.posted_at AS at, p.paid_at, p.created_at AS booked_at";
/// Of the statement `?`.
const SETTLED: &str = "FROM statement_lines l JOIN ledger_entries e ON e.id = l.entry_id JOIN payments p ON p.id = e.payment_id WHERE l.statement_id = ?";
/// Of the account `?`. SQLite takes a CROSS JOIN in the order that it is written.
const UNSETTLED: &str = "FROM unsettled_postings u CROSS JOIN ledger_entries e CROSS JOIN payments p
    WHERE u.account = ? AND e.payment_id = u.payment_id AND e.posting_id = u.posting_id AND e.account = u.account AND p.id = u.payment_id";
const IN_DOUBT: &str = "EXISTS (SELECT 1 FROM incidents n WHERE n.order_id = p.order_id AND n.cause = 'discrepancy' AND n.resolved_at IS NULL)";

pub(crate) async fn lines(app: &App, statement_id: &str) -> Result<Vec<StatementLine>, Error> {
    Ok(sql::rows(
        app.store.reader(),
        &format!("{LINE} {SETTLED} ORDER BY e.id"),
        [statement_id.into()],
    )
    .await?)
}

/// Whether reconciliation has cast doubt on one of its sales since it was drawn up.
pub(super) async fn is_in_doubt(tx: &Tx, statement_id: &str) -> Result<bool, Error> {
    let sql = format!(
        "SELECT order_id AS id FROM ({LINE} {SETTLED} AND e.kind = 'sale' AND {IN_DOUBT}) AS doubted LIMIT 1"
    );
    Ok(!sql::rows::<Id>(tx.db(), &sql, [statement_id.into()])
        .await?
        .is_empty())
}

/// A sale waits until it is reconciled and in no doubt. What takes one back is deducted as soon as
/// that sale has been settled, whatever has become of it since.
pub(super) async fn create_statement(
    app: &App,
    actor: &Actor,
    seller: &seller::Model,
    through: NaiveDate,
) -> Result<Vec<statement::Model>, Error> {
    let mut tx = begin(app, actor).await?;
    let account = Account::Seller(seller.id.clone());
    let sql = format!(
        "{LINE} {UNSETTLED} AND e.posted_at < ? AND (
            (EXISTS (SELECT 1 FROM marks m WHERE m.id = p.id AND m.mark = 'reconciled') AND NOT {IN_DOUBT})
            OR (e.amount > 0 AND EXISTS (SELECT 1 FROM ledger_entries s JOIN statement_lines sl ON sl.entry_id = s.id
                                         WHERE s.payment_id = p.id AND s.account = e.account)))
         ORDER BY e.posted_at, e.id"
    );
    let unsettled: Vec<StatementLine> = sql::rows(
        tx.db(),
        &sql,
        [account.to_string().into(), whole_day(through).end.into()],
    )
    .await?;
    let theirs = statement::Entity::find().filter(statement::Column::SellerId.eq(&seller.id));
    let mut last = theirs
        .order_by_desc(statement::Column::Number)
        .one(tx.db())
        .await?;
    let terms = seller_terms::Entity::find().filter(seller_terms::Column::SellerId.eq(&seller.id));
    let terms = terms
        .order_by_asc(seller_terms::Column::Id)
        .all(tx.db())
        .await?;
    let mut made = Vec::new();
    for lines in unsettled.chunk_by(|one, next| day_of(one.at) == day_of(next.at)) {
        let statement = add_up(
            &tx,
            seller,
            &terms,
            carried(&tx, seller).await?,
            last.as_ref(),
            lines,
        );
        tx.insert([statement.clone()]).await?;
        for lines in lines.chunks(LINES_AN_INSERT) {
            let sql = format!(
                "INSERT INTO statement_lines (entry_id, statement_id) VALUES {}",
                repeated("(?, ?)", lines.len())
            );
            sql::run(
                tx.db(),
                &sql,
                lines
                    .iter()
                    .flat_map(|line| [line.id.into(), statement.id.as_str().into()]),
            )
            .await?;
        }
        let settled = format!(
            "DELETE FROM unsettled_postings WHERE account = ? AND posting_id IN (SELECT e.posting_id {SETTLED})"
        );
        sql::run(
            tx.db(),
            &settled,
            [account.to_string().into(), statement.id.as_str().into()],
        )
        .await?;
        tx.post_about(
            &Posting::commission(&account, statement.gateway_fee, statement.platform_fee),
            &statement.id,
        );
        made.push(last.insert(statement).clone());
    }
    tx.post_now().await?;
    set_off::apply(&mut tx, &seller.id).await?;
    for statement in &mut made {
        *statement = statement::Entity::find_by_id(&statement.id)
            .one(tx.db())
            .await?
            .ok_or(StoreError::Missing("statement"))?;
    }
    if seller.toss_seller_id.is_some() {
        let due = statement::Entity::find()
            .filter(statement::Column::SellerId.eq(&seller.id))
            .filter(statement::Column::Status.eq(StatementStatus::Due));
        for statement in due.all(tx.db()).await? {
            tx.enqueue_now(Job::Payout { id: statement.id });
        }
    }
    tx.commit().await?;
    Ok(made)
}

/// What the seller's statements so far leave for the next: what was set off, less any shortfall.
async fn carried(tx: &Tx, seller: &seller::Model) -> Result<i64, Error> {
    let sql = "SELECT SUM(set_off + CASE WHEN amount < 0 THEN amount ELSE 0 END - carried_in) FROM statements WHERE seller_id = ?";
    Ok(sql::sum(tx.db(), sql, [seller.id.as_str().into()]).await?)
}

/// The gateway's fee and the platform's, each sale at the `terms` of its time. Those are oldest first.
fn fees(terms: &[seller_terms::Model], lines: &[StatementLine]) -> (i64, i64) {
    let mut sales = BTreeMap::<_, i64>::new();
    for line in lines.iter().filter(|line| line.kind != PostingKind::Refund) {
        let at = priced_at(line.paid_at, line.booked_at);
        let in_force = terms.iter().rfind(|terms| terms.at <= at).or(terms.first());
        let rates = in_force.map_or((0, 0), |terms| {
            (terms.gateway_fee_bp, terms.platform_fee_bp)
        });
        *sales.entry(rates).or_default() += line.amount;
    }
    sales.into_iter().fold(
        (0, 0),
        |(gateway, platform), ((gateway_bp, platform_bp), sales)| {
            (
                gateway + fee(sales, gateway_bp),
                platform + fee(sales, platform_bp),
            )
        },
    )
}

fn add_up(
    tx: &Tx,
    seller: &seller::Model,
    terms: &[seller_terms::Model],
    carried_in: i64,
    last: Option<&statement::Model>,
    lines: &[StatementLine],
) -> statement::Model {
    let sum = |refunds| {
        lines
            .iter()
            .filter(|line| (line.kind == PostingKind::Refund) == refunds)
            .map(|line| line.amount)
            .sum::<i64>()
    };
    let (sales, refunds) = (sum(false), -sum(true));
    let (gateway_fee, platform_fee) = fees(terms, lines);
    let amount = sales - refunds - gateway_fee - platform_fee + carried_in;
    let number = last.map_or(1, |last| last.number + 1);
    let day = day_of(lines.first().map_or(tx.now, |line| line.at)).to_string();
    statement::Model {
        // A database that was restored from a backup arrives at the same id, and finds its payout.
        id: derived_id("st", &format!("{} {number} {day}", seller.id)),
        seller_id: seller.id.clone(),
        number,
        day,
        status: if amount > 0 {
            StatementStatus::Due
        } else {
            StatementStatus::Carried
        },
        sales,
        refunds,
        gateway_fee,
        platform_fee,
        carried_in,
        set_off: 0,
        amount,
        attempt: 1,
        sent_at: None,
        reference: None,
        failure: None,
        paid_at: None,
        created_at: tx.now,
        updated_by: tx.by(),
    }
}
