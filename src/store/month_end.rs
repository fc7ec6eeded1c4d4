//! A month as it stood at its last moment, from records that never change, and what was recorded
//! about it afterwards.

use std::ops::Range;

use sea_orm::{ConnectionTrait, FromQueryResult};
use serde::Serialize;
use utoipa::ToSchema;

use super::{StoreError, sql};
use crate::domain::calendar::Timestamp;

#[derive(FromQueryResult, Serialize, ToSchema)]
pub(crate) struct Undelivered {
    pub currency: String,
    pub amount: i64,
}

/// Something that happened in one month, and was recorded in a later one.
#[derive(FromQueryResult, Serialize, ToSchema)]
pub(crate) struct LateRecord {
    /// `sale`: a payment that was booked late. `lesson_given_back`: a lesson that did not take place after all.
    kind: String,
    order_id: String,
    currency: String,
    /// The sale's amount, or what was paid for the lesson.
    amount: i64,
    #[schema(value_type = String, format = DateTime)]
    happened_at: Timestamp,
    #[schema(value_type = String, format = DateTime)]
    recorded_at: Timestamp,
}

const SOLD: &str = "(g.lessons - g.lessons_added - g.carried_in)";
const TICKETS_OF_ITEM: &str = "(SELECT COUNT(*) FROM grants t WHERE t.order_id = g.order_id AND t.item = g.item AND t.kind = 'ticket')";

/// What had been paid, at `at`, for lessons that could still be taken. A ticket that counts no
/// lessons is undelivered until it starts. Lessons are counted as `History::lessons_used` does.
pub(crate) async fn undelivered(
    db: &impl ConnectionTrait,
    at: Timestamp,
) -> Result<Vec<Undelivered>, StoreError> {
    let sql = format!("
        SELECT currency, CAST(SUM(CASE
            WHEN sold = 0 THEN paid / tickets
            ELSE paid * CASE WHEN unused < 0 THEN 0 WHEN unused > sold THEN sold ELSE unused END / (sold * tickets)
        END) AS BIGINT) AS amount
        FROM (
            SELECT currency, paid, tickets, sold, sold + changed - CASE WHEN adjusted > 0 THEN adjusted ELSE 0 END AS unused
            FROM (
                SELECT o.currency, {SOLD} AS sold, {TICKETS_OF_ITEM} AS tickets,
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
                  AND ({SOLD} > 0 OR g.valid_from >= ?)
            ) AS recorded
        ) AS counted
        GROUP BY currency ORDER BY currency");
    sql::rows(db, &sql, [at; 8].map(Into::into)).await
}

/// What `happened` in one span and was `recorded` in another, oldest first.
pub(crate) async fn late_records(
    db: &impl ConnectionTrait,
    happened: Range<Timestamp>,
    recorded: Range<Timestamp>,
) -> Result<Vec<LateRecord>, StoreError> {
    let sql = format!("
        SELECT * FROM (
            SELECT 'sale' AS kind, p.order_id, e.currency, e.amount, p.paid_at AS happened_at, e.posted_at AS recorded_at
            FROM payments p JOIN ledger_entries e ON e.payment_id = p.id
            WHERE e.kind = 'sale' AND e.amount > 0
            UNION ALL
            SELECT 'lesson_given_back', g.order_id, o.currency, i.amount / ({SOLD} * {TICKETS_OF_ITEM}),
                (SELECT COALESCE(u.lesson_at, u.at) FROM grant_changes u
                 WHERE u.grant_id = c.grant_id AND u.id < c.id AND u.kind = 'lesson_used' AND u.reference = c.reference ORDER BY u.id DESC LIMIT 1),
                c.at
            FROM grant_changes c JOIN grants g ON g.id = c.grant_id JOIN orders o ON o.id = g.order_id
            JOIN order_items i ON i.order_id = g.order_id AND i.position = g.item
            WHERE c.kind = 'lesson_given_back' AND c.lesson_at IS NULL AND {SOLD} > 0 AND o.external_id IS NULL
        ) AS records
        WHERE happened_at >= ? AND happened_at < ? AND recorded_at >= ? AND recorded_at < ?
        ORDER BY recorded_at, order_id");
    sql::rows(
        db,
        &sql,
        [happened.start, happened.end, recorded.start, recorded.end].map(Into::into),
    )
    .await
}
