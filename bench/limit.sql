-- The writes that hanbeon makes for a paid course, one prepared statement each, and
-- nothing else. No read, no lock, no HTTP. rivals.rs defines next, clients, notes, granted and paid.
-- A colon before a word is a variable even inside quotes, so such strings come in pieces.
\set tag 10000000000 + (:next + :client_id) * 2654435761 % 4294967296
-- Ids rise, as hanbeon's do.
\set id (:next + :client_id) * 1000000000000 + random(0, 999999999998)
\set other_id :id + 1
\set next :next + :clients

BEGIN;

INSERT INTO payments (id, order_id, provider, gateway, transaction_id, decision, method, currency,
    amount, tax_free_amount, refunded_amount, booked, paid_at, created_at)
VALUES ('pay_0' || :id, 'benchmark' || :tag, 'portone', 'portone', 'tx-benchmark' || :tag, 'granted', 'card', 'KRW',
    99000, 0, 0, TRUE, now(), now());

DELETE FROM jobs WHERE key = 'watch:' || 'portone:' || 'benchmark' || :tag AND lease IS NULL AND failures = 0;

INSERT INTO grants (id, kind, learner_id, product_id, subject, order_id, item, payment_id, trial, lessons,
    lessons_left, written_off, lessons_added, progress, valid_from, valid_until, created_at, created_by)
VALUES ('en_0' || :id, 'enrollment', 'customer' || :tag, 'course', 'course', 'benchmark' || :tag, 0, 'pay_0' || :id, FALSE, 0,
    0, 0, 0, 0, now(), now() + INTERVAL '365 days', now(), 'system');

UPDATE orders SET status = 'paid', version = 1, paid_at = now(), status_since = now()
WHERE id = 'benchmark' || :tag AND version = 0;

INSERT INTO timeline (order_id, kind, detail, actor, at, notes)
VALUES ('benchmark' || :tag, 'paid', 'granted 1 enrollment', 'system', now(), :notes);

INSERT INTO events (id, event_type, customer_id, data, packed, created_at) VALUES
    ('evt_0' || :id, 'access.granted', 'customer' || :tag, '{}', :granted, now()),
    ('evt_0' || :other_id, 'order.paid', 'customer' || :tag, '{}', :paid, now());

INSERT INTO ledger_entries (posting_id, kind, account, currency, amount, payment_id, posted_at) VALUES
    ('po_0' || :id, 'sale', 'receivable:' || 'portone', 'KRW', 99000, 'pay_0' || :id, now()),
    ('po_0' || :id, 'sale', 'revenue', 'KRW', -90000, 'pay_0' || :id, now()),
    ('po_0' || :id, 'sale', 'vat', 'KRW', -9000, 'pay_0' || :id, now());

COMMIT;
