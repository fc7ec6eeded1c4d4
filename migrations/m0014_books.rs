//! Freelancers and their withholding, transfer sheets, deposits on their own dates, and how
//! subscriptions' monthly value has moved.

pub(super) const MIGRATION: super::Migration = super::Migration {
    name: "m0014_books",
    append_only: &["subscription_movements", "withholding_payments"],
    sql: "
ALTER TABLE sellers ADD COLUMN kind TEXT NOT NULL DEFAULT 'business';
ALTER TABLE sellers ADD COLUMN payout_period TEXT NOT NULL DEFAULT 'day';
ALTER TABLE sellers ADD COLUMN refund_returns_fees BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE seller_terms ADD COLUMN kind TEXT NOT NULL DEFAULT 'business';
ALTER TABLE seller_terms ADD COLUMN refund_returns_fees BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE payments ADD COLUMN freelancers JSONB;

CREATE TABLE transfer_sheets (
    id         TEXT NOT NULL PRIMARY KEY,
    left_out   JSONB NOT NULL,
    created_at TIMESTAMPTZ NOT NULL,
    created_by TEXT NOT NULL
);
CREATE TABLE transfer_sheet_rows (
    sheet_id     TEXT NOT NULL REFERENCES transfer_sheets (id),
    statement_id TEXT NOT NULL REFERENCES statements (id),
    amount       BIGINT NOT NULL,
    PRIMARY KEY (sheet_id, statement_id)
);

ALTER TABLE statements ADD COLUMN kind TEXT NOT NULL DEFAULT 'business';
ALTER TABLE statements ADD COLUMN payout_period TEXT NOT NULL DEFAULT 'day';
ALTER TABLE statements ADD COLUMN income_tax BIGINT NOT NULL DEFAULT 0;
ALTER TABLE statements ADD COLUMN local_tax BIGINT NOT NULL DEFAULT 0;
ALTER TABLE statements ADD COLUMN sheet_id TEXT;
ALTER TABLE statements ADD COLUMN account TEXT;
CREATE INDEX discrepancies_by_order ON incidents (order_id) WHERE cause = 'discrepancy';
CREATE INDEX statements_withheld ON statements (paid_at) WHERE kind = 'freelancer';

-- Sheets were not kept. One stands for them all, with the statements that still wait for their transfer.
INSERT INTO transfer_sheets (id, left_out, created_at, created_by)
SELECT 'ts_earlier', '[]'::JSON, created_at, 'system' FROM statements ORDER BY created_at DESC LIMIT 1;
UPDATE statements SET sheet_id = 'ts_earlier' WHERE status = 'exported';
INSERT INTO transfer_sheet_rows (sheet_id, statement_id, amount) SELECT sheet_id, id, amount FROM statements WHERE status = 'exported';

CREATE TABLE withholding_payments (
    month      TEXT NOT NULL,
    tax        TEXT NOT NULL,
    reference  TEXT NOT NULL,
    amount     BIGINT NOT NULL CHECK (amount > 0),
    created_at TIMESTAMPTZ NOT NULL,
    created_by TEXT NOT NULL,
    PRIMARY KEY (month, tax, reference)
);

-- Set on an entry that was written on a later day than it is booked on.
ALTER TABLE ledger_entries ADD COLUMN recorded_at TIMESTAMPTZ;
CREATE INDEX ledger_of_references ON ledger_entries (posted_at) WHERE payment_id IS NULL;

-- Deposits that have been read, and wait for their day.
CREATE TABLE coming_deposits (
    id       TEXT NOT NULL PRIMARY KEY,
    provider TEXT NOT NULL,
    source   TEXT NOT NULL,
    due_at   TIMESTAMPTZ NOT NULL,
    gross    BIGINT NOT NULL,
    fee      BIGINT NOT NULL
);

CREATE INDEX refunds_by_creation ON refunds (created_at, id);

CREATE TABLE subscription_movements (
    id              SERIAL_KEY,
    subscription_id TEXT NOT NULL REFERENCES subscriptions (id),
    kind            TEXT NOT NULL,
    currency        TEXT NOT NULL,
    amount          BIGINT NOT NULL,
    at              TIMESTAMPTZ NOT NULL
);
CREATE INDEX movements_by_subscription ON subscription_movements (subscription_id, id);
ALTER TABLE subscriptions ADD COLUMN mrr BIGINT NOT NULL DEFAULT 0;

-- Earlier changes of value were not kept, so each subscription counts at its last amount from its start.
UPDATE subscriptions SET mrr = last_amount / CAST(product ->> 'interval_months' AS INTEGER)
WHERE CAST(product ->> 'interval_months' AS INTEGER) > 0;
INSERT INTO subscription_movements (subscription_id, kind, currency, amount, at)
SELECT id, 'new', product ->> 'currency', mrr, created_at FROM subscriptions WHERE mrr > 0;
INSERT INTO subscription_movements (subscription_id, kind, currency, amount, at)
SELECT id, CASE status WHEN 'paused' THEN 'paused' WHEN 'failed' THEN 'failed' ELSE 'cancelled' END,
       product ->> 'currency', -mrr, COALESCE(ended_at, updated_at)
FROM subscriptions WHERE status NOT IN ('active', 'past_due');
UPDATE subscriptions SET mrr = 0 WHERE status NOT IN ('active', 'past_due');

INSERT INTO holidays (day) VALUES
    ('2028-01-26'), ('2028-01-27'), ('2028-01-28'), ('2028-03-01'), ('2028-04-12'), ('2028-05-01'),
    ('2028-05-02'), ('2028-05-05'), ('2028-06-06'), ('2028-07-17'), ('2028-08-15'), ('2028-10-02'),
    ('2028-10-03'), ('2028-10-04'), ('2028-10-05'), ('2028-10-09'), ('2028-12-25')
ON CONFLICT DO NOTHING;
",
};
