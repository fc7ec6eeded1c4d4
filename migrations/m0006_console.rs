//! Operators, their logins, and the log of what they see and do.

pub(super) const MIGRATION: super::Migration = super::Migration {
    name: "m0006_console",
    append_only: &["audit_log"],
    sql: "
CREATE TABLE operators (
    name          TEXT NOT NULL PRIMARY KEY,
    role          TEXT NOT NULL,
    password_hash TEXT NOT NULL,
    disabled      BOOLEAN NOT NULL
);

CREATE TABLE sessions (
    fingerprint TEXT NOT NULL PRIMARY KEY,
    operator    TEXT NOT NULL REFERENCES operators (name),
    expires_at  TIMESTAMPTZ NOT NULL
);

CREATE TABLE audit_log (
    id      SERIAL_KEY,
    actor   TEXT NOT NULL,
    action  TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail  TEXT NOT NULL,
    at      TIMESTAMPTZ NOT NULL
);
CREATE INDEX audit_log_by_subject ON audit_log (subject);
CREATE INDEX audit_log_by_actor ON audit_log (actor);

CREATE INDEX customers_by_phone ON customers (phone) WHERE phone IS NOT NULL;
CREATE INDEX orders_by_failure ON orders (status_since) WHERE status = 'failed';
CREATE INDEX subscriptions_by_time ON subscriptions (created_at, id);
CREATE INDEX notices_by_customer ON notices (customer_id);
",
};
