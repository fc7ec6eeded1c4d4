//! The ledger and the event log.

pub(super) const MIGRATION: super::Migration = super::Migration {
    name: "m0004_books",
    append_only: &["ledger_entries"],
    sql: "
-- Debits are positive and credits negative. The entries of one posting add up to zero. An account
-- is receivable:GATEWAY, bank, revenue, vat, seller:ID, fees or refunds_owed.
CREATE TABLE ledger_entries (
    id         SERIAL_KEY,
    posting_id TEXT NOT NULL,
    kind       TEXT NOT NULL,
    account    TEXT NOT NULL,
    currency   TEXT NOT NULL,
    amount     BIGINT NOT NULL CHECK (amount <> 0),
    payment_id TEXT REFERENCES payments (id),
    refund_id  TEXT REFERENCES refunds (id),
    posted_at  TIMESTAMPTZ NOT NULL
);
CREATE INDEX ledger_by_payment ON ledger_entries (payment_id);

-- position and sequence are given out after the commit: see store::events.
CREATE TABLE events (
    serial      SERIAL_KEY,
    id          TEXT NOT NULL UNIQUE,
    event_type  TEXT NOT NULL,
    customer_id TEXT NOT NULL,
    data        JSONB NOT NULL,
    position    BIGINT,
    sequence    BIGINT,
    created_at  TIMESTAMPTZ NOT NULL
);
CREATE INDEX events_unnumbered ON events (serial) WHERE position IS NULL;
CREATE UNIQUE INDEX events_by_position ON events (position) WHERE position IS NOT NULL;
CREATE UNIQUE INDEX events_by_customer ON events (customer_id, sequence) WHERE sequence IS NOT NULL;
",
};
