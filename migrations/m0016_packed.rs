//! Events and the timeline's notes as `store/packed` writes them.

pub(super) const MIGRATION: super::Migration = super::Migration {
    name: "m0016_packed",
    append_only: &[],
    sql: "
ALTER TABLE events ADD COLUMN packed BYTEA;
ALTER TABLE timeline ADD COLUMN notes BYTEA;
",
};
