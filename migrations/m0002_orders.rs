//! Subscriptions, orders, the payments made for them, and the refunds of those.

pub(super) const MIGRATION: super::Migration = super::Migration {
    name: "m0002_orders",
    append_only: &["timeline"],
    sql: "
CREATE TABLE subscriptions (
    id                   TEXT NOT NULL PRIMARY KEY,
    status               TEXT NOT NULL,
    customer_id          TEXT NOT NULL REFERENCES customers (id),
    learner_id           TEXT NOT NULL REFERENCES customers (id),
    product              JSONB NOT NULL,
    next_product         JSONB,
    next_needs_consent   BOOLEAN NOT NULL,
    consent              JSONB,
    coupon               JSONB,
    last_amount          BIGINT NOT NULL,
    payment_method_id    TEXT NOT NULL REFERENCES payment_methods (id),
    lesson_settings      JSONB,
    anchor               TIMESTAMPTZ NOT NULL,
    months_paid          INTEGER NOT NULL,
    periods_paid         INTEGER NOT NULL,
    charges_planned      INTEGER NOT NULL,
    current_period_start TIMESTAMPTZ NOT NULL,
    current_period_end   TIMESTAMPTZ NOT NULL,
    cancel_at_period_end BOOLEAN NOT NULL,
    paused_until         TIMESTAMPTZ,
    billing_stopped      BOOLEAN NOT NULL,
    billed_externally    BOOLEAN NOT NULL,
    failures             INTEGER NOT NULL,
    retry_at             TIMESTAMPTZ,
    extra_try_at         TIMESTAMPTZ,
    on_backup            BOOLEAN NOT NULL,
    created_at           TIMESTAMPTZ NOT NULL,
    updated_at           TIMESTAMPTZ NOT NULL,
    updated_by           TEXT NOT NULL
);
CREATE INDEX subscriptions_by_customer ON subscriptions (customer_id);
CREATE INDEX subscriptions_by_status ON subscriptions (status, created_at, id);
CREATE INDEX subscriptions_by_learner ON subscriptions (learner_id);

CREATE TABLE orders (
    id                TEXT NOT NULL PRIMARY KEY,
    order_type        TEXT NOT NULL,
    status            TEXT NOT NULL,
    version           BIGINT NOT NULL,
    customer_id       TEXT NOT NULL REFERENCES customers (id),
    learner_id        TEXT NOT NULL REFERENCES customers (id),
    subscription_id   TEXT REFERENCES subscriptions (id),
    period            INTEGER,
    currency          TEXT NOT NULL,
    amount            BIGINT NOT NULL CHECK (amount >= 0),
    tax_free_amount   BIGINT NOT NULL CHECK (tax_free_amount BETWEEN 0 AND amount),
    refunded_amount   BIGINT NOT NULL CHECK (refunded_amount >= 0),
    coupon            TEXT REFERENCES coupons (id),
    coupon_terms      JSONB,
    gateway           TEXT,
    route             TEXT,
    method            TEXT,
    payment_method_id TEXT REFERENCES payment_methods (id),
    by_schedule       BOOLEAN NOT NULL,
    withdrawn         BOOLEAN NOT NULL,
    schedule_id       TEXT,
    transaction_id    TEXT,
    external_id       TEXT,
    deposit           JSONB,
    receipt_url       TEXT,
    failure           JSONB,
    needs_person      BOOLEAN NOT NULL,
    unanswered        BOOLEAN NOT NULL DEFAULT FALSE,
    lesson_at         TIMESTAMPTZ,
    lesson_settings   JSONB,
    reference         TEXT,
    metadata          JSONB,
    return_url        TEXT,
    due_at            TIMESTAMPTZ,
    asked_at          TIMESTAMPTZ,
    expires_at        TIMESTAMPTZ,
    paid_at           TIMESTAMPTZ,
    status_since      TIMESTAMPTZ NOT NULL,
    created_at        TIMESTAMPTZ NOT NULL,
    created_by        TEXT NOT NULL
);
CREATE INDEX orders_by_time ON orders (created_at, id);
CREATE INDEX orders_by_status ON orders (status, created_at, id);
CREATE INDEX orders_by_customer ON orders (customer_id, created_at);
CREATE INDEX orders_by_learner ON orders (learner_id);
CREATE UNIQUE INDEX orders_by_external_id ON orders (external_id) WHERE external_id IS NOT NULL;
CREATE INDEX orders_by_reference ON orders (reference) WHERE reference IS NOT NULL;
CREATE INDEX orders_by_coupon ON orders (coupon, customer_id) WHERE coupon IS NOT NULL;
CREATE INDEX orders_by_subscription ON orders (subscription_id) WHERE subscription_id IS NOT NULL;

CREATE TABLE order_items (
    order_id TEXT NOT NULL REFERENCES orders (id),
    position INTEGER NOT NULL,
    product  JSONB NOT NULL,
    amount   BIGINT NOT NULL CHECK (amount >= 0),
    extends  TEXT,
    PRIMARY KEY (order_id, position)
);

-- A row is money that a gateway took. Attempts that took none have no row.
CREATE TABLE payments (
    id              TEXT NOT NULL PRIMARY KEY,
    order_id        TEXT NOT NULL REFERENCES orders (id),
    provider        TEXT NOT NULL,
    gateway         TEXT NOT NULL,
    transaction_id  TEXT NOT NULL,
    decision        TEXT NOT NULL,
    method          TEXT NOT NULL,
    currency        TEXT NOT NULL,
    amount          BIGINT NOT NULL CHECK (amount >= 0),
    tax_free_amount BIGINT NOT NULL,
    refunded_amount BIGINT NOT NULL CHECK (refunded_amount BETWEEN 0 AND amount),
    booked          BOOLEAN NOT NULL,
    grant_failed_at TIMESTAMPTZ,
    paid_at         TIMESTAMPTZ NOT NULL,
    created_at      TIMESTAMPTZ NOT NULL,
    UNIQUE (provider, transaction_id)
);
CREATE INDEX payments_by_order ON payments (order_id);
CREATE INDEX payments_by_time ON payments (paid_at, id);
CREATE UNIQUE INDEX payments_one_granted ON payments (order_id) WHERE decision = 'granted';
CREATE INDEX payments_by_failure ON payments (grant_failed_at) WHERE grant_failed_at IS NOT NULL;

CREATE TABLE refunds (
    id               TEXT NOT NULL PRIMARY KEY,
    order_id         TEXT NOT NULL REFERENCES orders (id),
    payment_id       TEXT NOT NULL REFERENCES payments (id),
    status           TEXT NOT NULL,
    cause            TEXT NOT NULL,
    reason           TEXT NOT NULL,
    currency         TEXT NOT NULL,
    amount           BIGINT NOT NULL CHECK (amount >= 0),
    tax_free_amount  BIGINT NOT NULL,
    shares           JSONB NOT NULL,
    ends_access      BOOLEAN NOT NULL,
    sealed_account   TEXT,
    transfer         TEXT,
    attempt          INTEGER NOT NULL,
    expected_balance BIGINT,
    sent_at          TIMESTAMPTZ,
    cancel_id        TEXT,
    failure          JSONB,
    finished_at      TIMESTAMPTZ,
    created_at       TIMESTAMPTZ NOT NULL,
    created_by       TEXT NOT NULL
);
CREATE UNIQUE INDEX refunds_one_per_cancel ON refunds (payment_id, cancel_id) WHERE status <> 'failed';
CREATE INDEX refunds_by_time ON refunds (finished_at);
CREATE INDEX refunds_by_order ON refunds (order_id);

-- A line is about an order, or about what support did for a customer, or both.
CREATE TABLE timeline (
    id          SERIAL_KEY,
    order_id    TEXT REFERENCES orders (id),
    customer_id TEXT REFERENCES customers (id),
    kind        TEXT NOT NULL,
    detail      TEXT NOT NULL,
    actor       TEXT NOT NULL,
    at          TIMESTAMPTZ NOT NULL
);
CREATE INDEX timeline_by_customer ON timeline (customer_id) WHERE customer_id IS NOT NULL;
CREATE INDEX timeline_by_order ON timeline (order_id);
",
};
