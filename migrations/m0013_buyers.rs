//! What buyers have agreed to, and cash receipts.

pub(super) const MIGRATION: super::Migration = super::Migration {
    name: "m0013_buyers",
    append_only: &[],
    sql: "
CREATE TABLE agreements (
    order_id    TEXT NOT NULL PRIMARY KEY REFERENCES orders (id),
    terms       JSONB NOT NULL,
    agreed_at   TIMESTAMPTZ NOT NULL,
    recorded_by TEXT NOT NULL
);

CREATE TABLE cash_receipt_numbers (
    order_id      TEXT NOT NULL PRIMARY KEY REFERENCES orders (id),
    customer_id   TEXT NOT NULL REFERENCES customers (id),
    purpose       TEXT NOT NULL,
    sealed_number TEXT NOT NULL
);
CREATE INDEX cash_receipt_numbers_by_customer ON cash_receipt_numbers (customer_id);

CREATE TABLE cash_receipts (
    id              TEXT NOT NULL PRIMARY KEY,
    order_id        TEXT NOT NULL REFERENCES orders (id),
    payment_id      TEXT NOT NULL REFERENCES payments (id),
    status          TEXT NOT NULL,
    gateway         TEXT,
    purpose         TEXT,
    amount          BIGINT NOT NULL,
    tax_free_amount BIGINT NOT NULL,
    receipt_key     TEXT,
    issue_number    TEXT,
    url             TEXT,
    sent_at         TIMESTAMPTZ,
    cancel_amount   BIGINT,
    cancel_sent_at  TIMESTAMPTZ,
    cancel_accepted BOOLEAN NOT NULL,
    created_at      TIMESTAMPTZ NOT NULL
);
CREATE INDEX cash_receipts_by_order ON cash_receipts (order_id);
CREATE UNIQUE INDEX one_cash_receipt_a_payment ON cash_receipts (payment_id) WHERE status NOT IN ('canceled', 'failed');
",
};
