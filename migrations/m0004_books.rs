//! The ledger, reconciliation, sellers' statements, the banks' calendar and the event log.

pub(super) const MIGRATION: super::Migration = super::Migration {
    name: "m0004_books",
    append_only: &["ledger_entries"],
    sql: "
-- Debits are positive and credits negative. The entries of one posting add up to zero. An account
-- is receivable:GATEWAY, bank, revenue, revenue_tax_free, vat, seller:ID, fees or refunds_owed.
CREATE TABLE ledger_entries (
    id         SERIAL_KEY,
    posting_id TEXT NOT NULL,
    kind       TEXT NOT NULL,
    account    TEXT NOT NULL,
    currency   TEXT NOT NULL,
    amount     BIGINT NOT NULL CHECK (amount <> 0),
    payment_id TEXT REFERENCES payments (id),
    refund_id  TEXT REFERENCES refunds (id),
    reference  TEXT,
    posted_at  TIMESTAMPTZ NOT NULL
);
CREATE INDEX ledger_by_time ON ledger_entries (posted_at);
CREATE INDEX ledger_of_sellers ON ledger_entries (account) WHERE account LIKE 'seller:%';

-- Each account's balance from the entries before a midnight in Seoul.
CREATE TABLE snapshots (
    until    TIMESTAMPTZ NOT NULL,
    account  TEXT NOT NULL,
    currency TEXT NOT NULL,
    balance  BIGINT NOT NULL,
    PRIMARY KEY (until, account, currency)
);

-- What has been done, once, for a payment or refund: it was reconciled, or its deposit was booked.
CREATE TABLE marks (
    id   TEXT NOT NULL,
    mark TEXT NOT NULL,
    PRIMARY KEY (id, mark)
);

CREATE TABLE reconciliations (
    id         TEXT NOT NULL PRIMARY KEY,
    source     TEXT NOT NULL,
    day        TEXT,
    compared   BIGINT NOT NULL,
    mended     BIGINT NOT NULL,
    findings   BIGINT NOT NULL,
    error      TEXT,
    created_at TIMESTAMPTZ NOT NULL
);

CREATE TABLE statements (
    id           TEXT NOT NULL PRIMARY KEY,
    seller_id    TEXT NOT NULL REFERENCES sellers (id),
    number       INTEGER NOT NULL,
    day          TEXT NOT NULL,
    status       TEXT NOT NULL,
    sales        BIGINT NOT NULL,
    refunds      BIGINT NOT NULL,
    gateway_fee  BIGINT NOT NULL,
    platform_fee BIGINT NOT NULL,
    carried_in   BIGINT NOT NULL,
    amount       BIGINT NOT NULL,
    attempt      INTEGER NOT NULL,
    sent_at      TIMESTAMPTZ,
    reference    TEXT,
    failure      JSONB,
    paid_at      TIMESTAMPTZ,
    created_at   TIMESTAMPTZ NOT NULL,
    updated_by   TEXT NOT NULL,
    UNIQUE (seller_id, number)
);
CREATE INDEX statements_by_status ON statements (status);

CREATE TABLE statement_lines (
    entry_id     BIGINT NOT NULL PRIMARY KEY,
    statement_id TEXT NOT NULL REFERENCES statements (id)
);
CREATE INDEX statement_lines_by_statement ON statement_lines (statement_id);
CREATE INDEX ledger_by_payment ON ledger_entries (payment_id);

-- Weekdays on which Korean banks are closed.
CREATE TABLE holidays (
    day        TEXT NOT NULL PRIMARY KEY,
    created_by TEXT
);
INSERT INTO holidays (day) VALUES
    ('2026-01-01'), ('2026-02-16'), ('2026-02-17'), ('2026-02-18'), ('2026-03-02'), ('2026-05-01'),
    ('2026-05-05'), ('2026-05-25'), ('2026-06-03'), ('2026-07-17'), ('2026-08-17'), ('2026-09-24'),
    ('2026-09-25'), ('2026-10-05'), ('2026-10-09'), ('2026-12-25'),
    ('2027-01-01'), ('2027-02-08'), ('2027-02-09'), ('2027-03-01'), ('2027-05-03'), ('2027-05-05'),
    ('2027-05-13'), ('2027-07-19'), ('2027-08-16'), ('2027-09-14'), ('2027-09-15'), ('2027-09-16'),
    ('2027-10-04'), ('2027-10-11'), ('2027-12-27');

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
