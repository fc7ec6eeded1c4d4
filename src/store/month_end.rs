//! A month as it stood at its last moment, from records that never change, and what was recorded
//! about it afterwards.

use std::ops::Range;

use sea_orm::{ConnectionTrait, FromQueryResult};
use serde::Serialize;
use utoipa::ToSchema;

use super::{StoreError, sql};
use crate::domain::calendar::Timestamp;
use crate::domain::money::Currency;
use crate::domain::text_enum::text_enum;

const PAGE: usize = 2_000;

#[derive(FromQueryResult, Serialize, ToSchema)]
pub(crate) struct Undelivered {
    #[schema(value_type = String)]
    pub currency: Currency,
    pub amount: i64,
}

/// One ticket's part of that.
#[derive(FromQueryResult)]
pub(crate) struct UndeliveredTicket {
    pub id: String,
    pub order_id: String,
    pub learner: String,
    pub product: String,
    pub currency: Currency,
    pub sold: i64,
    pub unused: i64,
    pub amount: i64,
}

text_enum! {
    pub(crate) enum LateKind {
        /// A payment that was booked late.
        Sale = "sale" => ["매출", "sale"],
        /// A lesson that did not take place after all.
        LessonGivenBack = "lesson_given_back" => ["수업 차감 취소", "lesson given back"],
        Deposit = "deposit" => ["정산 입금", "deposit"],
        Payout = "payout" => ["판매자 지급", "payout"],
        TaxPayment = "tax_payment" => ["원천세 납부", "tax payment"],
        Movement = "movement" => ["자금 이동", "movement"],
    }
}

/// Something that happened in one month, and was recorded in a later one.
#[derive(FromQueryResult, Serialize, ToSchema)]
pub(crate) struct LateRecord {
    pub kind: LateKind,
    /// For a sale or a lesson.
    pub order_id: Option<String>,
    /// For the others, that of their entries in the ledger.
    pub reference: Option<String>,
    #[schema(value_type = String)]
    pub currency: Currency,
    /// For a lesson, what was paid for it.
    pub amount: i64,
    #[schema(value_type = String, format = DateTime)]
    pub happened_at: Timestamp,
    #[schema(value_type = String, format = DateTime)]
    pub recorded_at: Timestamp,
}

const SOLD: &str = "(g.lessons - g.lessons_added - g.carried_in)";
const TICKETS_OF_ITEM: &str = "(SELECT COUNT(*) FROM grants t WHERE t.order_id = g.order_id AND t.item = g.item AND t.kind = 'ticket')";

/// What had been paid, at `at`, for lessons that could still be taken.
pub(crate) async fn undelivered(
    db: &impl ConnectionTrait,
    at: Timestamp,
) -> Result<Vec<Undelivered>, StoreError> {
    let sql = format!(
        "SELECT currency, CAST(SUM(amount) AS BIGINT) AS amount FROM ({}) AS tickets GROUP BY currency ORDER BY currency",
        tickets("")
    );
    sql::rows(db, &sql, [at; 8].map(Into::into)).await
}

/// The same by ticket: the page that follows the ticket `after`.
pub(crate) async fn undelivered_tickets(
    db: &impl ConnectionTrait,
    at: Timestamp,
    after: &str,
) -> Result<Vec<UndeliveredTicket>, StoreError> {
    let sql = format!("
        SELECT t.*, (SELECT COALESCE(name, id) FROM customers WHERE id = t.learner_id) AS learner,
            (SELECT product ->> 'name' FROM order_items WHERE order_id = t.order_id AND position = t.item) AS product
        FROM ({}) AS t ORDER BY t.id", tickets(&format!("AND g.id > ? ORDER BY g.id LIMIT {PAGE}")));
    sql::rows(
        db,
        &sql,
        [at; 8].map(Into::into).into_iter().chain([after.into()]),
    )
    .await
}

/// Takes the moment eight times. A ticket that counts no lessons is undelivered until it starts. Lessons are
/// counted as `History::lessons_used` does.
fn tickets(page: &str) -> String {
    format!("
        SELECT id, order_id, item, learner_id, currency, CAST(sold AS BIGINT) AS sold, CAST(unused AS BIGINT) AS unused, CAST(CASE
            WHEN sold = 0 THEN paid / tickets
            ELSE paid * CASE WHEN unused < 0 THEN 0 WHEN unused > sold THEN sold ELSE unused END / (sold * tickets)
        END AS BIGINT) AS amount
        FROM (
            SELECT recorded.*, sold + changed - CASE WHEN adjusted > 0 THEN adjusted ELSE 0 END AS unused
            FROM (
                SELECT g.id, g.order_id, g.item, g.learner_id, o.currency, {SOLD} AS sold, {TICKETS_OF_ITEM} AS tickets,
                    i.amount - (SELECT CAST(COALESCE(SUM(r.amount), 0) AS BIGINT) FROM refunds r
                        WHERE r.order_id = o.id AND r.payment_id = g.payment_id AND r.status = 'succeeded' AND r.finished_at < ?) AS paid,
                    (SELECT COALESCE(SUM(c.amount), 0) FROM grant_changes c WHERE c.grant_id = g.id AND COALESCE(c.lesson_at, c.at) < ?) AS changed,
                    (SELECT COALESCE(SUM(c.amount), 0) FROM grant_changes c WHERE c.grant_id = g.id AND c.at < ? AND c.kind = 'lessons_adjusted') AS adjusted
                FROM grants g JOIN orders o ON o.id = g.order_id JOIN order_items i ON i.order_id = g.order_id AND i.position = g.item
                WHERE g.kind = 'ticket' AND o.external_id IS NULL AND g.created_at < ?
                  AND ? < COALESCE((SELECT c.until_before FROM grant_changes c
                        WHERE c.grant_id = g.id AND c.at >= ? AND c.until_before IS NOT NULL ORDER BY c.id LIMIT 1), g.valid_until)
                  AND 'revoked' <> COALESCE((SELECT c.kind FROM grant_changes c
                        WHERE c.grant_id = g.id AND c.at < ? AND c.kind IN ('revoked', 'restored') ORDER BY c.id DESC LIMIT 1), '')
                  AND ({SOLD} > 0 OR g.valid_from >= ?) {page}
            ) AS recorded
        ) AS counted")
}

/// What `happened` in one span and was `recorded` in another, oldest first.
pub(crate) async fn late_records(
    db: &impl ConnectionTrait,
    happened: Range<Timestamp>,
    recorded: Range<Timestamp>,
) -> Result<Vec<LateRecord>, StoreError> {
    let sql = format!("
        SELECT * FROM (
            SELECT 'sale' AS kind, p.order_id, CAST(NULL AS TEXT) AS reference, e.currency, e.amount, p.paid_at AS happened_at, e.posted_at AS recorded_at
            FROM payments p JOIN ledger_entries e ON e.payment_id = p.id
            WHERE e.kind = 'sale' AND e.amount > 0 AND e.account <> 'instructor_costs'
            UNION ALL
            SELECT kind, NULL, reference, currency, CAST(SUM(CASE WHEN kind = 'deposit' THEN -amount ELSE amount END) AS BIGINT), posted_at, recorded_at FROM ledger_entries
            WHERE payment_id IS NULL AND recorded_at IS NOT NULL AND CASE WHEN kind = 'deposit' THEN account LIKE 'receivable:%' ELSE amount > 0 END
            GROUP BY posting_id, kind, reference, currency, posted_at, recorded_at
            UNION ALL
            SELECT 'lesson_given_back', g.order_id, NULL, o.currency, i.amount / ({SOLD} * {TICKETS_OF_ITEM}),
                (SELECT COALESCE(u.lesson_at, u.at) FROM grant_changes u
                 WHERE u.grant_id = c.grant_id AND u.id < c.id AND u.kind = 'lesson_used' AND u.reference = c.reference ORDER BY u.id DESC LIMIT 1),
                c.at
            FROM grant_changes c JOIN grants g ON g.id = c.grant_id JOIN orders o ON o.id = g.order_id
            JOIN order_items i ON i.order_id = g.order_id AND i.position = g.item
            WHERE c.kind = 'lesson_given_back' AND c.lesson_at IS NULL AND {SOLD} > 0 AND o.external_id IS NULL
        ) AS records
        WHERE happened_at >= ? AND happened_at < ? AND recorded_at >= ? AND recorded_at < ?
        ORDER BY recorded_at, happened_at, order_id, reference");
    sql::rows(
        db,
        &sql,
        [happened.start, happened.end, recorded.start, recorded.end].map(Into::into),
    )
    .await
}
