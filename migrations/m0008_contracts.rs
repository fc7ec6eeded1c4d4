//! What an order asks of its route, what happened in the gateway's window, and wallets' keys.

pub(super) const MIGRATION: super::Migration = super::Migration {
    name: "m0008_contracts",
    append_only: &[],
    sql: "
ALTER TABLE orders ADD COLUMN any_gateway BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE orders ADD COLUMN installments JSONB;
ALTER TABLE orders ADD COLUMN installment_months INTEGER;
ALTER TABLE orders ADD COLUMN app_scheme TEXT;
ALTER TABLE orders ADD COLUMN in_window BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE orders ADD COLUMN former_gateway TEXT;
ALTER TABLE orders ADD COLUMN window_error JSONB;
ALTER TABLE customers ADD COLUMN typed_contact JSONB;
CREATE INDEX customers_by_typed_phone ON customers ((typed_contact ->> 'phone'));
ALTER TABLE payment_methods ADD COLUMN chosen_at TIMESTAMPTZ;
ALTER TABLE payment_methods ADD COLUMN method TEXT NOT NULL DEFAULT 'card';

-- An order that its buyer may have paid is now confirming, where it was pending with a flag.
UPDATE orders SET status = 'confirming', version = version + 1 WHERE status = 'pending' AND unanswered;
",
};
