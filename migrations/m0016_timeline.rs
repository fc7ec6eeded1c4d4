//! A plain payment's lines share one row of the timeline.

pub(super) const MIGRATION: super::Migration = super::Migration {
    name: "m0016_timeline",
    append_only: &[],
    sql: "ALTER TABLE timeline ADD COLUMN earlier JSONB;",
};
