//! Seats, holds, carried and booked lessons, and the other offers that combine with them.

pub(super) const MIGRATION: super::Migration = super::Migration {
    name: "m0012_offers",
    append_only: &[],
    sql: "
ALTER TABLE order_items ADD COLUMN bundle_id TEXT;
ALTER TABLE grants ADD COLUMN pack BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE grants ADD COLUMN hold_days INTEGER NOT NULL DEFAULT 0;
ALTER TABLE grants ADD COLUMN carry_over INTEGER NOT NULL DEFAULT 0;
ALTER TABLE grants ADD COLUMN carried_in INTEGER NOT NULL DEFAULT 0;
ALTER TABLE grants ADD COLUMN carried_out INTEGER NOT NULL DEFAULT 0;
ALTER TABLE grant_changes ADD COLUMN lesson_at TIMESTAMPTZ;
ALTER TABLE lesson_uses ADD COLUMN lesson_at TIMESTAMPTZ;
ALTER TABLE customers ADD COLUMN held_until TIMESTAMPTZ;
ALTER TABLE subscriptions ADD COLUMN held_days INTEGER NOT NULL DEFAULT 0;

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
