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
CREATE INDEX incidents_by_time ON incidents (opened_at, id);

CREATE TABLE idempotency_keys (
    actor         TEXT NOT NULL,
    key           TEXT NOT NULL,
    fingerprint   TEXT NOT NULL,
    sealed_answer TEXT NOT NULL,
    created_at    TIMESTAMPTZ NOT NULL,
    PRIMARY KEY (actor, key)
);
",
};
