//! Proves the promise from the rows. Each check is one statement, so it sees one moment even while
//! a server is writing, and selects the ids that break its rule.

use sea_orm::{ConnectionTrait, Statement};

use super::{Store, StoreError};

const MAX_IDS_A_CHECK: u32 = 100;

/// A broken rule, with the first ids that break it.
pub(crate) struct Violation {
    pub problem: &'static str,
    pub ids: Vec<String>,
}

pub(crate) const CHECKS: &[(&str, &str)] = &[
    (
        "a granted payment has no grant for an item",
        "SELECT p.id FROM payments p JOIN order_items i ON i.order_id = p.order_id
         WHERE p.decision = 'granted' AND NOT EXISTS (
           SELECT 1 FROM grants g WHERE g.order_id = p.order_id AND g.payment_id = p.id AND g.item = i.position)",
    ),
    (
        "a payment is neither granted nor returned, and no job or incident is open for it",
        "SELECT p.id FROM payments p WHERE p.decision IN ('held', 'rejected') AND p.refunded_amount < p.amount
           AND NOT (p.decision = 'held' AND EXISTS (
             SELECT 1 FROM incidents n WHERE n.subject = p.id AND n.cause = 'payment_held' AND n.resolved_at IS NULL))
           AND NOT EXISTS (SELECT 1 FROM refunds r WHERE r.payment_id = p.id AND r.status = 'pending')",
    ),
    (
        "a pending refund has no job or incident",
        "SELECT r.id FROM refunds r JOIN payments p ON p.id = r.payment_id WHERE r.status = 'pending'
           AND NOT EXISTS (SELECT 1 FROM jobs j WHERE j.key = 'refund:' || p.gateway || ':' || r.order_id)
           AND NOT EXISTS (SELECT 1 FROM incidents n WHERE n.subject = r.id AND n.resolved_at IS NULL)",
    ),
    (
        "a grant is in force without a granted payment, a free order, or the import or operator that made it",
        "SELECT g.id FROM grants g
           LEFT JOIN payments p ON p.id = g.payment_id AND p.order_id = g.order_id
           LEFT JOIN orders o ON o.id = g.order_id
         WHERE g.revoked_at IS NULL AND COALESCE(p.decision, '') <> 'granted' AND COALESCE(o.amount, 1) <> 0
           AND (g.order_id IS NOT NULL OR g.reason IS NULL)",
    ),
    (
        "a grant is in force although the gateway returned all of its payment",
        "SELECT g.id FROM grants g JOIN payments p ON p.id = g.payment_id
         WHERE g.revoked_at IS NULL AND p.amount > 0 AND p.amount = (
           SELECT SUM(r.amount) FROM refunds r
           WHERE r.payment_id = p.id AND r.status = 'succeeded' AND r.cause IN ('automatic', 'gateway'))",
    ),
    (
        "an order was granted twice",
        "SELECT order_id AS id FROM grants WHERE revoked_at IS NULL AND order_id IS NOT NULL GROUP BY order_id
         HAVING COUNT(DISTINCT created_at) > 1 OR COUNT(DISTINCT payment_id) > 1",
    ),
    (
        "an order's status disagrees with its granted payment",
        "SELECT o.id FROM orders o LEFT JOIN payments p ON p.order_id = o.id AND p.decision = 'granted'
         WHERE CASE WHEN p.id IS NULL THEN o.amount > 0 AND o.status IN ('paid', 'partially_refunded')
           ELSE p.amount <> o.amount OR p.refunded_amount <> o.refunded_amount OR o.status <> CASE p.refunded_amount
             WHEN 0 THEN 'paid' WHEN p.amount THEN 'refunded' ELSE 'partially_refunded' END END",
    ),
    (
        "an order's items do not add up to its amount",
        "SELECT o.id FROM orders o
         WHERE o.amount <> COALESCE((SELECT SUM(i.amount) FROM order_items i WHERE i.order_id = o.id), -1)",
    ),
    (
        "an open order is not being watched",
        "SELECT o.id FROM orders o WHERE o.status IN ('pending', 'scheduled', 'confirming', 'awaiting_deposit')
           AND NOT EXISTS (SELECT 1 FROM jobs j WHERE j.key = 'watch:' || o.gateway || ':' || o.id)
           AND NOT EXISTS (SELECT 1 FROM payments p WHERE p.order_id = o.id AND p.decision = 'held')",
    ),
    (
        "a payment's refunds exceed it, or disagree with its refunded amount",
        "SELECT p.id FROM payments p LEFT JOIN refunds r ON r.payment_id = p.id AND r.status <> 'failed'
         GROUP BY p.id, p.amount, p.refunded_amount
         HAVING SUM(r.amount) > p.amount
           OR SUM(CASE r.status WHEN 'succeeded' THEN r.amount ELSE 0 END) <> p.refunded_amount",
    ),
    (
        "a grant is frozen by a refund that has ended",
        "SELECT r.id FROM grants g JOIN refunds r ON r.id = g.frozen_by WHERE r.status <> 'pending'",
    ),
    (
        "the last snapshot disagrees with the entries",
        "SELECT account AS id FROM (
             SELECT account, currency, balance AS amount, 1 AS is_kept FROM snapshots WHERE until = (SELECT MAX(until) FROM snapshots)
             UNION ALL SELECT account, currency, -amount, 0 FROM ledger_entries WHERE posted_at < (SELECT MAX(until) FROM snapshots)
         ) AS parts GROUP BY account, currency HAVING SUM(amount) <> 0 AND MAX(is_kept) = 1",
    ),
    (
        "a seller's entry is not either on a statement or waiting for one",
        "SELECT e.posting_id AS id FROM ledger_entries e
         LEFT JOIN statement_lines l ON l.entry_id = e.id
         LEFT JOIN unsettled_postings u ON u.account = e.account AND u.posting_id = e.posting_id
         WHERE e.account LIKE 'seller:%' AND e.currency = 'KRW' AND e.payment_id IS NOT NULL
           AND (l.entry_id IS NULL) = (u.account IS NULL)",
    ),
    (
        "a statement disagrees with its lines, or was not paid out exactly once",
        "SELECT s.id FROM statements s
         LEFT JOIN (SELECT reference, SUM(amount) AS paid FROM ledger_entries WHERE kind = 'payout' AND account LIKE 'seller:%' GROUP BY reference) AS p ON p.reference = s.id
         WHERE s.amount <> s.sales - s.refunds - s.gateway_fee - s.platform_fee + s.carried_in - s.set_off - s.income_tax - s.local_tax
            OR s.income_tax <> CASE WHEN s.kind = 'freelancer' AND s.amount > 0 THEN (s.amount + s.income_tax + s.local_tax) * 3 / 1000 * 10 ELSE 0 END
            OR s.local_tax <> s.income_tax / 100 * 10
            OR COALESCE(p.paid, 0) <> CASE WHEN s.status = 'paid' THEN s.amount + s.income_tax + s.local_tax ELSE 0 END
            OR s.refunds - s.sales <> (SELECT COALESCE(SUM(e.amount), 0) FROM statement_lines l JOIN ledger_entries e ON e.id = l.entry_id WHERE l.statement_id = s.id)",
    ),
    (
        "the withheld tax in the ledger disagrees with the paid statements and the payments to the tax office",
        "SELECT account AS id FROM (
             SELECT account, amount FROM ledger_entries WHERE payment_id IS NULL AND account LIKE 'withheld:%'
             UNION ALL SELECT 'withheld:income_tax', income_tax FROM statements WHERE status = 'paid'
             UNION ALL SELECT 'withheld:local_tax', local_tax FROM statements WHERE status = 'paid'
             UNION ALL SELECT 'withheld:' || tax, -amount FROM withholding_payments
         ) AS parts GROUP BY account HAVING SUM(amount) <> 0",
    ),
    (
        "a subscription's monthly value disagrees with its movements or its status",
        "SELECT s.id FROM subscriptions s
         WHERE (s.mrr <> 0 AND s.status NOT IN ('active', 'past_due'))
            OR s.mrr <> (SELECT COALESCE(SUM(m.amount), 0) FROM subscription_movements m
                 WHERE m.subscription_id = s.id AND m.kind NOT IN ('fell_past_due', 'recovered'))",
    ),
    (
        "a posting does not balance",
        "SELECT posting_id AS id FROM ledger_entries GROUP BY posting_id, currency HAVING SUM(amount) <> 0",
    ),
    (
        "the ledger disagrees with a payment",
        "SELECT p.id FROM payments p LEFT JOIN ledger_entries e ON e.payment_id = p.id
         GROUP BY p.id, p.booked, p.decision, p.amount, p.refunded_amount
         HAVING SUM(CASE WHEN e.account IN ('receivable:' || p.provider, 'bank', 'cash', 'receivable:card_terminal') THEN e.amount ELSE 0 END)
             <> CASE WHEN p.booked AND p.decision <> 'reversed' THEN p.amount - p.refunded_amount ELSE 0 END
           OR SUM(CASE WHEN e.account = 'refunds_owed' THEN e.amount ELSE 0 END)
             <> CASE WHEN p.booked AND p.decision IN ('held', 'rejected') THEN p.refunded_amount - p.amount ELSE 0 END",
    ),
    (
        "a renewing subscription does not have exactly one next charge, and has no incident",
        "SELECT s.id FROM subscriptions s WHERE s.status IN ('active', 'past_due') AND NOT s.cancel_at_period_end AND NOT s.billed_externally
           AND 1 <> (SELECT COUNT(*) FROM orders o WHERE o.subscription_id = s.id AND o.period IS NOT NULL AND o.status IN ('scheduled', 'confirming'))
           AND NOT (s.billing_stopped AND EXISTS (SELECT 1 FROM incidents n WHERE n.subject = s.id))
           AND NOT (NOT s.has_paid AND EXISTS (SELECT 1 FROM jobs j WHERE j.key = 'subscription:' || s.id))
           AND NOT EXISTS (SELECT 1 FROM grants g WHERE g.subscription_id = s.id AND g.learner_id = s.learner_id AND g.frozen_by IS NOT NULL)",
    ),
    (
        "a subscription that is not to renew has a charge that is not being withdrawn",
        "SELECT s.id FROM subscriptions s JOIN orders o ON o.subscription_id = s.id
         WHERE o.status = 'scheduled' AND NOT o.withdrawn AND (s.cancel_at_period_end OR s.billed_externally OR s.status NOT IN ('active', 'past_due'))",
    ),
    (
        "a renewal is neither registered at its gateway nor waiting to be",
        "SELECT o.id FROM orders o JOIN payment_methods m ON m.id = o.payment_method_id
         WHERE o.status = 'scheduled' AND o.by_schedule AND o.schedule_id IS NULL AND m.deleted_at IS NULL
           AND NOT EXISTS (SELECT 1 FROM jobs j WHERE j.key = 'schedule:' || o.gateway || ':' || o.id)",
    ),
    (
        "a ticket's lessons disagree with its history",
        "SELECT g.id FROM grants g LEFT JOIN grant_changes c ON c.grant_id = g.id AND c.kind <> 'progress'
         GROUP BY g.id, g.lessons, g.lessons_left, g.lessons_added, g.written_off, g.carried_in, g.carried_out
         HAVING g.lessons_left <> g.lessons - g.lessons_added - g.carried_in + COALESCE(SUM(c.amount), 0)
             OR g.carried_in <> SUM(CASE c.kind WHEN 'carried_in' THEN c.amount ELSE 0 END)
             OR g.carried_out <> -SUM(CASE c.kind WHEN 'carried_out' THEN c.amount ELSE 0 END)
             OR g.lessons_added - g.written_off <> SUM(CASE c.kind WHEN 'lessons_adjusted' THEN c.amount ELSE 0 END)
             OR SUM(CASE c.kind WHEN 'lesson_used' THEN 1 WHEN 'lesson_given_back' THEN -1 ELSE 0 END)
                <> (SELECT COUNT(*) FROM lesson_uses u WHERE u.ticket_id = g.id AND NOT u.given_back)",
    ),
    (
        "a grant's end, progress or revocation disagrees with its history",
        "SELECT g.id FROM grants g
         WHERE g.valid_until <> (SELECT c.until_after FROM grant_changes c
                 WHERE c.grant_id = g.id AND c.until_after IS NOT NULL ORDER BY c.id DESC LIMIT 1)
            OR g.progress <> COALESCE((SELECT c.amount FROM grant_changes c
                 WHERE c.grant_id = g.id AND c.kind = 'progress' ORDER BY c.id DESC LIMIT 1), 0)
            OR (g.revoked_at IS NOT NULL) <> ('revoked' = COALESCE((SELECT c.kind FROM grant_changes c
                 WHERE c.grant_id = g.id AND c.kind IN ('revoked', 'restored') ORDER BY c.id DESC LIMIT 1), ''))",
    ),
    (
        "a subscription's terms disagree with their history",
        "SELECT s.id FROM subscriptions s
         LEFT JOIN subscription_terms t ON t.id = (SELECT MAX(id) FROM subscription_terms WHERE subscription_id = s.id)
         WHERE t.id IS NULL OR s.next_needs_consent <> t.next_needs_consent OR s.coupon_after <> t.coupon_after
            OR s.next_from IS DISTINCT FROM t.next_from
            OR s.coupon ->> 'code' IS DISTINCT FROM t.coupon ->> 'code'
            OR (s.product ->> 'id', s.product ->> 'price', s.product ->> 'tax_free')
               <> (t.product ->> 'id', t.product ->> 'price', t.product ->> 'tax_free')
            OR s.product ->> 'seller_id' IS DISTINCT FROM t.product ->> 'seller_id'
            OR s.next_product ->> 'id' IS DISTINCT FROM t.next_product ->> 'id'
            OR s.next_product ->> 'price' IS DISTINCT FROM t.next_product ->> 'price'",
    ),
    (
        "a seller's fees disagree with their history",
        "SELECT s.id FROM sellers s
         LEFT JOIN seller_terms t ON t.id = (SELECT MAX(id) FROM seller_terms WHERE seller_id = s.id)
         WHERE t.id IS NULL OR s.gateway_fee_bp <> t.gateway_fee_bp OR s.platform_fee_bp <> t.platform_fee_bp
            OR s.kind <> t.kind OR s.refund_returns_fees <> t.refund_returns_fees",
    ),
    (
        "two orders paid for the same days of a subject, and neither was sold on top of the other",
        "SELECT g.order_id AS id FROM grants g
         JOIN grants e ON e.learner_id = g.learner_id AND e.subject = g.subject AND e.order_id <> g.order_id
         WHERE g.revoked_at IS NULL AND e.revoked_at IS NULL AND g.reason IS NULL AND e.reason IS NULL
           AND (((g.package OR g.period > 0) AND (e.package OR e.period > 0))
             OR (g.kind = 'enrollment' AND e.kind = 'enrollment' AND g.product_id = e.product_id
                 AND g.order_id IN (SELECT id FROM orders WHERE id = g.order_id AND order_type = 'course')))
           AND COALESCE(g.valid_from < COALESCE(e.sold_until, e.valid_until), TRUE)
           AND COALESCE(e.valid_from < COALESCE(g.sold_until, g.valid_until), TRUE)
           AND NOT EXISTS (SELECT 1 FROM incidents n WHERE n.cause = 'paid_twice' AND n.subject IN (g.order_id, e.order_id))",
    ),
    (
        "a cash receipt is under way, or is for more than is left of its payment, and has no job",
        "SELECT c.id FROM cash_receipts c JOIN payments p ON p.id = c.payment_id
         WHERE (c.status IN ('issuing', 'canceling')
             OR (c.status IN ('issued', 'by_gateway', 'elsewhere')
                 AND c.amount > CASE p.decision WHEN 'granted' THEN p.amount - p.refunded_amount ELSE 0 END))
           AND NOT EXISTS (SELECT 1 FROM jobs j WHERE j.key = 'cash_receipt:' || p.id)",
    ),
    (
        "some of a payment is left, and its cash receipt is for less or has closed with no other after it",
        "SELECT p.id FROM cash_receipts c JOIN payments p ON p.id = c.payment_id
         WHERE p.decision = 'granted' AND p.refunded_amount < p.amount AND c.gateway IS NOT NULL
           AND NOT EXISTS (SELECT 1 FROM cash_receipts n WHERE n.order_id = c.order_id AND n.payment_id = p.id
             AND n.status NOT IN ('canceled', 'failed') AND (n.status <> 'issued' OR n.amount >= p.amount - p.refunded_amount))",
    ),
    (
        "a product's count of taken seats disagrees with its seats",
        "SELECT c.product_id AS id FROM seat_counts c
         LEFT JOIN (SELECT product_id, COUNT(*) AS taken FROM seats GROUP BY product_id) s ON s.product_id = c.product_id
         WHERE c.taken <> COALESCE(s.taken, 0)",
    ),
    (
        "a seat is held by no open order, running subscription or access",
        "SELECT t.holder_id AS id FROM seats t
         WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.id = REPLACE(t.holder_id, 'sub_', '') AND o.status IN ('pending', 'confirming', 'awaiting_deposit'))
           AND NOT EXISTS (SELECT 1 FROM subscriptions s WHERE s.id = t.holder_id AND s.status IN ('active', 'past_due', 'paused')
                 AND (t.product_id IN (s.product ->> 'id', s.next_product ->> 'id')
                      OR EXISTS (SELECT 1 FROM grants g WHERE g.learner_id = s.learner_id AND g.subscription_id = s.id AND g.product_id = t.product_id
                                 AND g.revoked_at IS NULL AND g.valid_from >= s.current_period_start)))
           AND NOT EXISTS (SELECT 1 FROM grants g WHERE g.order_id = t.holder_id AND g.product_id = t.product_id AND g.revoked_at IS NULL)
           AND NOT EXISTS (SELECT 1 FROM grants g WHERE g.id = t.holder_id AND g.revoked_at IS NULL)",
    ),
    (
        "a grant is in force although what it rests on has ended",
        "SELECT g.id FROM grants g JOIN grants b ON b.id = g.rests_on
         WHERE g.revoked_at IS NULL AND g.frozen_by IS NULL AND b.revoked_at IS NOT NULL
           AND NOT EXISTS (SELECT 1 FROM incidents n WHERE n.subject = g.id AND n.cause = 'access_orphaned')",
    ),
];

impl Store {
    pub(crate) async fn audit(&self) -> Result<Vec<Violation>, StoreError> {
        let mut violations = Vec::new();
        for &(problem, sql) in CHECKS {
            let sql = format!(
                "SELECT DISTINCT id FROM ({sql}) AS broken ORDER BY id LIMIT {MAX_IDS_A_CHECK}"
            );
            let rows = self
                .reader
                .query_all_raw(Statement::from_string(
                    self.reader.get_database_backend(),
                    sql,
                ))
                .await?;
            let ids = rows
                .iter()
                .map(|row| row.try_get_by_index(0))
                .collect::<Result<Vec<String>, _>>()?;
            if !ids.is_empty() {
                violations.push(Violation { problem, ids });
            }
        }
        Ok(violations)
    }
}
