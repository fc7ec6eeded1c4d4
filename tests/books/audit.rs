//! The audit can fail: each of its checks finds the damage that it is for.

use std::collections::BTreeSet;

use crate::support::*;

const COURSE: &str = "(SELECT order_id FROM payments WHERE amount = 100000)";

#[test]
fn each_check_finds_its_kind_of_damage() {
    let shop = Shop::open().without_closing_audit();
    shop.buy("rust");
    shop.buy("package");
    shop.subscribe();
    shop.sandbox.outage("portone.cancel");
    shop.sandbox
        .pay_with(&shop.order("sql"), json!({ "totalAmount": 1_000 }));
    shop.order("trial");
    shop.api
        .put("/v1/sellers/s1", json!({ "name": "강사" }))
        .ok();
    shop.kill();
    let healthy = shop.audit();
    assert!(healthy.status.success());

    let damages = [
        (
            "UPDATE grants SET lessons_left = 0".into(),
            "lessons disagree with its history",
        ),
        ("UPDATE grants SET progress = 1".into(), "progress or revocation disagrees"),
        ("UPDATE subscriptions SET next_product = product".into(), "terms disagree"),
        ("UPDATE sellers SET platform_fee_bp = 1".into(), "fees disagree"),
        ("UPDATE subscriptions SET mrr = 1".into(), "monthly value disagrees"),
        ("INSERT INTO withholding_payments SELECT '', 'local_tax', '', 1, updated_at, '' FROM sellers".into(), "withheld tax"),
        (
            "INSERT INTO cash_receipts (id, order_id, payment_id, status, gateway, amount, tax_free_amount, cancel_accepted, created_at)
             SELECT 'cr', order_id, id, 'issuing', gateway, 1, 0, FALSE, created_at FROM payments WHERE amount = 100000".into(),
            "a cash receipt is under way",
        ),
        ("UPDATE cash_receipts SET status = 'issued'".into(), "its cash receipt is for less"),
        ("INSERT INTO seat_counts VALUES ('rust', 1)".into(), "count of taken seats"),
        ("INSERT INTO seats VALUES ('nobody', 'rust')".into(), "a seat is held by no"),
("UPDATE grants SET subject = 'one'".into(), "paid for the same days"),
("UPDATE grants SET rests_on = previous_id, revoked_at = CASE WHEN package AND previous_id IS NULL THEN created_at END".into(), "what it rests on has ended"),
        (
            "UPDATE grants SET created_at = valid_from".into(),
            "granted twice",
        ),
        (
            "INSERT INTO ledger_entries (posting_id, kind, account, currency, amount, payment_id, posted_at)
             SELECT 'po_x', kind, 'seller:s1', currency, 1, payment_id, posted_at FROM ledger_entries LIMIT 1".into(),
            "on a statement or waiting for one",
        ),
        ("INSERT INTO snapshots SELECT posted_at, 'bank', 'KRW', 1 FROM ledger_entries LIMIT 1".into(), "last snapshot disagrees"),
        (
            "INSERT INTO statements (id, seller_id, number, day, status, sales, refunds, gateway_fee, platform_fee, carried_in, amount, attempt, created_at, updated_by)
             SELECT 'st_x', id, 1, '', 'paid', 0, 0, 0, 0, 1, 1, 1, updated_at, '' FROM sellers".into(),
            "not paid out exactly once",
        ),
        (
            "UPDATE order_items SET amount = 1".into(),
            "items do not add up",
        ),
        (
            "UPDATE orders SET schedule_id = NULL".into(),
            "neither registered",
        ),
        (
            "UPDATE subscriptions SET status = 'paused'".into(),
            "not being withdrawn",
        ),
        (
            "UPDATE subscriptions SET status = 'active'".into(),
            "neither registered",
        ),
        (
            "DELETE FROM jobs WHERE key LIKE 'watch:%'".into(),
            "not being watched",
        ),
        ("DELETE FROM jobs".into(), "pending refund has no job"),
        (
            "UPDATE orders SET status = 'failed' WHERE status = 'scheduled'".into(),
            "exactly one next charge",
        ),
        (
            "UPDATE refunds SET status = 'failed'".into(),
            "neither granted nor returned",
        ),
        (
            format!("UPDATE orders SET status = 'failed' WHERE id = {COURSE}"),
            "status disagrees",
        ),
        (
            "UPDATE grants SET frozen_by = (SELECT id FROM refunds)".into(),
            "frozen by a refund that has ended",
        ),
        (
            "UPDATE refunds SET status = 'succeeded'".into(),
            "disagree with its refunded amount",
        ),
        (
            format!(
                "UPDATE refunds SET amount = 100000, payment_id = (SELECT id FROM payments WHERE order_id = {COURSE})"
            ),
            "returned all of its payment",
        ),
        (
            "UPDATE grants SET item = 9 WHERE period = 1".into(),
            "no grant for an item",
        ),
        (
            "UPDATE grants SET payment_id = NULL WHERE period = 1".into(),
            "without a granted payment",
        ),
        (
            "UPDATE payments SET amount = amount + 1".into(),
            "ledger disagrees with a payment",
        ),
        (
            "INSERT INTO ledger_entries (posting_id, kind, account, currency, amount, posted_at)
             SELECT 'po_x', kind, 'bank', currency, 1, posted_at FROM ledger_entries"
                .into(),
            "does not balance: po_x",
        ),
    ];
    let mut found = BTreeSet::new();
    for (sql, finding) in &damages {
        shop.db.run(sql);
        let audit = shop.audit();
        let said = String::from_utf8(audit.stdout).unwrap();
        let line = said
            .lines()
            .find(|line| line.contains(finding))
            .unwrap_or_else(|| panic!("{sql}\n{said}"));
        assert_eq!(audit.status.code(), Some(1));
        found.insert(line.split(':').next().unwrap().to_owned());
    }
    assert_eq!(
        String::from_utf8(healthy.stdout).unwrap(),
        format!("audit: {0} of {0} checks hold\n", found.len())
    );
}

#[test]
fn the_database_keeps_the_ledger_and_the_timeline_append_only() {
    let shop = Shop::open();
    shop.buy("rust");
    for sql in [
        "UPDATE ledger_entries SET amount = 1",
        "DELETE FROM ledger_entries",
        "UPDATE timeline SET actor = 'x'",
        "DELETE FROM timeline",
    ] {
        assert!(
            shop.db
                .try_run(sql)
                .unwrap_err()
                .to_string()
                .contains("append-only"),
            "{sql}"
        );
    }
}

#[test]
fn the_database_grants_a_period_once() {
    let shop = Shop::open();
    shop.subscribe();
    shop.renew();
    let error = shop.db.try_run("UPDATE grants SET period = 1").unwrap_err();
    assert!(
        error.to_string().to_lowercase().contains("unique"),
        "{error}"
    );
}
