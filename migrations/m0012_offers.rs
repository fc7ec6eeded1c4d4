//! Seats, holds, carried and booked lessons, and the other offers that combine with them.

pub(super) const MIGRATION: super::Migration = super::Migration {
    name: "m0012_offers",
    append_only: &[],
    sql: "
ALTER TABLE order_items ADD COLUMN bundle_id TEXT;
ALTER TABLE grants ADD COLUMN pack BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE grants ADD COLUMN unlimited BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE grants SET unlimited = TRUE WHERE kind = 'ticket' AND lessons = lessons_added
  AND NOT EXISTS (SELECT 1 FROM order_items i WHERE i.order_id = grants.order_id AND CAST(i.product ->> 'lessons' AS INTEGER) > 0);
ALTER TABLE grants ADD COLUMN hold_days INTEGER NOT NULL DEFAULT 0;
ALTER TABLE grants ADD COLUMN carry_over INTEGER NOT NULL DEFAULT 0;
ALTER TABLE grants ADD COLUMN carried_in INTEGER NOT NULL DEFAULT 0;
ALTER TABLE grants ADD COLUMN carried_out INTEGER NOT NULL DEFAULT 0;
ALTER TABLE grant_changes ADD COLUMN lesson_at TIMESTAMPTZ;
ALTER TABLE lesson_uses ADD COLUMN lesson_at TIMESTAMPTZ;
ALTER TABLE customers ADD COLUMN held_until TIMESTAMPTZ;
ALTER TABLE subscriptions ADD COLUMN held_days INTEGER NOT NULL DEFAULT 0;
ALTER TABLE subscriptions ADD COLUMN next_from TIMESTAMPTZ;
ALTER TABLE subscription_terms ADD COLUMN next_from TIMESTAMPTZ;
ALTER TABLE subscriptions ADD COLUMN consent_asked JSONB;
UPDATE subscriptions SET consent = MERGE_JSON(consent, ('{\"price\":' || (COALESCE(next_product, product) ->> 'price') || '}')::JSON)
  WHERE consent IS NOT NULL;
ALTER TABLE subscriptions ADD COLUMN has_paid BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE subscriptions SET has_paid = TRUE WHERE last_amount > 0;
ALTER TABLE subscriptions ADD COLUMN canceled_at TIMESTAMPTZ;
ALTER TABLE subscriptions ADD COLUMN cancel_reason TEXT;
ALTER TABLE subscriptions ADD COLUMN ended_at TIMESTAMPTZ;
UPDATE subscriptions SET ended_at = updated_at WHERE status IN ('canceled', 'failed');
ALTER TABLE orders ADD COLUMN replaces_subscription TEXT;
ALTER TABLE orders ADD COLUMN pay_by TIMESTAMPTZ;
ALTER TABLE orders ADD COLUMN reminders INTEGER;
ALTER TABLE payments ADD COLUMN reference TEXT;
UPDATE payments SET reference = transaction_id WHERE provider = 'bank';
CREATE INDEX payments_by_reference ON payments (reference) WHERE reference IS NOT NULL;
ALTER TABLE refunds ADD COLUMN returned_by TEXT;
UPDATE refunds SET returned_by = 'transfer' WHERE transfer IS NOT NULL;
ALTER TABLE notices ADD COLUMN deadline TIMESTAMPTZ;
CREATE INDEX coupons_by_batch ON coupons ((coupon ->> 'batch_id'));

-- Each time that a coupon was put on a running subscription.
CREATE TABLE coupon_uses (
    id              SERIAL_KEY,
    code            TEXT NOT NULL REFERENCES coupons (id),
    customer_id     TEXT NOT NULL REFERENCES customers (id),
    subscription_id TEXT NOT NULL REFERENCES subscriptions (id),
    at              TIMESTAMPTZ NOT NULL
);
CREATE INDEX coupon_uses_by_code ON coupon_uses (code);
CREATE INDEX coupon_uses_by_customer ON coupon_uses (customer_id);

CREATE TABLE price_changes (
    id           TEXT NOT NULL PRIMARY KEY,
    product_id   TEXT NOT NULL REFERENCES products (id),
    price        BIGINT NOT NULL,
    applies_from TIMESTAMPTZ NOT NULL,
    takes_more   BOOLEAN NOT NULL,
    replaced     BOOLEAN NOT NULL,
    created_at   TIMESTAMPTZ NOT NULL,
    created_by   TEXT NOT NULL
);
CREATE TABLE price_change_members (
    price_change_id TEXT NOT NULL REFERENCES price_changes (id),
    subscription_id TEXT NOT NULL REFERENCES subscriptions (id),
    try_at          TIMESTAMPTZ,
    PRIMARY KEY (price_change_id, subscription_id)
);
CREATE INDEX members_to_try ON price_change_members (price_change_id, try_at) WHERE try_at IS NOT NULL;

CREATE TABLE holds (
    id         TEXT NOT NULL PRIMARY KEY,
    learner_id TEXT NOT NULL REFERENCES customers (id),
    subject    TEXT NOT NULL,
    held_from  TIMESTAMPTZ NOT NULL,
    held_until TIMESTAMPTZ NOT NULL,
    announced  TEXT NOT NULL,
    allowance  TEXT,
    reason     TEXT,
    created_at TIMESTAMPTZ NOT NULL,
    created_by TEXT NOT NULL
);
CREATE INDEX holds_by_learner ON holds (learner_id);

-- Only a product with a capacity has rows in these two.
CREATE TABLE seat_counts (
    product_id TEXT NOT NULL PRIMARY KEY,
    taken      BIGINT NOT NULL CHECK (taken >= 0)
);
CREATE TABLE seats (
    holder_id  TEXT NOT NULL,
    product_id TEXT NOT NULL,
    PRIMARY KEY (holder_id, product_id)
);
",
};
