//! Work that is waiting for a process or for a person, and the answers kept for repeated requests.

pub(super) const MIGRATION: super::Migration = super::Migration {
    name: "m0005_work",
    append_only: &[],
    sql: "
CREATE TABLE jobs (
    key          TEXT NOT NULL PRIMARY KEY,
    lane         TEXT NOT NULL,
    payload      JSONB NOT NULL,
    run_at       TIMESTAMPTZ NOT NULL,
    revision     BIGINT NOT NULL,
    failures     INTEGER NOT NULL,
    lease        TEXT,
    leased_until TIMESTAMPTZ
);
CREATE INDEX jobs_by_time ON jobs (lane, run_at);

CREATE TABLE incidents (
    id          TEXT NOT NULL PRIMARY KEY,
    cause       TEXT NOT NULL,
    subject     TEXT NOT NULL,
    order_id    TEXT,
    summary     TEXT NOT NULL,
    opened_at   TIMESTAMPTZ NOT NULL,
    resolved_at TIMESTAMPTZ,
    resolved_by TEXT,
    resolution  TEXT
);
CREATE UNIQUE INDEX incidents_one_open ON incidents (cause, subject) WHERE resolved_at IS NULL;
CREATE INDEX incidents_by_subject ON incidents (subject);
CREATE INDEX incidents_open_by_order ON incidents (order_id) WHERE resolved_at IS NULL;
CREATE INDEX incidents_by_time ON incidents (opened_at, id);

-- A notice's id says what it is about, so that nothing is told twice.
CREATE TABLE notices (
    id              TEXT NOT NULL PRIMARY KEY,
    kind            TEXT NOT NULL,
    status          TEXT NOT NULL,
    customer_id     TEXT NOT NULL REFERENCES customers (id),
    order_id        TEXT REFERENCES orders (id),
    subscription_id TEXT REFERENCES subscriptions (id),
    product         TEXT NOT NULL,
    currency        TEXT NOT NULL,
    amount          BIGINT NOT NULL,
    due_at          TIMESTAMPTZ NOT NULL,
    sent_at         TIMESTAMPTZ
);

CREATE TABLE idempotency_keys (
    actor         TEXT NOT NULL,
    key           TEXT NOT NULL,
    fingerprint   TEXT NOT NULL,
    sealed_answer TEXT NOT NULL,
    customer_id   TEXT,
    created_at    TIMESTAMPTZ NOT NULL,
    PRIMARY KEY (actor, key)
);
CREATE INDEX idempotency_keys_by_customer ON idempotency_keys (customer_id);
",
};
