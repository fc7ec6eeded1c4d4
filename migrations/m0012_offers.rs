//! Seats, holds, carried and booked lessons, and the other offers that combine with them.

pub(super) const MIGRATION: super::Migration = super::Migration {
    name: "m0012_offers",
    append_only: &[],
    sql: "
ALTER TABLE order_items ADD COLUMN bundle_id TEXT;
ALTER TABLE grants ADD COLUMN pack BOOLEAN NOT NULL DEFAULT FALSE;

-- Only a product with a capacity has rows in these two.
CREATE TABLE seat_counts (
    product_id TEXT NOT NULL PRIMARY KEY,
    taken      BIGINT NOT NULL CHECK (taken >= 0)
);
CREATE TABLE seats (
    holder_id  TEXT NOT NULL,
    product_id TEXT NOT NULL,
    PRIMARY KEY (holder_id, product_id)
);
",
};
