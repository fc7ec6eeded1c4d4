//! What the console's search and its audit log find rows by, operators' second factors, their uploads,
//! and a reconciliation's findings.

pub(super) const MIGRATION: super::Migration = super::Migration {
    name: "m0015_console",
    append_only: &[],
    sql: "
CREATE INDEX customers_by_name ON customers ((LOWER(REPLACE(name, ' ', ''))) BYTEWISE);
CREATE INDEX customers_by_given_name ON customers ((SUBSTR(REPLACE(name, ' ', ''), 2)) BYTEWISE);
CREATE INDEX customers_by_email ON customers ((LOWER(email)));
CREATE INDEX customers_by_last_digits ON customers ((SUBSTR(phone, LENGTH(phone) - 3)));
CREATE INDEX audit_log_by_time ON audit_log (at);
CREATE INDEX audit_log_by_action ON audit_log (action, id);

CREATE TABLE second_factors (
    operator       TEXT NOT NULL PRIMARY KEY REFERENCES operators (name),
    sealed_secret  TEXT NOT NULL,
    last_step      BIGINT NOT NULL,
    recovery_codes TEXT NOT NULL
);
CREATE TABLE login_allowances (
    name     TEXT NOT NULL PRIMARY KEY,
    whole_at TIMESTAMPTZ NOT NULL
);
CREATE TABLE uploads (
    id         TEXT NOT NULL PRIMARY KEY,
    name       TEXT NOT NULL,
    content    BYTEA NOT NULL,
    created_by TEXT NOT NULL,
    created_at TIMESTAMPTZ NOT NULL
);
ALTER TABLE reconciliations ADD COLUMN error_data JSONB;
CREATE TABLE reconciliation_findings (
    reconciliation_id TEXT NOT NULL REFERENCES reconciliations (id),
    subject           TEXT NOT NULL,
    PRIMARY KEY (reconciliation_id, subject)
);
",
};
