//! Incidents as data, beside the English that they were written with.

pub(super) const MIGRATION: super::Migration = super::Migration {
    name: "m0009_messages",
    append_only: &[],
    sql: "
ALTER TABLE incidents ADD COLUMN summary_data JSONB;
ALTER TABLE incidents ADD COLUMN resolution_data JSONB;
",
};
