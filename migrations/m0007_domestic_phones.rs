//! Rewrites phone numbers that were stored with Korea's country code, as `contact::phone` does.

pub(super) const MIGRATION: super::Migration = super::Migration {
    name: "m0007_domestic_phones",
    append_only: &[],
    sql: "
UPDATE customers SET phone = SUBSTR(phone, 3) WHERE phone LIKE '0082________%';

UPDATE customers SET phone = CASE
    WHEN phone LIKE '820%' OR phone LIKE '821_______' THEN SUBSTR(phone, 3)
    ELSE '0' || SUBSTR(phone, 3)
END WHERE phone LIKE '82________%';
",
};
