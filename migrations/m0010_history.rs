//! The records that amounts are worked out from, filled in as far as the rows of 0.1 tell. What
//! they show to be wrong, and only a person can mend, becomes an incident.

pub(super) const MIGRATION: super::Migration = super::Migration {
    name: "m0010_history",
    append_only: &["grant_changes", "subscription_terms", "seller_terms"],
    sql: r#"
ALTER TABLE grants ADD COLUMN rests_on TEXT;
ALTER TABLE grants ADD COLUMN package BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE subscriptions ADD COLUMN waits_until TIMESTAMPTZ;
ALTER TABLE subscriptions ADD COLUMN coupon_after INTEGER NOT NULL DEFAULT 0;
ALTER TABLE statements ADD COLUMN set_off BIGINT NOT NULL DEFAULT 0;
CREATE INDEX subscriptions_by_product ON subscriptions ((product ->> 'id'));
CREATE INDEX refunds_pending ON refunds (order_id) WHERE status = 'pending';

CREATE TABLE grant_changes (
    id           SERIAL_KEY,
    grant_id     TEXT NOT NULL REFERENCES grants (id),
    kind         TEXT NOT NULL,
    amount       INTEGER NOT NULL,
    reference    TEXT,
    until_before TIMESTAMPTZ,
    until_after  TIMESTAMPTZ,
    at           TIMESTAMPTZ NOT NULL,
    actor        TEXT NOT NULL
);
CREATE INDEX grant_changes_by_grant ON grant_changes (grant_id, id);
CREATE INDEX lessons_given_back ON grant_changes (at) WHERE kind = 'lesson_given_back';

-- Each row has the terms as they were after its change.
CREATE TABLE subscription_terms (
    id                 SERIAL_KEY,
    subscription_id    TEXT NOT NULL REFERENCES subscriptions (id),
    cause              TEXT NOT NULL,
    order_id           TEXT,
    product            JSONB NOT NULL,
    next_product       JSONB,
    next_needs_consent BOOLEAN NOT NULL DEFAULT FALSE,
    coupon             JSONB,
    coupon_after       INTEGER NOT NULL DEFAULT 0,
    at                 TIMESTAMPTZ NOT NULL,
    actor              TEXT NOT NULL
);
CREATE INDEX terms_by_subscription ON subscription_terms (subscription_id, id);

CREATE TABLE seller_terms (
    id              SERIAL_KEY,
    seller_id       TEXT NOT NULL REFERENCES sellers (id),
    gateway_fee_bp  INTEGER NOT NULL,
    platform_fee_bp INTEGER NOT NULL,
    at              TIMESTAMPTZ NOT NULL,
    actor           TEXT NOT NULL
);
CREATE INDEX terms_by_seller ON seller_terms (seller_id, id);

INSERT INTO seller_terms (seller_id, gateway_fee_bp, platform_fee_bp, at, actor)
SELECT id, gateway_fee_bp, platform_fee_bp, updated_at, updated_by FROM sellers;

-- What rests on what.
UPDATE grants SET package = TRUE WHERE order_id IN (SELECT id FROM orders WHERE order_type = 'lump_sum');
UPDATE grants SET rests_on = previous_id WHERE kind = 'extension';
UPDATE grants SET subscription_id = (SELECT subscription_id FROM orders WHERE id = grants.order_id)
WHERE order_id IN (SELECT id FROM orders WHERE order_type = 'upgrade');
UPDATE grants SET rests_on = (
    SELECT b.id FROM grants b
    WHERE b.learner_id = grants.learner_id AND b.subscription_id = grants.subscription_id AND b.created_at < grants.created_at
      AND (b.period IS NOT NULL OR b.revoked_at IS NULL OR b.revoked_at > grants.created_at)
    ORDER BY b.created_at DESC LIMIT 1)
WHERE subscription_id IS NOT NULL AND period IS NULL;

-- 0.1 moved the end of what an extension extends, and did not keep the old one.
UPDATE grants SET sold_until = (
    SELECT MIN(e.valid_from) FROM grants e WHERE e.learner_id = grants.learner_id AND e.rests_on = grants.id AND e.kind = 'extension')
WHERE EXISTS (
    SELECT 1 FROM grants e WHERE e.learner_id = grants.learner_id AND e.rests_on = grants.id AND e.kind = 'extension'
      AND e.valid_from < COALESCE(grants.sold_until, grants.valid_until));

INSERT INTO grant_changes (grant_id, kind, amount, at, actor)
SELECT id, 'lessons_adjusted', lessons_added - written_off, created_at, 'system' FROM grants WHERE lessons_added <> written_off;
INSERT INTO grant_changes (grant_id, kind, amount, at, actor)
SELECT id, 'progress', progress, created_at, 'system' FROM grants WHERE progress > 0;
INSERT INTO grant_changes (grant_id, kind, amount, until_before, until_after, at, actor)
SELECT id, 'days_added', 0, sold_until, valid_until, created_at, 'system' FROM grants WHERE sold_until IS NOT NULL;
INSERT INTO grant_changes (grant_id, kind, amount, reference, at, actor)
SELECT ticket_id, 'lesson_used', -1, lesson_id, updated_at, updated_by FROM lesson_uses WHERE NOT given_back ORDER BY updated_at;
INSERT INTO grant_changes (grant_id, kind, amount, at, actor)
SELECT id, 'revoked', 0, revoked_at, 'system' FROM grants WHERE revoked_at IS NOT NULL;

-- A subscription that was upgraded in its current period: its terms before, each upgrade, and what
-- has been asked for since. A period that no order here paid for was imported at last_amount.
CREATE TABLE upgraded AS
SELECT s.id AS subscription_id, u.order_id, u.created_at AS at, p.order_id AS period_order_id, p.product_id, p.created_at AS period_at
FROM subscriptions s
JOIN grants p ON p.subscription_id = s.id AND p.period = s.periods_paid
JOIN grants u ON u.learner_id = s.learner_id AND u.subscription_id = s.id AND u.period IS NULL AND u.created_at > p.created_at
WHERE u.revoked_at IS NULL;
INSERT INTO subscription_terms (subscription_id, cause, product, coupon, at, actor)
SELECT s.id, 'recorded',
       COALESCE((SELECT product FROM order_items WHERE order_id = u.period_order_id),
                MERGE_JSON((SELECT product FROM products WHERE id = u.product_id), ('{"price":' || s.last_amount || '}')::JSON)),
       (SELECT o.coupon_terms FROM orders o JOIN order_items i ON i.order_id = o.id
        WHERE o.subscription_id = s.id AND o.order_type = 'first_billing' AND i.product ->> 'id' = u.product_id),
       u.period_at, 'system'
FROM subscriptions s JOIN (SELECT DISTINCT subscription_id, period_order_id, product_id, period_at FROM upgraded) u ON u.subscription_id = s.id;
INSERT INTO subscription_terms (subscription_id, cause, order_id, product, at, actor)
SELECT u.subscription_id, 'upgraded', u.order_id, i.product, u.at, 'system'
FROM upgraded u JOIN order_items i ON i.order_id = u.order_id ORDER BY u.at;
INSERT INTO subscription_terms (subscription_id, cause, product, next_product, next_needs_consent, coupon, at, actor)
SELECT id, CASE WHEN id NOT IN (SELECT subscription_id FROM upgraded) THEN 'recorded'
                WHEN next_product ->> 'id' <> product ->> 'id' THEN 'plan_chosen' ELSE 'price_set' END,
       product, next_product, next_needs_consent, coupon, updated_at, updated_by
FROM subscriptions;
DROP TABLE upgraded;

INSERT INTO incidents (id, cause, subject, order_id, summary, summary_data, opened_at)
SELECT 'inc_' || g.id, 'access_orphaned', g.id, g.order_id,
       'This order rests on ' || b.id || ', which has ended. Its own access is still in force. Refund it, or revoke it.',
       ('{"rests_on_ended":{"revoked_id":"' || b.id || '"}}')::JSON, b.revoked_at
FROM grants g JOIN grants b ON b.id = g.rests_on
WHERE g.revoked_at IS NULL AND b.revoked_at IS NOT NULL AND NOT EXISTS (SELECT 1 FROM incidents n WHERE n.subject = g.id);

INSERT INTO incidents (id, cause, subject, order_id, summary, summary_data, opened_at)
SELECT 'inc_' || g.order_id, 'paid_twice', g.order_id, g.order_id,
       'This order and order ' || MIN(e.order_id) || ' paid for some of the same days. Refund one of them, or give the days back.',
       ('{"paid_twice":{"other_order_id":"' || MIN(e.order_id) || '"}}')::JSON, MIN(g.created_at)
FROM grants g JOIN grants e ON e.learner_id = g.learner_id AND e.subject = g.subject AND e.order_id <> g.order_id AND e.created_at <= g.created_at
WHERE g.revoked_at IS NULL AND e.revoked_at IS NULL AND g.reason IS NULL AND e.reason IS NULL
  AND (g.package OR g.period IS NOT NULL) AND (e.package OR e.period IS NOT NULL)
  AND g.valid_from < COALESCE(e.sold_until, e.valid_until) AND e.valid_from < COALESCE(g.sold_until, g.valid_until)
GROUP BY g.order_id;

-- Each renewal is planned anew: after its packages, and with its product's tax status and seller.
INSERT INTO jobs (key, lane, payload, run_at, revision, failures)
SELECT 'subscription:' || id, 'local', ('{"job":"subscription","id":"' || id || '"}')::JSON, created_at, 0, 0
FROM subscriptions WHERE status IN ('active', 'past_due', 'paused')
ON CONFLICT (key) DO UPDATE SET run_at = excluded.run_at;
"#,
};
