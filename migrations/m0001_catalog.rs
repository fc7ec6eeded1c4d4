//! What the merchant's app tells us: sellers, products, coupons, customers and their cards.

pub(super) const MIGRATION: super::Migration = super::Migration {
    name: "m0001_catalog",
    append_only: &[],
    sql: "
CREATE TABLE settings (
    name  TEXT NOT NULL PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE sellers (
    id              TEXT NOT NULL PRIMARY KEY,
    name            TEXT NOT NULL,
    gateway_fee_bp  INTEGER NOT NULL,
    platform_fee_bp INTEGER NOT NULL,
    toss_seller_id  TEXT,
    sealed_account  TEXT,
    updated_at      TIMESTAMPTZ NOT NULL,
    updated_by      TEXT NOT NULL
);

CREATE TABLE products (
    id         TEXT NOT NULL PRIMARY KEY,
    product    JSONB NOT NULL,
    updated_at TIMESTAMPTZ NOT NULL,
    updated_by TEXT NOT NULL
);

-- Redemptions are counted from the orders, so there is no counter to get wrong.
CREATE TABLE coupons (
    id         TEXT NOT NULL PRIMARY KEY,
    coupon     JSONB NOT NULL,
    updated_at TIMESTAMPTZ NOT NULL,
    updated_by TEXT NOT NULL
);

-- Learners are customers too.
CREATE TABLE customers (
    id         TEXT NOT NULL PRIMARY KEY,
    name       TEXT,
    email      TEXT,
    phone      TEXT,
    level      TEXT,
    updated_at TIMESTAMPTZ NOT NULL,
    updated_by TEXT NOT NULL
);

CREATE TABLE payment_methods (
    id            TEXT NOT NULL PRIMARY KEY,
    customer_id   TEXT NOT NULL REFERENCES customers (id),
    gateway       TEXT NOT NULL,
    sealed_key    TEXT,
    fingerprint   TEXT NOT NULL,
    customer_key  TEXT,
    route         TEXT,
    role          TEXT NOT NULL,
    deleted_at    TIMESTAMPTZ,
    brand         TEXT,
    masked_number TEXT,
    created_at    TIMESTAMPTZ NOT NULL,
    created_by    TEXT NOT NULL,
    UNIQUE (gateway, fingerprint)
);
CREATE INDEX payment_methods_by_customer ON payment_methods (customer_id);
",
};
