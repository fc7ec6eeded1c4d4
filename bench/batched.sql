-- The limit: the rows of limit.sql for 16 payments, in one statement and one commit.
\set first :next + :client_id * 16
\set next :next + :clients * 16

WITH batch AS (
    SELECT 'benchmark' || tag AS order_id, 'customer' || tag AS customer_id, '0' || (CAST(:first AS BIGINT) + n) || SUBSTR(MD5(tag), 1, 12) AS id
    FROM generate_series(0, 15) n, LATERAL (SELECT CAST(10000000000 + (CAST(:first AS BIGINT) + n) * 2654435761 % 4294967296 AS TEXT) AS tag) tags
), payment AS (
    INSERT INTO payments (id, order_id, provider, gateway, transaction_id, decision, method, currency,
        amount, tax_free_amount, refunded_amount, booked, paid_at, created_at)
    SELECT 'pay_' || id, order_id, 'portone', 'portone', 'tx-' || order_id, 'granted', 'card', 'KRW', 99000, 0, 0, TRUE, now(), now() FROM batch
), job AS (
    DELETE FROM jobs WHERE key = ANY (ARRAY(SELECT 'watch:' || 'portone:' || order_id FROM batch)) AND lease IS NULL AND failures = 0
), access AS (
    INSERT INTO grants (id, kind, learner_id, product_id, subject, order_id, item, payment_id, trial, lessons,
        lessons_left, written_off, lessons_added, progress, valid_from, valid_until, created_at, created_by)
    SELECT 'en_' || id, 'enrollment', customer_id, 'course', 'course', order_id, 0, 'pay_' || id, FALSE, 0,
        0, 0, 0, 0, now(), now() + INTERVAL '365 days', now(), 'system' FROM batch
), line AS (
    INSERT INTO timeline (order_id, kind, detail, actor, at, notes)
    SELECT order_id, 'paid', 'granted 1 enrollment', 'system', now(), CAST(:notes AS BYTEA) FROM batch
), event AS (
    INSERT INTO events (id, event_type, customer_id, data, packed, created_at)
    SELECT 'evt_' || SUBSTR(id, 1, 19) || n, event_type, customer_id, '{}', packed, now() FROM batch,
        (VALUES (0, 'access.granted', CAST(:granted AS BYTEA)), (1, 'order.paid', CAST(:paid AS BYTEA))) told (n, event_type, packed)
), entry AS (
    INSERT INTO ledger_entries (posting_id, kind, account, currency, amount, payment_id, posted_at)
    SELECT 'po_' || id, 'sale', account, 'KRW', amount, 'pay_' || id, now() FROM batch,
        (VALUES ('receivable:' || 'portone', 99000), ('revenue', -90000), ('vat', -9000)) lines (account, amount)
)
UPDATE orders SET status = 'paid', version = 1, paid_at = now(), status_since = now()
WHERE id = ANY (ARRAY(SELECT order_id FROM batch)) AND version = 0;
