//! Restoring yesterday's backup charges nobody twice.

use crate::support::*;

on_every_kind_of_key!(
    a_renewal_that_the_backup_has_forgotten_is_found,
    so_is_one_that_was_paid_on_a_retry,
    so_is_one_that_was_paid_by_a_newer_card
);

/// Takes a backup half a day before the renewal, lets `since` happen, and restores it.
fn restored_after(kind: &str, since: impl FnOnce(&Shop)) {
    let shop = Shop::open();
    shop.subscribe_by(kind);
    shop.pass_until(time(&shop.renewal()["due_at"]) - hours(12));
    shop.kill();
    let backup = shop.db.back_up();
    shop.restart();
    since(&shop);
    assert_eq!(shop.takings(), (2, 78_000));

    shop.kill();
    shop.db.restore(&backup);
    shop.restart();
    // A payment that followed a decline is found with the next daily retry.
    [minutes(10), days(1), minutes(10), minutes(10)]
        .into_iter()
        .for_each(|span| shop.pass(span));
    assert_eq!(
        (shop.takings(), shop.statuses("tickets")),
        ((2, 78_000), json!(["expired", "active"]))
    );
    assert_eq!(
        (shop.renew()["status"].clone(), shop.takings()),
        (json!("paid"), (3, 117_000))
    );
}

fn a_renewal_that_the_backup_has_forgotten_is_found(kind: &str) {
    restored_after(kind, |shop| drop(shop.renew()));
}

fn so_is_one_that_was_paid_on_a_retry(kind: &str) {
    restored_after(kind, |shop| {
        shop.declines(kind, 1);
        shop.renew();
        shop.on_subscription("pay", json!({})).ok();
    });
}

fn so_is_one_that_was_paid_by_a_newer_card(kind: &str) {
    restored_after(kind, |shop| {
        shop.add_card(&shop.card("c1", kind), "default");
        shop.renew();
    });
}

#[test]
fn so_is_one_that_was_paid_at_another_gateway() {
    restored_after("portone_v1", |shop| {
        shop.add_card(&shop.card("c1", "toss"), "default");
        shop.renew();
        shop.pass(minutes(2));
    });
}

#[test]
fn a_late_renewal_looks_for_forgotten_charges_only_where_a_restore_was_possible() {
    for (restarts, inquiries) in [(false, 0), (true, 4)] {
        let shop = Shop::open();
        shop.subscribe_by("toss");
        if restarts {
            shop.restart();
        }
        shop.pass_until(time(&shop.renewal()["due_at"]) + minutes(30));
        assert_eq!(
            (shop.takings().0, shop.sandbox.calls("portone.get").len()),
            (2, inquiries)
        );
    }
}
