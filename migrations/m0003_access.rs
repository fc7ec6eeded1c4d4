//! What learners hold. Every kind of grant shares one table, so a plan is one INSERT and taking it
//! back is one UPDATE.

pub(super) const MIGRATION: super::Migration = super::Migration {
    name: "m0003_access",
    append_only: &[],
    sql: "
CREATE TABLE grants (
    id              TEXT NOT NULL PRIMARY KEY,
    kind            TEXT NOT NULL,
    learner_id      TEXT NOT NULL REFERENCES customers (id),
    product_id      TEXT NOT NULL,
    subject         TEXT NOT NULL,
    order_id        TEXT REFERENCES orders (id),
    item            INTEGER,
    payment_id      TEXT REFERENCES payments (id),
    subscription_id TEXT REFERENCES subscriptions (id),
    period          INTEGER,
    previous_id     TEXT,
    trial           BOOLEAN NOT NULL,
    lessons         INTEGER NOT NULL,
    lessons_left    INTEGER NOT NULL CHECK (lessons_left BETWEEN 0 AND lessons),
    written_off     INTEGER NOT NULL,
    lessons_added   INTEGER NOT NULL,
    sold_until      TIMESTAMPTZ,
    reason          TEXT,
    level           TEXT,
    lesson_settings JSONB,
    lesson_at       TIMESTAMPTZ,
    progress        INTEGER NOT NULL CHECK (progress BETWEEN 0 AND 100),
    custom          JSONB,
    valid_from      TIMESTAMPTZ NOT NULL,
    valid_until     TIMESTAMPTZ,
    frozen_by       TEXT REFERENCES refunds (id),
    revoked_at      TIMESTAMPTZ,
    created_at      TIMESTAMPTZ NOT NULL,
    created_by      TEXT NOT NULL
);
CREATE INDEX grants_by_learner ON grants (learner_id);
CREATE INDEX grants_by_order ON grants (order_id);
CREATE UNIQUE INDEX grants_one_per_period ON grants (subscription_id, period) WHERE period IS NOT NULL;

CREATE TABLE lesson_uses (
    ticket_id  TEXT NOT NULL REFERENCES grants (id),
    lesson_id  TEXT NOT NULL,
    given_back BOOLEAN NOT NULL,
    updated_at TIMESTAMPTZ NOT NULL,
    updated_by TEXT NOT NULL,
    PRIMARY KEY (ticket_id, lesson_id)
);
",
};
