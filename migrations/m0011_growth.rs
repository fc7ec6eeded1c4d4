//! What keeps the work of one order or one day from growing with all that came before.

pub(super) const MIGRATION: super::Migration = super::Migration {
    name: "m0011_growth",
    append_only: &[],
    sql: "
CREATE INDEX renewals_by_time ON orders (due_at) WHERE period IS NOT NULL;

-- The last four columns let the overview add up a busy day without reading the table.
DROP INDEX payments_by_time;
CREATE INDEX payments_by_time ON payments (paid_at, id, booked, decision, currency, amount);
DROP INDEX ledger_of_sellers;
CREATE INDEX ledger_of_sellers ON ledger_entries (account, posted_at) WHERE account LIKE 'seller:%';

-- How many orders hold a redemption. A coupon has a row from the first order that met its cap.
CREATE TABLE coupon_counts (
    code        TEXT NOT NULL PRIMARY KEY,
    redemptions BIGINT NOT NULL
);

-- The postings to a seller's account, in won and about a payment, that are on no statement yet.
CREATE TABLE unsettled_postings (
    account    TEXT NOT NULL,
    posting_id TEXT NOT NULL,
    payment_id TEXT NOT NULL,
    PRIMARY KEY (account, posting_id)
);
INSERT INTO unsettled_postings (account, posting_id, payment_id)
SELECT DISTINCT e.account, e.posting_id, e.payment_id FROM ledger_entries e
WHERE e.account LIKE 'seller:%' AND e.currency = 'KRW' AND e.payment_id IS NOT NULL
  AND NOT EXISTS (SELECT 1 FROM statement_lines l WHERE l.entry_id = e.id);
",
};
